/* Fitting one diagonal Gaussian mixture by expectation-maximisation. */
#ifndef MSENSE_TRAIN_EM_H
#define MSENSE_TRAIN_EM_H

#include "train/bank.h"

typedef struct msense_em msense_em;

/* The memory for mixtures of that size, from the training's pool; NULL on failure. */
msense_em *msense_em_new(msense_training *training, size_t components);

/* Seeds by k-means++, refines by k-means, then runs EM. Reports progress as one of several fits.
 * Components beyond the distinct rows get a weight of 0. */
msense_status msense_em_fit(msense_em *em, msense_matrix rows, const msense_gmm_config *config,
                            size_t fit, size_t fits, msense_gaussians out, msense_error *error);

/* The mean log-likelihood of the rows. */
double msense_em_score(msense_em *em, msense_matrix rows, msense_gaussians mixture);

/* Moves the means and weights towards the rows by one step of MAP adaptation. */
void msense_em_adapt(msense_em *em, msense_matrix rows, float relevance, msense_gaussians mixture);

#endif
