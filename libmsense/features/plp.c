/* The back half of perceptual linear prediction: from band powers to cepstra. */
#include "features/bands.h"
#include "kernels/kernels.h"
#include "msense/signal.h"

enum { ORDER, COEFFICIENTS, EXPONENT, USE_ENERGY, LEAST_POWER };
enum { LOUDNESS, TRANSFORM, LIFTER };

static msense_lpc lpc_of(const msense_stage *stage) {
    return (msense_lpc){.bands = stage->in[0].width - 1,
                        .order = stage->setting[ORDER].count,
                        .coefficients = stage->setting[COEFFICIENTS].count,
                        .exponent = stage->setting[EXPONENT].real,
                        .least_power = stage->setting[LEAST_POWER].real,
                        .use_energy = stage->setting[USE_ENERGY].count != 0,
                        .loudness = stage->table[LOUDNESS].data,
                        .transform = stage->table[TRANSFORM].data,
                        .lifter = stage->table[LIFTER].data};
}

static const char *check(msense_stage *stage) {
    const msense_lpc lpc = lpc_of(stage);
    if (lpc.order > MSENSE_MAX_LPC_ORDER || lpc.coefficients > lpc.order + 1)
        return "its order is out of range";
    if (!msense_table_holds(stage, LOUDNESS, lpc.bands) ||
        !msense_table_holds(stage, TRANSFORM, (lpc.order + 1) * msense_band_pairs(lpc.bands)) ||
        !msense_table_holds(stage, LIFTER, lpc.coefficients))
        return MSENSE_WRONG_TABLE;
    stage->out.width = (uint32_t)lpc.coefficients;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    const msense_lpc lpc = lpc_of(stage);
    return (msense_needs){.scratch = msense_plp_scratch(&lpc) * lanes * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    const msense_lpc lpc = lpc_of(stage);
    return (uint64_t)lpc.bands * (30 + lpc.order) + 3 * lpc.order * lpc.order;
}

static size_t run(const msense_call *call) {
    const msense_lpc lpc = lpc_of(call->stage);
    call->kernels->plp(&lpc, msense_call_rows(call), call->out, call->scratch);
    return call->rows;
}

const msense_stage_kind msense_plp_stage = {
    .id = MSENSE_PLP_ID,
    .name = "plp",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_plp_config msense_plp_defaults(msense_plp_style style) {
    msense_plp_config config = {
        .style = style, .frame_ms = 25, .hop_ms = 10, .preemphasis = 0.97F, .lifter = 22};
    if (style == MSENSE_PLP_HTK) {
        config.coefficients = 13;
        config.bands = 20;
    } else if (style == MSENSE_PLP_BARK) {
        config.coefficients = 9;
        config.preemphasis = 0;
        config.lifter = 0.6F;
    } else {
        config.frame_ms = 30;
        config.coefficients = 16;
        config.bands = 23;
        config.low_hz = 20;
        config.deltas = 1;
    }
    config.order = config.coefficients - 1;
    return config;
}

/* Hermansky's approximation of the ear's sensitivity. */
static double equal_loudness(double hz) {
    const double square = hz * hz;
    const double rise = square / (square + 1.6e5);
    return rise * rise * (square + 1.44e6) / (square + 9.61e6);
}

/* The inverse cosine transform of a spectrum whose two end points copy their neighbours. Mel bands
 * lie between those points; the first and last Bark bands lie on them, and so go unused. Only the
 * lower half is kept, since the upper half mirrors it. */
static void fill_transform(float *transform, size_t order, size_t bands, bool bark) {
    const size_t intervals = bark ? bands - 1 : bands + 1;
    for (size_t lag = 0; lag <= order; lag++, transform += msense_band_pairs(bands))
        for (size_t point = 0; 2 * point <= intervals; point++) {
            const size_t inner = msense_max(point, 1);
            const bool halved = point == 0 || 2 * point == intervals;
            const double cosine = cos(MSENSE_PI * (double)(lag * point) / (double)intervals);
            transform[bark ? inner : inner - 1] +=
                (float)(cosine / (double)intervals / (halved ? 2 : 1));
        }
}

static double lifter_at(const msense_plp_config *config, size_t n) {
    if (n == 0 || config->lifter == 0)
        return 1;
    if (config->style == MSENSE_PLP_BARK)
        return pow((double)n, config->lifter);
    return 1 + config->lifter / 2 * sin(MSENSE_PI * (double)n / config->lifter);
}

/* All styles work on the scale of 16-bit samples. */
static msense_status add_front(msense_builder *builder, const msense_plp_config *config,
                               msense_band_layout *layout, msense_error *error) {
    static const msense_taper tapers[] = {[MSENSE_PLP_KALDI] = MSENSE_POVEY,
                                          [MSENSE_PLP_HTK] = MSENSE_HAMMING,
                                          [MSENSE_PLP_BARK] = MSENSE_HANN};
    const bool bark = config->style == MSENSE_PLP_BARK;
    msense_bands_config front = {.spectrum = {.fft_length = 2,
                                              .taper = tapers[config->style],
                                              .remove_mean = config->style == MSENSE_PLP_KALDI},
                                 .ends = bark ? MSENSE_INNER : MSENSE_SYMMETRIC,
                                 .preemphasis = config->preemphasis,
                                 .gain = 32768.F * 32768.F};
    MSENSE_TRY(
        msense_frame_audio(builder, config->frame_ms, config->hop_ms, &front.spectrum, error));
    while (front.spectrum.fft_length < front.spectrum.length)
        front.spectrum.fft_length *= 2;
    front.added_power = bark ? (float)front.spectrum.length : 0;

    *layout = (msense_band_layout){bark ? MSENSE_BARK : MSENSE_HTK_MEL, config->bands,
                                   config->low_hz, config->high_hz};
    MSENSE_TRY(msense_settle_edges(builder, layout, error));
    if (config->bands == 0)
        layout->bands = 2 + (size_t)(msense_to_scale(MSENSE_BARK, layout->high_hz) -
                                     msense_to_scale(MSENSE_BARK, layout->low_hz));
    MSENSE_REQUIRE(layout->bands >= 3, "bands must be at least 3");
    front.layout = *layout;
    MSENSE_TRY(msense_add_bands(builder, front, error));
    return config->rasta ? msense_add_rasta(builder, error) : MSENSE_OK;
}

static msense_status add_cepstra(msense_builder *builder, const msense_plp_config *config,
                                 const msense_band_layout *layout, msense_error *error) {
    const bool kaldi = config->style == MSENSE_PLP_KALDI;
    const bool floored = config->style == MSENSE_PLP_HTK && !config->rasta;
    msense_stage stage = {.kind = &msense_plp_stage,
                          .setting = {[ORDER] = msense_count(config->order),
                                      [COEFFICIENTS] = msense_count(config->coefficients),
                                      [EXPONENT] = {.real = kaldi ? 0.33333F : 0.33F},
                                      [USE_ENERGY] = msense_count(kaldi && !config->rasta),
                                      [LEAST_POWER] = {.real = floored ? 1 : 0}}};
    float *loudness = msense_new_table(builder, &stage, LOUDNESS, layout->bands);
    float *transform = msense_new_table(builder, &stage, TRANSFORM,
                                        (config->order + 1) * msense_band_pairs(layout->bands));
    float *lifter = msense_new_table(builder, &stage, LIFTER, config->coefficients);
    if (!lifter)
        return msense_out_of_memory(error);
    for (size_t band = 0; band < layout->bands; band++)
        loudness[band] = (float)equal_loudness(msense_band_at(layout, band).hz[1]);
    fill_transform(transform, config->order, layout->bands, layout->scale == MSENSE_BARK);
    for (size_t n = 0; n < config->coefficients; n++)
        lifter[n] = (float)(lifter_at(config, n) / (double)msense_max(n, 1));
    return msense_append(builder, stage, error);
}

/* HTK puts the gain last. It also repeats the end rows again for the second deltas, so they are
 * taken from the first in a second pass, which leaves a spare copy of the first to drop. */
static msense_status add_htk_ending(msense_builder *builder, size_t count, size_t deltas,
                                    msense_error *error) {
    static const size_t blocks[] = {0, 1, 3};
    int32_t columns[3 * (MSENSE_MAX_LPC_ORDER + 1)];
    for (size_t pass = 0; pass < deltas; pass++)
        MSENSE_TRY(msense_add_cepstral_deltas(builder, 1, error));
    for (size_t block = 0; block <= deltas; block++)
        for (size_t n = 0; n < count; n++)
            columns[block * count + n] = (int32_t)(blocks[block] * count + (n + 1) % count);
    return msense_add_select(builder, columns, (deltas + 1) * count, error);
}

msense_status msense_add_plp(msense_builder *builder, const msense_plp_config *config,
                             msense_error *error) {
    MSENSE_REQUIRE((unsigned)config->style <= MSENSE_PLP_BARK, "style is unknown");
    MSENSE_REQUIRE(config->lifter >= 0 && isfinite(config->lifter), "lifter must be 0 or more");
    MSENSE_REQUIRE(config->style != MSENSE_PLP_BARK || config->lifter <= 10,
                   "lifter is an exponent in Bark PLP, and must be at most 10");
    MSENSE_REQUIRE(config->deltas <= 2, "deltas must be 0, 1 or 2");
    msense_band_layout layout;
    MSENSE_TRY(add_front(builder, config, &layout, error));
    const size_t highest =
        msense_min(layout.bands - (layout.scale == MSENSE_BARK), MSENSE_MAX_LPC_ORDER);
    MSENSE_REQUIRE(config->order >= 1 && config->order <= highest,
                   "order must be from 1 to %zu with %zu bands", highest, layout.bands);
    MSENSE_REQUIRE(config->coefficients >= 1 && config->coefficients <= config->order + 1,
                   "coefficients must be from 1 to order + 1");
    MSENSE_TRY(add_cepstra(builder, config, &layout, error));
    return config->style == MSENSE_PLP_HTK
               ? add_htk_ending(builder, config->coefficients, config->deltas, error)
               : msense_add_cepstral_deltas(builder, config->deltas, error);
}
