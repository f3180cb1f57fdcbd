#pragma once

#include <set>

#include "ledger/meter_tree.hpp"
#include "node/gpu_history.hpp"
#include "node/meter_thread.hpp"

namespace sjoule {

// Feeds a node's meters to its ledger, so that none can delay another, and logs each fault once.
class MeterBank {
public:
    // A meter that is asked and has not answered by then is not waited for again until it does.
    static constexpr Duration patience = 5s;

    // `on_slow_reading` is called from other threads when there is something to collect().
    MeterBank(const std::vector<std::shared_ptr<Meter>>& meters, MeterTree& tree, MonoTime now,
              const std::function<void()>& on_slow_reading);

    void read_all(MonoTime now);
    void collect();
    void wait_for_slow_meters(MonoTime deadline);

    [[nodiscard]] bool all_reach(MonoTime time) const;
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

        [[nodiscard]] bool polled() const { return meter->info().poll_every > Duration{}; }
    };

    void take(std::size_t meter, MonoTime at, const Result<Reading>& reading);
    void record(std::size_t meter, Reading reading);
    void record_gap(std::size_t meter, MonoTime at);
    void hold_last_value(std::size_t meter, MonoTime now);

    MeterTree& tree_;
    std::vector<Slot> slots_;
    GpuHistory gpus_;
};

}  // namespace sjoule
