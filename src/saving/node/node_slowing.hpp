#pragma once

#include <functional>

#include "core/system/log.hpp"
#include "saving/node/slowable_job.hpp"

namespace sjoule {

// Offers a node's jobs to the hub, and makes their devices follow the levels that each job's JobSlowing chooses.
class NodeSlowing {
public:
    // The work may block. What it returns is then run on the owner's thread, which calls attend() next.
    using ControlWork = std::function<std::function<void(MonoTime now)>(NodeControls&)>;

    struct Links {
        std::function<void(ControlWork)> run;
        std::function<void(const SlowingOffers&)> send_offers;
        std::function<void(const LevelOrder&)> send_order;
    };

    NodeSlowing(const Settings& settings, Links links);

    // After every event, before any that may end a job, and at next_due().
    void attend(const std::vector<SlowableJob>& running, MonoTime now);
    [[nodiscard]] MonoTime next_due() const { return next_due_; }

    // These take effect at the next attend().
    void note_hub(bool is_connected);
    void take_permits(const SlowingPermits& permits, MonoTime now);
    void take_order(const LevelOrder& order, MonoTime now);
    void take_mark(RawJobId raw_id, const Mark& mark, MonoTime sent);

    // A job has ended, and its devices may still be lowered.
    [[nodiscard]] bool has_settings_to_restore() const;
    // A job has just been allowed to be slowed. The hub must store that soon, in case this agent dies.
    bool take_news() { return std::exchange(has_news_, false); }
    // Such a call may have NVML open.
    [[nodiscard]] bool is_calling_controls() const;
    [[nodiscard]] const std::string& restore_fault() const { return restore_fault_.current(); }

private:
    struct Job {
        JobSlowing slowing;
        SlowingOffer offer{};
        bool is_running = true;
        bool is_offered = false;
        bool has_control = false;
        HeldDevices devices{};          // Those whose control was found.
        std::optional<Note> failure{};  // Of its control. It is not tried again for this job.
        bool is_busy = false;           // Its calls to the controls are made one at a time.
        bool has_journal = false;
        bool may_be_stuck = false;  // Its control failed, and has not been seen to return to full speed.
        double asked_level = 1;
        double rounded_level = 1;
        MonoTime retry_at{};
        std::optional<MonoTime> ended_at{};
    };
    using Key = std::pair<RawJobId, WallTime>;

    void attend_to(const Key& key, Job& job, const SlowableJob& running, MonoTime now);
    static std::optional<Note> own_obstacle(const Job& job, const SlowableJob& running);
    void record_permit(const Job& job, const SlowableJob& running, MonoTime now);
    void find_control(const Key& key, Job& job, const SlowableJob& running);
    void log_level(const Key& key, Job& job);
    void set_level(const Key& key, Job& job);
    void return_to_full_speed(const Key& key, Job& job);
    void restore(const Key& key, Job& job, bool steps_may_run);
    void send_offers();

    SaveSettings settings_;
    Duration sampling_interval_;
    Links links_;
    std::map<Key, Job> jobs_;
    bool is_connected_ = false;
    bool has_news_ = false;
    std::vector<SlowingOffer> sent_offers_;
    MonoTime next_due_ = MonoTime::max();
    FaultLog restore_fault_;
};

}  // namespace sjoule
