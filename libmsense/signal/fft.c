#include "msense/fft.h"

#include "base/layout.h"
#include "kernels/kernels.h"
#include "signal/fft_tables.h"

enum { LONG_ROW = 1024 };

struct msense_fft {
    const msense_kernels *kernels;
    msense_fft_plan plan;
    msense_lone_plan lone; /* if it has a part, rows go one by one */
    void *scratch;
};

static msense_status lay_out(size_t length, size_t rows, msense_simd simd, msense_layout *layout,
                             msense_fft **fft, msense_error *error) {
    MSENSE_REQUIRE(msense_width(length) > 0, "length must be from 1 to %zu, not %zu",
                   (size_t)MSENSE_MAX_WIDTH, length);
    const msense_kernels *kernels;
    MSENSE_TRY(msense_find_kernels(simd, &kernels, error));
    const msense_fft_plan sizes = msense_fft_plan_over(length, NULL);
    /* With a row per lane, a few rows leave lanes idle, and long ones fill the cache with them. */
    msense_lone_plan lone = {0};
    if (kernels->lone_rfft && (rows * 2 <= kernels->lanes || length >= LONG_ROW))
        lone = msense_lone_plan_from(&sizes, kernels->lanes, NULL);
    if (lone.part == 0 && rows * 8 <= kernels->lanes && length > LONG_ROW)
        kernels = &msense_scalar_kernels;

    const uint64_t scalar_scratch = msense_fft_scratch(&sizes) * sizeof(float);
    const uint64_t lone_scratch = msense_lone_scratch(&lone, kernels->lanes);
    *fft = msense_layout_take(layout, sizeof **fft);
    float *tables = msense_layout_take(layout, msense_fft_table_size(length) * sizeof(float));
    msense_complex *twiddles = msense_layout_take(layout, lone.points * sizeof *twiddles);
    float *scratch = msense_layout_take(layout, lone.part > 0 ? lone_scratch * sizeof *twiddles
                                                              : scalar_scratch * kernels->lanes);
    if (*fft) {
        msense_fill_fft_tables(length, tables, scratch);
        **fft = (msense_fft){kernels, msense_fft_plan_over(length, tables), lone, scratch};
        if (lone.part > 0)
            (*fft)->lone = msense_lone_plan_from(&(*fft)->plan, kernels->lanes, twiddles);
    }
    return MSENSE_OK;
}

msense_status msense_fft_size(size_t length, size_t rows, msense_simd simd, size_t *needed,
                              msense_error *error) {
    msense_layout layout = msense_layout_over(NULL, MSENSE_ALIGNMENT);
    msense_fft *none;
    MSENSE_TRY(lay_out(length, rows, simd, &layout, &none, error));
    return msense_layout_size(&layout, needed, error);
}

msense_status msense_fft_open(size_t length, size_t rows, msense_simd simd, void *memory,
                              size_t memory_size, msense_fft **fft, msense_error *error) {
    size_t needed;
    MSENSE_TRY(msense_fft_size(length, rows, simd, &needed, error));
    MSENSE_TRY(msense_check_memory("memory", memory, memory_size, needed, error));
    msense_layout layout = msense_layout_over(memory, MSENSE_ALIGNMENT);
    return lay_out(length, rows, simd, &layout, fft, error);
}

static size_t spectrum_width(const msense_fft *fft) {
    return 2 * (fft->plan.length / 2 + 1);
}

static msense_status check_shapes(msense_matrix in, size_t in_width, size_t out_size,
                                  size_t out_width, msense_error *error) {
    MSENSE_REQUIRE(in.width == in_width, "rows must have %zu floats, not %zu", in_width, in.width);
    MSENSE_REQUIRE(out_size / out_width >= in.rows, "out has %zu floats, and %zu are needed",
                   out_size, in.rows * out_width);
    return MSENSE_OK;
}

msense_status msense_rfft(msense_fft *fft, msense_matrix signals, float *out, size_t out_size,
                          msense_error *error) {
    MSENSE_TRY(check_shapes(signals, fft->plan.length, out_size, spectrum_width(fft), error));
    if (fft->lone.part == 0)
        fft->kernels->rfft(&fft->plan, signals, out, fft->scratch);
    for (size_t row = 0; fft->lone.part > 0 && row < signals.rows; row++)
        fft->kernels->lone_rfft(&fft->lone, signals.data + row * signals.width,
                                out + row * spectrum_width(fft), fft->scratch);
    return MSENSE_OK;
}

msense_status msense_irfft(msense_fft *fft, msense_matrix spectra, float *out, size_t out_size,
                           msense_error *error) {
    MSENSE_TRY(check_shapes(spectra, spectrum_width(fft), out_size, fft->plan.length, error));
    if (fft->lone.part == 0)
        fft->kernels->irfft(&fft->plan, spectra, out, fft->scratch);
    for (size_t row = 0; fft->lone.part > 0 && row < spectra.rows; row++)
        fft->kernels->lone_irfft(&fft->lone, spectra.data + row * spectra.width,
                                 out + row * fft->plan.length, fft->scratch);
    return MSENSE_OK;
}
