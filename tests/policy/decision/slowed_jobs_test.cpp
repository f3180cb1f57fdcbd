#include <random>

#include "policy/decision/site.hpp"
#include "simulated/device_model.hpp"

namespace sjoule::test {
namespace {

// The job idles at `low_watts` for its first `low_seconds` of work, and then works at `high_watts`. A lowered clock
// stretches both, and draws what the simulated device draws.
struct TwoPhases {
    double low_watts = 50;
    double low_seconds = 0;
    double high_watts = 300;

    [[nodiscard]] Script at(double level) const {
        return [*this, level](int, int index) {
            const double low_share = std::clamp(low_seconds / level / 10 - index, 0.0, 1.0);
            const double watts = low_share * simulated::watts_at(level, low_watts) +
                                 (1 - low_share) * simulated::watts_at(level, high_watts);
            Shown shown{static_cast<std::int64_t>(std::ceil(watts)), 100};
            if (level < 1) shown.level_percent = std::llround(level * 100);
            return shown;
        };
    }
};

// The hub and the replay must agree.
std::vector<Deed> deeds_when_slowed(const Script& script, const PolicyRule& rule = idle_gpu()) {
    ScriptedSite site{policy_of(rule)};
    site.add(script, 150);
    const std::vector<Deed> replayed = site.replayed();
    EXPECT_EQ(site.run(), replayed);
    return replayed;
}

bool has_action(const std::vector<Deed>& deeds, PolicyAction action) {
    return std::ranges::find(deeds, action, &Deed::action) != deeds.end();
}

TEST(PolicyOnSlowedJobs, WattsThatWeTookAwayAreNotHeldAgainstAJob) {
    const Script lowered = TwoPhases{.high_watts = 110}.at(0.8);
    EXPECT_EQ(lowered(0, 0).watts, 81);
    EXPECT_EQ(deeds_when_slowed(lowered), std::vector<Deed>{});
    const Script by_itself = [](int, int) { return Shown{81, 100}; };
    EXPECT_TRUE(has_action(deeds_when_slowed(by_itself), PolicyAction::cancel));
}

TEST(PolicyOnSlowedJobs, AnIdleGpuUnderACeilingIsStillCancelled) {
    for (const Shown& idle : {Shown{50, 0}, Shown{75, 0}, Shown{75, 100}}) {
        const auto deeds = deeds_when_slowed([&](int, int) {
            Shown shown = idle;
            shown.level_percent = 91;
            return shown;
        });
        // At full speed it is ticks 13 and 31.
        EXPECT_EQ(deeds, (std::vector<Deed>{{16, 1, PolicyAction::warn}, {36, 1, PolicyAction::cancel}}));
    }
}

TEST(PolicyOnSlowedJobs, UseIsJudgedAsItCouldHaveBeenAtFullSpeed) {
    for (const Criterion criterion : {Criterion::cpu_use, Criterion::gpu_utilization}) {
        PolicyRule rule = idle_gpu();
        rule.criterion = criterion;
        rule.threshold = 0.1;
        const auto using_percent = [&](std::int64_t percent) {
            return deeds_when_slowed(
                [&](int, int) {
                    Shown shown{50, criterion == Criterion::cpu_use ? 0 : percent, percent};
                    shown.level_percent = 80;
                    return shown;
                },
                rule);
        };
        EXPECT_EQ(using_percent(9), std::vector<Deed>{});
        EXPECT_TRUE(has_action(using_percent(7), PolicyAction::cancel));
    }
}

TEST(PolicyOnSlowedJobs, NothingHappensToAJobThatWouldNotHaveHappenedAtFullSpeed) {
    std::seed_seq seed{21};
    std::mt19937 random{seed};
    const auto between = [&](double low, double high) {
        return low + (high - low) * static_cast<double>(random()) / 0x1p32;
    };
    std::map<PolicyAction, int> spared;
    for (int count = 0; count < 300; ++count) {
        const TwoPhases job{between(50, 95), between(60, 400), between(101, 200)};
        const double level = between(0.5, 0.97);
        const auto at_full_speed = deeds_when_slowed(job.at(1));
        const auto slowed = deeds_when_slowed(job.at(level));
        for (const PolicyAction action : {PolicyAction::warn, PolicyAction::cancel}) {
            if (has_action(at_full_speed, action)) continue;
            ++spared[action];
            EXPECT_FALSE(has_action(slowed, action))
                << job.low_watts << " W for " << job.low_seconds << " s, then " << job.high_watts << " W, at " << level;
        }
    }
    EXPECT_GT(spared[PolicyAction::warn], 30);
    EXPECT_GT(spared[PolicyAction::cancel], 150);
}

}  // namespace
}  // namespace sjoule::test
