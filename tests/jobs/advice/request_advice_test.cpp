#include "jobs/advice/case.hpp"

namespace sjoule::test {
namespace {

TEST(MemoryAdvice, MemoryFarAboveUseIsCutToAFifthOverThePeak) {
    EXPECT_EQ(Case{2}.memory(240, 29).asked("--mem=245760M").said(),
              "memory-unused: The job needed at most 29 GiB on its fullest node and held 240 GiB a node. That kept at "
              "least 844 GiB-hours from other jobs. In the script, replace --mem with the line below. Do the same on "
              "any srun line that has such an option. Try:  #SBATCH --mem=36G");
    EXPECT_EQ(Case{}.memory(100, 34).ids(), Ids{"memory-unused"});
    EXPECT_EQ(Case{}.memory(100, 35).ids(), Ids{});
    EXPECT_EQ(Case{}.memory(3, 1).ids(), Ids{});
}

TEST(MemoryAdvice, ItRestsOnTheBoundAndNeverOnThePeak) {
    Case job = Case{}.memory(100, 2);
    job.facts.demand.node_bytes = 20 * gib;
    EXPECT_EQ(job.changes(), "--mem=24G");
    job.facts.demand.node_bytes.reset();
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(MemoryAdvice, ItSpeaksInTheOptionThatTheJobUsed) {
    Case job = Case{}.memory(64, 5);
    EXPECT_EQ(job.asked("--mem-per-cpu=8192M --ntasks=8").changes(), "--mem-per-cpu=800M");
    EXPECT_TRUE(contains(job.asked("DefMemPerCPU=8192M --ntasks=8").said(), "Add the line below to the script."));
    EXPECT_EQ(job.asked("").changes(), "Remove any --mem-per-cpu. --mem=6G");
    EXPECT_EQ(job.gpus({0.9, 0.9}).asked("--mem-per-gpu=32768M --ntasks=8 --gpus=2").changes(), "--mem-per-gpu=3100M");
}

TEST(MemoryAdvice, MemoryByTheCpuIsEnoughForAStepThatHadFewOfThem) {
    Case job = Case{}.memory(64, 5).asked("--mem-per-cpu=8192M --ntasks=8");
    job.facts.demand.memory_share = 0.5;
    EXPECT_EQ(job.changes(), "--mem-per-cpu=5G");
    job.facts.demand.memory_share = 0.9;
    EXPECT_EQ(job.changes(), "");
}

TEST(MemoryAdvice, StepsThatShareTheJobsMemoryMustEachBeLoweredFirst) {
    Case job = Case{}.memory(64, 5);
    job.job.numbered_steps = 2;
    job.job.steps = {{"0", noon, 3000, {}, {}, {}}, {"1", noon, 3000, {}, {}, {}}};
    EXPECT_TRUE(job.said().ends_with("Lower --mem on each srun line, and then ask for their sum."));
}

TEST(MemoryAdvice, MoreForTheJobDoesNotHelpAStepThatMetItsOwnLimit) {
    Case job = Case{}.memory(16, 1).state("OUT_OF_MEMORY");
    EXPECT_TRUE(contains(job.said(), "A process ran out of memory, though the job used at most 1 GiB of its 16 GiB."));
    EXPECT_EQ(job.changes(), "");
    EXPECT_EQ(job.asked("--mem-per-cpu=2048M --ntasks=8").changes(), "--mem-per-cpu=3100M");
}

TEST(MemoryAdvice, ASessionHasNoScript) {
    Case job = Case{}.memory(64, 5);
    job.facts.demand.is_batch = false;
    EXPECT_TRUE(
        job.said().ends_with("In the salloc or srun command, replace --mem with the options below. Try:  --mem=6G"));
}

TEST(MemoryAdvice, SlurmsPeakIsHedgedAndZeroIsAMissedSample) {
    EXPECT_TRUE(contains(Case{}.memory(100, 10).accounted().said(), "Slurm's samples can miss a brief peak"));
    EXPECT_EQ(Case{}.memory(100, 0).accounted().ids(), Ids{});
}

TEST(MemoryAdvice, SlurmsPeakIsNotBelievedOfStepsThatRanSideBySide) {
    Case job = Case{}.memory(100, 10).accounted();
    job.job.numbered_steps = 2;
    EXPECT_EQ(job.ids(), Ids{});
    job.job.steps = {{"0", noon, 3000, {}, {}, {}}, {"1", noon + 3000s, 3000, {}, {}, {}}};
    EXPECT_EQ(job.ids(), Ids{"memory-unused"});
    job.job.steps.back().start = noon + 60s;
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(MemoryAdvice, AnArrayTaskDoesNotSpeakForTheOthers) {
    Case job = Case{}.memory(100, 10);
    job.job.id = parse_job_id("7_3");
    EXPECT_TRUE(job.said().ends_with("Other tasks may need more, so use sjoule advise to size the array."));
    EXPECT_EQ(job.memory(100, 100).state("OUT_OF_MEMORY").changes(), "--mem=152G");
}

TEST(MemoryAdvice, RunningOutAsksForHalfAsMuchAgain) {
    EXPECT_EQ(Case{}.memory(32, 32).state("OUT_OF_MEMORY").said(),
              "out-of-memory: The job ran out of memory, with 32 GiB. The run took 16 core-hours and 1 kWh. How much "
              "it needs is unknown, so raise the request in steps. In the script, replace --mem with the line below. "
              "Do the same on any srun line that has such an option. Try:  #SBATCH --mem=48G");
    Case survivor = Case{}.memory(32, 32).limit(86400);
    survivor.job.used.memory.oom_kills = 1;
    EXPECT_TRUE(contains(survivor.said(), "out-of-memory: Part of the job ran out of memory"));
}

TEST(MemoryAdvice, MoreMemoryIsSoughtWhereNodesHaveIt) {
    Case job = Case{}.memory(200, 200).state("OUT_OF_MEMORY").partition("main", 64, 0, 250);
    EXPECT_TRUE(job.said().ends_with("#SBATCH --mem=250G"));
    EXPECT_TRUE(
        job.partition("large", 64, 0, 1000).said().ends_with("#SBATCH --partition=large --mem=304G --time=03:00:00"));
    job.facts.asked_all_memory = true;
    job.partitions.clear();
    EXPECT_TRUE(job.said().ends_with("or a smaller problem."));
    Case all = Case{2}.memory(32, 32).state("OUT_OF_MEMORY");
    all.facts.asked_all_memory = true;
    EXPECT_EQ(all.asked("--mem=0M --ntasks=16 --ntasks-per-node=8").changes(),
              "--nodes=4 --ntasks=16 --ntasks-per-node=4");
}

Case mem_zero(std::int64_t peak_gib) {
    Case job = Case{}.memory(256, peak_gib);
    job.facts.asked_all_memory = true;
    return job;
}

TEST(MemZero, IsNotAlsoMemoryFarAboveUse) {
    EXPECT_EQ(
        mem_zero(10).said(),
        "mem-zero: --mem=0 takes all of a node's memory, so that no other job can use its free CPUs. This job needed "
        "at most 10 GiB and held 256 GiB. That kept 492 GiB-hours from other jobs. In the script, replace --mem with "
        "the line below. Do the same on any srun line that has such an option. Try:  #SBATCH --mem=12G");
    EXPECT_TRUE(mem_zero(0).said().ends_with("Find out how much it needs, and ask for that."));
    EXPECT_TRUE(contains(mem_zero(10).asked("DefMemPerNode=0M").said(), "Here, a job with no --mem takes all"));
}

TEST(MemZero, IsFineForAJobThatFillsTheMemoryOrTheNode) {
    EXPECT_EQ(mem_zero(128).ids(), Ids{});
    EXPECT_EQ(mem_zero(10).partition("main", 8, 0, 256).ids(), Ids{});
    EXPECT_EQ(mem_zero(10).partition("main", 64, 0, 256).ids(), Ids{"mem-zero"});
    EXPECT_EQ(mem_zero(10).state("FAILED").ids(), Ids{});
}

TEST(TimeAdvice, ALimitFarAboveUseIsCut) {
    EXPECT_EQ(Case{}.limit(86400).said(),
              "time-unused: The job asked for 24h and took 2h. A job with a long limit waits longer in the queue. In "
              "the script, replace --time with the line below. Try:  #SBATCH --time=03:00:00");
    EXPECT_EQ(Case{}.limit(86400).asked("--mem=1M --time-min=600").changes(), "Remove --time-min. --time=03:00:00");
    EXPECT_EQ(Case{}.limit(36000).ids(), Ids{});
}

TEST(TimeAdvice, ATimeoutDoublesTheLimitAsFarAsThePartitionAllows) {
    Case job = Case{}.limit(7200).state("TIMEOUT");
    EXPECT_EQ(job.said(),
              "timeout: The job was stopped at its time limit of 2h. The run took 16 core-hours and 1 kWh. Unless it "
              "carries on from a checkpoint, give it longer. In the script, replace --time with the line below. Try:  "
              "#SBATCH --time=04:00:00");
    job.partitions["main"].time_limit_seconds = 9000;
    EXPECT_TRUE(job.said().ends_with("--time=02:30:00"));
    job.partitions["main"].time_limit_seconds = 7200;
    EXPECT_TRUE(job.said().ends_with("Slurm's --signal can tell it when to save."));
    EXPECT_TRUE(Case{}.limit(86400).state("TIMEOUT").said().ends_with("--time=2-00:00:00"));
    EXPECT_TRUE(contains(Case{}.cpus(1, 0).state("TIMEOUT").said(), "did not hang"));
}

TEST(TimeAdvice, BeforeSlurmsVerdictTheOutcomeServes) {
    Case job = Case{}.limit(7200);
    job.job.state.reset();
    job.job.outcome = Outcome{Outcome::signalled, 15};
    EXPECT_EQ(job.ids(), Ids{"timeout"});
    EXPECT_EQ(job.limit(86400).ids(), Ids{});
    job.job.outcome = success;
    EXPECT_EQ(job.ids(), Ids{"time-unused"});
}

TEST(StepAdvice, HundredsOfShortStepsAreTooMany) {
    Case job;
    job.job.numbered_steps = 4000;
    EXPECT_EQ(job.said(),
              "many-steps: The job started 4,000 steps with srun in 2h. Slurm schedules and records each one, and so "
              "many slow it for everyone. Run programs that need no MPI without srun, or list them for GNU Parallel. "
              "Try:  parallel -j 8 < tasks.txt");
    job.job.numbered_steps = 99;
    EXPECT_EQ(job.ids(), Ids{});
    job.job.numbered_steps = 100;
    EXPECT_EQ(job.ids(), Ids{"many-steps"});
    job.job.elapsed_seconds = 100 * 3600;
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(PlacementAdvice, CpusOnMoreNodesThanTheyNeedArePackedIfTheirMemoryFits) {
    EXPECT_TRUE(contains(Case{4}.partition("main", 64, 0, 256).said(),
                         "cpus-spread: The job spread 32 CPUs over 4 nodes that have 64 each."));
    Case job = Case{4}.asked("--mem=32768M --ntasks=32");
    EXPECT_EQ(job.partition("main", 64, 0, 256).changes(), "--nodes=1 --ntasks=32 --mem=116G");
    EXPECT_EQ(job.partition("main", 64, 0, 64).changes(), "--nodes=2 --ntasks=32 --ntasks-per-node=16 --mem=60G");
    EXPECT_EQ(Case{4}.partition("main", 64, 0, 32).ids(), Ids{});
    EXPECT_EQ(Case{4}.partition("main", 10, 0, 256).ids(), Ids{});
}

TEST(PlacementAdvice, AJobWithNoGpuLeavesTheGpuPartitionIfThereIsAnother) {
    Case job = Case{}.partition("main", 64, 4, 512);
    EXPECT_EQ(job.ids(), Ids{});
    EXPECT_EQ(job.partition("debug", 64, 0, 256).partition("tiny", 4, 0, 256).partition("a;b", 64, 0, 64).ids(), Ids{});
    EXPECT_EQ(job.partition("cpu", 64, 0, 256).said(),
              "gpu-partition: The job asked for no GPU on main, a partition for GPU jobs. It took 16 core-hours there, "
              "which can leave GPUs with no CPUs to drive them. Put the line below in the script, to replace any "
              "options of the same names. Try:  #SBATCH --partition=cpu --time=03:00:00");
    job.job.gpu_count.reset();
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(PlacementAdvice, ASmallJobLeavesTheLargeMemoryPartition) {
    Case job = Case{}.memory(1000, 50).partition("main", 64, 0, 2000).partition("cpu", 64, 0, 256);
    EXPECT_EQ(job.said(),
              "memory-partition: The job ran on main, a partition for large memory, and needed at most 50 GiB. It took "
              "16 core-hours from jobs that fit nowhere else. The nodes of cpu would hold it. Put the line below in "
              "the script, to replace any options of the same names. Do the same on any srun line that has such an "
              "option. Try:  #SBATCH --partition=cpu --mem=60G --time=03:00:00");
    job.partitions["cpu"].time_limit_seconds = 3600;
    EXPECT_EQ(job.ids(), Ids{"memory-unused"});
    EXPECT_EQ(Case{}.memory(1000, 500).partition("main", 64, 0, 2000).partition("cpu", 64, 0, 256).ids(), Ids{});
    EXPECT_EQ(Case{}.partition("main", 64, 0, 512).partition("old", 64, 0, 128).ids(), Ids{});
}

}  // namespace
}  // namespace sjoule::test
