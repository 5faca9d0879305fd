/* Writing a container. Each table, or each part of a compressed one, is a piece with codes of its
 * own, unless it is cheaper to share them with the piece before. */
#include "classifiers/weights.h"
#include "model/container.h"
#include "model/format.h"
#include "model/model.h"

/* Without `bytes` it only counts. */
typedef struct bit_writer {
    uint8_t *bytes;
    uint64_t count;
} bit_writer;

static void write_bits(bit_writer *out, uint64_t bits, unsigned count) {
    bits <<= out->count % 8;
    for (uint8_t *byte = out->bytes ? out->bytes + out->count / 8 : NULL; byte && bits; bits >>= 8)
        *byte++ |= (uint8_t)bits;
    out->count += count;
}

/* Joins the two lightest trees until one is left. Returns the longest code. */
static unsigned grow_tree(const uint32_t *counts, uint8_t *lengths) {
    uint64_t weights[256];
    uint8_t trees[256]; /* that each symbol is in */
    size_t used = 0;
    for (size_t i = 0; i < 256; i++) {
        weights[i] = counts[i] > 0 ? counts[i] : UINT64_MAX;
        trees[i] = (uint8_t)i;
        used += counts[i] > 0;
    }
    for (size_t i = 0; i < 256; i++)
        lengths[i] = used == 1 && counts[i] > 0;
    unsigned longest = 1;
    for (; used > 1; used--) {
        size_t light[2] = {weights[1] < weights[0], weights[1] >= weights[0]};
        for (size_t i = 2; i < 256; i++)
            if (weights[i] < weights[light[1]]) {
                light[1] = weights[i] < weights[light[0]] ? light[0] : i;
                light[0] = weights[i] < weights[light[0]] ? i : light[0];
            }
        weights[light[0]] += weights[light[1]];
        weights[light[1]] = UINT64_MAX;
        for (size_t i = 0; i < 256; i++)
            if (trees[i] == light[0] || trees[i] == light[1]) {
                trees[i] = (uint8_t)light[0];
                longest = (unsigned)msense_max(longest, ++lengths[i]);
            }
    }
    return longest;
}

/* Some bytes of the model, counted by their place in a word. */
typedef struct piece {
    size_t start;
    size_t end;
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

/* The bits that a piece takes in the best number of planes, whose logarithm `shift` gets. */
static uint64_t plan_piece(const piece *p, unsigned *shift) {
    uint64_t least = UINT64_MAX;
    for (unsigned tried = 0; 1U << tried <= MSENSE_MOST_PLANES; tried++) {
        uint64_t total = 32 + 2;
        for (size_t plane = 0; plane < 1U << tried; plane++) {
            uint8_t lengths[256];
            uint64_t bits;
            plan_plane(p, plane, 1U << tried, lengths, &bits);
            total += bits;
        }
        *shift = total < least ? tried : *shift;
        least = total < least ? total : least;
    }
    return least;
}

static void write_piece(bit_writer *out, const uint8_t *file, const piece *p) {
    unsigned shift = 0;
    plan_piece(p, &shift);
    write_bits(out, p->end - p->start, 32);
    write_bits(out, shift, 2);
    for (size_t plane = 0, planes = 1U << shift; plane < planes; plane++) {
        uint8_t lengths[256];
        uint16_t codes[256];
        uint64_t bits;
        const bool coded = plan_plane(p, plane, planes, lengths, &bits);
        write_bits(out, coded, 1);
        for (size_t i = 0; coded && i < 256; i++)
            write_bits(out, lengths[i] > 0 ? 2U * lengths[i] + 1 : 0,
                       lengths[i] > 0 ? 1 + MSENSE_LENGTH_BITS : 1);
        if (!coded)
            memset(lengths, 8, sizeof lengths);
        msense_assign_codes(lengths, codes);
        for (size_t i = p->start + plane; i < p->end; i += planes)
            write_bits(out, codes[file[i]], lengths[file[i]]);
    }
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
    piece next = {e->open.end, (size_t)((const uint8_t *)place - e->file), {{0}}};
    piece both = e->open;
    for (; both.end < next.end; both.end++) {
        next.counts[both.end % MSENSE_MOST_PLANES][e->file[both.end]]++;
        both.counts[both.end % MSENSE_MOST_PLANES][e->file[both.end]]++;
    }
    unsigned shift = 0;
    const bool apart =
        plan_piece(&e->open, &shift) + plan_piece(&next, &shift) < plan_piece(&both, &shift);
    if (apart)
        write_piece(&e->out, e->file, &e->open);
    e->open = apart ? next : both;
}

static size_t encode(const msense_model *model, uint8_t *bytes) {
    encoder e = {.out.bytes = bytes, .file = model->bytes};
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
    return encode(model, NULL);
}

msense_status msense_container_write(const msense_model *model, void *out, size_t out_size,
                                     msense_error *error) {
    const size_t needed = encode(model, NULL);
    MSENSE_TRY(msense_check_memory("out", out, out_size, needed, error));
    encode(model, memset(out, 0, needed));
    return MSENSE_OK;
}
