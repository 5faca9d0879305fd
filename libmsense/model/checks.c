#include "model/checks.h"

msense_status msense_check_length(msense_gauge gauge, size_t more_rows, msense_error *error) {
    if (gauge.clip_limit < SIZE_MAX && more_rows > gauge.clip_limit - gauge.clip_rows)
        return MSENSE_FAIL(error, MSENSE_BAD_INPUT,
                           "the clip would have %zu rows, and the stream's longest_clip is %zu",
                           gauge.clip_rows + more_rows, gauge.clip_limit);
    return MSENSE_OK;
}

msense_status msense_check_chunk(msense_gauge gauge, msense_matrix chunk, msense_error *error) {
    MSENSE_TRY(msense_check_length(gauge, chunk.rows, error));
    const size_t width = gauge.model->input.width;
    MSENSE_REQUIRE(chunk.width == width, "the model takes rows of width %zu, not %zu", width,
                   chunk.width);
    if (chunk.rows == 0 || gauge.kernels->all_finite(chunk.data, chunk.rows * width))
        return MSENSE_OK;
    size_t first = 0;
    while (isfinite(chunk.data[first]))
        first++;
    return MSENSE_FAIL(error, MSENSE_BAD_INPUT, "row %zu has a NaN or an infinity", first / width);
}

msense_status msense_check_clips(msense_gauge gauge, const msense_matrix *clips, size_t count,
                                 msense_error *error) {
    MSENSE_REQUIRE(gauge.clip_rows == 0, "flush the clip in progress before pushing whole clips");
    for (size_t i = 0; i < count; i++) {
        msense_error why;
        const msense_status status = msense_check_chunk(gauge, clips[i], count > 1 ? &why : error);
        if (status != MSENSE_OK)
            return count > 1 ? MSENSE_FAIL(error, status, "clip %zu: %s", i, why.message) : status;
    }
    return MSENSE_OK;
}

msense_status msense_check_results(const msense_kernels *kernels, const msense_output *output,
                                   const float *values, size_t count, msense_error *error) {
    if (kernels->all_finite(values, count))
        return MSENSE_OK;
    return MSENSE_FAIL(error, MSENSE_BAD_INPUT,
                       "the input is too large for float32: the output \"%s\" overflowed",
                       (const char *)output->text.data);
}
