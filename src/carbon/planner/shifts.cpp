#include "carbon/planner/shifts.hpp"

#include <algorithm>

#include "core/model/accounted_job.hpp"
#include "core/model/ranges.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

bool is_pending(const SlurmJob& job) { return job.state == JobState::pending; }
bool is_running(const SlurmJob& job) { return job.state == JobState::running || job.state == JobState::configuring; }

// A pending job may name several.
std::string_view partition_of(const SlurmJob& job) {
    return std::string_view{job.identity.partition}.substr(0, job.identity.partition.find(','));
}

std::int64_t tasks_of(const SlurmJob& job) {
    const auto tasks = expand_task_list(job.waiting_tasks, most_array_tasks);
    return tasks ? std::max<std::int64_t>(std::ssize(*tasks), 1) : 1;
}

JobKind kind_of(const SlurmJob& job) {
    return {job.identity.user, job.identity.name, job.time_limit ? Count{job.time_limit->count()} : std::nullopt,
            job.place.cpus, job.place.gpus};
}

// Of whatever it takes the most of.
double share_of_partition(const QueuePlace& job, const PartitionSize& size) {
    const auto part = [](std::int64_t taken, std::int64_t all) {
        return all > 0 ? static_cast<double>(taken) / static_cast<double>(all) : 0;
    };
    return std::min(
        1.0, std::max({part(job.cpus, size.cpus), part(job.gpus, size.gpus), part(job.memory_bytes, size.memory_bytes),
                       job.whole_nodes || size.whole_nodes ? part(job.nodes, size.nodes) : 0}));
}

// What a pending job or array would take now if there were room.
double queued_share(const SlurmJob& job, const PartitionSize& size) {
    const std::int64_t most = job.place.most_tasks_at_once;
    const std::int64_t tasks = most > 0 ? std::min(tasks_of(job), most) : tasks_of(job);
    return share_of_partition(job.place, size) * static_cast<double>(tasks);
}

CarbonPlan ended(CarbonPlan plan, PlanState state) {
    plan.state = state;
    return plan;
}

CarbonPlan run_out(const CarbonPlan& plan) {
    return ended(plan, plan.state == PlanState::waiting ? PlanState::waited : PlanState::not_planned);
}

// The plan as Slurm's records bear it out. They are a job's, or those of an array's tasks.
CarbonPlan reconciled(CarbonPlan plan, const Queue& records, WallTime now) {
    const auto begin = records.front()->place.begin;
    const auto waits_alike = [&](const SlurmJob* job) { return is_pending(*job) && job->place.begin == begin; };
    if ((begin == plan.start || begin == plan.earlier_start) && std::ranges::all_of(records, waits_alike)) {
        plan.start = plan.earlier_start = *begin;
        plan.state = *begin == delay_mark_of(*records.front())->held_until ? PlanState::held : PlanState::waiting;
        return *begin > now ? plan : run_out(plan);
    }
    // Once a job's time has come, Slurm itself rewrites it for a hold or a dependency.
    const auto is_put_off = [&](const SlurmJob* job) { return job->place.begin > now; };
    const auto started_early = [&](const SlurmJob* job) {
        return job->start && *job->start < std::min(plan.start, plan.earlier_start);
    };
    const bool came_due = std::min(plan.start, plan.earlier_start) <= now &&
                          std::ranges::none_of(records, is_put_off) && std::ranges::none_of(records, started_early);
    return came_due ? run_out(plan) : ended(plan, PlanState::changed);
}

Shift moved(const PlanKey& key, const CarbonPlan& before, CarbonPlan after) {
    if (after.start == before.start) return {key, after};
    after.earlier_start = before.start;
    CarbonPlan unmoved = before;
    unmoved.earlier_start = after.start;
    return {key, after, unmoved};
}

std::map<PlanKey, Queue> flexible_jobs_in(const Queue& queue) {
    std::map<PlanKey, Queue> records;
    for (const SlurmJob* job : queue) {
        if ((is_pending(*job) || job->start) && delay_mark_of(*job)) records[plan_key_of(*job)].push_back(job);
    }
    return records;
}

}  // namespace

std::optional<DelayMark> delay_mark_of(const SlurmJob& job) {
    constexpr std::string_view label = "sjoule-carbon=";
    const auto at = job.admin_comment.rfind(label);
    if (at == std::string::npos || job.identity.restart_count != 0) return std::nullopt;
    const std::string_view rest = std::string_view{job.admin_comment}.substr(at + label.size());
    const auto times = split(rest.substr(0, rest.find_first_not_of("0123456789/")), '/');
    if (times.size() != 2) return std::nullopt;
    const auto held = parse_integer<std::uint32_t>(times[0]);
    const auto allowed = parse_integer<std::uint32_t>(times[1]);
    if (!held || !allowed) return std::nullopt;
    return DelayMark{from_unix_seconds(*held), from_unix_seconds(*allowed)};
}

struct Shifter::Candidate {
    PlanKey key;
    CarbonPlan plan;
    const SlurmJob* job = nullptr;
    std::int64_t tasks = 0;
};

void Shifter::learn(const PartitionSizes& sizes, const Queue& queue) {
    std::map<std::string_view, std::int64_t> own_cpus;
    for (const SlurmJob* job : queue) {
        if (job->start && !is_final(job->state)) own_cpus[partition_of(*job)] += job->place.cpus;
    }
    for (const auto& [name, size] : sizes) {
        Partition& partition = partitions_[name];
        partition.size = size;
        partition.foreign_share = static_cast<double>(std::max<std::int64_t>(size.busy_cpus - own_cpus[name], 0)) /
                                  static_cast<double>(std::max<std::int64_t>(size.cpus, 1));
    }
}

// An array's tasks follow one another where they cannot all run at once.
ExpectedDemand Shifter::demand_of(const SlurmJob& job, std::int64_t tasks, const Partition& partition) const {
    constexpr double longest_seconds = 30 * 86400;
    const QueuePlace& place = job.place;
    const double share = share_of_partition(place, partition.size);
    const ExpectedDemand each = expectations_.demand(
        kind_of(job), share, place.cpus * terms_.watts_per_cpu + place.gpus * terms_.watts_per_gpu);
    double room = terms_.planner.fill - partition.recent.usual_share();
    if (place.most_tasks_at_once > 0) room = std::min(room, share * place.most_tasks_at_once);
    const auto count = static_cast<double>(tasks);
    const double turns = std::max(each.share * count / std::max({room, share, 1e-9}), 1.0);
    return {std::chrono::seconds{std::llround(std::min(to_seconds(each.run) * turns, longest_seconds))},
            each.share * count / turns, each.watts * count / turns};
}

std::map<std::string_view, PartitionLoad> Shifter::loads_in(const Queue& queue, WallTime now) {
    std::map<std::string_view, PartitionLoad> loads;
    std::map<std::string_view, LoadSample> samples;
    for (const SlurmJob* job : queue) {
        const auto partition = partitions_.find(partition_of(*job));
        if (partition == partitions_.end()) continue;
        PartitionLoad& load = loads[partition->first];
        LoadSample& sample = samples[partition->first];
        const bool flexible = delay_mark_of(*job).has_value();
        const QueuePlace& place = job->place;
        const bool is_due = place.begin <= now + terms_.margin && !place.is_held;
        if (is_running(*job) && job->start) {
            const double share = share_of_partition(place, partition->second.size);
            const Duration rest = expectations_.rest_of_run(kind_of(*job), now - *job->start);
            load.running.push_back({share, now + std::chrono::ceil<std::chrono::seconds>(rest), flexible});
            sample.running += share;
            if (!flexible) sample.ordinary += share;
        } else if (is_pending(*job) && is_due && (place.lacks_only_room || (flexible && place.begin > now))) {
            const ExpectedDemand demand = demand_of(*job, tasks_of(*job), partition->second);
            load.backlog_share_seconds += demand.share * to_seconds(demand.run);
            if (place.lacks_only_room) sample.queued += queued_share(*job, partition->second.size);
        }
    }
    for (auto& [name, partition] : partitions_) {
        PartitionLoad& load = loads[name];
        LoadSample& sample = samples[name];
        const PartitionSize& size = partition.size;
        sample.ordinary += partition.foreign_share;
        sample.running += partition.foreign_share;
        if (size.nodes > 0) sample.off = size.nodes_off / static_cast<double>(size.nodes);
        if (const auto past = past_.find(name); past != past_.end()) sample.past = past->second.share_of(size, now);
        partition.recent.observe(sample, now, load);
        if (size.cpus <= 0) load.usual_share = 1;
    }
    return loads;
}

void Shifter::plan(const std::vector<Candidate>& candidates, const Partition& partition, const PartitionLoad& load,
                   const IntensitySeries& forecast, WallTime now, std::vector<Shift>& shifts) const {
    const auto jobs = to_vector(candidates, [&](const Candidate& each) {
        const auto planned = each.plan.state == PlanState::waiting ? std::optional{each.plan.start} : std::nullopt;
        return FlexibleJob{each.plan.allowed_until, demand_of(*each.job, each.tasks, partition), planned,
                           !each.job->place.is_held};
    });
    const std::vector<Placement> placements = plan_starts(jobs, load, forecast, now, terms_.planner);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        const Placement& placement = placements[i];
        const CarbonPlan& before = candidates[i].plan;
        CarbonPlan plan = before;
        if (placement.state != PlanState::no_forecast || before.state == PlanState::held) {
            plan.state = placement.state;
            plan.start = std::chrono::floor<std::chrono::seconds>(placement.start);
            // What is stored need not follow every flicker of the forecast.
            const bool is_news = plan.start != before.start || !before.intensity ||
                                 std::abs(*placement.intensity - *before.intensity) >= 0.5;
            if (is_news && placement.intensity) {
                plan.intensity = placement.intensity;
                plan.intensity_at_submit = before.intensity_at_submit.value_or(*placement.intensity_now);
                plan.joules =
                    jobs[i].demand.watts * to_seconds(jobs[i].demand.run) / static_cast<double>(candidates[i].tasks);
            }
        }
        shifts.push_back(moved(candidates[i].key, before, plan));
    }
}

std::vector<Shift> Shifter::decide(const Queue& queue, const CarbonPlans& plans, const IntensitySeries& forecast,
                                   WallTime now) {
    const std::map<PlanKey, Queue> flexible = flexible_jobs_in(queue);
    std::vector<Shift> shifts;
    for (const auto& [key, plan] : plans) {
        if (is_open(plan.state) && !flexible.contains(key)) shifts.push_back({key, run_out(plan)});
    }
    std::map<std::string_view, std::vector<Candidate>> candidates;
    for (const auto& [key, records] : flexible) {
        const SlurmJob& job = *records.front();
        const auto [held_until, allowed_until] = *delay_mark_of(job);
        const auto known = plans.find(key);
        if (known != plans.end() && !is_open(known->second.state)) continue;
        const CarbonPlan fresh{PlanState::held, allowed_until, held_until, held_until, {}, {}, {}};
        const CarbonPlan plan = reconciled(known != plans.end() ? known->second : fresh, records, now);
        const bool is_movable = is_open(plan.state) && plan.start > now + terms_.margin;
        const bool has_deadline = std::ranges::any_of(
            records, [](const SlurmJob* each) { return each->place.has_deadline || !each->reservation.empty(); });
        if (is_movable && has_deadline) {
            CarbonPlan released = ended(plan, PlanState::has_deadline);
            released.start = now;
            shifts.push_back(moved(key, plan, released));
        } else if (is_movable && partitions_.contains(partition_of(job))) {
            Candidate& candidate = candidates[partition_of(job)].emplace_back(Candidate{key, plan, &job});
            for (const SlurmJob* each : records) candidate.tasks += tasks_of(*each);
        } else {
            shifts.push_back({key, plan});
        }
    }
    const auto loads = loads_in(queue, now);
    for (const auto& [name, some] : candidates) {
        plan(some, partitions_.find(name)->second, loads.at(name), forecast, now, shifts);
    }
    std::erase_if(shifts, [&](const Shift& shift) {
        const auto known = plans.find(shift.key);
        return !shift.if_unmoved && known != plans.end() && known->second == shift.plan;
    });
    return shifts;
}

}  // namespace sjoule
