#include <algorithm>

#include "core/model/counters.hpp"
#include "core/model/notes.hpp"
#include "jobs/merge/figures.hpp"
#include "jobs/merge/merge.hpp"

namespace sjoule {
namespace {

// Users name the events, and a report must stay small whatever they name.
constexpr std::size_t most_listed = 256;
constexpr std::size_t most_notes = 5;

template <class Item>
Item* named_in(std::vector<Item>& items, const Item& otherwise) {
    const auto found = std::ranges::find(items, otherwise.name, &Item::name);
    if (found != items.end()) return &*found;
    return items.size() < most_listed ? &items.emplace_back(otherwise) : nullptr;
}

// One step over all of its nodes.
struct CountedStep {
    std::int64_t tasks = 0;
    bool lacks_a_node = false;
    std::vector<EventCount> events;

    [[nodiscard]] const EventCount* find(std::string_view name) const {
        const auto found = std::ranges::find(events, name, &EventCount::name);
        return found != events.end() ? &*found : nullptr;
    }

    [[nodiscard]] Real whole(std::string_view name) const {
        const EventCount* event = find(name);
        if (event == nullptr || event->tasks != tasks || lacks_a_node) return std::nullopt;
        return static_cast<double>(event->total);
    }

    [[nodiscard]] Real flop() const {
        const Real doubles = whole("PAPI_DP_OPS");
        const Real singles = whole("PAPI_SP_OPS");
        if (doubles && singles) return *doubles + *singles;
        return whole("PAPI_FP_OPS");
    }
};

using Steps = std::map<std::string, CountedStep>;

// Amounts add up, rates are means over the whole time measured, and ratios are weighed by CPU time.
class GroupTotals {
public:
    void add(const StepCounters& counters, const StepUsage& step, CounterFigures& figures) {
        if (counters.group.empty() || figures.group.value_or(counters.group) != counters.group) return;
        figures.group = counters.group;
        lower_to(start_, std::optional{step.start});
        raise_to(end_, std::optional{step.until});
        longest_seconds_ = std::max(longest_seconds_, counters.seconds);
        longest_step_ = std::max<Duration>(longest_step_, step.until - step.start);
        for (const GroupMetric& metric : counters.metrics) {
            Sum* sum = named_in(sums_, {metric.name, metric.kind, metric.is_socket_wide});
            if (sum == nullptr) continue;
            double weight = metric.kind == GroupMetric::Kind::amount ? 1 : counters.seconds;
            if (metric.kind == GroupMetric::Kind::ratio) weight *= static_cast<double>(counters.cpus);
            sum->value += metric.value * weight;
            sum->weight += weight;
        }
    }

    void publish(CounterFigures& figures) const {
        for (const Sum& sum : sums_) {
            // A step is a little longer than its measurement, which LIKWID takes a moment to begin.
            const double seconds = longest_seconds_ + to_seconds(*end_ - *start_ - longest_step_);
            const std::array divisors{1.0, seconds, sum.weight};
            if (const double divisor = divisors.at(index_of(sum.kind)); divisor > 1e-6)
                figures.metrics.push_back({sum.name, sum.value / divisor, sum.is_socket_wide});
        }
    }

private:
    struct Sum {
        std::string name;
        GroupMetric::Kind kind;
        bool is_socket_wide;
        double value = 0;
        double weight = 0;
    };

    std::vector<Sum> sums_;
    std::optional<WallTime> start_;
    std::optional<WallTime> end_;
    Duration longest_step_{};
    double longest_seconds_ = 0;
};

void list_events(const Steps& steps, CounterFigures& figures) {
    std::map<std::string, std::int64_t> highest;
    for (const auto& [id, step] : steps) {
        for (const EventCount& event : step.events) {
            EventFigures* all = named_in(figures.events, {event.name, 0, true, false, id});
            if (all == nullptr) continue;
            all->total += std::min(event.total, std::numeric_limits<std::int64_t>::max() - all->total);
            all->complete = all->complete && step.whole(event.name);
            all->multiplexed = all->multiplexed || event.running_share < 0.9999;
            if (event.total < highest[event.name]) continue;
            highest[event.name] = event.total;
            std::tie(all->step, all->tasks, all->least, all->most) = std::tie(id, event.tasks, event.least, event.most);
        }
    }
    // A step that was to count, and has nothing to show.
    if (std::ranges::none_of(steps, [](auto& each) { return each.second.tasks > 0 && each.second.events.empty(); }))
        return;
    for (EventFigures& event : figures.events) event.complete = false;
}

// Over the steps that have both in full.
Real quotient(const Steps& steps, std::string_view above, std::string_view below, double scale = 1) {
    Real top;
    Real bottom;
    for (const auto& [id, step] : steps) {
        if (!step.whole(above) || !step.whole(below)) continue;
        add_known(top, Real{*step.whole(above) * scale});
        add_known(bottom, step.whole(below));
    }
    return ratio(top, bottom);
}

// Against the whole job if all of its steps counted, and otherwise against the srun steps that did.
void derive_flops(const Steps& steps, Job& job) {
    Real of_job;
    Real of_steps;
    double seconds = 0;
    Real joules = 0;
    bool all_counted = true;
    for (const StepFigures& step : job.steps) {
        const auto counted = steps.find(step.id);
        const Real flop = counted != steps.end() ? counted->second.flop() : Real{};
        all_counted = all_counted && (flop || step.id == "extern");
        add_known(of_job, flop);
        if (!flop || !is_numbered_step(step.id)) continue;
        add_known(of_steps, flop);
        seconds += step.elapsed_seconds.value_or(0);
        const EnergyFigures& energy = step.used.energy;
        joules = joules && energy.joules && energy.coverage >= 0.95 ? Real{*joules + *energy.joules} : Real{};
    }
    const Real flop = all_counted ? of_job : of_steps;
    if (!flop || !job.missing.empty()) return;
    if (all_counted) joules = job.used.energy.coverage >= 0.95 ? job.used.energy.joules : Real{};
    job.counters.flops_per_second = ratio(flop, all_counted ? job.elapsed_seconds : seconds);
    if (joules > 0) job.counters.gflop_per_joule = *flop / 1e9 / *joules;
}

void derive(const Steps& steps, Job& job) {
    CounterFigures& figures = job.counters;
    figures.instructions_per_cycle = quotient(steps, "PAPI_TOT_INS", "PAPI_TOT_CYC");
    for (const char* event :
         {"PAPI_L3_TCM", "PAPI_L3_DCM", "PAPI_L2_TCM", "PAPI_L2_DCM", "PAPI_L1_TCM", "PAPI_L1_DCM"}) {
        figures.cache_misses_per_1000_instructions = quotient(steps, event, "PAPI_TOT_INS", 1000);
        if (!figures.cache_misses_per_1000_instructions) continue;
        figures.cache_event = event;
        break;
    }
    derive_flops(steps, job);
}

}  // namespace

void merge_counters(const std::vector<const NodeUsage*>& parts, Job& job) {
    const auto has_counters = [](const NodeUsage* part) {
        return std::ranges::any_of(part->steps, [](const StepUsage& step) { return !step.counters.empty(); });
    };
    if (std::ranges::none_of(parts, has_counters)) return;
    Steps steps;
    GroupTotals group;
    std::vector<Note> problems;
    for (const NodeUsage* part : parts) {
        for (const StepUsage& usage : part->steps) {
            CountedStep& step = steps[usage.id];
            step.lacks_a_node = step.lacks_a_node || usage.counters.empty();
            const StepCounters counters = decode_counters(usage.counters);
            step.tasks += counters.tasks;
            for (const EventCount& event : counters.events) {
                if (EventCount* all = named_in(step.events, {event.name})) all->add_tasks(event);
            }
            group.add(counters, usage, job.counters);
            const bool is_other_group = !counters.group.empty() && job.counters.group != counters.group;
            if (problems.size() < most_notes && (is_other_group || !counters.note.empty()))
                add_note(problems, is_other_group ? notes::other_counter_group(counters.group)
                                                  : notes::counters_problem(counters.note));
        }
    }
    job.notes.insert(job.notes.end(), problems.begin(), problems.end());
    group.publish(job.counters);
    list_events(steps, job.counters);
    if (job.counters.events.empty()) return;
    for (StepFigures& step : job.steps) {
        for (const EventCount& event : steps[step.id].events) step.counters[event.name] = event.total;
    }
    for (EventFigures& event : job.counters.events) event.complete = event.complete && job.missing.empty();
    derive(steps, job);
}

}  // namespace sjoule
