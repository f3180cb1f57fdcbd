#include "jobs/merge/accounted_energy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/gpu_types.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr double unknown_load = 0.5;

PowerRange gpu_power(const AccountedJob& job, const PowerSettings& power) {
    return power_range_from(power.gpu_idle_watts, power.gpu_peak_watts, typical_gpu_power(job.gpu_type.view(), {}));
}

std::optional<ModelledEnergy> model_of(const AccountedJob& job, double seconds, const Settings& settings) {
    if (!job.cpus) return std::nullopt;
    const double idle_watts = settings.accounting.idle_watts_per_cpu;
    const double load = std::min(cpu_efficiency_of(job).value_or(unknown_load), 1.0);
    const double cpu_seconds = seconds * *job.cpus;
    ModelledEnergy model;
    model.held_joules = cpu_seconds * idle_watts;
    model.cpu_joules = model.held_joules + cpu_seconds * load * (settings.accounting.busy_watts_per_cpu - idle_watts);
    if (job.gpus.value_or(0) == 0) return model;
    const PowerRange board = gpu_power(job, settings.power);
    const double board_seconds = seconds * job.gpu_boards.unpacked<double>().value_or(*job.gpus);
    const double gpu_load = std::min(job.gpu_peak_utilization.unpacked<double>().value_or(unknown_load), 1.0);
    model.held_joules += board_seconds * board.idle_watts;
    model.gpu_joules = board_seconds * (board.idle_watts + gpu_load * (board.peak_watts - board.idle_watts));
    return model;
}

std::string why_not_slurms(const AccountedJob& job) {
    if (job.joules) {
        const auto joules = static_cast<double>(*job.joules);
        return "Other jobs shared its nodes, and Slurm charges each of them the whole meter (" +
               energy_unit(joules)(joules) + " here).";
    }
    return job.energy_rejected ? "Slurm's figure for its energy cannot be true, and is left out."
                               : "Slurm has no figure for its energy.";
}

std::string assumptions(const AccountedJob& job, const Settings& settings) {
    std::string text = fmt::format(" The estimate assumes {} W idle to {} W busy a CPU",
                                   settings.accounting.idle_watts_per_cpu, settings.accounting.busy_watts_per_cpu);
    if (!cpu_efficiency_of(job)) text += " at half load";
    if (job.gpus.value_or(0) > 0) {
        const PowerRange board = gpu_power(job, settings.power);
        text += fmt::format(", and {:.0f} to {:.0f} W a GPU at {}", board.idle_watts, board.peak_watts,
                            job.gpu_peak_utilization ? "the load that Slurm saw" : "half load");
    }
    return text + ".";
}

}  // namespace

Real AccountedEnergy::held_joules() const {
    if (!joules || !model) return std::nullopt;
    return model->joules() > 0 ? *joules * model->held_joules / model->joules() : 0;
}

Real counted_seconds(const AccountedJob& job) {
    return job.ran && !job.is_runaway() ? job.elapsed_seconds.unpacked<double>() : std::nullopt;
}

Real cpu_efficiency_of(const AccountedJob& job) {
    const double held = static_cast<double>(job.elapsed_seconds.value_or(0)) * job.cpus.value_or(0);
    if (!job.cpu_milliseconds || held <= 0) return std::nullopt;
    return static_cast<double>(*job.cpu_milliseconds) / (held * 1000);
}

AccountedEnergy energy_of(const AccountedJob& job, const Settings& settings) {
    AccountedEnergy energy;
    if (const Real seconds = counted_seconds(job)) energy.model = model_of(job, *seconds, settings);
    if (job.joules && job.sharing != Sharing::shared) {
        energy.joules = static_cast<double>(*job.joules);
        energy.quality = Quality::accounting;
        energy.scope = named<Scope>(scope_names, settings.accounting.scope).value_or(Scope::unknown);
    } else if (energy.model) {
        energy.joules = energy.model->joules();
        energy.scope = Scope::components;
    }
    return energy;
}

std::vector<std::string> energy_notes(const AccountedJob& job, const Settings& settings) {
    if (!job.ran) return {};
    if (job.is_runaway()) {
        return {
            "Slurm still has this job running, long past any limit, so its time is not counted. An admin can "
            "close it with: sacctmgr show runawayjobs"};
    }
    const AccountedEnergy energy = energy_of(job, settings);
    if (energy.quality == Quality::estimated) {
        return {why_not_slurms(job) +
                (energy.model ? assumptions(job, settings) : " An estimate needs the columns AllocCPUS and Elapsed.")};
    }
    std::vector<std::string> notes;
    if (job.sharing == Sharing::untold) {
        notes.emplace_back(
            "Slurm's figure is that of the whole nodes. These records cannot tell whether they were shared; if so, it "
            "includes the other jobs' energy.");
    } else if (job.sharing == Sharing::none_seen) {
        notes.emplace_back("Slurm's figure is that of the whole nodes, on which these records show no other job.");
    }
    if (job.gpus.value_or(0) > 0 && energy.scope != Scope::node) {
        notes.emplace_back(
            "Its GPUs may be missing from Slurm's figure: RAPL, which many sites use, does not see them.");
    }
    return notes;
}

}  // namespace sjoule
