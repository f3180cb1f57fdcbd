#include "policy/decision/site.hpp"

namespace sjoule::test {
namespace {

using enum PolicyAction;
using Deeds = std::vector<Deed>;

Shown idle(int, int) { return {}; }

Deeds deeds_of(const PolicyRule& rule, const Script& script, int nodes = 1) {
    ScriptedSite site{policy_of(rule)};
    site.add(script, 100, nodes);
    return site.run();
}

// The first tick is left out, since a job starts within one. Then come 12 of warm-up and 18 of grace.
const Deeds warned_and_cancelled{{13, 1, warn}, {31, 1, cancel}};

PolicyRule with(Criterion criterion, Real threshold) {
    PolicyRule rule = idle_gpu();
    rule.criterion = criterion;
    rule.threshold = threshold;
    return rule;
}

TEST(PolicyDecision, AnIdleJobIsWarnedAfterItsWarmUpAndCancelledAfterItsGrace) {
    EXPECT_EQ(deeds_of(idle_gpu(), idle), warned_and_cancelled);
    EXPECT_EQ(deeds_of(idle_gpu(), [](int, int) { return busy; }), Deeds{});
    for (const PolicyMode mode : {PolicyMode::noop, PolicyMode::observe})
        EXPECT_EQ(deeds_of(idle_gpu(mode), idle), (Deeds{{13, 1, warn}, {31, 1, would_cancel}}));
}

TEST(PolicyDecision, AJobThatRecoversIsClearedAndOneThatIsBusyJustNowIsLeftAlone) {
    EXPECT_EQ(deeds_of(idle_gpu(), [](int, int at) { return at < 20 ? Shown{} : busy; }),
              (Deeds{{13, 1, warn}, {22, 1, clear}}));
    EXPECT_EQ(deeds_of(idle_gpu(), [](int, int at) { return at == 30 ? Shown{200, 50} : Shown{}; }),
              (Deeds{{13, 1, warn}, {34, 1, cancel}}));
}

TEST(PolicyDecision, AWaitingKernelDoesNotSaveAJobFromARuleOnPower) {
    EXPECT_EQ(deeds_of(idle_gpu(), [](int, int) { return Shown{60, 100}; }), warned_and_cancelled);
}

TEST(PolicyDecision, OneIdleGpuAmongBusyOnesCountsOnlyForARuleOnAnyGpu) {
    const Script script = [](int node, int) { return node == 2 ? Shown{} : busy; };
    PolicyRule rule = idle_gpu();
    EXPECT_EQ(deeds_of(rule, script, 4), Deeds{});
    rule.any_gpu = true;
    EXPECT_EQ(deeds_of(rule, script, 4), warned_and_cancelled);
}

TEST(PolicyDecision, AThresholdCanFollowTheModelOrTheRangeOrBeOfUtilisation) {
    const Script light = [](int, int) { return Shown{110, 15}; };
    EXPECT_EQ(deeds_of(with(Criterion::gpu_range, 0.2), light), warned_and_cancelled);
    EXPECT_EQ(deeds_of(with(Criterion::gpu_range, 0.15), light), Deeds{});
    EXPECT_EQ(deeds_of(with(Criterion::gpu_utilization, 0.2), light), warned_and_cancelled);
    EXPECT_EQ(deeds_of(with(Criterion::gpu_utilization, 0.1), light), Deeds{});
    PolicyRule rule = with(Criterion::gpu_watts, std::nullopt);
    rule.watts_by_model = {{"A10", 500}, {"H100", 500}};
    EXPECT_EQ(deeds_of(rule, light), Deeds{});
    rule.watts_by_model["a100"] = 120;
    EXPECT_EQ(deeds_of(rule, light), warned_and_cancelled);
}

TEST(PolicyDecision, AStuckReadingIsNoEvidence) {
    EXPECT_EQ(deeds_of(idle_gpu(), [](int, int at) { return Shown{46, at < 5 ? 0 : 20}; }), Deeds{});
    EXPECT_EQ(deeds_of(idle_gpu(), [](int, int) { return Shown{0}; }), Deeds{});
    EXPECT_EQ(deeds_of(with(Criterion::gpu_utilization, 0.1), [](int, int) { return Shown{std::nullopt}; }), Deeds{});
    EXPECT_EQ(deeds_of(with(Criterion::gpu_utilization, 0.1), [](int, int at) { return Shown{300 + at % 7, 0}; }),
              Deeds{});
}

TEST(PolicyDecision, NorIsEnergyFromATimeInWhichNoAgentWatched) {
    const Script restarted = [](int, int at) { return at >= 15 && at < 60 ? Shown{50, {}, 0, {}} : Shown{}; };
    EXPECT_EQ(deeds_of(idle_gpu(), restarted), (Deeds{{13, 1, warn}, {16, 1, clear}}));
}

TEST(PolicyDecision, NoSliceOrModelOrUnmatchedGpuIsJudgedByPower) {
    const std::vector<std::function<void(NodeUsage&)>> changes{
        [](NodeUsage& part) { part.gpus[0].share = 3.0 / 7; },
        [](NodeUsage& part) { part.gpus[0].model += " MIG 7g.80gb"; },
        [](NodeUsage& part) { part.gpus[0].modelled = true; }, [](NodeUsage& part) { part.gpu_count = 2; },
        [](NodeUsage& part) { part.saw_prolog = false; }};
    for (const auto& change : changes) {
        ScriptedSite site{policy_of(idle_gpu())};
        change(site.add(idle, 100, 2).parts[1]);
        EXPECT_EQ(site.run(), Deeds{});
    }
}

TEST(PolicyDecision, AJobIsNotJudgedByOnlySomeOfItsNodes) {
    ScriptedSite site{policy_of(idle_gpu())};
    site.add(idle, 100, 2).parts.pop_back();
    EXPECT_EQ(site.run(), Deeds{});
}

TEST(PolicyDecision, NothingIsJudgedWhileOneNodeLacksItsGpuOrThatGpusReadings) {
    const auto lose_readings_from = [](std::size_t kept) {
        return [kept](ScriptedJob& job) {
            for (Series& series : job.series["n2"]) {
                for (std::size_t i = kept; !series.device.empty() && i < series.points.size(); ++i)
                    series.points[i].value.reset();
            }
        };
    };
    const std::vector<std::function<void(ScriptedJob&)>> losses{
        [](ScriptedJob& job) { job.parts[1].gpus.clear(); },
        [](ScriptedJob& job) {
            job.parts[1].gpus.clear();
            job.slurm.gpus.reset();
        },
        [](ScriptedJob& job) {
            job.parts[1].gpus.clear();
            job.parts[1].gpu_count = 0;
        },
        [](ScriptedJob& job) { std::erase_if(job.series["n2"], [](auto& each) { return !each.device.empty(); }); },
        lose_readings_from(0),
        lose_readings_from(25)};
    for (PolicyRule rule : {idle_gpu(), with(Criterion::gpu_range, 0.2), with(Criterion::gpu_utilization, 0.1),
                            with(Criterion::cpu_use, 0.1)}) {
        for (std::size_t i = 0; i < 2 * losses.size(); ++i) {
            rule.any_gpu = rule.is_about_gpus() && i % 2 == 1;
            ScriptedSite site{policy_of(rule)};
            losses[i / 2](site.add(idle, 100, 2));
            for (const Deed& deed : site.run()) EXPECT_TRUE(i / 2 == 5 && deed.action != cancel) << i << " " << deed;
        }
        EXPECT_EQ(deeds_of(rule, idle, 2), warned_and_cancelled);
    }
}

TEST(PolicyDecision, WhatWasReadOfAGpuThatProvesToBeANeighboursCountsForNothing) {
    ScriptedSite site{policy_of(idle_gpu())};
    site.policy.mail.digest_interval = 1min;
    ScriptedJob& job = site.add(idle);
    const Deeds deeds = site.run([&](int now) {
        if (now != 30) return Mishap{};
        job.parts[0].gpus[0].uuid = job.parts[0].gpus[0].meter = "GPU-1";
        for (Series& series : job.series["n1"]) series.device = series.device.empty() ? "" : "GPU-1";
        return Mishap{};
    });
    EXPECT_EQ(deeds, (Deeds{{13, 1, warn}, {30, 1, clear}, {35, 1, warn}, {53, 1, cancel}}));
}

TEST(PolicyDecision, AUtilisationPointIsTheMeanOfTheSpanThatEndsAtIt) {
    const ScriptedJob job{1, alice, 1, 2, [](int, int) { return busy; }};
    std::vector<Series> series = job.series.at("n1");
    series[1].points = {{noon + 2s, 100}, {noon + 15s, 10}, {noon + 20s, 50}};
    const Grid grid{noon, noon + 20s, tick, 1};
    const auto nodes = job.nodes();
    std::map<std::string, StuckMeterDetector> stuck;
    const auto members = NodeReadings{nodes[0], series, grid}.members(with(Criterion::gpu_utilization, 0.1), stuck);
    EXPECT_NEAR(*members.at(0).values.at(0), 0.28, 1e-9);
    EXPECT_NEAR(*members.at(0).values.at(1), 0.30, 1e-9);
}

TEST(PolicyDecision, SuspendedAndSilentTimeLengthenTheGrace) {
    const auto suspended = [](int, int at) { return Shown{.watts = at / 10 == 2 ? 0 : 50, .suspended = at / 10 == 2}; };
    EXPECT_EQ(deeds_of(idle_gpu(), suspended), (Deeds{{13, 1, warn}, {41, 1, cancel}}));
    const auto silent_for = [](int ticks) {
        return [ticks](int node, int at) { return Shown{.silent = node == 1 && at >= 20 && at < 20 + ticks}; };
    };
    EXPECT_EQ(deeds_of(idle_gpu(), silent_for(1), 2), (Deeds{{13, 1, warn}, {32, 1, cancel}}));
    EXPECT_EQ(deeds_of(idle_gpu(), silent_for(80), 2), (Deeds{{13, 1, warn}, {22, 1, clear}}));
}

TEST(PolicyDecision, ACpuRuleAbstainsWhenGpusAreBusyOrWorkIsOutsideAnyJob) {
    const PolicyRule rule = with(Criterion::cpu_use, 0.6);
    EXPECT_EQ(deeds_of(rule, [](int, int) { return Shown{.cpu_percent = 25, .outside_percent = 20}; }),
              warned_and_cancelled);
    EXPECT_EQ(deeds_of(rule, [](int, int) { return Shown{.cpu_percent = 70}; }), Deeds{});
    EXPECT_EQ(deeds_of(rule, [](int, int) { return Shown{.outside_percent = 100}; }), Deeds{});
    EXPECT_EQ(deeds_of(rule, [](int, int at) { return at % 5 == 0 ? Shown{300, 80} : Shown{}; }), Deeds{});
    EXPECT_EQ(deeds_of(rule, [](int, int) { return Shown{.busy_percent = std::nullopt}; }), Deeds{});
}

TEST(PolicyDecision, AJobWithNoGpuIsAtFaultOnlyOnAGpuPartition) {
    for (const int gpus_per_node : {0, 4}) {
        ScriptedSite site{policy_of(with(Criterion::no_gpu, std::nullopt))};
        site.partitions["main"].gpus_per_node = gpus_per_node;
        ScriptedJob& job = site.add([](int, int) { return busy; });
        job.slurm.gpus = job.parts[0].gpu_count = 0;
        job.parts[0].gpus.clear();
        site.add(idle);
        EXPECT_EQ(site.run(), gpus_per_node > 0 ? warned_and_cancelled : Deeds{});
    }
}

Deeds deeds_after(const std::function<void(Policy&, SlurmJob&)>& change) {
    ScriptedSite site{policy_of(idle_gpu())};
    SlurmJob& job = site.add(idle).slurm;
    job.qos = "normal";
    site.policy.exempt.interactive_time = 10min;
    change(site.policy, job);
    return site.run();
}

TEST(PolicyDecision, ListedAndOutOfScopeJobsAreLeftAlone) {
    const std::vector<std::function<void(Policy&, SlurmJob&)>> changes{
        [](Policy& policy, SlurmJob&) { policy.exempt.users = {"alice"}; },
        [](Policy& policy, SlurmJob&) { policy.exempt.accounts = {"Chem"}; },
        [](Policy& policy, SlurmJob&) { policy.exempt.qos = {"normal"}; },
        [](Policy& policy, SlurmJob& job) { policy.exempt.reservations = {job.reservation = "course"}; },
        [](Policy& policy, SlurmJob&) { policy.rules[0].partitions = {"other"}; },
        [](Policy& policy, SlurmJob&) { policy.rules[0].qos = {"other"}; },
        [](Policy& policy, SlurmJob&) { policy.rules[0].min_gpus = 2; },
        [](Policy& policy, SlurmJob&) { policy.rules[0].min_nodes = 2; },
        [](Policy& policy, SlurmJob&) { policy.rules[0].min_cpus = 5; },
        [](Policy&, SlurmJob& job) { job.uses_mps = true; },
        [](Policy&, SlurmJob& job) { job.shards_by_node = {1}; },
        [](Policy&, SlurmJob& job) { job.is_batch.reset(); }};
    for (std::size_t i = 0; i < changes.size(); ++i) EXPECT_EQ(deeds_after(changes[i]), Deeds{}) << i;
    EXPECT_EQ(deeds_after([](Policy& policy, SlurmJob&) { policy.exempt.reservations = {"*"}; }), warned_and_cancelled);
}

TEST(PolicyDecision, InteractiveJobsAndAnnouncedRulesStartLaterAndANameBuysNothing) {
    const Deeds later{{61, 1, warn}, {79, 1, cancel}};
    EXPECT_EQ(deeds_after([](Policy&, SlurmJob& job) { job.is_batch = false; }), later);
    EXPECT_EQ(deeds_after([](Policy& policy, SlurmJob&) { policy.exempt.interactive_qos = {"normal"}; }), later);
    EXPECT_EQ(deeds_after([](Policy& policy, SlurmJob&) { policy.exempt.interactive_partitions = {"main"}; }), later);
    EXPECT_EQ(deeds_after([](Policy& policy, SlurmJob&) { policy.rules[0].starts = at_tick(61); }), later);
    EXPECT_EQ(deeds_after([](Policy&, SlurmJob& job) { job.identity.name = "interactive"; }), warned_and_cancelled);
}

TEST(PolicyDecision, AHeterogeneousJobIsOnlyWarned) {
    EXPECT_EQ(deeds_after([](Policy&, SlurmJob& job) { job.identity.alias = JobId{1, JobId::Kind::component, 0}; }),
              (Deeds{{13, 1, warn}, {31, 1, would_cancel}}));
}

TEST(PolicyDecision, TheSignalComesFirst) {
    EXPECT_EQ(deeds_after([](Policy& policy, SlurmJob&) { policy.signal = "USR1"; }),
              (Deeds{{13, 1, warn}, {31, 1, PolicyAction::signal}, {61, 1, cancel}}));
}

TEST(PolicyDecision, ACancellationIsNotWithdrawnWhenTheDyingJobsReadingsFail) {
    Alert alert{{.rule = "idle-gpu", .terms = "", .phase = Phase::cancelled, .counted = 1min}};
    alert.follow({at_tick(1), NAN, NAN, -1, RuleStatus::unknown}, tick);
    EXPECT_FALSE(alert.cleared_by);
    EXPECT_EQ(alert.state.phase, Phase::cancelled);
    EXPECT_EQ(alert.state.counted, Duration{});
    alert.follow({at_tick(2), 300, 100, -1, RuleStatus::fine}, tick);
    EXPECT_EQ(alert.state.phase, Phase::clear);
}

TEST(PolicyDecision, TwoRulesSignalAJobOnce) {
    const Deeds deeds = deeds_after([](Policy& policy, SlurmJob&) {
        policy.signal = "TERM";
        policy.rules.push_back(with(Criterion::gpu_utilization, 0.1));
    });
    EXPECT_EQ(deeds, (Deeds{{13, 1, warn}, {13, 1, warn}, {31, 1, PolicyAction::signal}, {61, 1, cancel}}));
}

TEST(PolicyDecision, AnAdminsExemptionWithdrawsTheWarningAndANewOneFollowsIt) {
    ScriptedSite site{policy_of(idle_gpu())};
    site.policy.mail.digest_interval = 1min;
    site.add(idle).slurm.identity.alias = JobId{77, JobId::Kind::array_task, 3};
    site.exemptions = {{{77}, at_tick(30), at_tick(50)}};
    EXPECT_EQ(site.run(), (Deeds{{13, 1, warn}, {30, 1, clear}, {50, 1, warn}, {68, 1, cancel}}));
}

TEST(PolicyDecision, AUsersNextWarningWaitsForTheDigestAndSoDoesItsGrace) {
    ScriptedSite site{policy_of(idle_gpu())};
    site.add(idle);
    site.add([](int, int at) { return at < 10 ? busy : Shown{}; }, 400);
    EXPECT_EQ(site.run(), (Deeds{{13, 1, warn}, {31, 1, cancel}, {373, 2, warn}, {391, 2, cancel}}));
}

std::ptrdiff_t count_of(const Deeds& deeds, PolicyAction action) {
    return std::count_if(deeds.begin(), deeds.end(), [&](const Deed& deed) { return deed.action == action; });
}

TEST(PolicyDecision, AStorageStallCancelsNobodyAndOneArrayTripsNothing) {
    for (const bool is_one_user : {false, true}) {
        ScriptedSite site{policy_of(idle_gpu())};
        for (std::uint32_t job = 0; job < 60; ++job)
            site.add([](int, int at) { return at < 10 ? busy : Shown{}; }, 50, 1, is_one_user ? alice : job);
        const Deeds deeds = site.run();
        EXPECT_EQ(count_of(deeds, cancel), is_one_user ? 60 : 0);
        EXPECT_EQ(count_of(deeds, would_cancel), is_one_user ? 0 : 60);
        EXPECT_EQ(count_of(deeds, PolicyAction::pause), is_one_user ? 0 : 1);
    }
}

TEST(PolicyDecision, AJobThatAPauseSparedIsWarnedAnewAfterIt) {
    ScriptedSite site{policy_of(idle_gpu())};
    site.policy.mail.digest_interval = 1min;
    site.add(idle);
    const Deeds deeds = site.run([&](int now) {
        site.throttle.paused = now < 50;
        return Mishap{};
    });
    EXPECT_EQ(deeds, (Deeds{{13, 1, warn}, {31, 1, would_cancel}, {50, 1, warn}, {68, 1, cancel}}));
}

}  // namespace
}  // namespace sjoule::test
