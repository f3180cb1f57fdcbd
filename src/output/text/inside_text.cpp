#include <fmt/format.h>

#include <algorithm>

#include "core/model/counters.hpp"
#include "core/model/quantities.hpp"
#include "output/text/figures.hpp"
#include "output/text/headline.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_remarks = 4;

std::string operations(const FileCounts& counts, std::int64_t files) {
    std::vector parts{fmt::format("{} of ~{}", counted(counts[FileCount::opens], "open"), counted(files, "file"))};
    for (const auto& [which, noun] :
         {std::pair{FileCount::creates, "create"}, std::pair{FileCount::stats, "stat"},
          std::pair{FileCount::failed_lookups, "failed look-up"}, std::pair{FileCount::locks, "lock"}}) {
        if (counts[which] > 0) parts.push_back(counted(counts[which], noun));
    }
    for (const auto& [which, verb] :
         {std::pair{FileCount::read_bytes, " read"}, {FileCount::write_bytes, " written"}}) {
        if (counts[which] > 0) parts.push_back(format_bytes(counts[which]) + verb);
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::int64_t traffic_bytes(const TrafficFigures& traffic) {
    return traffic.counts[0].value_or(0) + traffic.counts[1].value_or(0);
}

void add_traffic(std::vector<TrafficFigures> traffic, std::vector<Remark>& remarks) {
    constexpr std::array titles{"Lustre", "NFS", "InfiniBand"};
    std::erase_if(traffic, [](const TrafficFigures& each) { return traffic_bytes(each) == 0; });
    std::ranges::stable_sort(traffic, std::greater{}, traffic_bytes);
    traffic.resize(std::min(traffic.size(), most_remarks));
    const auto amount = [](Count bytes) { return bytes ? format_bytes(*bytes) : "unknown"; };
    for (const TrafficFigures& each : traffic) {
        remarks.push_back(
            {"Traffic", fmt::format("{} {}: {} in, {} out{}", titles.at(index_of(each.network)), each.device,
                                    amount(each.counts[0]), amount(each.counts[1]),
                                    each.scope == TrafficScope::job ? "" : " (whole nodes, whoever caused it)")});
    }
}

// "4.82 G"
std::string scaled(double amount) {
    constexpr std::array prefixes{"", "k", "M", "G", "T", "P", "E"};
    std::size_t step = 0;
    for (; amount >= 999.5 && step + 1 < prefixes.size(); ++step) amount /= 1000;
    return fmt::format("{:.3g} {}", amount, prefixes.at(step));
}

std::string count_of(const EventFigures& event, std::int64_t count) {
    const bool is_nanoseconds = is_clock_event(event.name);
    if (is_nanoseconds && count < 999'500'000) return fmt::format("{:.3g} ms", static_cast<double>(count) / 1e6);
    if (is_nanoseconds) return format_amount(static_cast<double>(count) / 1e9) + " s";
    return count < 1'000'000 ? format_count(count) : scaled(static_cast<double>(count));
}

std::string describe(const EventFigures& event, std::size_t name_width) {
    std::string text = fmt::format("{:<{}} {:>9}", clipped(event.name, name_width), name_width,
                                   (event.multiplexed ? "~" : "") + count_of(event, event.total));
    if (event.tasks > 1) {
        text += fmt::format("   {} to {} over {}", count_of(event, event.least), count_of(event, event.most),
                            counted(event.tasks, "rank"));
    }
    return event.complete ? text : text + "   (in part)";
}

std::string derived_figures(const Job& job) {
    const CounterFigures& counters = job.counters;
    std::vector<std::string> parts;
    if (counters.instructions_per_cycle)
        parts.push_back(fmt::format("{:.2f} instructions a cycle", *counters.instructions_per_cycle));
    if (counters.flops_per_second) parts.push_back(scaled(*counters.flops_per_second) + "FLOP/s");
    if (counters.gflop_per_joule) {
        parts.push_back(fmt::format("{:.3g} GFLOP a joule{}", *counters.gflop_per_joule,
                                    job.used.energy.quality == Quality::estimated ? " of estimated energy" : ""));
    }
    if (counters.cache_misses_per_1000_instructions && counters.cache_event.value_or("").size() >= 7) {
        parts.push_back(fmt::format("{:.3g} {} cache misses in 1,000 instructions",
                                    *counters.cache_misses_per_1000_instructions, counters.cache_event->substr(5, 2)));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::vector<Remark> remarks_on_files(const Job& job) {
    std::vector<Remark> remarks;
    FileCounts local;
    std::int64_t local_files = 0;
    for (const FileSystemFigures& system : job.files) {
        if (system.kind == FileSystemKind::local) {
            local += system.counts;
            local_files += system.distinct_files;
        } else if (system.kind == FileSystemKind::shared && remarks.size() < most_remarks) {
            remarks.push_back({"Files", fmt::format("{} (shared): {}", clipped(system.mount.value_or(system.type), 40),
                                                    operations(system.counts, system.distinct_files))});
        }
    }
    if (local[FileCount::opens] > 0) remarks.push_back({"Files", "local: " + operations(local, local_files)});
    add_traffic(job.traffic, remarks);
    return remarks;
}

std::vector<Remark> remarks_on_counters(const Job& job) {
    constexpr std::size_t widest_name = 48;
    const CounterFigures& counters = job.counters;
    std::vector<Remark> remarks;
    remarks.reserve(counters.events.size());
    std::size_t width = 0;
    for (const EventFigures& event : counters.events) width = std::max(width, std::min(event.name.size(), widest_name));
    for (const EventFigures& event : counters.events) remarks.push_back({"Counters", describe(event, width)});
    if (std::string derived = derived_figures(job); !derived.empty())
        remarks.push_back({"Counters", std::move(derived)});
    if (std::ranges::any_of(counters.events, &EventFigures::multiplexed))
        remarks.push_back({"Counters", "~ multiplexed: counted for part of the time, and scaled up"});

    if (counters.group) remarks.push_back({"LIKWID", *counters.group + ", over all of the job's cores"});
    width = 0;
    for (const MetricFigures& metric : counters.metrics)
        width = std::max(width, std::min(metric.name.size(), widest_name));
    for (const MetricFigures& metric : counters.metrics) {
        remarks.push_back({"LIKWID", fmt::format("{:<{}} {:>10}{}", clipped(metric.name, widest_name), width,
                                                 format_amount(metric.value), metric.socket_wide ? "   sockets" : "")});
    }
    return remarks;
}

}  // namespace sjoule
