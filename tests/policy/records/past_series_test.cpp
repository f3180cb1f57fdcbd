#include "policy/records/past_series.hpp"

#include <gtest/gtest.h>

#include <random>

#include "link/protocol/messages.hpp"
#include "policy/decision/site.hpp"
#include "policy/records/policy_replay.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// It changes every 50 ticks, between all that a rule looks at.
Shown changing_load(int node, int at) {
    std::minstd_rand random{static_cast<unsigned>(1 + at / 50 * 7919)};
    random.discard(2);
    const auto kind = random() % 8;
    Shown shown = kind == 0 || (kind == 1 && node == 0) ? busy : Shown{};
    shown.watts = shown.watts.value_or(0) + at % 7;
    shown.silent = kind == 2 && node == 1 && at % 50 < 3;
    shown.suspended = kind == 3 && at % 50 < 9;
    if (kind == 4) shown.level_percent = 70;
    if (kind == 5) shown.outside_percent = 300;
    return shown;
}

// A job of over two days on two nodes. Its last points are in the journal, and the others in blocks of an hour.
class LongPastJob : public testing::Test {
protected:
    static constexpr int length = 18'100;

    LongPastJob() {
        for (auto& [node, all] : job.series) {
            all.push_back(all.front());
            all.back().metric = Metric::cpu_joules;
        }
        EXPECT_TRUE(store.write([&](StoreWriter& writer) {
            writer.record(job.slurm);
            for (int from = 0; from < length; from += 360) {
                for (NodeUsage& usage : job.parts) send(writer, usage, from, std::min(from + 360, length));
            }
        }));
    }

    void send(StoreWriter& writer, NodeUsage& usage, int from, int to) {
        usage.until = at_tick(to);
        const Batch batch{usage.node, 1, to, {{usage, job.between(usage.node, from, to), {}}}, {}, {}};
        writer.add_batch(batch, encode(batch));
        if (to < length) writer.pack_journal(usage.node);
    }

    Scratch folder;
    Store store = Store::open_to_write(folder / "hub.db", "").value();
    ScriptedJob job{7, alice, 2, length, changing_load};
    int reads = 0;
    ReadStore read = [this](const auto& work) {
        ++reads;
        return store.read(work);
    };
    PastSeries series{read, job.nodes(), tick, [](double) {}};
};

TEST_F(LongPastJob, ReadingADayAtATimeGivesTheTicksOfAllSeriesAtOnce) {
    std::vector rules(4, idle_gpu());
    rules[1].any_gpu = true;
    rules[2].criterion = Criterion::gpu_utilization;
    rules[3].criterion = Criterion::cpu_use;
    rules[2].threshold = rules[3].threshold = 0.1;
    using Ticks = std::vector<std::tuple<WallTime, RuleStatus, float>>;
    const auto into = [](Ticks& ticks) {
        return [&ticks](std::size_t, const Tick& each) {
            ticks.emplace_back(each.end, each.status, std::isnan(each.measured) ? -1 : each.measured);
        };
    };
    const PolicyJob facts = policy_job(job.slurm, {}, {});
    Ticks plain;
    JobWatch{rules, tick}.advance(
        facts, job.nodes(), [&](const HeldNode& node) { return job.series.at(node.name); }, at_tick(length),
        into(plain));
    Ticks stored;
    JobWatch watch{rules, tick};
    series.advance(watch, facts, at_tick(length), into(stored));
    EXPECT_EQ(plain.size(), 4U * (length - 1));
    EXPECT_TRUE(stored == plain);
    EXPECT_EQ(reads, 2 * 3);
}

TEST_F(LongPastJob, EachPointsEnergyIsCountedOnce) {
    const std::vector times{at_tick(8640), at_tick(5), at_tick(length)};
    std::vector<double> plain(times.size());
    for (std::size_t i = 0; i < times.size(); ++i) {
        for (const auto& [node, all] : job.series) {
            // The CPU's series is a copy of this one.
            for (const Point& point : all.front().points)
                plain[i] += point.end > times[i] ? 2 * static_cast<double>(point.value.value_or(0)) : 0;
        }
    }
    EXPECT_EQ(series.joules_after(times, at_tick(length)), plain);
}

TEST_F(LongPastJob, TheStoreGivesOnlyTheBlocksAndMetricsThatAreAskedFor) {
    ASSERT_TRUE(store.read([&](const StoreReader& reader) {
        const auto some = reader.series(job.parts[0], {at_tick(4000), at_tick(5000), is_energy});
        ASSERT_EQ(some.size(), 2U);
        EXPECT_LE(some[0].start, at_tick(4000));
        EXPECT_GE(some[0].end(), at_tick(5000));
        // A small block is extended for five hours.
        EXPECT_LE(some[0].points.size(), 1000U + 2 * 1800);
    }));
}

TEST_F(LongPastJob, AReplayTellsHowFarItIsAndEndsWhenAReadFails) {
    const ReplayQuery question{policy_of(idle_gpu(PolicyMode::noop)), {}, noon, at_tick(length), tick, {}, {}};
    std::vector<double> shares;
    ASSERT_TRUE(replay_history(question, read, [&](double share) { shares.push_back(share); }));
    EXPECT_TRUE(std::ranges::is_sorted(shares));
    EXPECT_GE(std::set(shares.begin(), shares.end()).size(), 6U);
    EXPECT_DOUBLE_EQ(shares.back(), 1);

    for (const int good_reads : {3, reads - 1}) {
        reads = 0;
        const auto stopped = replay_history(question, [&](const auto& work) {
            return ++reads > good_reads ? fail("the hub is stopping") : store.read(work);
        });
        EXPECT_FALSE(stopped);
        EXPECT_EQ(reads, good_reads + 1);
    }
}

}  // namespace
}  // namespace sjoule::test
