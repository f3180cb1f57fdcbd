#include <fmt/core.h>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

// Nodes of one job can hold different amounts, and the advice must exceed them all.
Count largest_node_bytes(const JobView& view) {
    if (!view.node_asked_bytes) return std::nullopt;
    Count bytes = view.node_asked_bytes;
    for (const NodeFigures& node : view.job.nodes) raise_to(bytes, node.used.memory.allocated_bytes);
    return bytes;
}

// What the job held says nothing of its need. Slurm may even count shared pages once for each process.
void advise_more_memory(const JobView& view, std::int64_t had_bytes, Fault& fault) {
    const std::int64_t bytes = round_up_bytes(1.5 * as_real(had_bytes));
    const Count node_bytes = view.facts.asked_all_memory ? Count{had_bytes} : view.shape.memory_bytes_per_node;
    std::string& remedy = fault.message.remedy;
    if (!node_bytes || bytes <= *node_bytes) {
        remedy = "How much it needs is unknown, so raise the request in steps.";
        fault.change = {.node_bytes = bytes};
    } else if (const auto* larger = view.may_have_gpus ? nullptr : cpu_partition_for(view, bytes)) {
        remedy = fmt::format("The nodes of {} have more.", larger->first);
        fault.change = {.partition = larger->first, .node_bytes = bytes};
    } else if (as_real(*node_bytes) >= 1.1 * as_real(had_bytes)) {
        remedy = "Ask for as much as these nodes are known to have.";
        fault.change = {.node_bytes = node_bytes};
    } else if (view.facts.asked_all_memory && view.nodes > 1) {
        remedy = "That was all that its nodes have, so spread the same tasks over more of them.";
        fault.change = {.nodes = 2 * *view.nodes};
    } else if (view.facts.asked_all_memory) {
        remedy = "That was all that its node has, so it needs a partition with larger ones, or a smaller problem.";
    } else {
        remedy = "No node is known to have more, so this may take another partition.";
        fault.change = {.node_bytes = bytes};
    }
}

// With memory by the CPU or GPU, a step's limit follows from the job's option, and raising that does help.
bool met_only_a_steps_limit(const JobView& view) {
    const Demand& demand = view.facts.demand;
    return !demand.is_sampled && demand.node_bytes && view.node_asked_bytes &&
           as_real(*demand.node_bytes) < 0.8 * as_real(*view.node_asked_bytes) &&
           (view.held.option("--mem") || view.held.option("DefMemPerNode"));
}

std::string unused_cost(const JobView& view) {
    const double spare_gib = as_real(*view.node_asked_bytes - *view.node_needed_bytes) / bytes_per_gib;
    return fmt::format("That kept {}{} from other jobs.", view.nodes > 1 ? "at least " : "",
                       unit_hours(spare_gib * as_real(*view.nodes) * view.own_seconds, "GiB"));
}

}  // namespace

std::string memory_needed(const JobView& view) {
    return fmt::format("needed {} {}{}", view.facts.demand.is_sampled ? "up to about" : "at most",
                       format_bytes(*view.node_needed_bytes), view.nodes > 1 ? " on its fullest node" : "");
}

MaybeFault out_of_memory(const JobView& view, const SiteRule&) {
    if (!view.out_of_memory) return std::nullopt;
    const bool survived = view.ending == Ending::succeeded || view.ending == Ending::running;
    const Count had_bytes = largest_node_bytes(view);
    Fault fault{{fmt::format("{} ran out of memory{}.", survived ? "Part of the job" : "The job",
                             had_bytes ? fmt::format(", with {}{}", format_bytes(*had_bytes), view.a_node()) : ""),
                 survived ? "Its results may be incomplete." : view.whole_cost(), "Ask for 1.5 times the memory."},
                1,
                // Fewer CPUs or nodes can mean less memory.
                about::partition | about::nodes | about::cpus | (view.nodes > 1 ? about::gpus : 0)};
    fault.basis = Basis::request;
    if (met_only_a_steps_limit(view)) {
        fault.message.evidence =
            fmt::format("A process ran out of memory, though the job used at most {} of its {}{}.",
                        format_bytes(*view.facts.demand.node_bytes), format_bytes(*had_bytes), view.a_node());
        fault.message.remedy = "A step may have a lower limit of its own, so raise any --mem on its srun lines.";
    } else if (had_bytes) {
        advise_more_memory(view, *had_bytes, fault);
    }
    return fault;
}

MaybeFault all_memory_asked(const JobView& view, const SiteRule& rule) {
    if (!view.facts.asked_all_memory || view.out_of_memory || view.facts.heterogeneous) return std::nullopt;
    if (view.ending == Ending::running || view.ending == Ending::failed) return std::nullopt;
    const Count node_cpus = view.facts.node_size_known ? view.shape.cpus_per_node : Count{};
    if (view.cpus && view.nodes && node_cpus && *view.cpus / *view.nodes >= *node_cpus) return std::nullopt;

    Fault fault{{fmt::format("{} takes all of a node's memory, so that no other job can use its free CPUs.",
                             view.held.option("DefMemPerNode") ? "Here, a job with no --mem" : "--mem=0"),
                 "The job also waits in the queue for an empty node.",
                 "Its peak is unknown. Find out how much it needs, and ask for that."},
                memory_loss_weight};
    if (!view.node_needed_bytes) return fault;
    const std::int64_t bytes = bytes_to_ask(*view.node_needed_bytes);
    const Count held_bytes = view.node_asked_bytes ? view.node_asked_bytes : view.shape.memory_bytes_per_node;
    if (held_bytes &&
        (bytes >= *held_bytes || as_real(*view.node_needed_bytes) >= rule["below"] * as_real(*held_bytes)))
        return std::nullopt;
    add_sentence(fault.message.evidence,
                 fmt::format("This job {}{}.", memory_needed(view),
                             view.node_asked_bytes ? " and held " + format_bytes(*view.node_asked_bytes) : ""));
    fault.message.cost = view.node_asked_bytes ? unused_cost(view) : "It also had to wait for an empty node.";
    fault.message.remedy = sampling_caveat(view.facts.demand.is_sampled);
    fault.change = {.node_bytes = bytes};
    return fault;
}

MaybeFault unused_memory(const JobView& view, const SiteRule& rule) {
    if (view.ending != Ending::succeeded || view.facts.asked_all_memory) return std::nullopt;
    if (!view.node_needed_bytes || !view.node_asked_bytes) return std::nullopt;
    const double used_share = as_real(*view.node_needed_bytes) / as_real(*view.node_asked_bytes);
    const std::int64_t bytes = bytes_to_ask(*view.node_needed_bytes);
    const double saved_gib = as_real(*view.node_asked_bytes - bytes) / bytes_per_gib;
    if (used_share >= rule["below"] || saved_gib <= 0 || saved_gib < rule["least_gib"]) return std::nullopt;
    const bool steps_divide_it = view.held.steps_may_overlap && view.held.option("--mem");
    const auto message = [&] {
        return Message{fmt::format("The job {} and held {}{}.", memory_needed(view),
                                   format_bytes(*view.node_asked_bytes), view.a_node()),
                       unused_cost(view),
                       steps_divide_it
                           ? "Its steps ran side by side. Lower --mem on each srun line, and then ask for their sum."
                           : sampling_caveat(view.facts.demand.is_sampled)};
    };
    return Fault{.message = worded(view, message),
                 .loss = memory_loss_weight * (1 - used_share),
                 .change = Change{.node_bytes = bytes}};
}

}  // namespace sjoule::rules
