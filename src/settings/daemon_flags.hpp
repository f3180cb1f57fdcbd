#pragma once

#include "core/model/job_id.hpp"
#include "settings/settings.hpp"

namespace sjoule {

// `DAEMON NAME FILE`, in place of serving.
struct FileCommand {
    std::string name;
    std::string purpose;
    Result<> (*run)(const Settings&, const std::string& file);
};

// `DAEMON --restore [JOBID]`. It gets only the run folder from the settings, so it works when they are invalid.
using RestoreCommand = Result<> (*)(const std::string& run_dir, std::optional<RawJobId> job, bool steps_may_run);

// The command line that both daemons have: loads the settings and calls `serve`, or `check` alone. Its exit status.
int run_daemon(int argc, char** argv, const std::string& name, const std::string& purpose,
               Result<> (*serve)(const Settings&), Result<> (*check)(const Settings&) = nullptr,
               const std::vector<FileCommand>& commands = {}, RestoreCommand restore = nullptr);

}  // namespace sjoule
