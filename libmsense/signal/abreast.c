#include "signal/abreast.h"

enum { MOST_FLOATS = 2048 }; /* of a window, so that a vector of them stays in cache */

/* Narrow vectors have few groups of lanes to merge, and their cores little memory. */
static bool pays(const msense_stage *stage, size_t lanes) {
    return lanes >= 8 && stage->in[0].width <= lanes / 2 && stage->out.width <= MOST_FLOATS;
}

uint64_t msense_abreast_scratch(const msense_stage *stage, uint64_t rows, size_t lanes) {
    const uint64_t floats = rows * stage->in[0].width;
    const uint64_t vectors = (floats < MOST_FLOATS ? floats : MOST_FLOATS) + stage->out.width;
    return pays(stage, lanes) ? vectors * lanes * sizeof(float) : 0;
}

size_t msense_run_abreast(const msense_call *call, msense_window_work *work) {
    const msense_kernels *kernels = call->kernels;
    const size_t lanes = kernels->lanes;
    const size_t channels = call->stage->in[0].width;
    const size_t floats = call->rows * channels;
    const size_t results = call->stage->out.width;
    if (!pays(call->stage, lanes) || floats > MOST_FLOATS)
        return 0;
    size_t done = 0;
    for (; done + lanes <= call->windows; done += lanes) {
        float *wide = call->scratch;
        float *wide_out = wide + floats * lanes;
        kernels->transpose((msense_matrix){call->in[0] + done * floats, lanes, floats}, wide);
        work(call, (msense_matrix){wide, call->rows, channels * lanes}, wide_out,
             wide_out + results * lanes);
        kernels->transpose((msense_matrix){wide_out, results, lanes}, call->out + done * results);
    }
    return done;
}
