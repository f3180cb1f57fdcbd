#include "site/plan/job_waste.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/model/erased.hpp"
#include "core/model/gpu_types.hpp"
#include "jobs/advice/job_set.hpp"
#include "jobs/advice/requests.hpp"
#include "jobs/totals/tally.hpp"
#include "site/plan/amounts.hpp"

namespace sjoule {
namespace {

// Slurm's figure is a measurement, but the model divides it into idle power and work.
constexpr double error_of_accounting = 1.3;
constexpr double error_of_meters = 1.1;
// The default thresholds of the advice `gpu-idle` and `cpu-low`.
constexpr double idle_gpu_use = 0.01;
constexpr double low_cpu_use = 0.6;
// Healthy GPU jobs also wait for data now and then.
constexpr double healthy_gpu_use = 0.75;
// Under this, a job with idle GPUs is doing nothing at all.
constexpr double idle_cpu_use = 0.05;
// After a longer time, a script has probably been changed.
constexpr std::chrono::days memory_of_a_failure{7};

// The idle energy of a job's hardware.
struct HeldJoules {
    double cpus = 0;
    double gpus = 0;
};

Real gpu_use_of(const JobSummary& job) { return job.gpu.utilization ? job.gpu.utilization : job.gpu.peak_utilization; }

// Of the job's energy by the model.
double modelled_work_joules(const JobSummary& job, const RecordedJob& recorded, const Settings& settings) {
    constexpr double unknown_load = 0.5;
    const HeldHardware& held = recorded.held;
    const AccountingSettings& model = settings.accounting;
    const double threads = held.cpu_idle_watts > 0 ? model.idle_watts_per_cpu / held.cpu_idle_watts : 1;
    double watts = held.cpus * (model.busy_watts_per_cpu - model.idle_watts_per_cpu) / threads *
                   std::min(job.used.cpu.efficiency.value_or(unknown_load), 1.0);
    if (held.gpus > 0) {
        const PowerRange board = power_range_from(settings.power.gpu_idle_watts, settings.power.gpu_peak_watts,
                                                  typical_gpu_power(view_of(job.gpu.type), {}));
        watts +=
            held.gpus * (board.peak_watts - board.idle_watts) * std::min(gpu_use_of(job).value_or(unknown_load), 1.0);
    }
    return watts * recorded.seconds();
}

// Where no ledger divided the job's energy, it is divided as the model's is.
HeldJoules held_joules_of(const JobSummary& job, const RecordedJob& recorded, double joules, const Settings& settings) {
    const HeldHardware& held = recorded.held;
    const double idle = held.idle_watts() * recorded.seconds();
    if (idle <= 0) return {std::min(job.used.energy.held_joules.value_or(0), joules), 0};
    const double by_model = joules * idle / (idle + modelled_work_joules(job, recorded, settings));
    const double all = std::min(job.used.energy.held_joules.value_or(by_model), joules);
    const double of_gpus = all * held.gpus * held.gpu_idle_watts / held.idle_watts();
    return {all - of_gpus, of_gpus};
}

// Without names, the request tells a user's scripts apart.
std::uint64_t script_of(const JobSummary& job) {
    const auto mixed = [](std::uint64_t hash, std::uint64_t more) { return (hash ^ more) * 0x100000001b3U + 1; };
    const std::hash<std::string_view> hash_of;
    // Nothing ties an erased job to another.
    if (is_erased(job)) return mixed(0, static_cast<std::uint64_t>(job.handle.key));
    const std::uint64_t user = mixed(hash_of(view_of(job.user)), job.user ? 0 : job.uid.value_or(0));
    if (job.name) return mixed(user, hash_of(*job.name));
    return mixed(mixed(user, static_cast<std::uint64_t>(job.cpus.value_or(0))),
                 static_cast<std::uint64_t>(job.time.limit_seconds.value_or(0)));
}

void claim_failure(JobWaste& waste, const JobSummary& job, const RecordedJob& recorded) {
    waste.kind = WasteKind::failure;
    waste.most_joules = waste.joules;
    // No user can prevent the failure of a node.
    if (job.state == JobState::node_fail) return;
    waste.must_recur = true;
    waste.removed_work_joules = waste.work_joules;
    waste.freed_joules = waste.joules - waste.work_joules;
    waste.freed_core_hours = static_cast<float>(recorded.held.cpus * recorded.seconds() / 3600);
    waste.freed_gpu_hours = static_cast<float>(recorded.held.gpus * recorded.seconds() / 3600);
}

// A small GPU works at a power under the threshold, so the job's use must agree.
double share_of_idle_gpus(const JobSummary& job, double use) {
    if (use <= idle_gpu_use) return 1;
    if (job.metered_gpus == 0 || !job.gpu.utilization) return 0;
    const auto gpus = static_cast<double>(job.metered_gpus);
    return std::min(static_cast<double>(job.gpus_under_threshold), std::floor(gpus * (1 - use) + 0.05)) / gpus;
}

void claim_idle_gpus(JobWaste& waste, const JobSummary& job, const RecordedJob& recorded, const HeldJoules& held) {
    const Real use = gpu_use_of(job);
    waste.shows_use = use.has_value();
    // Slurm has only the peak, which does not show a job that hangs until its time limit.
    const bool may_have_hung = !job.gpu.utilization && job.state == JobState::timeout;
    if (!use || (*use >= healthy_gpu_use && !may_have_hung)) return;
    waste.kind = WasteKind::idle_gpus;
    const double idle_share = share_of_idle_gpus(job, *use);
    // A job whose CPUs work must still run somewhere.
    const bool does_nothing = idle_share == 1 && job.used.cpu.efficiency.value_or(1) < idle_cpu_use;
    const double most = (held.cpus + held.gpus) * (may_have_hung ? 1 : 1 - *use);
    waste.most_joules = does_nothing ? waste.joules : static_cast<float>(most);

    const double late = std::max(1 - to_seconds(time_until_cancelled) / recorded.seconds(), 0.0);
    const double hours = late * recorded.seconds() / 3600;
    waste.freed_gpu_hours = static_cast<float>(hours * idle_share * recorded.held.gpus);
    waste.freed_joules = static_cast<float>(late * (idle_share * held.gpus + (does_nothing ? held.cpus : 0)));
    waste.most_joules = std::max(waste.most_joules, waste.freed_joules);
    waste.frees_nodes = idle_share == 1;
    if (!does_nothing) return;
    waste.freed_core_hours = static_cast<float>(hours * recorded.held.cpus);
    waste.removed_work_joules = static_cast<float>(late * waste.work_joules);
}

// The new request is the one that `sjoule advise` would offer.
void claim_idle_cpus(JobWaste& waste, const JobSummary& job, const RecordedJob& recorded, const HeldJoules& held) {
    waste.shows_use = job.waste.cause == WasteCause::idle_cpus;
    const double use = job.used.cpu.efficiency.value_or(1);
    if (!waste.shows_use || job.cpus <= 1 || use * real(job.demand.threads_per_core).value_or(1) >= low_cpu_use) return;
    waste.kind = WasteKind::idle_cpus;
    waste.most_joules = static_cast<float>(held.cpus * (1 - use));
    const std::int64_t cpus = job.cpus.value_or(1);
    if (!waste.has_completed || (!job.demand.threads_per_core && rules::looks_like_one_thread_a_core(use, cpus)))
        return;
    rules::JobShape shape = rules::shape_of(job);
    if (!shape.tasks && shape.nodes == 1 && shape.steps.value_or(0) == 0) shape.tasks = 1;
    const auto change = rules::with_fewer_cpus(shape);
    if (!change || !rules::fits_time_limit(shape, *change)) return;
    const double kept = static_cast<double>(change->cpus.value_or(cpus)) / static_cast<double>(cpus) * change->slowdown;
    const double freed = std::clamp(1 - kept, 0.0, 1 - use);
    waste.must_recur = true;
    waste.frees_nodes = change->nodes.has_value();
    waste.freed_joules = static_cast<float>(freed * held.cpus);
    waste.freed_core_hours = static_cast<float>(freed * recorded.held.cpus * recorded.seconds() / 3600);
}

// The rows "Steady" in docs/saving-results.md, at a slowdown of 5%.
double saved_by_slowing(double seconds) {
    constexpr std::array<std::pair<double, double>, 4> saved{
        {{20 * 60, 0.0149}, {3600, 0.0335}, {4 * 3600, 0.0461}, {24 * 3600, 0.052}}};
    if (seconds < saved.front().first) return 0;
    for (std::size_t i = 1; i < saved.size(); ++i) {
        const auto [shorter, less] = saved.at(i - 1);
        const auto [longer, more] = saved.at(i);
        if (seconds < longer) return std::lerp(less, more, std::log(seconds / shorter) / std::log(longer / shorter));
    }
    return saved.back().second;
}

// A control acts on a whole GPU or a whole socket.
bool can_be_slowed(const JobSummary& job, const RecordedJob& recorded) {
    constexpr double cores_of_a_small_socket = 16;
    if (job.saving.allowed_slowdown || job.saving.trial) return false;
    if (job.gpu_count > 0) return job.gpu.boards >= real(job.gpu_count) && gpu_use_of(job).value_or(1) > idle_gpu_use;
    const double cores = real(job.cpus).value_or(0) / real(job.demand.threads_per_core).value_or(1);
    return recorded.has_all_cpus || cores >= cores_of_a_small_socket * std::max(recorded.nodes, 1U);
}

double error_in(const EnergyFigures& energy, double joules) {
    const double modelled = std::min(energy.by_quality[Quality::estimated].value_or(0) / joules, 1.0);
    const bool is_slurms = energy.by_quality[Quality::accounting] > 0;
    return std::lerp(is_slurms ? error_of_accounting : error_of_meters, error_of_the_model, modelled);
}

}  // namespace

JobWaste waste_in(const JobSummary& job, const RecordedJob& recorded, const Settings& settings) {
    JobWaste waste;
    waste.script = script_of(job);
    waste.user = static_cast<std::uint32_t>(std::hash<std::string_view>{}(view_of(job.user)));
    waste.limit_seconds = static_cast<std::uint32_t>(job.time.limit_seconds.value_or(0));
    waste.has_completed = job.state == JobState::completed;
    const double joules = if_finite(job.used.energy.joules).value_or(0);
    if (joules <= 0) return waste;
    const HeldJoules held = held_joules_of(job, recorded, joules, settings);
    waste.shows_state = job.state.has_value();
    waste.was_delayed = job.intensity_at_submit.has_value();
    waste.is_measured = job.used.energy.coverage > 0;
    waste.joules = static_cast<float>(joules);
    waste.work_joules = static_cast<float>(std::max(joules - held.cpus - held.gpus, 0.0));
    waste.modelled_joules = static_cast<float>(job.used.energy.by_quality[Quality::estimated].value_or(0));
    waste.error = static_cast<float>(error_in(job.used.energy, joules));
    waste.intensity = static_cast<float>(if_finite(job.intensity).value_or(-1));
    if (job.waste.cause == WasteCause::failure) {
        claim_failure(waste, job, recorded);
    } else if (job.gpu_count > 0) {
        claim_idle_gpus(waste, job, recorded, held);
    } else {
        claim_idle_cpus(waste, job, recorded, held);
    }
    // A job on fewer CPUs no longer holds a socket.
    if (waste.kind != WasteKind::idle_cpus && can_be_slowed(job, recorded))
        waste.slowing_saves = static_cast<float>(saved_by_slowing(job.elapsed_seconds.value_or(0)));
    return waste;
}

void keep_recurring_waste(std::vector<JobWaste>& wastes, const SiteRecords& records) {
    std::vector<std::uint32_t> by_end = records.by_start;
    std::stable_sort(by_end.begin(), by_end.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return records.jobs[a].run.to < records.jobs[b].run.to; });
    // For each script, its last job if that had waste which can recur, and no job has completed without it since.
    std::unordered_map<std::uint64_t, std::uint32_t> last_failed;
    std::unordered_map<std::uint64_t, std::uint32_t> last_over_sized;
    auto ended = by_end.begin();
    for (const std::uint32_t place : records.by_start) {
        const WallTime start = records.jobs[place].run.from;
        for (; ended != by_end.end() && records.jobs[*ended].run.to <= start; ++ended) {
            const JobWaste& earlier = wastes[*ended];
            if (earlier.has_completed) {
                last_failed.erase(earlier.script);
                last_over_sized.erase(earlier.script);
            }
            if (earlier.must_recur)
                (earlier.kind == WasteKind::failure ? last_failed : last_over_sized)[earlier.script] = *ended;
        }
        JobWaste& waste = wastes[place];
        if (!waste.must_recur) continue;
        const auto failure = last_failed.find(waste.script);
        const bool recurs =
            waste.kind == WasteKind::failure
                ? failure != last_failed.end() && start - records.jobs[failure->second].run.to <= memory_of_a_failure
                : last_over_sized.contains(waste.script);
        if (!recurs)
            waste.removed_work_joules = waste.freed_joules = waste.freed_core_hours = waste.freed_gpu_hours = 0;
    }
}

}  // namespace sjoule
