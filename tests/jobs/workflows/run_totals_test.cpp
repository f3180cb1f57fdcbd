#include <gtest/gtest.h>

#include "api/json/workflow_json.hpp"
#include "core/model/text.hpp"
#include "jobs/workflows/comparison.hpp"
#include "jobs/workflows/concurrency.hpp"
#include "jobs/workflows/pipeline.hpp"
#include "output/text/methods.hpp"
#include "output/text/workflow_text.hpp"
#include "support/members.hpp"

namespace sjoule::test::history {
namespace {

std::vector<std::string> warning_ids(const Pipeline& all, const std::string& first, const std::string& second) {
    std::vector<std::string> ids;
    for (const Advice& warning : comparison_warnings({all.run(first).value(), all.run(second).value()}))
        ids.push_back(warning.id);
    return ids;
}

TEST(Concurrency, AgreesWithCountingTheJobsInEachSecond) {
    std::mt19937 random{7};
    std::vector<TimeSpan> jobs{{from_unix_seconds(0), from_unix_seconds(600)}};
    std::array<std::int64_t, 600> running{};
    for (int i = 0; i < 200; ++i) {
        const auto from = static_cast<std::int64_t>(random() % 550);
        jobs.push_back(
            {from_unix_seconds(from), from_unix_seconds(from + 1 + static_cast<std::int64_t>(random() % 40))});
    }
    double seconds = 0;
    for (const auto& [from, to] : jobs) {
        for (auto second = to_unix_seconds(from); second < to_unix_seconds(to); ++second, ++seconds)
            ++running.at(static_cast<std::size_t>(second));
    }
    const Concurrency found = concurrency_of(jobs, 60);
    for (std::size_t slice = 0; slice < 60; ++slice)
        EXPECT_EQ(found.peaks.at(slice), std::ranges::max(std::span{running}.subspan(slice * 10, 10))) << slice;
    EXPECT_EQ(found.peak, std::ranges::max(running));
    EXPECT_DOUBLE_EQ(found.mean.value(), seconds / 600);
    EXPECT_EQ(concurrency_of({{from_unix_seconds(5), from_unix_seconds(5)}}, 60).peak, 1);
}

TEST(RunTotals, RetriesAreUnknownWhereTheNamesDoNotShowThem) {
    const std::string uuid = "0b9f3c1e-52aa-4d0e-9c41-7f2d6e8a1b35";
    Pipeline all;
    all.add(uuid, 0, 1, {.comment = "rule_a"});
    EXPECT_EQ(all.run("last")->retries, 0);
    all.add(uuid, 0, 1, {.comment = "rule_a"}).state = JobState::out_of_memory;
    all.add(uuid, 1, 1, {.comment = "rule_a"});
    EXPECT_EQ(all.run("last")->retries, std::nullopt);
    EXPECT_EQ(all.run("last")->sums.failed, 1);
}

TEST(RunTotals, GradesTheLoadOfManySmallJobsTogether) {
    Pipeline all;
    for (int i = 0; i < 100; ++i) all.add_nextflow("A_(" + std::to_string(i) + ')', 0, 20);
    all.add_nextflow("B", 0, 20);
    EXPECT_EQ(all.run("last")->load.slurm, rules::Level::attention);
    EXPECT_EQ(all.run("last")->tasks.at(1).load.slurm, rules::Level::fine);
    EXPECT_EQ(all.run("last")->load.file_system, std::nullopt);
    for (JobSummary& job : all.jobs) job.used.io.file_opens = job.burdens.at(index_of(Burden::files)) = 1000;
    const WorkflowReport report = all.run("last").value();
    EXPECT_EQ(report.tasks.at(0).load.file_system, rules::Level::harmful);
    EXPECT_EQ(report.tasks.at(1).load.file_system, rules::Level::fine);
    EXPECT_TRUE(report.advice.empty());
}

TEST(RunTotals, NamesTheRulesWithManyShortJobsAndTheirEnginesSetting) {
    Pipeline all;
    for (int i = 0; i < 200; ++i) {
        const std::string n = std::to_string(i);
        all.add("snakejob.count." + n + ".sh", 0, 1).time.limit_seconds = 600;
        all.add("snakejob.align." + n + ".sh", 0, 60);
        all.add_nextflow("QC_FASTQC_(" + n + ')', 0, 2);
        all.add("submitit", 0, 3);
    }
    const auto only_advice = [&](const char* id) {
        const std::vector<Advice> advice = all.run(id).value().advice;
        return advice.size() == 1 ? advice.front().text : "";
    };
    EXPECT_NE(only_advice("1").find("--groups count=count_group and --group-components count_group=30."),
              std::string::npos);
    EXPECT_TRUE(only_advice("1").ends_with("Try:  --format snakemake --group"));
    EXPECT_NE(only_advice("3").find("collate(15)"), std::string::npos);
    EXPECT_EQ(all.run("3")->tasks.at(0).group_size, 15);
    EXPECT_EQ(all.run("1")->tasks.at(0).group_size, std::nullopt);
    EXPECT_TRUE(only_advice("4").ends_with("Put 10 calls in each job, with submitit.helpers.FunctionSequence."));
}

TEST(RunTotals, ThePartsOfTheEnergyAreUnknownIfAnyJobLacksThem) {
    Pipeline all;
    for (int i = 0; i < 2; ++i) {
        EnergyFigures& energy = all.add("submitit", 0, 60).used.energy;
        energy.held_joules = energy.cpu_joules = 1000;
    }
    EXPECT_EQ(all.run("last")->sums.energy().cpu_joules, 2000);
    all.jobs.front().used.energy.held_joules = all.jobs.front().used.energy.cpu_joules = std::nullopt;
    EXPECT_EQ(all.run("last")->sums.energy().cpu_joules, std::nullopt);
    EXPECT_EQ(all.run("last")->sums.energy().joules, 2 * joules_per_kwh);
}

TEST(RunTotals, CarbonIsCountedAgainByWhenEachJobRan) {
    Pipeline all;
    all.add_nextflow("A", 0, 60).intensity = 999;
    all.add_nextflow("B", 60, 60);
    WorkflowReport report = all.run("last").value();
    recount_carbon(report, {"mine", IntensitySeries{{{at("2026-01-05T10:00Z"), at("2026-01-05T11:00Z"), 100},
                                                     {at("2026-01-05T11:00Z"), at("2026-01-05T12:00Z"), 300}}}});
    EXPECT_DOUBLE_EQ(report.sums.tally.intensity.weighted_sum, 400);
    EXPECT_DOUBLE_EQ(report.tasks.at(1).sums.tally.intensity.weighted_sum, 300);
}

TEST(RunTotals, AReportKeepsEveryFieldOnItsWayFromTheHub) {
    for (const auto optionals : {Filler::Optionals::known, Filler::Optionals::unknown, Filler::Optionals::zero}) {
        Filler filler{optionals};
        auto report = filler.make<WorkflowReport>();
        auto list = filler.make<RunList>();
        // These travel as whole joules.
        report.sums.parts = {};
        for (TaskRow& task : report.tasks) task.sums.parts = {};
        for (RunRow& row : list.rows) row.sums.parts = {};
        EXPECT_EQ(dump_members(parse_workflow_json(render_json(report)).value()), dump_members(report));
        EXPECT_EQ(dump_members(parse_run_list_json(render_json(list)).value()), dump_members(list));
    }
}

TEST(RunText, KeepsUsersTextFromTheTerminalAndFitsLongProcessNames) {
    Pipeline all;
    all.add("\x1b[2J", 0, 1).tag = "t";
    all.add_nextflow("NFCORE_RNASEQ_RNASEQ_ALIGN_STAR_BAM_SORT_STATS_SAMTOOLS_SAMTOOLS_INDEX", 0, 1).tag = "t";
    const std::string text = render_workflow(all.run("t").value(), {}, {});
    EXPECT_EQ(text.find('\x1b'), std::string::npos);
    EXPECT_NE(text.find("SAMTOOLS_INDEX  "), std::string::npos) << text;
    for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), TextPage::width) << line;
}

TEST(RunText, GivesTheWholeNamesOfProcessesThatEndAlike) {
    Pipeline all;
    const std::string end = "_BAM_SORT_SAMTOOLS_BAM_STATS_SAMTOOLS_SAMTOOLS_FLAGSTAT_OF_ALL";
    for (const char* start : {"ALIGN", "MARK"}) all.add_nextflow(start + end, 0, 1);
    const std::string text = render_workflow(all.run("last").value(), {}, {});
    for (const char* start : {"\nALIGN", "\nMARK"}) EXPECT_NE(text.find(start + end + '\n'), std::string::npos) << text;
}

TEST(Methods, SaysWhatIsEstimatedAndWhatIsMissing) {
    Pipeline all;
    all.add_nextflow("A", 0, 180).intensity = 100;
    set_energy(all.add_nextflow("B", 0, 60), 1, Quality::estimated, Scope::components);
    all.add_nextflow("C", 0, 60).used.energy = {};
    const std::string text = render_methods(all.run("last").value(), {}, "9.9");
    for (const char* fact : {"at least 4 kWh", "75% was read from the nodes' meters", "25% was estimated",
                             "25% covers only processors", "energy of 1 job is unknown", "at least 300 g CO2e",
                             "known for 75% of the energy", "(PUE) of 1, which leaves out", "sjoule 9.9."})
        EXPECT_NE(text.find(fact), std::string::npos) << fact << " in " << text;
}

TEST(Comparison, TakesATagsRunsAsItsRepeats) {
    Pipeline all;
    for (const double minute : {0, 1000}) {
        all.add_nextflow("A", minute, 60 + minute * 0.12).tag = "two";
        all.add_nextflow("B", minute, 60).tag = "two";
    }
    all.add("one", 0, 60).tag = "one";
    const WorkflowReport two = all.run("two").value();
    EXPECT_DOUBLE_EQ(two.repeats.joules.value().mean, 3 * joules_per_kwh);
    EXPECT_DOUBLE_EQ(two.repeats.seconds.value().most, 3 * 3600);
    EXPECT_DOUBLE_EQ(relative_difference(all.run("one").value(), two, ComparedFigure::mean_joules).value(), 2);
    EXPECT_EQ(warning_ids(all, "one", "two").at(0), "repeats");
}

TEST(Comparison, WarnsOfEachThingThatMakesTheFiguresUnlike) {
    const auto warnings_if = [](const std::function<void(JobSummary&)>& change) {
        Pipeline all;
        for (const char* tag : {"a", "b"}) {
            JobSummary& job = all.add("train", 0, 60);
            job.tag = tag;
            job.intensity = 100;
            job.work = {1000, 3600};
            job.gpu.type = "a100";
        }
        change(all.jobs.back());
        return warning_ids(all, "a", "b");
    };
    using Ids = std::vector<std::string>;
    EXPECT_EQ(warnings_if([](JobSummary& job) { set_energy(job, 1, Quality::apportioned); }), Ids{});
    EXPECT_EQ(warnings_if([](JobSummary& job) { set_energy(job, 1, Quality::estimated); }), Ids{"quality"});
    EXPECT_EQ(warnings_if([](JobSummary& job) { set_energy(job, 1, Quality::measured, Scope::components); }),
              Ids{"scope"});
    EXPECT_EQ(warnings_if([](JobSummary& job) { job.partly_read = true; }), Ids{"incomplete"});
    EXPECT_EQ(warnings_if([](JobSummary& job) { job.intensity = 200; }), Ids{"intensity"});
    EXPECT_EQ(warnings_if([](JobSummary& job) { job.work = {2000, 1800}; }), Ids{"work"});
    EXPECT_EQ(warnings_if([](JobSummary& job) { job.gpu.type = "h100"; }), Ids{"hardware"});
    EXPECT_EQ(warnings_if([](JobSummary& job) { job.state = JobState::timeout; }), Ids{"failed"});
}

}  // namespace
}  // namespace sjoule::test::history
