#include "policy/decision/emails.hpp"

#include <sys/stat.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "policy/decision/wording.hpp"
#include "policy/worker/notifications.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

Warning warning_about(const std::string& job, const std::string& name = "train", const std::string& user = "alice") {
    return {{.time = noon,
             .job = job,
             .user = user,
             .rule = "idle-gpu",
             .evidence = "It was idle.",
             .outcome = "It will end."},
            name,
            "Use it."};
}

TEST(PolicyNotices, AWithdrawalTakesAwayAWarningOrAFailureButNotTheReasonForACancellation) {
    const auto left_by = [](std::initializer_list<PolicyAction> actions) {
        std::vector<PolicyRecord> records;
        for (const PolicyAction action : actions) {
            PolicyRecord& record = records.emplace_back(warning_about("1").record);
            record.action = action;
            record.mode = PolicyMode::enforce;
        }
        std::string left;
        for (const PolicyNotice& notice : notices_in(records, true)) left += notice.action;
        return left;
    };
    using enum PolicyAction;
    EXPECT_EQ(left_by({warn, clear}), "");
    EXPECT_EQ(left_by({warn, cancel, failed, clear}), "");
    EXPECT_EQ(left_by({warn, cancel, clear}), "cancel");
}

TEST(PolicyLetters, ADigestOfFiveThousandTasksNamesEachInShortLines) {
    std::vector<Warning> warnings;
    warnings.reserve(5000);
    for (int task = 0; task < 5000; ++task) warnings.push_back(warning_about("12_" + std::to_string(task)));
    const std::string message = as_message(warning_email(warnings, {}, "test"), "", "a@b");
    std::size_t named = 0;
    for (const std::string_view line : split(std::string_view{message}.substr(message.find("\n\n")), '\n')) {
        EXPECT_LE(line.size(), 78U);
        for (const std::string_view word : words(line)) named += word.starts_with("12_") ? 1U : 0U;
    }
    EXPECT_EQ(named, 5000U);
    EXPECT_LT(message.size(), 50'000U);
}

TEST(PolicyLetters, AWarningThatWillEndAJobLeadsTheLetterAndItsSubject) {
    std::vector<Warning> warnings{warning_about("7"), warning_about("8")};
    warnings[1].record.rule = "very-idle";
    EXPECT_EQ(warning_email(warnings, {}, "test").subject, "[test] Poor use of the hardware by job 7 and others");
    warnings[1].record.mode = PolicyMode::enforce;
    const Email email = warning_email(warnings, {}, "test");
    EXPECT_EQ(email.subject, "[test] Warning: job 8 will be cancelled for poor use of the hardware");
    EXPECT_LT(email.body.find("Job 8"), email.body.find("Job 7"));
}

TEST(PolicyLetters, NoNameCanAddAHeaderOrAPlaceholder) {
    const std::string hostile = "x\r\nBcc: a@b\n\n.\n{contact}";
    MailSettings mail;
    mail.warning.subject = "For {user}";
    const std::string message =
        as_message(warning_email({warning_about("7", hostile, hostile)}, mail, "test"), "", "a@b");
    for (const char* piece : {"\nBcc", "\r", "\n.\n"}) EXPECT_FALSE(contains(message, piece));
    EXPECT_TRUE(contains(message, "{contact})"));
    EXPECT_TRUE(contains(as_message({"Gr\xc3\xbc\xc3\x9f =?", ""}, "", "a@b"),
                         "\nSubject: =?UTF-8?Q?Gr=C3=BC=C3=9F=20=3D=3F?=\n"));
}

TEST(PolicyLetters, ADeadlineIsInTheHubsZoneAndNeverEarly) {
    EXPECT_EQ(format_deadline(noon + 59s, {-12'600, {}}), "2027-01-15 08:30 UTC-03:30");
}

class PolicyPost : public testing::Test {
protected:
    PolicyPost() {
        mail.sendmail = program("sendmail", "echo \"$@\" >" + folder / "arguments" + "; cat >" + folder / "message");
        mail.domain = "example.invalid";
    }

    [[nodiscard]] std::string program(const std::string& name, const std::string& script) const {
        folder.put(name, "#!/bin/sh\n" + script + "\n");
        chmod((folder / name).c_str(), 0700);
        return folder / name;
    }

    Scratch folder;
    MailSettings mail;
};

TEST_F(PolicyPost, AnAddressComesFromTheDomainOrTheLookUp) {
    ASSERT_TRUE(send_email(mail, "alice", {"Hello", "Text"}));
    EXPECT_EQ(read_line(folder / "arguments"), "-i alice@example.invalid");
    EXPECT_TRUE(contains(read_file(folder / "message").value(), "\n\nText\n"));
    mail.lookup = {program("lookup", "echo \"$1.$2@other.invalid\""), "dr"};
    mail.from = "hpc@example.invalid";
    ASSERT_TRUE(send_email(mail, "alice", {}));
    EXPECT_EQ(read_line(folder / "arguments"), "-i -f hpc@example.invalid dr.alice@other.invalid");
}

TEST_F(PolicyPost, ALoginThatCouldBeAnOptionOrASecondAddressGetsNoMail) {
    for (const char* login : {"-oQ/tmp", "a b", "a,b", "a@b", "a\nBcc: b", "$(id)", "|cat", "/etc/passwd", ""})
        EXPECT_FALSE(send_email(mail, login, {})) << login;
    mail.lookup = {program("lookup", "echo a@one.invalid; echo b@two.invalid")};
    EXPECT_FALSE(send_email(mail, "alice", {}));
    EXPECT_FALSE(exists(folder / "arguments"));
}

TEST_F(PolicyPost, OnlySendmailsSuccessIsAHandOver) {
    mail.sendmail = program("full", "echo queue is full >&2; exit 75");
    EXPECT_TRUE(contains(send_email(mail, "alice", {}).error().message, "queue is full"));
    mail.sendmail = folder / "absent";
    EXPECT_FALSE(send_email(mail, "alice", {}));
}

}  // namespace
}  // namespace sjoule::test
