#pragma once

#include "health/health_messages.hpp"
#include "measure/node/background_call.hpp"
#include "measure/node/slurm_node.hpp"
#include "measure/sensors/cpu_gauges.hpp"

namespace sjoule {

// Takes the means over each period of the GPUs and CPUs that have peers in their job, for the hub to compare.
class PeerSampler {
public:
    explicit PeerSampler(const std::string& sysroot) : cpu_gauges_{std::make_shared<CpuGauges>(sysroot)} {}

    // Each time that the ledger has settled.
    void sample(const Sampler& sampler, const std::vector<JobOnNode>& jobs, const HealthTiming& timing);
    std::vector<PeerSample> take_samples() { return std::exchange(samples_, {}); }

private:
    // What a device has done since its job began.
    struct Totals {
        double joules = 0;
        double metered_seconds = 0;
        double busy_seconds = 0;
        double watched_seconds = 0;
    };

    class Mean {
    public:
        void add(std::optional<double> value) {
            sum_ += value.value_or(0);
            count_ += value ? 1 : 0;
        }
        [[nodiscard]] std::optional<double> value() const {
            return count_ > 0 ? std::optional{sum_ / count_} : std::nullopt;
        }

    private:
        double sum_ = 0;
        int count_ = 0;
    };

    struct Device {
        std::string kind;
        Totals at_start;
        Totals latest;
        Mean celsius;
        Mean megahertz;
    };

    using Devices = std::map<std::pair<RawJobId, std::string>, Device>;  // With a GPU's UUID.

    Device& follow(Devices& followed, RawJobId job, const std::string& gpu, const Totals& totals);
    void sample_gpus(Devices& followed, const Sampler& sampler, const NodeUsage& usage);
    void sample_cpus(Devices& followed, const NodeUsage& usage, Duration period);
    void end_period(const Sampler& sampler, Duration period);

    std::shared_ptr<CpuGauges> cpu_gauges_;
    BackgroundCall<CpuGaugeReading> cpu_reading_;
    WallTime cpu_read_at_;
    WallTime period_;
    Devices devices_;
    std::vector<PeerSample> samples_;
};

}  // namespace sjoule
