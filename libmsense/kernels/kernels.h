/* The dispatch table. Each file in isa/ defines a vector type and a few operations on it, then
 * includes bodies.h, which compiles every kernel for that instruction set and fills one table.
 *
 * Kernels marked "exact" give the same bits in every table: they never fuse a multiply with an
 * add, and no sum's order depends on the vector width. Scratch space is aligned for vectors. */
#ifndef MSENSE_KERNELS_KERNELS_H
#define MSENSE_KERNELS_KERNELS_H

#include "kernels/classifiers.h"
#include "kernels/features.h"
#include "kernels/int8.h"
#include "kernels/network.h"
#include "kernels/open_set.h"
#include "kernels/packed.h"
#include "kernels/training.h"

struct msense_kernels {
    msense_simd simd;
    size_t lanes; /* floats in a vector; the *_scratch functions count vectors */

    /* Exact. */
    bool (*all_finite)(const float *values, size_t count);
    void (*from_pcm)(const int16_t *pcm, size_t count, float *out);
    void (*scale)(msense_matrix rows, const float *offsets, const float *gains, float *out);
    void (*resample)(const msense_polyphase *filter, size_t phase, const float *in, size_t count,
                     float *out, void *scratch);
    /* Of one signal per lane; for the scalar table, of an array of msense_complex. */
    void (*complex_fft)(const msense_fft_plan *plan, void *signal, void *out);
    void (*rfft)(const msense_fft_plan *plan, msense_matrix signals, float *out, void *scratch);
    void (*irfft)(const msense_fft_plan *plan, msense_matrix spectra, float *out, void *scratch);
    /* The same for one row. NULL where vectors are narrow, or the build is for inference alone. */
    void (*lone_rfft)(const msense_lone_plan *plan, const float *in, float *out, void *scratch);
    void (*lone_irfft)(const msense_lone_plan *plan, const float *in, float *out, void *scratch);
    void (*bands)(const msense_filterbank *bank, msense_matrix frames, float *out, void *scratch);
    void (*plp)(const msense_lpc *lpc, msense_matrix bands, float *out, void *scratch);
    /* Each run of `span` rows gives its middle row, then that run under each row of `taps`. */
    void (*deltas)(msense_matrix rows, const float *taps, size_t order, size_t span, float *out);
    void (*summary)(const msense_wanted *wanted, msense_runs runs, float *out, void *scratch);
    /* The pairs (0, 1), (0, 2) ... (1, 2) ... of each run's channels. */
    void (*correlate)(msense_runs runs, float *out, void *scratch);
    /* Writes runs x bins x channels powers, or pairs of real and imaginary parts. */
    void (*stft)(const msense_spectrum *spectrum, msense_runs runs, bool power, float *out,
                 void *scratch);
    /* Adds the powers of all runs to the sums, a row of msense_sums_stride for each bin. */
    void (*add_powers)(const msense_spectrum *spectrum, msense_runs runs, float *sums,
                       void *scratch);
    /* Each run is a power spectrum. Needs a vector of scratch for each bin and each feature. */
    void (*spectral_shape)(msense_runs spectra, float bin_hz, float *out, void *scratch);
    void (*yin)(const msense_yin *yin, msense_matrix frames, float *out, void *scratch);
    size_t (*count_crossings)(const float *values, size_t count);
    /* Rows lie `stride` floats apart in both arrays, which may be one. It may be negative. */
    void (*iir)(const msense_cascade *cascade, msense_matrix rows, ptrdiff_t stride, float *out);
    /* Each run of `length` rows gives its sum under the taps. */
    void (*fir)(const float *taps, size_t length, msense_matrix rows, float *out);
    /* Takes a weighted sum of each row off it. The weights sum to 1, and `origin` has one. */
    void (*reference)(msense_matrix rows, const float *weights, size_t origin, float *out);
    void (*sum_rows)(msense_matrix rows, float gain, float *out);
    /* The lengths of `count` vectors in three dimensions. */
    void (*measure)(const float *xyz, size_t count, float *lengths);
    /* rows x matrix, for small matrices. */
    void (*mix)(msense_matrix rows, msense_matrix matrix, float *out);
    /* gain x ln(max(x, least)) */
    void (*logarithm)(const float *values, size_t count, float least, float gain, float *out);
    /* `seen` rows came before. The state has MSENSE_RASTA_STATE floats for each column. */
    void (*rasta)(msense_matrix rows, float pole, size_t seen, float *state, float *out);
    /* The state has a mean and a variance for each column. */
    void (*normalize)(msense_matrix rows, size_t seen, size_t memory, bool scale, float *state,
                      float *out);
    void (*transpose)(msense_matrix matrix, float *out);
    void (*combine)(msense_operation operation, const float *a, const float *b, size_t count,
                    float *out);
    void (*patches)(const msense_tile *tile, const msense_patching *patching, void *out);
    void (*pool)(const msense_geometry *geometry, msense_pooling pooling, const float *in,
                 float *out);
    void (*quantize)(const msense_rounding *rounding, msense_matrix rows, uint8_t *out,
                     size_t out_stride);
    void (*dequantize)(const uint8_t *values, size_t count, int32_t zero, float scale, float *out);
    void (*sum_int8)(const msense_shape shapes[2], const uint8_t *a, const uint8_t *b,
                     const msense_rounding *rounding, uint8_t *out);

    /* These may fuse. */
    void (*multiply)(const msense_product *product);
    void (*multiply_packed)(const msense_packed *weights, const msense_packed_product *product);
    void (*activate)(msense_activation activation, float *values, size_t count);
    /* Given `log_sums`, also writes the log of each row's sum of exponentials. */
    void (*softmax)(msense_matrix rows, float *out, float *log_sums);
    void (*affine)(msense_matrix rows, msense_matrix terms, float *out);
    /* The weights are taps x channels, and padded as a right-hand matrix is. */
    void (*depthwise)(const msense_tile *tile, const float *weights, const float *bias,
                      bool rectify, float *out);
    /* The product for a tile whose kernel is 3 wide and moves a pixel at a time, without dilation.
     * Its left-hand side is the whole image, and the tile's input is scratch. NULL where vectors
     * are narrow or few. */
    void (*winograd)(const msense_tile *tile, const msense_product *product);
    void (*step_cell)(const msense_cell_step *step);
    /* Writes rows x `count` log-likelihoods, for mixtures that follow `first` in its arrays. */
    void (*score_mixtures)(const msense_mixture *first, size_t count, msense_matrix rows,
                           float *out, void *scratch);
    /* Turns the dot products of `row` with `count` vectors into similarities, in place. */
    void (*similarity)(const msense_similarity *similarity, const float *row, size_t width,
                       const float *squared_norms, float *dots, size_t count);
    void (*forest)(const msense_trees *trees, msense_matrix rows, float *out);
    /* Whether another score is within that share of the greatest. It may be, if none is above 0. */
    bool (*is_close)(const float *scores, size_t count, float doubt);
    /* Copies a row, scaled to length 1 if `unit`. Returns the squared length that it had. */
    float (*prepare_row)(const float *row, size_t width, bool unit, float *out);
    /* Turns a row's dot products with points into squares, in place. Norms are squared lengths. */
    void (*square_dots)(float own_norm, const float *norms, float *dots, size_t count);
    /* The least value x weight, up to MSENSE_MOST_SQUARE. A NaN is passed over. */
    float (*least_weighted)(const float *values, const float *weights, size_t count);
    /* Sets bit i of the zeroed words where values[i] is at most the limit. */
    void (*mark_within)(const float *values, size_t count, float limit, uint32_t *words);
    /* Offers `point` and each of `count` points from `first` on to each other as neighbours, given
     * their dot products. Of equally near ones, the earlier offer stands. */
    void (*meet)(const msense_neighbours *neighbours, size_t point, size_t first, const float *dots,
                 size_t count);
    /* A limit that the `wanted` least values keep to, and no others unless they tie with one. */
    float (*bound_least)(const float *values, size_t count, size_t wanted);
    /* As msense_fit_weibull. Overwrites the values. */
    msense_weibull (*fit_weibull)(float *values, size_t count);
    /* base ^ exponent, in place, for bases of 0 or more. It saturates near 1e-35 and 1e38. */
    void (*raise_to)(float *bases, const float *exponents, size_t count);

    /* NULL where MSENSE_INFERENCE_ONLY is defined. */
    const msense_training_kernels *training;
};

extern const msense_kernels msense_scalar_kernels, msense_sse2_kernels, msense_avx2_kernels,
    msense_avx512_kernels, msense_neon_kernels;

/* The windows of a call to a kind that takes many. */
static inline msense_runs msense_call_windows(const msense_call *call) {
    return (msense_runs){call->in[0], call->windows, call->rows, call->rows,
                         call->stage->in[0].width};
}

const msense_kernels *msense_best_kernels(void);

/* Fails if this processor or build lacks the instruction set. */
msense_status msense_find_kernels(msense_simd simd, const msense_kernels **kernels,
                                  msense_error *error);

#endif
