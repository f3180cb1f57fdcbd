#include "jobs/workflows/nextflow_trace.hpp"

#include <gtest/gtest.h>

#include "jobs/totals/summaries.hpp"

namespace sjoule::test::history {
namespace {

TEST(NextflowTrace, ReadsTheReadableAndTheRawFormAlike) {
    const std::string header = "native_id\tname\tstatus\tsubmit\tduration\trealtime\t%cpu\tpeak_rss\tmemory\ttime\n";
    for (const char* row :
         {"7_2\tQC:RUN (a, \"b\")\tCOMPLETED\t2026-01-05 11:00:00.250\t1h 2m 3s\t3.5s\t150.0%\t1.5 GB\t512 MB\t1d 2h",
          "7_2\tQC:RUN (a, \"b\")\tCOMPLETED\t1767607200250\t3723000\t3500\t150.0\t1610612736\t536870912\t93600000"}) {
        const NextflowTrace trace = read_nextflow_trace(header + row, berlin()).value();
        EXPECT_TRUE(trace.warnings.empty());
        const TraceTask& task = trace.tasks.at(0);
        EXPECT_EQ(task.process, "QC:RUN");
        EXPECT_EQ(task.job, (JobId{7, JobId::Kind::array_task, 2}));
        EXPECT_EQ(task.submit, at("2026-01-05T10:00Z") + 250ms);
        EXPECT_EQ(task.start, *task.submit + 3'719'500ms);
        EXPECT_EQ(task.run_seconds, 3.5);
        EXPECT_EQ(task.busy_cpus, 1.5);
        EXPECT_EQ(task.peak_bytes, 1536 * bytes_per_mib);
        EXPECT_EQ(task.memory_bytes, 512 * bytes_per_mib);
        EXPECT_EQ(task.limit_seconds, 26 * 3600);
    }
}

TEST(NextflowTrace, ReadsWhatPandasAndSpreadsheetsMakeOfIt) {
    const auto trace = read_nextflow_trace(
        "My run\n\nname;native_id;cpus;memory;submit;%cpu\nA;11.0;2.0;1.2E+09;1767607200250.0;99,5\n", {});
    const TraceTask& task = trace.value().tasks.at(0);
    EXPECT_EQ(task.job, JobId{11});
    EXPECT_EQ(task.cpus, 2);
    EXPECT_EQ(task.memory_bytes, 1'200'000'000);
    EXPECT_EQ(task.submit, at("2026-01-05T10:00Z") + 250ms);
    EXPECT_EQ(task.busy_cpus, 0.995);
}

TEST(NextflowTrace, NamesTheLineOfEachFaultAndKeepsTheRest) {
    const NextflowTrace trace = read_nextflow_trace("name,peak_rss\nA,1 GB\nB (x,y),2 GB\nC,lots\n\nD,-\n", {}).value();
    EXPECT_EQ(trace.tasks.size(), 3U);
    EXPECT_EQ(trace.tasks.at(1).peak_bytes, std::nullopt);
    EXPECT_EQ(trace.skipped_rows, 1);
    ASSERT_EQ(trace.warnings.size(), 2U);
    EXPECT_TRUE(trace.warnings[0].starts_with("line 3: "));
    EXPECT_TRUE(trace.warnings[1].starts_with("line 4: peak_rss 'lots'"));
    EXPECT_FALSE(read_nextflow_trace("", {}));
}

}  // namespace
}  // namespace sjoule::test::history
