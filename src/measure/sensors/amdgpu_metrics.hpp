#pragma once

#include <optional>
#include <string_view>

#include "core/model/units.hpp"

namespace sjoule {

// The energy accumulator in an Instinct card's gpu_metrics file, of the revisions 1.1 to 1.9.
std::optional<Microjoules> energy_in_gpu_metrics(std::string_view table);

}  // namespace sjoule
