#include "jobs/merge/accounted_energy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/decimal.hpp"
#include "core/model/gpu_types.hpp"
#include "core/model/notes.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr double unknown_load = 0.5;

Count setting_of(const AccountedJob& job, const Settings& settings, Count PartitionShape::* fact) {
    if (settings.partitions.empty()) return std::nullopt;
    const auto found = settings.partitions.find(job.partition.view());
    return found != settings.partitions.end() && found->second.*fact > 0 ? found->second.*fact : std::nullopt;
}

// As a mean over its run.
double cpus_held_by(const AccountedJob& job) {
    return job.mean_cpus ? rounded(*job.mean_cpus, 5) : job.cpus.value_or(0);
}

Real cpu_efficiency_of(const AccountedJob& job) {
    const double held = job.elapsed_seconds.value_or(0) * cpus_held_by(job);
    if (!job.cpu_milliseconds || held <= 0) return std::nullopt;
    return static_cast<double>(*job.cpu_milliseconds) / (held * 1000);
}

double threads_per_core_of(const AccountedJob& job, const Settings& settings) {
    return real(setting_of(job, settings, &PartitionShape::threads_per_core))
        .value_or(std::max<int>(job.cpus_per_core.value_or(1), 1));
}

PowerRange cpu_power(const AccountedJob& job, const Settings& settings) {
    const AccountingSettings& site = settings.accounting;
    const double threads = site.watts_are_per_core ? threads_per_core_of(job, settings) : 1;
    return {site.idle_watts_per_cpu / threads, site.busy_watts_per_cpu / threads};
}

PowerRange gpu_power(const AccountedJob& job, const PowerSettings& power) {
    return power_range_from(power.gpu_idle_watts, power.gpu_peak_watts, typical_gpu_power(job.gpu_type.view(), {}));
}

// MPS usually has 100 parts to a GPU. Sites often make four shards of one, and a job that takes shards wants less than
// all.
double modelled_boards(const AccountedJob& job, const Settings& settings) {
    const double gpus = job.gpus.value_or(0);
    if (const Real boards = gpu_boards_of(job, settings); boards || !job.gpu_parts) return boards.value_or(gpus);
    return job.uses_mps ? std::min(*job.gpu_parts / 100.0, gpus) : std::min(*job.gpu_parts / 4.0, gpus / 2);
}

std::optional<ModelledEnergy> model_of(const AccountedJob& job, Real cpu_efficiency, const Settings& settings) {
    if (!job.cpus || !job.ran || !job.elapsed_seconds || job.is_runaway()) return std::nullopt;
    const double seconds = *job.elapsed_seconds;
    const PowerRange cpu = cpu_power(job, settings);
    const double load = std::min(cpu_efficiency.value_or(unknown_load), 1.0);
    const double cpu_seconds = seconds * cpus_held_by(job);
    ModelledEnergy model;
    model.held_joules = cpu_seconds * cpu.idle_watts;
    model.cpu_joules = model.held_joules + cpu_seconds * load * (cpu.peak_watts - cpu.idle_watts);
    if (job.gpus.value_or(0) == 0) return model;
    const PowerRange board = gpu_power(job, settings.power);
    const double board_seconds = seconds * modelled_boards(job, settings);
    const double gpu_load = std::min(job.gpu_peak_utilization.unpacked<double>().value_or(unknown_load), 1.0);
    model.held_joules += board_seconds * board.idle_watts;
    model.gpu_joules = board_seconds * (board.idle_watts + gpu_load * (board.peak_watts - board.idle_watts));
    return model;
}

double cores_held_by(const AccountedJob& job, const Settings& settings) {
    return cpus_held_by(job) / threads_per_core_of(job, settings);
}

// The bound is a little above what whole nodes draw under full load: 350 W for 16 cores, and 1,700 W for 128.
double most_watts_without_gpus(const AccountedJob& job, const Settings& settings) {
    constexpr double watts_per_core = 12;
    constexpr double watts_of_the_rest = 160;  // Memory, fans and power supplies, on a node of at least 16 cores.
    constexpr double cores_of_a_small_node = 16;
    const double cores = cores_held_by(job, settings);
    const double nodes = job.nodes.unpacked<double>().value_or(cores);
    const double own_busy_watts = cpus_held_by(job) * cpu_power(job, settings).peak_watts;
    return std::max(cores * watts_per_core, 2 * own_busy_watts) +
           watts_of_the_rest * std::min(nodes, cores / cores_of_a_small_node);
}

double most_watts_of_gpus(const AccountedJob& job, const Settings& settings) {
    constexpr double watts_of_an_unknown_gpu = 700;
    if (job.gpus.value_or(0) == 0) return 0;
    const bool is_known = settings.power.gpu_peak_watts || known_gpu_power(job.gpu_type.view());
    return modelled_boards(job, settings) *
           (is_known ? 1.25 * gpu_power(job, settings.power).peak_watts : watts_of_an_unknown_gpu);
}

// False if the job's size or time is unknown.
bool slurms_watts_exceed(const AccountedJob& job, double watts) {
    const auto seconds = job.wall_seconds();
    return job.cpus && seconds && static_cast<double>(*job.joules) > watts * std::max(*seconds, 1U);
}

bool can_have_drawn_it(const AccountedJob& job, const Settings& settings) {
    constexpr double cores_of_a_small_gpu_node = 32;
    if (!slurms_watts_exceed(job, most_watts_without_gpus(job, settings) + most_watts_of_gpus(job, settings)))
        return true;
    return cores_held_by(job, settings) >= cores_of_a_small_gpu_node * job.nodes.value_or(1) &&
           may_hold_unlisted_gpus(job, settings);
}

bool is_slurms_figure_its_own(const AccountedJob& job, const Settings& settings) {
    const Sharing sharing = sharing_of(job, settings);
    if (!job.joules || sharing >= Sharing::shared) return false;
    // A part of a GPU is never a whole node.
    return sharing == Sharing::exclusive || (!job.gpu_parts && can_have_drawn_it(job, settings));
}

// RAPL, which many sites use, does not see GPUs. A figure below the hardware's idle power cannot include them.
bool lacks_the_gpus(const AccountedEnergy& energy) {
    if (!energy.model || !energy.model->gpu_joules || energy.scope == Scope::node) return false;
    return energy.scope == Scope::components || energy.slurms_joules < energy.model->held_joules;
}

// A job's CPUs cannot have used more than its whole nodes. Its GPUs can, if Slurm's meters do not see them.
void limit_to_meter(ModelledEnergy& model, double meter_joules) {
    if (model.cpu_joules <= meter_joules) return;
    const double before = model.joules();
    model.cpu_joules = meter_joules;
    model.held_joules *= model.joules() / before;
}

std::string gpu_assumptions(const AccountedJob& job, const Settings& settings) {
    const PowerRange board = gpu_power(job, settings.power);
    std::string text = fmt::format("{} to {} W for each GPU, at {}", with_decimals(board.idle_watts, 0),
                                   with_decimals(board.peak_watts, 0),
                                   job.gpu_peak_utilization ? "the load that Slurm saw." : "half load.");
    if (!settings.power.gpu_peak_watts && !known_gpu_power(job.gpu_type.view())) {
        text += job.gpu_type.empty()
                    ? " The type of its GPUs is unknown."
                    : fmt::format(" The GPU type {} is unknown to sjoule.", printable(job.gpu_type.view()));
        text += " If all of the site's GPUs are alike, set power.gpu_peak_watts.";
    }
    if (job.gpu_parts && !gpu_boards_of(job, settings)) {
        text += fmt::format(" Its {} {} taken to be {:.0f}% of a GPU, and its GPU-hours are unknown.", *job.gpu_parts,
                            job.uses_mps ? "parts of MPS are" : "shards are", 100 * modelled_boards(job, settings));
    }
    return text;
}

// Nearly every job of a dump has the same figures, so the last sentence is kept.
const std::string& cpu_assumptions(PowerRange cpu) {
    thread_local std::pair<double, double> watts{NAN, NAN};
    thread_local std::string text;
    if (const std::pair wanted{cpu.idle_watts, cpu.peak_watts}; std::exchange(watts, wanted) != wanted)
        text = fmt::format("The estimate assumes {:g} to {:g} W for each CPU", cpu.idle_watts, cpu.peak_watts);
    return text;
}

std::string assumptions(const AccountedJob& job, const Settings& settings) {
    constexpr std::size_t usual_bytes = 256;
    std::string text;
    text.reserve(usual_bytes);
    text += cpu_assumptions(cpu_power(job, settings));
    if (!cpu_efficiency_of(job)) text += ", at half load";
    text += job.gpus.value_or(0) > 0 ? ", and " + gpu_assumptions(job, settings) : ".";
    return text;
}

Note why_not_slurms(const AccountedJob& job, const Settings& settings, const std::string& assumed) {
    const Real joules = job.joules.unpacked<double>();
    if (!joules) return job.energy_rejected ? notes::slurm_energy_rejected(assumed) : notes::no_slurm_energy(assumed);
    const std::string amount = energy_unit(*joules)(*joules);
    const Sharing sharing = sharing_of(job, settings);
    if (sharing == Sharing::shared) return notes::nodes_shared(amount, assumed);
    return sharing == Sharing::partial || job.gpu_parts ? notes::nodes_held_in_part(amount, assumed)
                                                        : notes::too_many_watts(amount, assumed);
}

}  // namespace

bool has_written_energy(const AccountedJob& job) { return job.joules && job.energy_was_written; }

Sharing sharing_of(const AccountedJob& job, const Settings& settings) {
    if (job.sharing >= Sharing::exclusive || !job.cpus) return job.sharing;
    const Real node_cpus = real(setting_of(job, settings, &PartitionShape::cpus_per_node));
    if (!node_cpus) return job.sharing;
    if (!holds_all_cpus(*job.cpus, *node_cpus * job.nodes.value_or(1))) return Sharing::partial;
    return job.nodes ? Sharing::exclusive : job.sharing;
}

Real gpu_boards_of(const AccountedJob& job, const Settings& settings) {
    if (job.gpu_parts && !job.uses_mps && !job.gpu_boards) {
        const Real shards = real(setting_of(job, settings, &PartitionShape::shards_per_gpu));
        return shards ? Real{*job.gpu_parts / *shards} : std::nullopt;
    }
    return job.gpu_boards.unpacked<double>();
}

// The extern step has the work on other nodes, if the site has Slurm adopt it. Then there is more than one node can
// give.
bool is_seen_on_first_node_only(const AccountedJob& job) {
    if (!job.cpu_milliseconds || job.nodes.value_or(1) <= 1 || job.numbered_steps.value_or(1) > 0) return false;
    const double of_one_node = cpus_held_by(job) / *job.nodes * job.elapsed_seconds.value_or(0);
    return static_cast<double>(*job.cpu_milliseconds) / 1000 <= 1.1 * of_one_node;
}

bool may_hold_unlisted_gpus(const AccountedJob& job, const Settings& settings) {
    return !job.gpus && (job.may_hold_gpus || setting_of(job, settings, &PartitionShape::gpus_per_node) ||
                         lower_case(job.partition.view()).find("gpu") != std::string::npos);
}

Real AccountedEnergy::held_joules() const {
    if (!joules() || !model) return std::nullopt;
    return model->joules() > 0 ? *joules() * model->held_joules / model->joules() : 0;
}

// It runs for every job of a dump, and the calls would cost more than the arithmetic.
[[gnu::flatten]] AccountedEnergy energy_of(const AccountedJob& job, const Settings& settings) {
    AccountedEnergy energy;
    energy.cpu_efficiency = cpu_efficiency_of(job);
    energy.model = model_of(job, energy.cpu_efficiency, settings);
    if (has_written_energy(job)) {
        energy.slurms_joules = job.joules.unpacked<double>();
    } else if (is_slurms_figure_its_own(job, settings)) {
        energy.slurms_joules = job.joules.unpacked<double>();
        energy.scope = named<Scope>(scope_names, settings.accounting.scope);
        if (energy.model && lacks_the_gpus(energy)) {
            energy.estimated_joules = energy.model->gpu_joules;
            energy.scope = Scope::components;
        } else if (energy.scope != Scope::node && (job.gpus.value_or(0) > 0 || may_hold_unlisted_gpus(job, settings))) {
            energy.may_lack_gpus = !slurms_watts_exceed(job, most_watts_without_gpus(job, settings));
        }
    } else if (energy.model) {
        if (job.joules) limit_to_meter(*energy.model, static_cast<double>(*job.joules));
        energy.estimated_joules = energy.model->joules();
        energy.scope = Scope::components;
        energy.may_lack_gpus = may_hold_unlisted_gpus(job, settings);
    }
    return energy;
}

std::vector<Note> energy_notes(const AccountedJob& job, const Settings& settings) {
    if (!job.ran) return {};
    if (job.is_runaway()) return {notes::runaway()};
    if (has_written_energy(job)) return {notes::energy_written_later()};
    const AccountedEnergy energy = energy_of(job, settings);
    std::vector<Note> all;
    if (energy.slurms_joules) {
        const Sharing sharing = sharing_of(job, settings);
        if (sharing == Sharing::untold) all.push_back(notes::nodes_maybe_shared());
        if (sharing == Sharing::none_seen) all.push_back(notes::nodes_seem_unshared());
        if (energy.estimated_joules)
            all.push_back(notes::gpus_estimated("It assumes " + gpu_assumptions(job, settings)));
    } else {
        all.push_back(why_not_slurms(
            job, settings,
            energy.model ? assumptions(job, settings) : "An estimate needs the columns AllocCPUS and Elapsed."));
    }
    if (energy.may_lack_gpus) {
        all.push_back(notes::gpus_maybe_missing(
            energy.slurms_joules ? "Many sites measure with RAPL, which does not see GPUs."
                                 : "Slurm lists a job's GPUs only if AccountingStorageTRES has gres/gpu."));
    }
    return all;
}

}  // namespace sjoule
