/* The last column of a polar embedding, from stages that are there already. */
#include "base/builder.h"
#include "msense/features.h"
#include "msense/open_set.h"
#include "msense/signal.h"

msense_status msense_add_excess_length(msense_builder *builder, float usual, float weight,
                                       msense_error *error) {
    MSENSE_REQUIRE(usual >= 1e-15F && usual <= 1e15F,
                   "the usual length of a row must be from 1e-15 to 1e15");
    const size_t rows = msense_builder_value(builder);
    const size_t width = msense_builder_width(builder);
    const float no_bias = 0;
    float *shares = MSENSE_TAKE(&builder->pool, float, width);
    if (!shares)
        return msense_out_of_memory(error);
    for (size_t i = 0; i < width; i++)
        shares[i] = 1 / (usual * usual);

    MSENSE_TRY(msense_add_combine(builder, rows, MSENSE_MULTIPLY, MSENSE_IDENTITY, error));
    MSENSE_TRY(msense_add_dense(builder, (msense_matrix){shares, width, 1},
                                (msense_matrix){&no_bias, 1, 1}, MSENSE_IDENTITY, error));
    MSENSE_TRY(msense_add_log(builder, 1, weight / 2, error));
    const size_t length = msense_builder_value(builder);
    MSENSE_TRY(msense_builder_select(builder, rows, error));
    return msense_add_join(builder, length, error);
}
