#include "kinds.h"

#include "msense/classifiers.h"
#include "msense/features.h"
#include "msense/opencl.h"

static const msense_cl_kind kinds[] = {
    {&msense_gmm_stage, MSENSE_CL_TILE, 1},
    {&msense_dense_stage, MSENSE_CL_TILE, MSENSE_CL_LANES},
    {&msense_total_stage, 1, 1},
    {&msense_softmax_stage, 1, 0},
    {&msense_scale_stage, 1, MSENSE_CL_LANES},
    {&msense_affine_stage, 1, MSENSE_CL_LANES},
    {&msense_activate_stage, 1, MSENSE_CL_LANES},
};

const msense_cl_kind *msense_cl_kind_of(const msense_stage *stage) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (kinds[i].kind == stage->kind)
            return &kinds[i];
    return NULL;
}

bool msense_opencl_runs(const msense_model *model, size_t stage) {
    return stage < model->stage_count && msense_cl_kind_of(&model->stages[stage]);
}
