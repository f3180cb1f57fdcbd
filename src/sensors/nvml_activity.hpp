#pragma once

#include "sensors/meter.hpp"
#include "sensors/nvml_utilization.hpp"

namespace sjoule {

// What one GPU or MIG slice is doing. Whatever its driver cannot tell stays empty.
class NvmlActivity {
public:
    // `device` is the board itself, or a slice of it.
    NvmlActivity(const nvml::Api& api, nvml::Device board, nvml::Device device, const Surroundings& surroundings);

    GpuActivity read(MonoTime now);
    [[nodiscard]] bool needs_polls() const { return utilization_.needs_polls(); }
    void poll(MonoTime now) { utilization_.poll(api_, device_, now); }
    void reopen(nvml::Device board, nvml::Device device);

private:
    using Sample = std::shared_ptr<nvml::OpaqueGpmSample>;

    [[nodiscard]] Sample allocate_sample() const;
    [[nodiscard]] std::optional<std::vector<int>> pids() const;
    std::optional<double> sm_activity();

    nvml::Api api_;
    nvml::Device board_;
    nvml::Device device_;
    bool list_pids_;
    NvmlUtilization utilization_;
    Sample earlier_;
    Sample later_;
    std::optional<MonoTime> sampled_at_;
    std::optional<double> sm_activity_;
};

}  // namespace sjoule
