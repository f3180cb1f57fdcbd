#include "api/server/sign_in.hpp"

#include <sys/stat.h>

#include "api/server/wanted_page.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

class SigningIn : public testing::Test {
protected:
    std::string session_of(std::uint32_t uid, MonoTime at) {
        return sign_ins.follow_link(sign_ins.make_link(uid, "/jobs", at), at).value().session;
    }

    PortalSettings settings;
    SignIns sign_ins{settings};
    const MonoTime now{1h};
};

TEST_F(SigningIn, ALinkServesOnceAndIsNoSession) {
    const std::string token = sign_ins.make_link(alice, "/jobs/7", now);
    EXPECT_EQ(sign_ins.user_of(token, now), std::nullopt);
    const auto entry = sign_ins.follow_link(token, now + 4min).value();
    EXPECT_EQ(entry.path, "/jobs/7");
    EXPECT_EQ(sign_ins.user_of(entry.session, now + 4min), alice);
    EXPECT_FALSE(sign_ins.follow_link(token, now + 4min));
    EXPECT_FALSE(sign_ins.follow_link(entry.session, now + 4min));
}

TEST_F(SigningIn, LinksAndSessionsExpire) {
    EXPECT_FALSE(sign_ins.follow_link(sign_ins.make_link(alice, "/jobs", now), now + 5min));
    const std::string session = session_of(alice, now);
    EXPECT_EQ(sign_ins.user_of(session, now + 12h - 1s), alice);
    EXPECT_EQ(sign_ins.user_of(session, now + 12h), std::nullopt);
}

TEST_F(SigningIn, AFloodOfSignInsEndsOnlyThatUsersOldest) {
    const std::string bobs = session_of(bob, now);
    const std::string first = session_of(alice, now);
    std::string last;
    for (int i = 1; i <= 100; ++i) last = session_of(alice, now + i * 1s);
    EXPECT_EQ(sign_ins.user_of(first, now + 2min), std::nullopt);
    EXPECT_EQ(sign_ins.user_of(last, now + 2min), alice);
    EXPECT_EQ(sign_ins.user_of(bobs, now + 2min), bob);
}

TEST(WantedPage, IsWhereALinkLeadsUnlessTheLinkNamesAnotherJob) {
    const std::string wanted = "/jobs/7?attempt=1#30-60";
    EXPECT_EQ(landing_page("/jobs", wanted), wanted);
    EXPECT_EQ(landing_page("/jobs/7", wanted), wanted);
    EXPECT_EQ(landing_page("/jobs/8+1", wanted), "/jobs/8%2B1");
    EXPECT_EQ(landing_page("/jobs", "/jobs?name=..%2F%2Fa"), "/jobs?name=..%2F%2Fa");
}

TEST(WantedPage, NeverLeadsOutOfThePortal) {
    for (const char* wanted : {"", "jobs", "//example.invalid", "/\\example.invalid", "https://example.invalid/",
                               "/\t/example.invalid", "/../other", "/%2E%2e/other", "/jobs/..%2f..%2fother",
                               "/jobs\r\nSet-Cookie: a=b", "/sign-in?token=1", "/api/v1/jobs"})
        EXPECT_EQ(landing_page("/jobs", wanted), "/jobs") << wanted;
}

TEST(WantedPage, IsOnlyOneThatAPersonOpened) {
    EXPECT_TRUE(is_page_to_return_to({"/projects/r&d", {{"period", "7d"}}, "", {{"sec-fetch-dest", "document"}}}));
    EXPECT_FALSE(is_page_to_return_to({"/jobs/7.svg", {}, "", {{"sec-fetch-dest", "image"}}}));
    EXPECT_FALSE(is_page_to_return_to({"/now/jobs", {}}));
    EXPECT_FALSE(is_page_to_return_to({"/jobs", {{"name", std::string(4000, 'a')}}}));
}

Result<Secret> secret_saved_as(const std::string& content, mode_t mode = 0600) {
    const Scratch folder;
    folder.put("secret", content);
    chmod((folder / "secret").c_str(), mode);
    return Secret::from_file(folder / "secret");
}

TEST(SecretFile, MeansTheSameHoweverAnEditorSavedIt) {
    const std::string text = "0123456789abcdef";
    for (const std::string& saved : {text, text + "\n", text + "\r\n", "\xef\xbb\xbf" + text + " \n\n"})
        EXPECT_TRUE(secret_saved_as(saved).value().matches(text)) << saved;
}

TEST(SecretFile, AShortOrOpenOneIsRefusedAndNoneMatchesNothing) {
    EXPECT_TRUE(contains(secret_saved_as("short\n").error().message, "under 16 characters"));
    EXPECT_TRUE(contains(secret_saved_as("0123456789abcdef", 0644).error().message, "umask 077"));
    EXPECT_FALSE(Secret::from_file("").value().matches(""));
}

}  // namespace
}  // namespace sjoule::test
