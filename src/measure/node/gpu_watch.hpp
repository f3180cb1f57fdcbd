#pragma once

#include "core/model/usage.hpp"
#include "measure/ledger/ledger.hpp"
#include "measure/node/gpu_history.hpp"
#include "measure/node/hardware.hpp"
#include "measure/node/series_writer.hpp"

namespace sjoule {

// Follows the GPUs of one job: its share of each board's energy, and what each was doing.
class GpuWatch {
public:
    GpuWatch(JobAccount& account, const Hardware& hardware) : account_{account}, hardware_{hardware} {}

    // `gpu` is a position among the hardware's GPUs.
    void hold(std::size_t gpu, double fraction, std::optional<int> slurm_index);
    // Holds none from now on.
    void drop_all();
    // For a GPU held in shards, whose activity is not this job's alone.
    void hide_activity(bool hidden);
    [[nodiscard]] bool holds(std::size_t gpu) const { return held_.contains(gpu); }
    [[nodiscard]] std::set<std::size_t> meters_of(const std::vector<int>& slurm_indices) const;

    // What the job's processes do on a GPU that others are on too. Empty if that cannot be told.
    void note_process_activity(std::size_t gpu, std::optional<double> share);
    // Tells the ledger how busy the job kept each board in the period that it is about to settle.
    void post_activity(MonoTime from, MonoTime to, const GpuHistory& history);

    // After hold(), and with the account's lines as they were.
    void resume(const std::vector<GpuUsage>& earlier);
    // Takes in what the ledger has charged since the last call, and what the GPUs did in that period.
    std::vector<GpuUsage> publish(MonoTime from, MonoTime to, const MeterTree& tree, const GpuHistory& history);
    // Writes the means over the row, and the memory and the gauges at its end.
    void write_row(SeriesWriter& series, MonoTime from, MonoTime to, const GpuActivities& activities);

private:
    struct Held {
        std::size_t meter = 0;
        GpuUsage usage;
        Microjoules board_energy;  // The job's, when last published.
        GpuBusyTimes since_row;
        std::optional<double> process_activity;
        std::set<Metric> gauges;  // Those that have had a value. The others have no series.
    };

    static void write_gauges(SeriesWriter& series, Held& held, MonoTime at, const GpuActivities& activities);
    [[nodiscard]] std::optional<std::int64_t> memory_of(const Held& held, const GpuActivities& activities) const;

    JobAccount& account_;
    const Hardware& hardware_;
    std::map<std::size_t, Held> held_;
    bool activity_hidden_ = false;
};

}  // namespace sjoule
