#pragma once

#include "core/model/counters.hpp"
#include "measure/counters/channel.hpp"

namespace sjoule {

// An event as the user named it: a formula, in PAPI's postfix form, over some of a plan's native events.
struct PlannedEvent {
    std::string name;
    std::string formula;
    std::vector<std::size_t> operands;
};

struct EventPlan {
    std::vector<perf_event_attr> natives;
    std::vector<PlannedEvent> events;
    std::string note;
};

// Of those names, or with none of the usual set, the events that PAPI knows and the kernel will count for this user.
EventPlan plan_with_papi(const std::vector<std::string>& names, const std::string& library_path);

// As the kernel gives it.
struct NativeCount {
    std::uint64_t value = 0;
    std::uint64_t enabled_nanoseconds = 0;
    std::uint64_t running_nanoseconds = 0;
};

// By task, and then by native event. A task that lacks an operand is left out of that event.
StepCounters tally_events(const EventPlan& plan, const std::vector<std::vector<NativeCount>>& tasks);

}  // namespace sjoule
