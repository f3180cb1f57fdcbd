#include "jobs/advice/case.hpp"

namespace sjoule::test {
namespace {

TEST(CpuAdvice, ASerialProgramIsToldToAskForOneCpu) {
    EXPECT_EQ(Case{}.cpus(16, 1.0 / 16).said(),
              "serial-code: The job kept about one of its 16 CPUs busy, as a serial program does. The idle ones cost "
              "30 core-hours and about 375 Wh. Turn on the program's threads or MPI, or ask for one CPU. In the "
              "script, replace --cpus-per-task with the line below. Do the same on any srun line that has such an "
              "option. Try:  #SBATCH --cpus-per-task=1");
    EXPECT_EQ(Case{}.cpus(16, 1.5 / 16).ids(), Ids{"cpu-low"});
}

TEST(CpuAdvice, LowUseAsksForAQuarterMoreThanWasBusy) {
    EXPECT_EQ(Case{}.cpus(32, 0.25).limit(18000).said(),
              "cpu-low: The job used 25% of its 32 CPUs. The idle ones cost 48 core-hours and about 300 Wh. Check its "
              "number of threads or tasks, or ask for fewer CPUs. In the script, replace --cpus-per-task with the line "
              "below. Do the same on any srun line that has such an option. Try:  #SBATCH --cpus-per-task=10");
    EXPECT_EQ(Case{}.cpus(32, 0.59).ids(), Ids{"cpu-low"});
    EXPECT_EQ(Case{}.cpus(32, 0.6).ids(), Ids{});
    EXPECT_EQ(Case{}.cpus(1, 0.1).ids(), Ids{});
}

TEST(CpuAdvice, WorkThatCameInBurstsKeepsMoreCpus) {
    Case job = Case{}.cpus(32, 0.25).limit(18000);
    job.facts.demand.rms_cpus = 16;
    EXPECT_EQ(job.changes(), "--cpus-per-task=20");
    // Accounting cannot tell it from steady work.
    job.accounted().facts.demand.step_tasks = 1;
    EXPECT_EQ(job.changes(), "Remove any --ntasks-per-node or --mem-per-cpu. --ntasks=1 --cpus-per-task=20 --mem=32G");
}

TEST(CpuAdvice, AShorterTimeLimitAllowsForFewerCpus) {
    EXPECT_EQ(Case{}.cpus(32, 0.25).limit(86400).changes(), "--cpus-per-task=10 | --time=05:00:00");
}

TEST(CpuAdvice, AJobKeepsEnoughCpusToEndWithinTheLimitThatItHad) {
    // At worst it has all 32 busy for 30 of its 120 minutes, and then takes 186 minutes on 10 CPUs and 154 on 15.
    Case job = Case{}.cpus(32, 0.25);
    job.partitions["main"].time_limit_seconds = 86400;
    EXPECT_EQ(job.limit(10800).changes(), "--cpus-per-task=15");
    EXPECT_EQ(job.limit(7500).changes(), "");
    EXPECT_TRUE(job.said().ends_with("With less hardware it may be slower, and need a longer time limit."));
    EXPECT_EQ(job.cpus(32, 1.0 / 32).changes(), "--cpus-per-task=1");
}

TEST(CpuAdvice, TasksThatSrunStartedAreKept) {
    EXPECT_EQ(Case{}.cpus(32, 0.25).asked("--mem=1M --ntasks=8 --cpus-per-task").changes(), "--cpus-per-task=1");
    EXPECT_EQ(Case{2}.cpus(32, 0.25).asked("--mem=1M --ntasks=16 --cpus-per-task").changes(),
              "--nodes=2 --ntasks-per-node=8 --cpus-per-task=1");
    Case ranks = Case{}.cpus(32, 1.0 / 32).asked("--mem=1M --ntasks=32 --ntasks-per-node=32");
    EXPECT_EQ(ranks.changes(), "");
    ranks.job.numbered_steps = 0;
    EXPECT_EQ(ranks.changes(), "--ntasks=1 --ntasks-per-node=1 --cpus-per-task=1");
    EXPECT_EQ(ranks.cpus(32, 0.01).changes(), "");
}

TEST(CpuAdvice, MemoryByTheCpuRisesAsTheCpusFall) {
    Case job = Case{}.cpus(16, 1.0 / 16).memory(64, 10).asked("--mem-per-cpu=4096M --ntasks=1 --cpus-per-task");
    EXPECT_EQ(job.changes(), "--cpus-per-task=1 --mem-per-cpu=12G");
    EXPECT_EQ(job.memory(64, 1).changes(), "--cpus-per-task=1");
    job.facts.demand.node_bytes.reset();
    EXPECT_EQ(job.changes(), "--cpus-per-task=1 --mem-per-cpu=64G");
}

TEST(CpuAdvice, AJobThatHeldWholeNodesMustGiveThatUp) {
    EXPECT_EQ(Case{}.cpus(16, 1.0 / 16).asked("--mem=1M --ntasks=1 --exclusive").changes(),
              "Remove any --exclusive. --cpus-per-task=1");
    Case job = Case{}.cpus(16, 1.0 / 16).memory(256, 2).asked("--mem=0M --ntasks=1 --exclusive");
    EXPECT_EQ(job.changes(), "Remove any --exclusive. --cpus-per-task=1 --mem=3G");
    // With no srun, these may be mpirun's ranks.
    job.cpus(16, 0.01).job.numbered_steps = 0;
    EXPECT_FALSE(contains(job.changes(), "--cpus-per-task"));
    EXPECT_EQ(Case{}.cpus(16, 1.0 / 16).asked("--mem=1M --ntasks=1 --mincpus").changes(),
              "Remove any --mincpus. --cpus-per-task=1");
}

TEST(CpuAdvice, HalfOfTheCpusMayBeOneThreadOnEachCore) {
    Case half = Case{}.cpus(64, 0.495).limit(18000);
    EXPECT_TRUE(half.said().starts_with(
        "cpu-half: The job kept about half of its 64 CPUs busy. That is healthy if Slurm counts two hardware threads "
        "to a core here. If not, 65 core-hours went unused. In that case, ask for half as many."));
    EXPECT_EQ(half.changes(), "--cpus-per-task=32");
    half.facts.demand.threads_per_core = 1;
    EXPECT_EQ(half.ids(), Ids{"cpu-low"});
    half.facts.demand.threads_per_core = 2;
    EXPECT_EQ(half.ids(), Ids{});
    EXPECT_EQ(half.cpus(64, 0.125).changes(), "--cpus-per-task=20");
    EXPECT_EQ(Case{}.cpus(2, 0.5).ids(), Ids{});
}

TEST(CpuAdvice, QuietCpusAreLeftAloneBesideBusyOrUnknownGpus) {
    EXPECT_EQ(Case{}.cpus(16, 1.0 / 16).gpus({0.9}).ids(), Ids{});
    EXPECT_EQ(Case{}.cpus(16, 0.2).gpus({0.9}).accounted().ids(), Ids{});
    Case unlisted = Case{}.cpus(16, 0.2).accounted();
    unlisted.job.gpu_count.reset();
    EXPECT_EQ(unlisted.ids(), Ids{"cpu-low"});
    EXPECT_EQ(unlisted.partition("main", 64, 4, 512).ids(), Ids{});
}

TEST(CpuAdvice, IdleGpusDoNotExcuseASerialProgram) {
    EXPECT_EQ(Case{}.cpus(16, 1.0 / 16).gpus({0}).ids(), (Ids{"gpu-idle", "serial-code"}));
    EXPECT_EQ(Case{}.cpus(16, 0).gpus({0}).ids(), Ids{"gpu-idle"});
}

TEST(CpuAdvice, SlurmsCpuTimeIsNotBelievedOfARunningOrKilledJob) {
    EXPECT_EQ(Case{}.cpus(16, 0.2).accounted().state("RUNNING").ids(), Ids{});
    EXPECT_EQ(Case{}.cpus(16, 0.2).accounted().state("CANCELLED").ids(), Ids{});
    EXPECT_TRUE(contains(Case{}.cpus(16, 0.2).state("RUNNING").said(), "cpu-low: So far the job used 20%"));
}

TEST(CpuAdvice, AModelsEnergyIsCalledAnEstimate) {
    Case job = Case{}.cpus(32, 0.25).accounted();
    EXPECT_TRUE(contains(job.said(), "cost 48 core-hours. "));
    job.facts.held_joules = 480'000;
    EXPECT_TRUE(contains(job.said(), "cost 48 core-hours and an estimated 100 Wh. "));
}

Case with_idle_nodes() {
    Case job = Case{4}.cpus(8, 0.25);
    for (NodeFigures& node : job.job.nodes) {
        node.used.cpu = node.name == "n1" ? CpuFigures{57600, 1} : CpuFigures{1, 0};
        node.used.energy.joules = 720'000;
        node.used.memory.peak_bytes = bytes_per_mib;
    }
    return job;
}

TEST(IdleNodes, AreNamedAndAreNotAlsoLowCpuUse) {
    EXPECT_EQ(with_idle_nodes().said(),
              "idle-nodes: The job did no work on 3 of its 4 nodes (n[2-4]). They cost 600 Wh. Start the work on every "
              "node with srun, or ask for 1 node and its share of the tasks. Remove any --nodelist from the script. In "
              "the script, replace --nodes with the "
              "line below. Do the same on any srun line that has such an option. Try:  #SBATCH --nodes=1");
}

TEST(IdleNodes, TheirTasksAndGpusGoWithThem) {
    Case job = with_idle_nodes().gpus({0, 0}).asked("--mem=1M --ntasks=32 --gpus=8");
    for (const std::size_t gpu : {0U, 1U}) job.job.gpus.at(gpu).utilization = 0.9;
    for (const std::size_t gpu : {0U, 1U}) job.job.gpus.at(gpu).mean_watts = 300;
    EXPECT_EQ(job.changes(), "--nodes=1 --ntasks=8 --gpus=2");
}

TEST(IdleNodes, ANodeThatHoldsDataIsNotIdle) {
    Case job = with_idle_nodes();
    for (NodeFigures& node : job.job.nodes) node.used.memory.peak_bytes = 20 * gib;
    EXPECT_EQ(job.ids(), Ids{"cpu-low"});
}

TEST(IdleNodes, ANodeWhoseGpuWorksIsNotIdle) {
    EXPECT_EQ(with_idle_nodes().gpus({0.9}).ids(), Ids{});
    Case job = with_idle_nodes().gpus({0});
    job.job.gpus.front().utilization = 0.9;
    job.job.gpus.front().mean_watts = 300;
    EXPECT_EQ(job.ids(), Ids{"idle-nodes"});
}

TEST(IdleNodes, OneBusyCpuOfManyIsWork) {
    EXPECT_EQ(Case{2}.cpus(256, 1.0 / 256).ids(), Ids{"cpu-low"});
    Case job = with_idle_nodes();
    for (NodeFigures& node : job.job.nodes) node.used.cpu = {7200, node.name == "n1" ? 1 : 0.004};
    EXPECT_EQ(job.ids(), Ids{"cpu-low"});
}

Case without_srun() {
    Case job = Case{20}.cpus(4, 0.05).accounted();
    job.job.numbered_steps = 0;
    job.job.gpu_count.reset();
    job.job.state.reset();
    return job;
}

TEST(IdleNodes, WithoutSrunTheyMayHaveRunWorkThatSlurmDidNotSee) {
    EXPECT_EQ(
        without_srun().said(),
        "idle-nodes: The job has no srun step, so 19 of its 20 nodes were idle or ran work that Slurm did not see. If "
        "idle, they cost 152 core-hours. If they were idle, start the work on every node with srun, or ask for 1 node "
        "and its share of the tasks. Remove any --nodelist from the script. In the script, replace --nodes with the "
        "line below. Try:  #SBATCH --nodes=1");
    EXPECT_EQ(without_srun().cpus(4, 0.2).ids(), Ids{});
    Case unlisted = without_srun();
    unlisted.job.numbered_steps.reset();
    EXPECT_EQ(unlisted.ids(), Ids{"cpu-low"});
}

TEST(IdleNodes, ANodeThatRanNoStepCountsAndOneThatDidNotAnswerDoesNot) {
    Case job = Case{2}.cpus(8, 0.5);
    job.job.numbered_steps = 0;
    job.job.missing = {{"n2", notes::ran_no_step()}};
    EXPECT_TRUE(contains(job.said(), "1 of its 2 nodes was idle or ran work"));
    job.job.missing = {{"n2", notes::no_answer()}};
    EXPECT_EQ(job.ids(), Ids{});
}

}  // namespace
}  // namespace sjoule::test
