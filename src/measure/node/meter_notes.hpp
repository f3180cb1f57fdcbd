#pragma once

#include "core/model/usage.hpp"
#include "measure/ledger/ledger.hpp"
#include "measure/sensors/meter.hpp"

namespace sjoule {

// Lists the sources of a job's energy so far, and says where one failed or a model stood in.
void credit_meters(const JobAccount& account, const Discovery& found, NodeUsage& usage);

}  // namespace sjoule
