// Jobs that resume or only blip, at the default settings. The replay decides in every tick, so no dip goes unseen.
#include "policy/decision/loads.hpp"
#include "policy/decision/site.hpp"

namespace sjoule::test {
namespace {

// With one load for each node.
std::vector<Deed> replayed_with(const PolicyRule& rule, const std::vector<Load>& loads) {
    constexpr int ticks = 1080;
    ScriptedSite site{policy_of(rule)};
    ScriptedJob& job = site.add([](int, int) { return Shown{}; }, 1, static_cast<int>(loads.size()));
    job.ticks = ticks;
    for (std::size_t node = 0; node < loads.size(); ++node) {
        std::vector<Series>& series = job.series.at(job.parts[node].node);
        for (int at = 1; at < ticks; ++at) {
            const LoadRow row = row_of(loads[node], rule, 10.0 * at, 10.0 * (at + 1));
            const std::array<Count, 5> values{row.gpu_joules, row.busy_percent, row.cpu_milliseconds, 0, 0};
            for (std::size_t i = 0; i < values.size(); ++i) series[i].points.push_back({at_tick(at + 1), values.at(i)});
        }
    }
    return site.replayed();
}

bool ends_in_cancellation(const std::vector<Deed>& deeds) {
    return !deeds.empty() && deeds.back().action == PolicyAction::cancel;
}

TEST(PolicyResumption, NoJobIsCancelledWhileItsTrueMeanSinceItResumedIsOverTheThresholdAndEveryIdleOneIs) {
    unsigned seed = 0;
    for (const PolicyRule& rule : default_rules()) {
        int spared = 0;
        for (int job = 0; job < 200; ++job, ++seed) {
            SCOPED_TRACE(rule.name + " " + std::to_string(seed));
            const Load load{seed};
            const std::vector<Deed> deeds = replayed_with(rule, {load});
            if (ends_in_cancellation(deeds)) {
                load.verify_stops(rule, 10.0 * deeds.at(deeds.size() - 2).tick, 10.0 * deeds.back().tick);
            } else {
                EXPECT_FALSE(load.must_be_cancelled());
                ++spared;
            }
        }
        EXPECT_GT(spared, 40) << rule.name;
    }
}

TEST(PolicyResumption, AJobThatResumesAt140WattsWithShortCheckpointsIsSparedInEveryPhase) {
    // A checkpoint of 2 s in 10 fills a reading only where the interval is short. One of 20 s in 100 does at 10 s.
    for (const double period : {10.0, 100.0}) {
        for (int phase = 0; phase < 100; phase += 3) {
            const auto deeds = replayed_with(default_rules()[0], {Load{4500.0 + phase, 140, 0.8 * period, period}});
            ASSERT_EQ(deeds.size(), 2U) << period << " " << phase;
            EXPECT_EQ(deeds[1].action, PolicyAction::clear) << period << " " << phase;
        }
    }
}

TEST(PolicyResumption, ABlipBuysOnlyTheTimeForWhichItsMeanIsOverTheThreshold) {
    // 10 s at 300 W and 40 s at 50 W have a mean of 100 W. One more tick is for the doubt of when the blip began.
    const auto deeds = replayed_with(default_rules()[0], {Load{5400, 300, 10, Load::seconds}});
    EXPECT_EQ(deeds, (std::vector<Deed>{{361, 1, PolicyAction::warn}, {546, 1, PolicyAction::cancel}}));
}

TEST(PolicyResumption, AGpuThatRecoversBeforeItsNeighbourIsNotHeldToTheirWarningAtItsNextDip) {
    for (int high = 140; high < 150; ++high) {
        const auto deeds =
            replayed_with(default_rules().back(), {Load{4500, 1.0 * high, 80, 100}, Load{5000, 140, 80, 100}});
        EXPECT_FALSE(ends_in_cancellation(deeds)) << high;
    }
    EXPECT_TRUE(ends_in_cancellation(
        replayed_with(default_rules().back(), {Load{4500, 140, 80, 100}, Load{4500, 140, 8, 100}})));
}

}  // namespace
}  // namespace sjoule::test
