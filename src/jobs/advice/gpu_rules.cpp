#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/model/full_speed.hpp"
#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

using Gpus = std::vector<const GpuFigures*>;

// Models with 40 GB of memory or more, as they appear in the makers' names and in sites' GRES types.
constexpr std::array<std::string_view, 12> large_models{"a100", "a800", "h100",  "h200",  "h800",  "b200",
                                                        "b300", "l40",  "a6000", "mi210", "mi250", "mi300"};

Gpus all_of(const JobView& view) {
    return to_vector(view.job.gpus, [](const GpuFigures& gpu) { return &gpu; });
}

std::string its_gpus(const JobView& view) {
    const char* kind = view.sliced ? "GPU slice" : "GPU";
    return view.gpus == 1 ? fmt::format("its {}", kind) : "its " + counted(view.gpus, kind);
}

Real total(const Gpus& gpus, auto field) {
    double sum = 0;
    for (const GpuFigures* gpu : gpus) {
        if (!(gpu->*field)) return std::nullopt;
        sum += static_cast<double>(*(gpu->*field));
    }
    return gpus.empty() ? std::nullopt : Real{sum};
}

std::string idle_gpu_cost(const JobView& view, std::int64_t count) {
    std::string cost = unit_hours(as_real(count) * view.own_seconds, view.sliced ? "slice" : "GPU");
    if (const Real joules = total(view.idle_gpus, &GpuFigures::joules); joules > 0) {
        cost += (view.sliced ? " and a share of " : " and ") + view.energy(*joules * own_share_of_time(view.job));
    }
    return fmt::format("That cost {}.", cost);
}

std::string underuse_cost(const JobView& view) {
    const double idle_seconds = (1 - *view.gpu_utilization) * view.own_seconds;
    const std::string hours = unit_hours(idle_seconds * as_real(view.gpus), "GPU");
    if (view.facts.from_accounting) return fmt::format("At least {} went unused.", hours);
    const Real idle_watts = total(all_of(view), &GpuFigures::idle_watts);
    const Real joules = total(all_of(view), &GpuFigures::joules);
    if (!idle_watts || !joules || *idle_watts <= 0) return fmt::format("The waiting cost {}.", hours);
    // The idle watts may be assumed, and higher than what was drawn.
    const double idle_joules = std::min(*idle_watts * idle_seconds, (1 - *view.gpu_utilization) * *joules);
    return fmt::format("The waiting cost {} and about {}.", hours, energy_amount(idle_joules));
}

// Says why a GPU that reads as busy counts as idle.
std::string watts_evidence(const Gpus& idle) {
    Gpus by_watts;
    std::ranges::copy_if(idle, std::back_inserter(by_watts), [](const GpuFigures* gpu) {
        return gpu->utilization.value_or(gpu->sm_activity.value_or(1)) >= 0.5;
    });
    const Real watts = total(by_watts, &GpuFigures::mean_watts);
    const Real idle_watts = total(by_watts, &GpuFigures::idle_watts);
    if (!watts || !idle_watts) return "";
    const double count = as_real(std::ssize(by_watts));
    return fmt::format("The power shows it: {:.0f} W a GPU, where idle is {:.0f} W{}.", *watts / count,
                       *idle_watts / count, by_watts.front()->utilization ? " (a waiting kernel reads as busy)" : "");
}

std::string no_work(const Gpus& idle) {
    return total(idle, &GpuFigures::utilization) == 0 ? "no work" : "next to no work";
}

// " (gpu04: 2, 3)", or nothing where that would be long or the numbers are unknown.
std::string where(const Gpus& gpus) {
    std::map<std::string, std::vector<std::int64_t>> by_node;
    for (const GpuFigures* gpu : gpus) {
        if (!gpu->index) return "";
        by_node[gpu->node].push_back(*gpu->index);
    }
    std::string list;
    for (const auto& [node, indices] : by_node) {
        list += fmt::format("{}{}: {}", list.empty() ? "" : "; ", node, fmt::join(indices, ", "));
    }
    return list.size() <= 48 ? " (" + list + ")" : "";
}

std::string accounting_caveat(const JobView& view) {
    if (!view.facts.from_accounting || view.gpus == 1) return "";
    return "(Before 24.05.1, Slurm saw only the last GPU of a step.)";
}

std::string use_evidence(const JobView& view) {
    const std::string use = percent(*view.gpu_utilization);
    if (view.facts.from_accounting) return fmt::format("The job's use of {} peaked at {}", its_gpus(view), use);
    return fmt::format("{} kept {} busy {} of the time", view.subject(), its_gpus(view), use);
}

bool is_underused(const JobView& view, double below) {
    return view.gpu_utilization && *view.gpu_utilization < below && !view.sliced && !view.all_gpus_idle &&
           !view.facts.heterogeneous;
}

// A GPU that waits for saturated CPUs needs more of them, up to its share of the node.
Count more_cpus_to_feed_it(const JobView& view) {
    if (!view.busy_cpus || *view.busy_cpus < 0.85 * as_real(*view.cpus)) return std::nullopt;
    std::int64_t most = 8;
    if (view.shape.cpus_per_node && view.shape.gpus_per_node > 0) {
        most = *view.shape.cpus_per_node / *view.shape.gpus_per_node;
    }
    const std::int64_t tasks = view.held.tasks.value_or(1);
    const std::int64_t cpus = std::min(2 * *view.cpus, most) / tasks * tasks;
    return cpus > *view.cpus ? Count{cpus} : std::nullopt;
}

// Every node keeps as many as worked on the busiest.
std::optional<Change> with_working_gpus(const JobView& view) {
    // Without its type, a request for a slice would get a whole board.
    if (view.sliced && !is_plain_name(view.facts.gpu_type) && view.held.options.empty()) return std::nullopt;
    std::map<std::string, std::int64_t> working;
    for (const GpuFigures& gpu : view.job.gpus) ++working[gpu.node];
    for (const GpuFigures* gpu : view.idle_gpus) --working[gpu->node];
    std::int64_t most = 0;
    for (const auto& [node, count] : working) most = std::max(most, count);
    return most * *view.nodes < view.gpus ? std::optional{Change{.gpus = most * *view.nodes}} : std::nullopt;
}

bool skipped_a_gpu(const JobView& view) {
    const std::set<const GpuFigures*> idle{view.idle_gpus.begin(), view.idle_gpus.end()};
    std::map<std::string_view, Count> first_idle;
    for (const GpuFigures* gpu : idle) {
        Count& first = first_idle.try_emplace(gpu->node, gpu->index).first->second;
        first = std::min(first, gpu->index);
    }
    return std::ranges::any_of(view.job.gpus, [&](const GpuFigures& gpu) {
        const auto first = first_idle.find(gpu.node);
        return first != first_idle.end() && first->second < gpu.index && !idle.contains(&gpu);
    });
}

}  // namespace

MaybeFault all_gpus_idle(const JobView& view, const SiteRule&) {
    if (!view.all_gpus_idle) return std::nullopt;
    std::string evidence = fmt::format("{} did {} on {}.", view.subject(), no_work(view.idle_gpus), its_gpus(view));
    if (view.facts.from_accounting) evidence = use_evidence(view) + ".";
    add_sentence(evidence, watts_evidence(view.idle_gpus));
    std::string cost = idle_gpu_cost(view, view.gpus);
    add_sentence(cost, accounting_caveat(view));
    Fault fault{{std::move(evidence), std::move(cost),
                 "Check that the program is built for GPUs and told to use them, or run it without."},
                0.99,
                about::partition,
                view.facts.heterogeneous ? std::nullopt : without_gpus(view.held)};
    if (view.held.option("--exclusive") && view.held.options.find("gpu") == std::string::npos) {
        fault.message.remedy = "It asked for no GPU, but a whole node comes with them. Use nodes that have none.";
    } else if (view.gpu_utilization >= 0.5) {
        fault.message.remedy = "Check whether the program hangs. If it needs no GPU, run it without.";
        fault.change.reset();
    } else if (!without_gpus(view.held)) {
        fault.message.remedy =
            "The program held memory there, so it may not start without a GPU. Find why it sends no work.";
    }
    const auto* elsewhere = cpu_partition_for(view, view.node_asked_bytes);
    if (fault.change && elsewhere != nullptr && view.shape.gpus_per_node != 0)
        fault.change->partition = elsewhere->first;
    return fault;
}

MaybeFault some_gpus_idle(const JobView& view, const SiteRule&) {
    if (view.idle_gpus.empty() || view.all_gpus_idle || !view.nodes) return std::nullopt;
    const std::int64_t idle = std::ssize(view.idle_gpus);
    std::string evidence = fmt::format("{} did {} on {} of {}{}.", view.subject(), no_work(view.idle_gpus), idle,
                                       its_gpus(view), where(view.idle_gpus));
    add_sentence(evidence, watts_evidence(view.idle_gpus));
    return Fault{
        .message = {std::move(evidence), idle_gpu_cost(view, idle),
                    skipped_a_gpu(view)
                        ? "Start a task for each GPU. Or ask for fewer, and have the program use the first ones."
                        : "Start a task for each GPU, or ask for fewer."},
        .loss = as_real(idle) / as_real(view.gpus),
        .change = with_working_gpus(view)};
}

MaybeFault gpu_too_large(const JobView& view, const SiteRule& rule) {
    if (view.gpus != 1 || !is_underused(view, rule["below"]) || view.ending != Ending::succeeded) return std::nullopt;
    const bool measured = !view.job.gpus.empty();
    const Count peak_bytes = view.held.gpu_bytes;
    if (peak_bytes.value_or(0) <= 0 || as_real(*peak_bytes) >= rule["below_gib"] * bytes_per_gib) return std::nullopt;
    const std::string model = lower_case(measured ? view.job.gpus.front().model.value_or("") : view.facts.gpu_type);
    // The RTX A1000 is a small one.
    const auto named = [&](std::string_view large) { return model.find(large) != std::string::npos; };
    if (std::ranges::none_of(large_models, named) || named("a1000")) return std::nullopt;
    return Fault{{fmt::format("{} and needed {} of the GPU's memory, so this model is larger than the work.",
                              use_evidence(view), format_bytes(*peak_bytes)),
                  underuse_cost(view),
                  "Ask for a smaller GPU or a MIG slice if there is one, or give it two such tasks at once."},
                 0.9 * (1 - *view.gpu_utilization)};
}

MaybeFault low_gpu_use(const JobView& view, const SiteRule& rule) {
    if (!is_underused(view, rule["below"])) return std::nullopt;
    Fault fault{{use_evidence(view) + ".", underuse_cost(view),
                 "Find what the GPU waits for, or give it two such tasks at once if its memory allows."},
                0.9 * (1 - *view.gpu_utilization)};
    add_sentence(fault.message.cost, accounting_caveat(view));
    if (view.gpus > 1) {
        fault.change = with_fewer_gpus(view.held);
        fault.message.remedy = fault.change
                                   ? "Find what they wait for, or ask for fewer and tell the program the new number."
                                   : "Find what they wait for, or ask for fewer if the work fits in their memory.";
    } else if (const Count cpus = more_cpus_to_feed_it(view)) {
        fault.message.remedy = "Its CPUs were busy, so more may feed the GPU faster if the program can use them.";
        if (view.held.tasks) fault.change = {.cpus = cpus};
        fault.basis = Basis::request;
        fault.also_about = about::cpus;
    }
    return fault;
}

}  // namespace sjoule::rules
