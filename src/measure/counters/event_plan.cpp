#include "measure/counters/event_plan.hpp"

#include <algorithm>

#include "core/model/text.hpp"
#include "measure/counters/formula.hpp"

namespace sjoule {
namespace {

std::optional<EventCount> count_of(const PlannedEvent& event, const std::vector<NativeCount>& task) {
    std::vector<double> operands;
    double least_share = 1;
    for (const std::size_t native : event.operands) {
        const NativeCount& count = task.at(native);
        // Its exec failed.
        if (count.enabled_nanoseconds == 0) return EventCount{event.name, 1};
        if (count.running_nanoseconds == 0) return std::nullopt;
        const double share = std::min(
            static_cast<double>(count.running_nanoseconds) / static_cast<double>(count.enabled_nanoseconds), 1.0);
        operands.push_back(static_cast<double>(count.value) / share);
        least_share = std::min(least_share, share);
    }
    const double value = evaluate_postfix(event.formula, operands);
    if (!std::isfinite(value)) return std::nullopt;
    // A difference of scaled counts can fall below zero.
    const std::int64_t whole = std::llround(std::clamp(value, 0.0, 9e18));
    return EventCount{event.name, 1, whole, whole, whole, least_share};
}

}  // namespace

StepCounters tally_events(const EventPlan& plan, const std::vector<std::vector<NativeCount>>& tasks) {
    StepCounters counters;
    counters.note = plan.note;
    std::string uncounted;
    for (const PlannedEvent& event : plan.events) {
        EventCount all{event.name};
        for (const auto& task : tasks) {
            if (const auto count = count_of(event, task)) all.add_tasks(*count);
        }
        if (all.tasks > 0) counters.events.push_back(all);
        if (all.tasks == 0) (uncounted += uncounted.empty() ? "" : ", ") += event.name;
    }
    if (!uncounted.empty()) {
        const char* why = tasks.empty() ? ", since its tasks did not wait for the counters' helper."
                                        : ", which never had a turn on the hardware.";
        add_sentence(counters.note, "Not counted in some step: " + uncounted + why);
    }
    return counters;
}

}  // namespace sjoule
