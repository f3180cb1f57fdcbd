#include "output/text/headline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/model/hostlist.hpp"
#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"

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

std::string how_known(const Job& job) {
    const EnergyFigures& energy = job.used.energy;
    // Accounting has no coverage.
    if (!energy.coverage)
        return fmt::format("{} ({})", text_of(energy.quality).value_or(""), fmt::join(job.sources, ", "));
    std::string text;
    if (energy.scope == Scope::node) text = energy.quality == Quality::measured ? "whole nodes: " : "shares of nodes: ";
    if (!job.sources.empty()) text += fmt::format("{}; ", fmt::join(job.sources, ", "));
    return fmt::format("{} ({}{} of the run)", text_of(energy.quality).value_or(""), text,
                       format_coverage(energy.coverage.value_or(0)));
}

std::vector<std::string> describe_missing(const Job& job) {
    std::map<std::string, std::vector<std::string>> nodes_by_reason;
    for (const MissingNode& missing : job.missing) nodes_by_reason[missing.reason.text].push_back(missing.node);
    return to_vector(nodes_by_reason, [](const auto& entry) {
        const auto& [reason, nodes] = entry;
        return fmt::format("{} {}.", hosts(nodes, 200), reason);
    });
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
    std::vector<Tile> tiles{energy_tile(job)};
    const std::string mark = job.used.energy.quality == Quality::estimated ? "~" : "";
    if (!tiles[0].figure.empty()) tiles[0].figure.insert(0, mark);
    if (const CarbonFigures& carbon = job.carbon; carbon.grams && carbon.mean_intensity) {
        tiles.push_back(
            {"Carbon", mark + format_grams(*carbon.grams), "CO2e at " + format_intensity(*carbon.mean_intensity)});
    }
    if (const auto& [mean, peak, profile] = job.power; mean) {
        tiles.push_back({"Mean power", mark + watts_text(*mean), peak ? "peak " + watts_text(*peak) : ""});
    }
    if (const std::string watts = mean_gpu_watts(job.gpus); !watts.empty()) {
        tiles.push_back({"GPU use", format_percent(mean_of(job.gpus, &GpuFigures::utilization)),
                         fmt::format("{} at {}", counted(std::ssize(job.gpus), "GPU"), watts)});
    }
    if (const Real use = job.used.cpu.efficiency) {
        tiles.push_back({"CPU use", format_percent(use), job.cpus ? "of " + counted(*job.cpus, "CPU") : ""});
    }
    if (const MemoryFigures& memory = job.used.memory; memory.peak_bytes) {
        const std::string peak = format_bytes(*memory.peak_bytes);
        tiles.push_back(memory.efficiency ? Tile{"Memory", format_percent(memory.efficiency), "peak " + peak}
                                          : Tile{"Memory", peak, "at its peak"});
    }
    if (const auto& [limit, use] = job.time; limit && use) {
        tiles.push_back({"Time", format_percent(use), "of " + format_duration(static_cast<double>(*limit))});
    }
    if (job.waste.joules > 0) {
        const auto waste = *job.waste.joules;
        // In the energy's own unit, unless it is too small for that.
        const Unit unit = energy_unit(std::min(job.used.energy.joules.value_or(0), 10 * waste));
        tiles.push_back(
            {"Waste", "~" + unit(waste), job.waste.cause ? causes_in_words.at(index_of(*job.waste.cause)) : ""});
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
    if (const std::string how = how_carbon_is_known(job); !how.empty()) caveats.push_back("Carbon is " + how + ".");
    if (job.carbon.embodied_grams) caveats.push_back("Embodied carbon is " + describe_embodied(job) + ".");
    for (const Note& note : job.notes) caveats.push_back(note.text);
    return caveats;
}

}  // namespace sjoule
