#include "measure/sensors/bmc.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "core/system/password_file.hpp"
#include "measure/sensors/energy_total.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

constexpr MonoTime start{1h};

std::string outcome_of(const Result<std::string>& result) { return result ? *result : result.error().message; }

std::string password_in(const std::string& content, mode_t mode = 0600) {
    const Scratch folder;
    folder.put("secret", content);
    chmod((folder / "secret").c_str(), mode);
    return outcome_of(read_password_file(folder / "secret"));
}

TEST(PasswordFile, AnEditorsLineEndAndByteOrderMarkAreNoPartOfThePassword) {
    for (const char* content : {" a b ", " a b \n", " a b \r\n", "\xEF\xBB\xBF a b \r\n\r\n"}) {
        EXPECT_EQ(password_in(content), " a b ");
    }
}

TEST(PasswordFile, MustHoldOneLine) {
    EXPECT_TRUE(contains(password_in("\n"), "is empty"));
    EXPECT_TRUE(contains(password_in("user\nword\n"), "is not one line"));
    EXPECT_TRUE(contains(password_in({"a\0b\0", 4}), "Save it as UTF-8"));
}

TEST(PasswordFile, MustBeClosedToItsGroupAndToOthers) {
    for (const mode_t mode : {0640U, 0620U, 0604U, 0602U}) EXPECT_TRUE(contains(password_in("a", mode), "is open to"));
    EXPECT_EQ(password_in("a", 0400), "a");
}

TEST(PasswordFile, ANamedPipeIsRefusedWithoutWaiting) {
    const Scratch folder;
    ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
    EXPECT_TRUE(contains(outcome_of(read_password_file(folder / "pipe")), "is not a plain file"));
}

TEST(PasswordFile, AnotherUsersFileIsRefused) {
    const Scratch folder;
    folder.put("secret", "a");
    const std::string path = folder / "secret";
    chmod(path.c_str(), 0600);
    // Only root can give a file away, and only root could then open it.
    const bool given_away = geteuid() != alice && chown(path.c_str(), alice, alice) == 0;
    EXPECT_EQ(outcome_of(read_password_file(path)).ends_with("does not belong to root"), given_away);
}

TEST(Backoff, APassingFaultCostsNoWaitAndARefusedLoginFiveMinutes) {
    Backoff backoff;
    backoff.note_fault(BmcFault::Kind::passing, start);
    EXPECT_FALSE(backoff.holds(start));
    backoff.note_fault(BmcFault::Kind::login_refused, start);
    EXPECT_TRUE(backoff.holds(start + 299s));
    EXPECT_FALSE(backoff.holds(start + 300s));
}

TEST(Backoff, ABmcWithoutAReadingIsAskedEverMoreSeldomButNeverGivenUp) {
    Backoff backoff;
    std::vector<std::int64_t> asked_at;
    for (auto elapsed = 0s; elapsed < 1200s; elapsed += 2s) {
        if (backoff.holds(start + elapsed)) continue;
        asked_at.push_back(elapsed.count());
        backoff.note_fault(BmcFault::Kind::no_reading, start + elapsed);
    }
    EXPECT_EQ(asked_at, (std::vector<std::int64_t>{0, 2, 4, 8, 16, 32, 64, 128, 256, 512, 812, 1112}));
}

TEST(EnergyTotal, AFineTotalGivesTheMeanPowerBetweenReadings) {
    EnergyTotal total;
    EXPECT_FALSE(total.watts(start, 1'000'001));
    EXPECT_EQ(total.watts(start + 5s, 1'001'501), 300);
}

TEST(EnergyTotal, AResetOrAnInterruptionGivesNoWatts) {
    EnergyTotal total;
    EXPECT_FALSE(total.watts(start, 1'000'001));
    EXPECT_FALSE(total.watts(start + 5s, 7));
    EXPECT_EQ(total.watts(start + 10s, 1007), 200);
    total.interrupt();
    EXPECT_FALSE(total.watts(start + 1h, 900'000));
}

TEST(EnergyTotal, JoulesThatAreReallyWattHoursAreTooCoarse) {
    EnergyTotal total;
    for (int poll = 0; poll < 10; ++poll) {
        const int watt_hours = 9001 + poll * 3 / 2;
        EXPECT_FALSE(total.watts(start + poll * 5s, 3600 * watt_hours));
    }
}

TEST(EnergyTotal, ATotalThatChangesLessOftenThanItIsReadGivesNoWatts) {
    EnergyTotal total;
    for (int poll = 0; poll < 500; ++poll) {
        const int updates = poll / 2;
        EXPECT_FALSE(total.watts(start + poll * 5s, 1'000'001 + 3000 * updates));
    }
}

TEST(BmcSettings, RefuseWhatCouldNotWorkOrWouldExposeThePassword) {
    const auto refusal = [](std::string_view toml) {
        Settings settings;
        const auto applied = apply_settings(settings, toml, "site.toml");
        return applied ? "accepted" : applied.error().message;
    };
    EXPECT_EQ(refusal("ipmi.enabled = false\nredfish.url = 'https://{node}-bmc'"), "accepted");
    EXPECT_TRUE(contains(refusal("ipmi.enabled = 'no'"), "expected true or false"));
    EXPECT_TRUE(contains(refusal("ipmi.privilege = 'root'"), R"(expected one of "user", "operator", "admin")"));
    EXPECT_TRUE(contains(refusal("ipmi.cipher_suite = 0"), "expected a whole number from 1 to 17"));
    EXPECT_TRUE(contains(refusal("redfish.url = 'http://bmc'"), "starts with https://"));
    EXPECT_TRUE(contains(refusal("redfish.url = 'https://root:word@bmc'"), "holds no login"));
}

}  // namespace
}  // namespace sjoule::test
