#include "support.hpp"

namespace {

using Places = std::vector<int32_t>;

struct App {
    std::vector<msense_site> sites;
    std::vector<msense_demand> stages;
    double input_bytes = 0;
    double limit_ms = INFINITY;

    msense_app view() const {
        return {sites.data(), sites.size(), stages.data(), stages.size(), input_bytes, limit_ms};
    }
    msense_estimate estimate(const Places &places) const {
        const msense_app app = view();
        msense_estimate result = {};
        EXPECT_OK(msense_estimate_placement(&app, places.data(), places.size(), &result, &error));
        return result;
    }
    msense_status plan(Places &places) const {
        const msense_app app = view();
        bool proven = false;
        places.assign(stages.size(), -1);
        const msense_status status =
            msense_plan_app(&app, msense_heap(), places.data(), places.size(), &proven, &error);
        EXPECT_TRUE(proven);
        return status;
    }
};

App random_app(std::mt19937 &random) {
    const auto up_to = [&](double most) {
        return most * static_cast<double>(random() % 1000) / 999;
    };
    const auto cost = [&](double most) { return msense_cost{up_to(most), up_to(most)}; };
    App app;
    app.input_bytes = up_to(100);
    app.sites.push_back({up_to(1000), {}, {}, {}, {}, up_to(10) + 2, 0});
    for (size_t count = 2 + random() % 3; app.sites.size() < count;)
        app.sites.push_back({up_to(1000), cost(8), cost(2), cost(0.03), cost(0.03), up_to(6),
                             random() % app.sites.size()});
    for (uint32_t i = 0, count = 1 + random() % 6; i < count; i++) {
        const auto earlier = [&] {
            return random() % 3 > 0 ? i : static_cast<uint32_t>(random() % (i + 1));
        };
        msense_demand stage = {earlier(),  earlier(), i + 1 == count || random() % 5 == 0,
                               up_to(100), up_to(1),  {}};
        for (double &ms : stage.ms)
            ms = random() % 8 == 0 ? INFINITY : up_to(20);
        app.stages.push_back(stage);
    }
    app.limit_ms =
        random() % 4 == 0 ? INFINITY : up_to(15) * static_cast<double>(app.stages.size());
    return app;
}

double brute_force(const App &app) {
    double least = INFINITY;
    for (Places places(app.stages.size());;) {
        const msense_estimate estimate = app.estimate(places);
        if (estimate.fits && estimate.ms <= app.limit_ms)
            least = std::min(least, estimate.mj);
        auto digit = places.begin();
        for (; digit != places.end() && ++*digit == static_cast<int32_t>(app.sites.size()); ++digit)
            *digit = 0;
        if (digit == places.end())
            return least;
    }
}

} // namespace

TEST(Maui, EqualsBruteForce) {
    std::mt19937 random(4);
    size_t mixed = 0;
    size_t impossible = 0;
    for (int round = 0; round < 1500; round++) {
        const App app = random_app(random);
        const double least = brute_force(app);
        Places places;
        if (least == INFINITY) {
            EXPECT_FAILS(app.plan(places), MSENSE_BAD_ARGUMENT, "no placement exists");
            impossible++;
            continue;
        }
        ASSERT_OK(app.plan(places));
        const msense_estimate found = app.estimate(places);
        ASSERT_TRUE(found.fits && found.ms <= app.limit_ms) << round;
        ASSERT_NEAR(found.mj, least, 1e-8 * least) << round;
        mixed += std::ranges::min(places) != std::ranges::max(places);
    }
    EXPECT_GT(mixed, 200U);
    EXPECT_GT(impossible, 200U);
}

TEST(Maui, OffloadsOnlyWhereTheCallPaysForItself) {
    for (const int rows : {1, 2, 3, 4, 100}) {
        const App app = {
            {{1000, {}, {}, {}, {}, INFINITY, 0}, {1000, {}, {2, 2}, {}, {}, INFINITY, 0}},
            {{0, 0, true, 0, 0, {1.0 * rows, 0.2 * rows}}}};
        Places places;
        ASSERT_OK(app.plan(places));
        EXPECT_EQ(places[0], rows >= 3) << rows;
    }
}

TEST(Estimate, ChargesEachValueOnceForEachCallThatNeedsIt) {
    // Values 1 and 2 both come from the input, and value 3 from them. A byte costs 1 ms each way.
    const App app = {
        {{0, {}, {}, {}, {}, INFINITY, 0}, {0, {}, {}, {1, 0}, {1, 0}, INFINITY, 0}},
        {{0, 0, false, 10, 0, {}}, {0, 0, false, 100, 0, {}}, {1, 2, true, 1000, 0, {}}},
        1};
    EXPECT_EQ(app.estimate({1, 1, 1}).ms, 1001);
    EXPECT_EQ(app.estimate({1, 1, 0}).ms, 111);
    EXPECT_EQ(app.estimate({0, 1, 0}).ms, 101);
    EXPECT_EQ(app.estimate({1, 0, 1}).ms, 11 + 1110);
}

TEST(Radio, PaysForItsTailOrForNeverSleeping) {
    const msense_radio radio = {2, 4, 50, 1000, 400, 50, 200, 500, 10000, 800};
    const msense_site rare = msense_radio_site(&radio, 60000);
    EXPECT_DOUBLE_EQ(rare.wake.ms, 200);
    EXPECT_DOUBLE_EQ(rare.wake.mj, 100 + 8000);
    EXPECT_DOUBLE_EQ(rare.call.mj, 50);
    EXPECT_DOUBLE_EQ(rare.send.ms * 250000, 1000); // 2 Mbit take a second
    EXPECT_DOUBLE_EQ(rare.send.mj * 250000, 1800);
    const msense_site often = msense_radio_site(&radio, 1000);
    EXPECT_DOUBLE_EQ(often.wake.ms, 0);
    EXPECT_DOUBLE_EQ(often.wake.mj + often.send.mj * 250000, 1800); // sending all the time
}

namespace {

struct Workload {
    std::vector<msense_way> ways;
    std::vector<uint32_t> jobs;
    Floats capacity_ms;
    Floats wake_mj;

    msense_status schedule(Places &counts, size_t bytes_short = 0) const {
        const msense_workload view = {ways.data(),   ways.size(),        jobs.data(),
                                      jobs.size(),   capacity_ms.data(), wake_mj.data(),
                                      wake_mj.size()};
        size_t size = 0;
        const msense_status status = msense_schedule_size(&view, &size, &error);
        std::vector<uint8_t> memory(size - bytes_short, 0xff);
        counts.assign(ways.size(), -1);
        return status != MSENSE_OK ? status
                                   : msense_schedule(&view, memory.data(), memory.size(),
                                                     counts.data(), counts.size(), &error);
    }
};

// Two apps, a frugal site and a dear one. App 1 saves more for each ms of the frugal site.
Workload two_apps(uint32_t first_jobs, uint32_t second_jobs) {
    return {{{0, 1, 1, {10, 0}}, {0, 2, 5, {0, 1}}, {1, 1, 1, {10, 0}}, {1, 2, 9, {0, 1}}},
            {first_jobs, second_jobs},
            {1000, 100},
            {0, 30}};
}

} // namespace

TEST(Leo, FillsTheFrugalSiteWithWhatGainsMost) {
    Places counts;
    ASSERT_OK(two_apps(40, 60).schedule(counts));
    EXPECT_EQ(counts, (Places{40, 0, 60, 0}));
    ASSERT_OK(two_apps(77, 60).schedule(counts));
    EXPECT_EQ(counts, (Places{40, 37, 60, 0}));
    ASSERT_OK(two_apps(0, 133).schedule(counts));
    EXPECT_EQ(counts, (Places{0, 0, 100, 33}));
    ASSERT_OK(two_apps(0, 0).schedule(counts));
    EXPECT_EQ(counts, (Places{0, 0, 0, 0}));
}

TEST(Leo, NamesWhatIsWrong) {
    Places counts;
    EXPECT_FAILS(two_apps(101, 100).schedule(counts), MSENSE_BAD_ARGUMENT, "no schedule");
    EXPECT_FAILS(two_apps(1, 1).schedule(counts, 1), MSENSE_NO_MEMORY, "are needed");
    Workload wrong = two_apps(1, 1);
    wrong.ways[2].mj = NAN;
    EXPECT_FAILS(wrong.schedule(counts), MSENSE_BAD_ARGUMENT, "way 2");
    wrong.ways[0].app = 1;
    EXPECT_FAILS(wrong.schedule(counts), MSENSE_BAD_ARGUMENT, "order");
}

TEST(Leo, NeverOverloadsASiteOrDropsAJob) {
    std::mt19937 random(5);
    size_t scheduled = 0;
    for (int round = 0; round < 300; round++) {
        // Few and round figures, so that there are many ties and zeros.
        const auto figure = [&](unsigned steps) { return static_cast<float>(random() % steps); };
        Workload w;
        for (size_t sites = 1 + random() % MSENSE_MAX_SITES; w.wake_mj.size() < sites;) {
            w.capacity_ms.push_back(20 * figure(6));
            w.wake_mj.push_back(figure(3));
        }
        for (uint32_t app = 0, apps = 1 + random() % 8; app < apps; app++) {
            w.jobs.push_back(random() % 12);
            for (size_t i = 1 + random() % 9; i > 0; i--) {
                const size_t site = random() % w.wake_mj.size();
                msense_way &way = w.ways.emplace_back(msense_way{app, 1U << site, figure(4), {}});
                way.busy_ms[site] = figure(4);
                way.busy_ms[0] += figure(2);
            }
        }
        Places counts;
        if (w.schedule(counts) != MSENSE_OK)
            continue;
        scheduled++;
        for (size_t i = 0; i < counts.size(); i++) {
            w.jobs[w.ways[i].app] -= counts[i];
            for (size_t site = 0; site < w.wake_mj.size(); site++)
                w.capacity_ms[site] -= static_cast<float>(counts[i]) * w.ways[i].busy_ms[site];
        }
        EXPECT_GE(std::ranges::min(counts), 0);
        EXPECT_EQ(std::ranges::max(w.jobs), 0U);
        EXPECT_GE(std::ranges::min(w.capacity_ms), 0);
    }
    EXPECT_GT(scheduled, 150U);
}
