// The same loads as in policy/decision/resumption_test.cpp, through batches, the store, the hub's rounds and its
// restarts.
#include "support/simulated_hub.hpp"

namespace sjoule::test {
namespace {

class HubPolicyLoads : public SimulatedHub {
protected:
    HubPolicyLoads() : SimulatedHub{{Role::queue, Role::policy}} {
        policy.rules = {default_rules()[0]};
        policy.max_users_per_hour = 1000;
        read_row = [this](RawJobId job, WallTime from, WallTime to) {
            return row_of(loads.at(job - 1), policy.rules[0], to_seconds(from - noon), to_seconds(to - noon));
        };
    }

    void submit(Load load) {
        loads.push_back(std::move(load));
        const auto raw_id = static_cast<RawJobId>(loads.size());
        slurm.submit(raw_id, 2000 + raw_id, 48h);
    }

    double last_warned(RawJobId job) {
        WallTime time = noon;
        in_store([&](StoreWriter& store) {
            for (const PolicyRecord& record : store.policy_records(PolicyAction::warn)) {
                if (record.raw_id == job) time = record.time;
            }
        });
        return to_seconds(time - noon);
    }

    std::vector<Load> loads;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest adds parameters to a fixture in this way.
class HubPolicyRules : public HubPolicyLoads, public testing::WithParamInterface<unsigned> {};

TEST_P(HubPolicyRules, NoJobThatHasResumedIsCancelledAndEveryIdleOneIs) {
    policy.rules = {default_rules().at(GetParam())};
    for (unsigned job = 0; job < 16; ++job) submit(Load{10'000 + 16 * GetParam() + job});
    // Each restart puts the rounds and the batches in another phase against the readings.
    std::mt19937 random{GetParam()};
    for (const auto time : {30min, 80min, 91min, 100min}) {
        run_until(time);
        stop_until(clock.elapsed + 1s * (random() % 30));
    }
    run_until(150min);
    for (const FakeSlurm::Scancel& scancel : slurm.scancels) {
        const RawJobId job = scancel.ids.at(0).number;
        SCOPED_TRACE(job);
        const auto age = (scancel.time - noon) % 10s;
        EXPECT_LE(age, 3s);
        loads.at(job - 1).verify_stops(policy.rules[0], last_warned(job), to_seconds(scancel.time - age - noon));
    }
    for (RawJobId job = 1; job <= loads.size(); ++job)
        EXPECT_TRUE(slurm.job(job).state == JobState::cancelled || !loads[job - 1].must_be_cancelled()) << job;
    EXPECT_LT(slurm.scancels.size(), loads.size());
}

INSTANTIATE_TEST_SUITE_P(Defaults, HubPolicyRules, testing::Range(0U, 5U),
                         [](const auto& each) { return default_rules().at(each.param).name; });

// Each is alone, since a round that is brought forward for one job sees the others too.
// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest adds parameters to a fixture in this way.
class HubPolicyBlips : public HubPolicyLoads, public testing::WithParamInterface<int> {};

TEST_P(HubPolicyBlips, BlipsInStepWithTheRoundsAndTheBatchesDoNotSaveAJob) {
    submit(Load{4.0 * GetParam(), 170, 10, 30});
    run_until(95min);
    EXPECT_EQ(slurm.job(1).state, JobState::cancelled);
}

INSTANTIATE_TEST_SUITE_P(EachPhase, HubPolicyBlips, testing::Range(1, 16));

TEST_F(HubPolicyLoads, AJobThatIsDueWaitsForItsNextReading) {
    submit(Load{Load::seconds, 50, 1, 10});
    run_until(1s);
    // The rounds now come 8 s after a reading, and the job resumes in those 8 s of the round in which it is due.
    stop_until(65min + 8s);
    run_until(80min);
    const double due = last_warned(1) + 1800 + 60;
    loads[0] = Load{due - 6, 140, 8, 10};
    run_until(110min);
    EXPECT_EQ(slurm.job(1).state, JobState::running);
}

}  // namespace
}  // namespace sjoule::test
