#include <fmt/core.h>

#include <random>

#include "core/model/gpu_types.hpp"
#include "jobs/merge/accounted.hpp"

namespace sjoule::test {
namespace {

const std::string held_heading = "JobID|Partition|State|Start|End|NodeList|AllocTRES|ConsumedEnergyRaw\n";
constexpr double ten_hours = 36'000;

// A job of ten hours, which starts on that day.
std::string held_row(int id, int day, std::string_view nodes, std::string_view tres, double watts,
                     std::string_view partition = "main") {
    const std::int64_t start = 1'800'000'000 + std::int64_t{day} * 86'400;
    return fmt::format("{}|{}|COMPLETED|{}|{}|{}|{}|{:.0f}\n", id, partition, start, start + 36'000, nodes, tres,
                       watts * ten_hours);
}

double watts_of(const Job& job) { return job.used.energy.joules.value_or(-1) / ten_hours; }

// Half way between 1.8 W and 6 W.
constexpr double watts_at_half_load = 3.9;

TEST(AccountedEnergy, OneCpuOfALargeNodeGetsAnEstimateAndTheWholeNodeKeepsSlurmsFigure) {
    const std::string small = held_row(142, 0, "c07", "cpu=1,node=1", 700);
    const Accounted both{held_heading + small + held_row(143, 1, "c07", "cpu=128,node=1", 700)};
    EXPECT_NEAR(watts_of(both.job(142)), watts_at_half_load, 1e-3);
    EXPECT_EQ(both.job(142).used.energy.quality, Quality::estimated);
    EXPECT_EQ(both.job(142).used.energy.meter_joules, 700 * ten_hours);
    EXPECT_EQ(codes_of(both.job(142)), "nodes-held-in-part");
    EXPECT_EQ(watts_of(both.job(143)), 700);
    EXPECT_EQ(both.job(143).used.energy.quality, Quality::accounting);

    const Job alone = Accounted{held_heading + small}.job(142);
    EXPECT_EQ(alone.used.energy.joules, both.job(142).used.energy.joules);
    EXPECT_EQ(codes_of(alone), "too-many-watts");
}

TEST(AccountedEnergy, AFigureThatWasWrittenAfterwardsIsTheJobsOwnShareWithItsGpus) {
    const std::string jobs =
        held_row(1, 0, "c1", "cpu=1,gres/gpu=1,node=1", 40) + held_row(2, 0, "c1", "cpu=127,node=1", 600);
    const auto steps = [](const char* joules) {
        return fmt::format("1.batch||COMPLETED|1800000000|1800036000|c1|cpu=1,node=1|{}\n", joules);
    };
    const std::string components = "accounting.scope = 'components'\n";
    const std::string writes = components + "accounting.write_energy = true\n";
    const auto expect_written = [](const Job& job) {
        EXPECT_EQ(watts_of(job), 40);
        EXPECT_EQ(job.used.energy.quality, Quality::accounting);
        EXPECT_FALSE(job.used.energy.meter_joules);
        EXPECT_EQ(codes_of(job), "energy-written-later");
    };
    expect_written(Accounted{held_heading + jobs + steps("0"), components}.job(1));
    // Slurm's own figures, which are of the shared node.
    EXPECT_EQ(codes_of(Accounted{held_heading + jobs + steps("1440000"), writes}.job(1)), "nodes-shared");
    EXPECT_EQ(codes_of(Accounted{held_heading + jobs + steps(""), writes}.job(1)), "nodes-shared");
    EXPECT_EQ(codes_of(Accounted{held_heading + jobs, writes}.job(1)), "nodes-shared");
}

TEST(AccountedEnergy, TheSizeOfANodeComesFromTheSettingsOrSinfoOrTheRecords) {
    const std::string half = held_heading + held_row(1, 0, "c1", "cpu=64,node=1", 600);
    const auto quality = [](const Accounted& jobs) { return jobs.job(1).used.energy.quality; };
    EXPECT_EQ(quality(Accounted{half}), Quality::accounting);
    EXPECT_EQ(quality(Accounted{half, "partitions.main.cpus_per_node = 128"}), Quality::estimated);
    EXPECT_EQ(quality(Accounted{half, "", "c[1-9]|128|2|64|(null)\n"}), Quality::estimated);
    EXPECT_EQ(quality(Accounted{half + held_row(2, 1, "c[1-2]", "cpu=256,node=2", 1200)}), Quality::estimated);
    EXPECT_EQ(quality(Accounted{half + held_row(2, 1, "c1", "cpu=48,node=1", 600) +
                                held_row(3, 1, "c1", "cpu=48,node=1", 600)}),
              Quality::estimated);
    EXPECT_EQ(quality(Accounted{half + held_row(2, 1, "c2", "cpu=128,node=1", 900)}), Quality::estimated);
    // A larger node of another name or partition says nothing of this one.
    EXPECT_EQ(quality(Accounted{half + held_row(2, 1, "c2", "cpu=128,node=1", 900, "big")}), Quality::accounting);
    EXPECT_EQ(quality(Accounted{half + held_row(2, 1, "fat1", "cpu=128,node=1", 900)}), Quality::accounting);
    EXPECT_EQ(codes_of(Accounted{half, "", "c1|64|2|32|(null)\nfat1|128|2|64|(null)\n"}.job(1)), "");
}

TEST(AccountedEnergy, ANodeOnWhichTwoUsersHeldTheSameMostIsNotTakenForALargerOne) {
    const auto with_user = [](std::string_view user, const std::string& row) {
        return fmt::format("{}|{}", user, row);
    };
    const std::string rows = "User|" + held_heading + with_user("ann", held_row(1, 0, "c1", "cpu=64,node=1", 600)) +
                             with_user("bo", held_row(2, 1, "c1", "cpu=64,node=1", 600)) +
                             with_user("bo", held_row(3, 1, "c2", "cpu=128,node=1", 900));
    EXPECT_EQ(watts_of(Accounted{rows}.job(1)), 600);
    EXPECT_EQ(Accounted{rows}.total().joules_maybe_shared, 2100 * ten_hours);
}

TEST(AccountedEnergy, AJobThatStartsASecondBeforeTheLastEndsDoesNotShareItsNode) {
    const std::string first = held_heading + held_row(1, 0, "c1", "cpu=128,node=1", 700);
    const auto then_at = [&](int start) {
        return Accounted{first + fmt::format("2|main|COMPLETED|{}|1800072000|c1|cpu=128,node=1|25200000\n", start)};
    };
    EXPECT_EQ(watts_of(then_at(1'800'035'999).job(1)), 700);
    EXPECT_EQ(codes_of(then_at(1'800'035'000).job(1)), "nodes-shared");
}

TEST(AccountedEnergy, AnEstimateIsNeverAboveTheMeterOfItsWholeNodes) {
    const Accounted jobs{held_heading + held_row(1, 0, "c1", "cpu=192,node=1", 500) +
                         held_row(2, 0, "c1", "cpu=64,node=1", 500)};
    EXPECT_EQ(watts_of(jobs.job(1)), 500);
    EXPECT_NEAR(watts_of(jobs.job(2)), 64 * watts_at_half_load, 1e-3);
}

TEST(AccountedEnergy, WhereGpusMayBeMissingItIsALowerBound) {
    const std::string unlisted =
        "JobID|Partition|State|Elapsed|NodeList|AllocTRES|TotalCPU\n1|main|COMPLETED|10:00:00|g1|cpu=16|10:00:00\n";
    for (const Accounted& jobs :
         {Accounted{replaced(unlisted, "main", "gpu")}, Accounted{unlisted, "partitions.main.gpus_per_node = 4"},
          Accounted{unlisted, "", "g1|64|2|32|gpu:4\n"}}) {
        EXPECT_EQ(codes_of(jobs.job(1)), "no-slurm-energy gpus-maybe-missing");
        EXPECT_EQ(jobs.job(1).waste.joules, std::nullopt);
        EXPECT_TRUE(jobs.total().is_short());
    }
    EXPECT_FALSE(Accounted{unlisted}.total().is_short());

    const auto on_gpus = [](double watts) {
        return Accounted{held_heading + held_row(1, 0, "g1", "cpu=64,gres/gpu:a100=4,node=1", watts)}.total();
    };
    EXPECT_EQ(on_gpus(400).joules_maybe_without_gpus, 400 * ten_hours);
    EXPECT_TRUE(on_gpus(400).is_short());
    EXPECT_FALSE(on_gpus(1900).is_short());
}

TEST(AccountedEnergy, ANodeThatIsKnownToBeWholeMayDrawMuchAndMayKeepCpusForTheSystem) {
    const std::string hot = held_heading + held_row(1, 0, "g1", "cpu=62,node=1", 2800);
    EXPECT_EQ(Accounted{hot}.job(1).used.energy.quality, Quality::estimated);
    EXPECT_EQ(watts_of(Accounted{hot, "", "g1|64|2|32|gpu:h100:4(S:0-1)\n"}.job(1)), 2800);
    EXPECT_EQ(watts_of(Accounted{hot, "partitions.main.cpus_per_node = 64"}.job(1)), 2800);
    EXPECT_EQ(watts_of(Accounted{held_heading + held_row(1, 0, "g1", "cpu=62,node=1", 2800, "gpu")}.job(1)), 2800);
}

TEST(AccountedEnergy, TwoThreadsOfACoreDrawWhatOneCoreDoes) {
    const std::string job = held_heading + held_row(1, 0, "c1", "cpu=16,node=1", 0);
    EXPECT_NEAR(watts_of(Accounted{job, "", "c1|64|2|32|(null)\n"}.job(1)), 16 * watts_at_half_load, 1e-3);
    EXPECT_NEAR(watts_of(Accounted{job, "", "c1|128|2|32|(null)\n"}.job(1)), 8 * watts_at_half_load, 1e-3);
    EXPECT_NEAR(watts_of(Accounted{job, "partitions.main.threads_per_core = 2"}.job(1)), 8 * watts_at_half_load, 1e-3);
    const char* own = "[accounting]\nidle_watts_per_cpu = 1\nbusy_watts_per_cpu = 3";
    EXPECT_NEAR(watts_of(Accounted{job, own, "c1|128|2|32|(null)\n"}.job(1)), 16 * 2, 1e-3);
}

TEST(AccountedEnergy, StepsThatOverlapAreNotAddedUp) {
    const std::string heading = "JobID|State|Elapsed|NNodes|AllocCPUS|ConsumedEnergy\n";
    const std::string script = "1.batch|COMPLETED|10:00:00|1|48|12M\n";
    const std::string step = "1.0|COMPLETED|09:59:50|50|2400|598M\n";
    const auto energy = [&](const std::string& rows) { return Accounted{heading + rows}.job(1).used.energy; };
    EXPECT_EQ(
        energy("1|COMPLETED|10:00:00|50|2400|1.21G\n" + script + "1.extern|COMPLETED|10:00:00|50|2400|600M\n" + step)
            .joules,
        600e6);
    EXPECT_EQ(energy("1|COMPLETED|10:00:00|50|2400|610M\n" + script + step).joules, 598e6);
    EXPECT_EQ(energy("1|COMPLETED|10:00:00|1|48|23M\n" + script + "1.0|COMPLETED|09:00:00|1|48|11M\n").joules, 12e6);
    // No step ran on the other 49 nodes, so nothing read their meters.
    EXPECT_EQ(energy("1|COMPLETED|10:00:00|50|2400|12M\n" + script).quality, Quality::estimated);
}

TEST(AccountedEnergy, AFigureThatCannotIncludeTheGpusGetsAnEstimateForThem) {
    const auto on_gpus = [](double watts) {
        return held_heading + held_row(1, 0, "g1", "cpu=64,gres/gpu:a100=4,node=1", watts);
    };
    const PowerRange a100 = known_gpu_power("a100").value();
    const double gpus_watts = 4 * (a100.idle_watts + a100.peak_watts) / 2;
    const Job by_rapl = Accounted{on_gpus(250)}.job(1);
    EXPECT_NEAR(watts_of(by_rapl), 250 + gpus_watts, 1e-3);
    EXPECT_EQ(by_rapl.used.energy.quality, Quality::estimated);
    EXPECT_EQ(by_rapl.used.energy.by_quality[Quality::accounting], 250 * ten_hours);
    EXPECT_NEAR(Accounted{on_gpus(250)}.total().joules.amount / ten_hours, 250 + gpus_watts, 1e-3);
    EXPECT_EQ(watts_of(Accounted{on_gpus(1900)}.job(1)), 1900);
    EXPECT_NEAR(watts_of(Accounted{on_gpus(450), "accounting.scope = 'components'"}.job(1)), 450 + gpus_watts, 1e-3);
}

TEST(AccountedEnergy, ShardsAndSlicesCountAsTheirShareOfAGpu) {
    const std::string shards = held_heading + held_row(1, 0, "g1", "cpu=4,gres/shard:a40=2,gres/shard=2,node=1", 0);
    const Job whole =
        Accounted{held_heading + held_row(1, 0, "g1", "cpu=4,gres/gpu:a40=1,gres/gpu=1,node=1", 0)}.job(1);
    for (const Job& job : {Accounted{shards, "", "g1|64|2|32|gpu:a40:2(S:0),shard:a40:16(S:0)\n"}.job(1),
                           Accounted{shards, "partitions.main.shards_per_gpu = 8"}.job(1)}) {
        EXPECT_EQ(job.gpu.shards, 2);
        EXPECT_EQ(job.gpu.type, "a40");
        EXPECT_EQ(job.gpu.boards, 0.25);
        EXPECT_EQ(job.used.energy.gpu_joules, *whole.used.energy.gpu_joules / 4);
    }
    const Job unsized = Accounted{shards}.job(1);
    EXPECT_EQ(unsized.gpu.boards, std::nullopt);
    EXPECT_EQ(unsized.used.energy.gpu_joules, *whole.used.energy.gpu_joules / 2);
    EXPECT_NE(unsized.notes.at(0).text.find("2 shards are taken to be 50% of a GPU"), std::string::npos);

    const Accounted slice{held_heading + held_row(1, 0, "g1", "cpu=9,gres/gpu:a100_3g.20gb=1,gres/gpu=1,node=1", 0)};
    EXPECT_NEAR(slice.job(1).gpu.boards.value(), 3.0 / 7, 1e-5);
}

TEST(AccountedEnergy, AnUnknownTypeOfGpuIsSaidToBeUnknown) {
    const auto note = [](std::string_view tres) {
        return Accounted{held_heading + held_row(1, 0, "g1", tres, 0)}.job(1).notes.at(0).text;
    };
    EXPECT_NE(note("cpu=4,gres/gpu:zebra=1").find("The GPU type zebra is unknown"), std::string::npos);
    EXPECT_NE(note("cpu=4,gres/gpu=1").find("The type of its GPUs is unknown"), std::string::npos);
    EXPECT_EQ(note("cpu=4,gres/gpu:l40s=1").find("unknown"), std::string::npos);
}

// Jobs on six nodes of three sizes. They overlap only where a node has room for both, as on a real cluster.
struct SeededCluster {
    static constexpr std::array sizes{16, 16, 64, 64, 128, 128};
    struct Placed {
        std::size_t node;
        int cpus;
        std::string rows;
    };

    explicit SeededCluster(unsigned seed) {
        std::mt19937 random{seed};
        const auto pick = [&](int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
        for (std::size_t node = 0; node < sizes.size(); ++node) {
            const int size = sizes.at(node);
            const std::string name = fmt::format("size{}-{}", size, node);
            sinfo += fmt::format("{}|{}|1|{}|(null)\n", name, size, size);
            for (int day = 0; day < 3; ++day) {
                const int node_watts = 100 + size * (2 + pick(4));
                for (int free = size; free > 0 && pick(3) > 0;) {
                    // A job with nearly all of the CPUs would count as whole unless another job is seen beside it.
                    const int cpus = std::min(free == size ? size : std::min(free, size * 3 / 4), size >> pick(5));
                    free -= cpus;
                    const int id = static_cast<int>(jobs.size()) + 1;
                    const int start = 1'800'000'000 + day * 86'400;
                    const std::string used = fmt::format("{}|{}|{}|cpu={},mem=8G,node=1|{}:00:00", start, start + 3600,
                                                         name, cpus, pick(cpus + 1));
                    jobs.push_back({node, cpus,
                                    fmt::format("{0}|COMPLETED|{1}||{2}\n{0}.batch|COMPLETED|{1}|{3}G|{2}\n", id, used,
                                                node_watts * 3600, 1 + pick(12))});
                }
            }
        }
    }

    std::string heading = "JobID|State|Start|End|NodeList|AllocTRES|TotalCPU|MaxRSS|ConsumedEnergyRaw\n";
    std::string sinfo;
    std::vector<Placed> jobs;
};

auto figures_of(const JobRecord& job) {
    const auto whole = [](Real joules) { return rounded(joules, 0); };
    return std::tuple{whole(job.used.energy.joules), job.used.energy.quality, whole(job.waste.joules),
                      job.used.memory.peak_bytes, rounded(job.used.cpu.efficiency, 4)};
}

TEST(AccountedEnergy, AJobsFiguresDependOnOtherJobsOnlyWhereTheyShowTheSizeOfItsNodes) {
    int changed_by_others = 0;
    for (unsigned seed = 1; seed <= 25; ++seed) {
        const SeededCluster cluster{seed};
        std::string everyone = cluster.heading;
        for (const auto& job : cluster.jobs) everyone += job.rows;
        const Accounted all{everyone};
        const Accounted all_with_sinfo{everyone, "", cluster.sinfo};
        const std::vector<JobSummary> listed = all.summaries();
        for (std::uint32_t id = 1; id <= cluster.jobs.size(); ++id) {
            SCOPED_TRACE(fmt::format("seed {}, job {}", seed, id));
            const auto& [node, cpus, rows] = cluster.jobs[id - 1];
            const bool is_whole = cpus == SeededCluster::sizes.at(node);
            std::string elsewhere = cluster.heading + rows;
            for (const auto& other : cluster.jobs)
                elsewhere += SeededCluster::sizes.at(other.node) != SeededCluster::sizes.at(node) ? other.rows : "";

            const Job alone = Accounted{cluster.heading + rows}.job(id);
            const Job asked_alone = Accounted{cluster.heading + rows, "", cluster.sinfo}.job(id);
            EXPECT_EQ(figures_of(asked_alone), figures_of(all_with_sinfo.job(id)));
            EXPECT_EQ(asked_alone.used.energy.quality, is_whole ? Quality::accounting : Quality::estimated);
            EXPECT_EQ(figures_of(alone), figures_of(Accounted{elsewhere}.job(id)));
            EXPECT_EQ(figures_of(listed.at(id - 1)), figures_of(all.job(id)));
            if (figures_of(alone) == figures_of(all.job(id))) continue;
            ++changed_by_others;
            EXPECT_FALSE(is_whole);
            EXPECT_EQ(figures_of(all.job(id)), figures_of(asked_alone));
        }
    }
    EXPECT_GT(changed_by_others, 0);
}

}  // namespace
}  // namespace sjoule::test
