#include "store/queries/running_summaries.hpp"

#include <random>

#include "jobs/merge/answers.hpp"
#include "link/protocol/messages.hpp"
#include "settings/carbon_keys.hpp"
#include "store/database/person.hpp"
#include "store/database/summary_codec.hpp"
#include "store/queries/store_source.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

class RunningJobs : public testing::Test {
protected:
    using Summaries = std::vector<std::string>;

    void write(const std::function<void(StoreWriter&)>& work) {
        const auto written = store.write(work);
        ASSERT_TRUE(written) << written.error().message;
    }

    void settle() {
        write([&](StoreWriter& writer) { settle_summaries(writer, settings, now, 1000); });
    }

    static JobIdentity owned_by(std::uint32_t uid, RawJobId raw_id) {
        JobIdentity job = identity(raw_id);
        job.uid = uid;
        job.user = uid == alice ? "alice" : "bob";
        job.hostlist = "n1";
        return job;
    }

    void record(const JobIdentity& who, WallTime start, const std::string& state = "RUNNING") {
        SlurmJob job = slurm_job(who.raw_id, state, start);
        job.identity = who;
        job.end = is_final(job.state) ? now : start + 48h;
        write([&](StoreWriter& writer) { writer.record(job); });
    }

    void measure(const JobIdentity& who, WallTime start, bool has_ended = false) {
        NodeUsage usage = part("n1", who.raw_id, start);
        usage.identity = who;
        usage.until = now;
        usage.ended = has_ended;
        usage.energy.charge(Part::cpu, Quality::apportioned, {}, joules(++batches));
        const Batch batch{"n1", 1, batches, {{usage, {}, {}}}, {}, {}};
        write([&](StoreWriter& writer) { writer.add_batch(batch, encode(batch)); });
    }

    // Jobs 1 and 2 are alice's, and the other 18 are bob's. Job N began N minutes after noon.
    void run_twenty_jobs() {
        for (RawJobId id = 1; id <= 20; ++id) {
            record(owned_by(id <= 2 ? alice : bob, id), noon + id * 1min);
            measure(owned_by(id <= 2 ? alice : bob, id), noon + id * 1min);
        }
        settle();
    }

    Summaries ask(const JobFilter& filter, const Viewer& viewer = Viewer::root()) {
        Summaries found;
        write([&](StoreWriter& reader) {
            scan_visible(StoreSource{reader, site_of(settings), now, &cache}, filter, viewer,
                         [&](const JobSummary& job) { found.push_back(encode(job)); });
        });
        std::ranges::sort(found);
        return found;
    }

    // It summarises every job that has no stored summary, and only then applies the filter.
    Summaries ask_plainly(const JobFilter& filter, const Viewer& viewer) {
        Summaries found;
        write([&](StoreWriter& reader) {
            EXPECT_EQ(reader.revisions({}).size(), reader.unsummarised_jobs().size());
            StoreSource{reader, site_of(settings), now}.scan({}, nullptr, [&](const JobSummary& job) {
                if (filter.matches(job) && viewer.may_see(job.uid, view_of(job.user), "")) found.push_back(encode(job));
            });
        });
        std::ranges::sort(found);
        return found;
    }

    std::int64_t jobs_merged_for(const JobFilter& filter, const Viewer& viewer = Viewer::root()) {
        const std::int64_t before = cache.misses();
        const Summaries answer = ask(filter, viewer);
        EXPECT_EQ(answer, ask_plainly(filter, viewer));
        return cache.misses() - before;
    }

    static Viewer alice_herself() {
        Viewer viewer{alice, false, {}};
        viewer.login = "alice";
        return viewer;
    }
    static JobFilter of_job(std::uint32_t number) {
        JobFilter filter;
        filter.ids = {JobId{number}};
        return filter;
    }
    static JobFilter before(WallTime until) {
        JobFilter filter;
        filter.period.until = until;
        return filter;
    }

    Settings settings;
    Scratch folder{Scratch::in_memory()};
    Store store = Store::open_to_write(folder / "hub.db", "").value();
    RunningSummaries cache;
    WallTime now = noon + 1h;
    std::int64_t batches = 0;
};

TEST_F(RunningJobs, AQuestionDoesNotPayForThoseThatItIsNotAbout) {
    run_twenty_jobs();
    EXPECT_EQ(jobs_merged_for(before(noon)), 0);
    EXPECT_EQ(jobs_merged_for({}, alice_herself()), 2);
    EXPECT_EQ(jobs_merged_for(of_job(15)), 1);
    EXPECT_EQ(jobs_merged_for(before(noon + 3min)), 1);
}

TEST_F(RunningJobs, OneIsMergedAgainOnlyAfterABatchOrWhenItsNodeFallsSilent) {
    run_twenty_jobs();
    EXPECT_EQ(jobs_merged_for({}), 20);
    now += 1min;
    EXPECT_EQ(jobs_merged_for({}), 0);
    measure(owned_by(bob, 5), noon + 5min);
    EXPECT_EQ(jobs_merged_for({}), 1);
    now += 90s;
    EXPECT_EQ(jobs_merged_for({}), 0);
    now += 1ms;
    EXPECT_EQ(jobs_merged_for({}), 19);
}

TEST_F(RunningJobs, NothingIsKeptOfThoseThatEndedLongAgo) {
    run_twenty_jobs();
    ask({});
    for (RawJobId id = 3; id <= 20; ++id) record(owned_by(bob, id), noon + id * 1min, "COMPLETED");
    settle();
    now += 10min;
    ask({});
    EXPECT_EQ(cache.size(), 2U);
}

TEST_F(RunningJobs, AnErasedOwnerIsGoneFromTheNextAnswer) {
    run_twenty_jobs();
    ASSERT_EQ(ask({}, alice_herself()).size(), 2U);
    Person person;
    person.login = "alice";
    person.until = now + 1h;
    write([&](StoreWriter& writer) {
        writer.begin_erasure(person);
        writer.erase_job(1, person);
    });
    EXPECT_EQ(ask({}, alice_herself()).size(), 1U);
}

// Ids come round again, and Slurm's word and the nodes' arrive in any order.
TEST_F(RunningJobs, EveryAnswerIsThatOfMergingAllOfThemAfresh) {
    settings.carbon.provider = "file";
    std::minstd_rand random{1};
    const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    for (int step = 0; step < 250; ++step) {
        const std::uint32_t run = below(3);
        JobIdentity job = owned_by(run == 1 ? alice : bob, 1 + below(6));
        if (run == 2 && below(2) == 0) job.alias = JobId{90, JobId::Kind::array_task, job.raw_id};
        const WallTime start = noon - run * 100h;
        const std::vector<std::function<void()>> changes{
            [&] { record(job, start, below(10) == 0 ? "COMPLETED" : "RUNNING"); },
            [&] { measure(job, start, below(10) == 0); }, [&] { settle(); }, [&] { now += below(100) * 1s; },
            [&] {
                const IntensitySlots slots{{noon - 300h, noon + 300h, 100.0 + step, false}};
                write([&](StoreWriter& writer) { writer.add_intensities(source_key(settings.carbon), slots); });
            }};
        changes.at(below(5))();
        for (const JobFilter& filter : {JobFilter{}, of_job(90), of_job(2), before(noon - 50h), before(noon - 150h)})
            ASSERT_EQ(ask(filter), ask_plainly(filter, Viewer::root())) << "step " << step;
        ASSERT_EQ(ask({}, alice_herself()), ask_plainly({}, alice_herself())) << "step " << step;
    }
}

TEST_F(RunningJobs, EachOfANodesJobsGetsItsOwnSeriesFromTheBatchesThatTheyShare) {
    std::map<RawJobId, std::vector<Series>> sent;
    write([&](StoreWriter& writer) {
        for (int minute = 0; minute < 5; ++minute) {
            const WallTime from = noon + minute * 1min;
            Batch batch{"n1", 1, minute + 1, {}, {}, {}};
            for (RawJobId id = 1; id <= 3; ++id) {
                const Series series{Metric::cpu_joules, "p", from, {{from + 30s, {}}, {from + 1min, id + minute}}};
                batch.jobs.push_back({part("n1", id), {series}, {}});
                batch.jobs.back().usage.until = series.end();
                append_series(sent[id], series);
            }
            writer.add_batch(batch, encode(batch));
            for (const UsageUpdate& job : batch.jobs) {
                EXPECT_EQ(writer.series(job.usage, from + 2min), job.series);
                EXPECT_EQ(writer.series(job.usage), sent[job.usage.identity.raw_id]);
            }
        }
    });
}

}  // namespace
}  // namespace sjoule::test
