#pragma once

#include <memory>
#include <random>

#include "health/cluster_health.hpp"
#include "measure/ledger/ledger.hpp"

namespace sjoule::test {

// What is wrong with the first node from the second day on.
struct PlantedFault {
    double idle_watts = 0;       // Outside its CPU and GPUs.
    double stray_cores = 0;      // At 6 W each.
    double stray_gpu_share = 0;  // Of the time of its second GPU, while no job holds that.
    double gpu_celsius = 0;
    double gpu_slowness = 0;  // The share by which its first GPU's clock is lower.
    double cpu_celsius = 0;
    double cpu_slowness = 0;
};

// Eight like nodes of 64 cores and two GPUs, a minute at a time, through the real ledger, learner and detectors.
// docs/health.md describes their spread and their habits.
class SeededCluster {
public:
    SeededCluster(unsigned seed, PlantedFault fault);

    // Until there is a finding, or for that long.
    NodeFindings run(Duration length);

    // What has happened, so that a test can tell that its cluster was not trivial.
    std::map<std::string, int> events;
    [[nodiscard]] Baseline node_baseline(std::size_t node) const { return nodes_.at(node).ledger->baselines().at(0); }

private:
    enum class Role : std::uint8_t { even, light, heavy, waiting };

    struct Device {
        double idle_watts = 0;
        double celsius_offset = 0;
        double clock_factor = 1;
        double celsius = 30;
        double busy = 0;
        double watts = 0;
        PeerSample sum{};
    };

    struct Node {
        std::string name;
        double rest_watts = 0;
        std::array<Device, 3> devices;  // The CPU and then the GPUs.
        std::unique_ptr<Ledger> ledger;
        std::array<Microjoules, 4> counters{};
        double fan_watts = 0;
        double late_watts = 0;
        RawJobId job = 0;
        Track* job_cpu_time = nullptr;
        std::size_t job_gpus = 0;
        double intensity = 0;
        Role role = Role::even;
        int job_minutes = 0;
        int sampled_minutes = 0;
        int off_minutes = 0;
        int script_minutes = 0;  // Of a boot or an Epilog.
        int burst_minutes = 0;
        double burst_cores = 0;
        int cuda_minutes = 0;
    };

    double uniform(double low, double high) { return low + (high - low) * static_cast<double>(random_()) / 0x1p32; }
    double around(double mean, double deviation);
    bool once_in(double minutes) { return uniform(0, minutes) < 1; }
    [[nodiscard]] MonoTime mono() const { return MonoTime{1h + elapsed_}; }
    [[nodiscard]] WallTime wall() const;
    [[nodiscard]] PlantedFault fault_of(const Node& node) const;

    void boot(Node& node);
    void start_job();
    void change_habits(Node& node);
    void run_device(Node& node, std::size_t index, double outside_cores);
    static void look_at_gpus(Node& node);
    void run_node(Node& node);
    void report(Node& node);

    std::mt19937 random_;
    PlantedFault fault_;
    std::chrono::minutes elapsed_{};
    RawJobId last_job_ = 0;
    std::vector<Node> nodes_{8};
    ClusterHealth hub_;
};

}  // namespace sjoule::test
