#include "programs/spank/client_hooks.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "core/model/tag.hpp"
#include "core/system/file.hpp"
#include "programs/spank/inheritance.hpp"
#include "programs/spank/report_process.hpp"

namespace sjoule::spank {
namespace {

// The allocation has been given back by now, so this is the user's time and not the job's.
constexpr Duration longest_wait = 3s;

std::string variable(const std::string& name) { return environment(name.c_str()).value_or(""); }

std::optional<RawJobId> current_job() { return parse_integer<RawJobId>(variable("SLURM_JOB_ID")); }

// Slurm takes any beginning of an option's name that is no other's, down to `shortest`.
bool names_option(std::string_view argument, std::string_view option, std::size_t shortest) {
    const std::string_view name = argument.substr(0, argument.find('='));
    return option.starts_with(name) && name.size() >= std::min(shortest, option.size());
}

bool was_given(std::string_view option, std::size_t shortest = std::string_view::npos) {
    const std::string command_line = read_file("/proc/self/cmdline").value_or("");
    return std::ranges::any_of(split(command_line, '\0'),
                               [&](std::string_view argument) { return names_option(argument, option, shortest); });
}

// Short options that take no value may stand before the t.
bool names_time_limit(std::string_view argument) {
    const auto letter = argument.find_first_not_of("EHlOQsuvXZ", 1);
    return names_option(argument, "--time", 6) ||
           (argument.starts_with('-') && letter != std::string_view::npos && argument[letter] == 't');
}

void set_or_unset(const char* name, const std::string& value) {
    if (value.empty()) {
        unsetenv(name);
    } else {
        setenv(name, value.c_str(), 1);
    }
}

// The batch step does the same for sbatch, which needs these variables to reach it.
void keep_requests_from_the_shell(spank_t spank) {
    for (const std::string_view option : {report_name, counters_name, save_name}) {
        spank_job_control_unsetenv(spank, node_variable(option).c_str());
        unsetenv(node_variable(option).c_str());
        unsetenv(client_variable(option).c_str());
    }
}

void keep_job_name(bool is_step) {
    if (spank_context() == S_CTX_LOCAL && was_given("--jobid") && !is_step) {
        setenv(job_name_variable, "", 1);
    } else if (is_step) {
        // An srun inside a named step has the job's name already.
        setenv(job_name_variable, variable("SLURM_JOB_NAME").c_str(), 0);
    } else {
        unsetenv(job_name_variable);
    }
}

}  // namespace

void ClientHooks::init() {
    job_at_start_ = current_job();
    const bool is_step = spank_context() == S_CTX_LOCAL && job_at_start_;
    // A script removes the job's id to make srun start a new job. Outside a job, a variable is the user's own.
    const bool is_inside_job = job_at_start_ || environment("SLURM_SUBMIT_HOST");
    for (const std::string_view option : {report_name, counters_name, interval_name, delay_name, tag_name, save_name}) {
        // Slurm sets this one again for each option that is given.
        unsetenv(node_variable(option).c_str());
        const bool is_for_steps = option == counters_name || option == interval_name;
        if (is_inside_job && !(is_step && is_for_steps)) unsetenv(client_variable(option).c_str());
    }
    keep_job_name(is_step);
    if (is_step) return;
    unsetenv(counters_variable);
    unsetenv(slowdown_variable);
    unsetenv(has_report_variable);
    // Slurm takes this as if the option had been given, and only one on the command line replaces it.
    if (const std::string tag = variable(tag_variable); !tag.empty())
        setenv(client_variable(tag_name).c_str(), tag.c_str(), 1);
}

void ClientHooks::options_taken(spank_t spank, const Options& options) {
    // For packaging/carbon.lua, to which Slurm does not show a job's deadline.
    if (options.delay_seconds)
        spank_job_control_setenv(spank, "SJOULE_DELAY", std::to_string(*options.delay_seconds).c_str(), 1);
    if (!options.tag.empty()) spank_job_control_setenv(spank, tag_variable, options.tag.c_str(), 1);
    if (was_given("--deadline", 5)) spank_job_control_setenv(spank, "SJOULE_DEADLINE", "1", 1);
    unsetenv(no_helper_variable);
    if (was_given("--wait-for-children", 8) &&
        (!options.counters.value_or("").empty() || environment(counters_variable))) {
        setenv(no_helper_variable, "1", 1);
        slurm_info("sjoule: a step with --wait-for-children cannot have counters, and runs without them");
    }
    if (spank_context() != S_CTX_ALLOCATOR) return;
    set_or_unset(has_report_variable, options.report_was_asked_for() && !options.report_formats.empty() ? "1" : "");
    set_or_unset(counters_variable, options.counters.value_or(""));
    const auto slowdown = options.slowdown_basis_points;
    set_or_unset(slowdown_variable, slowdown ? std::to_string(*slowdown) : "");
    if (std::string_view{program_invocation_short_name}.starts_with("salloc")) keep_requests_from_the_shell(spank);
}

void ClientHooks::step_is_ready(spank_t spank) const {
    const std::string command_line = read_file("/proc/self/cmdline").value_or("");
    auto arguments = split(command_line, '\0');
    if (!arguments.empty() && arguments.back().empty()) arguments.pop_back();
    // The program's own arguments are not srun's.
    int count = 0;
    char** program = nullptr;
    if (spank_get_item(spank, S_JOB_ARGV, &count, &program) == ESPANK_SUCCESS && count < std::ssize(arguments))
        arguments.resize(arguments.size() - static_cast<std::size_t>(count));
    const bool sets_frequency = std::ranges::any_of(arguments, [](std::string_view argument) {
        return names_option(argument, "--cpu-freq", 7) || names_option(argument, "--gpu-freq", 7);
    });
    set_or_unset(sets_frequency_variable, sets_frequency ? "1" : "");
    // The limit of an srun that made its job is the job's.
    const bool is_step = job_at_start_ || was_given("--jobid");
    const bool has_limit = environment("SLURM_TIMELIMIT") || std::ranges::any_of(arguments, names_time_limit);
    set_or_unset(step_time_limit_variable, is_step && has_limit ? "1" : "");
}

void ClientHooks::exit(const Options& options) const {
    const auto job = current_job();
    if (options.report_formats.empty() || !job) return;
    const bool is_srun = spank_context() == S_CTX_LOCAL;
    // srun cannot make an allocation from inside one, though it may move to another component of it.
    if (job == job_at_start_ || (is_srun && (job_at_start_ || was_given("--jobid")))) {
        if (is_srun && !environment(has_report_variable) && was_given("--energy-report")) {
            slurm_info(
                "sjoule: --energy-report belongs on the job's sbatch or salloc. For its figures, this step's "
                "included, run: sjoule report %u",
                *job);
        } else if (is_srun && !environment(counters_variable) && !options.counters.value_or("").empty()) {
            slurm_info("sjoule: for this step's counters, run: sjoule report %u", *job);
        }
        return;
    }
    ReportRequest request;
    request.raw_id = *job;
    request.components = components_of(*job, variable);
    request.wait = longest_wait;
    request.by_salloc = !is_srun;
    run_report(options, request);
}

}  // namespace sjoule::spank
