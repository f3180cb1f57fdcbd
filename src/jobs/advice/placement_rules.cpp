#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

constexpr double wrong_partition_loss = 0.4;
constexpr double stranded_gpus_loss = 0.3;
constexpr double spread_loss = 0.15;

bool name_has(std::string_view name, std::initializer_list<std::string_view> parts) {
    const std::string lower = lower_case(name);
    return std::ranges::any_of(parts, [&](std::string_view part) { return lower.find(part) != std::string::npos; });
}

bool is_for_everyday_jobs(std::string_view name) {
    return is_plain_name(name) &&
           !name_has(name, {"debug", "test", "dev", "interactive", "login", "transfer", "preempt", "scavenge"});
}

// What the job needs on all of its nodes together: what it asked for, unless a whole run has shown less.
Count total_bytes_needed(const JobView& view) {
    Count bytes = view.job.used.memory.allocated_bytes;
    if (view.ending == Ending::succeeded && view.node_needed_bytes) {
        lower_to(bytes,
                 Count{std::llround(std::min(1.2 * as_real(*view.node_needed_bytes) * as_real(*view.nodes), 0x1p60))});
    }
    return bytes;
}

Count bytes_on_a_node(const JobView& view) { return std::max(view.shape.memory_bytes_per_node, view.node_asked_bytes); }

// The fewest nodes, and at least `least`, that are known to hold the job's CPUs and memory.
Count fewest_nodes(const JobView& view, std::int64_t least) {
    const Count bytes = total_bytes_needed(view);
    const Count node_bytes = bytes_on_a_node(view);
    if (bytes.value_or(0) <= 0 || node_bytes < bytes_per_mib || !view.cpus || view.shape.cpus_per_node.value_or(0) <= 0)
        return std::nullopt;
    const std::int64_t nodes =
        std::max({least, divide_up(*view.cpus, *view.shape.cpus_per_node), divide_up(*bytes, *node_bytes)});
    return nodes < *view.nodes ? Count{nodes} : std::nullopt;
}

Fault spread(const JobView& view, std::int64_t held, std::string_view thing, std::int64_t on_a_node,
             std::int64_t nodes) {
    Fault fault{{fmt::format("The job spread {} over {} nodes that have {} each.", counted(held, thing),
                             format_count(*view.nodes), on_a_node),
                 "That slows its communication, and keeps jobs that need whole nodes waiting.",
                 fmt::format("The same tasks would fit on {}{}.", counted(nodes, "node"),
                             view.gpus > 0 ? ", if each of them chooses a GPU of its own" : "")},
                spread_loss,
                about::memory};
    // A script that starts no step reaches its other nodes in some way that depends on their number.
    if (!view.held.tasks || view.held.steps.value_or(0) == 0) return fault;
    const std::int64_t bytes = round_up_bytes(as_real(divide_up(*total_bytes_needed(view), nodes)));
    fault.change = {.nodes = nodes, .node_bytes = std::min(bytes, *bytes_on_a_node(view))};
    return fault;
}

// The most of something that a job should take for each GPU. Empty where it can strand no GPU, or that is unknown:
// a node built with 72 cores to a GPU is well used by a job that takes them all.
Real most_per_gpu(const JobView& view, Count on_a_node, double threshold, bool set_by_site) {
    if (view.gpus == 0 || view.sliced || !view.nodes) return std::nullopt;
    const Count node_gpus = view.shape.gpus_per_node;
    if (node_gpus > 0 && view.gpus / *view.nodes >= *node_gpus) return std::nullopt;
    if (node_gpus > 0 && on_a_node) return std::max(threshold, as_real(*on_a_node) / as_real(*node_gpus));
    return set_by_site ? Real{threshold} : std::nullopt;
}

}  // namespace

const Partitions::value_type* cpu_partition_for(const JobView& view, Count node_bytes) {
    if (!view.cpus || !view.nodes || !node_bytes) return nullptr;
    const double seconds = std::max(view.seconds, as_real(view.held.limit_seconds.value_or(0)));
    const Partitions::value_type* best = nullptr;
    for (const auto& partition : view.partitions) {
        const auto& [name, shape] = partition;
        const bool fits = shape.gpus_per_node == 0 && shape.memory_bytes_per_node >= node_bytes &&
                          shape.cpus_per_node >= divide_up(*view.cpus, *view.nodes) &&
                          (!shape.time_limit_seconds || as_real(*shape.time_limit_seconds) >= seconds);
        if (!fits || name == view.job.partition || !is_for_everyday_jobs(name)) continue;
        if (best == nullptr || shape.memory_bytes_per_node < best->second.memory_bytes_per_node) best = &partition;
    }
    return best;
}

MaybeFault no_gpu_on_gpu_partition(const JobView& view, const SiteRule&) {
    if (view.job.gpu_count != 0 || view.gpus > 0 || view.shape.gpus_per_node.value_or(0) <= 0) return std::nullopt;
    const auto* elsewhere = cpu_partition_for(view, view.node_asked_bytes.value_or(0));
    // On a cluster whose nodes all have GPUs there is no better place, and no partition is named for them.
    if (!view.cpus || (elsewhere == nullptr && !name_has(*view.job.partition, {"gpu"}))) return std::nullopt;
    return Fault{{fmt::format("The job asked for no GPU on {}, a partition for GPU jobs.", *view.job.partition),
                  fmt::format("It took {} there, which can leave GPUs with no CPUs to drive them.",
                              unit_hours(as_real(*view.cpus) * view.own_seconds, "core")),
                  elsewhere != nullptr
                      ? ""
                      : "Choose a partition without GPUs from sinfo, or ask for a GPU if it was meant to use one."},
                 wrong_partition_loss,
                 0,
                 elsewhere != nullptr ? std::optional{Change{.partition = elsewhere->first}} : std::nullopt,
                 Basis::request};
}

MaybeFault small_job_on_memory_partition(const JobView& view, const SiteRule& rule) {
    const Count node_bytes = view.shape.memory_bytes_per_node;
    if (view.ending != Ending::succeeded || !view.node_needed_bytes || !node_bytes || view.may_have_gpus)
        return std::nullopt;
    const std::string name = view.job.partition.value_or("");
    if (as_real(*node_bytes) <= rule["above_gib"] * bytes_per_gib && !name_has(name, {"mem", "fat"}))
        return std::nullopt;
    const std::int64_t bytes = bytes_to_ask(*view.node_needed_bytes);
    const auto* elsewhere = cpu_partition_for(view, bytes);
    if (elsewhere == nullptr) return std::nullopt;
    const std::int64_t smaller_bytes = *elsewhere->second.memory_bytes_per_node;
    if (as_real(*node_bytes) < rule["ratio"] * as_real(smaller_bytes)) return std::nullopt;
    const bool asks_less = !view.node_asked_bytes || bytes < *view.node_asked_bytes;
    std::string remedy = fmt::format("The nodes of {} would hold it.", elsewhere->first);
    add_sentence(remedy, sampling_caveat(view.facts.demand.is_sampled));
    return Fault{
        .message = {fmt::format("The job ran on {}, a partition for large memory, and {}.", name, memory_needed(view)),
                    fmt::format("It took {} from jobs that fit nowhere else.",
                                unit_hours(as_real(*view.cpus) * view.own_seconds, "core")),
                    std::move(remedy)},
        .loss = wrong_partition_loss,
        .change = Change{.partition = elsewhere->first, .node_bytes = asks_less ? Count{bytes} : Count{}}};
}

MaybeFault gpus_spread(const JobView& view, const SiteRule& rule) {
    const std::int64_t node_gpus = view.shape.gpus_per_node.value_or(0);
    if (view.gpus == 0 || view.sliced || view.nodes.value_or(1) < 2 || node_gpus <= 0) return std::nullopt;
    if (as_real(view.gpus) >= rule["below"] * as_real(node_gpus) * as_real(*view.nodes)) return std::nullopt;
    const Count nodes = fewest_nodes(view, divide_up(view.gpus, node_gpus));
    if (!nodes) return std::nullopt;
    return spread(view, view.gpus, "GPU", node_gpus, *nodes);
}

MaybeFault cpus_spread(const JobView& view, const SiteRule& rule) {
    const Count node_cpus = view.shape.cpus_per_node;
    if (view.may_have_gpus || view.nodes.value_or(1) < 2 || !view.cpus || !node_cpus) return std::nullopt;
    if (as_real(*view.cpus) >= rule["below"] * as_real(*node_cpus) * as_real(*view.nodes)) return std::nullopt;
    const Count nodes = fewest_nodes(view, 1);
    if (!nodes) return std::nullopt;
    return spread(view, *view.cpus, "CPU", *node_cpus, *nodes);
}

MaybeFault many_cpus_per_gpu(const JobView& view, const SiteRule& rule) {
    if (view.gpus == 0) return std::nullopt;
    const Real most = most_per_gpu(view, view.shape.cpus_per_node, rule["above"], rule.site_has_set("above"));
    if (!most || !view.busy_cpus || view.all_gpus_idle) return std::nullopt;
    const std::int64_t cpus = std::llround(std::floor(*most));
    const double held = as_real(*view.cpus) / as_real(view.gpus);
    if (held <= *most || cpus * view.gpus < units_to_ask(*view.busy_cpus)) return std::nullopt;
    Fault fault{{fmt::format("The job held {} CPUs for each GPU, which can leave the node's other GPUs without any.",
                             amount(held)),
                 fmt::format("It took {} more than a GPU's share.",
                             unit_hours(as_real(*view.cpus - cpus * view.gpus) * view.own_seconds, "core")),
                 fmt::format("Ask for at most {} for each GPU.", counted(cpus, "CPU"))},
                stranded_gpus_loss};
    const std::int64_t tasks = view.held.tasks.value_or(1);
    const std::int64_t cores = cpus * view.gpus / view.held.threads_per_core / tasks * tasks;
    if (cores >= units_to_ask(*cpus_with_bursts(view.held))) fault.change = with_cores(view.held, cores);
    return fault;
}

MaybeFault much_memory_per_gpu(const JobView& view, const SiteRule& rule) {
    if (view.gpus == 0) return std::nullopt;
    const Real most_bytes = most_per_gpu(view, view.shape.memory_bytes_per_node, rule["above_gib"] * bytes_per_gib,
                                         rule.site_has_set("above_gib"));
    if (!most_bytes || view.ending != Ending::succeeded || !view.node_needed_bytes || !view.node_asked_bytes)
        return std::nullopt;
    const double node_gpus = as_real(view.gpus) / as_real(*view.nodes);
    const double share_bytes = *most_bytes * node_gpus;
    const std::int64_t bytes = bytes_to_ask(*view.node_needed_bytes);
    if (as_real(*view.node_asked_bytes) <= share_bytes || as_real(bytes) > share_bytes) return std::nullopt;
    return Fault{.message = {fmt::format("The job held {} of host memory for each GPU, and {}.",
                                         format_bytes(std::llround(as_real(*view.node_asked_bytes) / node_gpus)),
                                         memory_needed(view)),
                             "That can leave the node's other GPUs without memory, and their jobs waiting.",
                             sampling_caveat(view.facts.demand.is_sampled)},
                 .loss = stranded_gpus_loss,
                 .change = Change{.node_bytes = bytes}};
}

}  // namespace sjoule::rules
