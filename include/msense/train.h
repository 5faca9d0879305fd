/* Learning classifiers. Each trainer appends its stages to a builder whose current value is what
 * the examples hold; name the classes afterwards with msense_add_output.
 *
 * The same seed, data and instruction set give the same model, on any number of threads. */
#ifndef MSENSE_TRAIN_H
#define MSENSE_TRAIN_H

#include "msense/augment.h"
#include "msense/classifiers.h"

MSENSE_BEGIN_DECLARATIONS

#define MSENSE_MAX_CLASSES 4096

typedef struct msense_examples {
    msense_matrix rows;
    const int32_t *labels; /* `count` class numbers */
    size_t count;
    size_t classes;             /* each needs an example, except in msense_train_network */
    const float *class_weights; /* optional: how much an example of each class counts */

    /* Optional, for mixtures only: example i is all rows from ends[i - 1], or 0, up to ends[i].
     * Without it, each row is an example. */
    const size_t *ends;

    /* Optional, for networks only: what to predict for each row, in place of all the above. A
     * network with a teacher needs only the rows. */
    msense_matrix targets;
} msense_examples;

/* Appends a stage that gives each column of `rows` mean 0 and, unless constant, deviation 1. The
 * rows may be narrower than the current value, as its pixels or samples are. */
msense_status msense_train_scale(msense_builder *builder, msense_matrix rows,
                                 const msense_context *context, msense_error *error);

typedef struct msense_selection_config {
    /* A feature must tell some class from the rest at this level, by Welch's t-test with
     * Bonferroni's correction for the classes. The best feature is kept in any case. */
    float significance;
    float max_correlation; /* with any better feature that is kept */
    size_t max_features;   /* 0 for no limit */
} msense_selection_config;

/* A level of 0.05, and correlations of up to 0.9. */
msense_selection_config msense_selection_defaults(void);

/* Writes 1 for each column to keep, and 0 for the others. msense_add_select makes the stage. */
msense_status msense_select_features(const msense_examples *examples,
                                     const msense_selection_config *config,
                                     const msense_context *context, float *out, size_t out_size,
                                     msense_error *error);

typedef enum msense_optimizer { MSENSE_ADAM, MSENSE_SGD } msense_optimizer;

typedef struct msense_fit_config {
    msense_optimizer optimizer;
    float learning_rate;
    bool anneal;        /* warm the rate up, then lower it to 0 by the last of the epochs */
    float momentum;     /* of SGD, and Adam's first moment */
    float weight_decay; /* the share by which each step at the full rate shrinks the weights */
    size_t batch_size;
    size_t epochs; /* at most */

    /* Training stops after `patience` epochs in which the loss did not fall by `tolerance`; 0
     * epochs turns that off. The loss is the training loss or, given a `validation` share, that of
     * examples set aside from each class, and the best epoch's weights are then kept. */
    size_t patience;
    float tolerance;
    float validation;

    /* First train each leading dense sigmoid layer in turn as a restricted Boltzmann machine. */
    size_t pretrain_epochs;

    /* If `channels` is not 0, each row is a clip of that many, and is changed anew each time. */
    msense_augment_config augment;
    size_t channels;

    /* Each row and its answer are blended with another's, by a random share of up to this much
     * (Zhang et al., 2018). */
    float mixup;

    /* Each number then moves up or down by a random share, of up to this much, of its distance to
     * a third row's. That reaches where blends do not, and needs no knowledge of the units. */
    float jitter;

    /* Optional: a model of the same rows, whose answers are learnt (Hinton, Vinyals and Dean,
     * 2015). They count for a share of `imitation` where the examples have answers too. */
    const msense_model *teacher;
    float imitation;

    /* Divides the log-odds of the network, and those of a teacher or of targets, so that unlikely
     * classes have a say too. */
    float temperature;

    uint64_t seed;
} msense_fit_config;

msense_fit_config msense_fit_defaults(void);

/* Trains the stages of `draft`, and appends the result. Layers whose weights are all 0 start from
 * random ones, and the stages that `frozen` numbers stay as they are. With labels or a closing
 * softmax the loss is the cross-entropy, and otherwise the squared error. `epochs` gets the number
 * run. */
msense_status msense_train_network(msense_builder *builder, const msense_model *draft,
                                   const int32_t *frozen, size_t frozen_count,
                                   const msense_examples *examples, const msense_fit_config *config,
                                   const msense_context *context, size_t *epochs,
                                   msense_error *error);

typedef struct msense_dnn_config {
    const int32_t *hidden; /* units in each hidden layer */
    size_t depth;
    msense_activation activation;
    float dropout; /* the share of hidden units silenced at each step */
    bool standardize;
    msense_fit_config fit;
} msense_dnn_config;

msense_dnn_config msense_dnn_defaults(void);

/* A fully connected network with a softmax, by cross-entropy. `epochs` gets the number run. */
msense_status msense_train_dnn(msense_builder *builder, const msense_examples *examples,
                               const msense_dnn_config *config, const msense_context *context,
                               size_t *epochs, msense_error *error);

typedef enum msense_gmm_method {
    /* Each class alone if all have a row for each parameter of a mixture, and else adapted. */
    MSENSE_GMM_AUTO,
    MSENSE_GMM_ALONE,
    /* One background mixture for all rows, whose means and weights then move towards each class
     * by MAP adaptation: mean = (sum + relevance x background) / (count + relevance). */
    MSENSE_GMM_ADAPTED
} msense_gmm_method;

typedef struct msense_gmm_config {
    size_t components; /* 0 for as many as the data supports, up to 128 */
    msense_gmm_method method;
    float relevance;

    /* A clip counts as this many rows of its mean log-likelihood; 0 for as many as it has. Frames
     * are not independent, so that gives probabilities close to 0 or 1. */
    float evidence;

    size_t iterations; /* of EM, at most */
    float tolerance;   /* EM stops when the mean log-likelihood gains less */
    float added_variance;
    bool standardize;
    uint64_t seed;
} msense_gmm_config;

msense_gmm_config msense_gmm_defaults(void);

/* A diagonal Gaussian mixture for each class; the output is the posterior of the classes. */
msense_status msense_train_gmm(msense_builder *builder, const msense_examples *examples,
                               const msense_gmm_config *config, const msense_context *context,
                               msense_error *error);

typedef struct msense_svm_config {
    msense_similarity similarity; /* a gamma of 0 means 1 / (width x variance of the rows) */
    float cost;                   /* C, the price of a margin violation */
    float tolerance;
    bool probability;   /* give probabilities, calibrated by five-fold cross-validation */
    size_t cache_bytes; /* for kernel values, on each thread; large pairs are solved in parts */
    bool standardize;
    uint64_t seed;
} msense_svm_config;

msense_svm_config msense_svm_defaults(void);

/* One machine for each pair of classes, by sequential minimal optimisation. */
msense_status msense_train_svm(msense_builder *builder, const msense_examples *examples,
                               const msense_svm_config *config, const msense_context *context,
                               msense_error *error);

typedef struct msense_forest_config {
    size_t trees;
    size_t max_depth;               /* 0 for no limit */
    size_t min_leaf;                /* distinct examples */
    float min_weight_fraction_leaf; /* of the tree's total; lets class weights shape full trees */
    size_t features;                /* tried at each split; 0 for the square root of the width */
    bool bootstrap;
    uint64_t seed;
} msense_forest_config;

msense_forest_config msense_forest_defaults(void);

/* A single decision tree: every example, and every feature at each split. */
msense_forest_config msense_tree_defaults(void);

/* Trees grown by Gini impurity, with exact thresholds. */
msense_status msense_train_forest(msense_builder *builder, const msense_examples *examples,
                                  const msense_forest_config *config, const msense_context *context,
                                  msense_error *error);

MSENSE_END_DECLARATIONS

#endif
