#include "store/upkeep/energy_write_worker.hpp"

#include <random>

#include "link/protocol/messages.hpp"
#include "store/queries/store_source.hpp"
#include "support/fake_slurm.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// Each job draws 150 W on one node. The setting was turned on at noon, and all others have their defaults.
class EnergyWrites : public testing::Test {
protected:
    using Spoil = std::function<void(NodeUsage&)>;

    EnergyWrites() {
        settings.accounting.write_energy = true;
        restart();
    }

    void restart() {
        worker.emplace(settings, writer, slurm, clock, zone);
        round = 0;
        due = clock.elapsed;
    }

    SlurmJob& submit(RawJobId raw_id, std::chrono::seconds run_time) { return slurm.submit(raw_id, alice, run_time); }

    void run_until(std::chrono::seconds elapsed) {
        while (due < elapsed) {
            clock.elapsed = std::max(clock.elapsed, due);
            hear_of_jobs();
            due = clock.elapsed + std::chrono::ceil<std::chrono::seconds>(worker->serve(round++));
        }
        clock.elapsed = elapsed;
    }

    void hear_of_jobs() {
        for (const auto& [record, run_time] : slurm.jobs()) {
            if (!is_final(record.state) || !heard.emplace(record.identity.raw_id, record.submit).second) continue;
            send_part(record);
            in_store([&job = record](StoreWriter& store) { store.record(job); });
        }
        in_store([&](StoreWriter& store) { settle_summaries(store, settings, clock.wall(), 10'000); });
    }

    void send_part(const SlurmJob& job) {
        const auto run_time = *job.end - *job.start;
        NodeUsage usage = part(job.identity.hostlist, job.identity.raw_id, *job.start);
        usage.identity = job.identity;
        usage.until = *job.end;
        usage.steps.clear();
        usage.energy = {};
        usage.energy.charge(Part::cpu, Quality::apportioned, joules(50 * (run_time / 1s)),
                            joules(100 * (run_time / 1s)));
        usage.energy.covered = run_time;
        usage.gpu_count = 1;
        if (const auto spoil = spoils.find(job.identity.raw_id); spoil != spoils.end()) spoil->second(usage);
        const Batch batch{usage.node, 1, ++sequence, {{usage, {}, {}}}, {}, {}};
        in_store([&](StoreWriter& store) { store.add_batch(batch, encode(batch)); });
    }

    void in_store(const std::function<void(StoreWriter&)>& work) { ASSERT_TRUE(writer.submit_and_wait(work)); }

    // By raw id, in the order of the attempts.
    std::vector<std::pair<RawJobId, std::int64_t>> in_slurm() const {
        std::vector<std::pair<RawJobId, std::int64_t>> all;
        all.reserve(slurm.joules.size());
        for (const auto& [attempt, amount] : slurm.joules) all.emplace_back(attempt.first, amount);
        return all;
    }

    std::size_t entries_sent() const {
        std::size_t count = 0;
        for (const auto& call : slurm.modifications) count += call.entries.size();
        return count;
    }

    Finding health() const { return worker->health().at(0); }

    using Written = std::vector<std::pair<RawJobId, std::int64_t>>;
    Settings settings;
    TimeZone zone;
    ManualClock clock;
    FakeSlurm slurm{clock};
    Scratch folder{Scratch::in_memory()};
    WriteQueue writer{Store::open_to_write(folder / "hub.db", "test").value()};
    std::optional<EnergyWriteWorker> worker;
    std::map<RawJobId, Spoil> spoils;
    std::set<StoreReader::AttemptKey> heard;
    std::chrono::seconds due{};
    unsigned round = 0;
    std::int64_t sequence = 0;
};

TEST_F(EnergyWrites, AreOffByDefault) {
    settings = {};
    submit(1, 100s);
    run_until(3h);
    EXPECT_EQ(slurm.support_calls + slurm.record_calls + std::ssize(slurm.modifications), 0);
    EXPECT_TRUE(worker->health().empty());
}

TEST_F(EnergyWrites, JobsAreWrittenTogetherAndOnceAFewMinutesAfterTheirEnds) {
    submit(1, 100s);
    submit(2, 200s);
    submit(3, 48h);
    run_until(6min);
    EXPECT_EQ(in_slurm(), Written{});
    run_until(11min);
    EXPECT_EQ(in_slurm(), (Written{{1, 15'000}, {2, 30'000}}));
    in_store([](StoreWriter& store) { store.outdate_summaries(); });
    restart();
    run_until(5h);
    EXPECT_EQ(slurm.modifications.size(), 1U);
    EXPECT_EQ(slurm.record_calls, 2);
    EXPECT_EQ(health().detail, "jobs of the last 7 days: 2 written, 0 waiting");
}

TEST_F(EnergyWrites, JobsThatEndedBeforeItWasTurnedOnAreLeftAlone) {
    run_until(1min);
    settings.accounting.write_energy = false;
    restart();
    submit(1, 100s);
    run_until(2h);
    settings.accounting.write_energy = true;
    restart();
    run_until(2h + 1min);
    in_store([](StoreWriter& store) { store.outdate_summaries(); });
    submit(2, 100s);
    run_until(3h);
    EXPECT_EQ(in_slurm(), (Written{{2, 15'000}}));
}

TEST_F(EnergyWrites, AnEstimateOrALowerBoundIsNeverWritten) {
    spoils[1] = [](NodeUsage& usage) { usage.energy.charge(Part::dram, Quality::estimated, joules(1), joules(1)); };
    spoils[2] = [](NodeUsage& usage) { usage.energy.covered = 99s; };
    spoils[3] = [](NodeUsage& usage) { usage.ended = false; };
    spoils[4] = [](NodeUsage& usage) { usage.energy = {}; };
    spoils[5] = [](NodeUsage& usage) { usage.notes.push_back(notes::gpus_counted_late()); };
    for (RawJobId id = 1; id <= 7; ++id) submit(id, 100s);
    run_until(1s);
    slurm.job(6).identity.hostlist = "n[6,66]";
    spoils[6] = [](NodeUsage& usage) { usage.node = "n6"; };
    run_until(30min);
    EXPECT_EQ(in_slurm(), (Written{{7, 15'000}}));
    EXPECT_TRUE(contains(health().detail, "1 written, 0 waiting, 6 not wholly measured"));

    spoils.clear();
    send_part(slurm.job(3));
    run_until(45min);
    EXPECT_EQ(in_slurm(), (Written{{3, 15'000}, {7, 15'000}}));
}

TEST_F(EnergyWrites, AFigureThatSlurmHasIsKept) {
    slurm.joules[{1, submit(1, 100s).submit}] = 77'000;
    run_until(2h);
    EXPECT_EQ(in_slurm(), (Written{{1, 77'000}}));
    EXPECT_TRUE(slurm.modifications.empty());
    EXPECT_TRUE(contains(health().detail, "1 with a figure already"));
}

TEST_F(EnergyWrites, AnEarlierAttemptsEnergyNeverGoesToTheNext) {
    submit(1, 1000s);
    run_until(100s);
    slurm.requeue(1);
    run_until(15min);
    EXPECT_EQ(in_slurm(), Written{});
    run_until(1h);
    EXPECT_EQ(slurm.joules, (decltype(slurm.joules){{{1, noon + 100s}, 150'000}}));
    EXPECT_TRUE(contains(health().detail, "1 written, 0 waiting, 1 requeued or resized"));
}

TEST_F(EnergyWrites, ATaskThatHasItsArraysNumberIsWrittenAlone) {
    submit(11, 100s).identity.alias = parse_job_id("10_0");
    submit(10, 200s).identity.alias = parse_job_id("10_1");
    run_until(1h);
    EXPECT_EQ(in_slurm(), (Written{{10, 30'000}, {11, 15'000}}));
}

TEST_F(EnergyWrites, AWriteWhoseAnswerWasLostIsNotRepeated) {
    slurm.scontrol_times_out = true;
    submit(1, 100s);
    run_until(11min);
    EXPECT_EQ(health().verdict, Verdict::problem);
    restart();
    run_until(1h);
    EXPECT_EQ(entries_sent(), 1U);
    EXPECT_EQ(health().detail, "jobs of the last 7 days: 1 written, 0 waiting");
}

TEST_F(EnergyWrites, AWriteThatSlurmRefusesIsTriedThreeTimes) {
    slurm.denies_changes = true;
    submit(1, 100s);
    run_until(11min);
    EXPECT_TRUE(contains(health().detail, "Access/permission denied"));
    run_until(24h);
    EXPECT_EQ(entries_sent(), 3U);
    EXPECT_TRUE(contains(health().detail, "1 that Slurm did not take"));
}

TEST_F(EnergyWrites, JobsWaitWhileSlurmdbdIsDown) {
    slurm.slurmdbd_outage = {noon + 1min, noon + 6h};
    submit(1, 100s);
    run_until(6h);
    EXPECT_LE(slurm.record_calls, 10);
    run_until(8h);
    EXPECT_EQ(in_slurm(), (Written{{1, 15'000}}));
}

TEST_F(EnergyWrites, AnObstacleIsNamedWithItsRemedyAndLookedAtOnceAnHour) {
    submit(1, 100s);
    for (const auto& [support, remedy] :
         {std::pair{EnergySupport{"25.05.8", false}, "Upgrade Slurm to 25.11"},
          {EnergySupport{"25.11.0", true, "", false}, "adminlevel=operator"},
          {EnergySupport{"25.11.0", true, "acct_gather_energy/rapl", true}, "AcctGatherEnergyType"}}) {
        slurm.support = support;
        slurm.support_calls = 0;
        run_until(clock.elapsed + 10h);
        EXPECT_EQ(slurm.support_calls, 10);
        EXPECT_EQ(health().verdict, Verdict::problem);
        EXPECT_TRUE(contains(health().remedy, remedy));
    }
    EXPECT_EQ(slurm.record_calls + std::ssize(slurm.modifications), 0);
    slurm.support = EnergySupport{"25.11.0", true, "", true};
    run_until(clock.elapsed + 1h);
    EXPECT_EQ(in_slurm(), (Written{{1, 15'000}}));
}

TEST_F(EnergyWrites, ABurstIsWrittenInBoundedCalls) {
    for (RawJobId id = 1; id <= 450; ++id) submit(id, 100s);
    run_until(12min);
    EXPECT_EQ(slurm.joules.size(), 450U);
    ASSERT_EQ(slurm.modifications.size(), 3U);
    EXPECT_EQ(slurm.modifications[0].entries.size(), 200U);
    EXPECT_EQ(slurm.modifications[1].time - slurm.modifications[0].time, 30s);
}

// slurmdbd's hourly sums, as its source makes them: each job that has energy by then adds all of it to every hour in
// which it waited or ran. Gives how often each job is counted in the end.
std::map<RawJobId, int> times_counted_by_sreport(FakeSlurm& slurm, WallTime first_hour, WallTime until) {
    std::map<WallTime, std::set<RawJobId>> jobs_by_hour;
    std::set<RawJobId> written;
    auto call = slurm.modifications.begin();
    for (WallTime rollup = first_hour + 1h; rollup <= until; rollup += 1h) {
        WallTime since = rollup - 1h;
        for (; call != slurm.modifications.end() && call->time < rollup; ++call) {
            for (const EnergyEntry& entry : call->entries) {
                written.insert(entry.id.number);
                since = std::min(since, std::max(entry.reroll_since, *slurm.job(entry.id.number).start));
            }
        }
        for (WallTime hour = rollup - 1h; hour + 1h > since; hour -= 1h) {
            jobs_by_hour[hour].clear();
            for (const RawJobId id : written) {
                if (slurm.job(id).submit < hour + 1h && slurm.job(id).end >= hour) jobs_by_hour[hour].insert(id);
            }
        }
    }
    std::map<RawJobId, int> counts;
    for (const auto& [hour, ids] : jobs_by_hour) {
        for (const RawJobId id : ids) ++counts[id];
    }
    return counts;
}

TEST_F(EnergyWrites, SreportCountsEachJobOnceInAZoneWithHalfHours) {
    zone.first_offset = 19'800;
    restart();
    std::mt19937 random{22};
    for (RawJobId id = 1; id <= 120; ++id) {
        run_until(clock.elapsed + std::chrono::seconds{1 + random() % 400});
        submit(id, std::chrono::seconds{60 + random() % (id % 2 == 0 ? 600 : 15'000)});
    }
    run_until(15h);
    const auto counts = times_counted_by_sreport(slurm, noon - 30min, clock.wall());
    EXPECT_EQ(counts.size(), 120U);
    for (const auto& [id, count] : counts) EXPECT_EQ(count, 1) << id;
}

TEST_F(EnergyWrites, AfterAnOutageSacctHasEveryJobAndSreportCountsNoneTwice) {
    run_until(1s);
    for (RawJobId id = 1; id <= 20; ++id) submit(id, 20min * id);
    std::ignore = slurm.jobs();
    clock.elapsed = 6h + 30min;
    restart();
    run_until(10h);
    EXPECT_EQ(slurm.joules.size(), 20U);
    const auto counts = times_counted_by_sreport(slurm, noon, clock.wall());
    EXPECT_EQ(counts.size(), 6U);
    for (const auto& [id, count] : counts) EXPECT_EQ(count, 1) << id;
}

}  // namespace
}  // namespace sjoule::test
