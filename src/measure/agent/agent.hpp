#pragma once

#include <atomic>
#include <list>

#include "link/protocol/uplink.hpp"
#include "measure/agent/handover.hpp"
#include "measure/agent/job_marks.hpp"
#include "measure/agent/query_limits.hpp"
#include "measure/node/gpu_release.hpp"
#include "measure/node/hardware_search.hpp"
#include "measure/node/node_health.hpp"
#include "measure/spool/spool.hpp"
#include "saving/node/control_threads.hpp"

namespace sjoule {

// Ties the sampler to the hooks' socket, users' queries, the timer and the hub.
class Agent {
public:
    Agent(EventLoop& loop, Settings settings, Hardware hardware);

    Result<> start();
    // Puts what has been measured since the last batch in the spool.
    void flush();
    // Sends that to the hub, and calls `then` once the hub has it or a second has passed. A node that is being powered
    // down may not run again for days, and its spool may not outlast that.
    void deliver_last_batch(std::function<void()> then);
    // It has stopped the loop because the node's meters or its name have changed. A new agent must take over from its
    // checkpoint.
    [[nodiscard]] bool is_outdated() const { return outdated_; }

private:
    using OnSnapshots = std::function<void(std::vector<UsageUpdate>)>;

    struct Waiter {
        MonoTime asked_at;
        JobRequest request;
        OnSnapshots answer;
    };

    Result<> connect_to_hub();
    void take_hook(const std::shared_ptr<Stream>& stream);
    void take_query(const std::shared_ptr<Stream>& stream);
    void take_question(const Question& question);
    void take_ack(const Ack& ack);
    void take_slowing(const FromHub& message);
    [[nodiscard]] Findings health(bool is_root) const;
    void when_current(const JobRequest& request, OnSnapshots answer);

    void take_marks();
    void note_marks(MonoTime now);
    void take_freezer_news();
    void announce_slow_reading();
    [[nodiscard]] bool is_behind(MonoTime now) const;
    void on_timer();
    // What follows every event: settle, answer, send, and set the timer.
    void proceed();
    void attend_to_gpus(MonoTime now);
    void attend_to_slowing(MonoTime now);
    NodeSlowing::Links slowing_links();
    bool adopt_node_name(const HookEvent& event);
    void start_again(const std::string& reason);
    void take_over();
    [[nodiscard]] std::int64_t settled_period() const;
    void send_batch();
    void report_health();
    void keep_checkpoint(std::string batch);
    void announce_holdings();

    EventLoop& loop_;
    Settings settings_;
    Result<std::unique_ptr<FileWatch>> files_;
    FreezerWatch freezers_;
    Handover handover_;
    std::atomic<bool> is_slow_reading_announced_ = false;
    Sampler sampler_;
    SlurmNode node_;
    NodeHealth health_;
    NodeSlowing slowing_;
    ControlThreads control_threads_;
    JobMarks marks_;
    std::optional<MonoTime> marks_checkpoint_at_;
    GpuRelease release_;
    std::vector<std::shared_ptr<Stream>> waiting_epilogs_;
    bool outdated_ = false;
    HardwareSearch search_;
    std::unique_ptr<Timer> timer_;
    std::unique_ptr<Timer> marks_timer_;
    std::unique_ptr<Timer> delivery_timer_;
    std::function<void()> on_delivered_;
    std::optional<Spool> spool_;
    std::optional<Uplink> uplink_;
    FaultLog hub_fault_;
    bool connected_ = false;
    std::list<Waiter> waiters_;
    std::optional<std::vector<JobIdentity>> announced_;
    std::int64_t epoch_;
    std::int64_t sequence_ = 0;
    std::int64_t acknowledged_ = 0;
    MonoTime next_batch_;
    MonoTime next_code_release_;
    std::int64_t kept_period_ = 0;
    std::optional<MonoTime> catch_up_at_;
    MonoTime due_;
    QueryLimits query_limits_;
};

}  // namespace sjoule
