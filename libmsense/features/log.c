/* The logarithm of every value. */
#include "base/builder.h"
#include "kernels/kernels.h"

enum { LEAST, GAIN };

static uint64_t work(const msense_stage *stage) {
    return 22 * (uint64_t)stage->out.width;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    call->kernels->logarithm(call->in[0], call->rows * stage->out.width, stage->setting[LEAST].real,
                             stage->setting[GAIN].real, call->out);
    return call->rows;
}

const msense_stage_kind msense_log_stage = {
    .id = MSENSE_LOG_ID,
    .name = "log",
    .pace = MSENSE_EACH_ROW,
    .work = work,
    .run = run,
};

msense_status msense_add_log(msense_builder *builder, float least, float gain,
                             msense_error *error) {
    MSENSE_REQUIRE(least >= 1e-37F && isfinite(least) && isfinite(gain),
                   "least must be at least 1e-37, and gain finite");
    const msense_stage stage = {.kind = &msense_log_stage,
                                .setting = {[LEAST] = {.real = least}, [GAIN] = {.real = gain}}};
    return msense_append(builder, stage, error);
}
