#pragma once

#include "site/plan/idle_estimate.hpp"

namespace sjoule {

// One thing that a site can do. Every amount is for a year.
struct Lever {
    std::string id;  // "idle-gpus", "over-sized-requests", "failed-jobs", "power-down", "energy-save", "carbon-delay".
    std::string title;
    std::string text;  // Whole sentences on what was found and what to do.
    // The computers' energy that is no longer drawn, without cooling. All are empty if the records cannot tell.
    Real kwh;
    Real low_kwh;
    Real high_kwh;
    Real cost;          // As for a job, without cooling.
    Real carbon_grams;  // As for a job, with the PUE.
    // Capacity that other jobs could use. It is not energy that is saved.
    Real freed_core_hours;
    Real freed_gpu_hours;
    std::vector<std::string> assumptions;
    std::string command;  // The next one to run. It is empty if the records are too poor for any.
    // The part of `kwh` that is saved even if no node is ever powered down.
    Real kwh_with_nodes_up{};
    Real low_carbon_grams{};
    Real high_carbon_grams{};
};

struct SavingsPlan {
    std::vector<Lever> levers;  // By kWh, with the unknown last. No joule is in two of them, so they may be added.
    std::vector<std::string> notes;
};

struct PlanInputs {
    TimeSpan period;  // It is cut to the time that the records cover. With a ledger, it must not end after now.
    TimeZone zone;
    SiteSettings site;
    ClusterFacts cluster;
    Real idle_joules;             // Of the whole period, as the report gives it: measured, estimated or both.
    Real measured_idle_joules;    // The part of that which is from the ledger.
    double off_node_seconds = 0;  // For which Slurm had nodes powered down already.
    std::string source_options;   // What a command needs to read the same jobs, quoted for a shell: "--sacct year.txt".
    std::function<void(double)> on_progress{};  // May be empty. It is told the share of the work that is done.
    bool has_policy_rules = false;              // The hub has some, so `sjoule policy replay` needs no file.
    // These are apart from `source_options`, since `sjoule simulate` refuses jobs for which it has no intensities.
    std::string period_options{};  // "--since 2026"
    std::string grid_options{};    // "--intensity grid.csv"
};

SavingsPlan plan_savings(const JobSource& source, const PlanInputs& inputs);

}  // namespace sjoule
