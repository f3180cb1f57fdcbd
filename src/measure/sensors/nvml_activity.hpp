#pragma once

#include "core/model/meter.hpp"
#include "measure/sensors/meter.hpp"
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
    bool samples_when_idle_ = false;  // The driver has been seen to.
    MonoTime read_at_;
    std::optional<nvml::Sample> newest_;
    MonoTime newest_seen_at_;
    Duration period_{};
};

// What one GPU or MIG slice is doing. Whatever its driver cannot tell stays empty.
class NvmlActivity {
public:
    explicit NvmlActivity(const DiscoveryContext& context)
        : list_pids_{context.list_gpu_pids}, read_sm_activity_{context.read_sm_activity} {}

    // In each new session, before all else. It then has no handles.
    void begin_session(nvml::Session& session);
    // `device` is the board itself, or a slice of it.
    void set_handles(nvml::Session& session, nvml::Device board, nvml::Device device);

    GpuActivity read(MonoTime now);
    [[nodiscard]] bool needs_polls() const { return device_ != nullptr && utilization_.needs_polls(); }
    void poll(MonoTime now) {
        if (device_ != nullptr) utilization_.poll(api_, device_, now);
    }

private:
    [[nodiscard]] std::optional<std::vector<int>> pids() const;
    std::optional<double> sm_activity();
    std::optional<std::map<int, double>> activity_by_pid();

    bool list_pids_;
    bool read_sm_activity_;
    nvml::Api api_;
    nvml::Device board_ = nullptr;
    nvml::Device device_ = nullptr;
    NvmlUtilization utilization_;
    nvml::GpmSample earlier_ = nullptr;
    nvml::GpmSample later_ = nullptr;
    std::optional<MonoTime> sampled_at_;
    std::optional<double> sm_activity_;
    std::uint64_t newest_process_sample_ = 0;
    bool had_several_processes_ = false;
};

}  // namespace sjoule
