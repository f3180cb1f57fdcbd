#include "slurm/sacct/dump.hpp"

namespace sjoule::test {
namespace {

const char* const as_text =
    "JobID|JobIDRaw|Cluster|JobName|User|Account|Partition|State|ExitCode|Submit|Start|End|Elapsed|Suspended|Timelimit|"
    "NTasks|NodeList|AllocTRES|TotalCPU|ConsumedEnergyRaw|TRESUsageInTot\n"
    "40_2|42|c|fit|ann|p|gpu|TIMEOUT|0:15|1700000000|1700000010|1700000130|00:02:00|00:00:00|00:02:00||n[1-2]|"
    "cpu=8,mem=4G,node=2,gres/gpu=2,gres/gpu:a100=2|01:30.500|96000|\n"
    "40_2.0|42.0|c|fit||p||CANCELLED|0:15||1700000011|1700000130|00:01:59|00:00:00||2|n[1-2]|cpu=8,node=2|01:30.500|"
    "95000|mem=1G,fs/disk=77,gres/gpuutil=150\n";

// Later schemas wrap what lies between NUMBER( and ~ in an object, and between STATE( and ^ in a list.
const char* const as_json = R"({"meta": {"command": ["sacct", "]}"]}, "jobs": [{
  "job_id": 42, "array": {"job_id": 40, "task_id": NUMBER(2~, "task": ""}, "cluster": "c", "name": "fit",
  "user": "ann", "account": "p", "partition": "gpu", "nodes": "n[1-2]", "state": {"current": STATE("TIMEOUT"^},
  "exit_code": {"signal": {"SIGNAL": NUMBER(15~}},
  "time": {"submission": 1700000000, "start": 1700000010, "end": 1700000130, "elapsed": 120, "suspended": 0,
           "limit": NUMBER(2~, "total": {"seconds": 0, "microseconds": 0}},
  "tres": {"allocated": [{"type": "cpu", "count": 8}, {"type": "mem", "count": 4096}, {"type": "node", "count": 2},
    {"type": "energy", "count": 96000}, {"type": "gres", "name": "gpu", "count": 2},
    {"type": "gres", "name": "gpu:a100", "count": 2}]},
  "steps": [{"step": {"id": STEP, "name": "fit"}, "state": STATE("CANCELLED"^, "tasks": {"count": 2}, "nodes": {"count": 2},
    "exit_code": {"signal": {"SIGNAL": NUMBER(15~}}, "statistics": {"energy": {"consumed": NUMBER(95000~}},
    "time": {"start": NUMBER(1700000011~, "elapsed": 119, "total": {"seconds": 89, "microseconds": 1500000}},
    "tres": {"allocated": [{"type": "cpu", "count": 8}], "requested": {"total": [{"type": "mem", "count": 1073741824},
      {"type": "fs", "name": "disk", "count": 77}, {"type": "gres", "name": "gpuutil", "count": 150}]}}}]}],
"errors": []}
)";

std::string in_schema(bool wrapped, const std::string& step_id) {
    std::string text = replaced(as_json, "NUMBER(", wrapped ? R"({"set": true, "infinite": false, "number": )" : "");
    text = replaced(replaced(text, "~", wrapped ? "}" : ""), "SIGNAL", wrapped ? "id" : "signal_id");
    text = replaced(replaced(text, "STATE(", wrapped ? "[" : ""), "^", wrapped ? "]" : "");
    return replaced(text, "STEP", step_id);
}

TEST(SacctJson, EverySchemaGivesTheRecordsOfTheText) {
    const Dump expected{as_text, keeping_steps()};
    ASSERT_EQ(value(expected.only().cpu_milliseconds), 90500);
    for (const auto& text :
         {in_schema(false, "0"), in_schema(false, R"({"job_id": 42, "step_id": "0"})"), in_schema(true, "\"42.0\""),
          in_schema(false, "0") + in_schema(true, "\"42.0\"") + as_text}) {
        const Dump dump{text, keeping_steps()};
        EXPECT_TRUE(dump.jobs == expected.jobs && dump.step_lists == expected.step_lists) << dump.error << text;
        EXPECT_TRUE(dump.complaints.empty());
    }
}

TEST(SacctJson, WaitingTasksAreAMask) {
    const Dump dump{R"({"jobs": [{"job_id": 9, "state": {"current": "PENDING"},
        "array": {"job_id": 9, "task": "0x7FA", "limits": {"max": {"running": {"tasks": 3}}}}}]})"};
    EXPECT_EQ(dump.only().task_list.view(), "1,3-10%3");
    EXPECT_EQ(dump.only().tasks, 9U);
}

TEST(SacctJson, UnsetEnergyIsNoFigureAtAll) {
    const Dump dump{replaced(in_schema(true, "\"42.0\""), "96000", "-2")};
    EXPECT_FALSE(dump.only().joules || dump.only().energy_rejected);
}

TEST(SacctJson, ZeroForEachNodeIsAllOfItsMemory) {
    const Dump dump{R"({"jobs": [{"job_id": 9, "required": {"memory_per_node": {"set": true, "number": 0}},
        "tres": {"allocated": [{"type": "mem", "count": 4096}]}}]})"};
    EXPECT_TRUE(dump.only().asked_all_memory);
}

TEST(SacctJson, ANameThatIsNotUtf8IsSpelledOut) {
    const Dump dump{"{\"jobs\": [{\"job_id\": 9, \"name\": \"a\xff\xc3\xa9\"}]}"};
    EXPECT_EQ(dump.only().name.view(), "a\\xff\xc3\xa9");
}

TEST(SacctJson, ABadJobIsSkippedAtItsLine) {
    const Dump dump{"{\"jobs\": [{\"job_id\":\n 1},\n{\"job_id\": tru},\n{\"job_id\": 3}]}"};
    EXPECT_EQ(dump.ids(), "1 3");
    EXPECT_TRUE(dump.complains_once(3, "not valid JSON"));
}

TEST(SacctJson, TheJobsBeforeABreakAreKept) {
    const Dump dump{"{\"jobs\": [{\"job_id\": 1},\n{\"job_id\": 2, \"na"};
    EXPECT_EQ(dump.ids(), "1");
    EXPECT_EQ(dump.skipped_rows, 1);
    EXPECT_TRUE(dump.complains_once(2, "breaks off"));
}

TEST(SacctJson, WhatHoldsNoJobsFailsWithItsCause) {
    EXPECT_TRUE(Dump{R"({"jobs": [], "errors": [{"error": "Access denied"}]})"}.fails_with("Access denied"));
    EXPECT_TRUE(Dump{R"({"nodes": []})"}.fails_with("no list of \"jobs\""));
    EXPECT_TRUE(Dump{"{\"jobs\": " + std::string(100, '[')}.fails_with("limit of 64"));
    EXPECT_EQ(Dump{R"({"jobs": [], "errors": []})"}.error, "");
}

}  // namespace
}  // namespace sjoule::test
