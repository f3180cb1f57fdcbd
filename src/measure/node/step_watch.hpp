#pragma once

#include <memory>

#include "core/model/checkpoint.hpp"
#include "measure/ledger/ledger.hpp"
#include "measure/node/memory_peak.hpp"

namespace sjoule {

// Follows one running step: keeps its totals and peaks, and feeds its CPU time to the ledger.
class StepWatch {
public:
    StepWatch(StepAccount& account, std::unique_ptr<StepProbe> probe, std::vector<int> slurm_gpus = {});

    [[nodiscard]] SavedStep save() const;
    // Its CPU time is counted on from `settled`. It has a probe unless it has ended.
    void resume(const SavedStep& saved, MonoTime settled);

    void note_reaped(const Reaped& reaped, std::optional<int> wait_status);
    void note_counters(std::string counters) { counters_ = std::move(counters); }
    void set_name(std::string name) { name_ = std::move(name); }
    void read_cpu(MonoTime now);
    void read_rest(MonoTime now);
    // After read_cpu(). False, with nothing read, for a step that has not run since it was last read.
    bool glance();
    // That much CPU time may be Slurm's own, of a process that nobody waits for.
    void allow_unwaited(Duration cpu_time) { slurms_unwaited_ += cpu_time; }
    // While it runs, and after read_rest().
    [[nodiscard]] LowerBounds lower_bounds();
    // After read_cpu() and read_rest().
    void finish(MonoTime at);

    [[nodiscard]] bool running() const { return probe_ != nullptr; }
    [[nodiscard]] const Consumption& consumption() const { return consumption_; }
    [[nodiscard]] const std::string& counters() const { return counters_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::optional<int> wait_status() const { return wait_status_; }
    [[nodiscard]] std::optional<MemoryLevel> memory() const { return memory_; }
    [[nodiscard]] std::optional<MemoryLevel> read_job_memory() { return probe_->job_memory(); }
    [[nodiscard]] std::optional<MemoryCharge> read_job_charge() { return probe_->job_charge(); }
    [[nodiscard]] std::int64_t mapped_file_bytes() const { return mapped_file_bytes_; }
    [[nodiscard]] std::int64_t largest_resident_bytes() const { return reaped_.largest_resident_bytes; }
    [[nodiscard]] bool frozen() { return probe_->frozen(); }
    // Its processes were never found, and it is too long for its tasks' own figures to stand in.
    [[nodiscard]] bool unwatched(MonoTime until) const;
    // Extra readings in its first seconds, so that a short step's memory is seen.
    [[nodiscard]] std::optional<MonoTime> next_early_reading() const;

private:
    void take(const StepReading& reading);
    void raise_peak_to_largest_process();

    StepAccount& account_;
    std::unique_ptr<StepProbe> probe_;
    std::vector<int> slurm_gpus_;
    Reaped reaped_;
    Duration slurms_unwaited_{};
    Consumption consumption_;
    std::string counters_;
    std::string name_;
    std::optional<int> wait_status_;
    std::optional<MemoryLevel> memory_;
    MemoryPeak peak_;
    std::int64_t mapped_file_bytes_ = 0;
    std::int64_t most_mapped_bytes_ = 0;
    std::optional<Duration> cpu_time_when_read_;
    bool found_ = false;
    Duration early_age_ = 250ms;
};

}  // namespace sjoule
