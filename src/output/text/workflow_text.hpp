#pragma once

#include "core/model/time_zone.hpp"
#include "jobs/workflows/workflow_report.hpp"
#include "output/text/headline.hpp"
#include "output/text/table.hpp"
#include "output/text/text_table.hpp"

// Runs of workflows as text and as tables. The portal's pages are made of the same pieces.
namespace sjoule {

struct TitledColumns {
    std::string title;
    std::vector<TextColumn> columns;
};

// "Run snakemake-4711", "Tag paper". It is printable.
std::string title_of(const Run& run);
// Whose it is, and when it ran.
std::vector<std::string> subtitles_of(const WorkflowReport& report, const TimeZone& zone);
// Its totals, how they are known, and its load.
std::vector<Remark> remarks_on(const WorkflowReport& report);
std::string describe_concurrency(const Concurrency& concurrency);
// Each table has a row for each of the first `most_rows` tasks.
std::vector<TitledColumns> task_tables(const WorkflowReport& report, std::size_t most_rows);
// What its suggestions say, with the tasks that each is about.
std::vector<std::string> suggestion_notes(const WorkflowReport& report);
std::string key_of(const WorkflowReport& report);
// The first column has the ids.
std::vector<TextColumn> run_columns(const RunList& list, const TimeZone& zone);
std::string key_of(const RunList& list);

std::string render_workflow(const WorkflowReport& report, TextStyle style, const TimeZone& zone);
std::string render_run_list(const RunList& list, TextStyle style, const TimeZone& zone);
std::string render_comparison(const std::vector<WorkflowReport>& reports, TextStyle style);

// For CSV: a row for each task, run or compared item.
Table tasks_table(const WorkflowReport& report);
Table runs_table(const RunList& list);
Table comparison_table(const std::vector<WorkflowReport>& reports);

constexpr const char* no_runs_found =
    "No run was found. sjoule knows those of Snakemake, Nextflow and submitit, and jobs that were submitted with "
    "SJOULE_TAG set.";

}  // namespace sjoule
