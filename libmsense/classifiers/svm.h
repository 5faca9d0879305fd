/* What running and training support vector machines share. */
#ifndef MSENSE_CLASSIFIERS_SVM_H
#define MSENSE_CLASSIFIERS_SVM_H

#include "kernels/kernels.h"

/* The number of the pair of a class and the `other`-th of the remaining classes. */
static inline size_t msense_pair_of(size_t own, size_t other, size_t classes) {
    return other < own ? msense_pair_index(other, own, classes)
                       : msense_pair_index(own, other + 1, classes);
}

/* Whether a stage's input has one column for each pair of these classes. */
static inline bool msense_reads_pairs(const msense_stage *stage, uint32_t classes) {
    return classes >= 2 && msense_pair_count(classes) == stage->in[0].width;
}

/* A stage's parameters, but for its vectors, which are the columns of its weights. */
typedef struct msense_svm {
    msense_similarity similarity;
    size_t classes;
    const uint32_t *counts;
    const float *squared_norms;
    msense_matrix coefficients;
    const float *bias;
} msense_svm;

msense_svm msense_svm_of(const msense_stage *stage);

/* Vectors, ready to be compared with rows. */
typedef struct msense_vector_bank {
    size_t count;
    const float *panels; /* width x count */
    const float *squared_norms;
} msense_vector_bank;

/* Fills msense_padded(width, count) floats of panels, and a norm for each vector. */
void msense_fill_vector_bank(msense_matrix vectors, float *panels, float *squared_norms);

/* Writes the similarity of each row to each vector, in rows `stride` floats apart. */
void msense_compare(const msense_kernels *kernels, const msense_similarity *similarity,
                    msense_matrix rows, const msense_vector_bank *bank, float *out, size_t stride);

msense_status msense_check_similarity(const msense_similarity *similarity, msense_error *error);

#endif
