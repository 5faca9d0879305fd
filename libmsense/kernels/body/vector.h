/* Operations that read the same on vectors and on plain floats. */
#pragma once

#if LANES == 1
typedef int32_t vi;
typedef uint32_t vu;
typedef int16_t vpcm;
#define VCONVERT(v, type) ((type)(v))
#else
typedef int32_t vi __attribute__((vector_size(sizeof(vf))));
typedef uint32_t vu __attribute__((vector_size(sizeof(vf))));
typedef int16_t vpcm __attribute__((vector_size(sizeof(vf) / 2)));
#define VCONVERT(v, type) __builtin_convertvector(v, type)
#endif

/* Before a short loop whose count is not known. The cores that work on pairs run in order, so for
 * them a loop's own instructions and the waits within it are much of its cost. */
#if LANES == 2
#define UNROLL_PAIRS PRAGMA(GCC unroll 4)
#else
#define UNROLL_PAIRS
#endif

typedef vf unaligned_vf __attribute__((aligned(4), may_alias));

typedef union lanes {
    vf floats;
    vi bits;
    float lane[LANES];
} lanes;

INLINE vi vbits(vf v) {
    return (lanes){.floats = v}.bits;
}

INLINE vf vfrom_bits(vi bits) {
    return (lanes){.bits = bits}.floats;
}

INLINE float vlane(vf v, size_t lane) {
    return (lanes){.floats = v}.lane[lane];
}

INLINE vf vsplat(float x) {
    return x - (vf){0}; /* unlike adding 0, this keeps -0 and so compiles to nothing */
}

/* 0, 1, 2 ... */
INLINE vf vindices(void) {
    lanes indices;
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        indices.lane[lane] = (float)lane;
    return indices.floats;
}

/* `yes` in the lanes where a comparison held. */
INLINE vf vselect(vi comparison, vf yes, vf no) {
#if LANES == 1
    return comparison ? yes : no;
#else
    return vfrom_bits((comparison & vbits(yes)) | (~comparison & vbits(no)));
#endif
}

INLINE vf vabs(vf v) {
    return vfrom_bits(vbits(v) & INT32_MAX);
}

/* 0 where the divisor is not positive. */
INLINE vf vratio(vf dividend, vf divisor) {
    return vselect(divisor <= 0, vsplat(0), dividend / vselect(divisor <= 0, vsplat(1), divisor));
}

/* What decays step by step would become denormal, and slow every product that reads it. */
INLINE vf flushed(vf x) {
    return vselect(vabs(x) < 1e-15F, vsplat(0), x);
}

INLINE vf vload(const float *from) {
    return *(const unaligned_vf *)from;
}

INLINE void vstore(float *to, vf v) {
    *(unaligned_vf *)to = v;
}

/* A whole vector or, at the end of an array, the floats that are `left`: at least one. */
INLINE vf vload_up_to(const float *from, size_t left) {
    return LANES == 1 || left >= LANES ? vload(from) : vload_first(from, left);
}

INLINE void vstore_up_to(float *to, vf v, size_t left) {
    if (LANES == 1 || left >= LANES)
        vstore(to, v);
    else
        vstore_first(to, v, left);
}

/* The greatest of some floats, in every lane. */
INLINE vf peak_of(const float *values, size_t count) {
    vf v = vsplat(values[0]);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        v = vmax(v, vload(values + i));
    if (i < count)
        v = vselect(vindices() < (float)(count - i), vmax(v, vload_first(values + i, count - i)),
                    v);
    UNROLL
    for (size_t distance = LANES / 2; distance > 0; distance /= 2) {
        lanes partners;
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++)
            partners.lane[lane] = vlane(v, lane ^ distance);
        v = vmax(v, partners.floats);
    }
    return v;
}

/* Not exact: the order depends on the width. */
INLINE float vsum(vf v) {
    float sum = 0;
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        sum += vlane(v, lane);
    return sum;
}
