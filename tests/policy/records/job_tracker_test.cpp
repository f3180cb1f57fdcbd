#include "policy/records/job_tracker.hpp"

#include "link/protocol/messages.hpp"
#include "policy/decision/site.hpp"
#include "policy/records/active_policy.hpp"
#include "policy/records/policy_replay.hpp"
#include "policy/records/policy_status.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

using Actions = std::vector<PolicyAction>;
using enum PolicyAction;

// One job, which is idle until tick 60, as the hub's store has it.
class PolicyInStore : public testing::Test {
protected:
    PolicyInStore() { record(job.slurm); }

    void write(const std::function<void(StoreWriter&)>& work) { ASSERT_TRUE(store.write(work)); }
    void record(const SlurmJob& slurm) {
        write([&](StoreWriter& writer) { writer.record(slurm); });
    }

    [[nodiscard]] UsageUpdate update(int from, int to) const {
        UsageUpdate made{job.parts[0], job.between("n1", from, to), {}};
        made.usage.until = at_tick(to);
        return made;
    }

    void send_until(int to) {
        const Batch batch{"n1", 1, ++batches, {update(std::exchange(sent, to), to)}, {}, {}};
        write([&](StoreWriter& writer) { writer.add_batch(batch, encode(batch)); });
    }

    // A round in which the node answers with its points from `unsent_from`.
    Actions round(int now, std::optional<int> unsent_from = {}) {
        Actions actions;
        write([&](StoreWriter& writer) {
            JobTracker::Changes changes;
            ThrottleState throttle = writer.policy_throttle();
            const auto read = [&](const auto& work) { return Result<>{}.map([&] { work(writer); }); };
            ASSERT_TRUE(tracker.update_from_store(read, policy, {}, at_tick(now), changes));
            tracker.update_from_nodes(writer, {update(unsent_from.value_or(sent), now)}, changes);
            for (const PolicyRecord& withdrawn : changes.records) actions.push_back(withdrawn.action);
            for (const Decision& decision : decide(tracker.jobs(), throttle, policy, at_tick(now)).all) {
                actions.push_back(decision.action);
                note_done(decision, throttle, at_tick(now));
                changes.alerts.emplace_back(JobTracker::key_of(decision.job->job.slurm), decision.its_alert().state);
            }
            changes.write(writer);
        });
        return actions;
    }

    // Its grace runs from tick 15 to 33.
    void warn_it() {
        send_until(12);
        ASSERT_EQ(round(14), Actions{warn});
        ASSERT_EQ(round(15), Actions{});
    }

    Scratch folder;
    Store store = Store::open_to_write(folder / "hub.db", "").value();
    Policy policy = policy_of(idle_gpu());
    ScriptedJob job{7, alice, 1, 100, [](int, int at) { return at < 60 ? Shown{} : busy; }};
    JobTracker tracker{tick};
    int sent = 0;
    int batches = 0;
};

TEST_F(PolicyInStore, AWarningAndItsGraceOutlastARestart) {
    warn_it();
    send_until(30);
    tracker = JobTracker{tick};
    EXPECT_EQ(round(32), Actions{});
    EXPECT_EQ(round(33), Actions{cancel});
}

TEST_F(PolicyInStore, NothingIsDoneWhileReadingsWaitInANodesSpool) {
    warn_it();
    send_until(40);
    EXPECT_EQ(round(70, 68), Actions{});
    send_until(68);
    EXPECT_EQ(round(70), Actions{clear});
}

TEST_F(PolicyInStore, WhatANodeHasYetToSendCanSaveAJob) {
    warn_it();
    send_until(59);
    EXPECT_EQ(round(61), Actions{});
}

TEST_F(PolicyInStore, TheStatusHasTheLatestReadingBesideTheMeanAndNoneOfASilentNode) {
    GpuUsage& gpu = job.parts[0].gpus[0];
    gpu.energy = Microjoules{std::uint64_t{60 * 50 + 10 * 300} * 10'000'000};
    gpu.metered = 70 * tick;
    send_until(64);
    send_until(70);
    write([](StoreWriter& writer) { writer.forget_summaries(7, true); });
    RunningFigures cache;
    const auto status_at = [&](int now) {
        JobPolicyStatus row;
        write([&](StoreWriter& writer) {
            row = running_job_statuses(writer, {}, {}, {at_tick(now - 13), tick}, cache).at(0);
        });
        return row;
    };
    const JobPolicyStatus heard = status_at(75);
    EXPECT_EQ(heard.gpu_mean_watts, 85.7);
    EXPECT_EQ(heard.gpu_watts_now, 300);
    EXPECT_EQ(heard.gpu_utilization_now, 0.8);
    EXPECT_EQ(heard.read_at, at_tick(70));
    EXPECT_EQ(status_at(83).gpu_watts_now, 300);
    EXPECT_EQ(cache.misses(), 1);
    const JobPolicyStatus silent = status_at(90);
    EXPECT_EQ(silent.gpu_mean_watts, 85.7);
    EXPECT_EQ(silent.gpu_watts_now, std::nullopt);
    EXPECT_EQ(silent.read_at, std::nullopt);
    send_until(89);
    EXPECT_EQ(status_at(90).read_at, at_tick(89));
}

TEST_F(PolicyInStore, ARequeuedJobStartsWithNoWarning) {
    warn_it();
    SlurmJob again = job.slurm;
    again.identity.restart_count = 1;
    again.submit = *(again.start = at_tick(20));
    record(again);
    send_until(40);
    EXPECT_EQ(round(40), Actions{});
    write([](StoreWriter& writer) { EXPECT_TRUE(writer.policy_cases().empty()); });
}

TEST_F(PolicyInStore, AJobThatGivesUpItsCpusAsItCompletesKeepsItsWarning) {
    policy.rules[0].min_cpus = 4;
    warn_it();
    job.slurm.state = JobState::completing;
    job.slurm.identity.cpus = 0;
    record(job.slurm);
    EXPECT_EQ(round(20), Actions{});
}

TEST_F(PolicyInStore, TheReplayWithdrawsNoWarningForReadingsAfterTheJobsEnd) {
    policy.rules[0].grace = 1h;
    send_until(100);
    job.slurm.state = JobState::timeout;
    job.slurm.end = at_tick(60);
    record(job.slurm);
    const ReplayQuery question{policy, {}, noon, at_tick(200), tick, {}, {}};
    const ReplayReport report = replay_history(question, [&](const auto& work) { return store.read(work); }).value();
    ASSERT_EQ(report.decisions.size(), 1U);
    EXPECT_EQ(report.decisions[0].record.action, warn);
}

TEST_F(PolicyInStore, OtherTermsNeedANewWarningAndAnotherRuleDoesNot) {
    warn_it();
    policy.rules.push_back(idle_gpu());
    policy.rules[1].name = "other";
    policy.rules[1].threshold = 10;
    EXPECT_EQ(round(20), Actions{});
    policy.rules[0].grace = 1min;
    EXPECT_EQ(round(25), (Actions{clear, warn}));
}

TEST_F(PolicyInStore, TheReplayGivesWhatWasFreedAndTheFalseAlarmsAtEachThreshold) {
    send_until(100);
    ReplayQuery question{policy, {}, noon, at_tick(200), tick, {}, {}};
    const auto read = [&](const auto& work) { return store.read(work); };
    const ReplayReport report = replay_history(question, read).value();
    ASSERT_EQ(report.decisions.size(), 2U);
    const ReplayedDecision& ending = report.decisions[1];
    EXPECT_EQ(ending.record.time, at_tick(31));
    EXPECT_EQ(ending.record.evidence,
              "Its power per GPU was 50 W, as a moving average over 1m. The threshold is 100 W.");
    EXPECT_NEAR(*ending.freed_gpu_hours, 690.0 / 3600, 1e-6);
    EXPECT_NEAR(*ending.freed_kwh, (290 * 50 + 400 * 300) / 3.6e6, 1e-7);
    EXPECT_EQ(ending.later_busy, true);

    question.thresholds = {40, 100, 350};
    std::vector<std::pair<std::int64_t, std::int64_t>> counts;
    const ReplayReport range = replay_history(question, read).value();
    counts.reserve(range.totals.size());
    for (const ReplayTotals& totals : range.totals)
        counts.emplace_back(totals.jobs_cancelled, totals.cancelled_later_busy);
    EXPECT_EQ(counts, (decltype(counts){{0, 0}, {1, 1}, {1, 0}}));
}

TEST(PolicyReload, ABadOrHalfWrittenFileChangesNothing) {
    const Policy first = policy_of(idle_gpu(PolicyMode::noop));
    Result<Policy> on_disk = fail("policy.toml:3: bad.");
    ActivePolicy rules{first, [&] { return on_disk; }};
    rules.reload();
    rules.reload();
    EXPECT_EQ(rules.policy(), first);
    EXPECT_TRUE(contains(rules.health().at(0).detail, "policy.toml:3"));
    on_disk = Policy{};
    rules.reload();
    on_disk = policy_of(idle_gpu());
    rules.reload();
    EXPECT_EQ(rules.policy(), first);
    EXPECT_FALSE(rules.is_settled());
    rules.reload();
    EXPECT_EQ(rules.policy(), *on_disk);
    EXPECT_EQ(rules.health().at(0).verdict, Verdict::ok);
}

}  // namespace
}  // namespace sjoule::test
