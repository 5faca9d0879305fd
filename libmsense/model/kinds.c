/* In a file of its own, so that a program with a shorter list links none of the rest. */
#include "msense/artefacts.h"
#include "msense/audio.h"
#include "msense/classifiers.h"
#include "msense/features.h"
#include "msense/filters.h"
#include "msense/offload.h"
#include "msense/open_set.h"
#include "msense/routing.h"
#include "msense/signal.h"
#include "msense/speech.h"

/* clang-format off */
const msense_stage_kind *const msense_all_stages[] = {
    &msense_resample_stage,
    &msense_frames_stage,
    &msense_silence_stage,
    &msense_gate_stage,
    &msense_join_stage,
    &msense_select_stage,
    &msense_windows_stage,
    &msense_iir_stage,
    &msense_zero_phase_stage,
    &msense_fir_stage,
    &msense_reference_stage,
    &msense_stft_stage,
    &msense_welch_stage,
    &msense_stack_stage,
    &msense_receive_stage,
    &msense_window_gate_stage,

    &msense_bands_stage,
    &msense_plp_stage,
    &msense_deltas_stage,
    &msense_summary_stage,
    &msense_scale_stage,
    &msense_log_stage,
    &msense_mix_stage,
    &msense_rasta_stage,
    &msense_normalize_stage,
    &msense_loudest_stage,
    &msense_pitch_stage,
    &msense_crossings_stage,
    &msense_shape_stage,
    &msense_band_power_stage,
    &msense_correlation_stage,
    &msense_vectors_stage,

    &msense_dense_stage,
    &msense_softmax_stage,
    &msense_gmm_stage,
    &msense_total_stage,
    &msense_svm_stage,
    &msense_vote_stage,
    &msense_couple_stage,
    &msense_forest_stage,
    &msense_conv_stage,
    &msense_pool_stage,
    &msense_recurrent_stage,
    &msense_stepping_stage,
    &msense_affine_stage,
    &msense_activate_stage,
    &msense_combine_stage,
    &msense_transpose_stage,
    &msense_quantize_stage,
    &msense_dequantize_stage,
    &msense_conv_int8_stage,
    &msense_sum_int8_stage,
    &msense_small_forest_stage,
    &msense_confidence_stage,
    &msense_trigger_stage,
    &msense_count_stage,

    &msense_extreme_stage,
    &msense_openmax_stage,
    &msense_reject_stage,

    &msense_apart_stage,
    &msense_route_stage,
    &msense_merge_stage,
    &msense_channels_stage,
    &msense_hum_stage,
    NULL,
};
