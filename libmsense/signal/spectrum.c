#include "signal/spectrum.h"

#include "signal/fft_tables.h"

bool msense_holds_spectrum(const msense_stage *stage) {
    const uint32_t length = stage->setting[MSENSE_FFT_LENGTH].count;
    return msense_taper_length(stage) > 0 && msense_taper_length(stage) <= length &&
           msense_holds_fft_tables(stage, MSENSE_FFT_TABLES, length);
}

msense_spectrum msense_spectrum_of(const msense_stage *stage) {
    return (msense_spectrum){msense_fft_plan_over(stage->setting[MSENSE_FFT_LENGTH].count,
                                                  stage->table[MSENSE_FFT_TABLES].data),
                             stage->table[MSENSE_TAPER_TABLE].data,
                             stage->setting[MSENSE_REMOVE_MEAN].count != 0};
}

msense_needs msense_spectrum_needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    const msense_spectrum spectrum = msense_spectrum_of(stage);
    return (msense_needs){.scratch = msense_fft_scratch(&spectrum.fft) * lanes * sizeof(float)};
}

uint64_t msense_spectrum_work(const msense_stage *stage) {
    return 4 * (uint64_t)msense_taper_length(stage) +
           msense_fft_work(stage->setting[MSENSE_FFT_LENGTH].count);
}

msense_status msense_set_spectrum(msense_builder *builder, msense_stage *stage,
                                  msense_spectrum_config *config, float **taper,
                                  msense_error *error) {
    config->hop = config->hop > 0 ? config->hop : config->length - config->length / 2;
    config->fft_length = config->fft_length > 0 ? config->fft_length : config->length;
    MSENSE_REQUIRE(config->length >= 2 && msense_width(config->length),
                   "length must be from 2 to %zu samples", (size_t)MSENSE_MAX_WIDTH);
    MSENSE_REQUIRE(config->fft_length >= config->length && msense_width(config->fft_length),
                   "fft_length must be from %zu to %zu", config->length, (size_t)MSENSE_MAX_WIDTH);
    stage->setting[MSENSE_FFT_LENGTH] = msense_count(config->fft_length);
    stage->setting[MSENSE_REMOVE_MEAN] = msense_count(config->remove_mean);
    msense_new_fft_tables(builder, stage, MSENSE_FFT_TABLES, config->fft_length);
    *taper = msense_new_table(builder, stage, MSENSE_TAPER_TABLE, config->length);
    return *taper ? msense_fill_taper(config->taper, true, *taper, config->length, error)
                  : msense_out_of_memory(error);
}
