#include <algorithm>

#include "support/simulated_hub.hpp"

namespace sjoule::test {
namespace {

// The hub never looks at the queue here, so it knows a job only if it has caught up on it.
class HubHistory : public SimulatedHub {
protected:
    HubHistory() : SimulatedHub{{Role::history}} {}

    // Each runs for two minutes.
    void add_jobs(std::chrono::minutes from, std::chrono::minutes until, std::chrono::minutes every) {
        for (auto time = from; time < until; time += every) slurm.submit(++jobs_, alice, 2min, noon + time);
    }

    // The jobs that the store does not have exactly once, as completed.
    std::vector<RawJobId> missing() {
        std::multiset<RawJobId> stored;
        in_store([&](StoreWriter& store) {
            store.scan_summaries({}, [&](const JobSummary& job) {
                if (job.state == JobState::completed) stored.insert(job.id->number);
            });
        });
        std::vector<RawJobId> ids;
        for (RawJobId id = 1; id <= jobs_; ++id) {
            if (stored.count(id) != 1) ids.push_back(id);
        }
        return ids;
    }

    // The periods that sacct was asked for reach from `since` to the last look, and none is much longer than a day.
    void expect_no_hole_since(WallTime since) {
        auto periods = slurm.sacct_periods;
        std::sort(periods.begin(), periods.end(), [](const auto& a, const auto& b) { return a.since < b.since; });
        for (const auto& period : periods) {
            EXPECT_LE(period.since, since);
            EXPECT_LE(period.until - period.since, 24h + 15min);
            since = std::max(since, period.until);
        }
        EXPECT_GE(since, clock.true_time() - 10min);
    }

    const std::vector<RawJobId> none;

private:
    RawJobId jobs_ = 0;
};

TEST_F(HubHistory, ANewHubFetchesThirtyDaysAndThenAsksEveryTenMinutes) {
    add_jobs(-30 * 24h, 0h, 17h);
    add_jobs(0h, 23h, 47min);
    run_until(24h);
    EXPECT_EQ(missing(), none);
    expect_no_hole_since(noon - 30 * 24h);
    EXPECT_EQ(slurm.sacct_periods.size(), 29U + 24 * 6);
}

TEST_F(HubHistory, TheBootOfAJobsNodesIsNotPartOfItsRun) {
    slurm.submit(1, alice, 1h);
    run_until(15min);
    // Slurm sets the start anew when the nodes are up.
    slurm.job(1).start = noon + 15min;
    run_until(2h);
    std::vector<std::pair<std::optional<WallTime>, Real>> runs;
    in_store([&](StoreWriter& store) {
        store.scan_summaries({}, [&](const JobSummary& job) { runs.emplace_back(job.start, job.elapsed_seconds); });
    });
    ASSERT_EQ(runs.size(), 1U);
    EXPECT_EQ(runs[0].first, noon + 15min);
    EXPECT_EQ(runs[0].second, 45 * 60);
}

TEST_F(HubHistory, ARestartDoesNotFetchThePastAgain) {
    run_until(1h);
    slurm.sacct_periods.clear();
    restart();
    run_until(2h);
    ASSERT_EQ(slurm.sacct_periods.size(), 6U);
    for (const auto& period : slurm.sacct_periods) EXPECT_GE(period.since, noon + 30min);
}

TEST_F(HubHistory, AHubThatWasStoppedForDaysCatchesUpOneDayAtATime) {
    add_jobs(0h, 96h, 3h);
    run_until(1h);
    stop_until(96h);
    run_until(96h + 3min);
    EXPECT_EQ(missing(), none);
    expect_no_hole_since(noon - 30 * 24h);
}

TEST_F(HubHistory, JobsThatReachSlurmdbdLateAfterAnOutageAreFound) {
    add_jobs(0h, 4h, 7min);
    slurm.slurmdbd_outage = {noon + 1h, noon + 4h - 1min};
    run_until(2h);
    restart();
    run_until(5h);
    EXPECT_EQ(missing(), none);
    EXPECT_LE(slurm.sacct_periods.size(), 29U + 5 * 6);
}

TEST_F(HubHistory, JobsAreFoundThoughTheHubWasDownTogetherWithSlurmdbd) {
    add_jobs(0h, 4h, 7min);
    slurm.slurmdbd_outage = {noon + 1h, noon + 4h};
    run_until(1h);
    stop_until(4h + 1min);
    run_until(5h);
    EXPECT_EQ(missing(), none);
}

TEST_F(HubHistory, TheyAreFoundAlsoIfTheHubIsThenRestartedAtOnce) {
    add_jobs(0h, 4h, 7min);
    slurm.slurmdbd_outage = {noon + 1h, noon + 4h};
    run_until(1h);
    stop_until(4h + 1min);
    run_until(4h + 2min);
    restart();
    run_until(5h);
    EXPECT_EQ(missing(), none);
}

}  // namespace
}  // namespace sjoule::test
