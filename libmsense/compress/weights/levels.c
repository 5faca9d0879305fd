/* The values that coded weights may take, and rounding to them. */
#include "base/random.h"
#include "compress/weights/coded.h"

static float centre_of(const msense_coded *c) {
    return (float)(c->goal.levels - 1) / 2;
}

/* The level that is `nudge` or less above a weight, or else the next one below; in steps. */
static inline float level_near(float steps, float centre, float nudge) {
    const float above_least = steps + centre + nudge;
    const float within = above_least < 0 ? 0 : above_least > 2 * centre ? 2 * centre : above_least;
    return (float)(int32_t)within - centre;
}

/* With few levels, clipping the largest weights serves the others better. */
static float best_step(const msense_coded *c, size_t column, float largest) {
    const float centre = centre_of(c);
    float best = largest / centre;
    double least_error = INFINITY;
    for (int twentieths = 20; c->goal.levels <= MSENSE_SHORT_TABLE && twentieths > 3;
         twentieths--) {
        const float step = largest / centre * ((float)twentieths / 20);
        double error = 0;
        for (size_t i = column; i < c->depth * c->columns; i += c->columns) {
            const double miss = c->exact[i] - level_near(c->exact[i] / step, centre, 0.5F) * step;
            error += miss * miss;
        }
        best = error < least_error ? step : best;
        least_error = error < least_error ? error : least_error;
    }
    return best;
}

static void fit_scales(const msense_coded *coded) {
    const msense_coded c = *coded;
    const bool binary = c.goal.levels == 2;
    memset(c.scales, 0, c.columns * sizeof *c.scales);
    for (const float *row = c.exact; row < c.exact + c.depth * c.columns; row += c.columns)
        for (size_t i = 0; i < c.columns; i++) {
            const float size = __builtin_fabsf(row[i]);
            c.scales[i] = binary ? c.scales[i] + size : size > c.scales[i] ? size : c.scales[i];
        }
    for (size_t i = 0; i < c.columns; i++) {
        const msense_setting power_of_two = {(msense_setting){.real = c.scales[i]}.count &
                                             0x7f800000};
        if (c.scales[i] < 1e-30F)
            c.scales[i] = 0;
        else if (binary) /* the two levels are plus and minus the mean size */
            c.scales[i] *= 2 / (float)c.depth;
        else if (c.goal.coding == MSENSE_FLOAT16) /* the largest comes near the top of the range */
            c.scales[i] = power_of_two.real * 0x1p-14F;
        else
            c.scales[i] = best_step(&c, i, c.scales[i]);
    }
}

/* In a pruned matrix, level 0 is 0. */
static void fit_shared(const msense_coded *c) {
    const size_t reserved = c->goal.structure != MSENSE_FULL;
    size_t total = 0;
    for (size_t i = 0; i < c->depth * c->columns; i++)
        if (c->mask[i])
            c->keys[0][total++] = (msense_keyed){msense_key_of(c->exact[i]), (uint32_t)i};
    const msense_keyed *sorted = msense_sort_keyed(c->keys[0], c->keys[1], total, 0, UINT32_MAX);
    const size_t end =
        reserved + msense_find_centres(sorted, c->exact, total, c->goal.levels - reserved,
                                       c->table + reserved);
    for (size_t rank = 0, level = reserved; rank < total; rank++) {
        const double weight = c->exact[sorted[rank].row];
        while (level + 1 < end && 2 * weight > (double)c->table[level] + c->table[level + 1])
            level++;
        c->ties[sorted[rank].row] = (uint32_t)level;
    }
}

/* Each level is the mean of its weights. Unrelated ones cancel, so all are then scaled back up. */
static void fit_hashed(const msense_coded *c) {
    msense_keyed *members = memset(c->keys[0], 0, c->goal.levels * sizeof *members);
    double energy = 0;
    for (size_t i = 0; i < c->depth * c->columns; i++) {
        const size_t column = i % c->columns;
        const msense_hashed place =
            msense_hash_step(column / MSENSE_PANEL * c->depth + i / c->columns, c->goal.levels);
        const size_t level = place.first + column % MSENSE_PANEL;
        c->ties[i] = (uint32_t)level | place.sign;
        c->table[level] += place.sign ? -c->exact[i] : c->exact[i];
        members[level].key++;
        energy += (double)c->exact[i] * c->exact[i];
    }
    double shared_energy = 1e-60;
    for (size_t level = 0; level < c->goal.levels; level++) {
        c->table[level] /= (float)msense_max(members[level].key, 1);
        shared_energy += (double)c->table[level] * c->table[level] * members[level].key;
    }
    for (size_t level = 0; level < c->goal.levels; level++)
        c->table[level] = (float)(c->table[level] * sqrt(energy / shared_energy));
}

void msense_fit_levels(const msense_coded *coded) {
    if (coded->goal.coding == MSENSE_SHARED)
        fit_shared(coded);
    else if (coded->goal.coding == MSENSE_HASHED)
        fit_hashed(coded);
    else if (coded->goal.coding != MSENSE_FLOAT32)
        fit_scales(coded);
}

/* Halves go to the even neighbour. What a half could hold only as a subnormal becomes 0. */
static float as_half(float weight, float scale) {
    const uint32_t bits = (msense_setting){.real = weight}.count;
    const msense_setting rounded = {(bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU};
    return scale > 0 && __builtin_fabsf(rounded.real) / scale >= 0x1p-14F ? rounded.real : 0;
}

static void round_to_steps(const msense_coded *coded, uint32_t key, float *restrict out) {
    const msense_coded c = *coded;
    const float centre = centre_of(&c);
    /* The nudge is 1/2, plus a sway that the sign decides, plus noise. */
    const bool truncates = c.goal.rounding == MSENSE_TRUNCATED && c.goal.levels > 2;
    const float sway = truncates ? 0.4999F : 0;
    const float noise = c.goal.rounding == MSENSE_STOCHASTIC && key != 0 ? 0x1p-32F : 0;
    for (size_t start = 0; start < c.depth * c.columns; start += c.columns) {
        const uint32_t row_key = (uint32_t)msense_random_for(key, start).state;
        for (size_t i = 0; i < c.columns; i++) {
            const float weight = c.exact[start + i];
            const float step = c.scales[i];
            const float nudge = 0.5F - __builtin_copysignf(sway, weight) +
                                (float)(int32_t)(row_key + (uint32_t)i * 0x9e3779b9U) * noise;
            out[start + i] = level_near(weight / (step + 1e-37F), centre, nudge) * step;
        }
    }
}

void msense_round_weights(const msense_coded *coded, uint32_t key, float *out) {
    const msense_coded c = *coded;
    const size_t count = c.depth * c.columns;
    if (c.goal.coding == MSENSE_UNIFORM || c.goal.coding == MSENSE_XNOR)
        round_to_steps(&c, key, out);
    for (size_t i = 0; msense_is_tied(c.goal.coding) && i < count; i++) {
        const msense_setting level = {.real = c.table[c.ties[i] & ~MSENSE_NEGATED]};
        out[i] = (msense_setting){level.count ^ (c.ties[i] & MSENSE_NEGATED)}.real;
    }
    for (size_t i = 0; c.goal.coding == MSENSE_FLOAT16 && i < count; i++)
        out[i] = as_half(c.exact[i], c.scales[i % c.columns]);
    if (c.goal.coding == MSENSE_FLOAT32)
        msense_copy(out, c.exact, count);
}
