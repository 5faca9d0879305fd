#include "compress/weights/goals.h"

static bool has_weights(const msense_stage *stage) {
    return stage->kind->weights && stage->kind->weights(stage, 0).stage &&
           stage->kind->weights(stage, 0).columns > 0;
}

static bool is_layer(const msense_stage *stage) {
    return has_weights(stage) && stage->kind != &msense_svm_stage;
}

static bool is_one_product(const msense_stage *stage) {
    return has_weights(stage) && msense_is_linear(stage);
}

static bool is_binary(const msense_weights_config *config) {
    return config->coding == MSENSE_XNOR ||
           (config->coding == MSENSE_UNIFORM && config->levels == 2);
}

static msense_status check_config(const msense_weights_config *config, msense_error *error) {
    MSENSE_REQUIRE((unsigned)config->structure < MSENSE_STRUCTURE_COUNT &&
                       (unsigned)config->coding < MSENSE_CODING_COUNT &&
                       (unsigned)config->rounding <= MSENSE_STOCHASTIC,
                   "structure, coding or rounding is unknown");
    MSENSE_REQUIRE(config->sparsity >= 0 && config->sparsity < 1, "sparsity must be in [0, 1)");
    MSENSE_REQUIRE(config->begin >= 0 && config->begin <= config->end && config->end <= 1,
                   "begin and end must rise from 0 to 1");
    MSENSE_REQUIRE(config->interval > 0, "interval must be positive");
    const bool indexed = config->coding == MSENSE_UNIFORM || config->coding == MSENSE_SHARED;
    MSENSE_REQUIRE(!indexed || (config->levels >= 2 && config->levels <= MSENSE_LONG_TABLE),
                   "levels must be from 2 to 256");
    MSENSE_REQUIRE(config->coding != MSENSE_HASHED ||
                       (config->hash_share > 0 && config->hash_share < 1),
                   "the share of hashed levels must be between 0 and 1");
    MSENSE_REQUIRE(config->structure == MSENSE_FULL || config->coding < MSENSE_HASHED,
                   "hashed and XNOR layers cannot be pruned");
    return MSENSE_OK;
}

static msense_goal present_form(msense_weights source) {
    const msense_packing packing = msense_packing_of(source);
    return (msense_goal){source,         (msense_structure)packing.structure,
                         packing.steps,  (msense_coding)packing.coding,
                         packing.levels, MSENSE_NEAREST};
}

/* The config's coding, and that many weights in each column if that is fewer than now. */
static msense_goal goal_for(msense_goal goal, const msense_weights_config *config, size_t kept) {
    if (goal.coding >= MSENSE_HASHED)
        return goal;
    const size_t count = goal.source.depth * goal.source.columns;
    if (kept < goal.kept) {
        goal.structure = config->structure;
        goal.kept = kept;
    }
    if (config->coding != MSENSE_FLOAT32) {
        goal.coding = config->coding;
        goal.rounding = config->rounding;
        goal.levels = config->coding == MSENSE_FLOAT16 ? 0
                      : config->coding == MSENSE_XNOR  ? 2
                      : config->coding == MSENSE_HASHED
                          ? msense_max((size_t)(config->hash_share * (double)count), MSENSE_PANEL)
                          : config->levels;
    }
    if (goal.coding >= MSENSE_HASHED) {
        goal.structure = MSENSE_FULL;
        goal.kept = goal.source.depth;
    }
    /* Pruned matrices, and uniform codes of a byte, need a level for 0 besides two others. */
    const bool pruned = goal.structure != MSENSE_FULL;
    if (pruned && goal.levels == 2)
        goal.levels = 3;
    if (goal.coding == MSENSE_UNIFORM && (pruned || goal.levels > MSENSE_SHORT_TABLE))
        goal.levels -= 1 - goal.levels % 2;
    return goal;
}

/* Gives each chosen matrix `budget` weights for each of its rows and columns, so that small ones
 * stay denser (Evci et al., 2020), and returns the share of all their weights that is left. */
static double spend(msense_matrix_plan *plans, size_t count, const msense_weights_config *config,
                    double budget) {
    double all = 0;
    double left = 0;
    for (msense_matrix_plan *plan = plans; plan < plans + count; plan++) {
        if (!plan->changes)
            continue;
        const msense_weights source = plan->now.source;
        const double kept =
            budget * (double)(source.depth + source.columns) / (double)source.columns;
        const msense_goal unpruned = goal_for(plan->now, config, source.depth);
        const msense_goal pruned =
            goal_for(plan->now, config,
                     kept < (double)source.depth ? msense_max((size_t)kept, 1) : source.depth);
        plan->goal = msense_goal_bytes(&pruned) < msense_goal_bytes(&unpruned) ? pruned : unpruned;
        all += (double)source.depth * (double)source.columns;
        left += (double)plan->goal.kept * (double)source.columns;
    }
    return left / all;
}

static void set_goals(msense_matrix_plan *plans, size_t count,
                      const msense_weights_config *config) {
    double low = config->structure == MSENSE_FULL || config->sparsity == 0 ? MSENSE_MAX_WIDTH : 0;
    double high = MSENSE_MAX_WIDTH;
    while (high - low > 1e-6) {
        const double middle = (low + high) / 2;
        *(spend(plans, count, config, middle) > 1.0 - config->sparsity + 1e-7 ? &high : &low) =
            middle;
    }
    spend(plans, count, config, low);
    for (msense_matrix_plan *plan = plans; plan < plans + count; plan++) {
        const msense_weights source = plan->now.source;
        /* Fewer levels in codes of the same length are left for Huffman coding to save. */
        const bool coarser = plan->goal.levels < plan->now.levels;
        plan->changes =
            plan->changes && msense_goal_bytes(&plan->goal) <
                                 (uint64_t)source.stage->table[source.slot].size + coarser;
        if (!plan->changes)
            plan->goal = plan->now;
    }
}

msense_status msense_plan_matrices(const msense_model *model, const msense_weights_config *config,
                                   const int32_t *stages, size_t stage_count, msense_pool *pool,
                                   msense_matrix_plan **plans, msense_error *error) {
    MSENSE_TRY(check_config(config, error));
    msense_choice choice = {stages, stage_count, has_weights, "float layer or SVM"};
    if (config->coding == MSENSE_XNOR)
        choice = (msense_choice){stages, stage_count, is_one_product, "float dense or conv layer"};
    else if (config->structure != MSENSE_FULL || config->coding == MSENSE_HASHED ||
             is_binary(config))
        choice = (msense_choice){stages, stage_count, is_layer, "float layer"};
    MSENSE_TRY(msense_check_choice(model, choice, error));

    const size_t count = MSENSE_MAX_MATRICES * model->stage_count;
    *plans = MSENSE_TAKE(pool, msense_matrix_plan, count);
    if (!*plans)
        return msense_out_of_memory(error);
    size_t first = SIZE_MAX;
    size_t last = 0;
    for (size_t i = 0; i < model->stage_count; i++)
        if (has_weights(&model->stages[i]))
            first = msense_min(first, last = i);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const size_t index = i / MSENSE_MAX_MATRICES;
        const msense_stage *stage = &model->stages[index];
        if (!has_weights(stage) || !stage->kind->weights(stage, i % MSENSE_MAX_MATRICES).stage)
            continue;
        const bool stays_real =
            is_binary(config) && stage_count == 0 && (index == first || index == last);
        (*plans)[i].now = present_form(stage->kind->weights(stage, i % MSENSE_MAX_MATRICES));
        any |= (*plans)[i].changes = msense_is_chosen(model, choice, index) && !stays_real;
    }
    MSENSE_REQUIRE(any, "the first and last layers stay real unless they are named, and there is "
                        "no other");
    set_goals(*plans, count, config);
    return MSENSE_OK;
}
