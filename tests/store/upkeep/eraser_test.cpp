#include <future>

#include "store/upkeep/erased_store.hpp"
#include "store/upkeep/past_days.hpp"

namespace sjoule::test {
namespace {

using Ids = std::set<RawJobId>;
using Erasing = StoreWithZelda;

TEST_F(Erasing, ADryRunCountsHerRecordsAndChangesNothing) {
    add_zelda_as_admin();
    const std::string before = render_json(report(measured));
    const ErasureReport plan = erase({"zelda", now}).value();
    EXPECT_EQ(plan.records.jobs, 4);
    EXPECT_EQ(plan.records.accounts, std::set<std::string>{"phys"});
    EXPECT_EQ(plan.records.other_mentions, 2);
    EXPECT_EQ(plan.person.uids, std::set<UidTenure>{{zelda}});
    EXPECT_EQ(render_json(report(measured)), before);
    EXPECT_EQ(number("SELECT count(*) FROM erased_people"), 0);
    EXPECT_EQ(number("SELECT count(*) FROM policy_log WHERE by_admin = 'zelda'"), 1);
}

TEST_F(Erasing, TheTotalsOfPastDaysLoseHerName) {
    const char* with_her_name = "SELECT count(*) FROM day_totals WHERE instr(record, CAST('zelda' AS BLOB))";
    add_up_past_days(path, settings, now + 48h);
    ASSERT_GT(number(with_her_name), 0);
    erase();
    EXPECT_EQ(traces(), "");
    add_up_past_days(path, settings, now + 48h);
    EXPECT_EQ(number(with_her_name), 0);
    EXPECT_EQ(totals().total.jobs, number("SELECT count(*) FROM job_summaries"));
}

TEST_F(Erasing, NoByteOfHersIsLeftEvenInPagesThatWereFreedEarlier) {
    add_zelda_as_admin();
    tamper(
        "PRAGMA secure_delete = OFF; INSERT INTO facts VALUES ('x', replace(hex(zeroblob(90000)), '00', 'freed'));"
        "PRAGMA wal_checkpoint; DELETE FROM facts WHERE name = 'x'; PRAGMA wal_checkpoint");
    for (const char* text : {"freed", "zelda", "secret", "424242"}) ASSERT_NE(traces({text}), "");
    erase();
    EXPECT_EQ(traces() + traces({"freed"}), "");
    EXPECT_EQ(erased_jobs(), her_jobs);
    EXPECT_EQ(number("SELECT count(*) FROM (SELECT uid FROM slurm_jobs UNION ALL SELECT uid FROM job_summaries UNION "
                     "ALL SELECT uid FROM policy_log UNION ALL SELECT uid FROM policy_contacts) WHERE uid = 424242"),
              0);
    EXPECT_EQ(number("SELECT count(*) FROM slurm_jobs WHERE coalesce(engine, run_hash, folder_hash) IS NOT NULL"), 0);
    EXPECT_EQ(number("SELECT count(*) FROM policy_contacts"), 1);
    EXPECT_EQ(number("SELECT count(*) FROM policy_log"), 3);
    EXPECT_EQ(store->check_structure().value(), std::nullopt);
}

TEST_F(Erasing, TotalsStayExactlyAlsoWhenSummariesAreMadeAgainAndOthersJobsDoNotChange) {
    const std::string before = totals_by_account();
    const std::string alices = render_json(report(1));
    const Job hers = report(measured);
    ASSERT_EQ(report(partly_seen).gpu_count, 4);
    erase();
    EXPECT_EQ(totals_by_account(), before);
    write([](StoreWriter& writer) { writer.outdate_all_jobs(); });
    settle();
    EXPECT_EQ(totals_by_account(), before);
    EXPECT_EQ(render_json(report(1)), alices);
    const Job now_erased = report(measured);
    EXPECT_EQ(now_erased.used.io.distinct_files, hers.used.io.distinct_files);
    // The points that were in the journal are still there.
    read([](const StoreReader& reader) {
        EXPECT_EQ(reader.series(zeldas_part("n2", measured)).at(0).points.at(0).value, 15'000);
    });
    EXPECT_EQ(number("SELECT count(*) FROM damaged_records"), 0);
}

TEST_F(Erasing, NoSourceBringsHerBack) {
    erase();
    write([&](StoreWriter& writer) {
        add_zeldas_jobs(writer);
        // A dump without the column User, one from after her uid was given away, and one in another time zone.
        import(writer, known_by_uid, "");
        import(writer, known_by_name, "");
        import(writer, partly_seen, "newcomer", zelda);
        EXPECT_EQ(import(writer, known_by_name, "zelda", {}, 0s).unchanged, 1);
    });
    settle();
    EXPECT_EQ(traces() + traces({"newcomer"}), "");
    EXPECT_EQ(erased_jobs(), her_jobs);
    EXPECT_EQ(totals().total.jobs, 8);
}

TEST_F(Erasing, ADumpInAnotherTimeZoneIsNotTakenForANewPersonsJob) {
    ASSERT_TRUE(erase({"zelda", start_of(partly_seen) + 1h, {}, false}));
    write([&](StoreWriter& writer) { EXPECT_EQ(import(writer, measured, "zelda", zelda, 9h).other_time_zone, 1); });
    EXPECT_EQ(traces(), "");
}

TEST_F(Erasing, OldJobsThatTheHubHearsOfLaterCountWithoutHerNames) {
    erase();
    write([&](StoreWriter& writer) {
        import(writer, 20, "zelda");
        import(writer, 21, "424242");
        NodeUsage late = zeldas_part("n1", 22);
        late.identity.user.clear();
        send(writer, late);
        writer.record(zeldas_job(23));
    });
    settle();
    EXPECT_EQ(traces(), "");
    EXPECT_EQ(erased_jobs(), (Ids{11, 12, 13, 14, 20, 21, 22, 23}));
    EXPECT_EQ(report(22).used.energy.joules, 15'000);
}

TEST_F(Erasing, AnAgentThatStillHoldsHerJobAddsNoNameToItsReport) {
    erase();
    LiveParts live;
    live.updates.push_back({zeldas_part("n2", partly_seen), {}, {}});
    read([&](const StoreReader& reader) {
        const JobRequest request{{partly_seen}, {}, {}};
        EXPECT_FALSE((JobQuery{reader, request, {zelda, false, {}, "zelda"}, live}.found()));
        const Job job = JobQuery{reader, request, Viewer::root(), live}.job(site_of(settings), now);
        EXPECT_EQ(job.used.energy.joules, 30'000);
        EXPECT_FALSE(contains(render_json(job), "secret"));
    });
}

TEST_F(Erasing, ANewPersonWithHerLoginAndUidKeepsHerOwnJobsAndSeesNoOthers) {
    erase();
    write([&](StoreWriter& writer) {
        writer.record(zeldas_job(101));
        send(writer, zeldas_part("n1", 101));
        import(writer, 102, "zelda");
        // The id has come round again.
        NodeUsage again = zeldas_part("n1", 103);
        again.identity.raw_id = measured;
        send(writer, again);
    });
    settle();
    EXPECT_EQ(jobs_seen_by({zelda, false, {}, "zelda"}), (Ids{measured, 101, 102}));
    EXPECT_EQ(report(101).name, "secret-name");
    EXPECT_EQ(erased_jobs(), her_jobs);
}

TEST_F(Erasing, UntilSparesTheJobsOfWhoeverHasHerLoginAlready) {
    queue = std::vector{zeldas_job(50, "RUNNING")};
    EXPECT_EQ(erase({"zelda", now, start_of(known_by_name) - 1min, false}).value().records.jobs, 2);
    EXPECT_EQ(erased_jobs(), (Ids{measured, known_by_uid}));
    EXPECT_EQ(report(partly_seen).name, "secret-name");
}

TEST_F(Erasing, AnotherLoginThatHasHadHerUidKeepsItsJobs) {
    write([&](StoreWriter& writer) {
        import(writer, 30, "bob", zelda);
        NodeUsage his = part("n1", 31, start_of(31));
        his.identity.uid = zelda;
        his.identity.user.clear();
        send(writer, his);
    });
    settle();
    EXPECT_EQ(erase().person.other_logins, std::set<std::string>{"bob"});
    EXPECT_EQ(erased_jobs(), her_jobs);
    EXPECT_EQ(jobs_seen_by({zelda, false, {}, "bob"}), (Ids{30, 31}));
}

TEST_F(Erasing, JobsWithoutALoginAreFoundByTheHostsUidOrByTheNumber) {
    write([&](StoreWriter& writer) {
        import(writer, 40, "", 5000U);
        import(writer, 41, "5001");
    });
    EXPECT_TRUE(erase("gone").is_unknown());
    EXPECT_EQ(erase("5001").records.jobs, 1);
    uid_on_host = 5000;
    EXPECT_EQ(erase("gone").records.jobs, 1);
    EXPECT_EQ(erased_jobs(), (Ids{40, 41}));
}

TEST_F(Erasing, AMistypedLoginLeavesNoTraceAndASecondErasureHasNothingToDo) {
    for (const char* login : {"zeld", "Zelda", "z%", "secret"}) EXPECT_TRUE(erase(login).is_unknown()) << login;
    EXPECT_EQ(number("SELECT count(*) FROM erased_people"), 0);
    EXPECT_TRUE(erase().has_work());
    const ErasureReport again = erase();
    EXPECT_FALSE(again.has_work() || again.is_unknown());
}

TEST_F(Erasing, HerJobsThatHaveNotEndedStopIt) {
    for (const char* state : {"RUNNING", "PENDING"}) {
        queue = std::vector{zeldas_job(50, state), slurm_job(51, "RUNNING"), zeldas_job(measured)};
        EXPECT_TRUE(contains(erase().obstacle.value_or(""), "1 job running or waiting: 50."));
    }
    write([](StoreWriter& writer) { writer.record(zeldas_job(50, "RUNNING")); });
    queue = fail("slurmctld is down");
    EXPECT_TRUE(contains(erase().obstacle.value_or(""), "Slurm does not answer"));
    EXPECT_EQ(erased_jobs(), Ids{});
    // The hub has yet to hear of its end.
    queue = std::vector<SlurmJob>{};
    EXPECT_FALSE(erase().obstacle);
    write([](StoreWriter& writer) { writer.record(zeldas_job(50)); });
    EXPECT_EQ(traces(), "");
}

TEST_F(Erasing, AJobThatComesBetweenTheSearchAndTheErasureGoesToo) {
    const auto arrive = [&](Eraser&) { write([](StoreWriter& writer) { writer.record(zeldas_job(60)); }); };
    ASSERT_TRUE(erase({"zelda", now, {}, false}, arrive));
    EXPECT_EQ(traces(), "");
}

TEST_F(Erasing, JobsWithDatesInTheFutureGoTooAndStayAway) {
    ASSERT_TRUE(erase({"zelda", noon, {}, false}));
    write([&](StoreWriter& writer) { add_zeldas_jobs(writer); });
    EXPECT_EQ(traces(), "");
}

TEST_F(Erasing, DamagedRecordsLoseTheirBytesAndStayDamaged) {
    const std::string before = render_json(report(2));
    tamper(
        "UPDATE node_usage SET checksum = 1 WHERE raw_id = 11 AND node = 'n1';"
        "UPDATE step_usage SET checksum = 1 WHERE usage_id IN (SELECT id FROM node_usage WHERE raw_id = 14);"
        "UPDATE job_summaries SET checksum = 1 WHERE job_key = 12;"
        "UPDATE journal SET checksum = 1 WHERE id = (SELECT max(id) FROM journal);"
        "UPDATE accounted_jobs SET checksum = 1 WHERE job_key IN (11, 13)");
    // One has been set aside already, and the others have not been noticed.
    write([](StoreWriter& writer) { std::ignore = writer.usages(measured); });
    ASSERT_EQ(number("SELECT count(*) FROM damaged_records WHERE instr(record, 'secret')"), 1);
    erase();
    settle();
    EXPECT_EQ(traces(), "");
    EXPECT_EQ(report(measured).missing.at(0).reason, notes::damaged_usage);
    EXPECT_EQ(render_json(report(2)), before);
}

// Each commit is whole or absent, so these are all the states that a killed hub can leave.
// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest gives an existing fixture a parameter in this way.
class Interrupted : public StoreWithZelda, public testing::WithParamInterface<int> {};

TEST_P(Interrupted, ASecondRunFinishes) {
    add_zelda_as_admin();
    const std::string before = totals_by_account();
    const Person person = erase({"zelda", now}).value().person;
    write([&](StoreWriter& writer) {
        writer.begin_erasure(person);
        // After three, no record has both her login and her uid.
        const std::array order{measured, partly_seen, known_by_name, known_by_uid};
        for (const RawJobId id : std::span{order}.first(static_cast<std::size_t>(GetParam())))
            writer.erase_job(id, person);
        // These hide whose the stored jobs were.
        if (GetParam() == 0) add_zeldas_jobs(writer);
    });
    settle();
    const auto problems = [&] {
        WriteQueue writer{Store::open_to_write(path, "test").value()};
        std::size_t count = 0;
        read([&](const StoreReader& reader) { count = Eraser{path, writer, {}, {}}.health(reader).size(); });
        return count;
    };
    EXPECT_EQ(problems(), 1U);
    EXPECT_EQ(erase().earlier, ErasureState::unfinished);
    EXPECT_EQ(traces(), "");
    EXPECT_EQ(totals_by_account(), before);
    EXPECT_EQ(problems(), 0U);
}

INSTANTIATE_TEST_SUITE_P(AfterSomeJobs, Interrupted, testing::Range(0, 5));

TEST_F(Erasing, AHubThatStopsSaysThatItIsNotFinished) {
    const auto stopped = erase({"zelda", now, {}, false}, [](Eraser& eraser) { eraser.stop(); });
    EXPECT_TRUE(contains(stopped.error().message, "Run the same command again"));
}

TEST_F(Erasing, TheLogIsNotEmptiedUnderAReader) {
    Store reader = Store::open_to_read(path).value();
    std::atomic<bool> never = false;
    ASSERT_TRUE(reader.read([&](const StoreReader& snapshot) {
        ASSERT_EQ(snapshot.slurm_jobs(measured).size(), 1U);
        ASSERT_TRUE(store->rewrite_file(never));
        EXPECT_EQ(store->empty_log().value(), false);
        EXPECT_EQ(snapshot.usages(measured).size(), 2U);
    }));
    EXPECT_EQ(store->empty_log().value(), true);
}

TEST_F(Erasing, DuringTheRewriteABatchWaitsAndAWorkerIsRefused) {
    WriteQueue writer{Store::open_to_write(path, "test").value()};
    std::promise<bool> stored;
    ASSERT_TRUE(writer.run_alone([&](Store&) -> Result<> {
        writer.submit({[&](StoreWriter& later) { add_part(later, "n1", 4); },
                       [&](const Result<>& result) { stored.set_value(result.has_value()); }});
        EXPECT_TRUE(contains(writer.submit_and_wait([](StoreWriter&) {}).error().message, "rewriting"));
        return {};
    }));
    EXPECT_TRUE(stored.get_future().get());
    EXPECT_EQ(report(4).used.energy.joules, 15'000);
    EXPECT_TRUE(writer.submit_and_wait([](StoreWriter&) {}));
}

TEST_F(Erasing, HerJobsGetNoAdviceAndNoMail) {
    settings.advice.min_elapsed = 1s;
    write([&](StoreWriter& writer) {
        for (RawJobId id = 200; id < 600; ++id) import(writer, id, "zelda", {}, start_of(20) - start_of(id) + id * 1s);
        SlurmJob greedy = zeldas_job(measured, "COMPLETED");
        greedy.asked_all_memory = true;
        writer.record(greedy);
    });
    const auto has_habits_of = [&](std::string_view user) {
        std::vector<Habit> habits;
        read([&](const StoreReader& reader) {
            habits = find_habits(StoreSource{reader, site_of(settings), now}, {}, Viewer::root());
        });
        return std::ranges::find(habits, user, &Habit::user) != habits.end();
    };
    ASSERT_TRUE(has_habits_of("zelda"));
    ASSERT_FALSE(report(measured).advice.empty());
    erase();
    EXPECT_FALSE(has_habits_of("zelda") || has_habits_of(erased_user));
    EXPECT_TRUE(report(measured).advice.empty());
}

}  // namespace
}  // namespace sjoule::test
