#pragma once

#include "jobs/timeline/load.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

// A few jobs in full, and more as a line each.
std::string render_loads(const std::vector<JobLoad>& jobs, TextStyle style);

// A row for each node, followed by one for each of its GPUs.
Table load_table(const std::vector<JobLoad>& jobs);

// At most that many, in order: those that are silent or have an idle GPU, then those with the quietest CPUs.
std::vector<const NodeLoad*> nodes_to_show(const JobLoad& load, std::size_t most);

// "185 W", or "~185 W" for an estimate. Empty is unknown.
std::string format_watts(Real watts, std::optional<Quality> quality);
std::string format_rate(Real bytes_per_second);
// "29.1 of 240 GiB"
std::string format_memory(Count bytes, Count limit_bytes);

}  // namespace sjoule
