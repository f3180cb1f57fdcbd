#include "slurm/commands/replies.hpp"
#include "slurm/commands/scancel.hpp"
#include "slurm/conf/conf_text.hpp"
#include "slurm/conf/gres.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

std::string options_in_queue(const std::string& fields) {
    const std::string job = R"({"jobs": [{"job_id": 1, "submit_time": 5, "job_state": "RUNNING", )" + fields + "}]}";
    return parse_squeue_json(job).value().at(0).options;
}

TEST(QueueOptions, AreReadAsSlurm2205PrintsThem) {
    EXPECT_EQ(
        options_in_queue(R"("flags": ["JOB_CPUS_SET", "JOB_MEM_SET"], "memory_per_cpu": 100, "memory_per_node": null,
                                  "tasks": 1, "tasks_per_node": 0, "tres_per_job": "gres:gpu:2", "shared": "none")"),
        "--mem-per-cpu=100M --ntasks=1 --cpus-per-task --gpus=2 --ntasks-per-gpu=? --exclusive");
    EXPECT_EQ(
        options_in_queue(R"("memory_per_tres": "gres:gpu:100", "tres_per_node": "gres:gpu:a100:1,gres:scratch:9")"),
        "--mem-per-gpu=100M --gres=gpu:a100:1,scratch:9 --ntasks-per-gpu=?");
    EXPECT_EQ(options_in_queue(R"("minimum_cpus_per_node": 8, "tasks_per_node": 0, "required_nodes": "n[1-2]")"),
              "DefMemPerNode=0M --mincpus --nodelist");
}

TEST(QueueOptions, AreReadAsLaterReleasesPrintThem) {
    EXPECT_EQ(
        options_in_queue(R"("flags": ["EXACT_CPU_COUNT_REQUESTED"], "memory_per_cpu": {"set": true, "number": 2000},
                                  "tasks_per_tres": {"set": true, "number": 65535}, "tres_per_task": "cpu=2,gres/gpu:h100=1")"),
        "DefMemPerCPU=2000M --cpus-per-task --gpus-per-task=h100:1");
}

TEST(Shards, AreCountedWhereverTheyAreSet) {
    const GpuAddress gpu{{"nvidia1"}, "a"};
    const std::string slurm_conf =
        "GresTypes=gpu,shard\nNodeName=DEFAULT Gres=gpu:2\nNodeName=n[1-2] Gres=gpu:2,shard:64\n";
    EXPECT_EQ(shards_of_gpu("", slurm_conf, "n1", gpu, 2), 32);
    EXPECT_EQ(shards_of_gpu("Name=shard Count=8", "", "n1", gpu, 2), 4);
    EXPECT_EQ(shards_of_gpu("Name=shard Count=8 File=/dev/nvidia0\nName=shard Count=6 File=/dev/nvidia1", slurm_conf,
                            "n1", gpu, 2),
              6);
    EXPECT_FALSE(shards_of_gpu("", slurm_conf, "n3", gpu, 2));
    EXPECT_EQ(count_shards("shard:2(IDX:0)"), 2);
    EXPECT_EQ(count_shards("shard:a100:3(0/4,3/4),nic:1"), 3);
    EXPECT_EQ(count_shards("gpu:2(IDX:0,2)"), 0);
}

TEST(GresConf, FollowsIncludesButNotForEver) {
    const Scratch folder;
    folder.put("gres.conf", "Include more.conf\n");
    folder.put("more.conf", "AutoDetect=nvml\n");
    EXPECT_TRUE(contains(read_conf(folder / "gres.conf").value(), "AutoDetect=nvml"));
    folder.put("more.conf", "include gres.conf\n");
    EXPECT_FALSE(read_conf(folder / "gres.conf"));
}

SlurmJob only_job(const std::string& fields) {
    const auto jobs =
        parse_squeue_json(R"({"meta": {"Slurm": {"version": {}}}, "errors": [], "jobs": [{)" + fields + "}]}");
    EXPECT_EQ(jobs.value().size(), 1U);
    return jobs->at(0);
}

TEST(Squeue, IsReadAsItComesWhereverACharacterIsCut) {
    for (const std::size_t piece : {1U, 2U, 5U}) {
        std::string_view reply = "{\"jobs\": [{\"job_id\": 9, \"submit_time\": 100, \"name\": \"é€😀\xff!\"}]}";
        const auto jobs = parse_squeue_json([&](std::span<char> buffer) -> Result<std::size_t> {
            const std::size_t count = reply.copy(buffer.data(), piece);
            reply.remove_prefix(count);
            return count;
        });
        EXPECT_EQ(jobs.value().at(0).identity.name, "é€😀\\xff!");
    }
}

TEST(Squeue, ReadsBothShapesAlike) {
    const std::string common = R"("job_id": 9, "user_id": 1001, "user_name": "alice", "name": "a\nb", "nodes": "n[1-2]",
        "restart_cnt": 1, "job_resources": {"nodes": "x"}, "tres_alloc_str": "cpu=8,mem=1.50G,gres/gpu=2,gres/gpu:a100=2",)";
    const SlurmJob old = only_job(common + R"("job_state": "RUNNING", "array_job_id": 5, "array_task_id": 0,
        "submit_time": 100, "start_time": 110, "end_time": 170, "time_limit": 1)");
    const SlurmJob recent = only_job(common + R"("job_state": ["RUNNING", "SIGNALING"],
        "array_job_id": {"set": true, "infinite": false, "number": 5},
        "array_task_id": {"set": true, "infinite": false, "number": 0},
        "submit_time": {"set": true, "number": 100}, "start_time": {"set": true, "number": 110},
        "end_time": {"set": true, "number": 170}, "time_limit": {"set": true, "infinite": false, "number": 1})");
    EXPECT_EQ(old, recent);
    EXPECT_EQ(old.identity.alias, parse_job_id("5_0"));
    EXPECT_EQ(old.identity.name, "a\nb");
    EXPECT_EQ(old.time_limit, 60s);
    EXPECT_EQ(old.gpus, 2);
    EXPECT_EQ(old.memory_bytes, gib * 3 / 2);
}

TEST(Squeue, AnEmptyListOfGresMeansNoGpuOnlyWhileTheJobHoldsItsNodes) {
    const std::string job =
        R"("job_id": 9, "submit_time": 100, "nodes": "n1", "tres_alloc_str": "cpu=1", "gres_detail": [], "job_state": )";
    for (const char* state : {R"("RUNNING")", R"(["SUSPENDED"])"}) EXPECT_EQ(only_job(job + state).gpus, 0) << state;
    for (const char* state : {R"("COMPLETED")", R"("COMPLETING")", R"(["CANCELLED", "COMPLETING"])", R"("TIMEOUT")"})
        EXPECT_EQ(only_job(job + state).gpus, std::nullopt) << state;
}

TEST(Squeue, TakesNoForecastOrMarkerForAFact) {
    const SlurmJob job = only_job(R"("job_id": 9, "submit_time": 100, "job_state": "PENDING", "start_time": 500,
        "array_job_id": 9, "array_task_id": null, "time_limit": {"set": false, "infinite": true, "number": 0})");
    EXPECT_FALSE(job.start || job.time_limit || job.identity.alias);
}

TEST(Squeue, AnAttemptThatIsBeingRequeuedIsNotTakenForTheNext) {
    for (const std::string state : {R"("COMPLETING")", R"(["PENDING", "COMPLETING"])"}) {
        const SlurmJob job = only_job(
            R"("job_id": 9, "submit_time": 100, "start_time": 110, "nodes": "n1", "restart_cnt": 1, "job_state": )" +
            state);
        EXPECT_FALSE(job.identity.restart_count);
        EXPECT_EQ(job.start, state.starts_with('[') ? std::nullopt : std::optional{from_unix_seconds(110)});
    }
}

TEST(SlurmConf, AByteOrderMarkIsNoPartOfTheFirstLine) {
    const Scratch folder;
    folder.put("gres.conf", "\xef\xbb\xbfinclude more.conf\n");
    folder.put("more.conf", "\xef\xbb\xbfName=gpu\n");
    EXPECT_EQ(lines_for_node(read_conf(folder / "gres.conf").value(), "n1").at(0).at("name"), "gpu");
}

TEST(Squeue, ANameThatIsNotUtf8HidesNoJob) {
    EXPECT_EQ(only_job("\"job_id\": 9, \"submit_time\": 100, \"name\": \"a\xff\"").identity.name, "a\\xff");
}

TEST(Squeue, AFailureIsNotAnEmptyQueue) {
    EXPECT_FALSE(parse_squeue_json(R"({"errors": [{"error": "Unable to contact slurm controller"}], "jobs": []})"));
    EXPECT_FALSE(parse_squeue_json(R"({"jobs": [{"job_id": 9, "submit_time": 100})"));
    EXPECT_FALSE(parse_squeue_json("JOBID PARTITION"));
}

std::vector<SlurmJob> sacct_rows(std::string_view text) {
    return parse_sacct_rows(text, [](std::int64_t, const std::string& cause) { ADD_FAILURE() << cause; }).value();
}

TEST(Sacct, AnEmptyAnswerHasNoJobs) { EXPECT_TRUE(sacct_rows("").empty()); }

TEST(Sacct, AJobThatListsNoGpusHasAnUnknownNumber) {
    const auto jobs = sacct_rows(
        "4|4|1001|alice|chem|main|n2|1800000100|1800000110|1800000150|COMPLETED|5|cpu=1,gres/gpu:a100=2\n"
        "5|5|1001|alice|chem|main|n2|1800000100|1800000110|1800000150|COMPLETED|5|cpu=1\n");
    EXPECT_EQ(jobs.at(0).gpus, 2);
    EXPECT_FALSE(jobs.at(1).gpus);
}

TEST(Sacct, ReadsEachAttempt) {
    const auto jobs = sacct_rows(
        "4|3+1|1001|alice|chem|main|n2|1800000100|1800000110|1800000150|CANCELLED by 0|UNLIMITED|cpu=1,mem=1024M\n"
        "5|5|1001|alice|chem|main|None assigned|1800000100|None|Unknown|PENDING|5|\n");
    ASSERT_EQ(jobs.size(), 2U);
    EXPECT_EQ(jobs[0].end, from_unix_seconds(1'800'000'150));
    EXPECT_EQ(jobs[0].identity.alias, parse_job_id("3+1"));
    EXPECT_EQ(jobs[0].state, JobState::cancelled);
    EXPECT_EQ(jobs[0].memory_bytes, gib);
    EXPECT_FALSE(jobs[0].time_limit);
    EXPECT_FALSE(jobs[1].start || jobs[1].end);
}

TEST(TimeLimit, TheYearThatBackfillGivesAnUnlimitedJobIsNone) {
    const std::string job = R"("job_id": 9, "submit_time": 100, "job_state": ["RUNNING"], "time_limit": )";
    EXPECT_FALSE(only_job(job + R"({"set": true, "infinite": false, "number": 525600})").time_limit);
    EXPECT_EQ(only_job(job + "525599").time_limit, 525599min);
    EXPECT_FALSE(sacct_rows("7|7|1001|alice|chem|main|n1|1800000100|1800000110|1800000150|REQUEUED|525600|cpu=1")
                     .at(0)
                     .time_limit);
}

TEST(Squeue, TellsAJobThatAsksForAllMemory) {
    const std::string job = R"("job_id": 9, "submit_time": 100, "job_state": "RUNNING", "tres_alloc_str": "mem=8G", )";
    EXPECT_TRUE(only_job(job + R"("memory_per_node": null, "memory_per_cpu": null)").asked_all_memory);
    EXPECT_TRUE(only_job(job + R"("memory_per_node": {"set": true, "number": 0})").asked_all_memory);
    EXPECT_FALSE(only_job(job + R"("memory_per_node": null, "memory_per_cpu": 1024)").asked_all_memory);
    EXPECT_FALSE(only_job(job + R"("memory_per_node": null, "memory_per_tres": "gres:gpu:4096")").asked_all_memory);
}

TEST(Sinfo, GivesTheLeastThatAPartitionsNodesHave) {
    const Partitions partitions = parse_partitions(
        "gpu|64|524288|1-00:00:00|gpu:a100:4(S:0-1)\ngpu|128|262144|1-00:00:00|gpu:h100:2,gpu:a40:4\n"
        "mixed|32|1|infinite|(null)\nmixed|32|1|infinite|gpu:2\n");
    EXPECT_EQ(partitions.at("gpu"), (PartitionShape{64, 4, 256 * gib, 86400}));
    EXPECT_EQ(partitions.at("mixed"), (PartitionShape{32, 0, {}, {}}));
}

TEST(Scancel, OneJobThatHasEndedIsNoRefusalOfTheOthers) {
    const auto refused = [](const std::string& messages, bool succeeded) {
        std::vector<bool> each;
        for (const Text& refusal : refusals_in(messages, succeeded, {*parse_job_id("7_1"), *parse_job_id("7_12")}))
            each.push_back(refusal.has_value());
        return each;
    };
    const std::string ended = "scancel: error: Kill job error on job id 7_12: Invalid job id specified\n";
    EXPECT_EQ(refused(ended, false), (std::vector{false, true}));
    EXPECT_EQ(refused(ended, true), (std::vector{false, true}));
    EXPECT_EQ(refused(ended + "scancel: error: Unable to contact slurm controller\n", false),
              (std::vector{true, true}));
    EXPECT_EQ(refused("", false), (std::vector{true, true}));
    EXPECT_EQ(refused("scancel: a warning\n", true), (std::vector{false, false}));
}

TEST(Sacctmgr, ListsCoordinators) {
    EXPECT_EQ(parse_coordinators("alice|\nbob|chem,phys\n"), (Coordinators{{"bob", {"chem", "phys"}}}));
}

TEST(NodePowers, ANodeIsOffOnItsWayDownAndUpButNotWhenItIsDown) {
    using enum NodePower;
    const NodePowers expected{{"a1", off}, {"a2", off}, {"b", off}, {"c", off},
                              {"d", off},  {"e", on},   {"f", on},  {"g", down}};
    EXPECT_EQ(parse_node_powers("a[1-2]|idle+powered_down\nb|idle+cloud+powering_down\n"
                                "c|mixed+not_responding+powering_up\nd|idle+drain+maintenance+powered_down+reserved\n"
                                "e|allocated+power_down\nf|idle+not_responding\ng|down+powered_down\n|n/a\n"),
              expected);
    EXPECT_TRUE(parse_partitions("p|4|1|infinite|(null)|idle+powered_down\n").at("p").has_nodes_off);
    EXPECT_FALSE(parse_partitions("p|4|1|infinite|(null)|idle+powering_up\n").at("p").has_nodes_off);
}

TEST(Squeue, AJobWhoseNodesBootIsConfiguringInBothShapes) {
    for (const std::string state : {R"("CONFIGURING")", R"(["RUNNING", "CONFIGURING", "POWER_UP_NODE"])"})
        EXPECT_EQ(only_job(R"("job_id": 9, "submit_time": 100, "job_state": )" + state).state, JobState::configuring);
}

TEST(PartitionSizes, CountNodesThatArePoweredDownUnlessTheyAreDownOrDrained) {
    const PartitionSize size = parse_partition_sizes(
        "main|0/3/0/3|0/12/0/12|1024|NO|gpu:1|idle+powered_down\n"
        "main|0/2/0/2|0/8/0/8|1024|NO|gpu:1|idle+cloud+powering_down\n"
        "main|0/1/0/1|0/4/0/4|1024|NO|gpu:1|idle+power_down\n"
        "main|1/0/0/1|4/0/0/4|1024|NO|gpu:1|allocated+powered_down\n"
        "main|1/0/0/1|4/0/0/4|1024|NO|gpu:1|allocated+not_responding+powering_up\n"
        "main|0/0/5/5|0/0/20/20|1024|NO|gpu:1|idle+drain+powered_down\n"
        "main|0/0/7/7|0/0/28/28|1024|NO|gpu:1|down+powered_down+not_responding\n")["main"];
    EXPECT_EQ(std::tuple(size.nodes, size.cpus, size.gpus, size.nodes_off), std::tuple(8, 32, 8, 5));
}

}  // namespace
}  // namespace sjoule::test
