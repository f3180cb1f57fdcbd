#include <utility>

#include "slurm/sacct/dump.hpp"

namespace sjoule::test {
namespace {

using namespace std::string_literals;

TEST(SacctBadInput, WhatIsNoDumpFailsWithItsCause) {
    EXPECT_TRUE(Dump{"\n\n"}.fails_with("empty"));
    EXPECT_TRUE(Dump{"5|COMPLETED\n"}.fails_with("no header"));
    EXPECT_TRUE(Dump{"\x1f\x8b\x08\0\0\0"s}.fails_with("not text"));
    EXPECT_TRUE(Dump{"sacct: error: Invalid field requested\n"}.fails_with("Invalid field"));
}

TEST(SacctBadInput, AHeaderWithOnlyBadRowsGivesNoJobs) {
    const Dump dump{"JobID|State\n\x1b[2J" + std::string(500, 'x') + "|FAILED\n"};
    EXPECT_EQ(dump.error, "");
    EXPECT_EQ(dump.skipped_rows, 1);
    EXPECT_TRUE(dump.complains_once(2, "\"\\x1b[2Jxxx"));
    EXPECT_LT(dump.complaints.at(0).size(), 200U);
}

TEST(SacctBadInput, ABadValueIsUnknownAndTheRowStillCounts) {
    const Dump dump{"JobID|Elapsed|AllocCPUS\n5|00:61:00|4\n"};
    EXPECT_FALSE(dump.only().elapsed_seconds);
    EXPECT_EQ(value(dump.only().cpus), 4);
    EXPECT_EQ(dump.skipped_rows, 0);
    EXPECT_TRUE(dump.complains_once(2, "Elapsed \"00:61:00\""));
}

TEST(SacctBadInput, ADamagedDateIsNotPiecedTogether) {
    const Dump dump{"JobID|Start\n5|2024-03-2x4-03-15:16\n"};
    EXPECT_FALSE(dump.only().start);
    EXPECT_TRUE(dump.complains_once(2, "not understood"));
}

TEST(SacctBadInput, AStrangeTimeFormatLosesOnlyTheTimes) {
    const Dump dump{"JobID|Submit|Start|End|ElapsedRaw\n5|w11d5|w11d5|w11d6|60\n"};
    EXPECT_EQ(value(dump.only().elapsed_seconds), 60);
    EXPECT_EQ(dump.complaints.size(), 3U);
}

TEST(SacctBadInput, SacctsOwnMessagesArePassedOnButAreNoRows) {
    const Dump dump{"JobID|State\n5|FAILED\nsacct: error: slurmdbd: timed out\n6|FAILED\n"};
    EXPECT_EQ(dump.ids(), "5 6");
    EXPECT_EQ(dump.skipped_rows, 0);
    EXPECT_TRUE(dump.complains_once(3, "jobs may be missing"));
}

TEST(SacctBadInput, TextMayHaveLineBreaksAndDelimiters) {
    const Dump dump{"JobID|JobName|State|Comment|Elapsed\n5|a|b\n\nc|FAILED|x\ny|z|00:01:00\nbad\n"};
    EXPECT_EQ(dump.only().name.view(), "a|b\n\nc");
    EXPECT_EQ(value(dump.only().elapsed_seconds), 60);
    EXPECT_TRUE(dump.complains_once(6, "fewer cells"));
}

TEST(SacctBadInput, AScriptInTheLastColumnMayRunOn) {
    const Dump dump{"JobID|SubmitLine\n5|sbatch --wrap a\n  b\n6|srun c\n"};
    EXPECT_EQ(dump.ids(), "5 6");
    EXPECT_TRUE(dump.complaints.empty());
}

TEST(SacctBadInput, ABrokenRowDoesNotSwallowTheNext) {
    for (const char* delimiter : {"|", ","}) {
        for (const char* broken : {"5|cut", "5|\"open", "5|x|FAILED", "5|jobid"}) {
            const Dump dump{
                replaced("JobID|JobName|State|Elapsed\n"s + broken + "\n6|b\"|FAILED|00:01:00\n", "|", delimiter)};
            EXPECT_EQ(dump.ids(), "6") << broken;
            EXPECT_TRUE(dump.complains_once(2, "fewer cells"));
        }
    }
}

TEST(SacctBadInput, ANameCannotForgeARowUnderADelimiterOfOurOwn) {
    DumpOptions options;
    options.delimiter = "#q7Z#";
    const std::string name = "a\nJobID|State\n666|FAILED\nJobID\n667\nsacct: error: x\n{\"jobs\":[{\"job_id\":668}]}\n";
    const Dump dump{"JobID#q7Z#JobName#q7Z#State\n5#q7Z#" + name + "#q7Z#FAILED\n", options};
    EXPECT_EQ(dump.only().name.view(), name);
    EXPECT_TRUE(dump.complaints.empty());
    const std::string flood = std::string(5 * mib, '\n') + name;
    EXPECT_EQ(Dump("JobID#q7Z#JobName#q7Z#State\n5#q7Z#" + flood + "#q7Z#FAILED\n6#q7Z#b#q7Z#FAILED", options).ids(),
              "6");
}

TEST(SacctBadInput, ALineBeyondTheLimitIsSkipped) {
    const Dump dump{"JobID|JobName\n5|" + std::string(5 * mib, 'x') + "\n6|b\n"};
    EXPECT_EQ(dump.ids(), "6");
    EXPECT_TRUE(dump.complains_once(2, "limit of 4 MiB"));
}

TEST(SacctBadInput, EndlessInputWithoutAHeaderIsRefusedEarly) {
    for (const std::string pattern : {"x", "x\n", "["}) {
        std::size_t given = 0;
        const ReadBytes endless = [&](std::span<char> buffer) -> Result<std::size_t> {
            for (char& letter : buffer) letter = pattern[given++ % pattern.size()];
            return buffer.size();
        };
        EXPECT_FALSE(read_sacct(endless, {}, {}));
        EXPECT_LT(given, 5 * mib);
    }
}

TEST(SacctBadInput, AFailedReadIsNotTakenForTheEnd) {
    std::string_view rest = "JobID\n5\n";
    const ReadBytes failing = [&](std::span<char> buffer) -> Result<std::size_t> {
        if (rest.empty()) return fail("disk error");
        return std::exchange(rest, {}).copy(buffer.data(), buffer.size());
    };
    EXPECT_EQ(read_sacct(failing, {}, {}).error().message, "disk error");
}

}  // namespace
}  // namespace sjoule::test
