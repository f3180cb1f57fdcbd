#include "jobs/advice/job_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/full_speed.hpp"
#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/rule.hpp"

namespace sjoule::rules {
namespace {

[[gnu::always_inline]] inline Count positive(Count count) { return count > 0 ? count : std::nullopt; }

// A report at the end of a job's output comes before Slurm's verdict, and has only the outcome.
Ending ending_of(const JobRecord& job) {
    if (job.state == JobState::completed) return Ending::succeeded;
    if (job.state) return is_final(job.state) ? Ending::failed : Ending::running;
    if (!job.outcome) return Ending::unknown;
    return job.outcome == success ? Ending::succeeded : Ending::failed;
}

bool ran_out_of_memory(const Job& job) {
    const auto killed = [](const StepFigures& step) { return step.outcome == Outcome::out_of_memory; };
    return job.state == JobState::out_of_memory || job.outcome == Outcome::out_of_memory ||
           job.used.memory.oom_kills > 0 || std::ranges::any_of(job.steps, killed);
}

bool ran_out_of_time(const Job& job) {
    if (job.state) return job.state == JobState::timeout;
    const Count limit = positive(job.time.limit_seconds);
    return limit && job.elapsed_seconds >= as_real(*limit) - 2 && job.outcome == Outcome::signalled;
}

bool is_fully_seen(const JobView& view, double min_coverage) {
    const Job& job = view.job;
    if (!job.missing.empty()) return false;
    // Slurm records a step's use only when it ends.
    if (view.facts.from_accounting) return view.ending != Ending::running;
    return job.used.energy.coverage.value_or(1) >= min_coverage && job.node_count <= std::ssize(job.nodes);
}

void read_cpus(JobView& view) {
    if (!view.fully_seen || !view.cpus || view.seconds <= 0) return;
    if (std::ranges::any_of(view.job.notes, [](const Note& note) { return note == notes::cpu_time_lower_bound; }))
        return;
    if (view.facts.from_accounting) {
        // Slurm can lose the CPU time of processes that it killed, and never sees what was started without srun.
        const bool killed = view.ending == Ending::failed && view.job.state != JobState::failed;
        if (killed || (view.nodes > 1 && view.job.numbered_steps == 0)) return;
    }
    const CpuFigures& cpu = view.job.used.cpu;
    if (cpu.efficiency) {
        view.busy_cpus = cpu_use_at_full_speed(view.job, *cpu.efficiency) * as_real(*view.cpus);
    } else if (cpu.seconds) {
        view.busy_cpus = *cpu.seconds / view.seconds;
    }
}

void read_memory(JobView& view) {
    if (!view.nodes) return;
    const Job& job = view.job;
    if (const Count all = job.used.memory.allocated_bytes) view.node_asked_bytes = positive(*all / *view.nodes);
    if (!view.fully_seen || view.ending == Ending::running || view.ending == Ending::failed || view.out_of_memory)
        return;
    // Steps that ran side by side have limits of their own, and Slurm's records do not say on which nodes.
    if (view.facts.demand.is_sampled && steps_may_overlap(job)) return;
    view.node_needed_bytes = positive(view.facts.demand.node_bytes);
}

bool is_slice(const GpuFigures& gpu) { return gpu.share.value_or(1) < 0.999; }

// MIG types are named for their size, as in "h200_4g.71gb".
bool names_a_slice(std::string_view type) { return type.find("g.") != std::string_view::npos; }

bool is_idle(const Job& job, const GpuFigures& gpu, const SiteRule& rule) {
    // The idle watts may be a site's one figure for all of its models, and too high for a small one.
    const bool plausible = gpu.idle_watts > 0 && (!gpu.limit_watts || *gpu.idle_watts <= *gpu.limit_watts / 2);
    // A slice's watts are a share of its board's, and follow its neighbours' work.
    const bool metered = !is_slice(gpu) && gpu.mean_watts > 0 && plausible;
    const Real times_idle =
        metered ? Real{*gpu_watts_at_full_speed(job, gpu.mean_watts, gpu.idle_watts) / *gpu.idle_watts} : std::nullopt;
    const Real activity = gpu.utilization ? gpu.utilization : gpu.sm_activity;
    // A loaded program can double the idle watts. Beyond that, the 0% is what is wrong.
    if (activity && *activity < rule["below"]) return times_idle.value_or(1) < 2.5;
    // One waiting kernel reads 100%. A low reading is light work, which also draws little.
    const bool works_a_little = activity.value_or(1) < 0.5 || gpu.sm_activity > 0.1;
    return times_idle && *times_idle <= rule["watts_ratio"] && !works_a_little;
}

void read_gpus(JobView& view, const SiteRule& idle_rule) {
    const Job& job = view.job;
    view.gpus = std::max<std::int64_t>(job.gpu_count.value_or(0), std::ssize(job.gpus));
    // Slurm lists GPUs only where a site accounts for them.
    const auto is_hinted = [&] {
        return view.shape.gpus_per_node > 0 || !view.facts.gpu_type.empty() ||
               lower_case(view_of(job.partition)).find("gpu") != std::string::npos;
    };
    view.may_have_gpus = view.gpus > 0 || (!job.gpu_count && is_hinted());
    view.sliced =
        view.facts.has_gpu_parts || names_a_slice(view.facts.gpu_type) || std::ranges::any_of(job.gpus, is_slice);
    if (!view.fully_seen || view.gpus == 0) return;

    if (view.facts.from_accounting) {
        // Slurm cannot read a slice's use, and records 0.
        if (!view.sliced) view.gpu_utilization = view.facts.gpu_peak_utilization;
        view.all_gpus_idle = view.gpu_utilization && *view.gpu_utilization < idle_rule["below"];
        return;
    }
    if (std::ssize(job.gpus) != view.gpus) return;
    Real sum = 0;
    for (const GpuFigures& gpu : job.gpus) {
        const bool idle = is_idle(job, gpu, idle_rule);
        if (idle) view.idle_gpus.push_back(&gpu);
        const bool believable = gpu.utilization && (idle || *gpu.utilization >= idle_rule["below"]);
        sum = sum && believable ? Real{*sum + *gpu.utilization} : std::nullopt;
    }
    if (sum) view.gpu_utilization = *sum / as_real(view.gpus);
    view.all_gpus_idle = view.idle_gpus.size() == job.gpus.size();
}

JobShape shape_of_view(const JobView& view) {
    JobShape held;
    held.take(view.facts.demand);
    held.nodes = view.nodes;
    held.cpus = view.cpus;
    held.gpus = view.gpus;
    held.gpu_type = view.facts.gpu_type;
    held.node_bytes = view.node_asked_bytes;
    held.limit_seconds = positive(asked_limit_seconds(view.job));
    held.seconds = most_seconds_at_full_speed(view.job).value_or(0);
    held.steps = view.job.numbered_steps;
    held.steps_may_overlap = steps_may_overlap(view.job);
    held.busy_cpus = view.busy_cpus;
    if (view.gpu_utilization) held.busy_gpus = *view.gpu_utilization * as_real(view.gpus);
    held.needed_bytes = view.node_needed_bytes;
    if (held.needed_bytes) held.memory_share = view.facts.demand.memory_share;
    return held;
}

}  // namespace

JobView::JobView(const Job& whole, const AdviceFacts& more, const Partitions& all, const AdviceSettings& settings)
    : job{whole},
      facts{more},
      partitions{all},
      seconds{whole.elapsed_seconds.value_or(0)},
      own_seconds{least_seconds_at_full_speed(whole).value_or(0)},
      least_seconds{to_seconds(settings.min_elapsed)},
      ending{ending_of(whole)},
      out_of_memory{ran_out_of_memory(whole)},
      timed_out{ran_out_of_time(whole)} {
    if (const auto found = partitions.find(view_of(job.partition)); found != partitions.end()) {
        shape = found->second;
    }
    fully_seen = is_fully_seen(*this, settings.min_coverage);
    if (!facts.heterogeneous) {
        cpus = positive(job.cpus);
        nodes = positive(std::max<std::int64_t>(job.node_count.value_or(0), std::ssize(job.hosts)));
        if (!nodes && cpus == 1) nodes = 1;
    }
    read_cpus(*this);
    read_memory(*this);
    static const RuleSpec& gpu_idle = *std::ranges::find(all_rules(), "gpu-idle", &RuleSpec::id);
    read_gpus(*this, SiteRule{gpu_idle, settings});
    held = shape_of_view(*this);
}

bool JobView::shows_what_it_needs() const {
    return (ending == Ending::succeeded || ending == Ending::unknown) && !out_of_memory && !job.is_in_array();
}

std::string JobView::subject() const { return ending == Ending::running ? "So far the job" : "The job"; }

std::string JobView::a_node() const { return nodes > 1 ? " a node" : ""; }

std::string JobView::energy(double joules) const {
    return (job.used.energy.quality == Quality::estimated ? "an estimated " : "") + energy_amount(joules);
}

std::string JobView::holding_energy(double share) const {
    const Real joules = job.used.energy.held_joules ? job.used.energy.held_joules : facts.held_joules;
    share *= own_share_of_time(job);
    if (!joules || *joules * share < 1 || !job.missing.empty()) return "";
    const bool modelled = facts.from_accounting || job.used.energy.quality == Quality::estimated;
    return (modelled ? "an estimated " : "about ") + energy_amount(*joules * share);
}

std::string JobView::whole_cost() const {
    std::string cost;
    if (gpus > 0 && seconds > 0) {
        cost = unit_hours(as_real(gpus) * seconds, sliced ? "slice" : "GPU");
    } else if (job.cpus > 0 && seconds > 0) {
        cost = unit_hours(as_real(*job.cpus) * seconds, "core");
    }
    if (fully_seen && job.used.energy.joules > 0) {
        cost += (cost.empty() ? "" : " and ") + energy(*job.used.energy.joules);
    }
    return cost.empty() ? "" : fmt::format("The run took {}.", cost);
}

}  // namespace sjoule::rules
