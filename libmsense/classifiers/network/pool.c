/* Max and mean pooling. */
#include "classifiers/network/tiles.h"

static bool pools_something(const msense_axis *axis) {
    return axis->dilation == 1 && axis->before < axis->kernel && axis->after < axis->kernel;
}

static const char *check(msense_stage *stage) {
    const char *problem = msense_check_geometry(stage, MSENSE_POOL_GEOMETRY, stage->in[0].width);
    if (problem)
        return problem;
    const msense_geometry *g = stage->table[MSENSE_POOL_GEOMETRY].data;
    if (!pools_something(&g->height) || !pools_something(&g->width))
        return "it takes no dilation, and only padding that is shorter than its kernel";
    stage->out.width = msense_width(msense_pixel_count(g) * g->channels);
    return stage->setting[MSENSE_POOLING].count <= MSENSE_PADDED_MEAN_POOL
               ? NULL
               : "its pooling is unknown";
}

static uint64_t work(const msense_stage *stage) {
    const msense_geometry *g = stage->table[MSENSE_POOL_GEOMETRY].data;
    return (uint64_t)g->height.kernel * g->width.kernel * stage->out.width;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    for (size_t row = 0; row < call->rows; row++)
        call->kernels->pool(stage->table[MSENSE_POOL_GEOMETRY].data,
                            (msense_pooling)stage->setting[MSENSE_POOLING].count,
                            call->in[0] + row * stage->in[0].width,
                            call->out + row * stage->out.width);
    return call->rows;
}

const msense_stage_kind msense_pool_stage = {
    .id = MSENSE_POOL_ID,
    .name = "pool",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_pool(msense_builder *builder, const msense_geometry *geometry,
                              msense_pooling pooling, msense_error *error) {
    msense_stage stage = {.kind = &msense_pool_stage,
                          .setting = {[MSENSE_POOLING] = msense_count(pooling)}};
    msense_copy_table(builder, &stage, MSENSE_POOL_GEOMETRY, geometry, sizeof *geometry / 4);
    return msense_append(builder, stage, error);
}
