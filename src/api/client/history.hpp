#pragma once

#include <memory>

#include "api/client/find_job.hpp"
#include "core/system/ordered_text.hpp"
#include "jobs/merge/dump_source.hpp"
#include "jobs/merge/workflow_answers.hpp"
#include "output/terminal/progress.hpp"
#include "output/text/table.hpp"

namespace sjoule {

struct SiteQuestion;
struct SiteReport;

// How much of each job a command needs. Less is quicker to read. `csv_rows` are whole jobs whose advice may lack its
// text.
enum class Detail : std::uint8_t { totals, names, csv_rows, whole_jobs };

// Answers questions about many jobs from a dump if one is named, else from the hub if one is set, else from sacct.
class History {
public:
    // It may narrow `query` to what it has fetched.
    static Result<History> open(const DumpChoice& dump, HistoryQuery query, Detail detail, const Settings& settings);

    [[nodiscard]] Result<JobList> list() const;
    // Gives `take` the text that `write` makes of the jobs, in order and a piece at a time, until `take` fails. Several
    // threads may call `write` at once.
    [[nodiscard]] Result<> each_job(void (*write)(TextBuffer&, const Job&), const TakeText& take) const;
    // In any order. Those from the hub have no handles.
    [[nodiscard]] Result<> each_summary(const VisitSummary& visit) const;
    [[nodiscard]] Result<UsageReport> usage() const;
    [[nodiscard]] Result<ProjectReports> projects() const;
    [[nodiscard]] Result<Table> habits() const;
    // Only for a dump or sacct. It completes the question with what those records lack.
    [[nodiscard]] SiteReport site(SiteQuestion question) const;
    [[nodiscard]] Result<RunList> runs() const;
    // With `may_be_job`, a job's id means that job or array, and not the run that it is in.
    [[nodiscard]] Result<WorkflowReport> run(const std::string& id, bool may_be_job) const;

private:
    History(const Settings& settings, HistoryQuery query) : settings_{&settings}, query_{std::move(query)} {}
    [[nodiscard]] Progress waiting() const;
    [[nodiscard]] Result<std::string> ask(std::string_view route, const HistoryQuery& query) const;
    // The hub's jobs, with their carbon by `grid_`.
    [[nodiscard]] Result<UsageReport> recounted_usage(Groupings by) const;

    const Settings* settings_;
    HistoryQuery query_;
    std::unique_ptr<DumpSource> local_;
    std::optional<GridIntensity> grid_;  // The user's own intensities, in place of the hub's.
    Text only_user_;                     // Set if the local jobs are all one user's.
    std::string whose_;                  // A sentence, if the local jobs are only some of those that the query names.
    std::string what_accounting_lacks_;  // For a user who finds no run or tag in the local jobs.
    bool has_other_projects_ = false;
    std::int64_t skipped_rows_ = 0;
    std::optional<WallTime> read_since_;  // Set if sacct was asked only for the jobs since then.
};

}  // namespace sjoule
