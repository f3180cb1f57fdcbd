#pragma once

#include <mutex>

#include "core/model/finding.hpp"
#include "core/system/clock.hpp"
#include "core/system/log.hpp"
#include "core/system/worker.hpp"
#include "settings/settings.hpp"
#include "slurm/commands/slurm.hpp"
#include "store/database/write_queue.hpp"
#include "store/queries/final_energy.hpp"
#include "store/upkeep/rollup_schedule.hpp"

namespace sjoule {

// Writes finished jobs' energy into Slurm's accounting, if accounting.write_energy is on. A round makes one call of
// sacct and one of sacctmgr at most. sacct's answer decides every write and confirms the last round's, so neither a
// restart nor a restored store can write a job twice.
class EnergyWriteWorker final : public Worker {
public:
    static constexpr std::size_t most_jobs_in_a_round = 200;

    EnergyWriteWorker(const Settings& settings, WriteQueue& writer, Slurm& slurm, const Clock& clock, TimeZone zone);

    Duration serve(unsigned round) override;
    void abandon() override { slurm_.abandon(); }

    [[nodiscard]] Findings health() const;

private:
    struct Candidate {
        EnergyWrite write;
        FinalEnergy energy;
    };
    struct Round {
        std::vector<Candidate> candidates;
        bool leaves_more = false;
    };

    Result<> check_support();
    Result<Round> take_due(const RollupSchedule& schedule);
    Result<> write(std::vector<Candidate>& candidates, const RollupSchedule& schedule);
    void publish(Finding finding);

    const Settings& settings_;
    WriteQueue& writer_;
    Slurm& slurm_;
    const Clock& clock_;
    TimeZone zone_;
    std::optional<MonoTime> support_checked_;
    std::optional<Finding> obstacle_;
    Duration pause_after_failure_{};
    FaultLog fault_;
    mutable std::mutex mutex_;
    Findings health_;
};

}  // namespace sjoule
