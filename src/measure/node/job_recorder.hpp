#pragma once

#include <algorithm>
#include <deque>
#include <list>
#include <map>

#include "core/model/units.hpp"
#include "measure/node/gpu_watch.hpp"
#include "measure/node/job_memory.hpp"
#include "measure/node/level_track.hpp"
#include "measure/node/phase_log.hpp"
#include "measure/node/traffic_watch.hpp"

namespace sjoule {

// Dates monotonic times by the wall clock as it stood at one moment.
struct ClockPair {
    std::chrono::milliseconds wall_less_mono{};

    [[nodiscard]] WallTime date(MonoTime time) const {
        return WallTime{std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()) + wall_less_mono};
    }
    [[nodiscard]] MonoTime mono(WallTime time) const { return MonoTime{time.time_since_epoch() - wall_less_mono}; }
    // The first time after `after` that the wall clock shows a multiple of `step`, as on every other node.
    [[nodiscard]] MonoTime next_multiple(MonoTime after, Duration step) const {
        return after + step - (after.time_since_epoch() + wall_less_mono) % step;
    }
};

// Builds one job's record on this node from its steps and its account in the ledger.
class JobRecorder {
public:
    JobRecorder(JobAccount& account, const Hardware& hardware, ClockPair calendar, Duration interval);

    // What the job is and holds.
    NodeUsage& usage() { return usage_; }
    Holding& holding() { return account_.holding; }
    [[nodiscard]] const Holding& holding() const { return account_.holding; }
    GpuWatch& gpus() { return gpus_; }
    LevelTrack& level() { return level_; }
    // For GPUs that prove not to be the job's: it gives them up, with all that it and its steps were charged for them.
    void withdraw_gpus();
    // After it has come to hold other GPUs.
    void match_steps_to_gpus();
    void set_interval(Duration interval);
    // The next reading is a point, however soon.
    void close_span(MonoTime now) { next_point_ = now; }
    void ask_for_interval(Duration interval) { set_interval(std::min(interval, interval_)); }

    // What happens to it. Steps that are not running are passed over.
    void begin_step(const std::string& id, int cores, std::unique_ptr<StepProbe> probe, MonoTime at,
                    const std::vector<int>& slurm_gpus = {});
    void name_step(const std::string& id, const std::string& name);
    // True if it changed the job's phases or work.
    bool take_mark(const Mark& mark, MonoTime sent, MonoTime now);
    void note_reaped(const std::string& id, const Reaped& reaped, std::optional<int> wait_status);
    void note_counters(const std::string& id, const std::string& counters);
    void allow_unwaited(const std::string& id, Duration cpu_time);
    void end_step(const std::string& id, MonoTime at);
    void end(MonoTime at);
    // Slurm counts the job as suspended from `grace` before it was frozen. Its energy follows the freezer alone.
    void freeze(MonoTime at, Duration grace);
    void thaw(MonoTime at);

    // The part of a checkpoint that is not Slurm's word. Before it is resumed, the job must hold what it held.
    [[nodiscard]] SavedJob save() const;
    void resume(const SavedJob& saved, MonoTime settled);
    void resume_step(const SavedStep& saved, std::unique_ptr<StepProbe> probe);
    // No level that is read later stands for the time before.
    void note_unwatched_until(MonoTime time);
    [[nodiscard]] MonoTime last_step_end() const { return last_step_end_; }

    // For the sampler, which reads at each mark and publishes once the ledger has settled up to it.
    [[nodiscard]] MonoTime next_reading() const { return std::min(next_point_, phase_reading_.value_or(next_point_)); }
    [[nodiscard]] std::optional<MonoTime> next_early_reading() const;
    void read_memory_and_io(MonoTime now);
    void read_cpu_of(const std::string& id, MonoTime now);
    void read(MonoTime mark, MonoTime now);
    void publish(MonoTime mark, const MeterTree& tree, const GpuHistory& history);

    [[nodiscard]] const TimeRange& lifetime() const { return account_.lifetime; }
    [[nodiscard]] bool suspended() const { return !account_.suspensions.empty() && !account_.suspensions.back().end; }
    [[nodiscard]] bool is_frozen_now();
    [[nodiscard]] const ClockPair& calendar() const { return calendar_; }
    // The totals, the last thousand steps and the points that no update has taken.
    [[nodiscard]] UsageUpdate snapshot() const;
    // The totals, and the steps, points and quarter hours since mark_sent().
    [[nodiscard]] UsageUpdate unsent() const;
    void mark_sent();
    UsageUpdate take_update();

private:
    struct PendingMark {
        MonoTime at;
        Consumption consumption;
        bool is_point = false;
        std::optional<MemoryLevel> memory;
        std::vector<Traffic> traffic{};
    };

    [[nodiscard]] Consumption totals() const;
    void note_memory(const std::optional<MemoryLevel>& level);
    void add_squared_cpu_time(MonoTime until);
    void publish_steps(MonoTime until);
    void follow_suspension(MonoTime mark);
    void write_outside_cpu_and_suspension(Duration span, bool watched);
    void write_row(const PendingMark& mark, const GpuActivities& activities);

    JobAccount& account_;
    const Hardware& hardware_;
    ClockPair calendar_;
    Duration interval_;
    MonoTime last_point_;
    MonoTime next_point_;
    MonoTime published_until_;
    MonoTime last_mark_;
    MonoTime next_full_reading_;
    MonoTime unwatched_until_;
    MonoTime last_step_end_;
    MonoTime last_thaw_;
    MonoTime squared_until_;
    Duration squared_cpu_time_{};

    NodeUsage usage_;  // Its steps are those still running.
    PhaseLog phases_{usage_};
    std::optional<MonoTime> phase_reading_;
    MonoTime next_phase_reading_allowed_;
    std::size_t marks_sent_ = 0;
    std::map<std::string, StepWatch> steps_;
    JobMemory memory_;
    GpuWatch gpus_;
    TrafficWatch traffic_;
    LevelTrack level_;
    Consumption ended_steps_and_peaks_;
    std::optional<MemoryLevel> highest_since_point_;
    std::list<PendingMark> pending_;

    std::deque<StepUsage> ended_steps_;
    std::size_t ended_steps_unsent_ = 0;
    SeriesWriter series_;
    std::vector<MeterAccount> at_last_row_;
    MonoTime last_row_;
    Duration outside_at_last_row_{};
    Duration suspended_at_last_row_{};
    std::map<WallTime, Microjoules> quarters_;
    std::map<WallTime, Microjoules> gpu_quarters_;  // Also those that have been sent.
};

}  // namespace sjoule
