#include "core/model/gpu_types.hpp"

#include <algorithm>
#include <array>

namespace sjoule {
namespace {

struct GpuType {
    std::string_view name_contains;
    PowerRange power;
};

// The peak is the rated power of the usual server board. The first match serves.
constexpr std::array gpu_types{GpuType{"v100", {40, 300}}, GpuType{"a100", {55, 400}}, GpuType{"gh200", {75, 700}},
                               GpuType{"h100", {70, 700}}, GpuType{"h200", {75, 700}}, GpuType{"mi250", {90, 560}},
                               GpuType{"mi210", {43, 300}}};
constexpr double unknown_peak_watts = 250;
constexpr double idle_fraction = 0.12;

}  // namespace

PowerRange typical_gpu_power(std::string_view name, std::optional<double> limit_watts) {
    const auto same_letter = [](char any_case, char lower) {
        return any_case == lower || (any_case >= 'A' && any_case <= 'Z' && any_case - 'A' + 'a' == lower);
    };
    for (const auto& [part, power] : gpu_types) {
        if (std::search(name.begin(), name.end(), part.begin(), part.end(), same_letter) != name.end()) {
            return {power.idle_watts, limit_watts.value_or(power.peak_watts)};
        }
    }
    const double peak = limit_watts.value_or(unknown_peak_watts);
    return {peak * idle_fraction, peak};
}

PowerRange power_range_from(std::optional<double> idle_watts, std::optional<double> peak_watts, PowerRange typical) {
    const double peak = peak_watts.value_or(std::max(typical.peak_watts, idle_watts.value_or(0)));
    return {idle_watts.value_or(std::min(typical.idle_watts, peak)), peak};
}

}  // namespace sjoule
