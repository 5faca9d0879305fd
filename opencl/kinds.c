#include "kinds.h"

#include "classifiers/weights.h"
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

/* Any other compressed layer is a plain one once its weights are unpacked. */
static bool binarizes_input(const msense_stage *stage) {
    if (stage->kind != &msense_dense_stage)
        return false;
    const msense_weights weights = stage->kind->weights(stage, 0);
    return msense_is_packed(weights) && msense_packing_of(weights).coding == MSENSE_XNOR;
}

const msense_cl_kind *msense_cl_kind_of(const msense_stage *stage) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (kinds[i].kind == stage->kind && !binarizes_input(stage))
            return &kinds[i];
    return NULL;
}

bool msense_opencl_runs(const msense_model *model, size_t stage) {
    return stage < model->stage_count && msense_cl_kind_of(&model->stages[stage]);
}
