#include "measure/node/peer_sampler.hpp"

#include <fmt/core.h>

namespace sjoule {
namespace {

// Samples that no hub takes must not pile up.
constexpr std::size_t most_waiting_samples = 1024;

// A clock that the job or sjoule has set says nothing of the hardware.
bool runs_at_full_speed(const JobOnNode& job) {
    const auto& saving = job.recorder->usage().saving;
    return !job.is_winding_down && !job.recorder->suspended() && !job.slowdown_request.sets_frequency &&
           (!saving || saving->lowered == Duration{});
}

double cpu_baseline_watts(const Sampler& sampler) {
    double watts = 0;
    for (const MeterInfo& meter : sampler.ledger().meters().meters()) {
        if (meter.part == Part::cpu && !meter.stands_in_for) watts += meter.idle_watts;
    }
    return watts;
}

}  // namespace

PeerSampler::Device& PeerSampler::follow(Devices& followed, RawJobId job, const std::string& gpu,
                                         const Totals& totals) {
    followed.insert(devices_.extract({job, gpu}));
    Device& device = followed.try_emplace({job, gpu}, Device{"", totals, {}, {}, {}}).first->second;
    device.latest = totals;
    return device;
}

void PeerSampler::sample_gpus(Devices& followed, const Sampler& sampler, const NodeUsage& usage) {
    if (sampler.meters().gpu_use() != GpuUse::reading || (usage.job_node_count == 1 && usage.gpus.size() < 2)) return;
    for (const GpuUsage& gpu : usage.gpus) {
        const auto activity = sampler.meters().gpus().find(gpu.uuid);
        // The heat and the power of a shared board are not of this job's work alone.
        if (gpu.share < 1 || gpu.modelled || !gpu.energy || activity == sampler.meters().gpus().end()) continue;
        Device& device =
            follow(followed, usage.identity.raw_id, gpu.uuid,
                   {to_joules(*gpu.energy), to_seconds(gpu.metered), to_seconds(gpu.busy), to_seconds(gpu.watched)});
        device.kind = gpu.model;
        const auto& gauges = activity->second.gauges;
        device.celsius.add(gauges.at(index_of(Metric::gpu_celsius)));
        device.megahertz.add(gauges.at(index_of(Metric::gpu_megahertz)));
    }
}

void PeerSampler::sample_cpus(Devices& followed, const NodeUsage& usage, Duration period) {
    const auto energy = usage.energy.by_part.at(index_of(Part::cpu));
    if (!usage.has_node_alone || usage.job_node_count == 1 || !energy || !usage.consumption.cpu_time) return;
    Device& device = follow(followed, usage.identity.raw_id, "",
                            {to_joules(*energy), to_seconds(usage.energy.covered),
                             to_seconds(*usage.consumption.cpu_time) / std::max(usage.cores, 1),
                             to_seconds(usage.until - usage.first_seen)});
    device.kind = fmt::format("{} cores of {}", usage.cores, usage.cpu_model);
    if (const auto reading = cpu_reading_.take(); reading && usage.until - cpu_read_at_ <= 2 * period) {
        device.celsius.add(reading->celsius);
        device.megahertz.add(reading->megahertz);
    }
    if (usage.until - cpu_read_at_ < period / 5) return;
    cpu_read_at_ = usage.until;
    cpu_reading_.start([gauges = cpu_gauges_] { return gauges->read(); });
}

void PeerSampler::end_period(const Sampler& sampler, Duration period) {
    if (samples_.size() > most_waiting_samples) samples_.clear();
    for (auto& [key, device] : devices_) {
        const auto& [job, gpu] = key;
        const Device ended = std::exchange(device, {device.kind, device.latest, device.latest, {}, {}});
        const double metered = ended.latest.metered_seconds - ended.at_start.metered_seconds;
        const double watched = ended.latest.watched_seconds - ended.at_start.watched_seconds;
        // Its peers may have been in another phase of the job for the remainder.
        if (std::min(metered, watched) < 0.7 * to_seconds(period)) continue;
        const double busy = (ended.latest.busy_seconds - ended.at_start.busy_seconds) / watched;
        const double watts = (ended.latest.joules - ended.at_start.joules) / metered;
        // The clock of CPUs with little to do is up to their governor.
        if (gpu.empty() && busy < 0.5 && watts < 1.5 * cpu_baseline_watts(sampler)) continue;
        // Finer RAPL readings leak what a processor computes.
        samples_.push_back(
            {job, period_, gpu, ended.kind, busy, std::round(watts), ended.celsius.value(), ended.megahertz.value()});
    }
}

void PeerSampler::sample(const Sampler& sampler, const std::vector<JobOnNode>& jobs, const HealthTiming& timing) {
    Devices followed;
    for (const JobOnNode& job : jobs) {
        if (!runs_at_full_speed(job)) continue;
        sample_gpus(followed, sampler, job.recorder->usage());
        sample_cpus(followed, job.recorder->usage(), timing.period);
    }
    devices_ = std::move(followed);
    const WallTime period = timing.period_of(sampler.settled_date());
    if (period == period_) return;
    end_period(sampler, timing.period);
    period_ = period;
}

}  // namespace sjoule
