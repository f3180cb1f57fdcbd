#pragma once

#include <span>

namespace sjoule {

// The process that CounterChannel::start_helper() starts. The arguments are those after counter_helper_flag.
int run_counter_helper(std::span<char* const> arguments);

}  // namespace sjoule
