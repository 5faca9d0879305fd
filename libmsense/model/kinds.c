/* In a file of its own, so that a program with a shorter list links none of the rest. */
#include "msense/classifiers.h"
#include "msense/features.h"
#include "msense/signal.h"

const msense_stage_kind *const msense_all_stages[] = {
    &msense_resample_stage, &msense_frames_stage,  &msense_silence_stage,
    &msense_gate_stage,     &msense_join_stage,

    &msense_bands_stage,    &msense_plp_stage,     &msense_deltas_stage,
    &msense_summary_stage,  &msense_scale_stage,

    &msense_dense_stage,    &msense_softmax_stage, &msense_gmm_stage,
    &msense_total_stage,    &msense_svm_stage,     &msense_vote_stage,
    &msense_couple_stage,   &msense_forest_stage,  NULL,
};
