#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/result.hpp"

namespace sjoule {

// The value of --energy-counters.
struct CounterRequest {
    enum class Tool : std::uint8_t { none, papi, likwid };

    Tool tool = Tool::none;
    std::vector<std::string> names;  // PAPI's events, with none for the usual set; or LIKWID's one group.
};

// A name that passes has no character that means anything in a path or to a shell.
Result<CounterRequest> parse_counter_request(std::string_view text);

// The kernel's clocks count nanoseconds.
bool is_clock_event(std::string_view name);

// One event, over the tasks that counted it.
struct EventCount {
    std::string name;
    std::int64_t tasks = 0;
    std::int64_t total = 0;
    std::int64_t least = 0;
    std::int64_t most = 0;
    double running_share = 1;  // The least of its time that any task had it on the hardware.

    void add_tasks(const EventCount& others);
    bool operator==(const EventCount&) const = default;
};

// One metric of a LIKWID group, over the CPUs that were measured together.
struct GroupMetric {
    enum class Kind : std::uint8_t { amount = 0, rate = 1, ratio = 2 };

    std::string name;
    Kind kind = Kind::amount;
    bool is_socket_wide = false;
    double value = 0;

    bool operator==(const GroupMetric&) const = default;
};

// What was counted for one step on one node.
struct StepCounters {
    std::int64_t tasks = 0;
    std::vector<EventCount> events;
    std::string group;
    std::int64_t cpus = 0;
    double seconds = 0;
    std::vector<GroupMetric> metrics;
    std::string note;  // What could not be had, and why.

    bool operator==(const StepCounters&) const = default;
};

constexpr std::size_t largest_step_counters = 16384;

// The text is stored. It comes from a process of the job's user, so whatever is unsound in it is passed over.
std::string encode_counters(const StepCounters& counters);
StepCounters decode_counters(std::string_view text);

}  // namespace sjoule
