#pragma once

#include <string_view>

// What can be done for a job that gives no signal of progress.
namespace sjoule {

// Work that is bound by the clock takes 1 / level times as long, and other work is slowed less.
double ceiling_level(double allowed_slowdown);

// Whether measured curves show that such a ceiling saves energy on the job's whole share of the node. The model is the
// product name that the device reports. docs/saving-results.md has the figures.
bool ceiling_is_known_to_save(std::string_view gpu_or_cpu_model);

}  // namespace sjoule
