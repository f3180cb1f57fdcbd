#pragma once

#include <optional>
#include <string_view>

namespace sjoule {

struct PowerRange {
    double idle_watts = 0;
    double peak_watts = 0;
};

// A board's typical power, by a name such as "NVIDIA A100-SXM4-80GB" or Slurm's "a100", and by its limit if known.
PowerRange typical_gpu_power(std::string_view name, std::optional<double> limit_watts);

// The site's figures where it has set them, and never idle above peak.
PowerRange power_range_from(std::optional<double> idle_watts, std::optional<double> peak_watts, PowerRange typical);

}  // namespace sjoule
