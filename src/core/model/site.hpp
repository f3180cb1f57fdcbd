#pragma once

#include <memory>
#include <optional>
#include <string>

namespace sjoule {

class Tariff;

// What totals and reports need to know of the site.
struct SiteSettings {
    std::string name;
    std::optional<double> price_per_kwh;
    std::string currency;
    double gpu_threshold_watts = 100;
    double pue = 1;
    std::optional<double> embodied_grams_per_cpu_hour{};
    std::optional<double> embodied_grams_per_gpu_hour{};
    std::shared_ptr<const Tariff> tariff{};  // Set if the price varies by time.

    [[nodiscard]] std::optional<double> embodied_grams(std::optional<double> cpu_hours,
                                                       std::optional<double> gpu_hours) const {
        if (!cpu_hours || (!embodied_grams_per_cpu_hour && !embodied_grams_per_gpu_hour)) return std::nullopt;
        return *cpu_hours * embodied_grams_per_cpu_hour.value_or(0) +
               gpu_hours.value_or(0) * embodied_grams_per_gpu_hour.value_or(0);
    }
};

// How Slurm's energy is read, and what stands in for it.
struct AccountingSettings {
    std::string scope = "unknown";
    double idle_watts_per_cpu = 1.8;
    double busy_watts_per_cpu = 6;
    bool watts_are_per_core = true;  // The defaults are. A site's own figures are for whatever Slurm calls a CPU.
    int catch_up_days = 30;
    bool catch_up = true;
    bool write_energy = false;
};

}  // namespace sjoule
