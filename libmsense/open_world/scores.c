/* B-cubed and the open-world metric, in time and memory linear in the samples and the classes. */
#include "base/pool.h"
#include "msense/clusters.h"

typedef struct tally {
    uint32_t class_size;
    uint32_t shared; /* of this class, in the cluster at hand */
    uint32_t cluster_size;
    uint32_t last; /* of this cluster's samples, counted from 1 */
} tally;

static bool both_from(msense_outcome outcome, size_t least) {
    return (size_t)outcome.truth >= least && (size_t)outcome.answer >= least;
}

/* Walks each cluster's samples twice: to count its classes, and to add them up and clear them. */
static msense_bcubed sum_clusters(const msense_outcome *outcomes, const uint32_t *earlier,
                                  tally *tallies, size_t numbers) {
    msense_bcubed sums = {0};
    for (const tally *cluster = tallies; cluster < tallies + numbers; cluster++) {
        for (uint32_t i = cluster->last; i > 0; i = earlier[i - 1])
            tallies[outcomes[i - 1].truth].shared++;
        for (uint32_t i = cluster->last; i > 0; i = earlier[i - 1]) {
            tally *truth = tallies + outcomes[i - 1].truth;
            const double pairs = (double)truth->shared * truth->shared;
            sums.precision += pairs / cluster->cluster_size;
            sums.recall += pairs / truth->class_size;
            truth->shared = 0;
        }
    }
    sums.f_score =
        sums.recall > 0 ? 2 * sums.precision * sums.recall / (sums.precision + sums.recall) : 0;
    return sums;
}

/* B-cubed of the samples whose numbers are both `least` or more, times how many those are. */
static msense_status sum_bcubed(const msense_outcome *outcomes, size_t count, size_t least,
                                msense_allocator allocator, msense_bcubed *sums,
                                msense_error *error) {
    MSENSE_REQUIRE(count >= 1 && count <= INT32_MAX, "there must be from 1 to 2^31 outcomes");
    size_t numbers = 0;
    for (size_t i = 0; i < count; i++) {
        MSENSE_REQUIRE(outcomes[i].truth >= 0 && outcomes[i].answer >= 0,
                       "outcome %zu has a negative number", i);
        numbers = msense_max(numbers, (size_t)outcomes[i].truth + 1);
        numbers = msense_max(numbers, (size_t)outcomes[i].answer + 1);
    }
    msense_pool pool = {.allocator = allocator};
    tally *tallies = MSENSE_TAKE(&pool, tally, numbers);
    uint32_t *earlier = MSENSE_TAKE(&pool, uint32_t, count);
    for (uint32_t i = 0; earlier && i < count; i++)
        if (both_from(outcomes[i], least)) {
            tally *cluster = tallies + outcomes[i].answer;
            tallies[outcomes[i].truth].class_size++;
            cluster->cluster_size++;
            earlier[i] = cluster->last;
            cluster->last = i + 1;
        }
    if (earlier)
        *sums = sum_clusters(outcomes, earlier, tallies, numbers);
    msense_pool_release(&pool);
    return earlier ? MSENSE_OK : msense_out_of_memory(error);
}

msense_status msense_score_bcubed(const msense_outcome *outcomes, size_t outcome_count,
                                  msense_allocator allocator, msense_bcubed *bcubed,
                                  msense_error *error) {
    msense_bcubed sums;
    MSENSE_TRY(sum_bcubed(outcomes, outcome_count, 0, allocator, &sums, error));
    const double count = (double)outcome_count;
    *bcubed = (msense_bcubed){sums.precision / count, sums.recall / count, sums.f_score / count};
    return MSENSE_OK;
}

msense_status msense_score_open_world(const msense_outcome *outcomes, size_t outcome_count,
                                      size_t known, msense_allocator allocator, double *score,
                                      msense_error *error) {
    msense_bcubed sums;
    MSENSE_TRY(sum_bcubed(outcomes, outcome_count, known, allocator, &sums, error));
    size_t right = 0;
    for (size_t i = 0; i < outcome_count; i++)
        right += (size_t)outcomes[i].truth < known && outcomes[i].answer == outcomes[i].truth;
    *score = ((double)right + sums.f_score) / (double)outcome_count;
    return MSENSE_OK;
}
