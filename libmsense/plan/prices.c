/* The dual simplex method. Each app's key takes all of its jobs that no tie does, so the basis has
 * only a row for each site (generalised upper bounding), and is cheap to invert afresh. Fewer jobs
 * or less time leave the keys cheapest, so each call goes on from where the last one ended. */
#include "plan/leo.h"

/* A shortfall of less than this share of an app's jobs or a site's time counts as none. */
#define ROUNDING 1e-5F

typedef struct basis {
    msense_per_site inverse[MSENSE_MAX_SITES]; /* a row for each tie */
    float amounts[MSENSE_MAX_SITES];           /* of each tie: jobs, or spare ms */
} basis;

static float magnitude(float x) {
    return x < 0 ? -x : x;
}

void msense_reset_prices(msense_market *market) {
    market->prices = (msense_per_site){0};
    for (size_t site = 0; site < MSENSE_MAX_SITES; site++)
        market->ties[site] = (msense_tie){NULL, site};
    for (size_t app = 0; app < market->workload->app_count; app++) {
        msense_buyer *buyer = &market->buyers[app];
        buyer->key = NULL;
        for (size_t i = 0; i < buyer->way_count; i++)
            if (!buyer->key || buyer->ways[i]->mj < buyer->key->mj)
                buyer->key = buyer->ways[i];
    }
}

float msense_lower_bound(const msense_market *market, const msense_per_site *prices,
                         const msense_per_site *spare_ms) {
    float bound = -msense_site_dot(prices->at, spare_ms->at);
    for (size_t app = 0; app < market->workload->app_count; app++) {
        const msense_buyer *buyer = &market->buyers[app];
        bound += buyer->jobs > 0 ? buyer->jobs * msense_charge(buyer->key, prices) : 0;
    }
    return bound;
}

/* The time that one job or ms of a tie takes on each site, beyond what the key would. */
static msense_per_site column_of(const msense_market *market, msense_tie tie) {
    msense_per_site column = {0};
    for (size_t site = 0; site < MSENSE_MAX_SITES; site++)
        column.at[site] =
            tie.way ? tie.way->busy_ms[site] - market->buyers[tie.way->app].key->busy_ms[site]
                    : (float)(site == tie.site);
    return column;
}

static void add_scaled(msense_per_site *restrict to, float factor, const float *restrict from) {
    for (size_t site = 0; site < MSENSE_MAX_SITES; site++)
        to->at[site] += factor * from[site];
}

/* Gauss-Jordan elimination, which brings in one tie at a time. False if they are dependent. */
static bool invert(const msense_market *market, msense_per_site *rows) {
    const size_t sites = market->workload->site_count;
    for (size_t i = 0; i < sites; i++)
        rows[i] = column_of(market, (msense_tie){NULL, i});
    for (size_t tie = 0; tie < sites; tie++) {
        const msense_per_site column = column_of(market, market->ties[tie]);
        size_t pivot = tie;
        float largest = 0;
        for (size_t i = tie; i < sites; i++) {
            const float entry = msense_site_dot(rows[i].at, column.at);
            pivot = magnitude(entry) > magnitude(largest) ? i : pivot;
            largest = pivot == i ? entry : largest;
        }
        if (largest == 0)
            return false;
        msense_per_site row = {0};
        add_scaled(&row, 1 / largest, rows[pivot].at);
        rows[pivot] = rows[tie];
        for (size_t i = 0; i < sites; i++)
            if (i != tie)
                add_scaled(&rows[i], -msense_site_dot(rows[i].at, column.at), row.at);
        rows[tie] = row;
    }
    return true;
}

static bool solve(const msense_market *market, msense_per_site spare_ms, basis *solved) {
    for (size_t app = 0; app < market->workload->app_count; app++)
        if (market->buyers[app].jobs > 0)
            add_scaled(&spare_ms, -market->buyers[app].jobs, market->buyers[app].key->busy_ms);
    if (!invert(market, solved->inverse))
        return false;
    for (size_t tie = 0; tie < market->workload->site_count; tie++)
        solved->amounts[tie] = msense_site_dot(solved->inverse[tie].at, spare_ms.at);
    return true;
}

typedef struct shortfall {
    float share; /* negative */
    size_t tie;
    bool of_key; /* it is the key of that tie's app that is short */
} shortfall;

static shortfall worst_shortfall(const msense_market *market, const basis *solved) {
    const size_t sites = market->workload->site_count;
    shortfall worst = {0};
    for (size_t i = 0; i < sites; i++) {
        const msense_tie tie = market->ties[i];
        const float jobs = tie.way ? market->buyers[tie.way->app].jobs : 0;
        const float scale = 1 + (tie.way ? jobs : market->workload->capacity_ms[tie.site]);
        float for_key = jobs;
        for (size_t other = 0; tie.way && other < sites; other++)
            if (market->ties[other].way && market->ties[other].way->app == tie.way->app)
                for_key -= solved->amounts[other];
        const bool of_key = tie.way && for_key < solved->amounts[i];
        const float share = (of_key ? for_key : solved->amounts[i]) / scale;
        worst = share < worst.share ? (shortfall){share, i, of_key} : worst;
    }
    return worst;
}

/* How far the prices can move along a direction before another way is as cheap as its key, or a
 * price is 0. That is the tie to come. */
static float next_tie(msense_market *market, msense_per_site direction, msense_tie *next) {
    const msense_per_site prices = market->prices; /* copies, which can stay in registers */
    float nearest = INFINITY;
    for (size_t site = 0; site < market->workload->site_count; site++)
        if (prices.at[site] < nearest * -direction.at[site] && direction.at[site] < 0) {
            nearest = prices.at[site] / -direction.at[site];
            *next = (msense_tie){NULL, site};
        }
    for (size_t app = 0; app < market->workload->app_count; app++) {
        const msense_buyer *buyer = &market->buyers[app];
        if (buyer->jobs == 0)
            continue;
        const float key_charge = msense_charge(buyer->key, &prices);
        const float key_slope = msense_site_dot(buyer->key->busy_ms, direction.at);
        const float noise = 10 * ROUNDING * (magnitude(key_slope) + 1);
        for (size_t i = 0; i < buyer->way_count; i++) {
            const float gain = key_slope - msense_site_dot(buyer->ways[i]->busy_ms, direction.at);
            if (gain <= noise)
                continue;
            const float excess = msense_charge(buyer->ways[i], &prices) - key_charge;
            if (excess < nearest * gain) {
                nearest = excess / gain;
                *next = (msense_tie){buyer->ways[i], 0};
            }
        }
        market->effort += buyer->way_count;
    }
    return nearest > 0 ? nearest : 0;
}

/* Along a direction that keeps the other ties. Rounding must not take their prices from 0. */
static msense_per_site direction_for(const msense_market *market, const basis *solved, size_t tie) {
    msense_per_site direction = solved->inverse[tie];
    for (size_t i = 0; i < market->workload->site_count; i++)
        if (i != tie && !market->ties[i].way)
            direction.at[market->ties[i].site] = 0;
    return direction;
}

bool msense_settle_prices(msense_market *market, const msense_per_site *spare_ms, float enough,
                          msense_per_site *prices) {
    const size_t most_pivots = 16 * (market->workload->app_count + MSENSE_MAX_SITES);
    basis solved = {0};
    for (size_t pivot = 0; pivot < most_pivots && solve(market, *spare_ms, &solved); pivot++) {
        const shortfall worst = worst_shortfall(market, &solved);
        msense_tie *leaving = &market->ties[worst.tie];
        market->effort += 30 + 2 * market->workload->app_count;
        if (worst.share > -ROUNDING ||
            (enough < INFINITY && msense_lower_bound(market, &market->prices, spare_ms) >= enough))
            break;
        if (worst.of_key) { /* as a tie, it can leave */
            msense_buyer *buyer = &market->buyers[leaving->way->app];
            const msense_way *key = buyer->key;
            buyer->key = leaving->way;
            leaving->way = key;
            continue;
        }
        const msense_per_site direction = direction_for(market, &solved, worst.tie);
        const float distance = next_tie(market, direction, leaving);
        if (distance == INFINITY) {
            const float bound = msense_lower_bound(market, &market->prices, spare_ms);
            *prices = market->prices;
            add_scaled(prices, (magnitude(bound) + 1) / -solved.amounts[worst.tie], direction.at);
            return false;
        }
        add_scaled(&market->prices, distance, direction.at);
    }
    *prices = market->prices;
    return true;
}
