#pragma once

#include <string>

namespace sjoule {

// agent.run_dir, from settings files that need not be valid: each is read up to its first error of syntax.
std::string salvage_run_dir();

}  // namespace sjoule
