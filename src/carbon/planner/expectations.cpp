#include "carbon/planner/expectations.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// About the last hundred count. Of a burst, the last few to end are its longest.
constexpr double weight_of_the_past = 0.99;

std::string key_of(const JobKind& kind, std::int64_t variety, bool with_name) {
    std::string key = std::to_string(variety) + ' ' + std::string{kind.user};
    if (with_name) (key += '\0') += kind.name;
    return key;
}

double units_of(const JobKind& kind) {
    return static_cast<double>(std::max<std::int64_t>(kind.gpus > 0 ? kind.gpus : kind.cpus, 1));
}

}  // namespace

void Expectations::add(Means& means, const JobKind& kind, std::int64_t variety, double value, double seconds) {
    for (const bool with_name : {true, false}) {
        RecentMean& mean = means[key_of(kind, variety, with_name)];
        mean = {mean.sum * weight_of_the_past + value * seconds, mean.seconds * weight_of_the_past + seconds,
                mean.jobs * weight_of_the_past + 1};
    }
}

const Expectations::RecentMean* Expectations::find(const Means& means, const JobKind& kind, std::int64_t variety) {
    for (const bool with_name : {true, false}) {
        const auto found = means.find(key_of(kind, variety, with_name));
        if (found != means.end()) return &found->second;
    }
    return nullptr;
}

void Expectations::learn(const JobKind& kind, double seconds, Real joules) {
    if (seconds <= 0) return;
    add(seconds_, kind, kind.limit_seconds.value_or(0), seconds, seconds);
    if (joules) add(watts_, kind, kind.gpus > 0 ? 1 : 0, *joules / seconds / units_of(kind), seconds);
}

Duration Expectations::run(const JobKind& kind) const {
    const RecentMean* runs = find(seconds_, kind, kind.limit_seconds.value_or(0));
    if (runs == nullptr) return std::chrono::seconds{kind.limit_seconds.value_or(3600)};
    const std::int64_t whole = std::max<std::int64_t>(std::llround(runs->value()), 1);
    return std::chrono::seconds{std::min(whole, kind.limit_seconds.value_or(whole))};
}

Duration Expectations::rest_of_run(const JobKind& kind, Duration elapsed) const {
    const Duration expected = run(kind);
    if (elapsed < expected) return expected - elapsed;
    return kind.limit_seconds ? std::min(elapsed, std::chrono::seconds{*kind.limit_seconds} - elapsed) : elapsed;
}

ExpectedDemand Expectations::demand(const JobKind& kind, double share, double watts_if_unknown) const {
    const RecentMean* runs = find(seconds_, kind, kind.limit_seconds.value_or(0));
    const RecentMean* watts = find(watts_, kind, kind.gpus > 0 ? 1 : 0);
    const double presence = runs == nullptr ? 1 : std::min(runs->seconds / runs->jobs / runs->value(), 1.0);
    return {run(kind), share * presence,
            presence * (watts == nullptr ? watts_if_unknown : watts->value() * units_of(kind))};
}

}  // namespace sjoule
