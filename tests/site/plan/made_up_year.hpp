#pragma once

#include <functional>
#include <map>

#include "core/model/intensity.hpp"
#include "site/plan/made_up_cluster.hpp"

// A seeded year of jobs with known waste, as sacct would print it, and what removing that waste would save.
namespace sjoule::test {

constexpr WallTime made_up_new_year = from_unix_seconds(1'735'689'600);  // 2025-01-01

struct MadeUpTruth {
    std::map<std::string, double> kwh;  // By the id of the lever. Each is on top of power-down and of those before it.
    double joint_kwh = 0;
    double delay_grams = 0;
    double idle_kwh = 0;
    double all_kwh = 0;
};

// Of about 30 nodes each.
std::vector<MadeUpSite> made_up_sites();

class MadeUpYear {
public:
    MadeUpYear(MadeUpSite site, std::uint64_t seed);

    // What `sacct -a -P -S -E` prints for these days of the year, a job at a time. Gives the number of jobs.
    std::int64_t write_dump(const std::function<void(std::string_view)>& write, int first_day = 0,
                            int days = 365) const;
    [[nodiscard]] IntensitySlots intensities() const;
    // It runs the year again for each change.
    [[nodiscard]] MadeUpTruth truth() const;

private:
    MadeUpSite site_;
    std::uint64_t seed_;
    std::vector<MadeUpJob> jobs_;
    std::vector<double> grid_;
};

}  // namespace sjoule::test
