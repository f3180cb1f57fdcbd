#include "core/model/job_record.hpp"

#include <gtest/gtest.h>

#include <regex>
#include <set>

#include "core/model/notes.hpp"
#include "core/system/file.hpp"
#include "support/paths.hpp"

namespace sjoule::test {
namespace {

std::multiset<std::string> matches_in(const std::string& file, const char* pattern) {
    const std::string text = read_file(source_path(file)).value();
    const std::regex expression{pattern};
    return {std::sregex_token_iterator{text.begin(), text.end(), expression, 1}, std::sregex_token_iterator{}};
}

TEST(JobState, EachHasTheNameThatSlurmGivesIt) {
    using enum JobState::Kind;
    const std::vector<std::pair<JobState, std::string>> all{{completed, "COMPLETED"},
                                                            {cancelled, "CANCELLED"},
                                                            {failed, "FAILED"},
                                                            {timeout, "TIMEOUT"},
                                                            {running, "RUNNING"},
                                                            {pending, "PENDING"},
                                                            {out_of_memory, "OUT_OF_MEMORY"},
                                                            {node_fail, "NODE_FAIL"},
                                                            {preempted, "PREEMPTED"},
                                                            {requeued, "REQUEUED"},
                                                            {resizing, "RESIZING"},
                                                            {boot_fail, "BOOT_FAIL"},
                                                            {deadline, "DEADLINE"},
                                                            {revoked, "REVOKED"},
                                                            {special_exit, "SPECIAL_EXIT"},
                                                            {suspended, "SUSPENDED"},
                                                            {completing, "COMPLETING"},
                                                            {configuring, "CONFIGURING"},
                                                            {stage_out, "STAGE_OUT"},
                                                            {stopped, "STOPPED"},
                                                            {signaling, "SIGNALING"},
                                                            {requeue_hold, "REQUEUE_HOLD"},
                                                            {requeue_fed, "REQUEUE_FED"},
                                                            {resv_del_hold, "RESV_DEL_HOLD"},
                                                            {expediting, "EXPEDITING"}};
    ASSERT_EQ(all.size(), JobState::names.size());
    for (const auto& [state, name] : all) {
        EXPECT_EQ(state.name(), name);
        EXPECT_EQ(JobState::parse(name), state);
    }
}

TEST(JobState, OneOfALaterSlurmKeepsItsNameAndIsNoVerdict) {
    const auto state = JobState::parse("HIBERNATING");
    EXPECT_EQ(text_of(state), "HIBERNATING");
    EXPECT_NE(state, JobState::parse("MIGRATING"));
    EXPECT_FALSE(is_final(state) || is_failure(state) || is_running_or_suspended(state));
    EXPECT_FALSE(JobState::parse(""));
}

TEST(Outcome, IsReadAsItIsWritten) {
    const std::vector<std::pair<Outcome, std::string>> all{{success, "exit 0"},
                                                           {{Outcome::exited, 255}, "exit 255"},
                                                           {{Outcome::signalled, 9}, "killed by signal 9"},
                                                           {{Outcome::out_of_memory}, "out of memory"},
                                                           {{Outcome::partly_seen}, "seen only in part"}};
    for (const auto& [outcome, text] : all) {
        EXPECT_EQ(to_string(outcome), text);
        EXPECT_EQ(Outcome::parse(text), outcome);
    }
    EXPECT_FALSE(Outcome::parse("vanished"));
}

TEST(Notes, AreKnownByTheirCodeAndTreatArgumentsAsText) {
    const Note note = notes::gpus_left_out("{0} {");
    EXPECT_EQ(note.text, "GPU energy is left out: {0} {.");
    EXPECT_TRUE(note == notes::gpus_left_out);
    EXPECT_FALSE((Note{{}, note.text}) == notes::gpus_left_out);
}

TEST(Notes, TheManualListsEachCodeOnce) {
    const auto codes = matches_in("src/core/model/notes.hpp", R"re(\{\s*"([a-z-]+)",)re");
    EXPECT_GT(codes.size(), 50U);
    EXPECT_EQ(std::set<std::string>(codes.begin(), codes.end()).size(), codes.size());
    EXPECT_EQ(matches_in("docs/notes.md", R"re(`([a-z-]+)`(?:,| \|))re"), codes);
}

}  // namespace
}  // namespace sjoule::test
