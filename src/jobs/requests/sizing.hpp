#pragma once

#include <vector>

#include "core/model/for_each.hpp"
#include "core/model/job_summary.hpp"

namespace sjoule {

// What each job of one rule, process or script should ask for. Empty means that the request should stay as it is.
struct Suggestion {
    Count memory_bytes;
    Count time_seconds;
    Count cpus;
    // For a job that failed with the request above.
    Count retry_memory_bytes;
    Count retry_time_seconds;
    std::vector<std::string> notes;  // Whole sentences: why a request stays, or what to check.
};

// These names are published, and travel from the hub.
void visit_fields(Is<Suggestion> auto& suggestion, auto&& field) {
    SJOULE_FIELDS(suggestion, memory_bytes, time_seconds, cpus, retry_memory_bytes, retry_time_seconds, notes);
}

// Sizes one request from the jobs that were run with it.
class RequestSizer {
public:
    void add(const JobSummary& job);
    [[nodiscard]] Suggestion finish() const;
};

}  // namespace sjoule
