#include <random>

#include "jobs/merge/merge.hpp"
#include "measure/counters/event_plan.hpp"
#include "measure/counters/formula.hpp"
#include "measure/counters/likwid.hpp"
#include "output/text/report.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

TEST(CounterRequest, TakesNamesAndNothingThatCouldBeAPathOrACommand) {
    EXPECT_EQ(parse_counter_request("papi:PAPI_TOT_INS,perf::TASK-CLOCK:u=1,PAPI_TOT_INS").value().names,
              (std::vector<std::string>{"PAPI_TOT_INS", "perf::TASK-CLOCK:u=1"}));
    EXPECT_TRUE(parse_counter_request("papi").value().names.empty());
    EXPECT_EQ(parse_counter_request("likwid:MEM_DP").value().tool, CounterRequest::Tool::likwid);
    for (const char* text : {"", "perf", "likwid", "likwid:../x", "likwid:A,B", "papi:a,,b", "papi:$(id)", "papi:a;b",
                             "papi:a b", "papi:/x"})
        EXPECT_FALSE(parse_counter_request(text)) << text;
}

TEST(StepCounters, SurviveTheirTextAndDamageToIt) {
    const StepCounters whole{
        2, {{"A", 2, 30, 10, 20, 0.5}}, "MEM", 4, 1.5, {{"CPI", GroupMetric::Kind::ratio, true, 0.25}}, "A note."};
    const std::string text = encode_counters(whole);
    EXPECT_EQ(decode_counters(text), whole);
    EXPECT_TRUE(decode_counters(text.substr(0, text.size() - 2)).metrics.empty());
    EXPECT_EQ(decode_counters("event\tA\t1\t-5\t0\t0\t1\nmetric\tB\t0\t0\tnan\nmetric\tB\t7\t0\t1\n"), StepCounters{});
    std::mt19937 random{1};
    for (int round = 0; round < 2000; ++round) {
        std::string damaged = text;
        damaged[random() % damaged.size()] = static_cast<char>(random());
        const StepCounters read = decode_counters(damaged);
        EXPECT_EQ(decode_counters(encode_counters(read)).events, read.events);
    }
}

TEST(Formula, FollowsPapisAndLikwidsForms) {
    EXPECT_EQ(evaluate_postfix("N0|N1|2|*|+|N2|4|*|+|", {1, 10, 100}), 421);
    EXPECT_DOUBLE_EQ(evaluate_infix("1.0E-06*(PMC0*2.0+PMC1:EDGEDETECT-1)/time",
                                    {{"PMC0", 3e6}, {"PMC1:EDGEDETECT", 1}, {"time", 2}}),
                     3);
    EXPECT_EQ(evaluate_infix("8/4/2--1", {}), 2);
    for (const char* bad : {"", "N0|+", "N3", "N0|N0", "N0|#|*"})
        EXPECT_TRUE(std::isnan(evaluate_postfix(bad, {1}))) << bad;
    for (const char* bad : {"", "(1", "1)", "1+", "PMC9", "1 2", "1E"})
        EXPECT_TRUE(std::isnan(evaluate_infix(bad, {}))) << bad;
}

TEST(EventTally, ScalesWhatWasMultiplexedAndLeavesOutWhatNeverRan) {
    const EventPlan plan{{}, {{"SUM", "N0|N1|2|*|+", {0, 1}}, {"STARVED", "N0", {2}}}, ""};
    const StepCounters counters =
        tally_events(plan, {{{100, 10, 10}, {5, 10, 5}, {0, 10, 0}}, {{200, 10, 10}, {0, 10, 10}, {0, 10, 0}}});
    EXPECT_EQ(counters.events, (std::vector<EventCount>{{"SUM", 2, 320, 120, 200, 0.5}}));
    EXPECT_TRUE(contains(counters.note, "STARVED, which never had a turn"));
}

GroupReading busy_and_idle_cpu() {
    return {{{"Runtime [s]", "time"},
             {"CPI", "FIXC1/FIXC0"},
             {"Clock [MHz]", "1.E-06*FIXC1/time"},
             {"DP [MFLOP/s]", "1.0E-06*PMC0/time"},
             {"Volume [GBytes]", "1.0E-09*MBOX0C0*64"},
             {"Intensity", "PMC0/(MBOX0C0*64)"}},
            {{"FIXC0", {8e9, 0}}, {"FIXC1", {4e9, 0}}, {"PMC0", {6.4e9, 0}}, {"MBOX0C0", {0, 1e8}}},
            2,
            2e9};
}

TEST(GroupMetrics, AreOfTheSumsAndSocketWideOnlyForWholeSockets) {
    using Kind = GroupMetric::Kind;
    const std::vector<GroupMetric> expected{{"CPI", Kind::ratio, false, 0.5},
                                            {"Clock [MHz]", Kind::ratio, false, 2000},
                                            {"DP [MFLOP/s]", Kind::rate, false, 3200},
                                            {"Volume [GBytes]", Kind::amount, true, 6.4},
                                            {"Intensity", Kind::ratio, true, 1}};
    auto metrics = metrics_of(busy_and_idle_cpu(), true).metrics;
    for (GroupMetric& metric : metrics) metric.value = std::round(metric.value * 1000) / 1000;
    EXPECT_EQ(metrics, expected);

    GroupReading reading = busy_and_idle_cpu();
    reading.counts["PMC0"][0] = NAN;
    const StepCounters part_of_a_socket = metrics_of(reading, false);
    EXPECT_EQ(part_of_a_socket.metrics.size(), 2);
    EXPECT_TRUE(contains(part_of_a_socket.note, "could not program"));
    EXPECT_TRUE(contains(part_of_a_socket.note, "does not hold whole sockets"));
}

NodeUsage counted(const std::string& node, const StepCounters& counters) {
    NodeUsage usage = part(node);
    usage.steps[0].counters = encode_counters(counters);
    return usage;
}

Job job_of(const std::vector<NodeUsage>& parts) { return merge_job({{identity(7), slurm_job(), parts}}, {}); }

StepCounters one_rank(std::int64_t scale) {
    StepCounters counters;
    counters.tasks = 1;
    for (const auto& [name, count] : {std::pair{"PAPI_TOT_INS", 2000},
                                      {"PAPI_TOT_CYC", 1000},
                                      {"PAPI_L3_TCM", 8},
                                      {"PAPI_DP_OPS", 900},
                                      {"PAPI_SP_OPS", 100}})
        counters.events.push_back({name, 1, count * scale, count * scale, count * scale, count == 8 ? 0.5 : 1});
    return counters;
}

TEST(MergedCounters, GiveTotalsSpreadAndWhatFollows) {
    const Job job = job_of({counted("n1", one_rank(1'000'000'000)), counted("n2", one_rank(2'000'000'000))});
    EXPECT_EQ(job.steps.at(0).counters.at("PAPI_TOT_CYC"), 3'000'000'000'000);
    EXPECT_EQ(job.counters.instructions_per_cycle, 2);
    EXPECT_EQ(job.counters.cache_misses_per_1000_instructions, 4);
    EXPECT_EQ(job.counters.flops_per_second, 3e10);
    EXPECT_DOUBLE_EQ(*job.counters.gflop_per_joule, 0.1);
    const std::string text = render_report(job, {}, {});
    EXPECT_TRUE(contains(text, "Counters PAPI_TOT_INS       6 T   2 T to 4 T over 2 ranks\n"));
    EXPECT_TRUE(contains(text, "PAPI_L3_TCM      ~24 G"));
    EXPECT_TRUE(contains(text, "2.00 instructions a cycle, 30 GFLOP/s, 0.1 GFLOP a joule"));
}

TEST(MergedCounters, DeriveNothingFromAStepThatANodeDidNotCount) {
    StepCounters lost;
    lost.tasks = 1;
    lost.note = "Lost.";
    for (const NodeUsage& other : {counted("n2", lost), part("n2")}) {
        const Job job = job_of({counted("n1", one_rank(1000)), other});
        EXPECT_FALSE(job.counters.events.at(0).complete);
        EXPECT_FALSE(job.counters.flops_per_second || job.counters.instructions_per_cycle);
    }
}

TEST(MergedCounters, AddUpAGroupsRatesAndAmountsButNotItsRatios) {
    StepCounters counters = metrics_of(busy_and_idle_cpu(), true);
    counters.group = "MEM_DP";
    const auto metrics = job_of({counted("n1", counters), counted("n2", counters)}).counters.metrics;
    EXPECT_DOUBLE_EQ(metrics.at(0).value, 0.5);
    EXPECT_DOUBLE_EQ(metrics.at(2).value, 6400);
    EXPECT_DOUBLE_EQ(metrics.at(3).value, 12.8);
}

}  // namespace
}  // namespace sjoule::test
