#include "spank/client_hooks.hpp"

#include <algorithm>
#include <cstdlib>

#include "spank/components.hpp"
#include "spank/report_process.hpp"
#include "system/file.hpp"

namespace sjoule::spank {
namespace {

// The allocation has been given back by now, so this is the user's time and not the job's.
constexpr Duration longest_wait = 3s;

std::string variable(const std::string& name) { return environment(name.c_str()).value_or(""); }

std::optional<RawJobId> current_job() { return parse_integer<RawJobId>(variable("SLURM_JOB_ID")); }

// Slurm takes any beginning of an option's name that is no other's, down to `shortest`.
bool was_given(std::string_view option, std::size_t shortest = std::string_view::npos) {
    const std::string command_line = read_file("/proc/self/cmdline").value_or("");
    const auto arguments = split(command_line, '\0');
    return std::any_of(arguments.begin(), arguments.end(), [&](std::string_view argument) {
        const std::string_view name = argument.substr(0, argument.find('='));
        return option.starts_with(name) && name.size() >= std::min(shortest, option.size());
    });
}

}  // namespace

void ClientHooks::init() {
    job_at_start_ = current_job();
    inherited_option_ = environment("SLURM_SPANK__SLURM_SPANK_OPTION_sjoule_energy_report") ||
                        environment("SPANK__SLURM_SPANK_OPTION_sjoule_energy_report");
    // A job that is submitted from inside a flexible one has not asked to wait, nor one from inside a counted one to be
    // counted.
    unsetenv("SLURM_SPANK__SLURM_SPANK_OPTION_sjoule_carbon_delay");
    if (spank_context() != S_CTX_ALLOCATOR) return;
    unsetenv("SLURM_SPANK__SLURM_SPANK_OPTION_sjoule_energy_counters");
    unsetenv("SPANK__SLURM_SPANK_OPTION_sjoule_energy_counters");
}

void ClientHooks::options_taken(spank_t spank, const Options& options) {
    // For packaging/carbon.lua, to which Slurm does not show a job's deadline.
    if (options.delay_seconds)
        spank_job_control_setenv(spank, "SJOULE_DELAY", std::to_string(*options.delay_seconds).c_str(), 1);
    if (was_given("--deadline", 5)) spank_job_control_setenv(spank, "SJOULE_DEADLINE", "1", 1);
    unsetenv(no_helper_variable);
    if (was_given("--wait-for-children", 8) &&
        (!options.counters.value_or("").empty() || environment(counters_variable))) {
        setenv(no_helper_variable, "1", 1);
        slurm_info("sjoule: a step with --wait-for-children cannot have counters, and runs without them");
    }
    if (spank_context() != S_CTX_ALLOCATOR) return;
    if (options.report_was_chosen) {
        setenv(report_variable, options.report_formats.empty() ? "none" : options.report_formats.c_str(), 1);
    } else {
        unsetenv(report_variable);
    }
    if (options.counters.value_or("").empty()) {
        unsetenv(counters_variable);
    } else {
        setenv(counters_variable, options.counters->c_str(), 1);
    }
}

void ClientHooks::exit(const Options& options) const {
    const auto job = current_job();
    if (options.report_formats.empty() || !job) return;
    const bool is_srun = spank_context() == S_CTX_LOCAL;
    // srun cannot make an allocation from inside one, though it may move to another component of it.
    if (job == job_at_start_ || (is_srun && (job_at_start_ || was_given("--jobid")))) {
        if (is_srun && !inherited_option_ && was_given("--energy-report")) {
            slurm_info(
                "sjoule: --energy-report belongs on the job's sbatch or salloc. For its figures, this step's "
                "included, run: sjoule report %u",
                *job);
        } else if (is_srun && !environment(counters_variable) && !options.counters.value_or("").empty()) {
            slurm_info("sjoule: for this step's counters, run: sjoule report %u", *job);
        }
        return;
    }
    run_report(options, {*job, std::nullopt, components_of(*job, variable), "", std::nullopt, longest_wait, !is_srun});
}

}  // namespace sjoule::spank
