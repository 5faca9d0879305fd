/* Writing a container. Each table, or each part of a compressed one, is a piece with codes of its
 * own, unless it is cheaper to share them with the piece before. */
#include "classifiers/weights.h"
#include "model/container.h"
#include "model/format.h"
#include "model/model.h"
#include "train/sort.h"

/* Bytes beyond `size` are only counted. */
typedef struct bit_writer {
    uint8_t *bytes;
    size_t size;
    uint64_t count;   /* of bits */
    uint64_t pending; /* those of the byte that is not yet full */
} bit_writer;

/* Up to 56. */
static inline void write_bits(bit_writer *out, uint64_t bits, unsigned count) {
    const uint64_t at = out->count / 8;
    const uint64_t word = out->pending | bits << out->count % 8;
    if (at + sizeof word <= out->size)
        __builtin_memcpy(out->bytes + at, &word, sizeof word);
    else if (at < out->size)
        memcpy(out->bytes + at, &word, out->size - (size_t)at);
    out->count += count;
    out->pending = word >> 8 * (out->count / 8 - at);
}

/* Joins the two lightest trees until one is left, and returns the longest code. Joined trees come
 * in order of weight, so the lightest is always first among those or among the sorted symbols. */
static unsigned grow_tree(const uint32_t *counts, uint8_t *lengths) {
    msense_keyed keys[2][256];
    size_t used = 0;
    uint32_t most = 0;
    for (uint32_t i = 0; i < 256; i++) {
        keys[0][used] = (msense_keyed){counts[i], i};
        used += counts[i] > 0;
        most |= counts[i];
    }
    const msense_keyed *symbols = msense_sort_keyed(keys[0], keys[1], used, 0, most);
    uint32_t weights[256] = {0};     /* of the joined trees */
    uint8_t parents[2][256] = {{0}}; /* of the symbols, and of those */
    size_t next[2] = {0, 0};
    for (size_t joined = 0; joined + 1 < used; joined++)
        for (size_t side = 0; side < 2; side++) {
            const bool tree =
                next[0] == used || (next[1] < joined && weights[next[1]] < symbols[next[0]].key);
            weights[joined] += tree ? weights[next[1]] : symbols[next[0]].key;
            parents[tree][next[tree]++] = (uint8_t)joined;
        }
    uint8_t depths[256] = {0};
    for (size_t tree = next[1]; tree-- > 0;)
        depths[tree] = depths[parents[1][tree]] + 1;
    memset(lengths, 0, 256);
    for (size_t i = 0; i < used; i++)
        lengths[symbols[i].row] = depths[parents[0][i]] + 1;
    return depths[0] + 1U;
}

/* Some bytes of the model, counted by their place in a word. */
typedef struct piece {
    size_t start;
    size_t end;
    uint64_t bits;  /* that it takes */
    unsigned shift; /* the logarithm of its planes */
    uint32_t counts[MSENSE_MOST_PLANES][256];
} piece;

/* Finds the code lengths for one of a piece's planes, and returns whether they pay. `bits` gets
 * what the plane takes. */
static bool plan_plane(const piece *p, size_t plane, size_t planes, uint8_t *lengths,
                       uint64_t *bits) {
    uint32_t counts[256] = {0};
    uint32_t flattened[256];
    for (size_t place = plane; place < MSENSE_MOST_PLANES; place += planes)
        for (size_t i = 0; i < 256; i++)
            flattened[i] = counts[i] += p->counts[place][i];
    while (grow_tree(flattened, lengths) > MSENSE_LONGEST_CODE)
        for (size_t i = 0; i < 256; i++)
            flattened[i] -= flattened[i] / 2;
    uint64_t plain = 1;
    uint64_t coded = 1 + 256;
    for (size_t i = 0; i < 256; i++) {
        plain += 8ULL * counts[i];
        coded += (uint64_t)counts[i] * lengths[i] + (counts[i] > 0 ? MSENSE_LENGTH_BITS : 0);
    }
    *bits = coded < plain ? coded : plain;
    return coded < plain;
}

/* Finds the number of planes that takes the fewest bits. */
static void plan_piece(piece *p) {
    p->bits = UINT64_MAX;
    for (unsigned shift = 0; 1U << shift <= MSENSE_MOST_PLANES; shift++) {
        uint64_t total = 32 + 2;
        for (size_t plane = 0; plane < 1U << shift; plane++) {
            uint8_t lengths[256];
            uint64_t bits;
            plan_plane(p, plane, 1U << shift, lengths, &bits);
            total += bits;
        }
        p->shift = total < p->bits ? shift : p->shift;
        p->bits = total < p->bits ? total : p->bits;
    }
}

static void write_plane(bit_writer *to, const uint8_t *file, const piece *p, size_t plane) {
    enum { CODES_PER_WRITE = 56 / MSENSE_LONGEST_CODE };
    const size_t planes = (size_t)1 << p->shift;
    bit_writer out = *to;
    uint8_t lengths[256];
    uint16_t codes[256];
    uint64_t unused;
    const bool coded = plan_plane(p, plane, planes, lengths, &unused);
    write_bits(&out, coded, 1);
    for (size_t i = 0; coded && i < 256; i++)
        write_bits(&out, lengths[i] > 0 ? 2U * lengths[i] + 1 : 0,
                   lengths[i] > 0 ? 1 + MSENSE_LENGTH_BITS : 1);
    if (!coded)
        memset(lengths, 8, sizeof lengths);
    msense_assign_codes(lengths, codes);
    for (size_t i = p->start + plane, end = p->end; i < end;) {
        uint64_t bits = 0;
        unsigned count = 0;
        for (size_t n = 0; n < CODES_PER_WRITE && i < end; n++, i += planes) {
            bits |= (uint64_t)codes[file[i]] << count;
            count += lengths[file[i]];
        }
        write_bits(&out, bits, count);
    }
    *to = out;
}

static void write_piece(bit_writer *out, const uint8_t *file, const piece *p) {
    if (out->size == 0) {
        out->count += p->bits;
        return;
    }
    write_bits(out, p->end - p->start, 32);
    write_bits(out, p->shift, 2);
    for (size_t plane = 0; plane < 1U << p->shift; plane++)
        write_plane(out, file, p, plane);
}

typedef struct encoder {
    bit_writer out;
    const uint8_t *file;
    piece open; /* not yet written */
} encoder;

/* Takes the bytes up to there. Tables start at whole words, so pieces do too. */
static void cut_at(encoder *e, const void *place) {
    if (!place || (const uint8_t *)place <= e->file + e->open.end)
        return;
    piece next = {.start = e->open.end, .end = (size_t)((const uint8_t *)place - e->file)};
    for (size_t i = next.start, end = next.end; i < end; i++)
        next.counts[i % MSENSE_MOST_PLANES][e->file[i]]++;
    piece both = e->open;
    both.end = next.end;
    for (size_t plane = 0; plane < MSENSE_MOST_PLANES; plane++)
        for (size_t i = 0; i < 256; i++)
            both.counts[plane][i] += next.counts[plane][i];
    plan_piece(&next);
    plan_piece(&both);
    const bool apart = e->open.bits + next.bits < both.bits;
    if (apart)
        write_piece(&e->out, e->file, &e->open);
    e->open = apart ? next : both;
}

static size_t encode(const msense_model *model, uint8_t *bytes, size_t size) {
    encoder e = {.out = {bytes, size, 0, 0}, .file = model->bytes};
    write_bits(&e.out, MSENSE_CONTAINER_MAGIC, 32);
    write_bits(&e.out, MSENSE_CONTAINER_VERSION, 32);
    write_bits(&e.out, model->size, 32);
    for (const msense_stage *stage = model->stages; stage < model->stages + model->stage_count;
         stage++)
        for (size_t slot = 0; slot < MSENSE_MAX_TABLES; slot++) {
            if (stage->table[slot].size >= MSENSE_ALIGNMENT)
                cut_at(&e, stage->table[slot].data);
            for (size_t i = 0; stage->kind->weights && i < MSENSE_MAX_MATRICES; i++) {
                const msense_weights weights = stage->kind->weights(stage, i);
                if (!weights.stage || weights.slot != slot || !msense_is_packed(weights))
                    continue;
                const msense_packed packed = msense_packed_of(weights);
                cut_at(&e, packed.offsets);
                cut_at(&e, packed.gaps);
                cut_at(&e, packed.table);
            }
        }
    cut_at(&e, e.file + model->size);
    write_piece(&e.out, e.file, &e.open);
    return (size_t)((e.out.count + 7) / 8);
}

size_t msense_container_size(const msense_model *model) {
    return encode(model, NULL, 0);
}

msense_status msense_container_write(const msense_model *model, void *out, size_t out_size,
                                     msense_error *error) {
    const size_t needed = encode(model, out, out ? out_size : 0);
    return msense_check_memory("out", out, out_size, needed, error);
}
