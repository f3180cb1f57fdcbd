#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/json/json.hpp"
#include "api/json/policy_json.hpp"
#include "core/model/counters.hpp"
#include "jobs/timeline/load.hpp"
#include "jobs/timeline/timeline.hpp"
#include "jobs/totals/listing.hpp"
#include "jobs/totals/project_report.hpp"
#include "jobs/totals/usage.hpp"
#include "link/hooks/hook_codec.hpp"
#include "link/protocol/messages.hpp"
#include "measure/spool/checkpoint_codec.hpp"
#include "slurm/sacct/accounted_codec.hpp"
#include "store/database/store.hpp"
#include "store/database/summary_codec.hpp"
#include "support/members.hpp"
#include "support/scratch.hpp"

// Every member of each record comes back from its codec. A member that is left out on purpose is named in its test.
namespace sjoule::test {
namespace {

// The line of `text` in which it first differs from `other`.
std::string first_difference(const std::string& text, const std::string& other) {
    const std::string same{text.begin(), std::ranges::mismatch(text, other).in1};
    const std::size_t start = same.rfind('\n') + 1;
    return text.substr(start, text.find('\n', start) - start);
}

class RoundTrip : public testing::TestWithParam<Filler::Optionals> {
protected:
    template <class T>
    static void expect_same(const T& received, const T& sent) {
        const std::string before = dump_members(sent);
        const std::string after = dump_members(received);
        EXPECT_TRUE(before == after) << "A member changed on its way through the codec. If it is new, add it there. "
                                     << "Type#N is the Nth member of that struct.\n  sent:     "
                                     << first_difference(before, after)
                                     << "\n  received: " << first_difference(after, before);
    }

    template <class T>
    void expect_kept(std::string (*encoder)(const T&), Result<T> (*decoder)(std::string_view)) {
        const T sent = filler.make<T>();
        const Result<T> received = decoder(encoder(sent));
        ASSERT_TRUE(received) << received.error().message;
        expect_same(*received, sent);
    }

    // A kind that is added to the variant is tested too.
    template <class... Kinds>
    void expect_each_kind_kept(Result<std::variant<std::monostate, Kinds...>> (*decoder)(std::string_view)) {
        const auto check = [&]<class Kind>(const Kind& sent) {
            expect_same(std::get<Kind>(decoder(encode(std::variant<std::monostate, Kinds...>{sent})).value()), sent);
        };
        (check(filler.make<Kinds>()), ...);
    }

    static void in_new_store(const std::function<void(StoreWriter&)>& work) {
        const Scratch folder{Scratch::in_memory()};
        const auto written = Store::open_to_write(folder / "hub.db", "test").value().write(work);
        ASSERT_TRUE(written) << written.error().message;
    }

    Filler filler{GetParam()};
};

// JSON has whole joules. It leaves out `ran` and `node_count`, which only the making of a job needs.
void make_publishable(JobRecord& job) {
    job.ran = true;
    job.node_count.reset();
    if (job.task_list) job.id = JobId{job.id->number};
}

void make_publishable(Job& job) {
    make_publishable(static_cast<JobRecord&>(job));
    std::vector<EnergyFigures*> all{&job.used.energy};
    for (NodeFigures& node : job.nodes) all.push_back(&node.used.energy);
    for (StepFigures& step : job.steps) all.push_back(&step.used.energy);
    for (PhaseFigures& phase : job.phases) all.push_back(&phase.energy);
    for (EnergyFigures* energy : all) {
        members::for_each(*energy, []<class Member>(Member& member) {
            if constexpr (std::is_same_v<Member, Real>) member = rounded(member, 0);
        });
        for (Real& joules : energy->by_quality.joules) joules = rounded(joules, 0);
    }
    job.waste.joules = rounded(job.waste.joules, 0);
}

std::string name_of_filling(const testing::TestParamInfo<Filler::Optionals>& filling) {
    return std::array{"Known", "Unknown", "Zero"}.at(filling.index);
}

INSTANTIATE_TEST_SUITE_P(Optionals, RoundTrip,
                         testing::Values(Filler::Optionals::known, Filler::Optionals::unknown, Filler::Optionals::zero),
                         name_of_filling);

TEST_P(RoundTrip, ABatchKeepsEveryFieldAndEveryUnknown) {
    auto batch = filler.make<Batch>();
    // The meter is not sent, since it is the sum of the other three.
    for (LedgerSpan& span : batch.ledger)
        span.balance.meter = span.balance.jobs + span.balance.idle + span.balance.system;
    expect_same(decode_batch(encode(batch)).value(), batch);
}

TEST_P(RoundTrip, MessagesBetweenAgentAndHubKeepEveryField) {
    expect_each_kind_kept(decode_from_agent);
    expect_each_kind_kept(decode_from_hub);
    expect_kept<SignedFrame>(encode, decode_signed_frame);
}

TEST_P(RoundTrip, TheHooksMessagesKeepEveryField) {
    expect_kept(encode_hook_event, decode_hook_event);
    expect_kept(encode_hook_note, decode_hook_note);
    expect_kept(encode_hook_reply, decode_hook_reply);
    expect_kept(encode_job_request, decode_job_request);
}

TEST_P(RoundTrip, ACheckpointKeepsEveryField) { expect_kept<Checkpoint>(encode, decode_checkpoint); }

TEST_P(RoundTrip, AStepsCountersKeepEveryField) {
    auto counters = filler.make<StepCounters>();
    // The decoder passes over a share that is above 1.
    for (EventCount& event : counters.events) event.running_share = 0.25;
    expect_same(decode_counters(encode_counters(counters)), counters);
}

// A member that is added to the record must be added either to the summary's codec or here.
JobSummary without_what_no_list_needs(JobSummary job) {
    job.price_per_kwh.reset();  // It is set when a summary is read.
    job.handle = {};
    job.raw_id = std::nullopt;
    job.cluster.reset();
    job.outcome.reset();
    job.hosts.clear();
    job.gpu.shards.reset();
    job.time.efficiency.reset();
    auto& [energy, cpu, memory, io] = job.used;
    for (Real* joules : {&energy.cpu_joules, &energy.dram_joules, &energy.gpu_joules, &energy.rest_joules,
                         &energy.held_joules, &energy.used_joules})
        *joules = rounded(*joules, 0);
    energy.meter_joules = cpu.seconds = std::nullopt;
    memory.cache_peak_bytes = memory.oom_kills = memory.upper_bound_bytes = std::nullopt;
    io = {{}, {}, io.file_opens, {}, {}};
    return job;
}

TEST_P(RoundTrip, ASummaryKeepsEveryFieldThatListsNeed) {
    auto sent = without_what_no_list_needs(filler.make<JobSummary>());
    sent.id = filler.make<JobId>();
    // A scan decodes each summary over the one before.
    Filler other{Filler::Optionals::known};
    auto received = without_what_no_list_needs(other.make<std::array<JobSummary, 2>>().back());
    ASSERT_TRUE(decode_summary(encode(sent), received));
    expect_same(received, sent);
}

TEST_P(RoundTrip, AnAccountedJobAndItsStepsKeepEveryField) {
    auto job = filler.make<AccountedJob>();
    const auto steps = filler.make<std::vector<AccountedStep>>();
    // This is a place in the receiver's own list.
    job.step_list = 0U;
    AccountedHistory received;
    ASSERT_TRUE(decode_accounted(encode_accounted(job, &steps), received));
    expect_same(received.jobs.at(0), job);
    expect_same(received.step_lists.at(0), steps);
}

// That library wrote the released records. With other bytes, a job that is imported again would count as changed.
TEST_P(RoundTrip, AnAccountedJobIsWrittenAsNlohmannJsonWritesIt) {
    auto job = filler.make<AccountedJob>();
    auto steps = filler.make<std::vector<AccountedStep>>();
    steps.emplace_back();
    WordPool words;
    job.name = words.add("a \"b\" \\ \t\x01\x7f é \xff");
    job.gpu_boards = 1.0F / 7;
    job.mean_cpus = 3.0F;
    const std::string line = encode_accounted(job, &steps);
    EXPECT_EQ(line, nlohmann::json::parse(line).dump() + "\n");
    AccountedHistory received;
    ASSERT_TRUE(decode_accounted(line, received));
    EXPECT_EQ(received.jobs.at(0).name.view(), "a \"b\" \\ \t\x01\x7f é \uFFFD");
}

TEST_P(RoundTrip, JsonKeepsEveryFieldOfAJob) {
    auto job = filler.make<Job>();
    make_publishable(job);
    expect_same(parse_job_json(render_json(job)).value(), job);
}

TEST_P(RoundTrip, JsonKeepsEveryFieldOfALoad) {
    auto page = filler.make<PageOfLoads>();
    for (JobLoad& load : page.jobs) {
        make_publishable(load.job);
        // A load has the use at this moment in their place.
        load.job.used = {};
        load.job.time = {};
        load.job.waste = {};
        load.job.gpu = {};
        load.job.work = {};
        load.job.saving = {};
    }
    expect_same(parse_loads_json(render_json(page)).value(), page);
}

TEST_P(RoundTrip, JsonKeepsEveryFieldOfAGraph) {
    auto graph = filler.make<JobGraph>();
    make_publishable(graph.job);
    // The parser wants one more edge than there are values, and colours and lanes that exist.
    graph.timeline.edges.push_back(1e6);
    for (StepBar& step : graph.timeline.steps) step.lane = 2;
    for (StepBar& phase : graph.timeline.phases) phase.lane = 0;
    for (Panel& panel : graph.timeline.panels) {
        for (Trace& trace : panel.traces) trace.colour = 3;
    }
    expect_same(parse_graph_json(render_json(graph)).value(), graph);
}

TEST_P(RoundTrip, JsonKeepsEveryFieldOfTheReportsOnManyJobs) {
    expect_kept<UsageReport>(render_json, parse_usage_json);
    expect_kept<ProjectReports>(render_json, parse_project_reports_json);
    expect_kept<std::vector<BudgetStatus>>(render_json, parse_budgets_json);
    auto list = filler.make<JobList>();
    // This is a place in `arrays`.
    for (JobRow& row : list.rows) row.array = 1;
    expect_same(parse_job_list_json(render_json(list)).value(), list);
}

TEST_P(RoundTrip, JsonKeepsEveryFieldOfThePolicysReports) {
    expect_kept<PolicyStatus>(render_json, parse_policy_status_json);
    // The uid serves only to decide who may see a record, and is not published.
    auto page = filler.make<PolicyLogPage>();
    for (PolicyRecord& record : page.records) record.uid.reset();
    expect_same(parse_policy_log_json(render_json(page)).value(), page);
    auto replay = filler.make<ReplayReport>();
    for (ReplayedDecision& decision : replay.decisions) decision.record.uid.reset();
    expect_same(parse_replay_json(render_json(replay)).value(), replay);
}

TEST_P(RoundTrip, TheStoreKeepsEveryFieldOfItsRecords) {
    in_new_store([&](StoreWriter& store) {
        auto job = filler.make<SlurmJob>();
        store.record(job);
        // Only the queue's latest answer is used for these two.
        job.admin_comment.clear();
        job.place = {};
        expect_same(store.slurm_jobs(job.identity.raw_id).at(0), job);

        const auto record = filler.make<PolicyRecord>();
        store.add(record);
        expect_same(store.policy_records(record.action).at(0), record);

        const auto key = filler.make<StoreReader::AttemptKey>();
        const auto kept = filler.make<AlertState>();
        store.keep(key, kept);
        expect_same(store.policy_cases(), {{key, kept}});

        const auto plan = filler.make<CarbonPlan>();
        store.keep(key, plan);
        expect_same(store.carbon_plan(key).value(), plan);

        const auto usage = filler.make<NodeUsage>();
        const Batch batch{usage.node, 1, 1, {{usage, {}, {}}}, {}, {}};
        store.add_batch(batch, encode(batch));
        expect_same(store.usages(usage.identity.raw_id).at(0), usage);

        Batch later{usage.node, 1, 2, {{usage, {}, {}}}, {}, {}};
        later.jobs[0].usage.marks.clear();
        later.jobs[0].usage.marks_sent_earlier = true;
        store.add_batch(later, encode(later));
        expect_same(store.usages(usage.identity.raw_id).at(0).marks, usage.marks);
    });
}

}  // namespace
}  // namespace sjoule::test
