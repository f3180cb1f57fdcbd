#include "measure/sensors/discover.hpp"
#include "support/bmc_fixture.hpp"
#include "support/simulated_bmc.hpp"

namespace sjoule::test {
namespace {

class Ipmi : public BmcFixture<discover_ipmi> {
protected:
    void start(const std::string& dcmi, std::vector<std::string> sensors = {}) {
        folder.put("dcmi", dcmi);
        folder.put("whole", "412");
        folder.put("part", "100");
        bmc.emplace(folder, std::move(sensors));
        here.ipmi = bmc->settings();
    }

    // The meter logs out while the BMC is still there.
    void TearDown() override { found = {}; }

    std::optional<SimulatedBmc> bmc;
    MonoTime now;
};

TEST_F(Ipmi, DcmiGivesThePowerNowRatherThanItsAverageOrASensor) {
    start("active", {"Sys Power:7:whole"});
    EXPECT_EQ(read_until("300 W"), "300 W");
    folder.put("watts", "1234");
    EXPECT_EQ(read_until("1234 W"), "1234 W");
    const MeterInfo& info = found.meters[0]->info();
    EXPECT_EQ(info.name, "ipmi");
    EXPECT_EQ(info.part, Part::rest);
    EXPECT_EQ(info.poll_every, 1s);
    EXPECT_TRUE(info.can_block);
    EXPECT_FALSE(info.unproven);
}

TEST_F(Ipmi, WattsMarkedInactiveAreNoReading) {
    start("inactive");
    EXPECT_TRUE(contains(read(), "ipmi.ignore_inactive"));
    folder.put("dcmi", "active");
    EXPECT_EQ(read_until("300 W"), "300 W");
}

TEST_F(Ipmi, TheInactiveMarkCanBeIgnoredButZeroWattsIsNeverAReading) {
    folder.put("watts", "319");
    start("inactive");
    here.ipmi.ignore_inactive = true;
    EXPECT_EQ(read(), "319 W");
    folder.put("watts", "0");
    EXPECT_TRUE(contains(read(), "gives 0 W by DCMI"));
}

TEST_F(Ipmi, ANamedSensorIsReadInsteadOfDcmi) {
    start("active", {"Sys Power:7:part", "HSC Input:7:whole"});
    here.ipmi.sensor = "HSC Input";
    EXPECT_EQ(read_until("412 W"), "412 W");
    folder.put("whole", "0");
    EXPECT_TRUE(contains(read_until("gives no value"), "gives no value"));
    folder.put("whole", "800");
    EXPECT_EQ(read_until("800 W"), "800 W");
}

TEST_F(Ipmi, ASensorAtTheTopOfItsRangeIsNoReading) {
    start("absent", {"Sys Power:7:whole"});
    ASSERT_EQ(read_until("412 W"), "412 W");
    folder.put("whole", "3000");
    EXPECT_TRUE(contains(read_until("gives no value"), "top of its range"));
}

TEST_F(Ipmi, AMisnamedSensorIsAnsweredWithTheChoices) {
    start("active", {"Sys Power:7:whole", "CPU Power:3:part"});
    here.ipmi.sensor = "SysPower";
    EXPECT_TRUE(read().ends_with(R"(name it in ipmi.sensor: "CPU Power", "Sys Power")"));
}

TEST_F(Ipmi, WithoutDcmiOrANamedSensorTheWholeNodesSensorIsUsed) {
    start("absent", {"PS1 Input Power:10:part", "CPU Power:7:part", "Pwr Consumption:7:whole"});
    EXPECT_EQ(read_until("412 W"), "412 W");
}

TEST_F(Ipmi, APowerSupplysSensorIsNeverTakenForTheNodes) {
    start("absent", {"Total Power:10:part", "PS2 Input Power:10:part"});
    EXPECT_TRUE(read().ends_with(R"(name it in ipmi.sensor: "PS2 Input Power", "Total Power")"));
}

TEST_F(Ipmi, OfTwoSensorsThatMightBeTheNodesNeitherIsGuessed) {
    start("absent", {"Total Power:7:whole", "Sys Power:7:part"});
    EXPECT_TRUE(contains(read(), "no one sensor that is plainly the whole node's"));
}

TEST_F(Ipmi, ABmcWithNoMeterSaysSo) {
    start("absent");
    const std::string first = read();
    EXPECT_TRUE(contains(first, "has no DCMI power reading and no sensor in watts")) << first;
    EXPECT_EQ(read(), first);
}

TEST_F(Ipmi, ALapseOfDcmiDoesNotSwitchToASensor) {
    start("busy", {"Sys Power:7:whole"});
    EXPECT_TRUE(contains(read(), "BMC busy"));
    folder.put("dcmi", "active");
    EXPECT_EQ(read(), "300 W");
    folder.put("dcmi", "absent");
    EXPECT_TRUE(contains(read(), "has stopped giving its DCMI power reading"));
}

TEST_F(Ipmi, ARefusedPasswordIsNotTriedAgainUntilItChanges) {
    start("active");
    here.ipmi.password_file = password_file("mistaken\n");
    const std::string refusal = read();
    EXPECT_TRUE(contains(refusal, "refused the login")) << refusal;
    EXPECT_FALSE(contains(refusal, "mistaken"));
    // Another attempt would now end in a time-out.
    bmc->hang();
    EXPECT_EQ(read(), refusal);
    bmc->resume();
    password_file("simulated-secret\r\n");
    EXPECT_EQ(read(), "300 W");
}

TEST_F(Ipmi, TooLittlePrivilegeOrTheWrongCipherSuiteNamesTheSetting) {
    start("active");
    here.ipmi.privilege = "user";
    EXPECT_TRUE(contains(read(), "ipmi.privilege")) << read();
    here.ipmi.cipher_suite = 17;
    look();
    EXPECT_TRUE(contains(read(), "ipmi.cipher_suite")) << read();
}

TEST_F(Ipmi, AHungBmcTimesOutAndIsUsedAgainWhenItReturns) {
    start("active");
    // Each of the two reads below waits for the whole time-out, which these settings shorten.
    here.ipmi.interval = 0s;
    here.ipmi_timeout = 200ms;
    ASSERT_EQ(read_until("300 W"), "300 W");
    bmc->hang();
    const MonoTime hung_at = mono_now();
    const std::string in_session = read();
    EXPECT_TRUE(contains(in_session, "does not answer")) << in_session;
    EXPECT_EQ(read(), in_session);
    EXPECT_LT(mono_now() - hung_at, 30s);
    folder.put("watts", "450");
    bmc->resume();
    EXPECT_EQ(read_until("450 W"), "450 W");
}

TEST_F(Ipmi, APauseLongerThanFreeIpmisTimeOutCostsNoReading) {
    start("active");
    here.ipmi_clock = [this] { return now; };
    ASSERT_EQ(read(), "300 W");
    // With readings every second, FreeIPMI gives a session up 6 s after its last answer.
    now += 6s;
    EXPECT_EQ(read(), "300 W");

    // Only a new login notices a wrong password. That shows which pauses replace the session.
    here.ipmi.password_file = password_file("simulated-secret");
    look();
    ASSERT_EQ(read(), "300 W");
    password_file("mistaken");
    now += 2s;
    EXPECT_EQ(read(), "300 W");
    now += 3s;
    EXPECT_TRUE(contains(read(), "refused the login"));
}

TEST_F(Ipmi, TheNodesNameCompletesTheHost) {
    start("active");
    here.ipmi.host.replace(0, std::string_view{"127.0.0.1"}.size(), "127.{node}.{node}.1");
    here.node = "0";
    EXPECT_EQ(read(), "300 W");
}

TEST_F(Ipmi, TheLanNeedsALoginInASafeFile) {
    start("active");
    here.ipmi.password_file = password_file("simulated-secret", 0644);
    EXPECT_TRUE(contains(absence(), "is open to its group or to others | Put the password"));
    here.ipmi.user.clear();
    EXPECT_TRUE(absence().ends_with("| Set ipmi.user and ipmi.password_file"));
}

TEST_F(Ipmi, ANodeWithoutABmcNeedsNoRemedyUnlessOneWasExpected) {
    EXPECT_TRUE(absence().ends_with("| "));
    here.ipmi.sensor = "Sys Power";
    EXPECT_TRUE(contains(absence(), "| Load the kernel modules"));
}

TEST_F(Ipmi, ADeviceAloneGivesAnUnprovenMeter) {
    folder.put("dev/ipmi/0", "");
    EXPECT_TRUE(contains(read(), "cannot read the BMC at " + folder / "dev/ipmi/0")) << read();
    EXPECT_TRUE(found.meters.at(0)->info().unproven);
}

TEST_F(Ipmi, ADeviceWithoutTheLibraryAsksForIt) {
    folder.put("dev/ipmi0", "");
    here.freeipmi_library = folder / "missing.so";
    EXPECT_TRUE(contains(absence(), "| Install FreeIPMI's library"));
}

TEST_F(Ipmi, IsLeftAloneWhenSwitchedOffOrNotOursToAsk) {
    folder.put("dev/ipmi0", "");
    here.ipmi.enabled = false;
    EXPECT_EQ(absence(), "ipmi.enabled is false | ");
    here.ipmi.enabled = true;
    here.use_bmc = false;
    look();
    EXPECT_TRUE(found.meters.empty() && found.absent.empty());
}

TEST_F(Ipmi, WhereDcmiIsOffOrGivesNothingTheNodesSensorServes) {
    start("inactive", {"PWR_CPU0:7:part", "PWR_SYSTEM:7:whole"});
    EXPECT_EQ(read_until("412 W"), "412 W");
    folder.put("dcmi", "active");
    folder.put("watts", "0");
    look();
    EXPECT_EQ(read_until("412 W"), "412 W");
}

}  // namespace
}  // namespace sjoule::test
