#pragma once

#include <string>
#include <vector>

#include "core/model/job_id.hpp"
#include "settings/settings.hpp"

// What each command was asked for, and the function that does it and gives the exit status.
namespace sjoule {

struct OutputChoice {
    std::string format = "text";
    std::string file;
};

// In place of the settings' source of intensities.
struct SourceChoice {
    std::string provider;
    std::string region;
    std::string intensity;  // A file, or a number.
};

// Slurm's accounting, where a command reads that.
struct DumpChoice {
    std::string file;  // Empty to ask sacct.
    std::string delimiter;
    std::vector<std::string> columns;
    std::string cluster;
    SourceChoice source{};
};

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
    std::string since;
    std::string until;
    bool all_users = false;
};

struct RunCall {
    OutputChoice output;
    bool all_gpus = false;
    bool series = false;
    std::string counters;
    std::vector<std::string> command;
};

struct ReportCall {
    OutputChoice output;
    std::string job;
    std::optional<int> attempt;
    bool series = false;
    DumpChoice dump;
    // From the plugin.
    std::vector<std::string> formats_at_job_end;
    std::optional<int> awaited_fd;  // The plugin waits until this is closed.
    std::string job_folder = ".";
    std::vector<RawJobId> components;
    std::optional<RawJobId> array;
    bool by_salloc = false;        // Then no step's end is the job's.
    bool by_site_default = false;  // The job did not ask.
};

struct LoadCall {
    OutputChoice output;
    std::string job;
    bool watch = false;
    int interval_seconds = 5;
};

struct GraphCall {
    OutputChoice output{"", ""};  // With no format, the file's name decides.
    std::string job;
    std::optional<int> attempt;
};

struct WebCall {
    OutputChoice output;
    std::string job;
};

struct JobsCall {
    OutputChoice output;
    Selection selection;
    std::string sort = "time";
    std::optional<std::size_t> limit;
    bool tasks = false;
    bool arrays = false;
};

struct UsageCall {
    OutputChoice output;
    Selection selection;
    std::string by = "account";
    std::optional<double> price_per_kwh;
};

struct AdviseCall {
    OutputChoice output;
    Selection selection;
};

struct ImportCall {
    OutputChoice output;
    DumpChoice dump;
    std::string since;
    std::string until;
};

struct NodesCall {
    OutputChoice output;
    std::string since;
    std::string until;
};

struct PolicyCall {
    OutputChoice output;
    std::string verb;
    std::string job;
    std::string user;
    std::string since;
    std::string until;
    std::optional<std::size_t> limit;
    std::string message;
    std::string length;
    std::string rules_file;
    std::string rule;
    std::string thresholds;
    bool totals = false;
};

struct WhenCall {
    OutputChoice output;
    SourceChoice source;
    std::string time;
    std::string delay = "24h";
    std::string now;
};

struct SimulateCall {
    OutputChoice output;
    SourceChoice source;
    Selection selection;
    std::string swf;
    std::string unit = "CPU";
    std::optional<std::int64_t> size;
    std::string load;
    std::optional<double> idle_watts;
    std::string start;
    std::string delay = "24h";
    std::string flexible;
    std::string forecast_error;
    std::uint64_t seed = 1;
};

struct DoctorCall {
    OutputChoice output;
};

int run_command(const RunCall& call, const Settings& settings);
int report_command(const ReportCall& call, const Settings& settings);
int load_command(const LoadCall& call, const Settings& settings);
int graph_command(const GraphCall& call, const Settings& settings);
int web_command(const WebCall& call, const Settings& settings);
int jobs_command(const JobsCall& call, const Settings& settings);
int usage_command(const UsageCall& call, const Settings& settings);
int advise_command(const AdviseCall& call, const Settings& settings);
int import_command(const ImportCall& call, const Settings& settings);
int nodes_command(const NodesCall& call, const Settings& settings);
int policy_command(const PolicyCall& call, const Settings& settings);
int when_command(const WhenCall& call, const Settings& settings);
int simulate_command(const SimulateCall& call, const Settings& settings);
// Bad settings are one more problem for it to report.
int doctor_command(const DoctorCall& call, const Result<Settings>& settings);

}  // namespace sjoule
