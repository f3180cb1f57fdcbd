#include <random>
#include <thread>

#include "core/system/file.hpp"
#include "link/protocol/messages.hpp"
#include "policy/decision/judged_metrics.hpp"
#include "store/database/backup.hpp"
#include "store/database/series_codec.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/summary_codec.hpp"
#include "store/upkeep/retention_worker.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

using std::chrono::days;

std::vector<Series> random_block(std::mt19937_64& random) {
    std::vector<Series> all(random() % 5);
    for (Series& series : all) {
        series = {static_cast<Metric>(random() % metric_names.size()), std::string(random() % 3, '\xe9'), noon, {}};
        const unsigned digits = random() % 64;
        const std::uint64_t unit = random() % 2 == 0 ? 1 : 4096;
        const bool regular = random() % 2 == 0;
        for (auto left = regular ? 200 : random() % 400; left > 0; --left) {
            const Count value = static_cast<std::int64_t>((random() >> digits) * unit);
            series.points.push_back(
                {series.end() + (regular ? 10'000 : 1 + random() % 99'999) * 1ms, random() % 9 == 0 ? Count{} : value});
        }
    }
    return all;
}

TEST(SeriesCodec, GivesBackJustWhatItWasGivenAndRefusesATornBlock) {
    for (unsigned seed = 1; seed <= 300; ++seed) {
        std::mt19937_64 random{seed};
        const auto all = random_block(random);
        const std::string block = pack_series(all);
        EXPECT_EQ(unpack_series(BlockFormat::range_coded, block).value(), all) << seed;
        EXPECT_FALSE(unpack_series(BlockFormat::range_coded, block.substr(0, block.size() - 1))) << seed;
    }
}

TEST(SeriesCodec, GivesBackAnyChoiceOfMetricsInTheirOrder) {
    int split_blocks = 0;
    for (unsigned seed = 1; seed <= 300; ++seed) {
        std::mt19937_64 random{seed};
        const auto all = random_block(random);
        const auto [format, block] = pack_block(all);
        split_blocks += format == BlockFormat::split ? 1 : 0;
        for (const IsWanted is_wanted : {is_any_metric, is_judged, is_energy}) {
            auto wanted = all;
            std::erase_if(wanted, [&](const Series& series) { return !is_wanted(series.metric); });
            EXPECT_EQ(unpack_series(format, block, is_wanted).value(), wanted) << seed;
        }
        EXPECT_FALSE(unpack_series(format, block.substr(0, block.size() - 1))) << seed;
        EXPECT_FALSE(unpack_series(format, block.substr(0, block.size() / 2))) << seed;
    }
    EXPECT_GT(split_blocks, 100);
}

TEST(SeriesCodec, ThePolicysSeriesAreReadWithoutDecodingTheOthers) {
    const Series memory{Metric::memory_bytes, "", noon, {{noon + 10s, gib}, {noon + 20s, 2 * gib}}};
    const Series gpu{Metric::gpu_joules, "gpu-0", noon, {{noon + 10s, 550}, {noon + 20s, Count{}}}};
    auto [format, block] = pack_block({memory, gpu});
    block.resize(block.size() - pack_series({memory}).size());
    EXPECT_EQ(unpack_series(format, block, is_judged).value(), std::vector{gpu});
    EXPECT_FALSE(unpack_series(format, block));
}

TEST(SeriesCodec, ASteadySeriesAndWholePagesCostNextToNothing) {
    Series steady{Metric::memory_bytes, "", noon, {}};
    Series paged = steady;
    for (std::int64_t i = 0; i < 360; ++i) {
        steady.points.push_back({steady.end() + 10s, gib});
        paged.points.push_back({paged.end() + 10s, gib + i * 4096});
    }
    EXPECT_LT(pack_series({steady}).size(), 50U);
    EXPECT_LT(pack_series({paged}).size(), 60U);
    steady.metric = Metric::gpu_busy_percent;
    EXPECT_LT(pack_block({steady}).bytes.size(), 70U);
}

TEST(SummaryCodec, KeepsUnknownApartFromZero) {
    JobSummary job;
    job.id = {5, JobId::Kind::array_task, 3};
    job.id = JobId{7};
    job.user = "alice";
    job.state = JobState::failed;
    job.uid = 0;
    job.end = noon;
    job.used.energy.joules = 0;
    job.used.cpu.efficiency = 0.25;
    job.burdens.back() = 7;
    JobSummary back;
    back.name = "the job before";
    back.gpu_count = 4;
    const std::string bytes = encode(job);
    ASSERT_TRUE(decode_summary(bytes, back));
    EXPECT_EQ(std::tie(back.id, back.user, back.name, back.state, back.uid, back.start, back.end,
                       back.used.energy.joules, back.gpu_count, back.used.cpu.efficiency, back.burdens),
              std::tie(job.id, job.user, job.name, job.state, job.uid, job.start, job.end, job.used.energy.joules,
                       job.gpu_count, job.used.cpu.efficiency, job.burdens));
    EXPECT_FALSE(decode_summary("", back));
}

TEST(Thinning, AddsAmountsKeepsPeaksAveragesPercentagesAndFillsNoGap) {
    const std::vector<Point> points{{noon + 10s, 10}, {noon + 40s, 50}, {noon + 50s, {}}, {noon + 55s, {}},
                                    {noon + 60s, 7},  {noon + 70s, 1},  {noon + 80s, 3}};
    for (const auto& [metric, first, last] :
         {std::tuple{Metric::gpu_joules, 60, 4}, {Metric::memory_bytes, 50, 3}, {Metric::gpu_busy_percent, 40, 2}}) {
        EXPECT_EQ(thinned({metric, "", noon, points}, 60s).points,
                  (std::vector<Point>{{noon + 40s, first}, {noon + 55s, {}}, {noon + 60s, 7}, {noon + 80s, last}}));
    }
}

class Kept : public testing::Test {
protected:
    void write(const std::function<void(StoreWriter&)>& work) {
        const auto written = store->write(work);
        ASSERT_TRUE(written) << written.error().message;
    }

    // A minute of job 7 for each batch, at 1 W.
    void add_minutes(std::int64_t first, std::int64_t last, bool ends = true) {
        write([&](StoreWriter& writer) {
            for (std::int64_t minute = first; minute <= last; ++minute) {
                UsageUpdate update{
                    part("n1"), {{Metric::cpu_joules, "p", noon + (minute - 1) * 1min, {}}}, {{noon, joules(60)}}};
                Series& series = update.series[0];
                for (int i = 0; i < 6; ++i) series.points.push_back({series.end() + 10s, 10});
                update.usage.until = series.end();
                update.usage.ended = ends && minute == last;
                const Batch batch{"n1", 1, minute, {update}, {minute_of_books(series.start)}, {}};
                writer.add_batch(batch, encode(batch));
            }
        });
    }

    // The number of its points then, and their sum.
    std::pair<std::size_t, std::int64_t> series_at(WallTime now) {
        std::pair<std::size_t, std::int64_t> found;
        write([&](StoreWriter& writer) {
            while (age_series(writer, {}, now)) {
            }
            for (const Series& series : writer.series(part("n1"))) {
                found.first = series.points.size();
                for (const Point& point : series.points) found.second += point.value.value();
            }
        });
        return found;
    }

    Result<Restored> restore(const std::string& name) {
        return open_backup(folder / name).and_then([&](const Descriptor& backup) {
            return restore_store(backup, path, "test", [](StoreWriter& writer) { writer.set_fact("restored", "yes"); });
        });
    }

    Scratch folder;
    std::string path = folder / "hub.db";
    std::optional<Store> store = Store::open_to_write(path, "test").value();
};

TEST_F(Kept, SeriesAreWholeForThirtyDaysThenThinnedThenDroppedAndTotalsStay) {
    add_minutes(1, 100);
    EXPECT_EQ(series_at(noon + days{30}), std::pair(600UL, 6000L));
    const auto [points, sum] = series_at(noon + days{31});
    EXPECT_LE(points, 22U);
    EXPECT_EQ(sum, 6000);
    EXPECT_EQ(series_at(noon + days{400}).second, 6000);
    EXPECT_EQ(series_at(noon + days{401}).first, 0U);
    write([](StoreWriter& reader) {
        EXPECT_EQ(reader.usages(7).at(0).energy.total(), joules(15'000));
        EXPECT_EQ(reader.quarters(part("n1")).at(noon), joules(6000));
        EXPECT_EQ(reader.series_horizons().dropped_until, noon + 100min);
    });
}

TEST_F(Kept, ARunningJobsSeriesStayWholeAndADeadNodesDoNot) {
    add_minutes(1, 100, false);
    write([](StoreWriter& writer) { writer.record(slurm_job(7, "RUNNING")); });
    EXPECT_EQ(series_at(noon + days{31}).first, 600U);
    write([](StoreWriter& writer) { writer.record(slurm_job(7, "NODE_FAIL")); });
    EXPECT_LE(series_at(noon + days{31}).first, 22U);
}

TEST_F(Kept, AClockThatLeapsAgesNothingAtOnceAndHoldsNothingUp) {
    write([](StoreWriter& writer) {
        EXPECT_EQ(advance_retention_clock(writer, noon, 2min), noon);
        EXPECT_EQ(advance_retention_clock(writer, noon + days{3650}, 2min), noon + 2min);
        EXPECT_EQ(advance_retention_clock(writer, noon - days{9000}, 2min), noon - days{9000});
        EXPECT_EQ(advance_retention_clock(writer, noon + 3min, 2min), noon + 3min);
    });
}

TEST_F(Kept, ABackupTakenAmidWritesIsOfOneMomentAndIsRestored) {
    add_minutes(1, 100);
    std::atomic<bool> backed_up = false;
    std::thread hub{[&] {
        for (std::int64_t minute = 101; !backed_up; ++minute) add_minutes(minute, minute);
    }};
    const auto first = back_up_store(path, folder / "copy.db");
    const auto second = back_up_store(path, folder / "copy.db");
    backed_up = true;
    hub.join();
    ASSERT_TRUE(first && second);
    store.reset();

    const Text aside = restore("copy.db").value().aside;
    EXPECT_TRUE(Store::open_to_write(aside.value(), "test"));
    store = Store::open_to_write(path, "test").value();
    const std::int64_t in_series = series_at(noon).second;
    EXPECT_GE(in_series, 6000);
    write([&](StoreWriter& reader) {
        EXPECT_EQ(reader.fact("restored"), "yes");
        EXPECT_EQ(reader.quarters(part("n1")).at(noon), joules(in_series));
        EXPECT_EQ(reader.node_ledgers(noon, noon + days{9}).at(0).balance.meter, joules(in_series / 2));
    });
}

TEST_F(Kept, ABackupReplacesNothingButAnEarlierOne) {
    folder.put("notes.txt", std::string(200, 'x'));
    for (const std::string& target : {path, folder / "notes.txt", folder.path()})
        EXPECT_TRUE(contains(back_up_store(path, target).error().message, "not an earlier backup"));
    EXPECT_TRUE(contains(back_up_store(path, folder / "no/copy.db").error().message, "cannot write in"));
    EXPECT_TRUE(contains(back_up_store(folder / "none.db", folder / "copy.db").error().message, "cannot read"));
}

TEST_F(Kept, ABadBackupIsRefusedAndTheStoreStays) {
    add_minutes(1, 100);
    for (const char* name : {"later.db", "other.db", "torn.db"}) ASSERT_TRUE(back_up_store(path, folder / name));
    store.reset();
    // Without their checksums, which the changes would break.
    for (const char* name : {"later.db", "other.db"}) ASSERT_TRUE(check_and_remove_checksum(folder / name));
    sql::Database(folder / "later.db", true).run_script("PRAGMA user_version = 99");
    sql::Database(folder / "other.db", true).run_script("UPDATE facts SET value = 'b' WHERE name = 'cluster'");
    folder.put("torn.db", read_file(folder / "torn.db")->substr(0, 100'000));
    folder.put("empty.db", "");
    const auto files = list_folder(folder.path());
    const std::string before = read_file(path).value();
    for (const auto& [name, reason] :
         {std::pair{"later.db", "Upgrade"}, {"other.db", "cluster b"}, {"torn.db", "cut short"}, {"empty.db", "empty"}})
        EXPECT_TRUE(contains(restore(name).error().message, reason));
    EXPECT_EQ(read_file(path).value(), before);
    EXPECT_EQ(list_folder(folder.path()), files);
}

}  // namespace
}  // namespace sjoule::test
