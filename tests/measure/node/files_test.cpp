#include <bit>
#include <random>

#include "api/json/json.hpp"
#include "core/model/sketch.hpp"
#include "jobs/merge/merge.hpp"
#include "measure/node/traffic_watch.hpp"
#include "measure/sensors/mounts.hpp"
#include "measure/sensors/traffic.hpp"
#include "output/hdf5/node_table.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// Of the files numbered `first` to `last`.
std::string sketch_of(int first, int last, std::size_t bytes = 4096) {
    std::mt19937_64 hashes{1};
    hashes.discard(static_cast<unsigned>(first));
    std::string sketch(bytes, '\0');
    for (int file = first; file < last; ++file) {
        const std::uint64_t hash = hashes();
        const unsigned shift = hash % 2 * 4;
        const auto rank = static_cast<unsigned>(std::min(std::countl_zero(hash) + 1, 15));
        char& pair = sketch[hash / 2 % bytes];
        const unsigned old = static_cast<unsigned char>(pair);
        if (rank > (old >> shift & 15U)) pair = static_cast<char>((old & ~(15U << shift)) | rank << shift);
    }
    return sketch;
}

TEST(Sketch, EstimatesFewAndManyAndFoldsToASmallerOne) {
    for (const int count : {0, 1, 10, 300, 20'000, 500'000})
        EXPECT_NEAR(static_cast<double>(estimate_distinct(sketch_of(0, count))), count, 0.04 * count);
    std::string folded(512, '\0');
    merge_sketch(folded, sketch_of(0, 5000));
    EXPECT_EQ(folded, sketch_of(0, 5000, 512));
}

TEST(Mounts, AreToldApartByTypeOrByTheSite) {
    const Mounts mounts = parse_mounts(
        "9 1 0:40 /ada /home/ada rw - nfs4 srv:/home rw\n8 1 0:40 / /nfs/all\\040homes rw shared:1 - nfs4 srv:/home "
        "rw\n"
        "7 1 259:2 / /local rw - xfs /dev/nvme0n1p2 rw\n6 1 0:5 / /proc rw - proc proc rw\nnonsense\n");
    EXPECT_EQ(mounts.at(40).folder, "/nfs/all homes");
    const Mount& disk = mounts.at(259U << 20U | 2U);
    EXPECT_EQ(kind_of(mounts.at(40), {}), FileSystemKind::shared);
    EXPECT_EQ(kind_of(mounts.at(40), {true, {}, {"nfs4"}}), FileSystemKind::local);
    EXPECT_EQ(kind_of(disk, {}), FileSystemKind::local);
    EXPECT_EQ(kind_of(disk, {true, {"/local/"}, {}}), FileSystemKind::shared);
    EXPECT_EQ(kind_of(mounts.at(5), {}), FileSystemKind::system);
}

NodeUsage with_files(const std::string& node, int first, int last) {
    NodeUsage usage = part(node);
    usage.slurm_queries = 3;
    const FileCounts counts{{last - first}};
    usage.files = {{"/scratch", "lustre", FileSystemKind::shared, counts, last - first, 0, sketch_of(first, last, 512)},
                   {"/tmp", "xfs", FileSystemKind::local, {{100}}, 50, 0, ""},
                   {"/proc", "proc", FileSystemKind::system, {{999}}, 9, 0, ""}};
    return usage;
}

Job job_with_files(const std::vector<NodeUsage>& parts) { return merge_job({{identity(7), slurm_job(), parts}}, {}); }

TEST(MergedFiles, CountASharedFileOnceAndLocalOnesOnEachNode) {
    const Job job = job_with_files({with_files("n1", 0, 10'000), with_files("n2", 5000, 15'000)});
    EXPECT_NEAR(static_cast<double>(job.files.at(0).distinct_files), 15'000, 1000);
    EXPECT_EQ(job.files.at(1).distinct_files, 100);
    EXPECT_EQ(job.used.io.file_opens, 20'200);
    EXPECT_EQ(job.used.io.slurm_queries, 6);
    EXPECT_EQ(job.nodes.at(1).used.io.distinct_files, 10'050);
    EXPECT_EQ(render_json(parse_job_json(render_json(job)).value()), render_json(job));
}

TEST(MergedFiles, AreUnknownWhereNoNodeCountedThemAndSaidToBePartialWhereSomeDid) {
    EXPECT_FALSE(job_with_files({part("n1"), part("n2")}).used.io.file_opens);
    EXPECT_TRUE(
        contains(job_with_files({with_files("n1", 0, 9), part("n2")}).notes.at(0), "not counted on 1 of its nodes"));
}

TEST(Traffic, IsReadFromLustreNfsAndInfiniBand) {
    const Scratch root;
    const std::string lustre =
        "snapshot_time 1.5 secs.nsecs\nread_bytes 3 samples [bytes] 1 9 700 99\nhybrid_read_bytes 1 samples [bytes] 1 "
        "1 5\n"
        "read 3 samples [usecs] 1 2 3\nopen 7 samples [usecs] 1 2 3 4\nopencount 50 samples [reqs]\n";
    root.put("sys/kernel/debug/lustre/llite/my-fs-ffff01/stats", lustre);
    root.put("sys/kernel/debug/lustre/llite/my-fs-ffff02/stats", lustre);
    root.put("proc/fs/nfsfs/servers", "");
    root.put("proc/self/mountinfo", "8 1 0:40 / /a rw - nfs4 srv:/a rw\n9 1 0:40 /b /b rw - nfs4 srv:/a/b rw\n");
    const std::string nfs =
        " with fstype nfs4 statvers=1.1\n\tevents:\t1 2 3 4 55 6\n\tbytes:\t1 2 3 4 500 600 7 8\n\t  GETATTR: 9 9 0 1 "
        "1\n";
    root.put("proc/self/mountstats", "device proc mounted on /proc with fstype proc\ndevice srv:/a mounted on /a" +
                                         nfs + "device srv:/a/b mounted on /b" + nfs +
                                         "\tbytes:\t1 2 3 4 501 600 7 8\n");
    root.put("sys/class/infiniband/mlx5_0/ports/1/counters/port_rcv_data", "10\n");
    root.put("sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data", "4294967295\n");
    root.put("sys/class/infiniband/mlx5_1/ports/1/counters/port_rcv_data", "N/A (no PMA)\n");
    EXPECT_EQ(read_traffic(root.path()), (std::vector<Traffic>{{Network::lustre, "my-fs", {1400, 0, 14, 0}},
                                                               {Network::nfs, "srv", {500, 600, 55, 9}},
                                                               {Network::infiniband, "mlx5_0:1", {40, {}, {}, {}}}}));
}

TEST(Traffic, HasAGapWhereACounterWasReset) {
    TrafficWatch watch;
    SeriesWriter series{noon};
    watch.take({{Network::lustre, "fs", {1000, {}, {}, {}}}});
    WallTime time = noon;
    for (const std::int64_t count : {1010, 5, 25}) {
        watch.take({{Network::lustre, "fs", {count, {}, {}, {}}}});
        series.begin_row(time += 1s);
        watch.write_row(series);
    }
    EXPECT_EQ(series.unsent(),
              (std::vector<Series>{
                  {Metric::node_in_bytes, "lustre:fs", noon, {{noon + 1s, 10}, {noon + 2s, {}}, {noon + 3s, 20}}}}));
    EXPECT_EQ(watch.totals().at(0).counts[0], 30);
}

TEST(NodeTable, HasRatesOnOneAxisAndNoTotalWhereAPartIsUnread) {
    const std::vector<Series> series{
        {Metric::cpu_joules, "p0", noon, {{noon + 2s, 200}, {noon + 3s, {}}, {noon + 4s, 80}}},
        {Metric::gpu_joules, "g0", noon + 1s, {{noon + 4s, 900}}},
        {Metric::memory_bytes, "", noon, {{noon + 4s, 7}}}};
    const NodeTable table = table_of(series);
    EXPECT_EQ(table.seconds, (std::vector<double>{1, 1, 1, 1}));
    EXPECT_EQ(testing::PrintToString(table.watts), "{ 100, 400, nan, 380 }");
    EXPECT_EQ(testing::PrintToString(table.columns.at({Metric::gpu_joules, "g0"})), "{ nan, 300, 300, 300 }");
    EXPECT_EQ(table.columns.at({Metric::memory_bytes, ""}), (std::vector<double>{7, 7, 7, 7}));
    EXPECT_EQ(parse_series_json(render_json(PageOfSeries{{{"n1", series[0]}}, ""})).value().series.at(0).series,
              series[0]);
}

}  // namespace
}  // namespace sjoule::test
