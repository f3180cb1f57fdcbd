#pragma once

#include "core/model/job_id.hpp"
#include "programs/spank/slurm_api.hpp"
#include "settings/plugin_options.hpp"

namespace sjoule::spank {

// Inside srun, salloc or sbatch. Of a job's many sruns, only the one that made it reports on it.
class ClientHooks {
public:
    void init();
    static void options_taken(spank_t spank, const Options& options);
    // Only in srun, before it launches the step.
    void step_is_ready(spank_t spank) const;
    void exit(const Options& options) const;

private:
    std::optional<RawJobId> job_at_start_;
};

}  // namespace sjoule::spank
