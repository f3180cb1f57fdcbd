#include "store/database/store.hpp"

#include "core/system/file.hpp"
#include "link/protocol/messages.hpp"
#include "measure/spool/spool.hpp"
#include "store/database/sqlite.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// The job's `sequence`th minute.
Batch batch(std::int64_t sequence, std::int64_t epoch = 1) {
    const WallTime end = noon + sequence * 1min;
    UsageUpdate update{part("n1"), {{Metric::cpu_joules, "p", end - 1min, {{end, sequence}}}}, {{noon, joules(10)}}};
    update.usage.until = end;
    update.usage.steps[0].id = std::to_string(sequence % 3);
    return {"n1", epoch, sequence, {update}, {minute_of_books(end - 1min)}, {}};
}

class Stored : public testing::Test {
protected:
    void write(const std::function<void(StoreWriter&)>& work) {
        const auto written = store.write(work);
        ASSERT_TRUE(written) << written.error().message;
    }

    void add(const Batch& each) {
        write([&](StoreWriter& writer) { writer.add_batch(each, encode(each)); });
    }

    std::vector<RawJobId> to_ask(bool queued = false) {
        std::vector<RawJobId> ids;
        write([&](StoreWriter& writer) { ids = writer.jobs_to_ask_about([&](const auto&) { return queued; }); });
        return ids;
    }

    Scratch folder;
    Store store = Store::open_to_write(folder / "hub.db", "test").value();
};

TEST_F(Stored, TheBooksAreCutAtAnyMomentAndStillClose) {
    // The nth minute draws n times the first one's, from 11:50 to 12:40.
    for (int minute = 1; minute <= 50; ++minute) {
        add({"n1", 1, minute, {}, {minute_of_books(noon + (minute - 11) * 1min, minute)}, {}});
    }
    write([](StoreWriter& reader) {
        const auto books = [&](WallTime since, WallTime until) {
            return reader.node_ledgers(since, until).at(0).balance;
        };
        EXPECT_EQ(books(noon + 1min, noon + 90s).meter, joules(12 * 15L));
        const NodeBalance long_one = books(noon - 30s, noon + 31min);
        EXPECT_EQ(long_one.meter, joules(10 * 15L + 30L * (11 + 41) * 31 / 2));
        EXPECT_EQ(long_one.jobs + long_one.idle + long_one.system, long_one.meter);
        EXPECT_EQ(long_one.by_part[0], long_one.meter);
        EXPECT_FALSE(long_one.by_part[2]);
        EXPECT_EQ(long_one.covered, 31min + 30s);
        NodeBalance halves = books(noon - 30s, noon + 433s);
        halves += books(noon + 433s, noon + 31min);
        EXPECT_EQ(halves, long_one);
    });
}

TEST_F(Stored, ASpanAcrossAQuarterHourIsSharedBetweenThem) {
    add({"n1", 1, 1, {}, {minute_of_books(noon - 20s)}, {}});
    write([](StoreWriter& reader) {
        EXPECT_EQ(reader.node_ledgers(noon - 15min, noon).at(0).balance.meter, joules(10));
        EXPECT_EQ(reader.node_ledgers(noon, noon + 15min).at(0).balance.meter, joules(20));
    });
}

TEST_F(Stored, AnOldQuarterHourIsCutInProportion) {
    add({"n1", 1, 1, {}, {minute_of_books(noon, 1), minute_of_books(noon + 1min, 3)}, {}});
    add({"n1", 1, 2, {}, {minute_of_books(noon + 72h)}, {}});
    write(
        [](StoreWriter& reader) { EXPECT_EQ(reader.node_ledgers(noon, noon + 1min).at(0).balance.meter, joules(60)); });
}

TEST_F(Stored, ANodeGetsItsOwnBaselineBackOrElseTheMedianOfItsKind) {
    for (const auto& [node, watts] : {std::pair{"n1", 61.5}, {"n2", 400.0}, {"n3", 58.0}}) {
        add({node, 1, 1, {}, {}, {{"package-0", "Xeon", watts, BaselineOrigin::learned}}});
    }
    add({"n4", 1, 1, {}, {}, {{"package-0", "EPYC", 90, BaselineOrigin::assumed}}});
    write([](StoreWriter& reader) {
        const Baseline assumed{"package-0", "Xeon", 10, BaselineOrigin::assumed};
        EXPECT_EQ(reader.better_than("n3", assumed), (Baseline{"package-0", "Xeon", 58, BaselineOrigin::learned}));
        EXPECT_EQ(reader.better_than("n9", assumed), (Baseline{"package-0", "Xeon", 61.5, BaselineOrigin::like_nodes}));
        const Baseline with_memory{"package-0", "Xeon, memory class 56", 10, BaselineOrigin::assumed};
        EXPECT_EQ(reader.better_than("n3", with_memory).value().watts, 58);
        EXPECT_FALSE(reader.better_than("n9", with_memory));
        EXPECT_FALSE(reader.better_than("n3", {"package-0", "EPYC", 10, BaselineOrigin::assumed}));
        EXPECT_FALSE(reader.better_than("n3", {"package-0", "Xeon", 10, BaselineOrigin::configured}));
    });
}

TEST_F(Stored, ABaselineThatItsNodeHasGivenUpIsForgotten) {
    add({"n1", 1, 1, {}, {}, {{"node", "Xeon", 440, BaselineOrigin::learned}}});
    add({"n2", 1, 1, {}, {}, {{"node", "Xeon", 150, BaselineOrigin::learned}}});
    add({"n1", 1, 2, {}, {}, {{"node", "Xeon", 150, BaselineOrigin::like_nodes}}});
    write([](StoreWriter& reader) {
        EXPECT_EQ(reader.better_than("n1", {"node", "Xeon", 0, BaselineOrigin::assumed}),
                  (Baseline{"node", "Xeon", 150, BaselineOrigin::like_nodes}));
    });
}

TEST_F(Stored, AHealthyNodeThatBorrowsABaselineAfterARestartGetsItsOwnBack) {
    add({"n1", 1, 1, {}, {}, {{"node", "Xeon", 160, BaselineOrigin::learned}}});
    const Baseline borrowed{"node", "Xeon", 150, BaselineOrigin::like_nodes};
    add({"n1", 2, 1, {}, {}, {borrowed}});
    write([&](StoreWriter& reader) {
        EXPECT_EQ(reader.better_than("n1", borrowed), (Baseline{"node", "Xeon", 160, BaselineOrigin::learned}));
    });
}

TEST_F(Stored, ANodeThatSlurmKeepsPoweredDownHasASignOfNowAndARetiredOneHasNone) {
    for (const char* node : {"off", "dead"}) add({node, 1, 1, {}, {minute_of_books(noon)}, {}});
    add({"retired", 1, 1, {}, {minute_of_books(noon - 8 * 24h)}, {}});
    write([](StoreWriter& writer) {
        writer.record_power({{"off", NodePower::off}, {"dead", NodePower::down}}, noon + 2h, 1min);
        const WallTime now = noon + 2h + 30s;
        EXPECT_EQ(writer.last_signs_of_nodes(now),
                  (std::map<std::string, WallTime>{{"dead", noon + 1min}, {"off", now}}));
    });
}

TEST_F(Stored, ANodeHearsOfItsOwnShards) {
    SlurmJob job = slurm_job(7, "RUNNING");
    job.shards_by_node = {1, 3};
    write([&](StoreWriter& writer) {
        writer.record(job);
        EXPECT_EQ(writer.news_of(part("n2")).value().shards, 3);
    });
}

TEST_F(Stored, ARepeatedBatchChangesNothing) {
    for (const int sequence : {1, 2, 1, 2}) add(batch(sequence));
    add(batch(1, 2));
    write([](StoreWriter& reader) {
        ASSERT_EQ(reader.usages(7).size(), 1U);
        EXPECT_EQ(reader.quarters(part("n1")).at(noon), joules(30));
        EXPECT_EQ(reader.node_ledgers(noon, noon + 2min).at(0).balance.meter, joules(90));
        EXPECT_EQ(reader.node_ledgers(noon + 15min, noon + 1h).at(0).balance, NodeBalance{});
        EXPECT_TRUE(reader.node_ledgers(noon - 2h, noon - 1h).empty());
        EXPECT_TRUE(reader.node_ledgers(noon + 200h, noon + 201h).empty());
    });
}

TEST_F(Stored, SeriesAreWholeBeforeAndAfterPacking) {
    for (int sequence = 1; sequence <= 100; ++sequence) add(batch(sequence));
    EXPECT_GE(sql::Database(folder / "hub.db", false).integer("SELECT count(*) FROM series_blocks"), 1);
    write([](StoreWriter& writer) {
        const auto before = writer.series(part("n1"));
        ASSERT_EQ(before.at(0).points.size(), 100U);
        EXPECT_EQ(before[0].points.back(), (Point{noon + 100min, 100}));
        writer.pack_journal("n1");
        EXPECT_EQ(writer.series(part("n1")), before);
        EXPECT_EQ(writer.usages(7).at(0).steps.size(), 3U);
    });
}

TEST_F(Stored, AFailedWriteLeavesNothing) {
    EXPECT_FALSE(store.write([](StoreWriter& writer) {
        writer.add_batch(batch(1), encode(batch(1)));
        throw sql::Failure{"disk full"};
    }));
    write([](StoreWriter& reader) { EXPECT_TRUE(reader.usages(7).empty()); });
}

TEST_F(Stored, SlurmsFactsComeBackAsTheyWentInAndAVerdictStands) {
    SlurmJob job = slurm_job();
    job.identity.name = "'); DROP TABLE slurm_jobs; --\xff";
    job.identity.alias = parse_job_id("5_3");
    write([&](StoreWriter& writer) {
        writer.record(job);
        writer.record(slurm_job(7, "RUNNING"));
        EXPECT_EQ(writer.slurm_jobs(7), std::vector{job});
        EXPECT_EQ(writer.raw_ids({*parse_job_id("5_3"), {}, {}, false}), std::set<RawJobId>{7});
        EXPECT_EQ(writer.raw_ids({{5}, {}, {}, false}), std::set<RawJobId>{5});
    });
}

TEST_F(Stored, AccountingIsAskedOnlyAboutJobsWithoutAVerdict) {
    add(batch(1));
    EXPECT_EQ(to_ask(), std::vector<RawJobId>{7});
    write([](StoreWriter& writer) { writer.record(slurm_job(7, "RUNNING")); });
    EXPECT_TRUE(to_ask(true).empty());
    EXPECT_EQ(to_ask(), std::vector<RawJobId>{7});
    write([](StoreWriter& writer) { writer.record(slurm_job()); });
    EXPECT_TRUE(to_ask().empty());
}

TEST_F(Stored, AccountingIsNotAskedForEver) {
    add(batch(1));
    write([](StoreWriter& writer) {
        for (int round = 0; round < 100; ++round) writer.count_inquiry(7);
    });
    EXPECT_TRUE(to_ask().empty());
}

TEST_F(Stored, AnOldJobWithTheSameIdEndsNoNewOne) {
    write([](StoreWriter& writer) {
        writer.record(slurm_job());
        EXPECT_EQ(writer.news_of(part("n1")), (JobNews{7, noon, true, {}}));
        EXPECT_FALSE(writer.news_of(part("n1", 7, noon + 24h)));
    });
}

TEST(Sqlite, ValuesAreWrittenAndReadByTheNamesOfTheirColumnsInAnyOrder) {
    sql::Database database{":memory:", true};
    database.run_script("CREATE TABLE pairs (a, b)");
    const char* const command = "INSERT INTO pairs";
    database.insert(command, {{"a", 1}, {"b", 2}});
    database.insert(command, {{"b", 10}, {"a", 20}});
    auto sums = database.query("SELECT sum(a) AS a, sum(b) AS b FROM pairs");
    ASSERT_TRUE(sums.next());
    EXPECT_EQ(sums.integer("b"), 12);
    EXPECT_EQ(sums.integer("a"), 21);
    EXPECT_THROW(std::ignore = sums.integer("c"), sql::Failure);
}

TEST(StoreFile, OneThatIsNotOursIsRefusedUntouched) {
    const Scratch folder;
    for (const char* name : {"later.db", "unreleased.db", "other-cluster.db"})
        ASSERT_TRUE(Store::open_to_write(folder / name, "a"));
    sql::Database(folder / "later.db", true).run_script("PRAGMA user_version = 99");
    sql::Database(folder / "unreleased.db", true).run_script("PRAGMA user_version = 1");
    sql::Database(folder / "foreign.db", true).run_script("CREATE TABLE recipes (name)");
    folder.put("text.db", std::string(200, 'x'));
    for (const auto& [name, reason] : {std::pair{"later.db", "Upgrade sjoule-hub"},
                                       {"unreleased.db", "before the first release"},
                                       {"other-cluster.db", "cluster a, not b"},
                                       {"foreign.db", "another program's"},
                                       {"text.db", "not a database"}}) {
        const auto before = read_file(folder / name);
        EXPECT_TRUE(contains(Store::open_to_write(folder / name, "b").error().message, reason));
        EXPECT_EQ(read_file(folder / name).value(), before.value()) << name;
    }
}

std::vector<std::string> drain(Spool& spool) {
    std::vector<std::string> batches;
    for (auto item = spool.after(0); item; item = spool.after(item->batch_id)) batches.push_back(item->batch);
    return batches;
}

using Batches = std::vector<std::string>;

TEST(Spool, KeepsWhatIsUnacknowledgedAcrossARestart) {
    const Scratch folder;
    Spool first = Spool::open(folder / "spool", 1'000'000).value();
    for (const char* text : {"a", "b", "c"}) first.push(text);
    first.remove_through(first.after(0)->batch_id);
    Spool second = Spool::open(folder / "spool", 1'000'000).value();
    second.push("d");
    EXPECT_EQ(drain(second), (Batches{"b", "c", "d"}));
}

TEST(Spool, DropsTheOldestAtItsLimit) {
    const Scratch folder;
    Spool spool = Spool::open(folder.path(), 8192).value();
    for (const char* text : {"a", "b", "c"}) spool.push(text);
    EXPECT_EQ(drain(spool), (Batches{"b", "c"}));
    EXPECT_EQ(list_folder(folder.path()).size(), 2U);
}

TEST(Spool, ATornFileCostsOnlyItself) {
    const Scratch folder;
    Spool spool = Spool::open(folder.path(), 1'000'000).value();
    for (const char* text : {"first", "second", "third"}) spool.push(text);
    const std::string name = list_folder(folder.path()).at(1);
    const std::string whole = read_file(folder / name).value();
    folder.put(name, whole.substr(0, whole.size() - 1));
    EXPECT_EQ(drain(spool), (Batches{"first", "third"}));
}

TEST(Spool, HoldsABatchInMemoryWhenItCannotWrite) {
    const Scratch folder;
    Spool spool = Spool::open(folder / "spool", 1'000'000).value();
    ASSERT_EQ(rmdir((folder / "spool").c_str()), 0);
    spool.push("a");
    EXPECT_EQ(drain(spool), Batches{"a"});
}

TEST(Spool, RefusesALaterReleasesFilesAndLeavesThem) {
    const Scratch folder;
    folder.put("00000000000000000001.batch", "sjoule spool 2\n...");
    EXPECT_TRUE(contains(Spool::open(folder.path(), 1'000'000).error().message, "later sjouled"));
    EXPECT_EQ(list_folder(folder.path()).size(), 1U);
}

}  // namespace
}  // namespace sjoule::test
