#include "jobs/requests/batch_script.hpp"

#include <gtest/gtest.h>

#include <random>

#include "jobs/requests/runs.hpp"
#include "jobs/requests/script_diff.hpp"

namespace sjoule::test::requests {
namespace {

BatchScript script_with(const std::string& lines) { return parse_batch_script("#!/bin/bash\n" + lines + "\n").value(); }

std::string refusal_of(const std::string& text) {
    const auto script = parse_batch_script(text);
    return script ? "accepted" : script.error().message;
}

TEST(BatchScript, ReadsEverySpellingOfAnOption) {
    for (const std::string words :
         {"--time=90", "--time 90", "-t90", "-t 1:30:00", "-Ht 90", "--time=\"89:01\"", "'--time=0-1:30'", "-t 5 -t 90",
          "-t 90 # -t 5", "-t 90#5", "--comment '-t 5' -t 90", "-o -t5 -t90", "-t\n#SBATCH 90",
          "--requeue --mail-type END --time=90", "--time-min=5 -k -t90"}) {
        EXPECT_EQ(script_with("#SBATCH " + words).request.seconds, 90 * minute) << words;
    }
    EXPECT_EQ(script_with("#SBATCH --job 'my job'").value_of("--job-name"), "my job");
    EXPECT_EQ(script_with("#SBATCH -J a\\ \\#1").value_of("--job-name"), "a #1");
    EXPECT_EQ(script_with("#SBATCH -t UNLIMITED").request.seconds, 0);
}

TEST(BatchScript, ReadsMemoryInSlurmsUnits) {
    for (const std::string value : {"2048", "2048M", "2g", "2GB", "2GiB", "2097152k"})
        EXPECT_EQ(script_with("#SBATCH --mem=" + value).request.memory_bytes, 2 * gib) << value;
}

TEST(BatchScript, WorksOutTheSize) {
    const ScriptRequest spread = script_with("#SBATCH -N 2-4 --tasks-per-node=3 -c2 --gres=tmp:9,gpu:a100:2").request;
    EXPECT_EQ(spread.least_nodes, 2);
    EXPECT_EQ(spread.most_nodes, 4);
    EXPECT_EQ(spread.cpus_on(2), 12);
    EXPECT_EQ(spread.gpus_on(2), 4);
    EXPECT_EQ(script_with("#SBATCH -G a100:2 --cpus-per-gpu=6").request.cpus_on(1), 12);
}

TEST(BatchScript, SkipsTheLinesThatSbatchSkips) {
    const BatchScript script =
        script_with("\n  # text\n##SBATCH -t 1\n# SBATCH -t 2\n#SBATCH -c 2\n #SBATCH -t 3\nls\n#SBATCH -t 4");
    EXPECT_FALSE(script.request.seconds);
    EXPECT_EQ(script.request.cpus_per_task, 2);
    EXPECT_EQ(script.ignored_directive_line, 7);
}

TEST(BatchScript, FindsAStepThatAsksForItsOwnSize) {
    EXPECT_EQ(script_with("ls\nsrun \\\n  --mem=4G a").sized_step_line, 3);
    EXPECT_EQ(script_with("time srun -c 8 a").sized_step_line, 2);
    EXPECT_FALSE(script_with("# srun -c 8 a\nsort -n b\nsrun -c $SLURM_CPUS_PER_TASK a").sized_step_line);
}

TEST(BatchScript, NamesTheLineAndTheCauseOfARefusal) {
    const std::array<std::pair<std::string, std::string>, 9> cases{
        {{"--mem=1.5G", "line 2: '1.5G' is not a value for --mem"},
         {"--mem=99999999999999T", "is not a value"},
         {"-t 2h", "'2h' is not a value for --time"},
         {"-c 0", "is not a value"},
         {"-J 'a", "a quote is not closed"},
         {"-t", "-t has no value"},
         {"time=5", "'time=5' is not an option"},
         {"--mem=1G --mem-per-cpu=1G", "Remove one of them"},
         {"hetjob", "heterogeneous"}}};
    for (const auto& [words, message] : cases)
        EXPECT_TRUE(says({refusal_of("#!/bin/sh\n#SBATCH " + words)}, message)) << words;
    EXPECT_TRUE(says({refusal_of("")}, "not a batch script"));
    EXPECT_TRUE(says({refusal_of("#!/bin/sh\n#PBS -l mem=1gb\n")}, "#PBS"));
}

TEST(ScriptDiff, ChangesOnlyTheValues) {
    EXPECT_EQ(
        script_diff(script_with("#SBATCH -t1-0 --mem \"64G\"  # Why\nls"),
                    {{"--time", "1-0", "02:00:00"}, {"--mem", "64G", "2G"}, {"--cpus-per-task", {}, "2"}}, "a b.sh"),
        "--- a b.sh\t\n+++ a b.sh\t\n@@ -1,3 +1,4 @@\n #!/bin/bash\n-#SBATCH -t1-0 --mem \"64G\"  # Why\n"
        "+#SBATCH -t02:00:00 --mem 2G  # Why\n+#SBATCH --cpus-per-task=2\n ls\n");
}

TEST(ScriptDiff, GivesALineThatReadsBackForAnyWords) {
    constexpr std::array pieces{" ",  " ", " ",  "-t", "--time", "=", "5",  "7",
                                "\"", "'", "\\", "#",  "-J",     "x", "-H", "\t"};
    int edited = 0;
    for (std::uint32_t seed = 0; seed < 20000; ++seed) {
        std::mt19937 random{seed};
        std::string text = "#!/bin/sh\n#SBATCH ";
        for (auto left = random() % 8; left > 0; --left) text += pieces.at(random() % pieces.size());
        const auto script = parse_batch_script(text + '\n');
        if (!script || !script->request.seconds) continue;
        const std::string diff = script_diff(*script, {{"--time", {}, "99"}}, "a");
        const BatchScript after = script_with(diff.substr(diff.rfind("\n+") + 2));
        EXPECT_EQ(after.request.seconds, 99 * minute) << text;
        EXPECT_EQ(after.value_of("--job-name"), script->value_of("--job-name")) << text;
        ++edited;
    }
    EXPECT_GT(edited, 50);
}

}  // namespace
}  // namespace sjoule::test::requests
