// Real dumps from ../shared/data/sacct, whose SOURCES.md has the credits and the figures expected here.
#include <algorithm>
#include <filesystem>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "slurm/sacct/dump.hpp"
#include "support/paths.hpp"

namespace sjoule::test {
namespace {

class PublishedDumps : public testing::Test {
protected:
    void SetUp() override {
        if (!exists(folder)) GTEST_SKIP() << "the dumps are not at " << folder;
    }

    [[nodiscard]] Dump read(const std::string& name, const DumpOptions& options = {}) const {
        return Dump{read_file(folder + name).value(), options};
    }

    const std::string folder = data_path("sacct/");
};

TEST_F(PublishedDumps, AllAreReadButForStepsWithoutTheirJobs) {
    int count = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
        const auto& path = entry.path();
        if (!entry.is_regular_file() || path.extension() == ".csv" || path.stem() == "with-invalid-lines") continue;
        const Dump dump{read_file(path).value()};
        EXPECT_EQ(dump.error, "") << path;
        for (const auto& complaint : dump.complaints) {
            EXPECT_NE(complaint.find("has no row for the job"), std::string::npos) << path << complaint;
        }
        ++count;
    }
    EXPECT_GT(count, 40);
}

TEST_F(PublishedDumps, EfficienciesMatchThoseOfReportseff) {
    const std::string expected = read_file(folder + "reportseff/expected.csv").value();
    const auto lines = split(trim(expected), '\n');
    for (const auto line : std::span{lines}.subspan(1)) {
        const auto cells = split(trim(line), ',');
        const Dump dump = read(std::string{"reportseff/"}.append(cells.at(0)));
        const auto job = std::find_if(dump.jobs.begin(), dump.jobs.end(),
                                      [&](const AccountedJob& any) { return to_string(any.id) == cells.at(1); });
        ASSERT_NE(job, dump.jobs.end()) << line;
        const auto expect_percent = [&](std::string_view cell, std::int64_t used, std::int64_t given) {
            if (cell.empty()) return;
            EXPECT_NEAR(100 * static_cast<double>(used) / static_cast<double>(given), std::stod(std::string{cell}), 0.1)
                << line;
        };
        expect_percent(cells.at(2), value(job->elapsed_seconds), value(job->limit_seconds));
        expect_percent(cells.at(3), value(job->cpu_milliseconds),
                       1000 * value(job->elapsed_seconds) * value(job->cpus));
        expect_percent(cells.at(4), job->peak_bytes.value_or(0), value(job->allocated_bytes));
    }
}

TEST_F(PublishedDumps, RowsWithLineBreaksMatchTheirOneLineTwins) {
    for (const std::string name : {"gcm/one-multiline", "gcm/multiple-multiline", "gcm/fake-line-break"}) {
        const Dump dump = read(name + ".txt");
        EXPECT_EQ(dump.ids(), "201729 201844");
        EXPECT_TRUE(dump.jobs == read(name + "-expected.txt").jobs) << name;
    }
}

TEST_F(PublishedDumps, ARowThatLostItsBeginningIsSkipped) {
    EXPECT_TRUE(read("gcm/with-invalid-lines.txt").complains_once(2, "fewer cells"));
}

TEST_F(PublishedDumps, TimesAreInTheGivenZone) {
    DumpOptions helsinki;
    helsinki.zone.first_offset = 3 * 3600;
    const Dump dump = read("slurm2sql/test-data1.txt", helsinki);
    EXPECT_EQ(value(dump.jobs.at(0).start), 1564601354);
    EXPECT_EQ(value(dump.jobs.at(0).submit), 1564601353);
}

TEST_F(PublishedDumps, JsonOfEachReleaseGivesItsJob) {
    EXPECT_EQ(value(read("json-sarc/slurm_21_8_8.json").only().limit_seconds), 86400);
    EXPECT_EQ(read("json-sarc/slurm_22_5_9.json").ids(), "20247445_100");
    EXPECT_FALSE(read("json-sarc/slurm_22_5_9.json").only().exit_status);
    EXPECT_TRUE(read("json-sarc/slurm_23_2_6.json").only().is_runaway());
    EXPECT_EQ(value(read("json-sarc/slurm_23_11_5.json").only().gpus), 2);
    EXPECT_FALSE(read("json-slurm-web/24.05-v0.0.41-pending.json").only().ran);
    EXPECT_EQ(value(read("json-slurm-web/25.05-v0.0.43-failed.json").only().exit_status), 1);
}

}  // namespace
}  // namespace sjoule::test
