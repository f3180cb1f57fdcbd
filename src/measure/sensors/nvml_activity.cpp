#include "measure/sensors/nvml_activity.hpp"

#include <algorithm>

#include "core/system/clock.hpp"

namespace sjoule {
namespace {

// NVIDIA documents periods from 1/6 s to 1 s. Samples that are further apart have a hole between them.
constexpr Duration longest_sample_period = 1100ms;
// The sampler reads at least this often.
constexpr Duration longest_span = 10s;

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

// The longest time that samples which `counts` accepts cover without a break. Each must be shorter than half of the
// finest interval, so that every interval has a new one.
Duration longest_run(const std::vector<nvml::Sample>& samples, auto counts) {
    Duration longest{};
    Duration run{};
    for (std::size_t i = 1; i < samples.size(); ++i) {
        const Duration period{samples[i].microseconds - samples[i - 1].microseconds};
        run = period < 500ms && counts(samples[i]) ? run + period : Duration{};
        longest = std::max(longest, run);
    }
    return longest;
}

}  // namespace

void NvmlUtilization::read(const nvml::Api& api, nvml::Device device, MonoTime now, GpuActivity& activity) {
    activity.momentary_utilization = poll(api, device, now);
    const auto polled = polled_.take();
    const auto samples = kept_samples(api, device);
    const auto sampled = mean_of_samples(samples, now);
    activity.utilization = sampled ? sampled : polled;
    if (!sampled || now - read_at_ > 2 * longest_sample_period) needs_polls_ = !sampled;
    // A short span does not show whether the driver's samples would cover a long one, but those that it keeps may.
    if (needs_polls_) {
        const auto is_idle = [](const nvml::Sample& sample) { return sample.value == 0; };
        samples_when_idle_ = samples_when_idle_ || longest_run(samples, is_idle) > 2 * longest_sample_period;
        needs_polls_ = !sampled || !samples_when_idle_ ||
                       longest_run(samples, [](const nvml::Sample&) { return true; }) < longest_span;
    }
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

// GPM refreshes its counters no more often than this.
constexpr Duration shortest_gpm_span = 100ms;

void NvmlActivity::begin_session(nvml::Session& session) {
    api_ = session.api();
    board_ = device_ = nullptr;
    earlier_ = later_ = nullptr;
}

void NvmlActivity::set_handles(nvml::Session& session, nvml::Device board, nvml::Device device) {
    board_ = board;
    device_ = device;
    sampled_at_.reset();
    nvml::GpmSupport gpm;
    if (!read_sm_activity_ || api_.gpm_support(board, &gpm) != nvml::success || gpm.supported == 0) return;
    if (earlier_ == nullptr) earlier_ = session.allocate_sample();
    if (later_ == nullptr) later_ = session.allocate_sample();
}

GpuActivity NvmlActivity::read(MonoTime now) {
    GpuActivity activity;
    if (device_ == nullptr) return activity;
    utilization_.read(api_, device_, now, activity);
    if (nvml::MemoryV2 memory; api_.memory_v2(device_, &memory) == nvml::success) {
        activity.memory_bytes = static_cast<std::int64_t>(memory.used);
    } else if (nvml::Memory old{}; api_.memory(device_, &old) == nvml::success) {
        activity.memory_bytes = static_cast<std::int64_t>(old.used);
    }
    // A MIG slice has no sensors of its own, so these are its board's.
    if (unsigned degrees = 0; api_.celsius(board_, nvml::die_sensor, &degrees) == nvml::success) {
        activity.celsius = degrees;
        activity.set_gauge<Metric::gpu_celsius>(degrees);
    }
    if (unsigned megahertz = 0; api_.megahertz(board_, nvml::sm_clock, &megahertz) == nvml::success)
        activity.set_gauge<Metric::gpu_megahertz>(megahertz);
    if (earlier_ != nullptr && later_ != nullptr) activity.sm_activity = sm_activity();
    if (list_pids_) activity.pids = pids();
    const bool has_several = activity.pids && activity.pids->size() > 1;
    if (std::exchange(had_several_processes_, has_several) || has_several) activity.activity_by_pid = activity_by_pid();
    return activity;
}

// The driver has no sample of a process that did nothing, and none at all in MIG mode.
std::optional<std::map<int, double>> NvmlActivity::activity_by_pid() {
    std::vector<nvml::ProcessSample> samples(1024);
    auto count = static_cast<unsigned>(samples.size());
    const nvml::Status status = api_.process_samples(device_, samples.data(), &count, newest_process_sample_);
    if (status != nvml::success && status != nvml::not_found) return std::nullopt;
    samples.resize(status == nvml::success ? std::min<std::size_t>(count, samples.size()) : 0);
    std::map<int, double> shares;
    std::map<unsigned, int> samples_by_pid;
    int periods = 1;
    for (const nvml::ProcessSample& sample : samples) {
        if (sample.pid == 0 || sample.sm_percent > 100) continue;
        newest_process_sample_ = std::max(newest_process_sample_, sample.microseconds);
        shares[static_cast<int>(sample.pid)] += sample.sm_percent / 100.0;
        periods = std::max(periods, ++samples_by_pid[sample.pid]);
    }
    for (auto& [pid, share] : shares) share /= periods;
    return shares;
}

// The mean since the last reading.
std::optional<double> NvmlActivity::sm_activity() {
    const MonoTime now = mono_now();
    if (sampled_at_ && now - *sampled_at_ <= shortest_gpm_span) return sm_activity_;
    unsigned instance = 0;
    const bool sampled = device_ == board_ ? api_.gpm_sample(board_, later_) == nvml::success
                                           : api_.gpu_instance(device_, &instance) == nvml::success &&
                                                 api_.gpm_sample_slice(board_, instance, later_) == nvml::success;
    sm_activity_.reset();
    if (sampled && sampled_at_) {
        nvml::GpmRequest request{.count = 1, .before = earlier_, .after = later_};
        nvml::GpmMetric& metric = request.metrics[0];
        metric.id = nvml::gpm_sm_activity;
        const bool good = api_.gpm_compare(&request) == nvml::success && metric.status == nvml::success;
        if (good && metric.value >= 0 && metric.value <= 100) sm_activity_ = metric.value / 100;
    }
    sampled_at_ = sampled ? std::optional{now} : std::nullopt;
    std::swap(earlier_, later_);
    return sm_activity_;
}

std::optional<std::vector<int>> NvmlActivity::pids() const {
    std::vector<nvml::Process> processes(1024);
    // Half the room is kept back, in case a driver writes longer entries than it should.
    auto count = static_cast<unsigned>(processes.size() / 2);
    if (api_.processes(device_, &count, processes.data()) != nvml::success) return std::nullopt;
    std::vector<int> pids;
    for (std::size_t i = 0; i < count && i < processes.size(); ++i) pids.push_back(static_cast<int>(processes[i].pid));
    return pids;
}

}  // namespace sjoule
