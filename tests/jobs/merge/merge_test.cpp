#include "jobs/merge/merge.hpp"

#include <sys/wait.h>

#include "jobs/merge/overlay.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

const Viewer& as_alice() {
    static const Viewer viewer{alice, false, {}};
    return viewer;
}

JobRequest asking_for(const char* id, std::optional<int> attempt = {}) {
    return {*parse_job_id(id), attempt, {}, false};
}

MergeContext at(WallTime now) {
    MergeContext context;
    context.now = now;
    return context;
}

Job merged(const std::vector<SlurmJob>& facts, std::vector<NodeUsage> parts,
           const MergeContext& context = at(noon + 1h), const JobRequest& request = asking_for("7")) {
    const auto attempts = select_attempts(bind_attempts(facts, std::move(parts)), request, as_alice());
    if (attempts.empty()) throw std::runtime_error{"no such job"};
    return merge_job(attempts, context);
}

NodeUsage running(NodeUsage usage) {
    usage.ended = usage.steps[0].ended = false;
    return usage;
}

NodeUsage with_gpus(NodeUsage usage, int count, double utilization) {
    GpuUsage gpu;
    gpu.watched = usage.until - usage.first_seen;
    gpu.busy = std::chrono::round<Duration>(gpu.watched * utilization);
    usage.gpu_count = count;
    usage.gpus.assign(static_cast<std::size_t>(count), gpu);
    return usage;
}

TEST(Merge, CountsTheGpusThatTheNodesSawWhereSlurmListsNone) {
    std::vector parts{part("n1"), part("n2")};
    parts[0].gpu_count = parts[1].gpu_count = 2;
    SlurmJob facts = slurm_job();
    for (const std::optional<int> listed : {std::optional<int>{}, {0}, {4}}) {
        facts.gpus = listed;
        EXPECT_EQ(merged({facts}, parts).gpu_count, 4);
    }
    EXPECT_EQ(merged({facts}, {parts[0]}).gpu_count, 4);
    facts.gpus = 0;
    EXPECT_EQ(merged({facts}, {}).gpu_count, 0);
}

TEST(Merge, TheCountOfGpusIsRightOrUnknownWhenANodeIsSilent) {
    NodeUsage only = with_gpus(part("n1"), 2, 1);
    SlurmJob facts = slurm_job();
    facts.gpus.reset();
    for (const auto& [options, count] :
         std::initializer_list<std::pair<const char*, Count>>{{"--mem=1M --gres=scratch:5,gpu:a100:2", 4},
                                                              {"--gpus=3 --ntasks-per-gpu=?", 3},
                                                              {"--gres=gpu:1", {}},
                                                              {"--gres=gpu:2 --exclusive", {}},
                                                              {"--gpus-per-task=1", {}},
                                                              {"", {}}}) {
        facts.options = options;
        const Job job = merged({facts}, {only});
        EXPECT_EQ(job.gpu_count, count) << options;
        EXPECT_EQ(job.gpu.boards, real(count)) << options;
        EXPECT_FALSE(job.waste.joules) << options;
    }
    EXPECT_EQ(merged({facts}, {part("n1")}).gpu_count, 0);
}

TEST(Merge, ShardsAreTheirFractionOfABoardOrUnknown) {
    SlurmJob facts = slurm_job();
    facts.options = "--gres=shard:1";
    std::vector parts{with_gpus(part("n1"), 1, 1), with_gpus(part("n2"), 1, 1)};
    for (NodeUsage& usage : parts) usage.gpus[0].share = 0.25;
    EXPECT_EQ(merged({facts}, parts).gpu.boards, 0.5);
    for (NodeUsage& usage : parts) usage.gpus.clear();
    EXPECT_EQ(merged({facts}, parts).gpu.boards, std::nullopt);
}

TEST(Merge, AShardThatIsAloneOnItsBoardDoesNotPutTheBoardAboveItsLimit) {
    GpuFigures shard;
    shard.share = 0.25;
    shard.limit_watts = 100;
    shard.mean_watts = 364;
    EXPECT_EQ(shard.metered_board_watts(), 400);
    shard.mean_watts = 12.5;
    EXPECT_EQ(shard.metered_board_watts(), 50);
}

// n1 works for 100 s with a busy GPU. n2 is given back after 40 s, in which its cores were busy and its GPU was idle.
std::vector<NodeUsage> parts_of_a_resized_job() {
    NodeUsage left = part("n2");
    left.until = left.steps[0].until = noon + 40s;
    left.energy.covered = 40s;
    left.consumption.cpu_time = 160s;
    return {with_gpus(part("n1"), 1, 1), with_gpus(left, 1, 0)};
}

TEST(Merge, AResizedJobCountsAtEachSizeForItsTimeWhicheverSizeSlurmsRecordHas) {
    SlurmJob before = slurm_job();
    before.gpus = 2;
    SlurmJob after = before;
    after.identity.hostlist = "n1";
    after.identity.cpus = 4;
    after.gpus = 1;
    after.memory_bytes = 8 * gib;
    for (const auto& facts : {std::vector{before}, std::vector{after}, std::vector<SlurmJob>{}}) {
        const Job job = merged(facts, parts_of_a_resized_job());
        EXPECT_EQ(job.hosts, (std::vector<std::string>{"n1", "n2"}));
        EXPECT_EQ(job.cpus, 8);
        EXPECT_EQ(job.mean_cpus, 5.6);
        EXPECT_EQ(job.last_cpus, 4);
        EXPECT_EQ(job.used.cpu.efficiency, rounded(360.0 / 560, 4));
        EXPECT_EQ(job.nodes.at(1).used.cpu.efficiency, 1);
        EXPECT_EQ(job.used.memory.allocated_bytes, 16 * gib);
        EXPECT_EQ(job.used.energy.coverage, 1);
        EXPECT_EQ(job.power.mean_watts, 300);
        EXPECT_EQ(job.gpu_count, 2);
        EXPECT_EQ(job.gpu.boards, 1.4);
        EXPECT_EQ(job.gpu.utilization, rounded(100.0 / 140, 4));
        EXPECT_NEAR(job.waste.joules.value(), 10'000 * 40.0 / 140, 1);
        EXPECT_TRUE(job.missing.empty());
    }
}

TEST(Merge, AWrongClockOrASlowEpilogIsNoResizing) {
    EXPECT_FALSE(merged({slurm_job()}, {part("n1"), part("n2", 7, noon - 60s)}).mean_cpus);
    NodeUsage slow = part("n1");
    slow.until += 30s;
    EXPECT_FALSE(merged({slurm_job()}, {slow, part("n2")}).mean_cpus);
}

TEST(Merge, ALowerBoundOfCpuTimeGivesNoEfficiencyAndNoWaste) {
    std::vector<std::vector<NodeUsage>> cases(3, {part("n1"), part("n2")});
    cases[0][1].notes = {notes::cpu_time_lower_bound()};
    cases[1][1].shortfall = notes::missed_step_end();
    cases[2][1].saw_prolog = false;
    cases[2][1].first_seen += 50s;
    for (const auto& parts : cases) {
        const Job job = merged({slurm_job()}, parts);
        EXPECT_EQ(job.used.cpu.seconds, 400);
        EXPECT_EQ(job.nodes.at(0).used.cpu.efficiency, 0.5);
        EXPECT_FALSE(job.used.cpu.efficiency || job.nodes.at(1).used.cpu.efficiency || job.waste.joules);
    }
}

TEST(Merge, AccountingGivesASuspensionThatNoAgentSaw) {
    AccountedJob record;
    record.suspended_seconds = 20;
    auto attempts = bind_attempts({slurm_job()}, {part("n1"), part("n2")});
    attempts[0].accounted = &record;
    const Job job = merge_job(attempts, at(noon + 1h));
    EXPECT_EQ(job.suspended_seconds, 20);
    EXPECT_EQ(job.elapsed_seconds, 80);
    EXPECT_EQ(job.used.cpu.efficiency, 0.625);
}

TEST(Merge, TheCgroupsCountOfFileBytesRaisesThatOfItsProcesses) {
    std::vector parts{part("n1"), part("n2")};
    parts[0].slurm_queries = parts[1].slurm_queries = 0;
    parts[0].files.emplace_back().counts[FileCount::write_bytes] = 500 * bytes_per_mib;
    const Job job = merged({slurm_job()}, parts);
    EXPECT_EQ(job.used.io.write_bytes, 500 * bytes_per_mib);
    EXPECT_EQ(job.nodes.at(0).used.io.write_bytes, 500 * bytes_per_mib);
    EXPECT_EQ(job.used.io.read_bytes, 8192);
}

TEST(Merge, TimeWithoutAPrologIsNotCoveredIfTheJobHasGpusThere) {
    std::vector parts{part("n1"), part("n2")};
    parts[1].saw_prolog = false;
    SlurmJob facts = slurm_job();
    const auto coverage = [&] { return merged({facts}, parts).used.energy.coverage; };
    facts.gpus = 0;
    EXPECT_EQ(coverage(), 1);
    EXPECT_TRUE(merged({facts}, parts).notes.empty());
    facts.gpus = parts[0].gpu_count = 1;
    EXPECT_EQ(coverage(), 1);
    facts.gpus = 2;
    EXPECT_EQ(coverage(), 0.5);
    EXPECT_EQ(merged({facts}, parts).steps.at(0).used.energy.coverage, 0.5);
    EXPECT_TRUE(merged({facts}, parts).notes.at(0) == notes::gpus_without_prolog);
    facts.gpus.reset();
    EXPECT_EQ(coverage(), 1);
    facts.options = "--ntasks=2 --gres=gpu:1";
    EXPECT_EQ(coverage(), 0.5);
}

TEST(Merge, ANodeThatSawNoPrologCanStillShowThatTheJobHasGpus) {
    NodeUsage usage = part("n1");
    usage.identity.hostlist = "n1";
    usage.saw_prolog = false;
    EXPECT_EQ(merged({}, {usage}).used.energy.coverage, 1);
    usage.gpu_count = 1;
    EXPECT_EQ(merged({}, {usage}).used.energy.coverage, 0);
}

TEST(Merge, AStepsExitIsNotTheJobsWhileANodeIsSilent) {
    MergeContext context = at(noon + 100s);
    context.ending = true;
    EXPECT_EQ(text_of(merged({}, {part("n1"), part("n2")}, context).outcome), "exit 0");
    EXPECT_EQ(merged({}, {part("n2")}, context).outcome, std::nullopt);
    NodeUsage with_script = part("n1");
    with_script.steps[0].id = "batch";
    EXPECT_EQ(text_of(merged({}, {with_script}, context).outcome), "exit 0");
}

TEST(Merge, AnAgentThatLostItsCheckpointNoLongerCoversAJobWithGpus) {
    std::vector parts{part("n1"), part("n1"), part("n2")};
    parts[0].until = parts[1].first_seen = parts[0].first_seen + 50s;
    parts[0].energy.covered = parts[1].energy.covered = 50s;
    parts[1].saw_prolog = false;
    EXPECT_EQ(merged({slurm_job()}, parts).used.energy.coverage, 1);
    parts[0].gpu_count = 1;
    EXPECT_EQ(merged({slurm_job()}, parts).used.energy.coverage, 0.75);
}

TEST(Merge, AddsUpTheNodes) {
    const Job job = merged({slurm_job()}, {part("n2"), part("n1")});
    EXPECT_EQ(job.hosts, (std::vector<std::string>{"n1", "n2"}));
    EXPECT_EQ(job.state, JobState::completed);
    EXPECT_EQ(job.used.energy.joules, 30'000);
    EXPECT_EQ(job.used.energy.held_joules, 10'000);
    EXPECT_EQ(job.used.energy.meter_joules, 60'000);
    EXPECT_EQ(job.used.energy.coverage, 1);
    EXPECT_FALSE(job.used.energy.dram_joules);
    EXPECT_EQ(job.power.mean_watts, 300);
    EXPECT_EQ(job.used.cpu.efficiency, 0.5);
    EXPECT_EQ(job.used.memory.efficiency, 0.25);
    EXPECT_EQ(job.time.efficiency, 0.1);
    EXPECT_EQ(job.steps.at(0).used.cpu.seconds, 400);
    EXPECT_TRUE(job.missing.empty());
}

TEST(Merge, ANodeWithoutItsNodeMeterLowersTheCoverageOfAJobThatHasThem) {
    NodeUsage whole = part("n2");
    whole.energy.charge(Part::rest, Quality::measured, joules(900), {});
    whole.energy.covered_whole = 100s;
    const Job job = merged({slurm_job()}, {part("n1"), whole});
    EXPECT_EQ(job.used.energy.scope, Scope::node);
    EXPECT_EQ(job.used.energy.coverage, 0.5);
    EXPECT_EQ(job.nodes.at(0).used.energy.coverage, 1);
    EXPECT_TRUE(contains(job.notes.at(0), "had no node meter"));
}

TEST(Merge, QualityIsTheWeakestOfTheParts) {
    NodeUsage modelled = part("n2");
    modelled.energy = {};
    modelled.energy.charge(Part::cpu, Quality::estimated, joules(1), {});
    const Job job = merged({slurm_job()}, {part("n1"), modelled});
    EXPECT_EQ(job.used.energy.quality, Quality::estimated);
    EXPECT_EQ(job.used.energy.by_quality.joules, (std::array<Real, 4>{0, 15'000, 0, 1}));
    EXPECT_EQ(job.used.energy.meter_joules, 30'000);
}

TEST(Merge, AMissingNodeIsNamedAndIsNotTakenForAnIdleOne) {
    NodeUsage only = part("n1");
    only.energy.covered += 50ms;
    const Job job = merged({slurm_job()}, {only});
    EXPECT_EQ(job.missing.at(0).node, "n2");
    EXPECT_EQ(job.used.energy.coverage, 0.5);
    EXPECT_EQ(job.used.cpu.efficiency, 0.5);
    EXPECT_FALSE(job.nodes.at(1).used.energy.joules);
}

TEST(Merge, ANodeOrComponentThatIsKnownOnlyByItsAbsenceLowersCoverage) {
    NodeUsage only = part("n1");
    only.identity.hostlist = "n1";
    only.job_node_count = 3;
    MergeContext context = at(noon + 1h);
    context.components = {8};
    const Job job = merged({}, {only}, context);
    EXPECT_EQ(job.used.energy.coverage, 0.25);
    EXPECT_EQ(job.used.cpu.efficiency, 0.5);
    EXPECT_EQ(each_of<&Note::text>(job.notes), (std::vector<std::string>{"2 more of the job's nodes sent no readings.",
                                                                         "The job's component 8 sent no readings."}));
}

TEST(Merge, WithNoMeasurementsEveryFigureIsUnknown) {
    const Job job = merged({slurm_job()}, {});
    EXPECT_FALSE(job.used.energy.joules || job.used.energy.quality || job.used.cpu.seconds ||
                 job.used.memory.peak_bytes);
    EXPECT_EQ(job.used.energy.coverage, 0);
    EXPECT_EQ(job.elapsed_seconds, 100);
}

TEST(Merge, ANodeThatFellSilentLowersCoverage) {
    SlurmJob facts = slurm_job();
    facts.end = noon + 400s;
    const Job job = merged({facts}, {running(part("n1")), running(part("n2"))});
    EXPECT_EQ(job.elapsed_seconds, 400);
    EXPECT_EQ(job.used.energy.coverage, 0.25);
    EXPECT_EQ(job.missing.size(), 2U);
    EXPECT_EQ(text_of(job.steps.at(0).outcome), "seen only in part");
    EXPECT_FALSE(job.outcome);
}

TEST(Merge, ANodeThatWasAnnouncedLateLowersCoverageButNotItsCpuCount) {
    NodeUsage late = part("n2", 7, noon + 50s);
    late.until = noon + 100s;
    late.energy.covered = 50s;
    const Job job = merged({slurm_job()}, {part("n1"), late});
    EXPECT_EQ(job.used.energy.coverage, 0.75);
    EXPECT_EQ(job.used.cpu.efficiency, 0.5);
}

TEST(Merge, BeforeSlurmsVerdictItSaysWhatWasSeen) {
    NodeUsage head = running(part("n1"));
    head.steps.push_back({"batch", noon, noon + 100s, true, 4, W_EXITCODE(3, 0), {}, {}});
    MergeContext context = at(noon + 100s);
    context.answered = {"n1", "n2"};
    Job job = merged({slurm_job(7, "RUNNING")}, {head, running(part("n2"))}, context);
    EXPECT_FALSE(job.state);
    EXPECT_EQ(text_of(job.outcome), "exit 3");
    EXPECT_TRUE(job.missing.empty());

    head.steps.back().consumption.oom_kills = 1;
    EXPECT_EQ(text_of(merged({}, {head}, context).outcome), "out of memory");

    job = merged({}, {running(part("n1"))}, context);
    EXPECT_EQ(job.state, JobState::running);
    EXPECT_FALSE(job.end || job.outcome);
}

TEST(Merge, ThePeakIsThatOfAllNodesAtOnce) {
    MergeContext context = at(noon + 1h);
    context.series = {{"n1", {Metric::cpu_joules, "p", noon, {{noon + 50s, 10'000}, {noon + 100s, 5000}}}},
                      {"n2", {Metric::cpu_joules, "p", noon, {{noon + 50s, 6000}, {noon + 100s, 9000}}}}};
    Job job = merged({slurm_job()}, {part("n1"), part("n2")}, context);
    EXPECT_EQ(job.power.peak_watts, 320);
    EXPECT_EQ(job.power.profile_watts, (std::vector<Real>{320, 280}));

    context.series[1].series.points[1].value.reset();
    job = merged({slurm_job()}, {part("n1"), part("n2")}, context);
    EXPECT_EQ(job.power.profile_watts, (std::vector<Real>{320, std::nullopt}));
}

TEST(Attempts, EachRunOfARequeuedJobIsItsOwn) {
    SlurmJob second = slurm_job(7, "COMPLETED", noon + 120s);
    second.identity.restart_count = 1;
    NodeUsage again = part("n1", 7, noon + 120s);
    again.identity.restart_count = 1;
    const std::vector facts{slurm_job(7, "RUNNING"), second};
    const std::vector parts{part("n1"), part("n2"), again};
    EXPECT_EQ(merged(facts, parts).attempt, 1);
    EXPECT_EQ(merged(facts, parts).used.energy.joules, 15'000);
    const Job first = merged(facts, parts, at(noon + 1h), asking_for("7", 0));
    EXPECT_EQ(first.state, JobState::requeued);
    EXPECT_EQ(first.used.energy.joules, 30'000);
}

TEST(Attempts, AccountingsRowsAreBoundByTime) {
    std::vector facts{slurm_job(7, "NODE_FAIL"), slurm_job(7, "COMPLETED", noon + 120s)};
    for (SlurmJob& job : facts) job.identity.restart_count.reset();
    NodeUsage again = part("n1", 7, noon + 121s);
    again.identity.restart_count = 1;
    EXPECT_EQ(merged(facts, {part("n1"), again}, at(noon + 1h), asking_for("7", 0)).state, JobState::node_fail);
    EXPECT_EQ(merged(facts, {part("n1"), again}, at(noon + 1h), asking_for("7", 1)).state, JobState::completed);
}

TEST(Attempts, AJobThatTheHubLastSawWaitingIsTheSameJob) {
    SlurmJob waiting = slurm_job(7, "PENDING", noon - 24h);
    waiting.start = waiting.end = std::nullopt;
    const auto attempts = bind_attempts({waiting}, {part("n1"), part("n2")});
    ASSERT_EQ(attempts.size(), 1U);
    EXPECT_EQ(attempts[0].parts.size(), 2U);
}

TEST(Attempts, AnIdThatComesRoundAgainIsAnotherJob) {
    NodeUsage bobs = part("n1", 7, noon + 50s);
    bobs.identity.uid = bob;
    EXPECT_EQ(bind_attempts({slurm_job()}, {part("n1"), part("n1", 7, noon + 2400h), bobs}).size(), 3U);
    EXPECT_EQ(merged({slurm_job()}, {part("n1"), bobs}).used.energy.joules, 15'000);
}

TEST(Attempts, OnlyTheOwnerTheCoordinatorAndAnAdminSeeAJob) {
    const auto sees = [](const Viewer& viewer) {
        return !select_attempts(bind_attempts({slurm_job()}, {part("n1")}), asking_for("7"), viewer).empty();
    };
    EXPECT_TRUE(sees(as_alice()));
    EXPECT_FALSE(sees({bob, false, {"phys"}}));
    EXPECT_TRUE(sees({bob, false, {"chem"}}));
    EXPECT_TRUE(sees({bob, true, {}}));
}

TEST(Attempts, AHeterogeneousJobIsOneJobOrItsComponents) {
    std::vector facts{slurm_job(7), slurm_job(8)};
    for (std::uint32_t offset = 0; offset < 2; ++offset) {
        facts[offset].identity.alias = JobId{7, JobId::Kind::component, offset};
        facts[offset].identity.hostlist = "n1";
    }
    const std::vector parts{part("n1", 7), part("n1", 8)};
    const Job whole = merged(facts, parts);
    EXPECT_EQ(id_text(whole), "7");
    EXPECT_EQ(whole.cpus, 16);
    EXPECT_EQ(whole.used.energy.joules, 30'000);
    EXPECT_EQ(whole.used.energy.meter_joules, 30'000);
    EXPECT_EQ(merged(facts, parts, at(noon + 1h), asking_for("7+1")).raw_id, 8);
    EXPECT_EQ(id_text(merged(facts, parts, at(noon + 1h), asking_for("8"))), "7+1");
}

TEST(Attempts, ANodesFreshFiguresKeepTheStepsThatItHasForgotten) {
    std::vector parts{running(part("n1"))};
    NodeUsage fresh = parts[0];
    fresh.until += 5s;
    fresh.steps[0].id = "1";
    overlay_parts(parts, {fresh});
    ASSERT_EQ(parts.size(), 1U);
    EXPECT_EQ(parts[0].until, fresh.until);
    EXPECT_EQ(parts[0].steps.size(), 2U);
}

}  // namespace
}  // namespace sjoule::test
