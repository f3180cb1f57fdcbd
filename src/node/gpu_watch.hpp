#pragma once

#include "ledger/ledger.hpp"
#include "model/usage.hpp"
#include "node/hardware.hpp"
#include "node/series_writer.hpp"

namespace sjoule {

// Follows the GPUs of one job: its share of each board's energy, and what each was doing.
class GpuWatch {
public:
    GpuWatch(JobAccount& account, const Hardware& hardware) : account_{account}, hardware_{hardware} {}

    // `gpu` is a position among the hardware's GPUs.
    void hold(std::size_t gpu, double fraction, std::optional<int> slurm_index);
    // For a GPU held in shards, whose activity is not this job's alone.
    void hide_activity(bool hidden);
    [[nodiscard]] bool holds(std::size_t gpu) const { return held_.contains(gpu); }
    [[nodiscard]] std::set<std::size_t> meters_of(const std::vector<int>& slurm_indices) const;

    // After hold(), and with the account's lines as they were.
    void resume(const std::vector<GpuUsage>& earlier);
    // Takes in what the ledger has charged in the last `span`.
    std::vector<GpuUsage> publish(Duration span, const MeterTree& tree, const GpuActivities& activities);
    void write_levels(SeriesWriter& series, const GpuActivities& activities) const;

private:
    struct Held {
        std::size_t meter = 0;
        GpuUsage usage;
        Microjoules board_energy;  // The job's, when last published.
    };

    [[nodiscard]] GpuActivity activity_of(const Held& held, const GpuActivities& activities) const;

    JobAccount& account_;
    const Hardware& hardware_;
    std::map<std::size_t, Held> held_;
    bool activity_hidden_ = false;
};

}  // namespace sjoule
