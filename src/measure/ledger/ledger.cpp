#include "measure/ledger/ledger.hpp"

#include <algorithm>

#include "core/model/meter_kind.hpp"
#include "core/model/usage.hpp"

namespace sjoule {
namespace {

// A job that holds its node during one interval, with the steps that run in it.
struct ActiveJob {
    JobAccount* account = nullptr;
    std::vector<StepAccount*> steps;
    std::vector<double> step_cpu_time;
    std::vector<double> step_cores;
    std::optional<std::size_t> fallback_step;  // The step that answers for what no other holds.
    Duration cpu_time{};
    bool suspended = false;
};

// The batch step holds the allocation only while no numbered step does, and extern only while nothing else does.
int precedence(const std::string& step_id) {
    if (is_numbered_step(step_id)) return 2;
    return step_id == "extern" ? 0 : 1;
}

ActiveJob gather_active_job(JobAccount& account, MonoTime from, MonoTime to) {
    ActiveJob job;
    job.account = &account;
    auto& suspensions = account.suspensions;
    while (!suspensions.empty() && suspensions.front().end.value_or(to) <= from) suspensions.pop_front();
    job.suspended = !suspensions.empty() && suspensions.front().spans(from, to);
    if (job.suspended) account.suspended += to - from;
    int highest = 0;
    for (const auto& [id, step] : account.steps) {
        if (step.lifetime.spans(from, to)) highest = std::max(highest, precedence(id));
    }
    for (auto& [id, step] : account.steps) {
        if (!step.lifetime.spans(from, to)) continue;
        const Duration cpu_time{step.cpu_microseconds.between(from, to).value};
        step.cpu_microseconds.forget_before(to);
        if (job.suspended) step.suspended += to - from;
        if (id == "batch" || (id == "extern" && !job.fallback_step)) job.fallback_step = job.steps.size();
        job.cpu_time += cpu_time;
        job.steps.push_back(&step);
        job.step_cpu_time.push_back(to_seconds(cpu_time));
        job.step_cores.push_back(precedence(id) == highest ? std::max(step.cores, 1) : 0);
    }
    return job;
}

std::vector<double> steps_on_gpu(const ActiveJob& job, std::size_t meter) {
    std::vector<double> weights(job.steps.size());
    bool any_named = false;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        weights[i] = job.steps[i]->gpu_meters.contains(meter) ? 1 : 0;
        any_named = any_named || !job.steps[i]->gpu_meters.empty();
    }
    if (std::find(weights.begin(), weights.end(), 1) != weights.end()) return weights;
    if (!any_named) return job.step_cores;
    if (job.fallback_step) weights[*job.fallback_step] = 1;
    return weights;
}

void charge_job(const ActiveJob& job, std::size_t meter, Part part, const Charge& charge) {
    job.account->energy.charge(part, charge.quality, charge.held, charge.used);
    const auto holders = part == Part::gpu ? steps_on_gpu(job, meter) : job.step_cores;
    const bool by_cpu_time = part != Part::gpu && job.cpu_time > Duration{};
    const auto held = apportion(charge.held, holders);
    const auto used = apportion(charge.used, by_cpu_time ? job.step_cpu_time : holders);
    for (std::size_t i = 0; i < job.steps.size(); ++i) {
        const bool whole = held[i] == charge.held && used[i] == charge.used;
        const Quality quality = whole ? charge.quality : std::max(charge.quality, Quality::apportioned);
        job.steps[i]->energy.charge(part, quality, held[i], used[i]);
    }
}

bool has_node_meter(const std::vector<MeterInfo>& meters, const Interval& interval) {
    for (std::size_t meter = 0; meter < meters.size(); ++meter) {
        if (meters[meter].part == Part::rest && interval.parts[meter].known == interval.length) return true;
    }
    return false;
}

void post_charges(const ActiveJob& job, const std::vector<Charge>& charges, const std::vector<MeterInfo>& meters,
                  const Interval& interval, std::optional<Microjoules> metered) {
    JobAccount& account = *job.account;
    // A suspended job may hold nothing, and then nothing about it is unknown.
    auto covered = job.suspended ? std::optional{interval.length} : std::nullopt;
    for (std::size_t meter = 0; meter < meters.size(); ++meter) {
        const Charge& charge = charges[meter];
        const PartEnergy& part = interval.parts[meter];
        if (!charge.involved || !part.expected) continue;
        lower_to(covered, std::optional{part.covered});
        MeterAccount& line = account.by_meter[meter];
        line.involved += interval.length;
        line.absorbed += part.covered - part.known;
        if (part.known == Duration{}) continue;
        line.known += part.known;
        if (part.source != meter) line.replaced += part.known;
        line.energy += charge.held + charge.used;
        account.sources.insert(part.source);
        charge_job(job, meter, meters[meter].part, charge);
    }
    EnergyShare context;
    context.meter = metered;
    const Holding& holding = account.holding;
    const bool whole = has_node_meter(meters, interval);
    const bool lacks_gpus = holding.has_unmatched_gpus || (holding.unmetered_gpus > 0 && !whole);
    if (covered && !holding.cores_unknown() && !lacks_gpus) context.covered = *covered;
    if (whole) context.covered_whole = context.covered;
    if (holding.cores_unknown()) account.without_cores += interval.length;
    account.energy += context;
    for (StepAccount* step : job.steps) step->energy += context;
}

void note_overbooking(const std::vector<ActiveJob>& active_jobs, Duration length) {
    for (const ActiveJob& job : active_jobs) {
        for (const auto& [meter, share] : job.account->holding.gpus) {
            double claimed = 0;
            for (const ActiveJob& other : active_jobs) {
                const auto& gpus = other.account->holding.gpus;
                if (const auto held = gpus.find(meter); held != gpus.end()) claimed += held->second;
            }
            if (claimed > 1.001)
                job.account->by_meter[meter].lost_to_others +=
                    std::chrono::duration_cast<Duration>(length * (1 - 1 / claimed));
        }
    }
}

NodeBalance balance_of(const std::vector<MeterInfo>& meters, const Interval& interval, const Split& split) {
    NodeBalance balance;
    balance.covered = interval.length;
    for (std::size_t meter = 0; meter < meters.size(); ++meter) {
        const PartEnergy& part = interval.parts[meter];
        if (part.expected) balance.covered = std::min(balance.covered, part.covered);
        if (part.known == Duration{}) continue;
        balance.meter += part.energy;
        add_known(balance.by_part.at(index_of(meters[meter].part)), std::optional{part.energy});
        if (part.modelled) balance.estimated += part.energy;
    }
    if (has_node_meter(meters, interval)) balance.covered_whole = balance.covered;
    balance.idle = split.idle;
    balance.system = split.system;
    for (const auto& charges : split.charges) {
        for (const Charge& charge : charges) {
            balance.held += charge.held;
            balance.jobs += charge.held + charge.used;
        }
    }
    return balance;
}

}  // namespace

Overcharge withdraw_gpu_energy(EnergyShare& share, double held_part, Quality quality) {
    const Microjoules energy =
        std::exchange(share.by_part.at(index_of(Part::gpu)), std::nullopt).value_or(Microjoules{});
    Microjoules left = energy;
    for (const Quality each : {quality, Quality::apportioned, Quality::measured, Quality::estimated}) {
        auto& amount = share.by_quality.at(index_of(each));
        if (!amount || left == Microjoules{}) continue;
        const Microjoules taken = std::min(*amount, left);
        left = left - taken;
        amount = taken == *amount ? std::nullopt : std::optional{*amount - taken};
    }
    const Microjoules baseline{std::llround(static_cast<double>(energy.value) * held_part)};
    const Microjoules held = std::clamp(share.held - baseline, Microjoules{}, share.total().value_or(Microjoules{}));
    const Microjoules held_overcharge = std::exchange(share.held, held) - held;
    share.covered = share.covered_whole = {};
    return {held_overcharge, energy - held_overcharge};
}

Ledger::Ledger(std::vector<MeterInfo> meters, Topology topology, MonoTime start, Duration learning_window)
    : meters_{std::move(meters)},
      topology_{std::move(topology)},
      learner_{meters_.meters().size(), topology_.cores(), learning_window},
      idle_watch_{meters_.meters().size()},
      settled_{start} {}

std::vector<Baseline> Ledger::baselines() const {
    std::vector<Baseline> all;
    for (const MeterInfo& meter : meters_.meters()) {
        if (meter.modelled || meter.stands_in_for) continue;
        all.push_back({meter.name, meter.kind, meter.idle_watts, meter.idle_origin});
    }
    return all;
}

void Ledger::offer(const Baseline& baseline) {
    for (std::size_t index = 0; index < meters_.meters().size(); ++index) {
        const MeterInfo& meter = meters_.meters()[index];
        if (meter.name != baseline.meter || !is_kept_for_kind(baseline.kind, meter.kind)) continue;
        if (meter.idle_origin >= BaselineOrigin::learned) continue;
        if (learner_.like_nodes_overrule(index, baseline.watts, baseline.origin)) continue;
        if (baseline.origin == BaselineOrigin::learned) learner_.remember(index, baseline.watts);
        meters_.offer_baseline(index, baseline.watts, baseline.origin);
    }
}

void Ledger::compare_with(const LikeIdle& like) {
    for (const std::size_t meter : meters_.inner_first()) {
        if (meters_.meters()[meter].kind == like.kind) learner_.compare_with(meter, like, meters_);
    }
}

JobAccount& Ledger::open(AccountId id, MonoTime start) {
    JobAccount& account = accounts_[id];
    account.lifetime.start = start;
    account.by_meter.resize(meters_.meters().size());
    return account;
}

void Ledger::trust_cpu_time_across(Duration gap) {
    node_cpu_.trust_next_span(gap);
    for (auto& [id, account] : accounts_) {
        for (auto& [step_id, step] : account.steps) step.cpu_microseconds.trust_next_span(gap);
    }
}

MonoTime Ledger::next_edge(MonoTime until) const {
    const auto consider = [&](const TimeRange& lifetime) {
        if (lifetime.start > settled_) until = std::min(until, lifetime.start);
        if (lifetime.end && *lifetime.end > settled_) until = std::min(until, *lifetime.end);
    };
    for (const auto& [id, account] : accounts_) {
        consider(account.lifetime);
        for (const TimeRange& suspension : account.suspensions) consider(suspension);
        for (const auto& [step_id, step] : account.steps) consider(step.lifetime);
    }
    return until;
}

NodeBalance Ledger::settle(MonoTime until) {
    NodeBalance balance;
    while (settled_ < until) {
        const MonoTime edge = next_edge(until);
        balance += settle_interval(settled_, edge);
        settled_ = edge;
    }
    post_overcharges(balance);
    return balance;
}

// Earlier periods have been sent, so an overcharge goes from jobs to idle in later ones, as far as that leaves none
// negative.
void Ledger::post_overcharges(NodeBalance& balance) {
    for (auto& [id, account] : accounts_) {
        const Overcharge overcharge = std::exchange(account.overcharge, {});
        unposted_.held += overcharge.held;
        unposted_.used += overcharge.used;
    }
    const Microjoules held = std::min(unposted_.held, balance.held);
    const Microjoules used = std::min(unposted_.used, balance.jobs - balance.held);
    unposted_ = {unposted_.held - held, unposted_.used - used};
    balance.held = balance.held - held;
    balance.jobs = balance.jobs - held - used;
    balance.idle += held + used;
}

// A glance shows what a program outside jobs draws, so it must never reach a job's bill. A meter around the GPU knows
// better.
void Ledger::estimate_unread_gpus() {
    for (std::size_t meter = 0; meter < meters_.meters().size(); ++meter) {
        const MeterInfo& info = meters_.meters()[meter];
        const auto holds = [&](const auto& entry) {
            const JobAccount& account = entry.second;
            return account.lifetime.end.value_or(MonoTime::max()) > settled_ && account.holding.may_hold_gpu(meter);
        };
        const auto watts = idle_watch_.glanced_watts(info);
        meters_.estimate_while_released(meter,
                                        watts && !info.parent && std::ranges::none_of(accounts_, holds) ? *watts : 0);
    }
}

NodeBalance Ledger::settle_interval(MonoTime from, MonoTime to) {
    const auto& meters = meters_.meters();
    estimate_unread_gpus();
    Interval interval{to - from, Duration{node_cpu_.between(from, to).value}, meters_.take_parts(from, to), {}};
    node_cpu_.forget_before(to);
    std::vector<ActiveJob> active_jobs;
    for (auto& [id, account] : accounts_) {
        if (!account.lifetime.spans(from, to)) continue;
        active_jobs.push_back(gather_active_job(account, from, to));
        interval.claims.push_back({&account.holding, active_jobs.back().cpu_time, active_jobs.back().suspended});
    }

    note_overbooking(active_jobs, interval.length);
    Duration outside = interval.node_cpu_time;
    for (const ActiveJob& job : active_jobs) outside -= job.cpu_time;
    for (const ActiveJob& job : active_jobs) job.account->outside_cpu_time += std::max(outside, Duration{});

    std::optional<Microjoules> metered;
    for (std::size_t meter = 0; meter < meters.size(); ++meter) {
        const PartEnergy& part = interval.parts[meter];
        if (!part.modelled && part.known > Duration{}) add_known(metered, std::optional{part.energy});
    }
    const Split split = split_interval(meters_, topology_, interval);
    for (std::size_t i = 0; i < active_jobs.size(); ++i)
        post_charges(active_jobs[i], split.charges[i], meters, interval, metered);

    idle_watch_.note({meters_, learner_, topology_.cores()}, interval, split.system, is_learning_paused_);
    learn_baselines(interval);
    return balance_of(meters, interval, split);
}

void Ledger::learn_baselines(const Interval& interval) {
    const bool is_paused = is_learning_paused_ || idle_watch_.suspects_unmetered_load(meters_);
    if (interval.claims.empty() && !is_paused) {
        learner_.note_vacancy(interval.length, interval.node_cpu_time, interval.parts, meters_);
        return;
    }
    learner_.note_running_job();
    for (std::size_t meter = 0; meter < interval.parts.size(); ++meter) {
        if (meters_.meters()[meter].part != Part::gpu || !meters_.was_ever_released(meter)) continue;
        const bool may_be_held = std::ranges::any_of(
            interval.claims, [&](const Claim& claim) { return claim.holding->may_hold_gpu(meter); });
        learner_.note_gpu(meter, !may_be_held && !is_paused, interval.length, interval.parts[meter], meters_);
    }
}

}  // namespace sjoule
