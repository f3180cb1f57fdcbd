#pragma once

#include "core/model/meter.hpp"
#include "measure/ledger/track.hpp"

namespace sjoule {

struct BusyTime {
    Duration busy{};
    Duration watched{};

    BusyTime& operator+=(const BusyTime& other) {
        busy += other.busy;
        watched += other.watched;
        return *this;
    }
};

struct GpuBusyTimes {
    BusyTime kernels;
    BusyTime multiprocessors;
};

// What a node's GPUs did over time, so that each job can have the mean over a period of its own.
class GpuHistory {
public:
    void add(MonoTime at, const GpuActivities& activities);
    // For a meter that is read at its own pace: its last means stand until `at`, and the next reading corrects that.
    void hold(MonoTime at, const GpuActivities& activities);
    void interrupt(const std::string& uuid);
    void forget_before(MonoTime time);

    [[nodiscard]] const GpuActivities& latest() const { return latest_; }
    [[nodiscard]] GpuBusyTimes between(const std::string& uuid, MonoTime from, MonoTime to) const;

private:
    class BusyTrack {
    public:
        void add(MonoTime at, std::optional<double> mean, bool held);
        void interrupt() { read_at_.reset(); }
        void forget_before(MonoTime time) { microseconds_.forget_before(time); }
        [[nodiscard]] BusyTime between(MonoTime from, MonoTime to) const;

    private:
        Track microseconds_;
        std::optional<MonoTime> read_at_;
        MonoTime until_;
        Duration ahead_{};  // Busy time that was entered, and that no reading has shown yet.
    };

    struct Tracks {
        BusyTrack kernels;
        BusyTrack multiprocessors;
    };

    void enter(MonoTime at, const GpuActivities& activities, bool held);

    GpuActivities latest_;
    std::map<std::string, Tracks> tracks_;
};

}  // namespace sjoule
