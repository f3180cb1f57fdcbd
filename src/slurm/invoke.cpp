#include "slurm/invoke.hpp"

#include <fmt/core.h>

#include "system/command.hpp"
#include "system/file.hpp"

namespace sjoule {

Result<std::string> invoke_slurm(const SlurmSettings& settings, std::vector<std::string> arguments, Duration timeout,
                                 const std::atomic<bool>& abandon) {
    if (!settings.bin_dir.empty()) arguments[0] = settings.bin_dir + "/" + arguments[0];
    // Sites set SQUEUE_* and SACCT_* variables that change what is printed, so few are passed on.
    std::vector<std::string> variables{"SLURM_TIME_FORMAT=%s", "TZ=UTC"};
    for (const char* name : {"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER"}) {
        if (const auto value = environment(name)) variables.push_back(fmt::format("{}={}", name, *value));
    }
    return run_command({std::move(arguments), variables, timeout}, abandon);
}

}  // namespace sjoule
