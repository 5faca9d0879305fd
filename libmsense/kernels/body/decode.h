/* From the codes of a compressed matrix to vectors of weights. */
#pragma once
#include "kernels/body/vector.h"

#ifndef vload_halves
/* With its fields moved into place, a half is a float that is 2^112 too small. */
INLINE vf vload_halves(const uint16_t *from) {
    vpcm halves;
    __builtin_memcpy(&halves, from, sizeof halves);
    return vfrom_bits((vi)((vu)VCONVERT(halves, vi) << 13 & 0x8fffe000U)) * 0x1p112F;
}
#endif

#ifndef vlookup
/* In a table of 16, by the low four bits of each index. It repeats after 2^bits. */
INLINE vf vlookup(const float *table, vu indices, unsigned bits) {
    (void)bits;
    const union {
        vu vector;
        uint32_t lane[LANES];
    } at = {indices & 15};
    lanes found;
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        found.lane[lane] = table[at.lane[lane]];
    return found.floats;
}
#endif

/* Plain loads are quicker than the gather instructions of x86. */
INLINE vf vpick(const float *table, const uint8_t *indices) {
#define PICK_FOUR(i)                                                                               \
    table[indices[i]], table[indices[(i) + 1]], table[indices[(i) + 2]], table[indices[(i) + 3]]
#if LANES == 1
    return table[*indices];
#elif LANES == 2
    return (vf){table[indices[0]], table[indices[1]]};
#elif LANES == 4
    return (vf){PICK_FOUR(0)};
#elif LANES == 8
    return (vf){PICK_FOUR(0), PICK_FOUR(4)};
#else
    return (vf){PICK_FOUR(0), PICK_FOUR(4), PICK_FOUR(8), PICK_FOUR(12)};
#endif
}

#ifndef vpick_near
/* For indices below MSENSE_REACH, from a table that has that many floats. */
#define vpick_near vpick
#endif

/* Some neighbouring columns: from `lane` on, in a panel that is `width` wide. */
typedef struct slice {
    size_t panel;
    size_t lane;
    size_t width;
} slice;

INLINE slice slice_at(const msense_packed *w, size_t column) {
    const size_t lane = column % MSENSE_PANEL;
    return (slice){column / MSENSE_PANEL, lane,
                   msense_min(MSENSE_PANEL, w->columns - (column - lane))};
}

/* The same in a panel that is known to be full. */
INLINE slice full_slice_at(size_t column) {
    return (slice){column / MSENSE_PANEL, column % MSENSE_PANEL, MSENSE_PANEL};
}

/* The slice that starts so many vectors after another. Only whole panels are ever crossed. */
INLINE slice slice_after(slice first, size_t vectors) {
    return (slice){first.panel + vectors * LANES / MSENSE_PANEL,
                   first.lane + vectors * LANES % MSENSE_PANEL, first.width};
}

INLINE size_t code_index(const msense_packed *w, slice at, size_t line) {
    return at.panel * MSENSE_PANEL * w->lines + at.lane + line * at.width;
}

/* Before their scales. Steps must be taken in order, with the same `held`: the short codes that
 * were loaded for earlier ones. */
INLINE vf decoded(msense_decoder decoder, const msense_packed *w, slice at, size_t step, vu *held) {
    const uint8_t *bytes = w->codes;
    switch (decoder) {
    case MSENSE_FROM_HALVES:
        return vload_halves((const uint16_t *)w->codes + code_index(w, at, step));
    case MSENSE_FROM_BYTES:
        return VCONVERT((vi)vload_bytes(bytes + code_index(w, at, step)) - 128, vf);
    case MSENSE_FROM_SHORT_TABLE: {
        const size_t bit = step * w->bits;
        if (bit % 8 == 0)
            *held = (vu)vload_bytes(bytes + code_index(w, at, bit / 8));
        else
            *held >>= w->bits;
        return vlookup(w->table, *held, w->bits);
    }
    case MSENSE_FROM_LONG_TABLE:
        return vpick(w->table, bytes + code_index(w, at, step));
    case MSENSE_FROM_HASH: {
        const msense_hashed place = msense_hash_step(at.panel * w->steps + step, w->table_size);
        return vfrom_bits(vbits(vload(w->table + place.first + at.lane)) ^ (int32_t)place.sign);
    }
    default:
        return vload((const float *)w->codes + code_index(w, at, step));
    }
}

/* Scales a vector of sums for the columns from `column` on, finishes it and stores it. */
INLINE void finish_sums(const msense_packed *w, const msense_packed_product *p, vf sums, size_t row,
                        size_t column) {
    const size_t left = w->columns - column;
    if (w->scales)
        sums *= vload_up_to(w->scales + column, left);
    if (p->bias)
        sums += vload_up_to(p->bias + column, left);
    vstore_up_to(p->out + row * w->columns + column, p->rectify ? vmax(vsplat(0), sums) : sums,
                 left);
}
