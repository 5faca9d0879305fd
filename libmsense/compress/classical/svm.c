/* Fewer support vectors. Each machine's normal is projected onto the span of the vectors that stay,
 * and these are picked one by one for how much of the normals they add: a Cholesky factorisation of
 * each pair's kernel matrix, with pivots that the pairs agree on. */
#include "classifiers/svm.h"

#include "compress/algebra.h"
#include "compress/rewrite.h"

/* A vector with less than this share of its length outside the span would only add rounding. */
#define LEAST_NOVELTY 1e-4

/* The machine for two classes. Its members are the vectors of the first, then of the second. */
typedef struct machine {
    size_t members;
    size_t rank;
    double *basis;   /* rank x members: each member's part along each new direction */
    double *along;   /* the normal's part along each */
    size_t *pivots;  /* the member that brought each */
    double *missing; /* per member: its dot product with what the span lacks of the normal */
    double *novelty; /* per member: its squared length outside the span */
} machine;

typedef struct reducer {
    msense_svm svm;
    const msense_kernels *kernels;
    msense_matrix vectors;
    msense_vector_bank bank;
    size_t *starts;      /* of each class */
    size_t *wanted;      /* for each class: how many more to pick */
    bool *picked;        /* per vector */
    float *lengths;      /* per vector: its similarity to itself */
    float *similarities; /* of one vector to all */
    machine *machines;
} reducer;

/* One of the machines that a vector is in, and where. */
typedef struct seat {
    machine *machine;
    size_t member;
    size_t classes[2];
} seat;

static seat seat_of(const reducer *r, size_t own, size_t vector, size_t other) {
    const size_t rival = other < own ? other : other + 1;
    return (seat){&r->machines[msense_pair_of(own, other, r->svm.classes)],
                  vector - r->starts[own] + (rival < own ? r->svm.counts[rival] : 0),
                  {msense_min(own, rival), msense_max(own, rival)}};
}

static void compare_with_all(const reducer *r, size_t vector) {
    const msense_matrix row = {r->vectors.data + vector * r->vectors.width, 1, r->vectors.width};
    msense_compare(r->kernels, &r->svm.similarity, row, &r->bank, r->similarities, 0);
}

/* Adds the latest similarities of a machine's members to an array of theirs. */
static void add_similarities(const reducer *r, seat s, double factor, double *to) {
    for (size_t side = 0; side < 2; side++)
        for (size_t i = r->starts[s.classes[side]]; i < r->starts[s.classes[side] + 1]; i++)
            *to++ += factor * r->similarities[i];
}

static void enter(const reducer *r, size_t own, size_t vector) {
    const size_t others = r->svm.classes - 1;
    compare_with_all(r, vector);
    r->lengths[vector] = r->similarities[vector];
    for (size_t other = 0; other < others; other++) {
        const seat s = seat_of(r, own, vector, other);
        s.machine->novelty[s.member] = r->lengths[vector];
        add_similarities(r, s, r->svm.coefficients.data[vector * others + other],
                         s.machine->missing);
    }
}

static bool is_novel(const reducer *r, seat s, size_t vector) {
    return s.machine->novelty[s.member] > LEAST_NOVELTY * fabs(r->lengths[vector]);
}

static double gain_of(const reducer *r, size_t own, size_t vector) {
    double gain = 0;
    for (size_t other = 0; other + 1 < r->svm.classes; other++) {
        const seat s = seat_of(r, own, vector, other);
        const double missing = s.machine->missing[s.member];
        gain += is_novel(r, s, vector) ? missing * missing / s.machine->novelty[s.member] : 0;
    }
    return gain;
}

static void extend_span(const reducer *r, seat s) {
    machine *m = s.machine;
    double *direction = m->basis + m->rank * m->members;
    add_similarities(r, s, 1, direction);
    for (const double *earlier = m->basis; earlier < direction; earlier += m->members)
        msense_add_multiple(direction, -earlier[s.member], earlier, m->members);
    const double length = sqrt(m->novelty[s.member]);
    const double along = m->along[m->rank] = m->missing[s.member] / length;
    m->pivots[m->rank++] = s.member;
    for (size_t i = 0; i < m->members; i++) {
        direction[i] /= length;
        m->missing[i] -= along * direction[i];
        m->novelty[i] -= direction[i] * direction[i];
    }
}

/* Returns false if no class wants another. */
static bool pick_one(const reducer *r) {
    size_t best = SIZE_MAX;
    size_t best_class = 0;
    double best_gain = -1;
    for (size_t own = 0; own < r->svm.classes; own++)
        for (size_t i = r->starts[own]; r->wanted[own] > 0 && i < r->starts[own + 1]; i++) {
            const double gain = r->picked[i] ? -1 : gain_of(r, own, i);
            if (gain > best_gain) {
                best = i;
                best_class = own;
                best_gain = gain;
            }
        }
    if (best == SIZE_MAX)
        return false;
    r->picked[best] = true;
    r->wanted[best_class]--;
    compare_with_all(r, best);
    for (size_t other = 0; other + 1 < r->svm.classes; other++)
        if (is_novel(r, seat_of(r, best_class, best, other), best))
            extend_span(r, seat_of(r, best_class, best, other));
    return true;
}

/* Replaces `missing` with each member's coefficient, and returns what its mean was. */
static double solve(const machine *m) {
    double mean = 0;
    for (size_t i = 0; i < m->members; i++) {
        mean += m->missing[i] / (double)m->members;
        m->missing[i] = 0;
    }
    for (size_t k = m->rank; k-- > 0;) {
        const double *direction = m->basis + k * m->members;
        m->missing[m->pivots[k]] =
            (m->along[k] - msense_dot(direction, m->missing, m->members)) / direction[m->pivots[k]];
    }
    return mean;
}

static msense_status add_reduced(msense_rewrite *rewrite, const reducer *r, msense_error *error) {
    const size_t classes = r->svm.classes;
    const size_t pairs = (size_t)msense_pair_count(classes);
    const size_t width = r->vectors.width;
    int32_t *counts = MSENSE_TAKE(&rewrite->scratch, int32_t, classes);
    float *bias = MSENSE_TAKE(&rewrite->scratch, float, pairs);
    float *coefficients =
        MSENSE_TAKE(&rewrite->scratch, float, (uint64_t)r->vectors.rows * classes);
    if (!coefficients)
        return msense_out_of_memory(error);
    for (size_t pair = 0; pair < pairs; pair++)
        bias[pair] = (float)(r->svm.bias[pair] + solve(&r->machines[pair]));
    size_t kept = 0;
    for (size_t own = 0; own < classes; own++)
        for (size_t i = r->starts[own]; i < r->starts[own + 1]; i++) {
            if (!r->picked[i])
                continue;
            for (size_t other = 0; other + 1 < classes; other++) {
                const seat s = seat_of(r, own, i, other);
                coefficients[kept * (classes - 1) + other] = (float)s.machine->missing[s.member];
            }
            memmove((float *)r->vectors.data + kept++ * width, r->vectors.data + i * width,
                    width * sizeof(float));
            counts[own]++;
        }
    return msense_add_svm(rewrite->builder, &r->svm.similarity,
                          (msense_matrix){r->vectors.data, kept, width}, counts, classes,
                          (msense_matrix){coefficients, kept, classes - 1},
                          (msense_matrix){bias, 1, pairs}, error);
}

static void new_machines(const reducer *r, msense_pool *pool) {
    machine *m = r->machines;
    for (size_t first = 0; first < r->svm.classes; first++)
        for (size_t second = first + 1; second < r->svm.classes; second++, m++) {
            const uint64_t most = r->wanted[first] + r->wanted[second];
            m->members = (size_t)r->svm.counts[first] + r->svm.counts[second];
            m->basis = MSENSE_TAKE(pool, double, (most + 2) * m->members + most);
            m->pivots = MSENSE_TAKE(pool, size_t, most);
            if (!m->pivots)
                return;
            m->missing = m->basis + most * m->members;
            m->novelty = m->missing + m->members;
            m->along = m->novelty + m->members;
        }
}

static bool is_plain_svm(const msense_stage *stage) {
    return stage->kind == &msense_svm_stage && !msense_is_packed(stage->kind->weights(stage, 0));
}

static msense_status reduce_stage(msense_rewrite *rewrite, size_t index, msense_error *error) {
    const msense_stage *stage = &rewrite->model->stages[index];
    if (!is_plain_svm(stage))
        return msense_keep_stage(rewrite, index, error);
    msense_pool *pool = &rewrite->scratch;
    const msense_weights columns = stage->kind->weights(stage, 0);
    const size_t count = columns.columns;
    reducer r = {.svm = msense_svm_of(stage), .kernels = rewrite->kernels};
    float *transposed = MSENSE_TAKE(pool, float, (uint64_t)count * columns.depth);
    float *vectors = MSENSE_TAKE(pool, float, (uint64_t)count * columns.depth);
    r.starts = MSENSE_TAKE(pool, size_t, r.svm.classes + 1);
    r.wanted = MSENSE_TAKE(pool, size_t, r.svm.classes);
    r.picked = MSENSE_TAKE(pool, bool, count);
    r.lengths = MSENSE_TAKE(pool, float, count);
    r.similarities = MSENSE_TAKE(pool, float, count);
    r.machines = MSENSE_TAKE(pool, machine, msense_pair_count(r.svm.classes));
    for (size_t c = 0; !pool->failed && c < r.svm.classes; c++) {
        const double wanted = *(const float *)rewrite->job * (double)r.svm.counts[c] + 0.5;
        r.starts[c + 1] = r.starts[c] + r.svm.counts[c];
        r.wanted[c] = msense_min(msense_max((size_t)wanted, 1), r.svm.counts[c]);
    }
    if (!pool->failed)
        new_machines(&r, pool);
    if (pool->failed)
        return msense_out_of_memory(error);
    msense_read_weights(columns, transposed);
    r.kernels->transpose((msense_matrix){transposed, columns.depth, count}, vectors);
    r.vectors = (msense_matrix){vectors, count, columns.depth};
    r.bank = (msense_vector_bank){count, stage->table[columns.slot].data, r.svm.squared_norms};

    for (size_t own = 0; own < r.svm.classes; own++)
        for (size_t i = r.starts[own]; i < r.starts[own + 1]; i++)
            enter(&r, own, i);
    for (size_t picked = 0; pick_one(&r); picked++)
        MSENSE_TRY(msense_report(rewrite->context, picked, count, error));
    return add_reduced(rewrite, &r, error);
}

msense_status msense_reduce_svms(const msense_model *model, float share,
                                 const msense_context *context, msense_model **result,
                                 msense_error *error) {
    MSENSE_REQUIRE(share > 0 && share <= 1, "share must be in (0, 1]");
    MSENSE_TRY(
        msense_check_choice(model, (msense_choice){NULL, 0, is_plain_svm, "float SVM"}, error));
    return msense_rewrite_model(model, (msense_rewriter){.stage = reduce_stage}, &share, context,
                                result, error);
}
