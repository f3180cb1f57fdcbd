#include "jobs/requests/engine_settings.hpp"

#include <gtest/gtest.h>

#include "core/model/text.hpp"
#include "core/system/text_reader.hpp"
#include "jobs/requests/runs.hpp"
#include "support/paths.hpp"

namespace sjoule::test::requests {
namespace {

Suggestion lowered() { return sized(times(9, with_cpus(run_of(1000 * mib), 2, 1))); }
Suggestion unchanged() { return sized(times(9, run_of(7900 * mib, 3.9 * hour))); }

JobSummary with_memory(JobSummary job, std::int64_t bytes) {
    job.used.memory.allocated_bytes = bytes;
    return job;
}

// Each job asked for memory, time and CPUs by its input.
Suggestion by_input() {
    JobSummary small = with_memory(with_cpus(run_of(500 * mib), 2, 2), 2 * gib);
    small.time.limit_seconds = hour;
    return sized(times(9, run_of(4 * gib, 3 * hour), {small}));
}

std::string without_comments(std::string_view text, std::string_view mark) {
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
        if (!line.empty() && !line.starts_with(mark)) (kept += line) += '\n';
    }
    return kept;
}

// tests/cli/snakemake.bats gives this file to the real Snakemake.
TEST(SnakemakeProfile, IsTheOneThatSnakemakeIsTestedWith) {
    JobSummary by_cpu = with_cpus(run_of(1000 * mib), 2, 1);
    by_cpu.demand.options = "--ntasks=1 --mem-per-cpu=4096M";
    const std::vector<RuleSuggestion> rules{{"align", lowered()},
                                            {"by_cpu", sized(times(9, by_cpu))},
                                            {"tight", by_input()},
                                            {"fits", unchanged()},
                                            {"brief", lowered(), 20},
                                            {"group all", lowered()},
                                            {"x\nkeep-going: \xe2\x80\xa8[", lowered()}};
    EXPECT_EQ(snakemake_profile(rules, "17"),
              read_text_file(source_path("tests/fixtures/snakemake/config.yaml")).value());
}

TEST(SnakemakeProfile, KeepsThreadsWhereMemoryWouldShrinkWithThem) {
    JobSummary job = with_cpus(run_of(1000 * mib), 2, 1);
    job.demand.options = "--ntasks=1 DefMemPerCPU=4096M";
    EXPECT_EQ(snakemake_profile({{"a", sized(times(9, job))}}, "").find("set-threads"), std::string::npos);
    // Accounting does not show how a job asked for its memory.
    const std::string either = snakemake_profile({{"a", sized(times(9, sampled(with_cpus(job, 4, 1))))}}, "");
    EXPECT_NE(either.find("a:mem_mb=1200\n"), std::string::npos);
    EXPECT_NE(either.find("a:mem_mb_per_cpu=1200\n"), std::string::npos);
    EXPECT_NE(either.find("a:retry_mem_mb_per_cpu=2048\n"), std::string::npos);
    EXPECT_TRUE(says({either}, "# a: Accounting does not show whether the jobs used --mem or --mem-per-cpu"));
}

TEST(SnakemakeProfile, ExplainsARetryWithLessForEachCpu) {
    const Suggestion wide = sized(times(9, sampled(with_cpus(run_of(3000 * mib), 16, 1))));
    EXPECT_TRUE(says({snakemake_profile({{"a", wide}}, "")}, "# a: A retry has more CPUs"));
}

TEST(EngineSettings, StayTheSameAfterARunWithThem) {
    JobSummary job = with_memory(run_of(1000 * mib), 1200 * mib);
    job.time.limit_seconds = 30 * minute;
    const std::vector<RuleSuggestion> rules{{"a", sized(times(9, job))}};
    EXPECT_TRUE(says({snakemake_profile(rules, "")},
                     "  - a:mem_mb=1200\n  - a:retry_mem_mb=2400\n  - a:runtime=30\n  - "
                     "a:retry_runtime=60\nset-threads:\n  - a=1\n"));
    for (const char* line : {"? 1200.MB : 2400.MB", "? 30.min : 60.min", "cpus = 1\n"})
        EXPECT_TRUE(says({nextflow_config(rules, "")}, line)) << line;
}

TEST(SnakemakeProfile, StartsWithTheMemoryOfTheRetryThatWorked) {
    const Suggestion grown = sized({with_memory(run_of(300 * mib, 5, JobState::out_of_memory), 300 * mib),
                                    with_memory(run_of(662 * mib), 1200 * mib)});
    EXPECT_TRUE(says({snakemake_profile({{"summ", grown}}, "")}, "summ:mem_mb=1200\n  - summ:retry_mem_mb=2400\n"));
}

TEST(SnakemakeProfile, LeavesMemoryAloneIfAnUnfinishedJobAskedForMore) {
    const JobSummary larger = with_memory(run_of(gib, 60, JobState::cancelled), 64 * gib);
    for (const auto& jobs :
         {times(9, run_of(7900 * mib), {larger}), times(1, run_of(gib, 60, JobState::failed), {larger})})
        EXPECT_FALSE(says({snakemake_profile({{"a", sized(jobs)}}, "")}, "a:mem_mb"));
}

TEST(EngineSettings, SayEachNoteOnce) {
    const Suggestion noted = sized(times(9, sampled(run_of(1000 * mib))));
    std::vector<RuleSuggestion> rules;
    rules.reserve(40);
    for (int number = 0; number < 40; ++number) rules.push_back({"STEP" + std::to_string(number), noted});
    const std::string config = nextflow_config(rules, "");
    EXPECT_TRUE(says({config}, "// 40 processes: The peaks"));
    EXPECT_EQ(config.find("The peaks"), config.rfind("The peaks"));
}

TEST(EngineSettings, GroupOnlyJobsThatAreAlike) {
    EXPECT_TRUE(says({nextflow_config({{"A", lowered(), 20}}, "")}, "        array = 20\n"));
    EXPECT_TRUE(says({nextflow_config({{"A", lowered(), 500}}, "")}, "        array = 100\n"));
    EXPECT_FALSE(says({nextflow_config({{"A", lowered()}, {"B", by_input(), 20}}, "")}, "array ="));
    EXPECT_FALSE(says({nextflow_config({{"QC", lowered(), 20}, {"SUB:QC", lowered()}}, "")}, "array ="));
    EXPECT_FALSE(says({snakemake_profile({{"a", lowered()}, {"b", by_input(), 20}}, "")}, "groups:"));
}

TEST(NextflowConfig, SetsEachRequestByTheAttempt) {
    EXPECT_EQ(without_comments(nextflow_config({{"RNA:STAR_ALIGN", lowered()}, {"TIGHT", by_input()}}, "17"), "//"),
              R"(process {
    withName: 'RNA:STAR_ALIGN' {
        memory = { task.attempt == 1 ? 1200.MB : 8192.MB * (task.attempt - 1) }
        time = { task.attempt == 1 ? 30.min : 240.min }
        cpus = { task.attempt == 1 ? 1 : 2 }
        errorStrategy = { task.attempt == 1 || task.exitStatus in (130..145) ? 'retry' : 'finish' }
        maxRetries = 2
    }
}
)");
}

TEST(NextflowConfig, MatchesAColonWhereAJobsNameHasAnUnderscore) {
    EXPECT_NE(nextflow_config({{"RNA_STAR_ALIGN", lowered()}}, "").find("withName: 'RNA[_:]STAR[_:]ALIGN' {"),
              std::string::npos);
}

TEST(NextflowConfig, DoesNotLetOneProcessesSettingReachAnother) {
    EXPECT_EQ(without_comments(nextflow_config({{"QC", lowered()}, {"SUB:QC", by_input()}}, ""), "//"), "");
    EXPECT_NE(nextflow_config({{"QC", lowered()}, {"SUB:QC", lowered()}}, "").find("'QC'"), std::string::npos);
}

TEST(EngineSettings, PutUsersTextOnlyIntoCommentsOfPlainAscii) {
    for (const std::string text : {"", "group a", "a b", "a'b", "a\nb: 1", "a\rb", "a\\u000a}", "a\xc2\x85x", "a.*",
                                   "!a", "a=1", "${a}", "1a", "-a"}) {
        Suggestion noted = lowered();
        noted.notes = {text};
        const std::string profile = snakemake_profile({{text, noted}}, text);
        const std::string config = nextflow_config({{text, noted}}, text);
        EXPECT_EQ(without_comments(profile, "#"), "{}\n") << text;
        EXPECT_EQ(without_comments(config, "//"), "") << text;
        EXPECT_EQ((profile + config).find_first_of("\r\\\x85"), std::string::npos) << text;
    }
}

}  // namespace
}  // namespace sjoule::test::requests
