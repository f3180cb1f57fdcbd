#pragma once

#include <optional>
#include <string>

namespace sjoule {

// What totals and reports need to know of the site.
struct SiteSettings {
    std::string name;
    std::optional<double> price_per_kwh;
    std::string currency;
    double gpu_threshold_watts = 100;
};

// How Slurm's energy is read, and what stands in for it.
struct AccountingSettings {
    std::string scope = "unknown";
    double idle_watts_per_cpu = 1.8;
    double busy_watts_per_cpu = 6;
    int catch_up_days = 30;
    bool catch_up = true;
};

}  // namespace sjoule
