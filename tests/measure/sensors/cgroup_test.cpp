#include "measure/sensors/cgroup.hpp"

#include <unistd.h>

#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

constexpr const char* v1_mounts =
    "30 25 0:26 / /cg/unified rw shared:5 - cgroup2 cgroup2 rw\n"
    "31 25 0:27 / /cg/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
    "32 25 0:28 /docker/x /container rw - cgroup cgroup rw,memory\n"
    "33 25 0:28 / /cg/memory rw - cgroup cgroup rw,memory\n"
    "34 25 0:29 / /cg/freezer rw - cgroup cgroup rw,freezer\n";
constexpr const char* v2_mounts = "30 25 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST(CgroupPaths, V1TakesEachControllersOwnPath) {
    const auto folders =
        find_step_folders(parse_cgroup_mounts(v1_mounts),
                          "6:freezer:/slurm_n1/uid_0/job_1/step_0\n"
                          "4:memory:/slurm_n1/uid_0/job_1/step_0/task_0\n"
                          "2:cpu,cpuacct:/slurm/uid_0/job_1/step_0/task_0\n0::/system.slice/slurmd.service\n",
                          "0");
    EXPECT_FALSE(folders.v2);
    EXPECT_EQ(folders.cpu, "/cg/cpu,cpuacct/slurm/uid_0/job_1/step_0");
    EXPECT_EQ(folders.memory, "/cg/memory/slurm_n1/uid_0/job_1/step_0");
    EXPECT_EQ(folders.job_memory, "/cg/memory/slurm_n1/uid_0/job_1");
    EXPECT_EQ(folders.processes, "/cg/freezer/slurm_n1/uid_0/job_1/step_0");
}

TEST(CgroupPaths, V2FindsTheJobWhateverItIsCalled) {
    for (const std::string job : {"/system.slice/slurmstepd.scope/job_1", "/system.slice/n1_slurmstepd.scope/job_1",
                                  "/system.slice/slurmstepd.scope/sEKNKTV3WPV500"}) {
        const auto folders =
            find_step_folders(parse_cgroup_mounts(v2_mounts), "0::" + job + "/step_batch/user/task_0\n", "batch");
        EXPECT_TRUE(folders.v2);
        EXPECT_EQ(folders.cpu, "/cg" + job + "/step_batch/user");
        EXPECT_EQ(folders.job_memory, "/cg" + job);
    }
}

TEST(CgroupPaths, NeverTakesTheDaemonsOrAnotherStepsCgroup) {
    const auto mounts = parse_cgroup_mounts(v2_mounts);
    for (const char* path :
         {"0::/system.slice/slurmd.service\n", "0::/s/job_1/step_10/user\n", "0::/../job_1/step_1\n", ""}) {
        EXPECT_EQ(find_step_folders(mounts, path, "1").processes, "") << path;
    }
}

TEST(CgroupProbe, V2CountsSharedMemoryAsTheJobsAndCacheApart) {
    const Scratch cg;
    cg.put("step/cpu.stat", "usage_usec 2500000\nuser_usec 2000000\n");
    cg.put("step/memory.stat", "anon 1000\nfile 5300\nshmem 300\nanon_thp 7\nfile_mapped 9\ninactive_file 4009\n");
    cg.put("step/memory.current", "6400\n");
    cg.put("step/memory.peak", "9000\n");
    cg.put("step/memory.events", "oom 4\noom_kill 2\noom_group_kill 0\n");
    cg.put("step/task_0/memory.events", "oom_kill 2\n");
    cg.put("memory.stat", "anon 1100\nfile 5700\nshmem 700\n");
    const auto probe =
        make_cgroup_probe([&] { return StepFolders{true, cg / "step", cg / "step", cg.path(), cg / "step"}; });
    const StepReading reading = probe->read({});
    EXPECT_EQ(probe->cpu_time({}), 2500ms);
    EXPECT_EQ(reading.memory->bytes, 1300);
    EXPECT_EQ(reading.memory->cache_bytes, 5000);
    EXPECT_EQ(reading.memory->cold_cache_bytes, 4000);
    EXPECT_EQ(reading.charge.value().peak_bytes, 9000);
    EXPECT_EQ(reading.oom_kills, 2);
    EXPECT_EQ(probe->job_memory()->bytes, 1800);
}

TEST(CgroupProbe, ReadsAJobInTheFoldersOfSlurm2605) {
    const Scratch cg;
    const std::string job = "/system.slice/n1_slurmstepd.scope/sEKNKTV3WPV500";
    cg.put(job + "/memory.stat", "anon 4000\n");
    cg.put(job + "/step_0/user/memory.stat", "anon 3000\n");
    cg.put(job + "/step_0/user/cpu.stat", "usage_usec 7000000\n");
    const auto mounts = parse_cgroup_mounts("30 25 0:26 / " + cg.path() + " rw - cgroup2 cgroup2 rw\n");
    const auto probe =
        make_cgroup_probe([&] { return find_step_folders(mounts, "0::" + job + "/step_0/user/task_special\n", "0"); });
    EXPECT_EQ(probe->cpu_time({}), 7s);
    EXPECT_EQ(probe->read({}).memory->bytes, 3000);
    EXPECT_EQ(probe->job_memory()->bytes, 4000);
}

TEST(CgroupProbe, SeesASuspensionInEitherVersion) {
    for (const auto& [file, thawed, frozen] :
         {std::tuple{"cgroup.freeze", "0\n", "1\n"}, std::tuple{"freezer.state", "THAWED\n", "FROZEN\n"}}) {
        const Scratch cg;
        cg.put(file, thawed);
        const bool v2 = file[0] == 'c';
        const auto probe = make_cgroup_probe([&] { return StepFolders{v2, "", "", "", cg.path()}; });
        EXPECT_FALSE(probe->frozen());
        cg.put(file, frozen);
        EXPECT_TRUE(probe->frozen());
    }
}

TEST(CgroupProbe, V1AddsUpTheKillsOfItsTasks) {
    const Scratch cg;
    cg.put("cpuacct.usage", "2500000000\n");
    cg.put("memory.stat",
           "cache 1\nrss 1\nshmem 1\ntotal_cache 5300\ntotal_rss 1000\ntotal_rss_huge 5\ntotal_shmem 300\n");
    cg.put("memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 0\n");
    cg.put("task_0/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n");
    cg.put("task_1/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n");
    const auto probe = make_cgroup_probe([&] { return StepFolders{false, cg.path(), cg.path(), "", cg.path()}; });
    const StepReading reading = probe->read({});
    EXPECT_EQ(probe->cpu_time({}), 2500ms);
    EXPECT_EQ(reading.memory->bytes, 1300);
    EXPECT_EQ(reading.oom_kills, 3);
    EXPECT_FALSE(reading.charge);
}

TEST(CgroupProbe, FallsBackToProcessesAndTakesUpAControllerThatComesLate) {
    const Scratch cg;
    cg.put("cgroup.procs", std::to_string(getpid()) + "\n");
    cg.put("memory.stat", "total_rss 1000\n");
    StepFolders folders{false, "", "", "", cg.path()};
    const auto probe = make_cgroup_probe([&] { return folders; });
    const Reaped reaped{1h, 0, gib, 0};
    EXPECT_GE(probe->cpu_time(reaped), 1h);
    EXPECT_GT(probe->read(reaped).memory->bytes, 100'000);
    EXPECT_GT(probe->read(reaped).read_bytes, gib);
    folders.memory = cg.path();
    EXPECT_EQ(probe->read(reaped).memory->bytes, 1000);
}

TEST(CgroupProbe, ItsIoIsALowerBoundIfTheCgroupRanMoreThanTheReapedProcesses) {
    const Scratch cg;
    cg.put("cpuacct.usage", "0\n");
    const auto probe = make_cgroup_probe([&] { return StepFolders{false, cg.path(), "", "", cg.path()}; });
    const Reaped reaped{1s, 0, 0, 0};
    EXPECT_FALSE(probe->lower_bounds(reaped, 1002ms).io);
    EXPECT_TRUE(probe->lower_bounds(reaped, 1100ms).io);
    EXPECT_FALSE(probe->lower_bounds(reaped, 1100ms).cpu_time);
}

TEST(CgroupProbe, ItsFreezerIsWatchedForAsLongAsItLives) {
    const Scratch cg;
    const FreezerWatch freezers;
    cg.put("freezer.state", "THAWED\n");
    auto probe = make_cgroup_probe([&] { return StepFolders{false, "", "", "", cg.path()}; }, &freezers);
    EXPECT_FALSE(freezers.take_news());
    cg.put("freezer.state", "FROZEN\n");
    EXPECT_TRUE(freezers.take_news());
    probe.reset();
    cg.put("freezer.state", "THAWED\n");
    EXPECT_FALSE(freezers.take_news());
}

TEST(CgroupProbe, KnowsNothingOfAStepThatItCannotFind) {
    const auto probe = make_cgroup_probe([] { return StepFolders{}; });
    EXPECT_FALSE(probe->cpu_time({}));
    EXPECT_FALSE(probe->read({}).memory);
    EXPECT_FALSE(probe->read({}).read_bytes);
}

TEST(CgroupPaths, AComponentOfAHeterogeneousStepIsFound) {
    const auto folders = find_step_folders(parse_cgroup_mounts(v2_mounts), "0::/s/job_1/step_0+1/user/task_0\n", "0");
    EXPECT_EQ(folders.cpu, "/cg/s/job_1/step_0+1/user");
    EXPECT_EQ(folders.job_memory, "/cg/s/job_1");
}

TEST(CgroupPaths, AnExternStepWithNoProcessIsFoundByItsName) {
    const Scratch root;
    root.put("freezer/slurm_n1/uid_5/job_7/step_extern/freezer.state", "THAWED\n");
    root.put("memory/slurm/uid_5/job_7/step_extern/memory.stat", "");
    const CgroupMounts mounts{{}, {}, {{root / "memory", "/"}}, {{root / "freezer", "/docker/x"}}};
    const auto folders = find_step_folders(mounts, cgroup_paths_of_extern_step(mounts, 5, 7), "extern");
    EXPECT_EQ(folders.processes, root / "freezer/slurm_n1/uid_5/job_7/step_extern");
    EXPECT_EQ(folders.job_memory, root / "memory/slurm/uid_5/job_7");
    EXPECT_EQ(cgroup_paths_of_extern_step(mounts, 5, 70), "");
}

}  // namespace
}  // namespace sjoule::test
