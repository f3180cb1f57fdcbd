#include "settings/settings.hpp"

#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

std::string refusal(std::string_view toml) {
    Settings settings;
    const auto applied = apply_settings(settings, toml, "site.toml");
    return applied ? "accepted" : applied.error().message;
}

TEST(Settings, AnErrorNamesTheFileTheLineAndTheKey) {
    EXPECT_EQ(refusal("\n[sampling]\nintervall = \"5s\"\n"),
              "site.toml:3: sampling.intervall: no such setting. Did you mean sampling.interval?");
    EXPECT_TRUE(contains(refusal("[hub]\nbatch = \"5s\"\n"), "Did you mean sampling.batch?"));
    EXPECT_TRUE(contains(refusal("[hub]\nhttp_port = 70000\n"), "site.toml:2: hub.http_port: expected a whole number"));
    EXPECT_TRUE(contains(refusal("[hub]\nadmins = [1]\n"), "site.toml:2: hub.admins: expected a list"));
    EXPECT_TRUE(contains(refusal("[hub]\nstore = \"here.db\"\n"), "site.toml:2: hub.store: expected a path"));
    EXPECT_TRUE(contains(refusal("[sampling]\ninterval = 5s\n"), "site.toml:2: interval: not valid TOML"));
    EXPECT_TRUE(
        contains(refusal("[power]\ncpu_idle_watts = 90\ncpu_peak_watts = 80\n"), "power.cpu_peak_watts: must be"));
    EXPECT_TRUE(contains(refusal(std::string_view{"[\0h\0", 4}), "Save it as UTF-8"));
}

TEST(Settings, SavingIsOffUntilTheSiteTurnsItOn) {
    Settings settings;
    EXPECT_FALSE(settings.save.enabled);
    ASSERT_TRUE(
        apply_settings(settings,
                       "[save]\nenabled = true\ncontrols = ['cpu-clock']\n[save.partitions]\n'gpu.a100' = '2.5%'\n"
                       "[save.qos]\nurgent = 0\n",
                       "f"));
    EXPECT_TRUE(settings.save.enabled);
    EXPECT_EQ(settings.save.controls, std::vector{ControlKind::cpu_clock});
    EXPECT_EQ(settings.save.by_partition.at("gpu.a100"), 0.025);
    EXPECT_EQ(settings.save.by_qos.at("urgent"), 0);
    for (const std::string value : {"5", "0.05", "'5'", "'200%'"})
        EXPECT_TRUE(contains(refusal("save.qos.green = " + value), R"(expected a percentage from "0%" to "100%")"));
    EXPECT_TRUE(contains(refusal("save.controls = ['turbo']"), "save.controls: expected a list with any of"));
}

TEST(Settings, ADurationNeedsItsUnitAndIsAtLeastASecond) {
    for (const std::string value : {"10", "\"10\"", "\"0s\"", "\"100ms\"", "\"2h\""}) {
        EXPECT_TRUE(
            contains(refusal("sampling.interval = " + value), "site.toml:1: sampling.interval: expected a duration"));
    }
}

TEST(Settings, AFileSavedOnWindowsReadsTheSame) {
    Settings settings;
    ASSERT_TRUE(
        apply_settings(settings, "\xef\xbb\xbf[hub]\r\nhost = \"head\"\r\n[power]\r\ncpu_idle_watts = 50", "f"));
    EXPECT_EQ(settings.hub.address.host, "head");
    EXPECT_EQ(settings.power.cpu_idle_watts, 50);
}

TEST(Settings, DropInsAndThenTheUsersFileLieOverTheSites) {
    const Scratch folder;
    const Variable config{"SJOULE_CONFIG", folder / "site.toml"};
    const Variable home{"HOME", folder.path()};
    folder.put("site.toml", "[hub]\nhost = \"a\"\n[sampling]\ninterval = \"2s\"\nbatch = \"2s\"\n");
    folder.put("site.toml.d/gpu.toml", "sampling.interval = \"3s\"\n");
    folder.put("site.toml.d/gpu.toml.orig", "nonsense");
    folder.put(".config/sjoule/sjoule.toml", "hub.host = \"b\"\n[clusters.other]\nhost = \"c\"\n");
    EXPECT_EQ(load_site_settings().value().hub.address.host, "a");
    const Settings settings = load_user_settings().value();
    EXPECT_EQ(settings.hub.address.host, "b");
    EXPECT_EQ(settings.sampling.interval, 3s);
    EXPECT_EQ(settings.sampling.batch, 2s);
    EXPECT_EQ(settings.clusters.at("other").address.host, "c");
}

TEST(Settings, AFileThatWasNamedMustExist) {
    const Variable config{"SJOULE_CONFIG", "/nonexistent/sjoule.toml"};
    EXPECT_TRUE(contains(load_site_settings().error().message, "/nonexistent/sjoule.toml: No such file"));
}

}  // namespace
}  // namespace sjoule::test
