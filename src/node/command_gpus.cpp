#include "node/command_gpus.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "system/file.hpp"

namespace sjoule {

CommandGpus::CommandGpus(Sampler& sampler, JobRecorder& job, const Settings& settings, bool claim_all)
    : sampler_{sampler}, job_{job} {
    if (environment("SLURM_JOB_ID")) {
        hold_jobs_gpus(settings);
        return;
    }
    const Hardware& hardware = sampler.hardware();
    if (!hardware.found.gpu_fault.empty()) {
        job.usage().notes.push_back("GPU energy is left out: " + hardware.found.gpu_fault + ".");
    }
    by_process_ = !claim_all;
    for (const std::size_t meter : hardware.gpu_meters()) {
        const auto& pids = sampler.gpu_activity(meter).pids;
        if (pids) pids_at_start_[meter] = {pids->begin(), pids->end()};
        if (!pids && by_process_) {
            job.usage().notes.emplace_back("The driver does not say who uses a GPU, so all of them are counted.");
            by_process_ = false;
        }
    }
    if (by_process_) return;
    for (const std::size_t meter : hardware.gpu_meters()) job.hold_gpu(meter, 1, std::nullopt);
}

void CommandGpus::hold_jobs_gpus(const Settings& settings) {
    const auto list = environment("SLURM_STEP_GPUS").value_or(environment("SLURM_JOB_GPUS").value_or(""));
    const auto indices = parse_index_list(list).value_or(std::vector<int>{});
    if (indices.empty()) return;
    const Hardware& hardware = sampler_.hardware();
    // Under ConstrainDevices NVML shows only the job's own GPUs, numbered anew.
    const bool sees_only_its_own = hardware.gpu_meters().size() == indices.size();
    const auto meters =
        sees_only_its_own
            ? hardware.gpu_meters()
            : meters_of_slurm_gpus(hardware, indices, environment("SLURMD_NODENAME").value_or(""),
                                   find_gres_conf(settings.slurm.gres_conf, environment("SLURM_CONF").value_or("")));
    if (!meters) {
        job_.usage().notes.push_back("GPU energy is left out: " + meters.error().message + ".");
        return;
    }
    for (std::size_t i = 0; i < indices.size(); ++i) {
        job_.hold_gpu((*meters)[i], 1, sees_only_its_own ? std::nullopt : std::optional{indices[i]});
    }
}

void CommandGpus::update(const std::set<int>& own_pids) {
    if (!by_process_) return;
    for (const auto& [meter, at_start] : pids_at_start_) {
        const auto pids = sampler_.gpu_activity(meter).pids.value_or(std::vector<int>{});
        double own = 0;
        for (const int pid : pids) {
            own += own_pids.contains(pid) ? 1 : 0;
            if (own_pids.contains(pid) || at_start.contains(pid) || std::exchange(noted_stranger_, true)) continue;
            job_.usage().notes.emplace_back(
                "A process that is not the command's began to use a GPU, and its share is left out. In a container "
                "the command's own look like that: use --all-gpus there.");
        }
        // NVML has no energy by process, so a shared GPU is divided by their number. A process
        // that has left since the last look was there for some of the time.
        const double share = pids.empty() ? 0 : own / static_cast<double>(pids.size());
        const double charged = std::max(share, std::exchange(last_share_[meter], share));
        if (charged > 0 || job_.holding().gpus.contains(meter)) job_.hold_gpu(meter, charged, std::nullopt);
    }
}

}  // namespace sjoule
