#pragma once

#include "core/model/meter.hpp"
#include "measure/sensors/nvml_api.hpp"
#include "measure/sensors/polled_mean.hpp"

namespace sjoule {

// One GPU's mean utilisation between readings: from the samples that its driver keeps, or else from polls.
class NvmlUtilization {
public:
    void read(const nvml::Api& api, nvml::Device device, MonoTime now, GpuActivity& activity);

    // Some drivers keep no samples, and some keep none while the GPU is idle.
    [[nodiscard]] bool needs_polls() const { return needs_polls_; }
    std::optional<double> poll(const nvml::Api& api, nvml::Device device, MonoTime now);

private:
    std::optional<double> mean_of_samples(const std::vector<nvml::Sample>& samples, MonoTime now);

    PolledMean polled_;
    bool needs_polls_ = true;
    MonoTime read_at_;
    std::optional<nvml::Sample> newest_;
    MonoTime newest_seen_at_;
    Duration period_{};
};

}  // namespace sjoule
