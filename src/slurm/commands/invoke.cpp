#include "slurm/commands/invoke.hpp"

#include <fmt/core.h>

#include "core/system/file.hpp"

namespace sjoule {

Command slurm_command(const SlurmSettings& settings, std::vector<std::string> arguments, Duration timeout) {
    if (!settings.bin_dir.empty()) arguments[0] = settings.bin_dir + "/" + arguments[0];
    // Sites set SQUEUE_* and SACCT_* variables that change what is printed, so few are passed on.
    std::vector<std::string> variables{"SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0", "TZ=UTC"};
    for (const char* name :
         {"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_SACK_SOCKET", "SLURM_JWT"}) {
        if (const auto value = environment(name)) variables.push_back(fmt::format("{}={}", name, *value));
    }
    return {std::move(arguments), variables, timeout};
}

}  // namespace sjoule
