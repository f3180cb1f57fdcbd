#pragma once

#include "jobs/advice/job_advice.hpp"
#include "jobs/merge/attempts.hpp"
#include "settings/settings.hpp"

namespace sjoule {

struct DescribedJob {
    Job job;
    AdviceFacts facts;
};

// One job from the accounting of an attempt, or of one attempt for each of its components. It has no advice yet.
DescribedJob describe_accounted(const std::vector<Attempt>& attempts, const Settings& settings);

}  // namespace sjoule
