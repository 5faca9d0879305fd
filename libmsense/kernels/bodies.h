/* Every kernel, for the instruction set of the file that includes this. That file defines:
 *
 *     KERNELS, SIMD          the table's name, and its msense_simd
 *     LANES, vf              the floats in a vector, and the vector type
 *     REGISTERS              how many vectors its registers hold
 *     TILE_ROWS, TILE_VECTORS  the block of a matrix product that fits in them
 *     vmin, vmax             the second operand if either is a NaN, or else a NaN
 *     vfma, vsqrt            a x b + c, fused where that is fast; the square root
 *     vload_first, vstore_first  fewer than LANES floats, touching no others; loads fill with 0
 *     vgreater_bits          bit i set where a[i] > b[i]
 *     vload_bytes, vstore_bytes  LANES bytes to and from 32-bit lanes
 *     VECTOR_REGISTER        the constraint for one, in assembly
 *     vtranspose             of LANES vectors, in place
 *
 * Where it has instructions for them, it may define these too, as macros: vload_halves, vlookup and
 * vpick_near (see body/decode.h), vcount_bits (body/xnor.h), vround_four and vstore_first_bytes
 * (body/rounding.h), and vmin_whole and vmax_whole (body/sort.h).
 */
#include "kernels/body/vector.h"

#include "kernels/body/activations.h"
#include "kernels/body/bands.h"
#include "kernels/body/convolution.h"
#include "kernels/body/correlate.h"
#include "kernels/body/dots.h"
#include "kernels/body/elementwise.h"
#include "kernels/body/filters.h"
#include "kernels/body/forest.h"
#include "kernels/body/mixture.h"
#include "kernels/body/multiply.h"
#include "kernels/body/neighbours.h"
#include "kernels/body/packed.h"
#include "kernels/body/plp.h"
#include "kernels/body/quantize.h"
#include "kernels/body/real_fft.h"
#include "kernels/body/running.h"
#include "kernels/body/softmax.h"
#include "kernels/body/spectra.h"
#include "kernels/body/summary.h"
#include "kernels/body/weibull.h"
#include "kernels/body/winograd.h"
#include "kernels/body/yin.h"

#ifndef MSENSE_INFERENCE_ONLY
#include "kernels/body/backward.h"
#include "kernels/body/descent.h"
#include "kernels/body/doubles.h"
#include "kernels/body/dual.h"
#include "kernels/body/expectation.h"
#include "kernels/body/lone_fft.h"

static const msense_training_kernels training_kernels = {
    .unpatch = unpatch,
    .depthwise_back = depthwise_back,
    .unpool = unpool,
    .step_cell_back = step_cell_back,
    .channel_means = channel_means,
    .blend = blend,
    .chain_activation = chain_activation,
    .drop = drop,
    .descend = descend,
    .binarize = binarize,
    .add_multiples = add_multiples,
    .rotate = rotate,
    .expect = expect,
    .step_dual = step_dual,
    .pick_partner = pick_partner,
};
#endif

const msense_kernels KERNELS = {
    .simd = SIMD,
    .lanes = LANES,
    .all_finite = all_finite,
    .from_pcm = from_pcm,
    .scale = scale,
    .resample = resample,
    .complex_fft = complex_fft,
    .rfft = rfft,
    .irfft = irfft,
    .bands = bands,
    .plp = plp,
    .deltas = deltas,
    .summary = summary,
    .correlate = correlate,
    .stft = stft,
    .add_powers = add_powers,
    .spectral_shape = spectral_shape,
    .yin = yin,
    .count_crossings = count_crossings,
    .iir = iir,
    .fir = fir,
    .reference = reference,
    .sum_rows = sum_rows,
    .measure = measure,
    .mix = mix,
    .logarithm = logarithm,
    .rasta = rasta,
    .normalize = normalize,
    .transpose = transpose,
    .combine = combine,
    .patches = patches,
    .pool = pool,
    .quantize = quantize,
    .dequantize = dequantize,
    .sum_int8 = sum_int8,
    .affine = affine,
    .depthwise = depthwise,
    .winograd = LANES > 2 && REGISTERS >= 16 ? winograd : NULL,
    .step_cell = step_cell,
    .multiply = multiply,
    .multiply_packed = multiply_packed,
    .activate = activate,
    .softmax = softmax,
    .score_mixtures = score_mixtures,
    .similarity = similarity,
    .forest = forest,
    .is_close = is_close,
    .prepare_row = prepare_row,
    .square_dots = square_dots,
    .least_weighted = least_weighted,
    .mark_within = mark_within,
    .meet = meet,
    .bound_least = bound_least,
    .fit_weibull = fit_weibull,
    .raise_to = raise_to,
#ifndef MSENSE_INFERENCE_ONLY
    .training = &training_kernels,
    .lone_rfft = WHERE_WIDE(lone_rfft),
    .lone_irfft = WHERE_WIDE(lone_irfft),
#endif
};
