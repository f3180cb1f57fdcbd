#pragma once

#include <set>

#include "measure/ledger/meter_tree.hpp"
#include "measure/node/gpu_history.hpp"
#include "measure/node/meter_thread.hpp"

namespace sjoule {

enum class GpuUse : std::uint8_t {
    reading,
    paused,   // Jobs hold GPUs, but NVML must be closed for now.
    resting,  // No job holds one.
};

// Feeds a node's meters to its ledger, so that none can delay another, and logs each fault once.
class MeterBank {
public:
    // A meter that is asked and has not answered by then is not waited for again until it does.
    static constexpr Duration patience = 5s;
    // The ledger waits this long for NVML to be opened again, since its counters then tell of the time between.
    static constexpr Duration longest_pause = 60s;

    // `on_slow_reading` is called from other threads when there is something to collect().
    MeterBank(const std::vector<std::shared_ptr<Meter>>& meters, MeterTree& tree, MonoTime now,
              const std::function<void()>& on_slow_reading);

    void read_all(MonoTime now);
    void collect();
    void wait_for_slow_meters(MonoTime deadline);

    // At first it is `reading`. `held_since` is when the oldest job that holds a GPU began. NVML's meters are read once
    // more when reading ends, and at once when it begins.
    void set_gpu_use(GpuUse use, MonoTime held_since, MonoTime now);
    [[nodiscard]] GpuUse gpu_use() const { return gpu_use_; }
    [[nodiscard]] bool awaits_nvml() const;
    // What has happened up to now does not wait for the end of a pause.
    void hurry(MonoTime now) { hurried_until_ = now; }

    // Until when it is worth waiting for readings that reach that time. Empty if none is awaited.
    [[nodiscard]] std::optional<MonoTime> deadline_for(MonoTime time) const;
    void give_up_on_late_meters(MonoTime time, MonoTime now);
    // Logs what is new among the faults, the ledger's own included.
    void review(MonoTime now);

    [[nodiscard]] const GpuActivities& gpus() const { return gpus_.latest(); }
    GpuHistory& gpu_history() { return gpus_; }
    // Empty if it works.
    [[nodiscard]] std::string fault(std::size_t meter) const;

private:
    struct Slot {
        std::shared_ptr<Meter> meter;
        std::unique_ptr<MeterThread> thread;
        std::optional<Reading> latest;
        MonoTime heard_at;
        MonoTime recorded_until;
        std::string failure;
        bool silent = false;
        std::set<std::string> logged;
        MonoTime faulty_at;
        bool rejoining = false;  // NVML has been opened again, and this meter has not answered since.

        [[nodiscard]] bool polled() const { return meter->info().poll_every > Duration{}; }
    };

    [[nodiscard]] bool is_closed(const Slot& slot) const {
        return gpu_use_ != GpuUse::reading && slot.meter->needs_nvml();
    }
    [[nodiscard]] std::optional<MonoTime> deadline_of(std::size_t meter, MonoTime time) const;
    void rejoin(std::size_t meter, const Reading& reading);
    void take(std::size_t meter, MonoTime at, const Result<Reading>& reading);
    void record(std::size_t meter, Reading reading);
    void record_gap(std::size_t meter, MonoTime at);
    void hold_last_value(std::size_t meter, MonoTime now);

    MeterTree& tree_;
    std::vector<Slot> slots_;
    GpuHistory gpus_;
    GpuUse gpu_use_ = GpuUse::reading;
    bool has_rested_ = false;  // Since NVML was last open.
    bool reopened_after_rest_ = false;
    MonoTime held_since_;
    MonoTime closed_at_;
    MonoTime reopened_at_;
    MonoTime hurried_until_;
};

}  // namespace sjoule
