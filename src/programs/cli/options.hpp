#pragma once

#include <memory>

#include "api/client/accounting.hpp"
#include "core/system/guarded_main.hpp"
#include "jobs/totals/history_query.hpp"
#include "output/terminal/output.hpp"
#include "programs/cli/command_line.hpp"

// The options that several commands share.
namespace sjoule {

constexpr int largest_count = 1'000'000'000;

// Which jobs, as the options say it.
struct Selection {
    DumpChoice dump;
    std::vector<std::string> jobs;
    std::vector<std::string> users;
    std::vector<std::string> accounts;
    std::vector<std::string> partitions;
    std::vector<std::string> states;
    std::vector<std::string> below;
    std::vector<std::string> at_least;
    std::string name;
    std::string tag;
    std::vector<std::string> nodes;
    std::string since;
    std::string until;
    bool all_users = false;
};

void add_output_options(CommandLine line, OutputChoice& choice,
                        const CommandLine::Choices& formats = {"text", "json", "csv"},
                        const std::string& format_help = "text by default",
                        const std::string& file_help = "Write to this file, not to standard output");
void add_period(CommandLine line, std::string& since, std::string& until, const std::string& usual_start);
void add_attempt(CommandLine line, std::optional<int>& attempt);
Option add_job(CommandLine line, std::string& job, const std::string& help);
// These two return the option that names the file.
Option add_source(CommandLine line, SourceChoice& source, const std::string& region_help);
Option add_dump_options(CommandLine line, DumpChoice& dump, const std::string& names = "--sacct");
void add_dump_with_source(CommandLine line, DumpChoice& dump);
void add_price(CommandLine line, std::optional<double>& price_per_kwh);
void add_selection(CommandLine line, Selection& selection, const std::string& usual_start);
// For the commands on runs, which must not lose some of a run's jobs to a filter.
void add_run_selection(CommandLine line, Selection& selection);

// It gives the exit status, which is a failure if there is a problem.
int show_findings(const Output& output, const Findings& findings);

// An error from these is a wrong call.
Result<JobId> job_id_in(const std::string& text);
Result<HistoryQuery> query_of(const Selection& selection);
// Unless others are asked for, it is about the user's own runs.
Result<HistoryQuery> query_of_runs(const Selection& selection);

// Runs `body` with the user's settings, after -M and the dump's options have changed them.
int with_settings(const std::string& cluster, DumpChoice* dump, const std::function<int(const Settings&)>& body);

// The usual action of a command. If the command can read a dump, `dump` points to that member of `call`.
template <class Call>
Action action_of(CommandLine line, const std::shared_ptr<Call>& call, int (*run)(const Call&, const Settings&),
                 DumpChoice* dump = nullptr) {
    return [=] {
        return with_settings(line.shared().cluster, dump,
                             [&](const Settings& settings) { return run(*call, settings); });
    };
}

}  // namespace sjoule
