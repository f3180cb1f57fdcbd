#include "jobs/requests/sizing.hpp"

namespace sjoule {

void RequestSizer::add(const JobSummary&) {}

Suggestion RequestSizer::finish() const { return {}; }

}  // namespace sjoule
