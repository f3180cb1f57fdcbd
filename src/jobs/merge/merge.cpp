#include "jobs/merge/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/model/full_speed.hpp"
#include "core/model/gpu_types.hpp"
#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/figures.hpp"
#include "jobs/merge/merge_phases.hpp"
#include "jobs/merge/merge_saving.hpp"
#include "jobs/merge/merge_shares.hpp"

namespace sjoule {
namespace {

// The share of the GPUs' time in which they worked.
Real gpu_use_of(const Job& job, const std::vector<double>& time_shares) {
    const std::vector<GpuFigures>& gpus = job.gpus;
    double use = 0;
    double judged = 0;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
        const GpuFigures& gpu = gpus[i];
        const bool at_idle =
            draws_idle_power(gpu_watts_at_full_speed(job, gpu.mean_watts, gpu.idle_watts), gpu.idle_watts);
        if (!at_idle) use += gpu.utilization.value_or(0) * time_shares[i];
        if (at_idle || gpu.utilization) judged += time_shares[i];
    }
    return judged > 0 ? Real{use / judged} : std::nullopt;
}

class Merger {
public:
    Merger(const std::vector<Attempt>& attempts, const MergeContext& context)
        : attempts_{attempts}, lead_{attempts.front()}, context_{context}, shares_{shares_of(attempts, context)} {
        for (const NodeShare& share : shares_) {
            parts_.insert(parts_.end(), share.parts.begin(), share.parts.end());
            without_gpus_.insert(share.without_gpus.begin(), share.without_gpus.end());
        }
    }

    Job run() && {
        describe_identity();
        count_unnamed_nodes();
        describe_allocation();
        describe_time();
        describe_mean_size();
        add_up_nodes();
        job_.steps = merge_steps(attempts_, cpus_per_core_, context_.answered, without_gpus_);
        count_steps();
        describe_end();
        collect_notes();
        merge_saving(shares_, unnamed_nodes_, job_);
        add_up_gpus();
        merge_files(parts_, job_);
        merge_counters(parts_, job_);
        add_power_over_time(context_.series, job_.power);
        describe_waste();
        merge_phases(shares_, unnamed_nodes_, context_, job_);
        raise_peak_to_phases();
        return std::move(job_);
    }

private:
    void describe_identity() {
        const JobIdentity& identity = lead_.identity;
        const JobId plain{identity.raw_id};
        job_.id = attempts_.size() > 1 ? plain : identity.alias.value_or(plain);
        job_.raw_id = identity.raw_id;
        job_.attempt = identity.restart_count;
        job_.cluster = known_text(context_.cluster);
        take_names(job_, identity);
        std::set<std::string_view> models;
        for (const NodeUsage* part : parts_) models.insert(part->cpu_model);
        models.erase("");
        job_.cpu_model = known_text(fmt::format("{}", fmt::join(models, " and ")));
    }

    // Until the hub has asked Slurm, a node or component that sent nothing may be known only by its absence.
    void count_unnamed_nodes() {
        for (const Attempt& attempt : attempts_) {
            int all = 0;
            for (const NodeUsage& part : attempt.parts) all = std::max(all, part.job_node_count);
            unnamed_nodes_ += all;
        }
        unnamed_nodes_ = std::max(0, unnamed_nodes_ - static_cast<int>(shares_.size()));
        if (unnamed_nodes_ > 0) job_.notes.push_back(notes::silent_nodes(unnamed_nodes_));
        for (const RawJobId component : context_.components) {
            const auto is_it = [&](const Attempt& attempt) { return attempt.identity.raw_id == component; };
            if (std::ranges::any_of(attempts_, is_it)) continue;
            job_.notes.push_back(notes::silent_component(component));
            ++unnamed_components_;
        }
        unnamed_nodes_ += unnamed_components_;
    }

    void describe_allocation() {
        int cores = 0;
        int unlisted_cores = 0;
        int threads_per_core = 1;
        bool all_cores_known = unnamed_nodes_ == 0;
        for (const NodeShare& share : shares_) {
            (share.unlisted ? unlisted_cores : cores) += share.cores;
            all_cores_known = all_cores_known && (share.cores > 0 || share.unlisted);
            if (!share.parts.empty()) threads_per_core = share.parts.front()->threads_per_core;
        }
        bool all_cpus_known = true;
        bool all_gpus_known = unnamed_components_ == 0;
        for (const Attempt& attempt : attempts_) {
            all_cpus_known = all_cpus_known && attempt.identity.cpus;
            add_known(job_.cpus, Count{attempt.identity.cpus});
            const Count gpus = gpu_count_of(attempt, shares_);
            all_gpus_known = all_gpus_known && gpus;
            add_known(job_.gpu_count, gpus);
        }
        if (!all_gpus_known) job_.gpu_count.reset();
        // A site may count either cores or hardware threads as CPUs.
        const bool comparable = all_cpus_known && all_cores_known && cores > 0;
        cpus_per_core_ = comparable ? static_cast<double>(*job_.cpus) / cores : threads_per_core;
        if (!all_cpus_known) job_.cpus = all_cores_known && cores > 0 ? Count{cores * threads_per_core} : std::nullopt;
        if (job_.cpus) *job_.cpus += std::llround(unlisted_cores * cpus_per_core_);
    }

    // The part of the run for which the job had this node.
    [[nodiscard]] double time_share(const NodeShare& share) const {
        if (!share.given_back) return 1;
        return std::min(ratio(to_seconds(share.seen - share.suspended), job_.elapsed_seconds).value_or(1), 1.0);
    }

    void describe_mean_size() {
        if (!job_.cpus || std::ranges::none_of(shares_, &NodeShare::given_back)) return;
        auto cpus = static_cast<double>(*job_.cpus);
        double last_cpus = cpus;
        for (const NodeShare& share : shares_) {
            cpus -= share.cores * cpus_per_core_ * (1 - time_share(share));
            if (share.given_back) last_cpus -= share.cores * cpus_per_core_;
        }
        job_.mean_cpus = rounded(cpus, 4);
        job_.last_cpus = std::llround(last_cpus);
    }

    [[nodiscard]] bool seen_to_end() const {
        bool batch_ended = false;
        bool all_ended = !lead_.parts.empty();
        for (const NodeShare& share : shares_)
            all_ended = all_ended && !share.parts.empty() && share.parts.back()->ended;
        for (const NodeUsage* part : parts_) {
            for (const StepUsage& step : part->steps) batch_ended = batch_ended || (step.id == "batch" && step.ended);
        }
        return batch_ended || all_ended;
    }

    // Our own span is finer than Slurm's, and stands unless Slurm's shows that we missed some of the run.
    void describe_time() {
        const auto& slurm = lead_.slurm;
        const bool has_verdict = slurm && is_final(slurm->state);
        const bool seen_ending = seen_to_end();
        over_ = has_verdict || seen_ending || context_.ending;
        if (slurm) job_.submit = slurm->submit;
        if (slurm && slurm->time_limit) job_.time.limit_seconds = slurm->time_limit->count();
        job_.start = lead_.start();
        job_.ran = job_.start.has_value();
        if (!job_.ran) return;

        std::optional<WallTime> last_reading;
        for (const NodeUsage* part : parts_) raise_to(last_reading, std::optional{part->until});
        WallTime end = (has_verdict || seen_ending) ? last_reading.value_or(*job_.start) : context_.now;
        if (has_verdict && slurm->end) end = *slurm->end;
        Duration longest_seen{};
        Duration suspended{};
        for (const NodeShare& share : shares_) {
            longest_seen = std::max(longest_seen, share.seen);
            suspended = std::max(suspended, share.suspended);
        }
        // An agent sees no suspension while it is down, or where Slurm tracks processes without a cgroup.
        const auto accounted = lead_.accounted != nullptr ? lead_.accounted->suspended_seconds.value_or(0) * 1s : 0s;
        if (accounted > suspended + slurm_precision) suspended = unseen_suspension_ = accounted;
        const Duration by_slurm = std::max<Duration>(end - *job_.start, Duration{});
        elapsed_ = last_reading && longest_seen >= by_slurm - slurm_precision ? longest_seen : by_slurm;
        if (over_) job_.end = end;
        job_.elapsed_seconds = rounded(to_seconds(std::max(elapsed_ - suspended, Duration{})), 3);
        if (last_reading) job_.suspended_seconds = rounded(to_seconds(suspended), 3);
        if (const auto limit = job_.time.limit_seconds) {
            job_.time.efficiency = ratio(job_.elapsed_seconds, static_cast<double>(*limit));
        }
    }

    [[nodiscard]] RawFigures tally_of(const NodeShare& share) const {
        RawFigures tally;
        for (const NodeUsage* part : share.parts) {
            tally.energy += share.without_gpus.contains(part) ? without_coverage(part->energy) : part->energy;
            tally.consumption.add_in_turn(part->consumption);
            raise_to(tally.allocated_memory_bytes, part->allocated_memory_bytes);
        }
        if (share.problem) tally.consumption.memory_bound_bytes.reset();
        // The kernel keeps a job within its allocation, whatever we could not rule out.
        if (tally.consumption.memory_bound_bytes && tally.allocated_memory_bytes > 0)
            lower_to(tally.consumption.memory_bound_bytes, tally.allocated_memory_bytes);
        // Edges are dated to the millisecond, and readings more finely.
        tally.energy.covered = std::min(tally.energy.covered, share.seen);
        tally.energy.covered_whole = std::min(tally.energy.covered_whole, share.seen);
        const bool whole = share.given_back || (!share.problem && share.seen >= elapsed_ - slurm_precision);
        tally.held = whole ? share.seen : std::max(share.seen, elapsed_);
        if (!share.parts.empty()) {
            // Cores are held before their first step, but unwatched time must not count as unused.
            const Duration length = share.problem || share.given_back ? share.seen : elapsed_;
            const Duration suspended =
                share.given_back ? share.suspended : std::max(share.suspended, unseen_suspension_);
            tally.cpu_seconds_held =
                cpu_seconds_held(share.cores * cpus_per_core_, length, suspended, tally.consumption);
        }
        tally.lacks_cpu_time = met_part_way(share) || std::ranges::any_of(share.parts, [](const NodeUsage* part) {
                                   return lacks_cpu_time(*part);
                               });
        return tally;
    }

    // The agent then knows nothing of the steps that were already running.
    [[nodiscard]] bool met_part_way(const NodeShare& share) const {
        if (share.parts.size() != 1) return !share.parts.empty();
        return !share.saw_prolog() && !share.given_back && share.seen < elapsed_ - slurm_precision;
    }

    static void add_tally(RawFigures& total, const RawFigures& more) {
        total.energy += more.energy;
        total.consumption.add_alongside(more.consumption);
        total.held += more.held;
        total.lacks_cpu_time = total.lacks_cpu_time || more.lacks_cpu_time;
        add_known(total.cpu_seconds_held, more.cpu_seconds_held);
        add_known(total.allocated_memory_bytes, more.allocated_memory_bytes);
    }

    void add_up_nodes() {
        std::map<std::string, RawFigures, HostOrder> by_node;
        bool steady = true;
        Real watts;
        for (const NodeShare& share : shares_) {
            const RawFigures tally = tally_of(share);
            RawFigures& node = by_node.try_emplace(by_node.end(), share.node)->second;
            // Two components on one node have both seen the same meters.
            auto meter = node.energy.meter;
            raise_to(meter, tally.energy.meter);
            add_tally(node, tally);
            node.energy.meter = meter;
            if (share.problem) job_.missing.push_back({share.node, *share.problem});
            if (const auto energy = tally.energy.total()) {
                steady = steady && to_seconds(tally.energy.covered) >= 0.98 * to_seconds(share.seen);
                const Duration length = share.given_back ? elapsed_ : share.seen;
                add_known(watts, ratio(static_cast<double>(whole_joules(*energy)), to_seconds(length)));
            }
        }
        RawFigures total;
        job_.nodes.reserve(by_node.size());
        for (const auto& [name, tally] : by_node) {
            add_tally(total, tally);
            job_.hosts.push_back(name);
            job_.nodes.push_back({name, publish(tally)});
        }
        if (!by_node.empty()) job_.node_count = std::ssize(by_node) + unnamed_nodes_ - unnamed_components_;
        total.held += elapsed_ * unnamed_nodes_;
        job_.used = publish(total);
        const auto has_bound = [](const NodeFigures& node) { return node.used.memory.upper_bound_bytes.has_value(); };
        if (unnamed_nodes_ > 0 || !std::ranges::all_of(job_.nodes, has_bound))
            job_.used.memory.upper_bound_bytes.reset();
        if (job_.used.energy.scope == Scope::node && total.energy.covered - total.energy.covered_whole > 1s)
            job_.notes.push_back(notes::no_node_meter());
        if (watts && steady) job_.power.mean_watts = rounded(*watts, 1);

        // Efficiency stays that of the nodes that reported, but the allocation is Slurm's whole one.
        Count allocated;
        for (const Attempt& attempt : attempts_)
            add_known(allocated, attempt.slurm ? attempt.slurm->memory_bytes : Count{});
        raise_to(job_.used.memory.allocated_bytes, allocated);
    }

    void count_steps() {
        if (job_.steps.empty()) return;
        job_.numbered_steps =
            std::ranges::count_if(job_.steps, [](const StepFigures& step) { return is_numbered_step(step.id); });
    }

    void describe_end() {
        const auto state = lead_.slurm ? lead_.slurm->state : std::nullopt;
        if (is_final(state)) {
            job_.state = state;
        } else if (!over_) {
            job_.state = !lead_.parts.empty() && (!state || is_one_of(state, JobState::pending, JobState::configuring))
                             ? JobState{JobState::running}
                             : state;
        }
        if (!over_) return;
        for (const StepFigures& step : job_.steps) {
            if (step.outcome && step.outcome != Outcome::partly_seen) job_.outcome = step.outcome;
            if (step.id == "batch") return;
        }
        // A node that sent no readings may have run the batch script, or a task that failed.
        const auto is_silent = [](const NodeShare& share) { return share.parts.empty(); };
        if (unnamed_nodes_ > 0 || std::ranges::any_of(shares_, is_silent)) job_.outcome.reset();
        // salloc's command runs where no hook sees it, so its last step may have ended otherwise.
        if ((state == JobState::failed && job_.outcome == success) ||
            (state == JobState::completed && job_.outcome != success)) {
            job_.outcome.reset();
        }
    }

    void add_up_gpus() {
        double given_back = 0;
        std::size_t count = 0;
        for (const NodeUsage* part : parts_) count += part->gpus.size();
        job_.gpus.reserve(count);
        for (const NodeShare& share : shares_) {
            given_back += share.gpus * (1 - time_share(share));
            for (const NodeUsage* part : share.parts) {
                for (const GpuUsage& gpu : part->gpus) job_.gpus.push_back(publish(gpu, part->node));
            }
            gpu_time_shares_.resize(job_.gpus.size(), time_share(share));
        }
        job_.gpu = total_of(job_.gpus, gpu_time_shares_,
                            job_.gpu_count ? Real{static_cast<double>(*job_.gpu_count) - given_back} : Real{});
        // Only an agent that has found the GPU knows into how many parts it is divided.
        if (job_.gpus.empty() && std::ranges::any_of(attempts_, holds_parts_of_gpus)) job_.gpu.boards.reset();
    }

    // A short phase can lie across two sampling intervals, and then draws more than the mean of either.
    void raise_peak_to_phases() {
        if (!job_.power.peak_watts) return;
        for (const PhaseFigures& phase : job_.phases) {
            if (phase.elapsed_seconds >= 1)
                raise_to(job_.power.peak_watts, rounded(ratio(phase.energy.joules, phase.elapsed_seconds), 1));
        }
    }

    // How idle some nodes were says nothing of the others.
    void describe_waste() {
        const bool is_whole = job_.missing.empty() && unnamed_nodes_ == 0;
        job_.waste =
            waste_of(job_, is_whole ? job_.used.energy.held_joules : Real{}, gpu_use_of(job_, gpu_time_shares_));
    }

    void collect_notes() {
        // Each node may have a note in words of its own.
        std::set<std::string> noted;
        for (const Note& note : job_.notes) noted.insert(note.text);
        for (const NodeUsage* part : parts_) {
            for (const auto& source : part->sources) add_once(job_.sources, source);
            for (const auto& note : part->notes) {
                if (noted.insert(note.text).second) job_.notes.push_back(note);
            }
        }
        if (!without_gpus_.empty()) job_.notes.push_back(notes::gpus_without_prolog());
    }

    const std::vector<Attempt>& attempts_;
    const Attempt& lead_;
    const MergeContext& context_;
    std::vector<NodeShare> shares_;
    std::vector<const NodeUsage*> parts_;
    std::set<const NodeUsage*> without_gpus_;
    int unnamed_nodes_ = 0;
    int unnamed_components_ = 0;
    double cpus_per_core_ = 1;
    Duration elapsed_{};  // With the time suspended.
    Duration unseen_suspension_{};
    std::vector<double> gpu_time_shares_;  // One for each of the job's GPUs.
    bool over_ = false;
    Job job_;
};

}  // namespace

Job merge_job(const std::vector<Attempt>& attempts, const MergeContext& context) {
    return Merger{attempts, context}.run();
}

Job describe_command(const UsageUpdate& measured, int wait_status) {
    const NodeUsage& usage = measured.usage;
    MergeContext context;
    context.now = usage.until;
    for (const Series& series : measured.series) context.series.push_back({usage.node, series});
    Job job = merge_job({{usage.identity, std::nullopt, {usage}}}, context);
    job.id.reset();
    job.raw_id.reset();
    job.state = wait_status == 0 ? JobState::completed : JobState::failed;
    job.waste = {};
    job.steps.clear();
    job.numbered_steps.reset();
    return job;
}

}  // namespace sjoule
