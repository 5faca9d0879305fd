/* The back half of perceptual linear prediction: from band powers to cepstra. */
#include "features/bands.h"
#include "kernels/kernels.h"
#include "msense/features.h"

enum { ORDER, COEFFICIENTS, EXPONENT, USE_ENERGY };
enum { LOUDNESS, TRANSFORM, LIFTER };

static msense_lpc lpc_of(const msense_stage *stage) {
    return (msense_lpc){.bands = stage->in[0].width - 1,
                        .order = stage->setting[ORDER].count,
                        .coefficients = stage->setting[COEFFICIENTS].count,
                        .exponent = stage->setting[EXPONENT].real,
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
        !msense_table_holds(stage, TRANSFORM, (lpc.order + 1) * lpc.bands) ||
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
    return (uint64_t)lpc.bands * (42 + 2 * lpc.order) + 3 * lpc.order * lpc.order;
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

msense_plp_config msense_plp_defaults(void) {
    return (msense_plp_config){.frame_ms = 30,
                               .hop_ms = 10,
                               .coefficients = 16,
                               .order = 15,
                               .bands = 23,
                               .low_hz = 20,
                               .preemphasis = 0.97F,
                               .lifter = 22,
                               .deltas = 1};
}

/* Hermansky's approximation of the ear's sensitivity. */
static double equal_loudness(double hz) {
    const double square = hz * hz;
    const double rise = square / (square + 1.6e5);
    return rise * rise * (square + 1.44e6) / (square + 9.61e6);
}

/* The inverse cosine transform of the bands with a copy of the end band on either side. */
static void fill_transform(float *transform, size_t order, size_t bands) {
    const double intervals = (double)bands + 1;
    for (size_t lag = 0; lag <= order; lag++)
        for (size_t band = 0; band < bands; band++) {
            double sum = 2 * cos(MSENSE_PI * (double)(lag * (band + 1)) / intervals);
            sum += band == 0 ? 1 : 0;
            sum += band == bands - 1 ? cos(MSENSE_PI * (double)lag) : 0;
            *transform++ = (float)(sum / (2 * intervals));
        }
}

msense_status msense_add_plp(msense_builder *builder, const msense_plp_config *config,
                             msense_error *error) {
    const size_t highest_order = msense_min(config->bands, MSENSE_MAX_LPC_ORDER);
    MSENSE_REQUIRE(config->order >= 1 && config->order <= highest_order,
                   "order must be from 1 to %zu with %zu bands", highest_order, config->bands);
    MSENSE_REQUIRE(config->coefficients >= 1 && config->coefficients <= config->order + 1,
                   "coefficients must be from 1 to order + 1");
    MSENSE_REQUIRE(config->lifter >= 0 && isfinite(config->lifter), "lifter must be 0 or more");
    MSENSE_REQUIRE(config->deltas <= 2, "deltas must be 0, 1 or 2");
    const msense_bands_config front = {config->frame_ms, config->hop_ms,  config->bands,
                                       config->low_hz,   config->high_hz, config->preemphasis};
    double centres_hz[MSENSE_MAX_BANDS];
    MSENSE_TRY(msense_add_bands(builder, &front, centres_hz, error));

    msense_stage stage = {.kind = &msense_plp_stage,
                          .setting = {[ORDER] = msense_count(config->order),
                                      [COEFFICIENTS] = msense_count(config->coefficients),
                                      [EXPONENT] = {.real = 0.33333F},
                                      [USE_ENERGY] = msense_count(true)}};
    float *loudness = msense_new_table(builder, &stage, LOUDNESS, config->bands);
    float *transform =
        msense_new_table(builder, &stage, TRANSFORM, (config->order + 1) * config->bands);
    float *lifter = msense_new_table(builder, &stage, LIFTER, config->coefficients);
    if (!lifter)
        return msense_out_of_memory(error);
    for (size_t band = 0; band < config->bands; band++)
        loudness[band] = (float)equal_loudness(centres_hz[band]);
    fill_transform(transform, config->order, config->bands);
    for (size_t n = 0; n < config->coefficients; n++)
        lifter[n] =
            config->lifter == 0
                ? 1
                : (float)(1 + config->lifter / 2 * sin(MSENSE_PI * (double)n / config->lifter));
    MSENSE_TRY(msense_append(builder, stage, error));
    return config->deltas > 0 ? msense_add_deltas(builder, config->deltas, 2, error) : MSENSE_OK;
}
