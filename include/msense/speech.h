/* Spotting keywords, and telling speakers apart.
 *
 * The three stages here read one row for each sliding window, and remember earlier windows until
 * the clip is flushed. */
#ifndef MSENSE_SPEECH_H
#define MSENSE_SPEECH_H

#include "msense/train.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_confidence_stage, msense_trigger_stage, msense_count_stage;

/* From the probabilities of words to the confidence in phrases (Chen, Parada and Heigold, 2014).
 * A word's probability is averaged over the last `smoothing` windows, and its peak is the highest
 * such mean in the last `span`. A confidence is the product of the peaks, each raised to the power
 * that the phrase's row of `powers` gives it: 1/n for each of n words. A window that a gate dropped
 * has probabilities of 0. */
msense_status msense_add_confidence(msense_builder *builder, msense_matrix powers, size_t smoothing,
                                    size_t span, msense_error *error);

/* Gives a row only where a column has reached `threshold` from below; its other columns are then 0.
 * Of several that rise at once, the highest comes first, and the others in the next windows. */
msense_status msense_add_trigger(msense_builder *builder, float threshold, msense_error *error);

typedef struct msense_count_config {
    /* Groups of a and b rows are one voice if the mean square of the differences between their
     * means is at most this much x (1 + 1/a + 1/b). */
    float threshold;
    size_t least;  /* rows for a voice to count; a window that two people share makes a stray one */
    size_t voices; /* that are kept; a further one replaces the one with the fewest rows */
} msense_count_config;

/* A threshold of 0.7, which suits rows whose variance for one speaker is 1; 4 rows; 32 voices. */
msense_count_config msense_count_defaults(void);

/* Clusters rows as they come. Gives, for each, the number of voices so far, which is at least 1. */
msense_status msense_add_count(msense_builder *builder, const msense_count_config *config,
                               msense_error *error);

/* Fits one mixture to the frames of many people, and appends the stages of a speaker identifier
 * that knows nobody yet. Its one class stands for "none of these". The config's `evidence` must be
 * positive. */
msense_status msense_train_background(msense_builder *builder, msense_matrix frames,
                                      const msense_gmm_config *config,
                                      const msense_context *context, msense_error *error);

typedef struct msense_enrol_config {
    float relevance; /* as in msense_gmm_config */

    /* To be recognised, speech must beat the background's log-likelihood for a frame by
     * `margin`, and by this share of what the speaker's own speech does. A margin alone would let
     * in anyone who uses the same microphone. */
    float margin;
    float strictness;
} msense_enrol_config;

/* A relevance of 4, a margin of 0.4 and a strictness of 0.6. */
msense_enrol_config msense_enrol_defaults(void);

/* A copy of a model whose `output` is such an identifier's, that also knows the speaker of these
 * clips. They are inputs of the model, so only what passes its gates is used. A name that is known
 * is learnt anew. Free the result with the context's allocator. */
msense_status msense_enrol(const msense_model *model, size_t output, const char *name,
                           const msense_matrix *clips, size_t count,
                           const msense_enrol_config *config, const msense_context *context,
                           msense_model **result, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
