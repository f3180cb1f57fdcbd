#include "measure/sensors/nvml_utilization.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// NVIDIA documents periods from 1/6 s to 1 s. Samples that are further apart have a hole between them.
constexpr Duration longest_sample_period = 1100ms;

// All that the driver has, oldest first. NVIDIA does not say which clock dates them, so only their differences are
// used.
std::vector<nvml::Sample> kept_samples(const nvml::Api& api, nvml::Device device) {
    std::vector<nvml::Sample> samples(512);
    auto count = static_cast<unsigned>(samples.size());
    int type = 0;
    const nvml::Status status = api.samples(device, nvml::utilization_samples, 0, &type, &count, samples.data());
    if (status != nvml::success || type != nvml::unsigned_value) return {};
    samples.resize(std::min<std::size_t>(count, samples.size()));
    std::erase_if(samples, [](const nvml::Sample& sample) { return sample.microseconds == 0 || sample.value > 100; });
    std::ranges::sort(samples, {}, &nvml::Sample::microseconds);
    return samples;
}

}  // namespace

void NvmlUtilization::read(const nvml::Api& api, nvml::Device device, MonoTime now, GpuActivity& activity) {
    activity.momentary_utilization = poll(api, device, now);
    const auto polled = polled_.take();
    const auto sampled = mean_of_samples(kept_samples(api, device), now);
    activity.utilization = sampled ? sampled : polled;
    // A short span does not show whether the driver's samples would cover a long one.
    if (!sampled || now - read_at_ > 2 * longest_sample_period) needs_polls_ = !sampled;
    // A GPU in MIG mode gives neither.
    if (!activity.momentary_utilization) needs_polls_ = false;
    read_at_ = now;
}

std::optional<double> NvmlUtilization::poll(const nvml::Api& api, nvml::Device device, MonoTime now) {
    std::optional<double> share;
    if (nvml::Utilization rates{}; api.utilization(device, &rates) == nvml::success && rates.gpu <= 100)
        share = rates.gpu / 100.0;
    polled_.add(now, share);
    return share;
}

// A sample is the mean since the one before it.
std::optional<double> NvmlUtilization::mean_of_samples(const std::vector<nvml::Sample>& samples, MonoTime now) {
    if (samples.empty()) return std::nullopt;
    const auto seen = std::exchange(newest_, samples.back());
    if (seen && seen->microseconds == newest_->microseconds) {
        return now - newest_seen_at_ <= period_ ? std::optional{seen->value / 100.0} : std::nullopt;
    }
    newest_seen_at_ = now;
    if (!seen) return std::nullopt;
    Duration covered{};
    double sum = 0;
    std::uint64_t before = seen->microseconds;
    period_ = {};
    for (const nvml::Sample& sample : samples) {
        if (sample.microseconds <= before) continue;
        const Duration period{sample.microseconds - std::exchange(before, sample.microseconds)};
        if (period > longest_sample_period) continue;
        covered += period;
        sum += sample.value / 100.0 * to_seconds(period);
        period_ = std::max(period_, period);
    }
    if (covered == Duration{} || (covered + period_) * 10 < (now - read_at_) * 9) return std::nullopt;
    return sum / to_seconds(covered);
}

}  // namespace sjoule
