#pragma once

#include "jobs/timeline/job_timeline.hpp"
#include "policy/decision/readings.hpp"
#include "policy/decision/scope.hpp"

namespace sjoule {

// Tells whether there is a moment since which a job's mean has been at its threshold or above. It is a cumulative sum
// (CUSUM) of how far each tick was over the threshold, which begins anew whenever it has run out.
class Resumption {
public:
    // Takes the next tick. `average` is the moving average with that tick in it.
    bool holds_after(double value, double average, double threshold);

private:
    bool holds_ = false;
    double surplus_ = 0;
    double shortfall_before_ = 0;  // How far the tick before was under the threshold.
};

// What a rule finds about a job in one tick. The status report prefers a later value to an earlier one.
enum class RuleStatus : std::uint8_t {
    exempt,
    fine,     // Its average is at the threshold or above.
    unknown,  // Too little was read to say.
    suspended,
    unread,    // Its average is under the threshold, and this tick was not read, or was added by our slowing.
    stirring,  // Its average is under it, and its mean since it resumed is not.
    low,       // Its average is under it, and so is its mean since any moment at which it may have resumed.
};

constexpr std::array<std::string_view, 7> rule_status_names{"exempt", "fine",     "unknown", "suspended",
                                                            "unread", "stirring", "low"};

struct Tick {
    WallTime end;
    float measured = NAN;  // The moving average of what was read.
    float threshold = NAN;
    std::int32_t member = -1;  // The GPU that it is of, if a rule is about any one.
    RuleStatus status = RuleStatus::unknown;
};

// Follows one attempt's readings under some rules, tick by tick on its nodes' own clocks. The ticks are the same
// however the readings arrive. Time that was not read is averaged as if the job had been fully busy, so it can only
// help the job.
class JobWatch {
public:
    JobWatch(std::vector<PolicyRule> rules, std::chrono::seconds tick);

    [[nodiscard]] const std::vector<PolicyRule>& rules() const { return rules_; }
    [[nodiscard]] std::chrono::seconds tick() const { return tick_; }
    [[nodiscard]] std::optional<WallTime> judged_until() const { return judged_until_; }
    [[nodiscard]] std::string label_of(const Tick& tick) const;

    using TakeTick = std::function<void(std::size_t rule, const Tick&)>;
    // Every node's series must reach to `until`, and from judged_until() if that is known.
    void advance(const PolicyJob& job, const std::vector<HeldNode>& nodes, const ReadSeries& read, WallTime until,
                 const TakeTick& take);

private:
    // Exponential, and corrected for having begun at 0.
    struct Average {
        double sum = 0;
        double weight = 0;

        void add(Real value, double kept);
    };

    struct Member {
        std::int32_t number = 0;
        Average read;
        Average doubted;
        // Under a rule about any one GPU:
        Resumption resumption;
        Duration under_for{};  // Since its average was last at the threshold.
    };

    struct RuleState {
        std::map<std::string, Member> members;
        std::map<std::string, StuckMeterDetector> stuck;
        Resumption resumption;  // Under a rule about the job's mean.
        Duration read_for{};
        Duration under_for{};
    };

    struct Figures;

    void follow_gpus(const std::vector<HeldNode>& nodes);
    void add_member(std::size_t rule, const MemberReadings& member, const NodeReadings& node,
                    std::vector<Figures>& ticks);
    void judge_until(const PolicyJob& job, const std::vector<HeldNode>& nodes, const ReadSeries& read, WallTime until,
                     const TakeTick& take);
    void count_tick(double level);
    bool has_resumed(std::size_t rule, const Figures& figures);
    RuleStatus status_of(std::size_t rule, const Figures& figures);
    // Without figures, the job was suspended.
    Tick tick_of(const PolicyJob& job, std::size_t rule, WallTime end, const Figures* figures, std::int64_t gpus);

    std::vector<PolicyRule> rules_;
    std::chrono::seconds tick_;
    std::optional<WallTime> judged_until_;
    Duration run_for_{};  // Less the time suspended, and the time that we added.
    double ticks_owed_ = 0;
    bool was_lowered_ = false;
    bool is_added_tick_ = false;
    std::vector<RuleState> states_;
    Names labels_;
    Names gpu_uuids_;
};

}  // namespace sjoule
