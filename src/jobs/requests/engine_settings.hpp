#pragma once

#include "jobs/requests/sizing.hpp"

// Suggested requests as a workflow engine's own settings.
namespace sjoule {

struct RuleSuggestion {
    std::string rule;  // As in WorkflowLabels, or as a Nextflow trace has it. It is a user's text.
    Suggestion suggested;
    Count group_size{};  // Set if that many of its jobs are to be submitted together.
};

// `run` names the run in a comment, and is a user's text too.
std::string snakemake_profile(const std::vector<RuleSuggestion>& rules, std::string_view run);
std::string nextflow_config(const std::vector<RuleSuggestion>& rules, std::string_view run);

}  // namespace sjoule
