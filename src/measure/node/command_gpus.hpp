#pragma once

#include <set>

#include "measure/node/sampler.hpp"

namespace sjoule {

// Decides which GPUs are a command's: inside a Slurm job that job's, else those its processes use.
class CommandGpus {
public:
    CommandGpus(Sampler& sampler, JobRecorder& job, const Settings& settings, bool claim_all);

    // Sets its shares for the time since the last call.
    void update(const std::set<int>& own_pids);

private:
    [[nodiscard]] std::optional<std::vector<int>> pids_on(std::size_t gpu) const;
    void hold_jobs_gpus(const Settings& settings);

    Sampler& sampler_;
    JobRecorder& job_;
    bool by_process_ = false;
    bool noted_stranger_ = false;
    std::map<std::size_t, double> last_share_;
    std::map<std::size_t, std::set<int>> pids_at_start_;
};

}  // namespace sjoule
