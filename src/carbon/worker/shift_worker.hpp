#pragma once

#include "carbon/planner/shifts.hpp"
#include "carbon/worker/grid_worker.hpp"
#include "slurm/commands/slurm.hpp"

namespace sjoule {

// Plans the flexible jobs and moves their starts. It works between one look at the queue and the next, so that no look
// can show a move half made.
class ShiftWorker {
public:
    ShiftWorker(const Settings& settings, GridWorker& grid, WriteQueue& writer, const Clock& clock);

    void serve(const Queue& queue, Slurm& slurm);
    [[nodiscard]] Findings health() const;

private:
    Result<> load_plans(const Queue& queue);
    Result<> learn_from_history();
    Result<> keep(const CarbonPlans& changed);
    Result<> apply_shifts(std::vector<Shift> shifts, Slurm& slurm, MonoTime give_up);

    const Settings& settings_;
    GridWorker& grid_;
    WriteQueue& writer_;
    const Clock& clock_;
    Duration margin_;
    Shifter shifter_;
    CarbonPlans plans_;  // Those of the jobs in the queue, and all that are open.
    bool has_loaded_ = false;
    unsigned round_ = 0;
    std::optional<unsigned> history_round_;

    mutable std::mutex mutex_;
    FaultLog fault_;
    FaultLog sizes_fault_;
};

}  // namespace sjoule
