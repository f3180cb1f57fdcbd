#include "jobs/totals/tally.hpp"

#include <algorithm>

namespace sjoule {
namespace {

void merge(Sum& into, const Sum& other, double share) {
    into.amount += other.amount * share;
    into.jobs += other.jobs;
}

void merge(WeightedMean& into, const WeightedMean& other, double share) {
    into.weighted_sum += other.weighted_sum * share;
    into.weight += other.weight * share;
    into.jobs += other.jobs;
}

template <std::size_t size>
void merge(std::array<double, size>& into, const std::array<double, size>& other, double share) {
    for (std::size_t i = 0; i < size; ++i) into[i] += other[i] * share;
}

bool is_known(const Real& value) { return value && std::isfinite(*value); }

void add_hours(Tally& tally, const JobSummary& job, double hours) {
    const auto count = [&](Sum& sum, const Real& held) {
        if (is_known(held)) merge(sum, {*held, job.tasks}, hours);
    };
    const auto weigh = [&](WeightedMean& mean, const Real& value, double held) {
        const bool counts = held > 0 && is_known(value);
        if (counts) merge(mean, {*value * held, held, job.tasks}, hours);
        return counts;
    };
    const double cpus = job.held_cpus().value_or(0);
    count(tally.core_hours, job.held_cpus());
    count(tally.gpu_hours, job.gpu.boards);
    weigh(tally.cpu_efficiency, job.used.cpu.efficiency, cpus);
    if (weigh(tally.memory_efficiency, job.used.memory.efficiency, real(job.used.memory.allocated_bytes).value_or(0)))
        tally.memory_core_hours += cpus * hours;

    const auto metered = static_cast<double>(job.metered_gpus);
    const double boards = if_finite(job.gpu.boards).value_or(metered);
    // The GPUs that were seen are a lower bound, so the job still counts as missing from the hours.
    if (!is_known(job.gpu.boards)) tally.gpu_hours.amount += metered * hours;
    if (!weigh(tally.gpu_utilization, job.gpu.utilization, boards))
        weigh(tally.gpu_peak_utilization, job.gpu.peak_utilization, boards);
    if (metered <= 0) return;
    const double metered_boards = boards * metered / std::max(metered, real(job.gpu_count).value_or(0));
    weigh(tally.gpu_watts, job.gpu.mean_watts, metered_boards);
    weigh(tally.gpu_under_threshold, static_cast<double>(job.gpus_under_threshold) / metered, metered_boards);
}

// A job whose agents all sent nothing has a coverage of 0. One that is known from accounting has none.
void add_coverage(Tally& tally, const JobSummary& job, double share) {
    const EnergyFigures& energy = job.used.energy;
    if (job.partly_read || job.may_lack_gpus || (!is_known(energy.joules) && job.elapsed_seconds != 0))
        tally.short_jobs += job.tasks;
    if (!is_known(energy.coverage) || !is_known(job.elapsed_seconds)) return;
    // A suspended job still holds its nodes.
    const double node_hours =
        real(job.node_count).value_or(1) * (*job.elapsed_seconds + job.suspended_seconds.value_or(0)) / 3600;
    merge(tally.coverage, {*energy.coverage * node_hours, node_hours, job.tasks}, share);
}

void add_carbon(Tally& tally, const JobSummary& job, double share, double carbon_share) {
    const double kwh = *job.used.energy.joules / joules_per_kwh;
    merge(tally.intensity, {kwh * *job.intensity * carbon_share, kwh * share, job.tasks}, 1);
    if (job.by_forecast) tally.kwh_by_forecast += kwh * share;
    if (job.intensity_at_submit)
        merge(tally.saved_grams, {kwh * (*job.intensity_at_submit - *job.intensity), job.tasks}, share);
}

void add_price(Tally& tally, const WeightedMean& price, double share, Real mean_price) {
    merge(tally.price, {mean_price ? price.weight * *mean_price : price.weighted_sum, price.weight, price.jobs}, share);
}

}  // namespace

void Tally::add(const JobSummary& job, double share, Real carbon_share, Real mean_price) {
    jobs += job.tasks;
    if (!job.ran) return;
    jobs_that_ran += job.tasks;
    if (is_known(job.elapsed_seconds)) add_hours(*this, job, *job.elapsed_seconds * share / 3600);
    add_coverage(*this, job, share);
    if (job.saving.method) saving.add(job, share);
    raise_to(gpu_memory_peak_bytes, job.gpu.memory_peak_bytes);
    const EnergyFigures& energy = job.used.energy;
    if (is_known(energy.joules)) {
        merge(joules, {*energy.joules, job.tasks}, share);
        for (std::size_t i = 0; i < joules_by_quality.size(); ++i)
            joules_by_quality[i] += energy.by_quality.joules[i].value_or(0) * share;
        joules_by_scope.at(energy.scope ? index_of(*energy.scope) : scope_names.size()) += *energy.joules * share;
        const double slurms_joules = energy.by_quality[Quality::accounting].value_or(0) * share;
        if (job.may_lack_gpus) joules_maybe_without_gpus += *energy.joules * share;
        if (is_known(job.intensity)) add_carbon(*this, job, share, carbon_share.value_or(share));
        if (const double kwh = *energy.joules / joules_per_kwh; job.price_per_kwh)
            add_price(*this, {kwh * *job.price_per_kwh, kwh, job.tasks}, share, mean_price);
        if (job.partly_read) joules_partly_read += *energy.joules * share;
        if (job.maybe_shared) joules_maybe_shared += slurms_joules;
    }
    if (is_known(job.waste.joules) && job.waste.cause) {
        merge(wasted_joules, {*job.waste.joules, job.tasks}, share);
        judged_joules += if_finite(energy.joules).value_or(0) * share;
        wasted_joules_by_cause.at(index_of(*job.waste.cause)) += *job.waste.joules * share;
    }
}

void Tally::add(const Tally& other, double share, Real carbon_share, Real mean_price) {
    jobs += other.jobs;
    jobs_that_ran += other.jobs_that_ran;
    merge(core_hours, other.core_hours, share);
    merge(gpu_hours, other.gpu_hours, share);
    merge(joules, other.joules, share);
    merge(joules_by_quality, other.joules_by_quality, share);
    merge(joules_by_scope, other.joules_by_scope, share);
    joules_partly_read += other.joules_partly_read * share;
    joules_maybe_shared += other.joules_maybe_shared * share;
    joules_maybe_without_gpus += other.joules_maybe_without_gpus * share;
    merge(coverage, other.coverage, share);
    short_jobs += other.short_jobs;
    merge(wasted_joules, other.wasted_joules, share);
    judged_joules += other.judged_joules * share;
    merge(wasted_joules_by_cause, other.wasted_joules_by_cause, share);
    merge(cpu_efficiency, other.cpu_efficiency, share);
    merge(memory_efficiency, other.memory_efficiency, share);
    memory_core_hours += other.memory_core_hours * share;
    merge(gpu_utilization, other.gpu_utilization, share);
    merge(gpu_peak_utilization, other.gpu_peak_utilization, share);
    raise_to(gpu_memory_peak_bytes, other.gpu_memory_peak_bytes);
    merge(gpu_watts, other.gpu_watts, share);
    merge(gpu_under_threshold, other.gpu_under_threshold, share);
    const auto& [grams, kwh, jobs_with_carbon] = other.intensity;
    merge(intensity, {grams * carbon_share.value_or(share), kwh * share, jobs_with_carbon}, 1);
    kwh_by_forecast += other.kwh_by_forecast * share;
    merge(saved_grams, other.saved_grams, share);
    saving.add(other.saving, share);
    add_price(*this, other.price, share, mean_price);
}

Real Tally::kwh() const { return joules.value() ? Real{joules.amount / joules_per_kwh} : std::nullopt; }

Real Tally::metered_gpu_hours() const {
    return gpu_hours.jobs > 0 || gpu_under_threshold.jobs > 0 ? Real{gpu_under_threshold.weight} : std::nullopt;
}

std::optional<Quality> Tally::weakest_quality() const {
    for (std::size_t i = joules_by_quality.size(); i-- > 0;) {
        if (joules_by_quality.at(i) > 0) return static_cast<Quality>(i);
    }
    return std::nullopt;
}

}  // namespace sjoule
