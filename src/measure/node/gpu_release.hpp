#pragma once

#include <string>

#include "measure/node/slurm_node.hpp"

namespace sjoule {

// Whether slurm.conf has an Epilog. One that cannot be read may have.
bool site_has_epilog(const std::string& slurm_conf);

// Whether slurmd is running any job's Epilog now.
bool site_epilog_is_running();

// Keeps NVML closed unless a job that holds a GPU is running, and while the site's Epilog of such a job runs.
class GpuRelease {
public:
    // `is_glancing` tells whether NVML is open for a single reading outside the sampler.
    GpuRelease(Sampler& sampler, const SlurmNode& node, std::function<bool()> epilog_is_running,
               std::function<bool()> is_glancing)
        : sampler_{sampler},
          node_{node},
          epilog_is_running_{std::move(epilog_is_running)},
          is_glancing_{std::move(is_glancing)} {}

    // Slurm runs the site's Epilog as soon as the plugin's hook returns.
    void expect_epilog(MonoTime now);
    // After every event, and at next_due().
    void attend(MonoTime now);
    [[nodiscard]] MonoTime next_due() const { return next_due_; }

    // NVML is to be closed, and is not yet.
    [[nodiscard]] bool is_closing() const;

private:
    struct Epilog {
        MonoTime expected_at;
        MonoTime seen_at;
        MonoTime next_look;
    };

    bool waits_for_epilog(MonoTime now);

    Sampler& sampler_;
    const SlurmNode& node_;
    std::function<bool()> epilog_is_running_;
    std::function<bool()> is_glancing_;
    std::optional<Epilog> epilog_;
    MonoTime closing_since_;
    MonoTime next_due_ = MonoTime::max();
};

}  // namespace sjoule
