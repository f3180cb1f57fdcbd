// These tests fail when the store gets a column or a text that nobody has judged. If it can name a person, or a user
// can choose it, remove it in store/database/anonymise.cpp and erasure.cpp. Otherwise list it here.
#include <gtest/gtest.h>

#include "core/model/text.hpp"
#include "slurm/sacct/accounted_codec.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/schema.hpp"
#include "support/examples.hpp"
#include "support/members.hpp"

namespace sjoule::test {
namespace {

struct JudgedTable {
    std::string_view name;
    std::string_view erased;  // tests/store/upkeep/eraser_test.cpp plants a text in each.
    std::string_view impersonal;
};

constexpr auto judged_tables = std::to_array<JudgedTable>({
    {"accounted_jobs", "record", "row_id job_key id submit_seconds checksum"},
    {"agent_epochs", "", "node epoch last_sequence first_heard last_heard"},
    {"baselines", "", "node meter kind milliwatts"},
    {"carbon_plans", "",
     "number submit state allowed_until start_time earlier_start intensity intensity_at_submit joules"},
    {"damaged_records", "record", "job_key kind row_id item node time set_aside is_replaced"},
    {"day_totals", "record", "day kind from_time to_time basis checksum"},
    {"energy_writes", "", "raw_id submit end_time state tries joules"},
    {"erased_people", "", "hash since until person is_finished"},
    {"erased_runs", "", "job_key submit from_time to_time"},
    {"facts", "", "name value"},
    {"forecasts", "", "source issued to_time from_time grams_per_kwh"},
    {"intensities", "", "source to_time from_time grams_per_kwh is_forecast"},
    {"job_quarters", "", "usage_id start_time microjoules"},
    {"job_summaries", "record uid user", "last_time job_key attempt first_time start_time ran id_number checksum"},
    {"journal", "batch", "id node until checksum"},
    {"limit_extensions", "", "raw_id original_minutes extended_minutes"},
    {"node_ledger", "",
     "grain start_time node from_time to_time jobs idle system estimated covered_microseconds held cpu dram gpu rest "
     "whole_microseconds"},
    {"node_usage", "record",
     "id raw_id node first_seen restart_count alias alias_number ended inquiries_left checksum"},
    {"policy_cases", "", "raw_id submit rule terms phase mode told_at counted_from judged_until counted_microseconds"},
    {"policy_contacts", "uid kind time", ""},
    {"policy_log", "uid user evidence outcome by_admin",
     "id time action job raw_id submit account rule mode measured threshold unit until"},
    {"running_labels", "uid user", "job_key id_number first_time revision"},
    {"series_blocks", "", "id usage_id end_time series format is_thinned checksum"},
    {"slurm_jobs", "uid user name qos reservation options tag engine rule run_hash folder_hash",
     "raw_id submit restart_count alias alias_number account partition_name hostlist cpus gpus memory_bytes start_time "
     "end_time limit_seconds state is_final inquiries_left shards_by_node asked_all_memory waiting_tasks is_batch "
     "uses_mps"},
    {"step_usage", "record", "usage_id step checksum"},
    {"time_off", "", "node to_time from_time is_open"},
    {"unsummarised", "", "job_key need"},
});

template <class T>
T filled(Filler& filler) {
    T record = filler.make<T>();
    EXPECT_TRUE(contains(dump_members(record), "'text"));
    return record;
}

void forget(auto&... impersonal) { ((impersonal = {}), ...); }

// The filler's texts are "text101" and so on.
std::string texts_left_in(const auto& record) {
    const std::string dump = dump_members(record);
    std::string left;
    for (const std::string_view line : split(dump, '\n')) {
        if (line.find("'text") != std::string_view::npos) (left += line) += '\n';
    }
    return left;
}

TEST(PersonalData, EveryColumnOfTheStoreHasBeenJudged) {
    std::set<std::string> judged;
    for (const JudgedTable& table : judged_tables) {
        for (const std::string_view columns : {table.erased, table.impersonal}) {
            for (const std::string_view column : words(columns))
                judged.insert(fmt::format("{}.{}", table.name, column));
        }
    }
    sql::Database database{":memory:", true};
    migrate(database, 0);
    for (auto rows = database.query("SELECT m.name || '.' || c.name FROM sqlite_master AS m, pragma_table_info(m.name) "
                                    "AS c WHERE m.type = 'table'");
         rows.next();)
        EXPECT_EQ(judged.erase(rows.text(0)), 1U) << "Can " << rows.text(0) << " say anything about a person?";
    EXPECT_EQ(judged, std::set<std::string>{});
}

TEST(PersonalData, SlurmsRecordKeepsOnlyTheSitesTexts) {
    Filler filler{Filler::Optionals::known};
    auto job = filled<SlurmJob>(filler);
    anonymise(job);
    EXPECT_FALSE(job.identity.uid);
    EXPECT_EQ(job.workflow, WorkflowLabels{});
    forget(job.identity.account, job.identity.partition, job.identity.hostlist, job.state, job.waiting_tasks);
    EXPECT_EQ(texts_left_in(job), "");
}

TEST(PersonalData, ABatchKeepsOnlyTheSitesTexts) {
    Filler filler{Filler::Optionals::known};
    auto batch = filled<Batch>(filler);
    forget(batch.node, batch.baselines);
    for (UsageUpdate& update : batch.jobs) {
        NodeUsage& part = update.usage;
        part.notes = {notes::gpus_left_out("text"), notes::gpus_in_rest("text"), {std::nullopt, "text"}};
        for (FileSystemUse& system : part.files) system.type = "fuse.text";
        anonymise(part);
        EXPECT_FALSE(part.identity.uid);
        EXPECT_EQ(dump_members(part.notes).find("text"), std::string::npos);
        EXPECT_EQ(part.files.at(0).type, "fuse");
        forget(part.node, part.identity.account, part.identity.partition, part.identity.hostlist, part.sources,
               part.shortfall, part.cpu_model, part.saving.value().obstacle);
        for (Series& series : update.series) forget(series.device);
        for (StepUsage& step : part.steps) forget(step.id);
        for (GpuUsage& gpu : part.gpus) forget(gpu.uuid, gpu.model, gpu.meter);
        for (FileSystemUse& system : part.files) forget(system.sketch);
        for (Traffic& traffic : part.traffic) forget(traffic.device);
    }
    EXPECT_EQ(texts_left_in(batch), "");
}

TEST(PersonalData, AnAccountedJobKeepsOnlyTheSitesTexts) {
    Filler filler{Filler::Optionals::known};
    const auto steps = filled<std::vector<AccountedStep>>(filler);
    AccountedHistory history;
    ASSERT_TRUE(decode_accounted(encode_anonymously(filled<AccountedJob>(filler), &steps), history));
    AccountedJob& job = history.jobs.at(0);
    EXPECT_FALSE(job.uid);
    EXPECT_EQ(workflow_labels_of(job), WorkflowLabels{});
    forget(job.task_list, job.cluster, job.account, job.partition, job.state, job.hostlist, job.gpu_type);
    for (AccountedStep& step : history.step_lists.at(0)) forget(step.id, step.state);
    EXPECT_EQ(texts_left_in(job) + texts_left_in(history.step_lists.at(0)), "");
}

TEST(PersonalData, ASummaryKeepsOnlyTheSitesTexts) {
    Filler filler{Filler::Optionals::known};
    auto job = filled<JobSummary>(filler);
    anonymise(job);
    EXPECT_FALSE(job.uid);
    EXPECT_EQ(job.workflow, WorkflowLabels{});
    forget(job.task_list, job.cluster, job.account, job.partition, job.state, job.hosts, job.cpu_model, job.gpu.type,
           job.hostlist);
    EXPECT_EQ(texts_left_in(job), "");
}

TEST(PersonalData, ARowOfThePolicysLogKeepsOnlyTheSitesTexts) {
    Filler filler{Filler::Optionals::known};
    auto record = filled<PolicyRecord>(filler);
    record.action = PolicyAction::failed;
    anonymise(record);
    EXPECT_FALSE(record.uid);
    // The admin is another person.
    forget(record.job, record.account, record.rule, record.unit, record.by);
    EXPECT_EQ(texts_left_in(record), "");
}

TEST(PersonalData, OnlyTheOptionsThatCountGpusStay) {
    for (const auto& [given, kept] :
         {std::pair{"--mem=4G --ntasks=2 --exclusive", ""},
          {"--mem=4G --gres=licence:2,gpu:a100:2 --exclusive", "--gres=gpu:a100:2 --exclusive"},
          {"--ntasks=8 --gpus=4", "--gpus=4"},
          {"--gres=shard:2", "--gres=shard:2"}}) {
        SlurmJob job;
        job.options = given;
        anonymise(job);
        EXPECT_EQ(job.options, kept);
    }
}

TEST(PersonalData, ALoginIsReplacedOnlyAsAWholeWord) {
    EXPECT_EQ(without_login("al asked: also mail al@lab, not sal", "al"),
              "(erased) asked: also mail (erased)@lab, not sal");
}

}  // namespace
}  // namespace sjoule::test
