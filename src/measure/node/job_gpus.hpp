#pragma once

#include "core/model/hook_event.hpp"
#include "measure/node/gpu_identity.hpp"
#include "measure/node/job_recorder.hpp"
#include "measure/node/slurm_gpus.hpp"

namespace sjoule {

// Gathers what is known of one Slurm job's GPUs, and has its recorder hold those that are decided on.
class JobGpus {
public:
    JobGpus(JobRecorder& recorder, const Discovery& found, const HookEvent& prolog, const std::string& gres_conf);

    void note_denied_devices(const std::string& devices);
    void note_use(std::size_t gpu) { evidence_.used.insert(gpu); }
    // After a restart: those that it had.
    void note_earlier(const std::vector<GpuUsage>& gpus);
    [[nodiscard]] const GpuEvidence& evidence() const { return evidence_; }
    [[nodiscard]] const GpuAllocation& allocation() const { return allocation_; }

    // If they are not those that it held, what it was charged for those is withdrawn.
    void hold(const Result<GpuSet>& verdict);
    void set_shards(int shards);
    // Why it holds none; empty if it does.
    [[nodiscard]] const std::string& fault() const { return fault_; }

private:
    void hold_shares();

    JobRecorder& recorder_;
    const Discovery& found_;
    GpuAllocation allocation_;
    std::vector<std::size_t> by_number_;  // In the order of the allocation.
    GpuEvidence evidence_;
    int shards_ = 0;
    std::string fault_;
};

}  // namespace sjoule
