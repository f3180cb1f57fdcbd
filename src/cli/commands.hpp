#pragma once

#include <string>
#include <vector>

#include "model/job_id.hpp"
#include "settings/settings.hpp"

// What each command was asked for, and the function that does it and gives the exit status.
namespace sjoule {

struct OutputChoice {
    std::string format = "text";
    std::string file;
};

struct RunCall {
    OutputChoice output;
    bool all_gpus = false;
    std::vector<std::string> command;
};

struct ReportCall {
    OutputChoice output;
    std::string job;
    std::optional<int> attempt;
    bool series = false;
    // From the plugin.
    std::vector<std::string> formats_at_job_end;
    std::optional<int> awaited_fd;  // The plugin waits until this is closed.
    std::string job_folder = ".";
    std::vector<RawJobId> components;
    bool by_salloc = false;  // Then no step's end is the job's.
};

struct NodesCall {
    OutputChoice output;
    std::string since;
    std::string until;
};

struct DoctorCall {
    OutputChoice output;
};

int run_command(const RunCall& call, const Settings& settings);
int report_command(const ReportCall& call, const Settings& settings);
int nodes_command(const NodesCall& call, const Settings& settings);
// Bad settings are one more problem for it to report.
int doctor_command(const DoctorCall& call, const Result<Settings>& settings);

}  // namespace sjoule
