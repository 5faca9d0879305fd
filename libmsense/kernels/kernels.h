/* The dispatch table. Each file in isa/ defines a vector type and a few operations on it, then
 * includes bodies.h, which compiles every kernel for that instruction set and fills one table.
 *
 * Kernels marked "exact" give the same bits in every table: they never fuse a multiply with an
 * add, and no sum's order depends on the vector width. Scratch space is aligned for vectors. */
#ifndef MSENSE_KERNELS_KERNELS_H
#define MSENSE_KERNELS_KERNELS_H

#include "base/stage.h"
#include "kernels/fft_plan.h"
#include "kernels/product.h"
#include "kernels/training.h"
#include "msense/classifiers.h"

/* A filter for rate x up / down. Output n is the dot product of the input from sample
 * (phase + n down) / up on with row (phase + n down) % up of `taps`. */
enum { MSENSE_TAP_MULTIPLE = 16 };
typedef struct msense_polyphase {
    const float *taps; /* up x length */
    size_t length;     /* a multiple of MSENSE_TAP_MULTIPLE */
    size_t up;
    size_t down;
} msense_polyphase;

/* Frames to the power in each band, followed by the frame's energy. */
typedef struct msense_filterbank {
    msense_fft_plan fft;
    const float *window; /* as long as a frame */
    bool remove_mean;
    float preemphasis;
    float gain; /* on all powers */
    size_t bands;
    const uint32_t *spans; /* per band: its first bin, and the number of bins */
    const float *weights;  /* of those bins, band after band */
} msense_filterbank;

static inline uint64_t msense_bands_scratch(const msense_filterbank *bank) {
    return msense_fft_scratch(&bank->fft) + bank->bands + 1;
}

/* Those rows to the cepstra of an all-pole model. */
enum { MSENSE_MAX_LPC_ORDER = 64 };
typedef struct msense_lpc {
    size_t bands;
    size_t order;
    size_t coefficients;
    float exponent;
    bool use_energy;        /* the first coefficient is the log energy, not the log residual */
    const float *loudness;  /* per band */
    const float *transform; /* (order + 1) x bands: from loudness to autocorrelation */
    const float *lifter;    /* per coefficient */
} msense_lpc;

static inline uint64_t msense_plp_scratch(const msense_lpc *lpc) {
    return lpc->bands + 1 + 3 * (lpc->order + 1);
}

/* A component's log density at x is constant - sum of (x slope + offset)^2. Squaring last, unlike
 * the usual expansion into a matrix product, does not cancel when x is far from 0. */
typedef struct msense_mixture {
    size_t components;
    const float *constants;
    const float *terms; /* components x width pairs of (slope, offset) */
} msense_mixture;

/* Mixture kernels take up to this many vectors of rows at a time. */
enum { MSENSE_MIXTURE_VECTORS = 4 };

static inline uint64_t msense_mixture_scratch(uint64_t width, uint64_t components, size_t lanes) {
    return (width + components + 1) * (lanes == 1 ? 1 : MSENSE_MIXTURE_VECTORS);
}

/* A step goes `link >> feature_bits` nodes on, and one more if the feature in the link's low bits
 * exceeds the threshold. A leaf goes 0 on, and its threshold is a NaN, which nothing exceeds; so
 * many walks run side by side without a branch. The NaN's low bits are the row of the leaves. */
#define MSENSE_LEAF_NAN 0x7fc00000U
#define MSENSE_LEAF_MASK 0x003fffffU
typedef struct msense_fork {
    msense_setting threshold;
    uint32_t link;
} msense_fork;

typedef struct msense_trees {
    const msense_fork *forks;
    const uint32_t *roots;
    size_t count;
    unsigned feature_bits;
    const float *leaves;
    size_t classes;
} msense_trees;

struct msense_kernels {
    msense_simd simd;
    size_t lanes; /* floats in a vector; the *_scratch functions count vectors */

    /* Exact. */
    bool (*all_finite)(const float *values, size_t count);
    void (*from_pcm)(const int16_t *pcm, size_t count, float *out);
    void (*scale)(msense_matrix rows, const float *offsets, const float *gains, float *out);
    void (*resample)(const msense_polyphase *filter, size_t phase, const float *in, size_t count,
                     float *out, size_t out_stride);
    /* Of one signal per lane; for the scalar table, of an array of msense_complex. */
    void (*complex_fft)(const msense_fft_plan *plan, void *signal, void *out);
    void (*rfft)(const msense_fft_plan *plan, msense_matrix signals, float *out, void *scratch);
    void (*irfft)(const msense_fft_plan *plan, msense_matrix spectra, float *out, void *scratch);
    void (*bands)(const msense_filterbank *bank, msense_matrix frames, float *out, void *scratch);
    void (*plp)(const msense_lpc *lpc, msense_matrix bands, float *out, void *scratch);
    /* Each run of `span` rows gives its middle row, then that run under each row of `taps`. */
    void (*deltas)(msense_matrix rows, const float *taps, size_t order, size_t span, float *out);
    /* Needs a vector of scratch for each row, and one more. */
    void (*summary)(msense_matrix rows, float *out, void *scratch);

    /* These may fuse. */
    void (*multiply)(const msense_product *product);
    void (*activate)(msense_activation activation, float *values, size_t count);
    void (*softmax)(msense_matrix rows, float *out);
    /* Writes rows x `count` log-likelihoods, for mixtures that follow `first` in its arrays. */
    void (*score_mixtures)(const msense_mixture *first, size_t count, msense_matrix rows,
                           float *out, void *scratch);
    /* Turns the dot products of `row` with `count` vectors into similarities, in place. */
    void (*similarity)(const msense_similarity *similarity, const float *row, size_t width,
                       const float *squared_norms, float *dots, size_t count);
    void (*forest)(const msense_trees *trees, msense_matrix rows, float *out);

    /* NULL where MSENSE_INFERENCE_ONLY is defined. */
    const msense_training_kernels *training;
};

extern const msense_kernels msense_scalar_kernels, msense_sse2_kernels, msense_avx2_kernels,
    msense_avx512_kernels, msense_neon_kernels;

/* Fails if this processor or build lacks the instruction set. */
msense_status msense_find_kernels(msense_simd simd, const msense_kernels **kernels,
                                  msense_error *error);

#endif
