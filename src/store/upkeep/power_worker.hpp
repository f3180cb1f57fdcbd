#pragma once

#include "core/system/clock.hpp"
#include "core/system/worker.hpp"
#include "settings/settings.hpp"
#include "slurm/commands/slurm.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

// Records when Slurm has each node powered down, with one call of sinfo a round. It makes no call until there is a sign
// that the cluster uses Slurm's power saving. It has a thread of its own, since a long queue makes the looks at that
// rare.
class PowerWorker final : public Worker {
public:
    // Neither function calls Slurm.
    struct Signs {
        std::function<std::string()> slurm_conf;  // It is empty if the hub's host has no copy.
        std::function<Partitions()> partitions;   // As the hub last saw them.
    };

    PowerWorker(const SlurmSettings& settings, WriteQueue& writer, Slurm& slurm, const Clock& clock, Signs signs);

    Duration serve(unsigned round) override;
    void abandon() override { slurm_.abandon(); }

private:
    bool saves_power(unsigned round);

    Duration refresh_;
    WriteQueue& writer_;
    Slurm& slurm_;
    const Clock& clock_;
    Signs signs_;
    bool has_lasting_sign_ = false;
    FaultLog fault_;
};

// The text of this host's slurm.conf, or nothing.
std::string local_slurm_conf();

}  // namespace sjoule
