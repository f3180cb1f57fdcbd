#include "jobs/merge/merge.hpp"

#include <algorithm>
#include <map>

#include "core/model/hostlist.hpp"
#include "core/model/known_notes.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/conversions.hpp"
#include "jobs/merge/figures.hpp"
#include "jobs/merge/merge_counters.hpp"
#include "jobs/merge/merge_files.hpp"
#include "jobs/merge/merge_steps.hpp"

namespace sjoule {
namespace {

// Slurm's times are whole seconds, and a prolog starts a moment after its job.
constexpr Duration slurm_precision = 2s;

// What one attempt holds on one node. An agent that was restarted leaves more than one part.
struct Berth {
    std::string node;
    std::vector<const NodeUsage*> parts;
    Duration seen{};
    Duration suspended{};
    int cores = 0;
    int gpus = 0;
    std::set<const NodeUsage*> without_gpus;
    Text problem;
};

struct HostOrder {
    bool operator()(const std::string& a, const std::string& b) const { return host_order(a, b); }
};

Text problem_with(const Berth& berth, const MergeContext& context) {
    if (berth.parts.empty()) return context.why_no_part;
    const NodeUsage& last = *berth.parts.back();
    if (!last.ended && !context.answered.contains(berth.node))
        return "did not answer, or its agent restarted, so its figures stop early";
    if (berth.parts.size() > 1 || !last.saw_prolog) return "was watched for only part of the run";
    if (!last.shortfall.empty()) return last.shortfall;
    if (berth.cores == 0) return ran_no_step_reason;
    // It told of the job while stalled, and never read it.
    if (last.energy.covered == Duration{} && !last.energy.total() && berth.seen > 1s)
        return "took no readings of energy";
    return std::nullopt;
}

// Slurm counts a job's GPUs only if the site has it account for them. Otherwise the job's options show that it has
// some.
bool has_more_gpus_than(const Attempt& attempt, int known) {
    if (!attempt.slurm) return false;
    const SlurmJob& slurm = *attempt.slurm;
    return slurm.gpus ? *slurm.gpus > known : slurm.options.find("gpu") != std::string::npos;
}

std::vector<Berth> berths_of(const std::vector<Attempt>& attempts, const MergeContext& context) {
    std::vector<Berth> berths;
    for (const Attempt& attempt : attempts) {
        std::map<std::string, Berth, HostOrder> by_node;
        for (const auto& node : expand_hostlist(attempt.identity.hostlist).value_or(std::vector<std::string>{})) {
            by_node.try_emplace(node);
        }
        for (const NodeUsage& part : attempt.parts) {
            Berth& berth = by_node[part.node];
            berth.parts.push_back(&part);
            berth.seen += part.until - part.first_seen;
            berth.suspended += part.suspended;
            berth.cores = std::max(berth.cores, part.cores);
            berth.gpus = std::max(berth.gpus, part.gpu_count);
        }
        int known_gpus = 0;
        for (const auto& [node, berth] : by_node) known_gpus += berth.gpus;
        for (auto& [node, berth] : by_node) {
            berth.node = node;
            // Only a prolog tells the agent which GPUs a job has.
            const bool saw_a_prolog = std::ranges::any_of(berth.parts, &NodeUsage::saw_prolog);
            const bool has_gpus = berth.gpus > 0 || (!saw_a_prolog && has_more_gpus_than(attempt, known_gpus));
            for (const NodeUsage* part : berth.parts) {
                if (has_gpus && !part->saw_prolog) berth.without_gpus.insert(part);
            }
            berth.problem = problem_with(berth, context);
            berths.push_back(std::move(berth));
        }
    }
    return berths;
}

class Merger {
public:
    Merger(const std::vector<Attempt>& attempts, const MergeContext& context)
        : attempts_{attempts}, lead_{attempts.front()}, context_{context}, berths_{berths_of(attempts, context)} {}

    Job run() && {
        describe_identity();
        count_unnamed_nodes();
        describe_allocation();
        describe_time();
        add_up_nodes();
        job_.steps = merge_steps(attempts_, cpus_per_core_, context_.answered, parts_without_gpus());
        count_steps();
        describe_end();
        collect_gpus_and_notes();
        std::vector<const NodeUsage*> parts;
        for_each_part([&](const NodeUsage& part) { parts.push_back(&part); });
        merge_files(parts, job_);
        merge_counters(parts, job_);
        add_power_over_time(context_.series, job_.power);
        return std::move(job_);
    }

private:
    template <class Visit>
    void for_each_part(Visit visit) const {
        for (const Berth& berth : berths_) {
            for (const NodeUsage* part : berth.parts) visit(*part);
        }
    }

    [[nodiscard]] std::set<const NodeUsage*> parts_without_gpus() const {
        std::set<const NodeUsage*> parts;
        for (const Berth& berth : berths_) parts.insert(berth.without_gpus.begin(), berth.without_gpus.end());
        return parts;
    }

    void describe_identity() {
        const JobIdentity& identity = lead_.identity;
        const JobId plain{identity.raw_id};
        JobFacts& facts = job_.job;
        facts.id = to_string(attempts_.size() > 1 ? plain : identity.alias.value_or(plain));
        facts.raw_id = identity.raw_id;
        facts.attempt = identity.restart_count;
        facts.cluster = known_text(context_.cluster);
        facts.name = known_text(identity.name);
        facts.user = known_text(identity.user);
        facts.account = known_text(identity.account);
        facts.partition = known_text(identity.partition);
    }

    // Until the hub has asked Slurm, a node or component that sent nothing may be known only by its absence.
    void count_unnamed_nodes() {
        for (const Attempt& attempt : attempts_) {
            int all = 0;
            for (const NodeUsage& part : attempt.parts) all = std::max(all, part.job_node_count);
            unnamed_nodes_ += all;
        }
        unnamed_nodes_ = std::max(0, unnamed_nodes_ - static_cast<int>(berths_.size()));
        if (unnamed_nodes_ > 0) {
            job_.notes.push_back(std::to_string(unnamed_nodes_) + " more of the job's nodes sent no readings.");
        }
        for (const RawJobId component : context_.components) {
            const auto is_it = [&](const Attempt& attempt) { return attempt.identity.raw_id == component; };
            if (std::any_of(attempts_.begin(), attempts_.end(), is_it)) continue;
            job_.notes.push_back("The job's component " + std::to_string(component) + " sent no readings.");
            ++unnamed_nodes_;
        }
    }

    void describe_allocation() {
        int cores = 0;
        int threads_per_core = 1;
        bool all_cores_known = unnamed_nodes_ == 0;
        for (const Berth& berth : berths_) {
            cores += berth.cores;
            all_cores_known = all_cores_known && berth.cores > 0;
            if (!berth.parts.empty()) threads_per_core = berth.parts.front()->threads_per_core;
        }
        bool all_cpus_known = true;
        for (const Attempt& attempt : attempts_) {
            all_cpus_known = all_cpus_known && attempt.identity.cpus;
            add_known(job_.job.cpus, Count{attempt.identity.cpus});
            Count gpus;
            for (const NodeUsage& part : attempt.parts)
                add_known(gpus, part.saw_prolog ? Count{part.gpu_count} : Count{});
            // A store may hold a 0 from Slurm for a job that had ended, and the nodes saw what it really held.
            const Count by_slurm = attempt.slurm ? Count{attempt.slurm->gpus} : Count{};
            add_known(job_.job.gpus, by_slurm > 0 || !gpus ? by_slurm : gpus);
        }
        // A site may count either cores or hardware threads as CPUs.
        const bool comparable = all_cpus_known && all_cores_known && cores > 0;
        cpus_per_core_ = comparable ? static_cast<double>(*job_.job.cpus) / cores : threads_per_core;
        if (!all_cpus_known)
            job_.job.cpus = all_cores_known && cores > 0 ? Count{cores * threads_per_core} : std::nullopt;
    }

    [[nodiscard]] bool seen_to_end() const {
        bool batch_ended = false;
        bool all_ended = !lead_.parts.empty();
        for (const Berth& berth : berths_) all_ended = all_ended && !berth.parts.empty() && berth.parts.back()->ended;
        for_each_part([&](const NodeUsage& part) {
            for (const StepUsage& step : part.steps) batch_ended = batch_ended || (step.id == "batch" && step.ended);
        });
        return batch_ended || all_ended;
    }

    // Our own span is finer than Slurm's, and stands unless Slurm's shows that we missed some of the run.
    void describe_time() {
        const auto& slurm = lead_.slurm;
        const bool has_verdict = slurm && is_final_state(slurm->state);
        const bool seen_ending = seen_to_end();
        over_ = has_verdict || seen_ending || context_.ending;
        JobFacts& facts = job_.job;
        if (slurm) facts.submit = slurm->submit;
        if (slurm && slurm->time_limit) job_.time.limit_seconds = slurm->time_limit->count();
        facts.start = lead_.start();
        if (!facts.start) return;

        std::optional<WallTime> last_reading;
        for_each_part([&](const NodeUsage& part) { raise_to(last_reading, std::optional{part.until}); });
        WallTime end = (has_verdict || seen_ending) ? last_reading.value_or(*facts.start) : context_.now;
        if (has_verdict && slurm->end) end = *slurm->end;
        Duration longest_seen{};
        Duration suspended{};
        for (const Berth& berth : berths_) {
            longest_seen = std::max(longest_seen, berth.seen);
            suspended = std::max(suspended, berth.suspended);
        }
        const Duration by_slurm = std::max<Duration>(end - *facts.start, Duration{});
        elapsed_ = last_reading && longest_seen >= by_slurm - slurm_precision ? longest_seen : by_slurm;
        if (over_) facts.end = end;
        facts.elapsed_seconds = rounded(to_seconds(std::max(elapsed_ - suspended, Duration{})), 3);
        if (last_reading) facts.suspended_seconds = rounded(to_seconds(suspended), 3);
        if (const auto limit = job_.time.limit_seconds) {
            job_.time.efficiency = ratio(facts.elapsed_seconds, static_cast<double>(*limit));
        }
    }

    [[nodiscard]] RawFigures tally_of(const Berth& berth) const {
        RawFigures tally;
        for (const NodeUsage* part : berth.parts) {
            tally.energy += berth.without_gpus.contains(part) ? without_coverage(part->energy) : part->energy;
            tally.consumption.add_in_turn(part->consumption);
            raise_to(tally.allocated_memory_bytes, part->allocated_memory_bytes);
        }
        if (berth.problem) tally.consumption.memory_bound_bytes.reset();
        // The kernel keeps a job within its allocation, whatever we could not rule out.
        if (tally.consumption.memory_bound_bytes && tally.allocated_memory_bytes > 0)
            lower_to(tally.consumption.memory_bound_bytes, tally.allocated_memory_bytes);
        // Edges are dated to the millisecond, and readings more finely.
        tally.energy.covered = std::min(tally.energy.covered, berth.seen);
        tally.energy.covered_whole = std::min(tally.energy.covered_whole, berth.seen);
        const bool whole = !berth.problem && berth.seen >= elapsed_ - slurm_precision;
        tally.held = whole ? berth.seen : std::max(berth.seen, elapsed_);
        if (!berth.parts.empty()) {
            // Cores are held before their first step, but unwatched time must not count as unused.
            tally.cpu_seconds_held =
                to_seconds((berth.problem ? berth.seen : elapsed_) - berth.suspended) * berth.cores * cpus_per_core_;
        }
        return tally;
    }

    static void add_tally(RawFigures& total, const RawFigures& more) {
        total.energy += more.energy;
        total.consumption.add_alongside(more.consumption);
        total.held += more.held;
        add_known(total.cpu_seconds_held, more.cpu_seconds_held);
        add_known(total.allocated_memory_bytes, more.allocated_memory_bytes);
    }

    void add_up_nodes() {
        std::map<std::string, RawFigures, HostOrder> by_node;
        bool steady = true;
        Real watts;
        for (const Berth& berth : berths_) {
            const RawFigures tally = tally_of(berth);
            RawFigures& node = by_node[berth.node];
            // Two components on one node have both seen the same meters.
            auto meter = node.energy.meter;
            raise_to(meter, tally.energy.meter);
            add_tally(node, tally);
            node.energy.meter = meter;
            if (berth.problem) job_.missing.push_back({berth.node, *berth.problem});
            if (const auto energy = tally.energy.total()) {
                steady = steady && to_seconds(tally.energy.covered) >= 0.98 * to_seconds(berth.seen);
                add_known(watts, ratio(static_cast<double>(whole_joules(*energy)), to_seconds(berth.seen)));
            }
        }
        RawFigures total;
        for (const auto& [name, tally] : by_node) {
            add_tally(total, tally);
            job_.job.nodes.push_back(name);
            job_.nodes.push_back({name, publish(tally)});
        }
        total.held += elapsed_ * unnamed_nodes_;
        job_.used = publish(total);
        const auto has_bound = [](const NodeFigures& node) { return node.used.memory.upper_bound_bytes.has_value(); };
        if (unnamed_nodes_ > 0 || !std::ranges::all_of(job_.nodes, has_bound))
            job_.used.memory.upper_bound_bytes.reset();
        if (job_.used.energy.scope == "node" && total.energy.covered - total.energy.covered_whole > 1s) {
            job_.notes.emplace_back(
                "Some of its nodes, or some of its time, had no node meter. There only the parts with meters of their "
                "own are counted.");
        }
        if (watts && steady) job_.power.mean_watts = rounded(*watts, 1);

        // Efficiency stays that of the nodes that reported, but the allocation is Slurm's whole one.
        Count allocated;
        for (const Attempt& attempt : attempts_)
            add_known(allocated, attempt.slurm ? attempt.slurm->memory_bytes : Count{});
        raise_to(job_.used.memory.allocated_bytes, allocated);
    }

    void count_steps() {
        if (job_.steps.empty()) return;
        job_.job.numbered_steps = std::count_if(job_.steps.begin(), job_.steps.end(),
                                                [](const StepFigures& step) { return is_numbered_step(step.id); });
    }

    void describe_end() {
        const std::string state = lead_.slurm ? lead_.slurm->state : "";
        JobFacts& facts = job_.job;
        if (is_final_state(state)) {
            facts.state = state;
        } else if (!over_) {
            facts.state = !lead_.parts.empty() && (state.empty() || state == "PENDING") ? "RUNNING" : state;
        }
        if (!over_) return;
        for (const StepFigures& step : job_.steps) {
            if (step.outcome && step.outcome != partly_seen) facts.outcome = step.outcome;
            if (step.id == "batch") return;
        }
        // A node that sent no readings may have run the batch script, or a task that failed.
        const auto is_silent = [](const Berth& berth) { return berth.parts.empty(); };
        if (unnamed_nodes_ > 0 || std::ranges::any_of(berths_, is_silent)) facts.outcome.reset();
        // salloc's command runs where no hook sees it, so its last step may have ended otherwise.
        if ((state == "FAILED" && facts.outcome == "exit 0") || (state == "COMPLETED" && facts.outcome != "exit 0")) {
            facts.outcome.reset();
        }
    }

    void collect_gpus_and_notes() {
        for_each_part([&](const NodeUsage& part) {
            for (const GpuUsage& gpu : part.gpus) job_.gpus.push_back(publish(gpu, part.node));
            for (const auto& source : part.sources) add_once(job_.sources, source);
            for (const auto& note : part.notes) add_once(job_.notes, note);
        });
        if (!parts_without_gpus().empty())
            job_.notes.emplace_back("GPU energy is left out where the agent has no record of the job's prolog.");
    }

    const std::vector<Attempt>& attempts_;
    const Attempt& lead_;
    const MergeContext& context_;
    std::vector<Berth> berths_;
    int unnamed_nodes_ = 0;
    double cpus_per_core_ = 1;
    Duration elapsed_{};  // With the time suspended.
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
    job.job.id.reset();
    job.job.raw_id.reset();
    job.job.state = wait_status == 0 ? "COMPLETED" : "FAILED";
    job.steps.clear();
    job.job.numbered_steps.reset();
    return job;
}

}  // namespace sjoule
