#include "link/protocol/messages.hpp"

#include <random>

#include "api/http/http.hpp"
#include "link/hooks/hook_codec.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

Batch full_batch() {
    UsageUpdate update{part("n1"),
                       {{Metric::memory_bytes, "", noon, {{noon + 1s, {}}, {noon + 3s, gib}, {noon + 4s, 0}}}},
                       {{noon, joules(5)}}};
    update.usage.identity.alias = parse_job_id("5_0");
    update.usage.identity.name = "\xff";
    update.usage.gpus = {{"GPU-1", "A100", 0, 55, 400, joules(9), 1s, 2s, 3s, gib, 0.5, 4s, 5s}, {}};
    update.usage.notes = {notes::no_rapl()};
    update.usage.shortfall = notes::slow_meter();
    update.usage.job_node_count = 3;
    update.usage.energy.covered_whole = 3s;
    update.usage.suspended = update.usage.steps[0].suspended = 6s;
    update.usage.steps[0].counters = "tasks\t1\n";
    update.usage.slurm_queries = 0;
    update.usage.files = {{"/scratch", "lustre", FileSystemKind::shared, {{1, 2, 3}}, 4, 5, "sketch"}};
    update.usage.traffic = {{Network::infiniband, "mlx5_0:1", {1, 0, {}, {}}}};
    update.usage.has_node_alone = true;
    update.usage.steps.emplace_back();
    return {"n1", 5, 6, {update, {}}, {minute_of_books(noon)}, {{"package-0", "Xeon", 61.5, BaselineOrigin::learned}}};
}

TEST(Messages, ABatchKeepsGapsEmptyRecordsAndBytesThatAreNotUtf8) {
    EXPECT_EQ(decode_batch(encode(full_batch())).value(), full_batch());
}

TEST(Messages, JobsAddedToAnEncodedBatchAreReadAsItsOwn) {
    Batch head = full_batch();
    const std::vector<UsageUpdate> jobs = std::exchange(head.jobs, {});
    std::string encoded = encode(head);
    for (const UsageUpdate& job : jobs) add_to_batch(encoded, job);
    EXPECT_EQ(decode_batch(encoded).value(), full_batch());
}

TEST(Messages, ANoteThatWasStoredWithoutACodeKeepsItsText) {
    // Field 16 is a note, and field 17 the shortfall.
    const NodeUsage usage = decode_usage("\x82\x01\x03Hi.\x8a\x01\x07is slow").value();
    EXPECT_EQ(usage.notes, (std::vector<Note>{{{}, "Hi."}}));
    EXPECT_EQ(usage.shortfall, (Note{{}, "is slow"}));
    EXPECT_EQ(decode_usage(encode(usage)).value(), usage);
}

TEST(Messages, AMetricOrANetworkFromALaterReleaseIsPassedOver) {
    Batch batch = full_batch();
    batch.jobs[0].series.push_back({static_cast<Metric>(200), "", noon, {}});
    batch.jobs[0].usage.traffic.push_back({static_cast<Network>(9), "", {}});
    EXPECT_EQ(decode_batch(encode(batch)).value(), full_batch());
}

TEST(Messages, AKindFromALaterReleaseIsPassedOver) {
    EXPECT_TRUE(std::holds_alternative<std::monostate>(decode_from_agent("\x7a\x01x").value()));
}

TEST(Messages, DamageIsAnErrorOrAnotherValueButNeverACrash) {
    const std::string whole = encode(full_batch());
    std::mt19937 random{1};
    int refused = 0;
    for (int round = 0; round < 2000; ++round) {
        std::string bytes = whole;
        for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
        refused += decode_batch(bytes) ? 0 : 1;
    }
    EXPECT_GT(refused, 0);
}

TEST(HookCodec, KeepsAStepsEndWithItsTabsAndLineEnds) {
    const HookEvent event{HookEvent::Kind::step_end,
                          MonoTime{5s},
                          identity(7),
                          1,
                          "n1",
                          "/etc/slurm.conf",
                          "0,1",
                          "0,MIG-1",
                          2,
                          "1",
                          3,
                          "batch",
                          "0-3",
                          "1",
                          1024,
                          99,
                          0,
                          {2s, gib, 0, std::nullopt},
                          "tasks\t1\n"};
    EXPECT_EQ(decode_hook_event(encode_hook_event(event)).value(), event);
}

TEST(HookCodec, AJobsNameCannotSetAnotherField) {
    HookEvent event;
    event.job = identity(7);
    event.job.name = std::string{"x\0uid=0\0", 8} + "\nuid=0";
    EXPECT_EQ(decode_hook_event(encode_hook_event(event)).value().job.uid, alice);
}

TEST(HookCodec, PassesOverUnknownKeysButNotBadValues) {
    using namespace std::string_literals;
    EXPECT_TRUE(decode_hook_event("raw_id=7\0later=1\0"s));
    for (const auto& bytes : {""s, "raw_id=x\0"s, "raw_id=7\0kind=9\0"s}) EXPECT_FALSE(decode_hook_event(bytes));
}

TEST(HookCodec, ARequestMustNameAJob) {
    EXPECT_TRUE(decode_job_request("id=7"));
    for (const char* bytes : {"", "id=0", "ending=1"}) EXPECT_FALSE(decode_job_request(bytes));
}

TEST(Http, ARequestHasOneSpelling) {
    const HttpRequest http = job_route({*parse_job_id("7+1"), 2, {8, 9}, true});
    EXPECT_EQ(http.target(), "/api/v1/jobs/7%2B1?attempt=2&components=8%2C9&ending=1");
    EXPECT_EQ(parse_job_route("7+1", http.query).value().components, (std::vector<RawJobId>{8, 9}));
    EXPECT_FALSE(parse_job_route("7", {{"attempt", "-1"}}));
}

}  // namespace
}  // namespace sjoule::test
