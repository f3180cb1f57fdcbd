#include <sys/stat.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "link/hooks/job_variables.hpp"
#include "measure/sensors/cgroup.hpp"
#include "slurm/commands/client.hpp"
#include "slurm/commands/replies.hpp"
#include "slurm/sacct/dump.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// What a release answered about the jobs of tests/fixtures/record-slurm.sh.
std::string recorded_answer(const std::string& release, const std::string& name) {
    const std::string all = read_file(source_path("tests/fixtures/slurm/" + release + ".txt")).value();
    const std::string title = "== " + name + "\n";
    const auto start = all.find(title) + title.size();
    return all.substr(start, all.find("\n== ", start) - start) + "\n";
}

std::vector<SlurmJob> by_number(Result<std::vector<SlurmJob>> jobs) {
    std::ranges::sort(jobs.value(), {}, [](const SlurmJob& job) { return job.identity.raw_id; });
    return *jobs;
}

class SlurmRelease : public testing::TestWithParam<std::string> {
protected:
    static std::string answer(const std::string& name) { return recorded_answer(GetParam(), name); }

    static void expect_the_two_that_ran(const std::vector<SlurmJob>& jobs) {
        EXPECT_EQ(jobs.at(0).state, JobState::failed);
        const SlurmJob& running = jobs.at(1);
        const JobIdentity& who = running.identity;
        EXPECT_EQ(std::tie(who.uid, who.user, who.account, who.partition, who.hostlist, who.cpus),
                  std::tuple(42001U, "alice", "chem", "main", "n1", 1));
        EXPECT_EQ(std::tie(running.state, running.time_limit, running.gpus, running.memory_bytes),
                  std::tuple(JobState::running, 30min, 1, 200 * mib));
        EXPECT_GE(running.start, running.submit);
    }
};

TEST_P(SlurmRelease, TheQueueIsRead) {
    const auto jobs = by_number(parse_squeue_json(answer("squeue")));
    ASSERT_EQ(jobs.size(), 4U);
    expect_the_two_that_ran(jobs);
    EXPECT_EQ(std::tie(jobs[1].identity.name, jobs[1].qos, jobs[1].is_batch), std::tuple("running", "normal", true));
    EXPECT_TRUE(contains(jobs[1].options, "--mem=200M"));
    EXPECT_TRUE(contains(jobs[1].options, "--gres=gpu:1"));
    EXPECT_FALSE(jobs[1].place.whole_nodes);
    EXPECT_TRUE(jobs[2].place.whole_nodes);
    EXPECT_TRUE(jobs[2].place.is_held);
    EXPECT_EQ(jobs[3].waiting_tasks, "1-4%2");
    EXPECT_EQ(jobs[3].place.most_tasks_at_once, 2);
}

TEST_P(SlurmRelease, AccountingIsRead) {
    expect_the_two_that_ran(
        by_number(parse_sacct_rows(answer("sacct-rows"), [](auto, const auto& cause) { ADD_FAILURE() << cause; })));
    const Dump dump{answer("sacct-dump")};
    EXPECT_EQ(dump.complaints, std::vector<std::string>{});
    ASSERT_EQ(dump.ids(), "1 2");
    EXPECT_EQ(value(dump.jobs[0].exit_status), 3);
    EXPECT_EQ(value(dump.jobs[0].numbered_steps), 1);
    EXPECT_EQ(value(dump.jobs[1].limit_seconds), 1800);
}

TEST_P(SlurmRelease, ThePartitionsAreRead) {
    const PartitionShape shape = parse_partitions(answer("sinfo")).at("main");
    EXPECT_EQ(std::tie(shape.cpus_per_node, shape.gpus_per_node), std::tuple(2, 2));
    const PartitionSize size = parse_partition_sizes(answer("sinfo-sizes")).at("main");
    EXPECT_EQ(size.busy_cpus, 1);
    EXPECT_EQ(size.gpus, 2 * size.nodes);
    EXPECT_EQ(size.memory_bytes, shape.memory_bytes_per_node.value() * size.nodes);
}

TEST_P(SlurmRelease, AStepsCgroupsAreFound) {
    const StepFolders folders = find_step_folders(parse_cgroup_mounts(answer("mountinfo")), answer("step-cgroup"), "0");
    for (const std::string& folder : {folders.cpu, folders.memory, folders.processes})
        EXPECT_TRUE(folder.ends_with(folders.v2 ? "/step_0/user" : "/step_0")) << folder;
    EXPECT_TRUE(folders.job_memory.ends_with("/job_2"));
    EXPECT_TRUE(find_job_cgroup(answer("step-cgroup")).ends_with("/job_2"));
}

TEST_P(SlurmRelease, ThePrologNamesTheJobAndItsGpu) {
    const std::string environment = "\n" + answer("prolog");
    HookEvent event;
    read_job_variables(
        [&](const std::string& name) {
            const auto line = environment.find("\n" + name + "=");
            const auto start = line + name.size() + 2;
            return line == std::string::npos ? "" : environment.substr(start, environment.find('\n', start) - start);
        },
        event);
    const JobIdentity& who = event.job;
    EXPECT_EQ(std::tie(who.user, who.account, who.partition, who.hostlist, who.cpus, who.restart_count),
              std::tuple("alice", "chem", "main", "n1", 1, 0));
    EXPECT_EQ(std::tie(event.node, event.node_count, event.gpus), std::tuple("n1", 1, "0"));
}

INSTANTIATE_TEST_SUITE_P(Recorded, SlurmRelease, testing::Values("22.05", "23.02", "24.11", "25.05", "26.05"));

TEST(Slurm2605, AShrunkJobsEarlierSizeIsRestored) {
    const Dump dump{
        "JobID|State|Submit|Start|End|NNodes|NCPUS|AllocTRES|NodeList\n"
        "2|RESIZING|2027-01-01T05:27:04|2027-01-01T05:27:04|2027-01-01T05:27:08|2|2|cpu=2,mem=400M,node=1|n[1-2]\n"
        "2|COMPLETED|2027-01-01T05:27:08|2027-01-01T05:27:04|2027-01-01T05:27:12|1|2|cpu=2,mem=400M,node=1|n1\n"};
    EXPECT_EQ(value(dump.jobs.at(0).cpus), 4);
    EXPECT_EQ(value(dump.jobs.at(0).allocated_bytes), 800 * mib);
}

// The recording lacks the last columns, which are added as the same jobs have them in JSON.
std::string plain_queue_of_23_02() {
    const std::string recorded = recorded_answer("23.02", "squeue-plain");
    std::string rows;
    for (const std::string_view row : split(trim(recorded), '\n'))
        (rows += row) += "(null)|(null)|/home/alice|(null)|\n";
    return rows;
}

TEST(SlurmWithoutSlurmdbd, ThePlainQueueSaysTheSameButGivesThePolicyNoJob) {
    auto expected = by_number(parse_squeue_json(recorded_answer("23.02", "squeue")));
    const auto jobs = by_number(parse_squeue_plain(plain_queue_of_23_02(), "|"));
    ASSERT_EQ(jobs.size(), expected.size());
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        expected[i].is_batch.reset();
        expected[i].qos = expected[i].options = "";
        EXPECT_EQ(jobs[i].identity, expected[i].identity) << i;
        EXPECT_EQ(jobs[i].place, expected[i].place) << i;
        EXPECT_EQ(jobs[i], expected[i]) << i;
    }
}

TEST(SlurmWithoutSlurmdbd, TheQueueIsAskedForAgainAsPlainTextThatNoNameCanForge) {
    const Scratch folder;
    folder.put("cut-short", recorded_answer("23.02", "squeue-without-slurmdbd"));
    folder.put("rows", plain_queue_of_23_02());
    folder.put("squeue", R"(#!/bin/sh
cd "${0%/*}"
[ "$1" != --json ] || exec cat cut-short
sed "s/|/${5##*:}/g; s/running/a|b\n9|/" rows
)");
    chmod((folder / "squeue").c_str(), 0755);
    const auto jobs = SlurmClient{{"test", 30s, folder.path(), ""}}.queue(60s).value();
    ASSERT_EQ(jobs.size(), 4U);
    EXPECT_EQ(jobs[1].identity.name, "a|b\n9|");
}

}  // namespace
}  // namespace sjoule::test
