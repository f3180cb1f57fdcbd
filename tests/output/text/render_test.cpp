#include "api/json/json.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/merge.hpp"
#include "output/text/ledger_text.hpp"
#include "output/text/report.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

Job gpu_job() {
    std::vector parts{part("n1"), part("n2")};
    MergeContext context;
    for (NodeUsage& usage : parts) {
        usage.energy.charge(Part::gpu, Quality::measured, joules(5500), joules(13'000));
        usage.gpus = {{"GPU-" + usage.node, "NVIDIA A100-SXM4-80GB", 0, 55, 400, joules(18'500), 100s, 38s, 100s, gib}};
        usage.sources.emplace_back("NVML");
        context.series.push_back(
            {usage.node,
             {Metric::gpu_joules,
              "",
              noon,
              {{noon + 25s, 3000}, {noon + 50s, 12'000}, {noon + 75s, 12'000}, {noon + 100s, 6500}}}});
    }
    return merge_job(bind_attempts({slurm_job()}, parts), context);
}

bool is_plain_ascii(const std::string& text) {
    return std::all_of(text.begin(), text.end(), [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
}

TEST(Report, ReadsLikeThis) {
    EXPECT_EQ(render_report(gpu_job(), {}),
              "Job 7 md-run   alice / chem   COMPLETED in 1m 40s on n[1-2]\n"
              "\n"
              "Energy   18.6 Wh   apportioned (RAPL, NVML; 100% of the run)\n"
              "         GPU 10.3 Wh   CPU 8.33 Wh\n"
              "         5.83 Wh to hold the hardware, 12.8 Wh for the work\n"
              "Power    670 W mean, 960 W peak   ,##=\n"
              "\n"
              "GPU      ########............  38%   185 W mean on 2 A100 (idle 55, limit 400)\n"
              "         2 GiB of GPU memory at its peak\n"
              "CPU      ##########..........  50%   of 8 CPUs, 6m 40s of CPU time\n"
              "Memory   #####...............  25%   4 GiB of 16 GiB at its peak\n"
              "Time     ##..................  10%   of 16m 40s\n"
              "I/O      8 KiB read, 2 KiB written (files, pipes and sockets)\n");
}

TEST(Report, UsesBlocksAndBoldOnlyOnATerminal) {
    const std::string text = render_report(gpu_job(), {.unicode = true, .colour = true});
    EXPECT_TRUE(contains(text, "████████░░░░"));
    EXPECT_TRUE(contains(text, "\x1b[1mEnergy"));
}

TEST(Report, FitsEightyColumnsWhateverItHolds) {
    Job job = gpu_job();
    job.name = job.user = job.account = job.gpus[0].model = std::string(300, 'x');
    job.state = JobState::out_of_memory;
    job.attempt = 12;
    job.notes = {{{}, std::string(200, 'y') + " and more"}};
    for (int i = 0; i < 500; i += 2) job.hosts.push_back("compute-" + std::to_string(i));
    for (const auto& node : job.hosts) job.missing.push_back({node, notes::no_readings()});
    job.steps.resize(5000, job.steps[0]);
    const std::string text = render_report(job, {});
    for (const auto line : split(text, '\n')) EXPECT_LE(line.size(), 80U) << line;
    EXPECT_LT(split(text, '\n').size(), 40U);
    EXPECT_TRUE(contains(text, "252 nodes sent no readings."));
}

TEST(Report, KeepsARemarkInBracketsOnOneLine) {
    Job job = gpu_job();
    for (GpuFigures& gpu : job.gpus) gpu.model = "GeForce RTX 4090";
    EXPECT_TRUE(contains(render_report(job, {}), "RTX 4090\n" + std::string(37, ' ') + "(idle 55, limit 400)\n"));
}

TEST(Report, AFailedStepIsListedHoweverManyCostMore) {
    Job job = gpu_job();
    job.steps.resize(20, job.steps[0]);
    job.steps.back().outcome = Outcome{Outcome::exited, 1};
    job.steps.back().used.energy.joules = 0;
    EXPECT_TRUE(contains(render_report(job, {}), "exit 1"));
}

TEST(Report, SaysUnknownAndNotZero) {
    const std::string text = render_report(merge_job(bind_attempts({slurm_job()}, {}), {}), {});
    EXPECT_TRUE(contains(text, "Energy   unknown"));
    EXPECT_TRUE(contains(text, "Missing  n[1-2] sent no readings."));
    EXPECT_FALSE(contains(text, " 0 J"));
}

TEST(Report, MarksTheMemoryAndPercentagesOfAJobThatLacksANode) {
    Job job = merge_job(bind_attempts({slurm_job()}, {}), {});
    job.used.memory.peak_bytes = 5 * bytes_per_mib;
    job.used.cpu.efficiency = 0.5;
    const std::string text = render_report(job, {});
    EXPECT_TRUE(contains(text, "at least 5 MiB"));
    EXPECT_TRUE(contains(text, "for the other nodes only"));
}

TEST(Formats, AJobsNameStaysText) {
    Job job = gpu_job();
    job.name = "=1+1,\"\x1b[2J\n\xff;@x";
    for (const auto& text : {render_report(job, {}), render_json(job), render_csv(job_table(job))}) {
        EXPECT_TRUE(is_plain_ascii(text)) << text;
    }
    EXPECT_TRUE(contains(render_csv(job_table(job)), R"(,"'=1+1,""\x1b[2J\x0a\xff;'@x",)"));
}

TEST(Csv, DefusesEachFormulaButLeavesNumbersAlone) {
    const Table table{{"a"}, {{"+x"}, {"-x"}, {" @x"}, {"\t=x"}, {"a=b"}, {std::int64_t{-5}}, {0.25}, {Cell{}}}};
    EXPECT_EQ(render_csv(table), "a\n'+x\n'-x\n '@x\n\\x09=x\na=b\n-5\n0.25\n\n");
}

TEST(Json, KeepsEveryFigureOnTheWayFromTheHub) {
    const std::string sent = render_json(gpu_job());
    EXPECT_EQ(render_json(parse_job_json(sent).value()), sent);
    EXPECT_TRUE(contains(sent, "\"dram_joules\": null"));
    EXPECT_TRUE(contains(sent, "\"start\": \"2027-01-15T12:00:00Z\""));
}

TEST(Json, AnErrorOrAStrangersAnswerIsNoJob) {
    EXPECT_EQ(parse_job_json(render_json(Error{"no such job"})).error().message, "no such job");
    for (const char* text : {"<html>", "[]", "{}", R"({"schema": 1, "cpu": {"seconds": "x"}})", R"({"schema": 2})"}) {
        EXPECT_FALSE(parse_job_json(text)) << text;
    }
}

TEST(LedgerTable, ClosesInWholeJoulesAndSaysUnknownWithNoReadings) {
    const NodeBalance balance{{1'500'000}, {500'000}, {500'000}, {500'000}, {}, 10s, {}, {Microjoules{1'500'000}}};
    const auto table = parse_table_json(render_json(ledger_table({{"n1", balance}, {"n2", {}}}, 20s)));
    EXPECT_EQ(
        render_csv(table.value()),
        "node,meter_joules,jobs_joules,idle_joules,system_joules,quality,scope,coverage,covered_seconds,"
        "held_joules,used_joules,cpu_joules,dram_joules,gpu_joules,rest_joules,meter_kwh,jobs_kwh,idle_kwh,system_kwh,"
        "off_seconds,on_seconds\n"
        "n1,2,1,0,1,measured,components,0.5,10,0,1,2,,,,5.56e-07,2.78e-07,0,2.78e-07,0,20\nn2,,,,,,,0,0,,,,,,,,,,,0,"
        "20\n");
}

TEST(LedgerText, IsInKwhWithATotalThatSaysWhatItLacks) {
    const NodeBalance hour{joules(3'600'000),  joules(1'800'000), joules(1'440'000), joules(360'000), {}, 1h, {},
                           {joules(3'600'000)}};
    EXPECT_EQ(render_ledger(ledger_table({{"n1", hour}, {"n2", {}}}, 1h), {}),
              "node   meter kWh  jobs kWh  idle kWh  system kWh  quality   scope       coverage\n"
              "n1          1.00      0.50      0.40        0.10  measured  components      100%\n"
              "n2             -         -         -           -  -         -                 0%\n"
              "total      >1.00     >0.50     >0.40       >0.10  measured  components       50%\n"
              "\n"
              "Key      Jobs + idle + system = meter. > is a lower bound, since some of the\n"
              "         period has no readings.\n");
}

TEST(LedgerText, LeavesTheTimeOffOutOfTheCoverage) {
    const NodeBalance hour{joules(3'600'000),  joules(1'800'000), joules(1'440'000), joules(360'000), {}, 1h, {},
                           {joules(3'600'000)}};
    std::vector<NodeLedger> nodes{{"n1", hour, 1h, 2h}, {"n2", {}, {}, 3h}};
    const std::string text = render_ledger(ledger_table(nodes, 3h), {});
    EXPECT_EQ(text.substr(0, text.find("\n\n") + 1),
              "node  meter kWh jobs kWh idle kWh system kWh quality  scope      coverage off\n"
              "n1         1.00     0.50     0.40       0.10 measured components     100%  2h\n"
              "n2            -        -        -          - -        -                 -  3h\n"
              "total      1.00     0.50     0.40       0.10 measured components     100%  5h\n");
    nodes.push_back({"silent", {}});
    EXPECT_TRUE(contains(render_ledger(ledger_table(nodes, 3h), {}), " 25%  5h\n"));
    EXPECT_EQ(render_csv(only_columns(ledger_total_table(nodes, 3h), {"coverage", "off_seconds", "on_seconds"})),
              "coverage,off_seconds,on_seconds\n0.25,18000,14400\n");
}

TEST(LedgerTable, RoundsCoveredTimeToTheNearestSecond) {
    constexpr std::size_t covered_seconds = 8;
    const NodeBalance balance{{1'500'000}, {500'000}, {500'000}, {500'000}, {}, 5990ms, {}, {Microjoules{1'500'000}}};
    EXPECT_EQ(ledger_table({{"n1", balance}}, 20s).rows.at(0).at(covered_seconds), Cell{std::int64_t{6}});
}

TEST(LedgerTable, AYearOfALargeClusterDoesNotOverflow) {
    const std::vector<NodeLedger> nodes(10'000, {"n", minute_of_books(noon, 500'000'000).balance});
    EXPECT_EQ(ledger_total_table(nodes, 8760h).rows.at(0).at(1), Cell{150'000'000'000'000});
}

TEST(Quantities, HaveThreeDigitsAndAFittingUnit) {
    EXPECT_EQ(energy_unit(17'352'000)(17'352'000), "4.82 kWh");
    EXPECT_EQ(energy_unit(3'599'999)(3'599'999), "1.00 kWh");
    EXPECT_EQ(format_bytes(500 * bytes_per_mib + 1), "500 MiB");
    EXPECT_EQ(format_duration(8040), "2h 14m");
    EXPECT_EQ(format_duration(59.99), "1m");
    EXPECT_EQ(format_duration(86'400), "24h");
    EXPECT_EQ(format_coverage(0.998), "99%");
}

TEST(Report, SaysWhenAJobMayNeedFarMoreThanItsPeak) {
    Job job;
    job.used.memory.peak_bytes = gib;
    job.used.memory.upper_bound_bytes = gib + gib / 10;
    EXPECT_FALSE(contains(render_report(job, {}, {}), "may need"));
    job.used.memory.upper_bound_bytes = 3 * gib;
    EXPECT_TRUE(contains(render_report(job, {}, {}), "It may need up to 3 GiB"));
}

}  // namespace
}  // namespace sjoule::test
