#include "api/http/history_routes.hpp"
#include "jobs/merge/answers.hpp"
#include "jobs/merge/dump_source.hpp"
#include "link/protocol/messages.hpp"
#include "slurm/sacct/accounted_codec.hpp"
#include "slurm/sacct/reader.hpp"
#include "store/database/sqlite.hpp"
#include "store/queries/import.hpp"
#include "store/queries/job_query.hpp"
#include "store/queries/store_source.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

const std::string heading = "JobID|JobIDRaw|User|Account|State|Submit|Start|End|AllocCPUS|NodeList|ConsumedEnergyRaw\n";
// As slurm_job() has them: submitted 5 s before noon, and run for 100 s.
const std::string at_noon = "1800014395|1800014400|1800014500";

AccountedHistory dump(const std::string& text) {
    DumpOptions options;
    options.most_steps_kept = 10;
    return read_sacct(text, options, [](std::int64_t, const std::string& cause) { ADD_FAILURE() << cause; }).value();
}

// The jobs of 8 CPUs hold their nodes whole, so Slurm's energy is theirs.
Settings with_small_nodes() {
    Settings settings;
    settings.partitions[""].cpus_per_node = 8;
    return settings;
}

class StoredHistory : public testing::Test {
protected:
    void write(const std::function<void(StoreWriter&)>& work) {
        const auto written = store.write(work);
        ASSERT_TRUE(written) << written.error().message;
    }

    ImportCounts load(const std::string& text, Origin origin = Origin::dump) {
        ImportCounts counts;
        const AccountedHistory history = dump(text);
        write([&](StoreWriter& writer) {
            if (origin == Origin::dump) {
                counts = import_dump(writer, history, settings, noon + 1h);
                return;
            }
            for (const AccountedJob& job : history.jobs) import_job(writer, job, history, origin, counts);
        });
        return counts;
    }

    void measure(const NodeUsage& usage) {
        const Batch batch{usage.node, 1, ++sequence, {{usage, {}, {}}}, {}, {}};
        write([&](StoreWriter& writer) { writer.add_batch(batch, encode(batch)); });
    }

    Tally total_now(const Viewer& viewer) {
        Tally tally;
        write([&](StoreWriter& reader) {
            tally = total_usage(StoreSource{reader, site_of(settings), noon + 1h}, {}, viewer).total;
        });
        return tally;
    }

    // Summaries that are made on demand and those that are stored must say the same.
    std::pair<std::int64_t, double> jobs_and_joules(const Viewer& viewer = Viewer::root()) {
        const Tally fresh = total_now(viewer);
        write([&](StoreWriter& writer) { settle_summaries(writer, settings, noon + 1h, 1000); });
        const Tally stored = total_now(viewer);
        EXPECT_EQ(fresh.jobs, stored.jobs);
        EXPECT_EQ(fresh.joules.amount, stored.joules.amount);
        EXPECT_EQ(fresh.core_hours.amount, stored.core_hours.amount);
        return {stored.jobs, stored.joules.amount};
    }

    Job report(const std::string& id, std::optional<int> attempt = {}) {
        Job job;
        write([&](StoreWriter& reader) {
            const JobQuery query{reader, {parse_job_id(id).value(), attempt, {}}, Viewer::root(), {}};
            ASSERT_TRUE(query.found());
            job = query.job(site_of(settings), noon + 1h);
        });
        return job;
    }

    using Totals = std::pair<std::int64_t, double>;
    Scratch folder;
    Settings settings = with_small_nodes();
    std::int64_t sequence = 0;
    Store store = Store::open_to_write(folder / "hub.db", "test").value();
};

TEST_F(StoredHistory, ImportingTwiceChangesNothing) {
    const std::string text = heading + "7|7|alice|chem|COMPLETED|" + at_noon + "|8|n1|50000\n";
    EXPECT_EQ(load(text).added, 1);
    EXPECT_EQ(load(text).unchanged, 1);
    EXPECT_EQ(jobs_and_joules(), Totals(1, 50000));
}

TEST_F(StoredHistory, OurMeasurementsWinWhicheverCameFirst) {
    load(heading + "7|7|alice|chem|FAILED|" + at_noon + "|8|n1|50000\n");
    EXPECT_EQ(jobs_and_joules(), Totals(1, 50000));
    measure(part("n1", 7));
    measure(part("n1", 8));
    EXPECT_EQ(load(heading + "8|8|alice|chem|COMPLETED|" + at_noon + "|8|n1|50000\n").measured, 1);
    EXPECT_EQ(jobs_and_joules(), Totals(2, 30000));
    EXPECT_EQ(report("7").used.energy.quality, Quality::apportioned);
    EXPECT_EQ(report("7").state, JobState::failed);
}

TEST_F(StoredHistory, ADumpReadInTheWrongZoneIsFoundOut) {
    const std::string an_hour_later = "|alice|chem|COMPLETED|1800017995|1800018000|1800018100|8|n1|50000\n";
    measure(part("n1"));
    load(heading + "8|8|alice|chem|COMPLETED|" + at_noon + "|8|n1|50000\n");
    EXPECT_EQ(load(heading + "7|7" + an_hour_later).other_time_zone, 1);
    EXPECT_EQ(load(heading + "8|8" + an_hour_later).other_time_zone, 1);
    EXPECT_EQ(jobs_and_joules(), Totals(2, 65000));
}

TEST_F(StoredHistory, AJobThatRunsByTheClockIsNotTakenForThat) {
    const std::string first = "7|7|alice|chem|COMPLETED|" + at_noon + "|8|n1|50000\n";
    const std::string second = "7|7|alice|chem|COMPLETED|1800017995|1800018000|1800018100|8|n1|50000\n";
    EXPECT_EQ(load(heading + first + second).added, 2);
    EXPECT_EQ(jobs_and_joules(), Totals(2, 100000));
}

TEST_F(StoredHistory, AResizedJobCountsOnce) {
    const std::string pieces = heading + "7|7|alice|chem|RESIZING|1800014395|1800014400|1800014450|16|n[1-2]|20000\n" +
                               "7|7|alice|chem|COMPLETED|1800014450|1800014450|1800014500|8|n1|10000\n";
    write([](StoreWriter& writer) { writer.record(slurm_job()); });
    load(pieces, Origin::slurm);
    EXPECT_EQ(jobs_and_joules(), Totals(1, 30000));
    EXPECT_NEAR(total_now(Viewer::root()).core_hours.amount, 1200.0 / 3600, 1e-9);
    measure(part("n1"));
    EXPECT_EQ(jobs_and_joules(), Totals(1, 15000));
    EXPECT_EQ(report("7").used.energy.joules, 15000);
}

TEST_F(StoredHistory, AJobThatNoAgentSawKeepsTheGpusThatTheQueueGave) {
    SlurmJob queued = slurm_job();
    queued.gpus.reset();
    queued.options = "--gres=gpu:2";
    write([&](StoreWriter& writer) { writer.record(queued); });
    load(heading + "7|7|alice|chem|COMPLETED|" + at_noon + "|8|n[1-2]|\n", Origin::slurm);
    EXPECT_EQ(report("7").gpu_count, 4);
    EXPECT_GT(report("7").used.energy.gpu_joules, 0);
    EXPECT_NEAR(total_now(Viewer::root()).gpu_hours.amount, 400.0 / 3600, 1e-9);
}

TEST_F(StoredHistory, PiecesThatSacctClippedAreJoined) {
    const std::string columns = "JobID|State|Submit|Start|End|ElapsedRaw|AllocCPUS\n";
    for (int round = 0; round < 2; ++round) {
        load(columns + "7|RUNNING|1800000000|1800000000|1800003600|3600|1\n");
        load(columns + "7|RUNNING|1800000000|1800003600|1800007200|3600|1\n");
        load(columns + "7|COMPLETED|1800000000|1800007200|1800010800|3600|1\n");
        EXPECT_DOUBLE_EQ(total_now(Viewer::root()).core_hours.amount, 3);
    }
}

TEST_F(StoredHistory, DumpsWithDifferentTimesInThemGiveOneJob) {
    load("JobID|State|Submit|ElapsedRaw|AllocCPUS\n7|COMPLETED|1800014395|100|8\n");
    EXPECT_EQ(load("JobID|State|Start|End|AllocCPUS\n7|COMPLETED|1800014400|1800014500|8\n").updated, 1);
    EXPECT_EQ(jobs_and_joules().first, 1);
}

TEST_F(StoredHistory, AnIdThatComesRoundAgainIsAnotherJob) {
    measure(part("n1"));
    load(heading + "7|7|bob|phys|COMPLETED|1600000000|1600000000|1600000100|8|n1|50000\n");
    EXPECT_EQ(jobs_and_joules(), Totals(2, 65000));
    EXPECT_EQ(report("7").user, "alice");
}

TEST_F(StoredHistory, ALaterDumpFillsInWhatAnEarlierOneLacked) {
    load("JobID|State|Start|End|AllocCPUS\n5_2|COMPLETED|1800014400|1800014500|8\n");
    EXPECT_EQ(load(heading + "5_2|9|alice|chem|COMPLETED|" + at_noon + "|8|n1|50000\n").updated, 1);
    EXPECT_EQ(load("JobID|State|Start|End|AllocCPUS\n5_2|COMPLETED|1800014400|1800014500|8\n").unchanged, 1);
    EXPECT_EQ(jobs_and_joules(), Totals(1, 50000));
    EXPECT_EQ(report("5_2").raw_id, 9);
}

TEST_F(StoredHistory, ImportingAgainCorrectsWhatOnlyTheStepsShow) {
    const std::string columns = "JobID|State|Start|End|AllocCPUS|NodeList|NTasks|MaxRSS|TotalCPU|ConsumedEnergyRaw\n";
    const std::string run = "|COMPLETED|1800014400|1800014500|8|n1|";
    load(columns + "7" + run + "1|1G|00:00:00|150000\n");
    const std::string with_steps = columns + "7" + run + "||00:10:00|150000\n7.extern" + run +
                                   "1|0|00:00:00|50000\n7.0" + run + "1|1G|00:05:00|50000\n7.1" + run +
                                   "1|1G|00:05:00|50000\n";
    EXPECT_EQ(load(with_steps).updated, 1);
    EXPECT_EQ(jobs_and_joules(), Totals(1, 50000));
    EXPECT_EQ(report("7").used.memory.peak_bytes, 2 * gib);
    EXPECT_EQ(report("7").used.cpu.seconds, 600);
    EXPECT_EQ(load(with_steps).unchanged, 1);
}

TEST_F(StoredHistory, TheLatestStepsTellWhetherAFigureWasWrittenAfterwards) {
    const std::string run = "|COMPLETED|1800014400|1800014500|8|";
    const std::string job = "JobID|State|Start|End|AllocCPUS|ConsumedEnergyRaw\n7" + run + "5000\n";
    const std::string step = job + "7.batch" + run;
    const auto is_written = [&] { return !report("7").used.energy.meter_joules; };
    for (const Origin origin : {Origin::dump, Origin::slurm}) {
        load(job, origin);
        EXPECT_FALSE(is_written());
        load(step + "0\n", origin);
        EXPECT_TRUE(is_written());
        load(job, origin);
        EXPECT_TRUE(is_written());
        load(step + "5000\n", origin);
        EXPECT_FALSE(is_written());
    }
}

TEST_F(StoredHistory, ATaskImportedWithoutItsRawIdIsNotDoubledWhenItsReadingsCome) {
    load("JobID|State|Start|End|AllocCPUS\n5_2|COMPLETED|1800014400|1800014500|8\n");
    jobs_and_joules();
    NodeUsage usage = part("n1", 9);
    usage.identity.alias = parse_job_id("5_2");
    measure(usage);
    EXPECT_EQ(jobs_and_joules(), Totals(1, 15000));
    EXPECT_EQ(report("5_2").used.energy.joules, 15000);
}

TEST_F(StoredHistory, ANodeSeenSharedInOnePeriodStaysSharedInTheNext) {
    const std::string columns = "JobID|State|Submit|Start|End|Elapsed|AllocCPUS|NodeList|ConsumedEnergyRaw\n";
    load(columns + "7|RUNNING|1800014395|1800014400|Unknown|00:01:00|8|n1|\n" +
             "8|COMPLETED|1800014395|1800014400|1800014410|00:00:10|1|n1|900\n",
         Origin::slurm);
    load(columns + "7|COMPLETED|" + at_noon + "|00:01:40|8|n1|50000\n", Origin::slurm);
    EXPECT_EQ(report("7").used.energy.quality, Quality::estimated);
    EXPECT_EQ(report("7").used.energy.meter_joules, 50000);
    EXPECT_EQ(report("7").elapsed_seconds, 100);
}

TEST_F(StoredHistory, EachAttemptOfARequeuedJobCounts) {
    load(heading + "7|7|alice|chem|REQUEUED|" + at_noon + "|8|n1|50000\n" +
         "7|7|alice|chem|COMPLETED|1800014500|1800015300|1800015400|8|n2|70000\n");
    EXPECT_EQ(jobs_and_joules(), Totals(2, 120000));
    EXPECT_EQ(report("7").used.energy.joules, 70000);
    EXPECT_EQ(report("7", 0).used.energy.joules, 50000);
}

TEST_F(StoredHistory, AJobThatWasRequeuedAfterItsEndHasTwoAttemptsAndAnIdThatCameRoundHasNot) {
    const std::string failed = "|alice|chem|FAILED|" + at_noon + "|8|n1|50000\n";
    load(heading + "7|7" + failed + "7|7|alice|chem|COMPLETED|1800014600|1800015300|1800015400|8|n2|70000\n" + "8|8" +
         failed + "8|8|alice|chem|COMPLETED|1800914600|1800915300|1800915400|8|n2|70000\n");
    EXPECT_EQ(report("7", 0).state, JobState::failed);
    EXPECT_EQ(report("7").attempt, 1);
    EXPECT_EQ(report("8").attempt.value_or(0), 0);
}

TEST_F(StoredHistory, ARunningJobCountsAsFarAsItsLastBatch) {
    NodeUsage usage = part("n1");
    usage.ended = usage.steps[0].ended = false;
    measure(usage);
    EXPECT_EQ(jobs_and_joules(), Totals(1, 15000));
    EXPECT_NEAR(total_now(Viewer::root()).core_hours.amount, 800.0 / 3600, 1e-9);
}

TEST_F(StoredHistory, EstimatesFollowAChangeOfTheModel) {
    load(heading + "7|7|alice|chem|COMPLETED|" + at_noon + "|8|n1|\n");
    write([&](StoreWriter& writer) { outdate_summaries_if_needed(writer, settings); });
    EXPECT_NEAR(jobs_and_joules().second, 800 * 3.9, 0.01);
    settings.accounting.idle_watts_per_cpu = settings.accounting.busy_watts_per_cpu = 10;
    write([&](StoreWriter& writer) {
        outdate_summaries_if_needed(writer, settings);
        settle_summaries(writer, settings, noon, 1000);
    });
    EXPECT_EQ(jobs_and_joules(), Totals(1, 8000));
}

TEST_F(StoredHistory, AnImportedJobIsItsOwnersByName) {
    load(heading + "7|7|alice|chem|COMPLETED|" + at_noon + "|8|n1|50000\n");
    EXPECT_EQ(jobs_and_joules({alice, false, {}, "alice"}), Totals(1, 50000));
    EXPECT_EQ(jobs_and_joules({bob, false, {}, "bob"}), Totals(0, 0));
    EXPECT_EQ(jobs_and_joules({bob, false, {"chem"}, "bob"}), Totals(1, 50000));
    EXPECT_EQ(jobs_and_joules({bob, false, {}, "bob", true}), Totals(1, 50000));
}

TEST(Dump, AHeterogeneousJobIsTheSumOfItsComponents) {
    const Settings settings = with_small_nodes();
    const DumpSource source{dump(heading + "7+0|7|alice|chem|COMPLETED|" + at_noon + "|8|n1|50000\n" +
                                 "7+1|8|alice|chem|COMPLETED|" + at_noon + "|2|n2|\n"),
                            settings,
                            {}};
    const Job job = source.find({{7}, {}, {}}).value();
    EXPECT_EQ(id_text(job), "7");
    EXPECT_EQ(job.cpus, 10);
    EXPECT_EQ(job.used.energy.joules, 50780);
    EXPECT_EQ(job.used.energy.quality, Quality::estimated);
    EXPECT_EQ(job.used.energy.by_quality.joules.at(index_of(Quality::accounting)), 50000);
    EXPECT_EQ(source.find({parse_job_id("7+1").value(), {}, {}}).value().used.energy.joules, 780);
}

TEST(Dump, MemoryIsAdvisedForTheFullestNodeNotTheMeanOne) {
    const Settings settings;
    const DumpSource source{
        dump("JobID|State|Elapsed|NNodes|NTasks|ReqMem|MaxRSS|TRESUsageInTot\n7|COMPLETED|01:00:00|4||800G||\n"
             "7.0|COMPLETED|01:00:00|4|4||29G|mem=32G\n"),
        settings,
        {}};
    EXPECT_TRUE(contains(source.find({{7}, {}, {}}).value().advice.at(0).text, "--mem=36G"));
}

TEST(Dump, AJobDoesNotSetTheSizeOfNodeThatExcusesIt) {
    const Settings settings;
    AccountedHistory history = dump(
        "JobID|State|Partition|Elapsed|AllocTRES|SubmitLine\n7|COMPLETED|main|01:00:00|cpu=1,mem=200G,node=1|sbatch "
        "--mem=0 a.sh\n"
        "8|COMPLETED|gpu|01:00:00|cpu=1,mem=1G,node=1|sbatch "
        "b.sh\n9|COMPLETED|gpu|01:00:00|cpu=1,gres/gpu=1,mem=1G,node=1|sbatch c.sh\n");
    const Partitions shown = partitions_shown_by(history);
    const DumpSource source{std::move(history), settings, shown};
    EXPECT_EQ(source.find({{7}, {}, {}}).value().advice.at(0).id, "mem-zero");
    EXPECT_TRUE(contains(source.find({{8}, {}, {}}).value().advice.at(0).text, "--partition=main"));
}

TEST(Dump, AJobThatSlurmHasLostIsNotCounted) {
    const Settings settings;
    const DumpSource source{
        dump("JobID|State|Elapsed|Timelimit|AllocCPUS\n7|RUNNING|900-00:00:00|01:00:00|64\n"), settings, {}};
    EXPECT_EQ(total_usage(source, {}, Viewer::root()).total.core_hours.amount, 0);
    EXPECT_TRUE(contains(source.find({{7}, {}, {}}).value().notes.at(0), "runawayjobs"));
}

// The first import takes the short way for new jobs. The second store gets each job the long way.
TEST(ImportOfADump, StoresForNewJobsWhatAnImportOfEachDoes) {
    const AccountedHistory jobs = dump(
        "JobID|JobIDRaw|JobName|User|State|Submit|Start|End|AllocTRES|TotalCPU|MaxRSS|NTasks\n"
        "5_2|7|a|alice|FAILED|1800014000|1800014400|1800014500|cpu=8,gres/gpu=1,mem=1G,node=1|01:00.500||\n"
        "5_2.0|7.0|x||FAILED|1800014400|1800014400|1800014500|cpu=8|01:00.500|10M|2\n"
        "8|8|b|bob|REQUEUED|1800014000|1800014400|1800014500|cpu=2,mem=1G,node=1|00:10||\n"
        "8|8|b|bob|COMPLETED|1800014600|1800014700|1800014900|cpu=2,mem=1G,node=1|00:20||\n"
        "9+1|10|c|bob|RUNNING|1800014600|1800014700|Unknown|cpu=2,mem=1G,node=1|||\n");
    const Settings settings;
    const Scratch folder;
    const auto rows_after = [&](const std::string& name, const std::function<void(StoreWriter&)>& import) {
        EXPECT_TRUE(Store::open_to_write(folder / name, "").value().write(import));
        sql::Database database{folder / name, false};
        std::vector<std::string> all;
        for (auto rows = database.query(
                 "SELECT job_key || ' ' || attempt || ' ' || last_time || hex(record) FROM job_summaries "
                 "UNION ALL SELECT job_key || id || record FROM accounted_jobs "
                 "UNION ALL SELECT 'unsummarised ' || job_key FROM unsummarised");
             rows.next();)
            all.push_back(rows.text(0));
        return all;
    };
    const auto at_once = rows_after("a.db", [&](StoreWriter& store) {
        std::string lines;
        for (const AccountedJob& job : jobs.jobs) lines += encode_accounted(job, jobs.steps_of(job));
        EXPECT_EQ(import_dump(store, jobs, settings, noon, lines).added, 4);
        EXPECT_EQ(import_dump(store, jobs, settings, noon).unchanged, 4);
    });
    EXPECT_EQ(at_once.size(), 8);
    EXPECT_EQ(at_once, rows_after("b.db", [&](StoreWriter& store) {
                  ImportCounts counts;
                  for (const AccountedJob& job : jobs.jobs)
                      import_job(store, job, jobs, Origin::dump_of_several_runs, counts);
                  settle_summaries(store, settings, noon, 100);
              }));
}

TEST(StoreSource, FindsEachAttemptOfAJobThatRequeuesItself) {
    std::string text = "JobID|State|Submit|Start|End|AllocCPUS\n";
    for (int run = 0; run < 20; ++run)
        text +=
            fmt::format("8|REQUEUED|{0}|{0}|{1}|{2}\n", 1'800'000'000 + 700 * run, 1'800'000'100 + 700 * run, run + 1);
    const Settings settings;
    const Scratch folder;
    ASSERT_TRUE(Store::open_to_write(folder / "hub.db", "").value().write([&](StoreWriter& store) {
        import_dump(store, dump(text), settings, noon);
        const StoreSource source{store, site_of(settings), noon};
        std::vector<std::int64_t> cpus;
        for (const JobHandle handle : page_of_jobs(source, {}, Viewer::root()).jobs) {
            source.visit_job(handle, [&](const JobSummary& job) { cpus.push_back(job.cpus.value()); });
            EXPECT_EQ(source.whole_jobs(handle).at(0).cpus, std::ssize(cpus));
            EXPECT_EQ(cpus.back(), std::ssize(cpus));
        }
        EXPECT_EQ(cpus.size(), 20);
        source.visit_job({8, 20}, [](const JobSummary&) { FAIL(); });
    }));
}

TEST(AccountedCodec, KeepsAJobAndItsSteps) {
    const AccountedHistory sent = dump(
        "JobID|JobName|State|ExitCode|Start|Elapsed|AllocTRES|TotalCPU|MaxRSS|NTasks\n"
        "5_2|a\"b|FAILED|3:0|1800014400|00:01:40|cpu=8,gres/gpu:a100_3g.20gb=1,mem=1G,node=1|01:00.500||\n"
        "5_2.0|x|FAILED|3:0|1800014400|00:01:40|cpu=8|01:00.500|10M|2\n");
    AccountedHistory got;
    ASSERT_TRUE(decode_accounted(encode_accounted(sent.jobs.at(0), sent.steps_of(sent.jobs.at(0))), got));
    EXPECT_TRUE(got.jobs == sent.jobs);
    EXPECT_TRUE(got.step_lists == sent.step_lists);
    EXPECT_FALSE(decode_accounted(R"({"id": "5", "cpus": "many"})", got));
}

TEST(HistoryRoute, CarriesTheWholeQuestion) {
    HistoryQuery query;
    query.filter = {{{5, JobId::Kind::array_task, 2}},
                    {"a&b", "c"},
                    {"chem"},
                    {"gpu"},
                    {JobState::failed},
                    {{Efficiency::gpu, true, 0.25}, {Efficiency::cpu, false, 1.5}},
                    {noon, noon + 48h}};
    query.all_users = true;
    query.by = Grouping::hour;
    query.zone = {3600, {{1'800'100'000, 7200}}};
    query.price_per_kwh = 0.31;
    query.order = JobOrder::waste;
    query.most_jobs = 7;
    query.fold_arrays = false;
    EXPECT_TRUE(parse_history_query(history_route(usage_route, query).query).value() == query);
    for (const auto* bad : {"zone", "by", "limit", "after", "efficiency", "since", "colour"}) {
        EXPECT_FALSE(parse_history_query({{bad, "x"}})) << bad;
    }
}

}  // namespace
}  // namespace sjoule::test
