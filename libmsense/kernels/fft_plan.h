/* The tables of a real FFT, and how they are laid out in one array of floats. */
#ifndef MSENSE_KERNELS_FFT_PLAN_H
#define MSENSE_KERNELS_FFT_PLAN_H

#include "base/portable.h"

typedef struct msense_complex {
    float re;
    float im;
} msense_complex;

/* An even length is transformed as half as many complex points. Where the number of points has a
 * factor above 5, Bluestein's method turns the transform into a convolution of a smooth size. */
typedef struct msense_fft_plan {
    size_t length;
    size_t points;
    size_t size;                  /* of the transforms that are run; `points` if that is smooth */
    const msense_complex *roots;  /* exp(-2 pi i k / size), for k < size */
    const msense_complex *splits; /* exp(-2 pi i k / length), for k <= length / 4 */
    const msense_complex *chirp;  /* exp(-pi i k^2 / points), for k < points */
    const msense_complex *chirp_spectrum; /* of the conjugate chirp, wrapped around, over size */
} msense_fft_plan;

/* By what a transform of that size is divided first. */
static inline size_t msense_fft_radix(size_t size) {
    return size % 5 == 0 ? 5 : size % 3 == 0 ? 3 : 4;
}

/* For one signal across the lanes of vectors, whose length is even and smooth. */
typedef struct msense_lone_plan {
    size_t points;
    size_t part; /* points in each run that a lane finishes; 0 where the length does not suit */
    const msense_complex *splits;
    const msense_complex *twiddles; /* of each division in turn, and then the roots of a run */
} msense_lone_plan;

/* Copies what it needs of the plan's roots to `twiddles`, unless that is NULL. */
msense_lone_plan msense_lone_plan_from(const msense_fft_plan *plan, size_t lanes,
                                       msense_complex *twiddles);

/* In complex numbers. The twiddles take as many as there are points. */
static inline uint64_t msense_lone_scratch(const msense_lone_plan *plan, size_t lanes) {
    return 2 * ((uint64_t)plan->part * lanes + plan->points + lanes);
}

/* The number of floats in the tables for a length from 1 to MSENSE_MAX_WIDTH. */
size_t msense_fft_table_size(size_t length);

/* Points a plan at such tables. Without them, it has only the sizes. */
msense_fft_plan msense_fft_plan_over(size_t length, const float *tables);

/* The least even length from `least` on that has no factor above 5. */
size_t msense_fast_fft_length(size_t least);

/* About how many operations a transform takes. */
static inline uint64_t msense_fft_work(uint32_t length) {
    return 2 * (uint64_t)length * (32 - (unsigned)__builtin_clz(length));
}

/* In vectors: two buffers of `size` complex numbers, and one spare number each. */
static inline uint64_t msense_fft_scratch(const msense_fft_plan *plan) {
    return 4 * ((uint64_t)plan->size + 1);
}

#endif
