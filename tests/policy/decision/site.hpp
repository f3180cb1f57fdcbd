#pragma once

#include <algorithm>
#include <deque>

#include "policy/decision/replay.hpp"
#include "support/examples.hpp"

// A cluster in which a tick is 10 s, for the policy's decision alone.
namespace sjoule::test {

constexpr std::chrono::seconds tick{10};

constexpr WallTime at_tick(std::int64_t count) { return noon + count * tick; }

// Under 100 W over a minute, after two minutes, with three minutes' grace.
inline PolicyRule idle_gpu(PolicyMode mode = PolicyMode::enforce) {
    PolicyRule rule;
    rule.name = "idle-gpu";
    rule.mode = mode;
    rule.threshold = 100;
    rule.window = 1min;
    rule.warmup = 2min;
    rule.grace = 3min;
    return rule;
}

inline Policy policy_of(PolicyRule rule) {
    Policy policy;
    policy.rules = {std::move(rule)};
    return policy;
}

// What one node of a job shows in one tick. It has four CPUs and one GPU.
struct Shown {
    Count watts = 50;
    Count busy_percent = 0;
    std::int64_t cpu_percent = 0;
    Count outside_percent = 0;
    bool silent = false;
    bool suspended = false;
    Count level_percent{};
};

constexpr Shown busy{300, 80, 100};

using Script = std::function<Shown(int node, int tick)>;

struct ScriptedJob {
    SlurmJob slurm;
    std::deque<NodeUsage> parts;
    std::map<std::string, std::vector<Series>> series;
    int ticks = 0;

    ScriptedJob(RawJobId raw_id, std::uint32_t uid, int nodes, int length, const Script& script)
        : slurm{slurm_job(raw_id, "RUNNING")}, ticks{length} {
        slurm.identity.uid = uid;
        slurm.identity.hostlist = "n[1-" + std::to_string(nodes) + "]";
        slurm.identity.cpus = 4 * nodes;
        slurm.end = at_tick(length);
        slurm.gpus = nodes;
        slurm.is_batch = true;
        for (int node = 0; node < nodes; ++node) {
            NodeUsage& usage = parts.emplace_back(part("n" + std::to_string(node + 1), raw_id));
            usage.identity = slurm.identity;
            usage.ended = false;
            usage.gpu_count = 1;
            GpuUsage& gpu = usage.gpus.emplace_back();
            gpu.uuid = gpu.meter = "GPU-0";
            gpu.model = "NVIDIA A100-SXM4-80GB";
            gpu.idle_watts = 50;
            gpu.limit_watts = 400;
            for (int i = 0; i < length; ++i) add_row(series[usage.node], i, script(node, i));
        }
    }

    static void add_row(std::vector<Series>& all, int index, const Shown& shown) {
        const auto add = [&](Metric metric, const char* device, Count value) {
            append_series(all,
                          {metric, device, at_tick(index), {{at_tick(index + 1), shown.silent ? Count{} : value}}});
        };
        add(Metric::gpu_joules, "GPU-0", shown.watts ? Count{*shown.watts * tick.count()} : Count{});
        add(Metric::gpu_busy_percent, "GPU-0", shown.busy_percent);
        add(Metric::cpu_milliseconds, "", shown.cpu_percent * 40 * tick.count());
        add(Metric::outside_cpu_percent, "", shown.outside_percent);
        add(Metric::suspended_percent, "", shown.suspended ? 100 : 0);
        add(Metric::level_percent, "", shown.level_percent);
    }

    [[nodiscard]] std::vector<HeldNode> nodes() const {
        std::vector<const NodeUsage*> all;
        all.reserve(parts.size());
        for (const NodeUsage& usage : parts) all.push_back(&usage);
        return held_nodes(all, {});
    }

    // The points that end after tick `from`, up to tick `to`.
    [[nodiscard]] std::vector<Series> between(const std::string& node, std::int64_t from, std::int64_t to) const {
        std::vector<Series> cut;
        for (const Series& whole : series.at(node))
            cut.push_back(
                {whole.metric, whole.device, at_tick(from), {whole.points.begin() + from, whole.points.begin() + to}});
        return cut;
    }
};

struct Deed {
    int tick = 0;
    RawJobId job = 0;
    PolicyAction action = PolicyAction::warn;

    bool operator==(const Deed&) const = default;
};

inline std::ostream& operator<<(std::ostream& out, const Deed& deed) {
    return out << policy_action_names.at(index_of(deed.action)) << " " << deed.job << " at " << deed.tick;
}

// What goes wrong at the hub in one round.
struct Mishap {
    bool mail_fails = false;
    bool restarts = false;
    bool nodes_unanswered = false;
    int late_ticks = 0;
    std::chrono::seconds clock_step{};  // Of the hub's, from now on. Only a restart lets one through.
};

// Does what the hub's keeper does, with a round in each tick.
class ScriptedSite {
public:
    explicit ScriptedSite(Policy rules) : policy{std::move(rules)} {}

    ScriptedJob& add(const Script& script, int length = 100, int nodes = 1, std::uint32_t uid = alice) {
        return jobs.emplace_back(static_cast<RawJobId>(jobs.size() + 1), uid, nodes, length, script);
    }

    std::vector<Deed> run(const std::function<Mishap(int)>& mishap_at = [](int) { return Mishap{}; }) {
        for (const ScriptedJob& job : jobs) tracked_.push_back(cases_of(job));
        const int last =
            std::max_element(jobs.begin(), jobs.end(), [](auto& a, auto& b) { return a.ticks < b.ticks; })->ticks;
        for (int now = 1; now <= last; ++now) round(now, mishap_at(now));
        return deeds_;
    }

    [[nodiscard]] std::vector<Deed> replayed() const {
        std::deque<PastJob> past;
        std::vector<PastJob*> all;
        for (const ScriptedJob& job : jobs) {
            TrackedJob fresh = cases_of(job);
            PastJob& one = *all.emplace_back(&past.emplace_back(fresh.job, fresh.watch.rules(), tick));
            fresh.watch.advance(
                fresh.job, job.nodes(), [&](const HeldNode& node) { return job.series.at(node.name); },
                at_tick(job.ticks), [&](std::size_t rule, const Tick& each) { one.add(rule, each); });
        }
        std::vector<Deed> deeds;
        for (const PastDecision& each : replay(all, policy, noon)) {
            const auto when = static_cast<int>((each.time - noon) / tick);
            deeds.push_back(each.job == nullptr
                                ? Deed{when, 0, PolicyAction::pause}
                                : Deed{when, each.decision.job->job.slurm.identity.raw_id, each.decision.action});
        }
        return deeds;
    }

    Policy policy;
    std::deque<ScriptedJob> jobs;
    std::vector<Exemption> exemptions;
    Partitions partitions;
    ThrottleState throttle;

private:
    [[nodiscard]] TrackedJob cases_of(const ScriptedJob& job) const {
        return {policy_job(job.slurm, policy.exempt, exemptions), rules_for(job.slurm, policy, partitions), tick};
    }

    bool follow(std::size_t index, int now, const Mishap& mishap) {
        const ScriptedJob& job = jobs[index];
        TrackedJob& tracked = tracked_[index];
        if (now > job.ticks || tracked.job.slurm.state != JobState::running) return false;
        if (mishap.restarts) {
            TrackedJob fresh = cases_of(job);
            for (std::size_t rule = 0; rule < fresh.alerts.size(); ++rule) {
                fresh.alerts[rule].state = tracked.alerts[rule].state;
                // The hub would find a withdrawal that it had yet to record again, from the case in its store.
                fresh.alerts[rule].cleared_by = tracked.alerts[rule].cleared_by;
            }
            tracked = std::move(fresh);
        }
        const std::int64_t to = std::max(now - mishap.late_ticks, 0);
        const std::int64_t from = std::min(to, (tracked.watch.judged_until().value_or(noon) - noon) / tick);
        tracked.advance(
            job.nodes(), [&](const HeldNode& node) { return job.between(node.name, from, to); }, at_tick(to));
        tracked.clock.reset();
        if (!mishap.nodes_unanswered) tracked.set_clock(at_tick(now));
        return true;
    }

    void round(int now, const Mishap& mishap) {
        if (mishap.restarts) step_ += mishap.clock_step;
        const WallTime hub_time = at_tick(now) + step_;
        std::vector<TrackedJob*> running;
        for (std::size_t index = 0; index < jobs.size(); ++index) {
            if (follow(index, now, mishap)) running.push_back(&tracked_[index]);
        }
        const Decisions decisions = decide(running, throttle, policy, hub_time);
        if (decisions.users_over_limit > 0) {
            throttle.paused = true;
            deeds_.push_back({now, 0, PolicyAction::pause});
        }
        for (const Decision& decision : decisions.all) {
            if (decision.action == PolicyAction::warn && mishap.mail_fails) continue;
            deeds_.push_back({now, decision.job->job.slurm.identity.raw_id, decision.action});
            note_done(decision, throttle, hub_time);
            if (decision.job->clock) decision.job->set_clock(at_tick(now));
            if (decision.action == PolicyAction::cancel) decision.job->job.slurm.state = JobState::cancelled;
        }
    }

    std::deque<TrackedJob> tracked_;
    std::vector<Deed> deeds_;
    std::chrono::seconds step_{};
};

}  // namespace sjoule::test
