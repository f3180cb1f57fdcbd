#pragma once

#include "jobs/workflows/workflow_report.hpp"

// Jobs, arrays and runs side by side.
namespace sjoule {

enum class ComparedFigure : std::uint8_t {
    joules,
    elapsed_seconds,
    job_seconds,
    carbon_grams,
    cost,
    joules_per_unit,
    mean_joules,
    mean_seconds
};

constexpr std::array<std::string_view, 8> compared_figure_names{
    "joules", "elapsed_seconds", "job_seconds", "carbon_grams",
    "cost",   "joules_per_unit", "mean_joules", "mean_seconds"};

// The two means are over its repeats. One job or one run is its own only repeat.
Real figure_of(const WorkflowReport& report, ComparedFigure figure);
// The spread that belongs beside that figure, if there are repeats.
std::optional<Scatter> scatter_beside(const WorkflowReport& report, ComparedFigure figure);
// As a share of the first's figure.
Real relative_difference(const WorkflowReport& first, const WorkflowReport& other, ComparedFigure figure);

// Why the figures of the others cannot simply be set against the first's.
std::vector<Advice> comparison_warnings(const std::vector<WorkflowReport>& reports);

}  // namespace sjoule
