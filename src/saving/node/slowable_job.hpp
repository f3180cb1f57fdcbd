#pragma once

#include "measure/node/slurm_node.hpp"
#include "saving/controls/node_controls.hpp"
#include "saving/decision/job_slowing.hpp"

namespace sjoule {

// A running job, as far as slowing it is concerned. The pointers are good until the node's next event.
struct SlowableJob {
    NodeUsage* usage = nullptr;
    LevelTrack* level = nullptr;
    SlowdownRequest request;
    MonoTime start;
    EnergySoFar energy;
    bool is_suspended = false;        // Another job may then have its cores.
    bool must_not_open_gpus = false;  // The site's Epilog may be resetting one.
    // Its whole GPUs, or its whole sockets if it has no GPU. If it has neither, the obstacle says why.
    HeldDevices devices;
    std::optional<Note> obstacle;
};

// Jobs whose work has ended are left out.
std::vector<SlowableJob> slowable_jobs(const SlurmNode& node, const Sampler& sampler);

}  // namespace sjoule
