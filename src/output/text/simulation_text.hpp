#pragma once

#include "carbon/planner/simulation.hpp"
#include "output/text/table.hpp"
#include "output/text/text_page.hpp"

namespace sjoule {

struct SimulationReport {
    Scenario scenario;
    std::string unit;    // "CPU"
    std::string source;  // Of the intensities.
    std::int64_t jobs = 0;
    WallTime first_submit;
    WallTime last_submit;
    Real load;
    std::vector<StrategyOutcome> outcomes{};
    std::vector<std::string> notes{};
    std::optional<std::chrono::seconds> recommended_suspend_time{};
    bool is_dated = true;
};

// A row for each outcome.
Table simulation_table(const SimulationReport& report);
std::string render_simulation(const SimulationReport& report, TextStyle style);

}  // namespace sjoule
