#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/model/hostlist.hpp"
#include "core/model/notes.hpp"
#include "core/model/quantities.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

// Most of a GPU job's value is in its GPUs.
constexpr double cpu_weight_beside_gpus = 0.3;

// Quiet CPUs are normal beside a working GPU. Where nothing at all ran, the advice on the GPUs has said so.
bool cpus_did_the_work(const JobView& view) {
    return view.busy_cpus && (!view.may_have_gpus || (view.all_gpus_idle && *view.busy_cpus >= 0.5));
}

double efficiency(const JobView& view) { return *view.busy_cpus / as_real(*view.cpus); }

bool may_be_one_thread_a_core(const JobView& view) {
    return !view.facts.demand.threads_per_core && looks_like_one_thread_a_core(efficiency(view), *view.cpus);
}

std::string idle_cost(std::string_view what, double core_seconds, const std::string& energy) {
    return fmt::format("{} cost {}{}{}.", what, unit_hours(core_seconds, "core"), energy.empty() ? "" : " and ",
                       energy);
}

Fault idle_cpus(const JobView& view, const auto& evidence, const char* remedy) {
    const double idle_share = 1 - efficiency(view);
    const auto message = [&] {
        return Message{evidence(),
                       idle_cost("The idle ones", idle_share * as_real(*view.cpus) * view.own_seconds,
                                 view.gpus == 0 ? view.holding_energy(idle_share) : ""),
                       remedy};
    };
    return {.message = worded(view, message),
            .loss = idle_share * (view.gpus > 0 ? cpu_weight_beside_gpus : 1),
            .change = with_fewer_cpus(view.held)};
}

Fault fewer_nodes(const JobView& view, std::int64_t idle, std::string evidence, std::string cost) {
    const std::int64_t working = *view.nodes - idle;
    return {{std::move(evidence), std::move(cost),
             fmt::format("Start the work on every node with srun, or ask for {} and {} share of the tasks.",
                         counted(working, "node"), working == 1 ? "its" : "their")},
            as_real(idle) / as_real(*view.nodes),
            about::gpus,
            Change{.nodes = working, .keeps_each_node = true}};
}

// Without srun, Slurm sees only the batch script on the first node.
MaybeFault nodes_without_steps(const JobView& view) {
    const Job& job = view.job;
    const bool component = job.id->kind == JobId::Kind::component;
    if (job.numbered_steps != 0 || component || view.ending == Ending::running) return std::nullopt;
    if (!job.used.cpu.seconds || !view.cpus) return std::nullopt;
    const double held_seconds = as_real(*view.cpus) * view.seconds;
    if (*job.used.cpu.seconds > 1.02 * held_seconds / as_real(*view.nodes)) return std::nullopt;
    const std::int64_t idle = *view.nodes - 1;
    const double share = as_real(idle) / as_real(*view.nodes);
    Fault fault = fewer_nodes(
        view, idle,
        fmt::format("The job has no srun step, so {} of its {} nodes {} idle or ran work that Slurm did not see.",
                    format_count(idle), format_count(*view.nodes), idle == 1 ? "was" : "were"),
        idle_cost(idle == 1 ? "If idle, it" : "If idle, they", share * held_seconds, view.holding_energy(share)));
    fault.message.remedy =
        fmt::format("If {} idle, s{}", idle == 1 ? "it was" : "they were", fault.message.remedy.substr(1));
    return fault;
}

// Its GPUs are judged apart.
bool is_idle_node(const JobView& view, const NodeFigures& node, double below) {
    const CpuFigures& cpu = node.used.cpu;
    // A node may serve only as memory for the others.
    if (node.used.memory.peak_bytes > 1024 * bytes_per_mib) return false;
    // One busy CPU among 128 is under 1% too.
    if (!cpu.efficiency || *cpu.efficiency >= below || cpu.seconds > 0.25 * view.seconds) return false;
    return !view.may_have_gpus || std::ssize(view.job.gpus) >= std::max<std::int64_t>(view.gpus, 1);
}

MaybeFault measured_idle_nodes(const JobView& view, double below) {
    std::map<std::string_view, std::int64_t> working_gpus;
    for (const GpuFigures& gpu : view.job.gpus) ++working_gpus[gpu.node];
    for (const GpuFigures* gpu : view.idle_gpus) --working_gpus[gpu->node];
    std::vector<std::string> names;
    Real joules = 0;
    for (const NodeFigures& node : view.job.nodes) {
        if (!is_idle_node(view, node, below) || working_gpus[node.name] > 0) continue;
        names.push_back(node.name);
        joules = joules && node.used.energy.joules ? Real{*joules + *node.used.energy.joules} : std::nullopt;
    }
    const std::int64_t idle = std::ssize(names);
    if (idle == 0 || idle >= *view.nodes) return std::nullopt;
    const std::string list = compress_hostlist(names);
    const char* they = idle == 1 ? "It" : "They";
    std::string cost = fmt::format("{} cost {}.", they, unit_hours(as_real(idle) * view.own_seconds, "node"));
    if (joules > 0) cost = fmt::format("{} cost {}.", they, view.energy(*joules));
    return fewer_nodes(view, idle,
                       fmt::format("{} did no work on {} of its {} nodes{}.", view.subject(), format_count(idle),
                                   format_count(*view.nodes), list.size() <= 40 ? " (" + list + ")" : ""),
                       std::move(cost));
}

}  // namespace

MaybeFault idle_nodes(const JobView& view, const SiteRule& rule) {
    if (view.nodes.value_or(1) < 2) return std::nullopt;
    if (view.facts.from_accounting) return nodes_without_steps(view);
    if (view.fully_seen) return measured_idle_nodes(view, rule["below"]);
    // Without PrologFlags=Contain, a node that runs no step has no figures.
    const auto stepless = [](const MissingNode& node) { return node.reason == notes::ran_no_step; };
    const bool all_but_one = std::ranges::count_if(view.job.missing, stepless) == *view.nodes - 1 &&
                             std::ssize(view.job.missing) == *view.nodes - 1;
    return all_but_one ? nodes_without_steps(view) : std::nullopt;
}

MaybeFault serial_code(const JobView& view, const SiteRule& rule) {
    // Memory in use on several nodes shows that something ran on each.
    if (view.nodes > 1 && view.node_asked_bytes && view.job.used.memory.peak_bytes > view.node_asked_bytes)
        return std::nullopt;
    if (!cpus_did_the_work(view) || as_real(*view.cpus) < std::max(2.0, rule["least_cpus"])) return std::nullopt;
    if (*view.cpus <= view.held.threads_per_core || *view.busy_cpus < 0.75) return std::nullopt;
    if (view.held.rms_cpus.value_or(0) > 1.05 || *view.busy_cpus > 1.05) return std::nullopt;
    const auto evidence = [&] {
        return fmt::format("{} kept about one of its {} CPUs busy, as a serial program does.", view.subject(),
                           format_count(*view.cpus));
    };
    return idle_cpus(view, evidence, "Turn on the program's threads or MPI, or ask for one CPU.");
}

MaybeFault half_of_cpus(const JobView& view, const SiteRule& rule) {
    if (!cpus_did_the_work(view) || !may_be_one_thread_a_core(view) || !view.nodes) return std::nullopt;
    if (as_real(*view.cpus) < rule["least_cpus"]) return std::nullopt;
    const auto message = [&] {
        return Message{fmt::format("{} kept about half of its {} CPUs busy. That is healthy if Slurm counts two "
                                   "hardware threads to a core here.",
                                   view.subject(), format_count(*view.cpus)),
                       fmt::format("If not, {} went unused.",
                                   unit_hours((as_real(*view.cpus) - *view.busy_cpus) * view.own_seconds, "core")),
                       "In that case, ask for half as many."};
    };
    return Fault{.message = worded(view, message), .loss = 0.05, .change = with_cores(view.held, *view.cpus / 2)};
}

MaybeFault low_cpu_use(const JobView& view, const SiteRule& rule) {
    if (!cpus_did_the_work(view) || (may_be_one_thread_a_core(view) && view.nodes)) return std::nullopt;
    // One busy thread uses a core well.
    const std::int64_t threads = view.held.threads_per_core;
    if (efficiency(view) * as_real(threads) >= rule["below"]) return std::nullopt;
    if ((*view.busy_cpus <= 1 ? 1 : units_to_ask(*view.busy_cpus)) * threads >= *view.cpus) return std::nullopt;
    const bool came_in_bursts = view.held.rms_cpus > 1.05 && view.held.rms_cpus > 1.25 * *view.busy_cpus;
    const char* remedy = "Check its number of threads or tasks, or ask for fewer CPUs.";
    if (*view.busy_cpus < 0.5) remedy = "Find what it waits for, or ask for fewer CPUs.";
    if (came_in_bursts) remedy = "Its work was uneven, so it needs more CPUs than its mean. Find what it waits for.";
    const auto evidence = [&] {
        return fmt::format("{} used {} of its {} CPUs.", view.subject(), percent(efficiency(view)),
                           format_count(*view.cpus));
    };
    return idle_cpus(view, evidence, remedy);
}

}  // namespace sjoule::rules
