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
                                            {"tight", unchanged()},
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
}

TEST(NextflowConfig, SetsEachRequestByTheAttempt) {
    EXPECT_EQ(without_comments(nextflow_config({{"RNA:STAR_ALIGN", lowered()}, {"TIGHT", unchanged()}}, "17"), "//"),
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
    EXPECT_EQ(without_comments(nextflow_config({{"QC", lowered()}, {"SUB:QC", unchanged()}}, ""), "//"), "");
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
