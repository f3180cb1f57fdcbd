#include "measure/node/gpu_history.hpp"

namespace sjoule {

void GpuHistory::BusyTrack::add(MonoTime at, std::optional<double> mean, bool held) {
    const Duration span = std::max(at - until_, Duration{});
    std::optional<std::int64_t> entered;
    if (mean && read_at_) {
        const auto part_of = [&](Duration time) { return std::chrono::round<Duration>(time * *mean); };
        const Duration shown = held ? Duration{} : part_of(at - *read_at_);
        const Duration busy = held ? part_of(span) : std::clamp(shown - ahead_, Duration{}, span);
        ahead_ += busy - shown;
        entered = busy.count();
    } else {
        ahead_ = {};
    }
    if (!held) read_at_ = at;
    until_ += span;
    microseconds_.add(until_, entered);
}

BusyTime GpuHistory::BusyTrack::between(MonoTime from, MonoTime to) const {
    const Track::Amount amount = microseconds_.between(from, to);
    return {Duration{amount.value}, amount.known};
}

void GpuHistory::enter(MonoTime at, const GpuActivities& activities, bool held) {
    for (const auto& [uuid, activity] : activities) {
        Tracks& tracks = tracks_[uuid];
        tracks.kernels.add(at, activity.utilization, held);
        tracks.multiprocessors.add(at, activity.sm_activity, held);
    }
}

void GpuHistory::add(MonoTime at, const GpuActivities& activities) {
    for (const auto& [uuid, activity] : activities) (latest_[uuid] = activity).read_at = at;
    enter(at, activities, false);
}

void GpuHistory::hold(MonoTime at, const GpuActivities& activities) { enter(at, activities, true); }

void GpuHistory::interrupt(const std::string& uuid) {
    latest_.erase(uuid);
    tracks_[uuid].kernels.interrupt();
    tracks_[uuid].multiprocessors.interrupt();
}

void GpuHistory::forget_before(MonoTime time) {
    for (auto& [uuid, tracks] : tracks_) {
        tracks.kernels.forget_before(time);
        tracks.multiprocessors.forget_before(time);
    }
}

GpuBusyTimes GpuHistory::between(const std::string& uuid, MonoTime from, MonoTime to) const {
    const auto found = tracks_.find(uuid);
    if (found == tracks_.end()) return {};
    return {found->second.kernels.between(from, to), found->second.multiprocessors.between(from, to)};
}

}  // namespace sjoule
