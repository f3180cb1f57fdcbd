// What the policy promises, on seeded sites in which much goes wrong, against what the jobs truly did.
#include <random>
#include <set>

#include "policy/decision/site.hpp"

namespace sjoule::test {
namespace {

constexpr int length = 160;
constexpr int grace_ticks = 18;
constexpr unsigned seeds = 60;

struct Truth {
    std::vector<std::vector<Shown>> by_node;  // The watts are there even where the reading was lost.
    std::vector<std::vector<bool>> lost;

    [[nodiscard]] bool is_whole(int at) const {
        const auto index = static_cast<std::size_t>(at - 1);
        return !by_node[0][index].suspended &&
               std::none_of(lost.begin(), lost.end(), [&](const auto& node) { return node[index]; });
    }

    // Of the job's mean, worked out plainly and with no gaps.
    [[nodiscard]] double average_at(int at) const {
        double sum = 0;
        double weight = 0;
        for (std::size_t i = 1; i < static_cast<std::size_t>(at); ++i) {
            if (by_node[0][i].suspended) continue;
            double watts = 0;
            for (const auto& node : by_node)
                watts += static_cast<double>(*node[i].watts) / static_cast<double>(by_node.size());
            sum = sum * std::exp(-1.0 / 6) + watts;
            weight = weight * std::exp(-1.0 / 6) + 1;
        }
        return sum / weight;
    }
};

class RandomSite {
public:
    RandomSite(unsigned seed, PolicyMode mode) : site{policy_of(idle_gpu(mode))}, random_{seed} {
        site.policy.mail.digest_interval = 4min;
        site.policy.max_users_per_hour = 3;
        if (one_in(3)) site.policy.signal = "USR1";
        site.policy.signal_wait = 30s;
        for (int job = 0; job < 6; ++job) add_job();
    }

    Mishap mishap() {
        return {one_in(4), one_in(40), one_in(6), one_in(5) ? static_cast<int>(random_() % 30) : 0,
                one_in(2) ? 2h : -10min};
    }

    ScriptedSite site;
    std::vector<Truth> truths;

private:
    bool one_in(unsigned count) { return random_() % count == 0; }

    void add_job() {
        const std::size_t nodes = 1 + random_() % 3;
        Truth& truth =
            truths.emplace_back(Truth{std::vector<std::vector<Shown>>(nodes), std::vector<std::vector<bool>>(nodes)});
        bool working = one_in(2);
        bool suspended = false;
        for (int at = 0; at < length; ++at) {
            working = working != one_in(working ? 15 : 70);
            suspended = suspended != one_in(suspended ? 5 : 80);
            for (std::size_t node = 0; node < nodes; ++node) {
                const auto watts = static_cast<std::int64_t>(working ? 110 + random_() % 290 : 45 + random_() % 40);
                truth.by_node[node].push_back(
                    {.watts = watts, .busy_percent = working ? 70 : 0, .suspended = suspended});
                truth.lost[node].push_back(!suspended && one_in(at > 0 && truth.lost[node].back() ? 2 : 50));
            }
        }
        site.add(
            [&](int node, int at) {
                Shown shown = truth.by_node[static_cast<std::size_t>(node)][static_cast<std::size_t>(at)];
                const bool is_lost = truth.lost[static_cast<std::size_t>(node)][static_cast<std::size_t>(at)];
                if (is_lost) shown.watts.reset();
                shown.silent = is_lost && at % 2 == 0;
                return shown;
            },
            length, static_cast<int>(nodes), static_cast<std::uint32_t>(random_() % 5));
    }

    std::mt19937 random_;
};

bool stops_job(const Deed& deed) { return deed.action == PolicyAction::cancel || deed.action == PolicyAction::signal; }

void verify_stops(const Deed& deed, int warned_at, const Truth& truth, const Mishap& mishap) {
    ASSERT_GT(warned_at, 0) << deed << " without a warning that stands";
    EXPECT_FALSE(mishap.nodes_unanswered) << deed;
    // A round that is late may still act on what an earlier one read, if that is within two ticks.
    int whole_ticks = 0;
    for (int at = warned_at + 1; at <= deed.tick - 2; ++at) {
        whole_ticks += truth.is_whole(at) ? 1 : 0;
        EXPECT_LT(truth.average_at(at), 100) << deed << ", though it had recovered at " << at;
    }
    for (const int at : {deed.tick - 1, deed.tick}) whole_ticks += truth.is_whole(at) ? 1 : 0;
    EXPECT_GE(whole_ticks, grace_ticks) << deed;
    if (mishap.late_ticks == 0) {
        EXPECT_TRUE(truth.is_whole(deed.tick)) << deed;
    }
}

TEST(PolicyPromises, NoJobIsHarmedWithoutAWarningAFullGraceOfReadingsAndATrulyLowAverage) {
    int harmed = 0;
    for (unsigned seed = 0; seed < seeds; ++seed) {
        SCOPED_TRACE(seed);
        RandomSite world{seed, PolicyMode::enforce};
        std::map<int, Mishap> mishaps;
        std::map<RawJobId, int> warned_at;
        for (const Deed& deed : world.site.run([&](int now) { return mishaps[now] = world.mishap(); })) {
            if (deed.action == PolicyAction::warn) {
                EXPECT_EQ(std::exchange(warned_at[deed.job], deed.tick), 0) << deed << " repeats a warning";
            }
            if (deed.action == PolicyAction::clear) warned_at[deed.job] = 0;
            if (!stops_job(deed)) continue;
            ++harmed;
            verify_stops(deed, warned_at[deed.job], world.truths[deed.job - 1], mishaps[deed.tick]);
        }
    }
    EXPECT_GT(harmed, 100);
}

TEST(PolicyPromises, NoopAndObserveHarmNothing) {
    int spared = 0;
    for (unsigned seed = 0; seed < seeds / 3; ++seed) {
        RandomSite world{seed, seed % 2 == 0 ? PolicyMode::noop : PolicyMode::observe};
        for (const Deed& deed : world.site.run([&](int) { return world.mishap(); })) {
            EXPECT_FALSE(stops_job(deed)) << seed;
            spared += deed.action == PolicyAction::would_cancel ? 1 : 0;
        }
    }
    EXPECT_GT(spared, 30);
}

std::vector<Deed> sorted(std::vector<Deed> deeds) {
    std::stable_sort(deeds.begin(), deeds.end(),
                     [](auto& a, auto& b) { return std::pair{a.tick, a.job} < std::pair{b.tick, b.job}; });
    return deeds;
}

TEST(PolicyPromises, RestartsChangeNothingTheReplayAgreesAndTheLimitsHold) {
    int pauses = 0;
    for (unsigned seed = 0; seed < seeds; ++seed) {
        SCOPED_TRACE(seed);
        RandomSite world{seed, PolicyMode::enforce};
        const std::vector<Deed> live = world.site.run([](int now) { return Mishap{.restarts = now % 23 == 0}; });
        EXPECT_EQ(sorted(live), sorted(world.site.replayed()));
        std::set<std::uint32_t> users_harmed;
        std::map<std::uint32_t, int> mailed_at;
        for (const Deed& deed : live) {
            pauses += deed.action == PolicyAction::pause ? 1 : 0;
            const std::uint32_t uid = deed.job > 0 ? *world.site.jobs[deed.job - 1].slurm.identity.uid : 0;
            if (stops_job(deed)) users_harmed.insert(uid);
            if (deed.action != PolicyAction::warn) continue;
            const int before = std::exchange(mailed_at[uid], deed.tick);
            EXPECT_TRUE(before == 0 || before == deed.tick || deed.tick - before >= 24) << deed;
        }
        EXPECT_LE(users_harmed.size(), 3U);
    }
    EXPECT_GT(pauses, 5);
}

}  // namespace
}  // namespace sjoule::test
