#include "policy/decision/watch.hpp"

#include <algorithm>

#include "core/model/hostlist.hpp"

namespace sjoule {
namespace {

constexpr std::int64_t most_ticks_at_once = 50'000;
// A node dates its rows by its monotonic clock, so one may end a moment before its tick does.
constexpr std::chrono::milliseconds edge_jitter{10};

// Whether every node and GPU that Slurm gave the job is there, and was followed from its start.
bool is_seen_whole(const PolicyJob& job, const std::vector<HeldNode>& nodes, std::int64_t gpus) {
    const auto hosts = expand_hostlist(job.slurm.identity.hostlist);
    const auto is_whole = [](const HeldNode& node) { return node.parts.size() == 1 && node.parts[0]->saw_prolog; };
    return hosts && hosts->size() == nodes.size() && std::all_of(nodes.begin(), nodes.end(), is_whole) &&
           gpus >= job.slurm.gpus.value_or(0);
}

}  // namespace

bool Resumption::holds_after(double value, double average, double threshold) {
    // A rise by less than this part of the way to the threshold is noise, or under a tenth of a tick's work.
    constexpr double least_rise = 0.1;
    const double over = value - threshold;
    if (!holds_) {
        // The work may have begun at any moment in this tick, so the idle part of the tick must not count against it.
        // That is forgiven only when a sum begins. Otherwise each of a run of blips would earn it anew.
        const bool has_risen = over + shortfall_before_ > least_rise * shortfall_before_;
        surplus_ = has_risen ? shortfall_before_ : 0;
    }
    surplus_ += over;
    shortfall_before_ = std::max(-over, 0.0);
    // Once the average has recovered, so has the job. Hours of good work must not pay for hours of idling after them.
    holds_ = average < threshold && (surplus_ > 0 || over >= 0);
    return holds_;
}

// One tick under one rule: sums over the members, by weight, or those of the one member that is furthest under.
struct JobWatch::Figures {
    double weight = 0;
    double measured = 0;
    double doubted = 0;
    double now = 0;
    double threshold = 0;
    std::int32_t member = -1;
    bool has_resumed = false;
    Duration longest_under{};  // Of the GPUs that have not resumed.
    bool all_read = true;
    bool can_be_judged = true;

    [[nodiscard]] auto rank() const { return std::tuple{doubted >= threshold, has_resumed, measured - threshold}; }
};

void JobWatch::Average::add(Real value, double kept) {
    sum = sum * kept + value.value_or(0) * (1 - kept);
    weight = weight * kept + (value ? 1 - kept : 0);
}

JobWatch::JobWatch(std::vector<PolicyRule> rules, std::chrono::seconds tick)
    : rules_{std::move(rules)}, tick_{tick}, states_(rules_.size()) {}

std::string JobWatch::label_of(const Tick& tick) const {
    return tick.member >= 0 ? labels_.at(static_cast<std::size_t>(tick.member)) : "";
}

void JobWatch::advance(const PolicyJob& job, const std::vector<HeldNode>& nodes, const ReadSeries& read, WallTime until,
                       const TakeTick& take) {
    if (nodes.empty()) return;
    const auto floor = [&](WallTime time) { return time - time.time_since_epoch() % tick_; };
    if (!judged_until_) {
        const auto last = std::ranges::max_element(nodes, {}, &HeldNode::from);
        judged_until_ = floor(last->from) + tick_;
    }
    follow_gpus(nodes);
    const WallTime last_end = floor(until + edge_jitter);
    while (*judged_until_ < last_end)
        judge_until(job, nodes, read, std::min(last_end, *judged_until_ + most_ticks_at_once * tick_), take);
}

// A node may find that the job has another GPU than it thought. What was read before was then of someone else's.
void JobWatch::follow_gpus(const std::vector<HeldNode>& nodes) {
    Names uuids;
    for (const HeldNode& node : nodes) {
        for (const GpuUsage& gpu : node.gpus) uuids.push_back(gpu.uuid);
    }
    if (uuids != gpu_uuids_) states_.assign(rules_.size(), {});
    gpu_uuids_ = std::move(uuids);
}

void JobWatch::add_member(std::size_t rule, const MemberReadings& member, const NodeReadings& node,
                          std::vector<Figures>& ticks) {
    const auto [entry, is_new] = states_[rule].members.try_emplace(member.label);
    Member& state = entry->second;
    if (is_new && rules_[rule].any_gpu) {
        state.number = static_cast<std::int32_t>(labels_.size());
        labels_.push_back(member.label);
    }
    const double kept_at_full_speed = std::exp(-to_seconds(tick_) / to_seconds(rules_[rule].window));
    for (std::size_t i = 0; i < ticks.size(); ++i) {
        if (node.was_suspended(i)) continue;
        const Real value = node.was_heard(i) ? member.values[i] : std::nullopt;
        const double kept = node.level(i) < 1 ? std::pow(kept_at_full_speed, node.level(i)) : kept_at_full_speed;
        state.read.add(value, kept);
        state.doubted.add(value.value_or(member.best), kept);
        const double measured = state.read.weight > 1e-9 ? state.read.sum / state.read.weight : member.best;
        Figures own{1,
                    measured,
                    std::max(measured, state.doubted.sum / state.doubted.weight),
                    value.value_or(member.best),
                    member.threshold.value_or(0),
                    state.number};
        Figures& all = ticks[i];
        own.all_read = all.all_read = all.all_read && value;
        own.can_be_judged = all.can_be_judged = all.can_be_judged && member.threshold;
        if (rules_[rule].any_gpu) {
            own.has_resumed = state.resumption.holds_after(own.now, own.doubted, own.threshold);
            state.under_for = own.doubted < own.threshold ? state.under_for + tick_ : Duration{};
            own.longest_under = all.longest_under =
                std::max(all.longest_under, own.has_resumed ? Duration{} : state.under_for);
            if (all.weight == 0 || own.rank() < all.rank()) all = own;
            continue;
        }
        for (const auto sum :
             {&Figures::weight, &Figures::measured, &Figures::doubted, &Figures::now, &Figures::threshold})
            all.*sum += own.*sum * member.weight;
    }
}

bool JobWatch::has_resumed(std::size_t rule, const Figures& figures) {
    RuleState& state = states_[rule];
    if (!rules_[rule].any_gpu) return state.resumption.holds_after(figures.now, figures.doubted, figures.threshold);
    // A GPU that has recovered while another kept the warning alive is owed a grace of its own.
    state.under_for = figures.doubted < figures.threshold ? state.under_for + tick_ : Duration{};
    return figures.longest_under < std::min<Duration>(state.under_for, std::max(rules_[rule].grace, tick_));
}

RuleStatus JobWatch::status_of(std::size_t rule, const Figures& figures) {
    Duration& read_for = states_[rule].read_for;
    if (!figures.can_be_judged || figures.weight == 0) {
        read_for = {};
        states_[rule].resumption = {};
        return RuleStatus::unknown;
    }
    const bool stirs = has_resumed(rule, figures);
    if (figures.all_read && !is_added_tick_) read_for += tick_;
    if (read_for < rules_[rule].window) return RuleStatus::unknown;
    if (figures.measured >= figures.threshold) return figures.all_read ? RuleStatus::fine : RuleStatus::unknown;
    if (figures.doubted >= figures.threshold) return RuleStatus::unknown;
    if (!figures.all_read || is_added_tick_) return RuleStatus::unread;
    return stirs ? RuleStatus::stirring : RuleStatus::low;
}

void JobWatch::judge_until(const PolicyJob& job, const std::vector<HeldNode>& nodes, const ReadSeries& read,
                           WallTime until, const TakeTick& take) {
    const Grid grid{*judged_until_, until, tick_, 1};
    std::int64_t gpus = 0;
    for (const HeldNode& node : nodes) gpus += std::ssize(node.gpus);
    Figures blank;
    blank.can_be_judged = is_seen_whole(job, nodes, gpus) && std::all_of(nodes.begin(), nodes.end(), [](auto& node) {
                              return std::ssize(node.gpus) >= node.parts[0]->gpu_count;
                          });
    std::vector figures(rules_.size(), std::vector(grid.cells(), blank));
    std::vector<bool> suspended(grid.cells());
    std::vector<double> levels(grid.cells(), 1);
    for (const HeldNode& node : nodes) {
        const NodeReadings readings{node, read(node), grid};
        for (std::size_t i = 0; i < grid.cells(); ++i) {
            suspended[i] = suspended[i] || readings.was_suspended(i);
            levels[i] = std::min(levels[i], readings.level(i));
        }
        for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
            for (const MemberReadings& member : readings.members(rules_[rule], states_[rule].stuck))
                add_member(rule, member, readings, figures[rule]);
            const bool is_about_cpus = rules_[rule].criterion == Criterion::cpu_use;
            for (std::size_t i = 0; i < grid.cells(); ++i) {
                figures[rule][i].all_read &= readings.was_heard(i);
                figures[rule][i].can_be_judged &= !is_about_cpus || !readings.gpus_were_busy(i);
            }
        }
    }
    for (std::size_t i = 0; i < grid.cells(); ++i) {
        const WallTime end = *judged_until_ += tick_;
        if (!suspended[i]) count_tick(levels[i]);
        for (std::size_t rule = 0; rule < rules_.size(); ++rule)
            take(rule, tick_of(job, rule, end, suspended[i] ? nullptr : &figures[rule][i], gpus));
    }
}

// A slowed job's idle phases last longer too. So as many ticks as we can have added count towards no warm-up or grace.
void JobWatch::count_tick(double level) {
    // Slowing moves the edges of its phases against the ticks, which can cost it one.
    if (level < 1 && !std::exchange(was_lowered_, true)) ticks_owed_ += 1;
    ticks_owed_ += 1 - level;
    is_added_tick_ = ticks_owed_ > 0;
    if (is_added_tick_) {
        ticks_owed_ -= 1;
    } else {
        run_for_ += tick_;
    }
}

Tick JobWatch::tick_of(const PolicyJob& job, std::size_t rule, WallTime end, const Figures* figures,
                       std::int64_t gpus) {
    if (figures == nullptr) return {end, NAN, NAN, -1, RuleStatus::suspended};
    const PolicyRule& terms = rules_[rule];
    Tick tick{end, static_cast<float>(figures->measured / figures->weight),
              static_cast<float>(figures->threshold / figures->weight), figures->member, status_of(rule, *figures)};
    if (run_for_ < std::max<Duration>(terms.warmup, job.unjudged) || end < terms.starts || gpus < terms.min_gpus ||
        job.is_exempt_at(end))
        tick.status = RuleStatus::exempt;
    return tick;
}

}  // namespace sjoule
