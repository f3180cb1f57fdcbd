#include "slurm/conf/gpu_order.hpp"

#include "support/examples.hpp"

namespace sjoule::test {
namespace {

using Order = std::vector<std::optional<std::size_t>>;

// The numbers of the device files in Slurm's order, or why that cannot be told. By PCI address they are 2, 0 and 1.
std::string files_in_order(const std::optional<std::string>& gres_conf, const std::string& gres = "gpu:3") {
    const std::vector<GpuAddress> gpus{{{"nvidia2"}, "0000:07", "NVIDIA A100-SXM4-80GB"},
                                       {{"nvidia0"}, "0000:0f", "NVIDIA T400"},
                                       {{"nvidia1"}, "0000:47", "NVIDIA A100-SXM4-80GB"}};
    const std::string slurm_conf =
        gres.empty() ? "" : "NodeName=gpu[01-09] Gres=" + gres + "\nNodeName=DEFAULT Gres=gpu:1";
    const auto order = slurm_gpu_order({gres_conf, slurm_conf}, "gpu03", gpus);
    if (!order) return order.error().message;
    std::string numbers;
    for (const auto& position : *order) numbers += position ? gpus.at(*position).files.front().back() : '?';
    return numbers;
}

TEST(GpuOrder, WithNoDetectorFollowsTheLinesAsTheyAreWritten) {
    EXPECT_EQ(files_in_order("Name=gpu File=/dev/nvidia[0-2]"), "012");
    EXPECT_EQ(files_in_order("Name=gpu File=/dev/nvidia2\nName=gpu File=/dev/nvidia[0-1]"), "201");
    EXPECT_EQ(files_in_order("AutoDetect=off\nName=gpu File=/dev/nvidia[1,7,0]"), "1?0");
}

TEST(GpuOrder, WithNoDetectorPaysNoHeedToLinks) {
    EXPECT_EQ(files_in_order("Name=gpu File=/dev/nvidia0 Links=2,-1\nName=gpu File=/dev/nvidia1 Links=-1,2", "gpu:2"),
              "01");
}

TEST(GpuOrder, WithNoDetectorFollowsTheTypesOfSlurmConfFirst) {
    const std::string lines = "Name=gpu Type=t400 File=/dev/nvidia0\nName=gpu Type=A100 File=/dev/nvidia[1-2]";
    EXPECT_EQ(files_in_order(lines, "gpu:a100:2,gpu:t400:1"), "120");
    EXPECT_EQ(files_in_order(lines, "shard:8,gpu:t400,gpu:a100:no_consume:2"), "012");
    EXPECT_EQ(files_in_order(lines, "gpu:a100:1,gpu:t400:1"), "10");
    EXPECT_EQ(files_in_order(lines, "gpu:a100:1,gpu:t400:1,gpu:a100:1"), "120");
    EXPECT_EQ(files_in_order(lines, "gpu:3"), "012");
    EXPECT_TRUE(contains(files_in_order(lines, ""), "several types"));
}

TEST(GpuOrder, FollowsPciWhenSlurmDetectsThemWithNvml) {
    EXPECT_EQ(files_in_order("AutoDetect=nvml"), "201");
    EXPECT_EQ(files_in_order("AutoDetect=full"), "201");
    EXPECT_EQ(files_in_order("AutoDetect=nvml", "gpu:t400:1,gpu:a100:2"), "201");
    EXPECT_EQ(files_in_order("AutoDetect=nvml\nName=gpu File=/dev/nvidia[1-2]", "gpu:2"), "21");
    EXPECT_EQ(files_in_order("AutoDetect=nvidia\nName=gpu File=/dev/nvidia[2,1,0]"), "012");
}

TEST(GpuOrder, LeavesOutADetectedGpuThatSlurmConfDoesNotCount) {
    EXPECT_EQ(files_in_order("AutoDetect=nvml", "gpu:a100:2"), "21");
    EXPECT_EQ(files_in_order("AutoDetect=nvidia", "gpu:a100:2"), "12");
    // With no type, Slurm takes the first by device file, whatever they are.
    EXPECT_EQ(files_in_order("AutoDetect=nvml", "gpu:2"), "01");
    EXPECT_TRUE(contains(files_in_order("AutoDetect=nvml", ""), "several types"));
}

TEST(GpuOrder, ReadsOnlyThisNodesLinesHoweverTheyAreTyped) {
    EXPECT_EQ(
        files_in_order("AutoDetect=nvml # all nodes\r\n"
                       "NodeName=gpu[01-02] Name=gpu File=/dev/nvidia0\r\n"
                       "nodename = gpu[03-04] AUTODETECT=off name=GPU \\\r\n\tType=\"a100\" File=/dev/nvidia[1,2]\r\n"
                       "NodeName=gpu03 Name=shard Count=8 File=/dev/nvidia0\r\n",
                       "gpu:a100:2"),
        "12");
}

TEST(GpuOrder, IsNotGuessedWithoutGresConfUnlessThereIsOneGpu) {
    EXPECT_TRUE(contains(files_in_order(std::nullopt), "slurm.gres_conf"));
    EXPECT_TRUE(contains(files_in_order(""), "no AutoDetect and no File"));
    EXPECT_EQ(slurm_gpu_order({}, "n", {{{"nvidia0"}, "a"}}), Order{0});
}

TEST(GpuOrder, PutsWholeGpusBeforeSlicesAndPassesOverAnotherMakersDisplay) {
    const std::vector<GpuAddress> gpus{{{}, "07"}, {{}, "07"}, {{"nvidia1"}, "0f"}, {{"renderD128", "card0"}, "01"}};
    EXPECT_EQ(slurm_gpu_order({"AutoDetect=nvml", "NodeName=n Gres=gpu:3"}, "n", gpus), Order{2});
    EXPECT_FALSE(slurm_gpu_order({"", ""}, "n", gpus));
}

TEST(GpuOrder, KnowsAnAmdGpuByEitherOfItsFiles) {
    const std::vector<GpuAddress> gpus{{{"renderD129", "card1"}, "c1"}, {{"renderD128", "card0"}, "c6"}};
    EXPECT_EQ(slurm_gpu_order({"Name=gpu File=/dev/dri/renderD[128-129]", ""}, "n", gpus), (Order{1, 0}));
    EXPECT_EQ(slurm_gpu_order({"Name=gpu MultipleFiles=/dev/dri/card1,/dev/dri/renderD129", ""}, "n", gpus), Order{0});
    EXPECT_FALSE(slurm_gpu_order({"AutoDetect=rsmi", ""}, "n", gpus));
}

}  // namespace
}  // namespace sjoule::test
