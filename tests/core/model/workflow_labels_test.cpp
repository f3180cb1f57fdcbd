#include "core/model/workflow_labels.hpp"

#include <gtest/gtest.h>

namespace sjoule::test {
namespace {

constexpr const char* run_uuid = "0b9f3c1e-52aa-4d0e-9c41-7f2d6e8a1b35";

TEST(WorkflowLabels, SnakemakesScriptGivesTheRuleAndTheRunEvenIfTheJobIsRenamed) {
    const auto queued =
        workflow_labels_of({.name = "mine", .command = "/p/.snakemake/tmp.k_3x9/snakejob.bwa_mem.12.sh"});
    EXPECT_EQ(queued.engine, Engine::snakemake);
    EXPECT_EQ(queued.rule, "bwa_mem");
    const auto accounted = workflow_labels_of({.command = "sbatch --mem=1 /p/.snakemake/tmp.k_3x9/snakejob.sort.3.sh"});
    ASSERT_TRUE(accounted.run_hash);
    EXPECT_EQ(accounted.run_hash, queued.run_hash);
    EXPECT_NE(workflow_labels_of({.command = "/p/.snakemake/tmp.other/snakejob.sort.3.sh"}).run_hash, queued.run_hash);
    EXPECT_EQ(workflow_labels_of({.name = "snakejob.sort.3.sh"}), (WorkflowLabels{Engine::snakemake, "sort", {}, {}}));
    EXPECT_EQ(workflow_labels_of({.name = "snakejob_bwa_mem_3"}).rule, "bwa_mem");
}

TEST(WorkflowLabels, SnakemakesPluginGivesTheRuleWithoutItsWildcards) {
    const auto labels = workflow_labels_of({.name = run_uuid, .comment = "rule_map_reads_wildcards_patient_7"});
    EXPECT_EQ(labels.rule, "map_reads");
    const std::string prefixed = std::string{"lab_"} + run_uuid;
    const auto from_log = workflow_labels_of(
        {.name = prefixed, .command = "sbatch --output '/p/.snakemake/slurm_logs/rule_map_reads/patient_7/%j.log'"});
    EXPECT_EQ(from_log, labels);
    EXPECT_EQ(
        workflow_labels_of({.name = run_uuid, .comment = "rule_g_a_b", .output_file = "/slurm_logs/group_g_a_b/%j.log"})
            .rule,
        "group g_a_b");
}

TEST(WorkflowLabels, NextflowsTasksShareTheirWorkFolderAndLoseTheirTags) {
    const auto first = workflow_labels_of(
        {.name = "nf-RNASEQ_STAR_ALIGN_(a.fastq_(2))", .folder = "/s/work/0a/0123456789abcdef0123456789abcd"});
    EXPECT_EQ(first, (WorkflowLabels{Engine::nextflow, "RNASEQ_STAR_ALIGN", {}, hash_of_folder("/s/work/")}));
    EXPECT_EQ(spelled_as_nextflow_job("RNASEQ:STAR (a=1/b)"), "RNASEQ_STAR_(a_1_b)");
}

TEST(WorkflowLabels, SubmititIsKnownByItsNameItsWckeyOrItsScript) {
    for (const JobTexts& texts : {JobTexts{.name = "submitit"}, JobTexts{.name = "sweep", .wckey = "submitit"},
                                  JobTexts{.name = "sweep", .command = "/logs/.submission_file_9f2c.sh"}})
        EXPECT_EQ(workflow_labels_of(texts).engine, Engine::submitit);
}

TEST(WorkflowLabels, OtherJobsKeepNothingButTheHashOfTheirFolder) {
    const std::string with_uuid = std::string{"cromwell_"} + run_uuid;
    for (const std::string_view name :
         {"nf-launcher", "snakejob.sh", "snakejob..1.sh", "train", "", with_uuid.c_str()}) {
        const auto labels = workflow_labels_of({.name = name, .comment = "secret", .folder = "/home/ada"});
        EXPECT_EQ(labels, (WorkflowLabels{{}, "", {}, hash_of_folder("/home/ada")})) << name;
    }
    EXPECT_EQ(workflow_labels_of({.name = "train", .comment = "rule_of_thumb"}).rule, "");
}

// FNV-1a's published value for this text is 0xbf9cf968.
TEST(WorkflowLabels, TheHashOfAFolderNeverChanges) { EXPECT_EQ(hash_of_folder("foobar"), 0xbf9cf968U >> 1U); }

}  // namespace
}  // namespace sjoule::test
