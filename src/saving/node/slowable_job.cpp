#include "saving/node/slowable_job.hpp"

#include "core/model/notes.hpp"

namespace sjoule {
namespace {

bool any_other(const std::vector<JobOnNode>& all, const JobOnNode& job, const auto& has_it) {
    return std::ranges::any_of(
        all, [&](const JobOnNode& other) { return &other != &job && has_it(other.recorder->holding()); });
}

// A board that another job might be using is not ours to slow, so any doubt about who has which gives none.
std::vector<GpuDevice> whole_gpus_of(const JobOnNode& job, const std::vector<JobOnNode>& all,
                                     const Hardware& hardware) {
    const Holding& holding = job.recorder->holding();
    if (job.shards > 0 || std::ssize(job.gpus) != job.recorder->usage().gpu_count) return {};
    std::vector<GpuDevice> gpus;
    for (const std::size_t index : job.gpus) {
        const GpuDevice& gpu = hardware.found.gpus.at(index);
        const std::size_t meter = hardware.meter_of(gpu);
        const auto share = holding.gpus.find(meter);
        if (share == holding.gpus.end() || share->second < 0.999 ||
            any_other(all, job, [&](const Holding& other) { return other.gpus.contains(meter); }))
            return {};
        gpus.push_back(gpu);
    }
    return gpus;
}

std::vector<std::size_t> whole_sockets_of(const JobOnNode& job, const std::vector<JobOnNode>& all,
                                          const Topology& topology) {
    const std::vector<double>& cores = job.recorder->holding().cores_by_socket;
    // Unless Slurm keeps jobs on their cores, a neighbour's processes may run on this job's socket.
    if ((all.size() > 1 && !job.cores_are_confined) ||
        std::ranges::any_of(job.recorder->usage().notes,
                            [](const Note& note) { return note == notes::more_cores_in_slurm; }))
        return {};
    std::vector<std::size_t> sockets;
    for (std::size_t socket = 0; socket < cores.size(); ++socket) {
        const auto has_cores_there = [&](const Holding& other) {
            return socket < other.cores_by_socket.size() && other.cores_by_socket[socket] > 0;
        };
        if (cores[socket] >= topology.cores_by_socket.at(socket) && !any_other(all, job, has_cores_there))
            sockets.push_back(socket);
    }
    return sockets;
}

bool is_only_modelled(const SlowableJob& job, const Hardware& hardware) {
    if (!job.devices.gpus.empty()) return std::ranges::any_of(job.usage->gpus, &GpuUsage::modelled);
    return std::ranges::none_of(hardware.found.meters, [](const auto& meter) {
        return meter->info().part != Part::gpu && meter->info().part != Part::dram && !meter->info().modelled;
    });
}

}  // namespace

std::vector<SlowableJob> slowable_jobs(const SlurmNode& node, const Sampler& sampler) {
    const Hardware& hardware = sampler.hardware();
    const std::vector<JobOnNode> all = node.running_jobs();
    std::vector<SlowableJob> jobs;
    for (const JobOnNode& running : all) {
        if (running.is_winding_down) continue;
        JobRecorder& recorder = *running.recorder;
        NodeUsage& usage = recorder.usage();
        SlowableJob& job = jobs.emplace_back();
        job.usage = &usage;
        job.level = &recorder.level();
        job.request = running.slowdown_request;
        job.start = recorder.lifetime().start;
        job.energy = {recorder.calendar().mono(usage.until), to_joules(usage.energy.total().value_or(Microjoules{})),
                      usage.energy.covered};
        if (usage.gpu_count > 0) {
            job.devices.gpus = whole_gpus_of(running, all, hardware);
        } else {
            job.devices.sockets = whole_sockets_of(running, all, hardware.topology);
        }
        job.is_suspended = recorder.suspended();
        job.must_not_open_gpus = usage.gpu_count > 0 && sampler.meters().gpu_use() != GpuUse::reading;
        if (job.devices.gpus.empty() && job.devices.sockets.empty()) {
            job.obstacle = notes::save_shared_device();
        } else if (is_only_modelled(job, hardware)) {
            job.obstacle = notes::save_no_meter();
        }
    }
    return jobs;
}

}  // namespace sjoule
