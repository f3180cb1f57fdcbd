#pragma once

#include "site/plan/delay_savings.hpp"
#include "site/plan/job_savings.hpp"

// From what was found in the covered time to levers, with their amounts for a year and their words.
namespace sjoule {

struct PlanFindings {
    double covered_seconds = 0;
    std::string why_no_year;   // Whole sentences. If there are any, nothing else is set.
    std::string why_no_nodes;  // If there are any, `power_down` and `delays` are empty.
    JobSavings jobs;
    std::optional<PowerDownFindings> power_down;
    std::optional<DelaySavings> delays;
    bool has_intensities = false;
    bool may_lack_gpus = false;
    bool has_nodes_off = false;   // The site uses Slurm's power saving.
    std::string cluster_options;  // What `sjoule simulate` needs to know of the cluster: "--cpus 6400".
};

// By how much a year can differ from a shorter time, as a factor in either direction.
double error_of_a_sample(double covered_seconds);

// In the order of the ids in savings_plan.hpp.
std::vector<Lever> levers_of(const PlanFindings& findings, const PlanInputs& inputs);

}  // namespace sjoule
