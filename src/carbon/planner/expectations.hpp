#pragma once

#include <string>
#include <unordered_map>

#include "carbon/planner/planner.hpp"
#include "core/model/job.hpp"

namespace sjoule {

// What is known of a job before it runs.
struct JobKind {
    std::string_view user;
    std::string_view name;
    Count limit_seconds;
    std::int64_t cpus = 1;
    std::int64_t gpus = 0;
};

// How long a job will run and what it will draw, going by its user's latest jobs of the same name, or else of any.
class Expectations {
public:
    // In the order in which they ended.
    void learn(const JobKind& kind, double seconds, Real joules);

    // From jobs with the same time limit. With none of those it is the limit, and with no limit an hour.
    [[nodiscard]] Duration run(const JobKind& kind) const;
    // For one that has run for a while already.
    [[nodiscard]] Duration rest_of_run(const JobKind& kind, Duration elapsed) const;
    // Of a job that takes that share while it runs. Watts go by GPUs, or by CPUs if it has none.
    [[nodiscard]] ExpectedDemand demand(const JobKind& kind, double share, double watts_if_unknown) const;

private:
    // By time, so that a run of ten hours outweighs ten false starts.
    struct RecentMean {
        double sum = 0;
        double seconds = 0;
        double jobs = 0;

        [[nodiscard]] double value() const { return sum / seconds; }
    };
    using Means = std::unordered_map<std::string, RecentMean>;

    static void add(Means& means, const JobKind& kind, std::int64_t variety, double value, double seconds);
    static const RecentMean* find(const Means& means, const JobKind& kind, std::int64_t variety);

    Means seconds_;
    Means watts_;
};

}  // namespace sjoule
