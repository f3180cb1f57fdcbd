#include "jobs/advice/case.hpp"

namespace sjoule::test {
namespace {

constexpr std::string_view by_gres = "--mem=1M --ntasks=1 --cpus-per-task --gres=gpu:4";

TEST(GpuAdvice, GpusThatDidNothingAreGivenUp) {
    Case job = Case{}.gpus({0, 0}).asked("--mem=1M --ntasks=1 --cpus-per-task --gpus=2");
    EXPECT_EQ(job.said(),
              "gpu-idle: The job did no work on its 2 GPUs. That cost 4 GPU-hours and 200 Wh. Check that the program "
              "is built for GPUs and told to use them, or run it without. Remove --gpus from the script. Do the same "
              "on any srun line that has such an option.");
    job.partition("main", 64, 4, 512).partition("cpu", 64, 0, 256).job.used.energy.quality = Quality::estimated;
    EXPECT_TRUE(contains(job.said(), "and an estimated 200 Wh."));
    EXPECT_EQ(job.changes(), "Remove --gpus. --partition=cpu --time=03:00:00");
    EXPECT_EQ(Case{}.gpus({0.02}).ids(), Ids{"gpu-low"});
}

TEST(GpuAdvice, WhatWasAskedForByTheGpuOutlivesTheGpus) {
    Case job = Case{}.gpus({0, 0}).asked("--mem-per-gpu=16384M --ntasks=1 --gres=gpu:2,scratch:50 --cpus-per-gpu=4");
    EXPECT_EQ(
        job.changes(),
        "Remove any --cpus-per-gpu, --mem-per-gpu or --gpus-per-node. --cpus-per-task=8 --gres=scratch:50 --mem=32G");
}

TEST(GpuAdvice, GpusThatCameWithAWholeNodeGoOnlyWithThePartition) {
    Case job = Case{}.gpus({0, 0}).asked("--mem=1M --ntasks=1 --exclusive");
    EXPECT_TRUE(
        job.said().ends_with("It asked for no GPU, but a whole node comes with them. Use nodes that have none."));
    EXPECT_EQ(job.partition("main", 64, 4, 512).partition("cpu", 64, 0, 256).changes(),
              "--partition=cpu --time=03:00:00");
}

TEST(GpuAdvice, AGpuThatTheProgramOpenedIsNotTakenAway) {
    Case job = Case{}.gpus({0}).asked(by_gres);
    EXPECT_EQ(job.changes(), "Remove any --gres=gpu or --gpus-per-node.");
    job.facts.demand.gpu_bytes = gib / 2;
    EXPECT_EQ(job.changes(), "");
    EXPECT_TRUE(contains(job.said(), "may not start without a GPU"));
}

TEST(GpuAdvice, AGpuAtItsIdleWattsIsIdleThoughItReadsAsBusy) {
    Case job = Case{}.gpus({1});
    GpuFigures& gpu = job.job.gpus.front();
    gpu.mean_watts = 54;
    EXPECT_TRUE(contains(job.said(),
                         "gpu-idle: The job did next to no work on its GPU. The power shows it: 54 W a GPU, where idle "
                         "is 50 W (a waiting kernel reads as busy)."));
    gpu.mean_watts = 56;
    EXPECT_EQ(job.ids(), Ids{});
    gpu.mean_watts = 0;
    EXPECT_EQ(job.ids(), Ids{});
    gpu.mean_watts = 54;
    gpu.limit_watts = 70;
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(GpuAdvice, ZeroPercentIsNotBelievedOfAGpuAtFullPower) {
    Case job = Case{}.gpus({0});
    job.job.gpus.front().mean_watts = 300;
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(GpuAdvice, ASlicesWattsProveNothing) {
    Case job = Case{}.gpus({0});
    job.job.gpus.front().share = 1.0 / 7;
    EXPECT_TRUE(contains(job.said(), "no work on its GPU slice. That cost 2 slice-hours"));
    job.job.gpus.front().utilization.reset();
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(GpuAdvice, SomeIdleGpusAreNamed) {
    EXPECT_TRUE(Case{}
                    .gpus({0.9, 0.9, 0, 0})
                    .said()
                    .starts_with("some-gpus-idle: The job did no work on 2 of its 4 GPUs (n1: 2, 3). That cost 4 "
                                 "GPU-hours and 200 Wh. Start a task for each GPU, or ask for fewer."));
    EXPECT_TRUE(contains(Case{}.gpus({0, 0.9}).said(), "have the program use the first ones"));
    EXPECT_EQ(Case{}.gpus({0.9, 0.9, 0.05, 0.05}).ids(), Ids{});
}

TEST(GpuAdvice, FewerGpusAreAskedForInTheJobsOwnOption) {
    Case job = Case{}.gpus({0.9, 0.9, 0, 0});
    EXPECT_EQ(job.asked(by_gres).changes(), "Remove any --gpus-per-node. --gres=gpu:2");
    EXPECT_EQ(job.asked("--mem=1M --ntasks=8 --gpus=a100:4").changes(), "--gpus=a100:2");
    EXPECT_EQ(job.asked("--mem=1M --ntasks=2 --cpus-per-task --gpus-per-task=2").changes(), "--gpus-per-task=1");
    EXPECT_EQ(job.asked("--mem=1M --ntasks=4 --cpus-per-task --gpus-per-task=1").changes(), "");
    EXPECT_EQ(job.asked("--mem=1M --ntasks=8 --gres=gpu:a100:2,gpu:t4:2").changes(), "");
    EXPECT_EQ(job.asked("--mem-per-gpu=8192M --ntasks=1 --gpus=4 --cpus-per-gpu=2").changes(),
              "--cpus-per-gpu=4 --gpus=2 --mem-per-gpu=16G");
    EXPECT_EQ(job.asked("--mem=1M --ntasks=8 --gpus=4 --ntasks-per-gpu=2").changes(),
              "Remove --ntasks-per-gpu. --ntasks=8 --gpus=2");
}

TEST(GpuAdvice, EachNodeKeepsAsManyGpusAsWorkedOnTheBusiest) {
    EXPECT_EQ(Case{2}.gpus({0.9, 0}).asked("--mem=1M --ntasks=16 --gpus=4").changes(), "--nodes=2 --gpus=2");
    Case job = Case{2}.gpus({0.9, 0.9}).asked("--mem=1M --ntasks=16 --gpus=4");
    job.job.gpus.back().utilization = 0;
    job.job.gpus.back().mean_watts = 50;
    EXPECT_EQ(job.ids(), Ids{"some-gpus-idle"});
    EXPECT_EQ(job.changes(), "");
}

TEST(GpuAdvice, NoLineTradesASliceForAWholeGpu) {
    Case job = Case{}.gpus({0.9, 0}).asked("");
    for (GpuFigures& gpu : job.job.gpus) gpu.share = 1.0 / 7;
    EXPECT_EQ(job.changes(), "");
    EXPECT_TRUE(job.asked("--mem=1M --ntasks=8 --gres=gpu:1g.10gb:2").changes().ends_with(" --gres=gpu:1g.10gb:1"));
}

TEST(GpuAdvice, LowUseOfSeveralHalvesThemIfTheWorkFitsInTheirMemory) {
    Case job = Case{}.gpus({0.2, 0.2, 0.2, 0.2}).asked(by_gres);
    EXPECT_EQ(job.said(),
              "gpu-low: The job kept its 4 GPUs busy 20% of the time. The waiting cost 6.4 GPU-hours and about 320 Wh. "
              "Find what they wait for, or ask for fewer if the work fits in their memory.");
    job.facts.demand.gpu_bytes = 4 * gib;
    EXPECT_EQ(job.changes(), "Remove any --gpus-per-node. --gres=gpu:2");
    EXPECT_EQ(Case{}.gpus({0.25, 0.25}).ids(), Ids{});
}

TEST(GpuAdvice, OneGpuBesideSaturatedCpusGetsMoreCpus) {
    EXPECT_EQ(Case{}.cpus(2, 0.99).gpus({0.2}).changes(), "--cpus-per-task=4");
    EXPECT_EQ(Case{}.cpus(2, 0.4).gpus({0.2}).changes(), "");
}

TEST(GpuAdvice, ALargeModelWithLittleToDoIsTooLarge) {
    Case job = Case{}.gpus({0.1});
    job.facts.demand.gpu_bytes = 3 * gib;
    EXPECT_TRUE(contains(job.said(),
                         "gpu-too-large: The job kept its GPU busy 10% of the time and needed 3 GiB of the GPU's "
                         "memory, so this model is larger than the work."));
    job.job.gpus.front().model = "Tesla T4";
    EXPECT_EQ(job.ids(), Ids{"gpu-low"});
    EXPECT_EQ(Case{}.gpus({0.1}).ids(), Ids{"gpu-low"});
}

TEST(GpuAdvice, SlurmsHighWaterMarkShowsOnlyIdleness) {
    Case job = Case{}.gpus({0}).accounted();
    EXPECT_EQ(job.ids(), Ids{});
    job.facts.gpu_peak_utilization = 0;
    EXPECT_TRUE(contains(job.said(), "gpu-idle: The job's use of its GPU peaked at 0%. That cost 2 GPU-hours. "));
    job.facts.gpu_peak_utilization = 0.2;
    EXPECT_TRUE(contains(job.said(), "gpu-low: The job's use of its GPU peaked at 20%. At least 1.6 GPU-hours"));
    job.facts.gpu_peak_utilization = 0;
    job.facts.gpu_type = "h200_4g.71gb";
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(GpuAdvice, GpusWithoutReadingsAreNotIdle) {
    Case job = Case{}.gpus({0});
    job.job.gpu_count = 2;
    EXPECT_EQ(job.ids(), Ids{});
}

TEST(GpuAdvice, GpusOnMoreNodesThanTheyNeedArePacked) {
    Case job = Case{4}.gpus({0.9}).partition("main", 64, 4, 512).asked("--mem=1M --ntasks=4 --gpus-per-task=1");
    EXPECT_TRUE(job.said().starts_with(
        "gpus-spread: The job spread 4 GPUs over 4 nodes that have 4 each. That slows its communication, and keeps "
        "jobs that need whole nodes waiting. The same tasks would fit on 1 node, if each of them chooses a GPU"));
    EXPECT_EQ(job.changes(), "--nodes=1 --ntasks=4 --gpus-per-task=1 --mem=116G");
    EXPECT_EQ(Case{2}.gpus({0.9, 0.9, 0.9}).partition("main", 64, 4, 512).ids(), Ids{});
    EXPECT_EQ(Case{2}.gpus({0.9}).cpus(64, 0.95).partition("main", 64, 4, 512).ids(), Ids{});
    EXPECT_EQ(Case{4}.gpus({0.9}).ids(), Ids{});
}

TEST(GpuAdvice, CpusBeyondAGpusShareStrandTheOthers) {
    EXPECT_EQ(Case{}.cpus(48, 0.05).gpus({0.9}).partition("main", 80, 4, 512).said(),
              "cpus-per-gpu: The job held 48 CPUs for each GPU, which can leave the node's other GPUs without any. It "
              "took 56 core-hours more than a GPU's share. Ask for at most 20 CPUs for each GPU. In the script, "
              "replace --cpus-per-task with the line below. Do the same on any srun line that has such an option. Try: "
              " #SBATCH --cpus-per-task=20");
    EXPECT_EQ(Case{}.cpus(48, 0.9).gpus({0.9}).partition("main", 80, 4, 512).ids(), Ids{});
    EXPECT_EQ(Case{}.cpus(72, 0.05).gpus({0.9}).partition("main", 288, 4, 512).ids(), Ids{});
    EXPECT_EQ(Case{}.cpus(72, 0.05).gpus({0.9}).partition("main", 72, 1, 512).ids(), Ids{});
}

TEST(GpuAdvice, WithoutTheNodesShapeOnlyASitesOwnLimitOnCpusApplies) {
    Case job = Case{}.cpus(48, 0.05).gpus({0.9});
    EXPECT_EQ(job.ids(), Ids{});
    job.settings.rules["cpus-per-gpu"].thresholds["above"] = 12;
    EXPECT_EQ(job.asked("--mem=1M --ntasks=1 --gpus=1 --cpus-per-gpu=48").changes(), "--cpus-per-gpu=12");
}

TEST(GpuAdvice, MemoryBeyondAGpusShareIsOnePieceOfAdvice) {
    EXPECT_EQ(Case{}.memory(400, 20).gpus({0.9}).partition("main", 64, 4, 512).said(),
              "memory-per-gpu: The job held 400 GiB of host memory for each GPU, and needed at most 20 GiB. That can "
              "leave the node's other GPUs without memory, and their jobs waiting. In the script, replace --mem with "
              "the line below. Do the same on any srun line that has such an option. Try:  #SBATCH --mem=24G");
    EXPECT_EQ(Case{}.memory(400, 300).gpus({0.9}).partition("main", 64, 4, 512).ids(), Ids{});
    EXPECT_EQ(Case{}.memory(128, 20).gpus({0.9}).partition("main", 64, 4, 512).ids(), Ids{"memory-unused"});
}

}  // namespace
}  // namespace sjoule::test
