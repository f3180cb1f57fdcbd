#pragma once

#include "api/server/query_service.hpp"
#include "core/system/periodic.hpp"
#include "policy/records/active_policy.hpp"

namespace sjoule {

// Mails each user what `sjoule advise` says of their last week, if the site wants that and there is anything to say.
class WeeklyAdvice {
public:
    WeeklyAdvice(const Settings& settings, const ActivePolicy& rules, QueryService& queries, WriteQueue& writer);
    WeeklyAdvice(const WeeklyAdvice&) = delete;
    WeeklyAdvice& operator=(const WeeklyAdvice&) = delete;
    ~WeeklyAdvice() { stopping_ = true; }

private:
    void serve();

    const Settings& settings_;
    const ActivePolicy& rules_;
    QueryService& queries_;
    WriteQueue& writer_;
    std::atomic<bool> stopping_ = false;
    Periodic rounds_;
};

}  // namespace sjoule
