#include "signal/fft_tables.h"

#include "kernels/kernels.h"

/* exp(-2 pi i part / whole), with exact zeros at the quarter turns. */
static msense_complex root(uint64_t part, uint64_t whole) {
    const double angle = 2 * MSENSE_PI * (double)part / (double)whole;
    const uint64_t quarter = 4 * part % whole == 0 ? 4 * part / whole : 4;
    return (msense_complex){quarter % 2 == 1 ? 0 : (float)cos(angle),
                            quarter == 2 ? 0 : (float)-sin(angle)};
}

static void fill_chirps(msense_fft_plan plan, msense_complex *chirp, msense_complex *wrapped) {
    const float share = 1 / (float)plan.size;
    memset(wrapped, 0, plan.size * sizeof *wrapped);
    for (size_t k = 0; k < plan.points; k++) {
        chirp[k] = root((uint64_t)k * k % (2 * plan.points), 2 * plan.points);
        wrapped[k] = wrapped[k > 0 ? plan.size - k : 0] =
            (msense_complex){chirp[k].re * share, -chirp[k].im * share};
    }
    plan.chirp = NULL; /* now a plain transform of `size` points */
    msense_scalar_kernels.complex_fft(&plan, wrapped, chirp + plan.points);
}

void msense_fill_fft_tables(size_t length, float *tables, float *scratch) {
    const msense_fft_plan plan = msense_fft_plan_over(length, tables);
    msense_complex *next = (msense_complex *)tables;
    for (size_t k = 0; k < plan.size; k++)
        *next++ = root(k, plan.size);
    for (size_t k = 0; k <= length / 4; k++)
        *next++ = root(k, length);
    if (plan.chirp)
        fill_chirps(plan, next, (msense_complex *)scratch);
}

void msense_new_fft_tables(msense_builder *builder, msense_stage *stage, size_t slot,
                           size_t length) {
    const msense_fft_plan sizes = msense_fft_plan_over(length, NULL);
    float *tables = msense_new_table(builder, stage, slot, msense_fft_table_size(length));
    float *scratch = MSENSE_TAKE(&builder->pool, float, msense_fft_scratch(&sizes));
    if (scratch)
        msense_fill_fft_tables(length, tables, scratch);
}

bool msense_holds_fft_tables(const msense_stage *stage, size_t slot, size_t length) {
    return msense_width(length) > 0 &&
           msense_table_holds(stage, slot, msense_fft_table_size(length));
}
