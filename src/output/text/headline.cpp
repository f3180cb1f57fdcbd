#include "output/text/headline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/model/hostlist.hpp"
#include "core/model/notes.hpp"
#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/gpu_text.hpp"
#include "output/text/phase_text.hpp"
#include "output/text/saving_text.hpp"

namespace sjoule {
namespace {

std::string hosts(const std::vector<std::string>& names, std::size_t room) {
    const std::string list = compress_hostlist(names);
    return list.size() <= room || names.size() == 1 ? clipped(list, room) : counted(std::ssize(names), "node");
}

Tile energy_tile(const Job& job) {
    const EnergyFigures& energy = job.used.energy;
    if (!energy.joules) return {"Energy", "", ""};
    std::string remark = text_of(energy.quality).value_or("");
    if (energy.coverage && *energy.coverage < 1) remark += fmt::format(", {} read", format_coverage(*energy.coverage));
    return {"Energy", *energy.joules > 0 ? format_energy(energy.joules) : "under 1 J", remark};
}

bool has_note(const Job& job, const auto& kind) {
    return std::ranges::any_of(job.notes, [&](const Note& note) { return note == kind; });
}

bool lacks_a_node(const Job& job) {
    return std::ranges::any_of(job.missing, [](const MissingNode& node) { return node.reason == notes::no_readings; });
}

std::optional<Tile> gpu_tile(const Job& job) {
    if (const std::string watts = mean_gpu_watts(job.gpus); !watts.empty()) {
        return Tile{"GPU use", format_percent(mean_of(job.gpus, &GpuFigures::utilization)),
                    fmt::format("{} at {}", counted(std::ssize(job.gpus), "GPU"), watts)};
    }
    if (!holds_gpus(job)) return std::nullopt;
    if (job.gpu.utilization || !job.gpu.peak_utilization)
        return Tile{"GPU use", format_percent(job.gpu.utilization), "of " + describe_held_gpus(job)};
    return Tile{"GPU use", format_percent(job.gpu.peak_utilization), "at its peak, of " + describe_held_gpus(job)};
}

// Energy, and what follows from it.
std::vector<Tile> energy_tiles(const Job& job) {
    const std::string mark = job.used.energy.quality == Quality::estimated ? "~" : "";
    std::vector<Tile> tiles{energy_tile(job)};
    if (!tiles[0].figure.empty()) tiles[0].figure.insert(0, mark);
    if (const CarbonFigures& carbon = job.carbon; carbon.grams && carbon.mean_intensity) {
        tiles.push_back({"Carbon", mark + format_grams(*carbon.grams),
                         "CO2e at " + carbon_factors(*carbon.mean_intensity, carbon.pue.value_or(1))});
    }
    if (job.cost.amount) tiles.push_back({"Cost", format_cost(job), "without cooling"});
    for (Tile& tile : tiles) tile.figure = lower_bound_if(is_short(job), tile.figure);
    return tiles;
}

std::string watts_text(double watts) { return power_unit(watts)(watts); }

constexpr std::array<const char*, waste_cause_names.size()> causes_in_words{"while CPUs idled", "while GPUs idled",
                                                                            "as it failed"};

}  // namespace

std::string title_of(const JobRecord& job) {
    std::string title = job.id ? "Job " + clipped(*id_text(job), 24) : "Command";
    if (job.name) title += " " + clipped(*job.name, 40);
    if (job.attempt.value_or(0) > 0) title += fmt::format(" (restart {})", *job.attempt);
    return title;
}

std::string owner_of(const JobRecord& job) {
    return clipped(job.user.value_or(""), 32) + (job.account ? " / " + clipped(*job.account, 32) : "");
}

std::string ending_of(const JobRecord& job) {
    const bool running = job.state && !job.end && !is_final(job.state);
    std::string text = text_of(job.state).value_or(text_of(job.outcome).value_or(job.end ? "ended" : "state unknown"));
    if (job.state == JobState::failed && job.outcome) text += " (" + to_string(*job.outcome) + ")";
    if (!job.id && job.outcome) text = to_string(*job.outcome);
    if (job.elapsed_seconds && (job.start || job.elapsed_seconds > 0)) {
        const bool finished = job.state ? job.state == JobState::completed : job.outcome == success;
        const char* since_start = finished ? " in " : " after ";
        text += running ? " for " : since_start;
        text += format_duration(*job.elapsed_seconds);
        if (job.suspended_seconds > 0) text += " (and " + format_duration(*job.suspended_seconds) + " suspended)";
    }
    if (!job.hosts.empty()) text += " on " + hosts(job.hosts, 28);
    return clipped(text, TextPage::width);
}

std::string cluster_of(const Job& job) {
    return job.cluster && job.nodes.empty() && job.ran ? "cluster " + clipped(*job.cluster, 32) : "";
}

std::string tag_of(const JobRecord& job) { return job.tag ? "tag " + clipped(*job.tag, 60) : ""; }

bool is_short(const Job& job) {
    // In a container, the command's own processes on a GPU look like those of others.
    const bool may_lack_gpus =
        has_note(job, notes::gpus_maybe_missing) || (job.gpus.empty() && has_note(job, notes::other_gpu_process));
    return job.used.energy.joules > 0 && (job.used.energy.coverage.value_or(1) < 0.95 || may_lack_gpus);
}

std::string cpu_bound_words(const Job& job) {
    return has_note(job, notes::cpu_time_lower_bound) || has_note(job, notes::no_srun_step) || lacks_a_node(job)
               ? "at least "
               : "";
}

std::string io_bound_words(const Job& job) {
    return has_note(job, notes::io_lower_bound) || lacks_a_node(job) ? "at least " : "";
}

std::string memory_bound_words(const Job& job) { return lacks_a_node(job) ? "at least " : ""; }

std::string describe_held_cpus(const JobRecord& job) {
    if (job.mean_cpus) return fmt::format("{:g} CPUs on average", rounded(*job.mean_cpus, 1));
    return job.cpus ? counted(*job.cpus, "CPU") : "";
}

std::string describe_resizing(const JobRecord& job) {
    if (!job.mean_cpus || !job.cpus) return "";
    return fmt::format("It changed size, and held {} at most.", counted(*job.cpus, "CPU"));
}

std::string format_cost(const Job& job) {
    if (!job.cost.amount) return "";
    return fmt::format("{}{}{}", job.used.energy.quality == Quality::estimated ? "~" : "",
                       format_money(job.cost.amount), job.cost.currency ? " " + clipped(*job.cost.currency, 12) : "");
}

std::string how_known(const Job& job) {
    const EnergyFigures& energy = job.used.energy;
    // Accounting has no coverage.
    if (!energy.coverage)
        return fmt::format("{} ({})", text_of(energy.quality).value_or(""), fmt::join(job.sources, ", "));
    std::string text;
    if (energy.scope == Scope::node) text = energy.quality == Quality::measured ? "whole nodes: " : "shares of nodes: ";
    if (!job.sources.empty()) text += fmt::format("{}; ", fmt::join(job.sources, ", "));
    return fmt::format("{} ({}{} of {})", text_of(energy.quality).value_or(""), text,
                       format_coverage(energy.coverage.value_or(0)),
                       lacks_a_node(job) || (job.node_count > 1 && is_short(job)) ? "its node time" : "the run");
}

std::vector<std::string> describe_missing(const Job& job) {
    std::map<std::string, std::vector<std::string>> nodes_by_reason;
    for (const MissingNode& missing : job.missing) nodes_by_reason[missing.reason.text].push_back(missing.node);
    auto sentences = to_vector(nodes_by_reason, [](const auto& entry) {
        const auto& [reason, nodes] = entry;
        return fmt::format("{} {}.", hosts(nodes, 200), reason);
    });
    if (lacks_a_node(job) && job.used.cpu.efficiency)
        sentences.emplace_back("The percentages of use are for the other nodes only.");
    return sentences;
}

Real mean_of(const std::vector<GpuFigures>& gpus, Real GpuFigures::* field) {
    double sum = 0;
    double count = 0;
    for (const GpuFigures& gpu : gpus) {
        sum += (gpu.*field).value_or(0);
        count += gpu.*field ? 1 : 0;
    }
    return count > 0 ? Real{sum / count} : std::nullopt;
}

std::string mean_gpu_watts(const std::vector<GpuFigures>& gpus) {
    const Real watts = mean_of(gpus, &GpuFigures::mean_watts);
    const bool modelled = std::ranges::any_of(gpus, [](auto& gpu) { return gpu.quality == Quality::estimated; });
    return watts ? fmt::format("{}{:.0f} W", modelled ? "~" : "", *watts) : "";
}

std::vector<Tile> tiles_of(const Job& job) {
    std::vector<Tile> tiles = energy_tiles(job);
    const std::string mark = job.used.energy.quality == Quality::estimated ? "~" : "";
    if (const auto& [mean, peak, profile] = job.power; mean) {
        tiles.push_back({"Mean power", lower_bound_if(is_short(job), mark + watts_text(*mean)),
                         peak ? "peak " + watts_text(*peak) : ""});
    }
    if (job.work.units) tiles.push_back({"Work", format_energy_per_unit(job), "for each of " + format_units(job.work)});
    std::ranges::move(saving_tiles(job), std::back_inserter(tiles));
    if (auto tile = gpu_tile(job)) tiles.push_back(std::move(*tile));
    if (const Count bytes = job.gpu.memory_peak_bytes)
        tiles.push_back({"GPU memory", format_bytes(*bytes), "at its peak"});
    if (const Real use = job.used.cpu.efficiency) {
        tiles.push_back(
            {"CPU use", format_percent(use), job.cpus && job.missing.empty() ? "of " + describe_held_cpus(job) : ""});
    }
    if (const MemoryFigures& memory = job.used.memory; memory.peak_bytes) {
        const std::string peak = memory_bound_words(job) + format_bytes(*memory.peak_bytes);
        tiles.push_back(memory.efficiency ? Tile{"Memory", format_percent(memory.efficiency), "peak " + peak}
                                          : Tile{"Memory", peak, "at its peak"});
    }
    if (const auto& [limit, use] = job.time; limit && use) {
        tiles.push_back({"Time", format_percent(use), "of " + format_duration(static_cast<double>(*limit))});
    }
    if (job.waste.joules > 0) {
        tiles.push_back({"Waste",
                         "~" + format_energy(job.waste.joules, energy_unit(job.used.energy.joules.value_or(0))),
                         job.waste.cause ? causes_in_words.at(index_of(*job.waste.cause)) : ""});
    }
    return tiles;
}

std::vector<Advice> notices_and_advice(const Job& job, const TimeZone& zone) {
    auto all = to_vector(job.policy, [](const PolicyNotice& notice) { return Advice{notice.rule, notice.text}; });
    all.insert(all.end(), job.advice.begin(), job.advice.end());
    if (std::string delay = describe_delay(job, zone); !delay.empty())
        all.push_back({"carbon-delay", std::move(delay)});
    return all;
}

std::vector<std::string> caveats_of(const Job& job) {
    std::vector<std::string> caveats = describe_missing(job);
    if (job.used.energy.joules) caveats.insert(caveats.begin(), "Energy is " + how_known(job) + ".");
    if (const std::string how = how_phases_are_known(job); !how.empty()) caveats.push_back(how);
    if (const std::string how = how_carbon_is_known(job); !how.empty()) caveats.push_back("Carbon is " + how + ".");
    if (job.carbon.embodied_grams) caveats.push_back("Embodied carbon is " + describe_embodied(job) + ".");
    if (const std::string resizing = describe_resizing(job); !resizing.empty()) caveats.push_back(resizing);
    std::ranges::move(saving_caveats(job), std::back_inserter(caveats));
    std::ranges::move(notes_apart_from_saving(job), std::back_inserter(caveats));
    return caveats;
}

}  // namespace sjoule
