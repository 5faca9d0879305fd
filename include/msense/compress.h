/* Making a model smaller and faster. Each call leaves the model as it is, and gives a new one in a
 * block from the context's allocator. Stages that a method does not suit are copied, and so are
 * those that it would not make smaller. It is an error if the model has none that it suits.
 *
 * The calls that take `examples` and `fit` retrain the network unless `examples` is NULL. They, and
 * those that take `rows`, need a model that turns each row into one output, so take it apart first:
 *
 *     msense_model_part(model, MSENSE_FRONT_END, &context, &front_end, &error);   (gives the rows)
 *     msense_model_part(model, MSENSE_CLASSIFIER, &context, &classifier, &error);
 *     msense_quantize(classifier, rows, &context, &smaller, &error);
 *     msense_with_classifier(model, smaller, &context, &result, &error);
 *
 * A retrained network imitates the model that it came from, unless `fit` names another teacher, so
 * the examples need no labels. It runs all its epochs. To distil any classifier into a new network,
 * give it to msense_train_network as the teacher. */
#ifndef MSENSE_COMPRESS_H
#define MSENSE_COMPRESS_H

#include "msense/form.h"
#include "msense/train.h"

MSENSE_BEGIN_DECLARATIONS

/* The classifier is the stages around the first one with weights, trees or mixtures that take one
 * row at a time, from the last value that is all they read. The front end is what comes before. */
typedef enum msense_part { MSENSE_FRONT_END, MSENSE_CLASSIFIER } msense_part;

msense_status msense_model_part(const msense_model *model, msense_part part,
                                const msense_context *context, msense_model **result,
                                msense_error *error);

/* The model with another classifier, which takes and gives rows as wide as its own does. */
msense_status msense_with_classifier(const msense_model *model, const msense_model *classifier,
                                     const msense_context *context, msense_model **result,
                                     msense_error *error);

/* Annealed Adam on blended and jittered rows, for enough epochs to make about 2,000 steps on that
 * many. Its learning rate of 0 has short trials choose one, and a weight decay to match. */
msense_fit_config msense_retraining_defaults(size_t row_count);

/* How a weight finds its level. A stochastic one is drawn anew at each step of training, and is the
 * nearest in the end. */
typedef enum msense_rounding_rule {
    MSENSE_NEAREST,
    MSENSE_TRUNCATED, /* towards 0 */
    MSENSE_STOCHASTIC
} msense_rounding_rule;

typedef struct msense_weights_config {
    /* Removes the smallest weights until that share of all is gone. Small matrices keep more than
     * large ones, and all outputs of one matrix keep equally many. MSENSE_FULL removes none. */
    msense_structure structure;
    float sparsity;

    /* In retraining, the sparsity rises along a cubic (Zhu and Gupta, 2017) between these shares of
     * the steps, once in `interval` of them. An end of 0 prunes all at once. */
    float begin;
    float end;
    size_t interval;

    /* MSENSE_FLOAT32 leaves each matrix its coding. Any other starts when pruning has ended. */
    msense_coding coding;
    size_t levels;    /* uniform or shared: from 2 to 256 */
    float hash_share; /* hashed: levels for each weight */
    msense_rounding_rule rounding;
} msense_weights_config;

/* Changes no form, so that it only retrains. */
msense_weights_config msense_weights_defaults(void);

/* Prunes and codes the weights of dense, convolutional and recurrent layers, and codes the vectors
 * of SVMs. Given no `stages` it takes all, but for binary weights not the first or the last.
 * Hashed and XNOR layers must be retrained. */
msense_status msense_compress_weights(const msense_model *model,
                                      const msense_weights_config *config, const int32_t *stages,
                                      size_t stage_count, const msense_examples *examples,
                                      const msense_fit_config *fit, const msense_context *context,
                                      msense_model **result, msense_error *error);

/* Removes that share of the units or channels of each hidden layer: those whose weights in and out
 * are smallest. Retraining does so in several rounds. A layer that feeds more than one, as before a
 * residual connection, keeps its own. */
msense_status msense_prune_units(const msense_model *model, float sparsity, const int32_t *stages,
                                 size_t stage_count, const msense_examples *examples,
                                 const msense_fit_config *fit, const msense_context *context,
                                 msense_model **result, msense_error *error);

/* Each layer gets the least rank that meets the error, or all get the most that meets the share.
 * Set one of the two. */
typedef struct msense_rank_config {
    float error; /* the norm of what a matrix loses, over its own */
    float share; /* of all their weights, that the layers may keep */
} msense_rank_config;

/* Replaces layers with two of a lower rank, by singular value decomposition. A two-dimensional
 * convolution becomes a vertical and a horizontal one (Bhattacharya and Lane, 2016). */
msense_status msense_factorize(const msense_model *model, const msense_rank_config *config,
                               const int32_t *stages, size_t stage_count,
                               const msense_examples *examples, const msense_fit_config *fit,
                               const msense_context *context, msense_model **result,
                               msense_error *error);

/* Replaces convolutions with two of half the size and the same reach, where those cost no more, as
 * cDeepArch does. This needs examples. */
msense_status msense_stack_filters(const msense_model *model, const int32_t *stages,
                                   size_t stage_count, const msense_examples *examples,
                                   const msense_fit_config *fit, const msense_context *context,
                                   msense_model **result, msense_error *error);

/* Makes dense layers and convolutions int8 throughout, with ranges that suit the rows. Those that
 * are pruned or have shorter codes keep their form. */
msense_status msense_quantize(const msense_model *model, msense_matrix rows,
                              const msense_context *context, msense_model **result,
                              msense_error *error);

/* Whether it has a layer for that. */
bool msense_model_suits_int8(const msense_model *model);

/* Keeps the first `tree_share` of each forest's trees, and cuts off the branches that matter least
 * to the rows until those have `node_share` of their nodes left. */
msense_status msense_prune_forests(const msense_model *model, float tree_share, float node_share,
                                   msense_matrix rows, const msense_context *context,
                                   msense_model **result, msense_error *error);

/* Gives forests thresholds of 8 to 16 bits, which halves their nodes, and probabilities of 8. */
msense_status msense_quantize_forests(const msense_model *model, const msense_context *context,
                                      msense_model **result, msense_error *error);

/* Keeps that share of each class's support vectors, and weighs them anew to stand for all. */
msense_status msense_reduce_svms(const msense_model *model, float share,
                                 const msense_context *context, msense_model **result,
                                 msense_error *error);

/* Merges the most alike components of each mixture until that share is left (Runnalls, 2007). */
msense_status msense_reduce_gmms(const msense_model *model, float share,
                                 const msense_context *context, msense_model **result,
                                 msense_error *error);

MSENSE_END_DECLARATIONS

#endif
