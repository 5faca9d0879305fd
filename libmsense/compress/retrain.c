/* No one learning rate suits all networks. A small one that is cut hard must be learnt anew, while
 * one that was trained on far more than these examples would forget all else. So short trials on
 * most of the rows find the rate that keeps best to the teacher on the others. */
#include "compress/retrain.h"

#include "msense/batch.h"

enum { HELD_ONE_IN = 5, TRIALS_IN_A_RUN = 10 };

#define GENTLEST_RATE 4e-5F
#define DECAY_FOR_RATE 0.2F

msense_fit_config msense_retraining_defaults(size_t row_count) {
    enum { STEPS = 2000, LEAST_EPOCHS = 3, MOST_EPOCHS = 500 };
    msense_fit_config fit = msense_fit_defaults();
    const size_t batches = msense_max((row_count + fit.batch_size - 1) / fit.batch_size, 1);
    fit.epochs = msense_min(msense_max(STEPS / batches, LEAST_EPOCHS), MOST_EPOCHS);
    fit.patience = 0;
    fit.learning_rate = 0;
    fit.anneal = true;
    fit.weight_decay = 0;
    fit.mixup = 0.5F;
    fit.jitter = 0.5F;
    fit.imitation = 0.7F;
    fit.temperature = 4;
    return fit;
}

static msense_fit_config at_rate(msense_fit_config fit, float rate) {
    fit.learning_rate = rate;
    fit.weight_decay = fit.weight_decay > 0 ? fit.weight_decay : DECAY_FOR_RATE * rate;
    return fit;
}

typedef struct trials {
    msense_method *method;
    const void *job;
    msense_retraining retraining;
    msense_pool pool;
    msense_examples learnt;
    msense_matrix held;
    msense_rows answers[2]; /* the teacher's, and a trial's */
} trials;

static msense_status hold_rows_back(trials *t, msense_matrix all, msense_error *error) {
    float *rows = MSENSE_TAKE(&t->pool, float, (uint64_t)all.rows * all.width);
    if (!rows)
        return msense_out_of_memory(error);
    const size_t learnt = all.rows - all.rows / HELD_ONE_IN;
    for (size_t i = 0; i < all.rows; i++) {
        const size_t place =
            i % HELD_ONE_IN == HELD_ONE_IN - 1 ? learnt + i / HELD_ONE_IN : i - i / HELD_ONE_IN;
        msense_copy(rows + place * all.width, all.data + i * all.width, all.width);
    }
    t->learnt.rows = (msense_matrix){rows, learnt, all.width};
    t->held = (msense_matrix){rows + learnt * all.width, all.rows - learnt, all.width};
    t->retraining.examples = &t->learnt;
    return MSENSE_OK;
}

/* Gives the squared distance from the teacher's answers. Between probabilities that would reward a
 * network for giving up and hedging, so there it is minus the chance that the two agree. */
static msense_status try_rate(trials *t, msense_fit_config fit, double *distance,
                              msense_error *error) {
    msense_retraining retraining = t->retraining;
    fit.epochs = msense_max(fit.epochs / TRIALS_IN_A_RUN, 1);
    retraining.fit = &fit;
    msense_model *model;
    MSENSE_TRY(t->method(t->job, &retraining, &model, error));
    msense_rows_release(&t->answers[1]);
    const msense_status status =
        msense_run(model, &t->held, 1, retraining.context, &t->answers[1], error);
    msense_release(retraining.context->allocator, model);
    const bool probabilities = msense_model_output(fit.teacher, 0).meaning == MSENSE_PROBABILITIES;
    *distance = 0; /* training has checked that the two are as wide */
    for (size_t i = 0; i < t->answers[1].count * t->answers[1].width; i++) {
        const double wanted = t->answers[0].data[i];
        const double given = t->answers[1].data[i];
        *distance += probabilities ? -given * wanted : (given - wanted) * (given - wanted);
    }
    return status;
}

static msense_status find_rate(trials *t, msense_fit_config *fit, msense_error *error) {
    enum { RATES = 4, STEP = 5 };
    MSENSE_TRY(hold_rows_back(t, t->retraining.examples->rows, error));
    MSENSE_TRY(msense_run(fit->teacher, &t->held, 1, t->retraining.context, &t->answers[0], error));
    float best = GENTLEST_RATE;
    float rate = best;
    double least = INFINITY;
    for (int i = 0; t->held.rows > 0 && i < RATES; i++) {
        rate = GENTLEST_RATE * (float)pow(STEP, i);
        double distance;
        MSENSE_TRY(try_rate(t, at_rate(*fit, rate), &distance, error));
        best = distance < least ? rate : best;
        least = distance < least ? distance : least;
    }
    /* Where a bolder rate did harm, the whole run has longer to do it than a trial had. */
    *fit = at_rate(*fit, best < rate ? best / 3 : best);
    return MSENSE_OK;
}

msense_status msense_run_method(msense_method *method, const void *job,
                                msense_retraining retraining, msense_model **result,
                                msense_error *error) {
    if (!retraining.examples)
        return method(job, &retraining, result, error);
    const msense_matrix rows = retraining.examples->rows;
    MSENSE_TRY(msense_require_rows(retraining.original, &rows, retraining.context, error));
    msense_fit_config fit =
        retraining.fit ? *retraining.fit : msense_retraining_defaults(rows.rows);
    MSENSE_REQUIRE(fit.patience == 0 && fit.validation == 0 && fit.pretrain_epochs == 0,
                   "retraining takes no patience, validation or pretraining");
    MSENSE_REQUIRE(fit.epochs > 0, "epochs must be positive");
    fit.teacher = fit.teacher ? fit.teacher : retraining.original;
    retraining.fit = &fit;
    if (fit.learning_rate == 0) {
        const msense_allocator allocator = retraining.context->allocator;
        trials t = {method,
                    job,
                    retraining,
                    {.allocator = allocator},
                    .answers = {msense_rows_new(allocator, 0), msense_rows_new(allocator, 0)}};
        const msense_status status = find_rate(&t, &fit, error);
        msense_rows_release(&t.answers[0]);
        msense_rows_release(&t.answers[1]);
        msense_pool_release(&t.pool);
        MSENSE_TRY(status);
    }
    return method(job, &retraining, result, error);
}

msense_status msense_retrain(msense_model **model, msense_retraining retraining,
                             msense_error *error) {
    if (!retraining.examples)
        return MSENSE_OK;
    msense_model *before = *model;
    const msense_status status =
        msense_run_method(msense_train_as_it_is, before, retraining, model, error);
    msense_release(retraining.context->allocator, before);
    return status;
}
