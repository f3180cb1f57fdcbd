#include "measure/sensors/gpu_node.hpp"

namespace sjoule::test {
namespace {

// Two jobs are on GPU 2, which draws 300 W, of which 50 W is its baseline.
class GpuSharing : public GpuNode {
protected:
    GpuSharing() {
        start_job(1, "2");
        start_job(2, "2");
        root.put("gpus/2.pids", "0 101\n1 201\n");
    }

    // Each job's watts over a sample's time, in which the driver has these samples of "PID PERCENT".
    std::pair<double, double> watts_with(const Names& samples) {
        std::string lines;
        for (const std::string& sample : samples) lines += fmt::format("{} {}\n", (now + 1s) / 1us, sample);
        if (!samples.empty()) root.put("gpus/2.processes", lines);
        const auto joules_of = [&](RawJobId id) {
            return to_joules(usage_of(id).energy.total().value_or(Microjoules{}));
        };
        const std::pair before{joules_of(1), joules_of(2)};
        run(10s);
        return {std::round((joules_of(1) - before.first) / 10), std::round((joules_of(2) - before.second) / 10)};
    }
};

TEST_F(GpuSharing, TheWorkFollowsEachJobsProcesses) {
    const auto [first, second] = watts_with({"101 75", "201 25"});
    EXPECT_NEAR(first, 25 + 0.75 * 250, 2);
    EXPECT_NEAR(second, 25 + 0.25 * 250, 2);
    const auto [idle, busy] = watts_with({"201 99"});
    EXPECT_NEAR(idle, 25, 2);
    EXPECT_NEAR(busy, 25 + 250, 2);
}

TEST_F(GpuSharing, ItIsEqualWhereTheDriverDoesNotTell) { EXPECT_EQ(watts_with({}), (std::pair{150.0, 150.0})); }

TEST_F(GpuSharing, ItIsEqualWhereAProcessOfNoJobWorks) {
    EXPECT_EQ(watts_with({"101 10", "999 80"}), (std::pair{150.0, 150.0}));
}

}  // namespace
}  // namespace sjoule::test
