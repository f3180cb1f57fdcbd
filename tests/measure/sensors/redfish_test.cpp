#include <fmt/format.h>

#include "measure/sensors/discover.hpp"
#include "support/bmc_fixture.hpp"
#include "support/redfish_server.hpp"

namespace sjoule::test {
namespace {

using Names = std::vector<std::string>;
using Reply = RedfishServer::Reply;

const std::string all_chassis = "/redfish/v1/Chassis";

std::string link(const std::string& target) { return R"({"@odata.id": ")" + target + R"("})"; }

std::string links(const std::string& prefix, Names names) {
    for (auto& name : names) name = link(name.insert(0, prefix));
    return fmt::format("[{}]", fmt::join(names, ","));
}

class Redfish : public BmcFixture<discover_redfish> {
protected:
    Redfish() {
        here.redfish.url = server.url();
        here.redfish.user = "sjoule";
        here.redfish.password_file = password_file(std::string{RedfishServer::password} + "\n");
        here.redfish.ca_file = server.certificate();
        chassis("1", "RackMount", {"1"});
    }

    // It links to both schemas' pages, which are missing until a test puts them.
    void chassis(const std::string& name, const std::string& type, const Names& computers) {
        const std::string path = all_chassis + "/" + name;
        if (std::find(members.begin(), members.end(), name) == members.end()) members.push_back(name);
        server.put(all_chassis, R"({"Members": )" + links(all_chassis + "/", members) + "}");
        server.put(path, fmt::format(R"({{"ChassisType": "{}", "Power": {}, "EnvironmentMetrics": {},
                                          "Links": {{"ComputerSystems": {}}}}})",
                                     type, link(path + "/Power"), link(path + "/EnvironmentMetrics"),
                                     links("/redfish/v1/Systems/", computers)));
    }

    void controls(const std::string& entries, const std::string& name = "1") {
        server.put(all_chassis + "/" + name + "/Power", R"({"PowerControl": [)" + entries + "]}");
    }

    void power(const std::string& watts, const std::string& name = "1") {
        controls(R"({"PowerConsumedWatts": )" + watts + R"(, "PowerMetrics": {"AverageConsumedWatts": 77}})", name);
    }

    void metrics(const std::string& json) { server.put(all_chassis + "/1/EnvironmentMetrics", json); }

    void redirect(const std::string& path, const std::string& target) {
        server.serve(path, [target] { return Reply{308, "", target}; });
    }

    // The chassis has only these sensors, each given by its id, name and watts.
    void sensors(const std::string& name, const std::string& type, const Names& computers,
                 const std::vector<std::tuple<std::string, std::string, int>>& all) {
        chassis(name, type, computers);
        const std::string path = all_chassis + "/" + name;
        server.put(path, fmt::format(R"({{"ChassisType": "{}", "Sensors": {}, "Links": {{"ComputerSystems": {}}}}})",
                                     type, link(path + "/Sensors"), links("/redfish/v1/Systems/", computers)));
        Names ids;
        for (const auto& [id, title, watts] : all) {
            ids.push_back(id);
            server.put(fmt::format("{}/Sensors/{}", path, id),
                       fmt::format(R"({{"Name": "{}", "ReadingType": "Power", "Reading": {}}})", title, watts));
        }
        server.put(path + "/Sensors", R"({"Members": )" + links(path + "/Sensors/", ids) + "}");
    }

    // The meter logs out while the server is still there.
    void TearDown() override { found = {}; }

    std::string read_afresh() {
        look();
        return read();
    }

    RedfishServer server;
    Names members;
};

TEST_F(Redfish, ReadsTheOldPowerSchemaWithOneRequestOnOneConnection) {
    power("344");
    look();
    EXPECT_EQ(server.connections(), 0);
    EXPECT_EQ(read(), "344 W");
    const int searched = server.requests();
    power("351.5");
    EXPECT_EQ(read(), "351.5 W");
    EXPECT_EQ(server.requests(), searched + 1);
    EXPECT_EQ(server.connections(), 1);
    const MeterInfo& info = found.meters[0]->info();
    EXPECT_EQ(info.name, "redfish");
    EXPECT_EQ(info.poll_every, 5s);
    EXPECT_FALSE(info.unproven);
}

TEST_F(Redfish, PrefersTheNewSchemasWattsAndTheOldOnesToATotal) {
    power("344");
    metrics(R"({"PowerWatts": {"Reading": 374.25}, "EnergyJoules": {"Reading": 1000001}})");
    EXPECT_EQ(read(), "374.25 W");
    metrics(R"({"PowerWatts": {"Reading": null}, "EnergyJoules": {"Reading": 1000001}})");
    EXPECT_EQ(read_afresh(), "344 W");
}

TEST_F(Redfish, AnEmptyPowerControlIsNoReading) {
    controls("");
    EXPECT_TRUE(contains(read(), "has no power reading"));
}

TEST_F(Redfish, ZeroNullAndNonsenseAreNoReadingAtFirstOrLater) {
    for (const char* watts : {"0", "0.0", "null", "-1", R"("344")", "{}"}) {
        power(watts);
        EXPECT_TRUE(contains(read_afresh(), "has no power reading")) << watts;
        power("344");
        EXPECT_EQ(read(), "344 W");
        power(watts);
        EXPECT_TRUE(contains(read(), "has no power reading")) << watts;
    }
}

TEST_F(Redfish, APartsEntryInPowerControlIsNotTheNodes) {
    const std::string processors = R"({"PhysicalContext": "CPUSubsystem", "PowerConsumedWatts": 90})";
    controls(processors);
    EXPECT_TRUE(contains(read(), "has no power reading"));
    controls(processors + R"(, {"PhysicalContext": "Chassis", "PowerConsumedWatts": 344})");
    EXPECT_EQ(read(), "344 W");
    controls(R"({"PowerConsumedWatts": 90}, {"PowerConsumedWatts": 344})");
    EXPECT_TRUE(contains(read(), "gives several power readings"));
}

TEST_F(Redfish, AFineTotalInJoulesGivesWattsAndOneInKilowattHoursDoesNot) {
    metrics(R"({"EnergykWh": {"Reading": 36166.2}})");
    EXPECT_TRUE(contains(read(), "too coarse"));
    server.serve(all_chassis + "/1/EnvironmentMetrics", [] {
        const double total = 400 * to_seconds(mono_now().time_since_epoch());
        return Reply{200, fmt::format(R"({{"EnergyJoules": {{"Reading": {}}}}})", total), ""};
    });
    // A busy machine can delay any one answer, and with it the mean.
    const auto near_400 = [](const std::string& outcome) {
        return std::abs(std::strtod(outcome.c_str(), nullptr) - 400) < 20;
    };
    std::string outcome;
    for (int tries = 0; tries < 30 && !near_400(outcome); ++tries) outcome = read_until(" W");
    EXPECT_TRUE(near_400(outcome)) << outcome;
}

TEST_F(Redfish, OfNestedChassisTheOneThatHoldsTheComputerIsRead) {
    chassis("enclosure", "Enclosure", {"1"});
    chassis("gpu", "Card", {"1"});
    chassis("drives", "Other", {});
    power("5000", "enclosure");
    power("70", "gpu");
    power("20", "drives");
    EXPECT_TRUE(contains(read(), "has no power reading of the whole node"));
    power("344");
    EXPECT_EQ(read_afresh(), "344 W");
}

TEST_F(Redfish, WithSeveralComputersTheChassisMustBeNamed) {
    chassis("n2", "Blade", {"2"});
    power("410", "n2");
    EXPECT_TRUE(contains(read(), "does not show which chassis is the node"));
    power("344");
    EXPECT_TRUE(contains(read_afresh(), "does not show which chassis is the node"));
    here.redfish.chassis = "{node}";
    here.node = "n2";
    EXPECT_EQ(read_afresh(), "410 W");
    here.node = "n3";
    EXPECT_TRUE(read_afresh().ends_with(
        R"(has no chassis "n3". Remove redfish.chassis, or set it to one of these: "1", "n2")"));
}

TEST_F(Redfish, AChassisOnALaterPageOfTheListIsSeen) {
    power("344");
    server.put(all_chassis, R"({"Members": [], "Members@odata.nextLink": "/redfish/v1/Chassis?$skip=75"})");
    server.put("/redfish/v1/Chassis?$skip=75", R"({"Members": )" + links(all_chassis + "/", {"1"}) + "}");
    EXPECT_EQ(read(), "344 W");
}

TEST_F(Redfish, AnUntrustedCertificateNeverSeesThePassword) {
    const RedfishServer other;
    for (const std::string& signers : {std::string{}, other.certificate()}) {
        here.redfish.ca_file = signers;
        EXPECT_TRUE(contains(read_afresh(), "redfish.ca_file"));
    }
    EXPECT_EQ(server.requests(), 0);
}

TEST_F(Redfish, ATrustedCertificateForAnotherNameIsRefused) {
    const RedfishServer misnamed{"DNS:another.invalid"};
    here.redfish.url = misnamed.url();
    here.redfish.ca_file = misnamed.certificate();
    EXPECT_TRUE(contains(read(), "is for another name"));
    EXPECT_EQ(misnamed.requests(), 0);
}

TEST_F(Redfish, ARefusedPasswordIsNotTriedAgainUntilItChanges) {
    power("344");
    password_file("mistaken");
    const std::string refusal = read();
    EXPECT_TRUE(contains(refusal, "refused the login (HTTP 401)"));
    EXPECT_FALSE(contains(refusal, "mistaken"));
    EXPECT_EQ(read(), refusal);
    EXPECT_EQ(server.requests(), 1);
    password_file(RedfishServer::password);
    EXPECT_EQ(read(), "344 W");
}

TEST_F(Redfish, NoLinkRedirectOrProxyLeadsToAnotherHost) {
    const RedfishServer other;
    const Variable proxy{"https_proxy", other.url()};
    const Variable no_exceptions{"no_proxy", "none.invalid"};
    const std::string elsewhere = other.url() + all_chassis + "/1";
    for (const std::string& target : {elsewhere, elsewhere.substr(6), "@" + elsewhere.substr(8)}) {
        server.put(all_chassis, R"({"Members": [)" + link(target) + "]}");
        EXPECT_TRUE(contains(read_afresh(), "points to another host")) << target;
    }
    redirect(all_chassis, elsewhere);
    EXPECT_TRUE(contains(read_afresh(), "points to another host"));
    EXPECT_EQ(other.connections(), 0);
}

TEST_F(Redfish, ARedirectOnTheSameHostIsFollowedOnce) {
    redirect(all_chassis + "/1/Power", all_chassis + "/1/Power/");
    server.put(all_chassis + "/1/Power/", R"({"PowerControl": [{"PowerConsumedWatts": 344}]})");
    EXPECT_EQ(read(), "344 W");
    const int searched = server.requests();
    EXPECT_EQ(read(), "344 W");
    EXPECT_EQ(server.requests(), searched + 1);
    redirect(all_chassis, all_chassis);
    EXPECT_TRUE(contains(read_afresh(), "redirects without end"));
}

TEST_F(Redfish, AHugeOrMalformedReplyIsAnError) {
    metrics(std::string(2 * bytes_per_mib, ' '));
    EXPECT_TRUE(contains(read(), "over 1 MiB"));
    for (const std::string& body : {std::string{"<html>"}, std::string{"[]"}, std::string(100'000, '[')}) {
        metrics(body);
        EXPECT_TRUE(contains(read_afresh(), "does not answer as a Redfish service does"));
    }
}

TEST_F(Redfish, ABmcThatRestartsWithTheOtherSchemaIsUsedAgain) {
    power("344");
    EXPECT_EQ(read(), "344 W");
    server.serve(all_chassis + "/1/Power", [] { return Reply{503, "", ""}; });
    EXPECT_TRUE(contains(read(), "HTTP 503"));
    server.serve(all_chassis + "/1/Power", [] { return Reply{404, "", ""}; });
    metrics(R"({"PowerWatts": {"Reading": 360}})");
    EXPECT_EQ(read(), "360 W");
}

TEST_F(Redfish, UnsafeOrMissingSettingsGiveNoMeter) {
    password_file(RedfishServer::password, 0640);
    EXPECT_TRUE(contains(absence(), "is open to its group or to others | Put the password"));
    here.redfish.url.erase(4, 1);
    EXPECT_TRUE(contains(absence(), "not a plain https address | Write it"));
    here.redfish.url.clear();
    EXPECT_EQ(absence(), "redfish.url is not set | ");
    here.use_bmc = false;
    look();
    EXPECT_TRUE(found.absent.empty());
}

TEST_F(Redfish, LogsInOnceAndAgainWhenTheSessionEndsAndLogsOut) {
    power("344");
    for (int reading = 0; reading < 5; ++reading) EXPECT_EQ(read(), "344 W");
    EXPECT_EQ(server.logins(), 1);
    server.end_sessions();
    EXPECT_EQ(read(), "344 W");
    EXPECT_EQ(server.logins(), 2);
    EXPECT_EQ(server.open_sessions(), 1);
    found = {};
    EXPECT_EQ(server.open_sessions(), 0);
}

TEST_F(Redfish, ABmcWithoutSessionsIsAskedForOneOnlyOnce) {
    server.offer_sessions(false);
    power("344");
    EXPECT_EQ(read(), "344 W");
    const int searched = server.requests();
    EXPECT_EQ(read(), "344 W");
    EXPECT_EQ(server.requests(), searched + 1);
}

TEST_F(Redfish, APinnedKeyStandsForTheSignerAndTheName) {
    RedfishServer factory{"DNS:idrac-TAG"};
    here.redfish.url = factory.url();
    here.redfish.ca_file.clear();
    here.redfish.pinned_key = server.key_hash();
    EXPECT_TRUE(contains(read_afresh(), "is not the one in redfish.pinned_key"));
    for (const std::string& unusable : {folder / "absent.pem", factory.certificate(), std::string{"sha256//abc"}}) {
        here.redfish.pinned_key = unusable;
        Discovery refused;
        discover_redfish(here, refused);
        EXPECT_TRUE(contains(refused.absent.at(0).reason, unusable.starts_with('/') ? unusable : "too short"));
    }
    EXPECT_EQ(factory.requests(), 0);
    here.redfish.pinned_key = factory.key_hash();
    EXPECT_TRUE(contains(read_afresh(), "does not answer as a Redfish service does"));
    EXPECT_EQ(factory.open_sessions(), 1);
    found = {};
}

// The next ones have the shapes and figures of public captures, which bench/redfish_captures.cpp reads whole.
TEST_F(Redfish, ADgxsTotalIsASensorAndItsGpuBaseboardIsNeverTheNode) {
    members.clear();
    chassis("HGX_Chassis_0", "Zone", {"HGX_Baseboard_0"});
    power("825", "HGX_Chassis_0");
    sensors("DGX", "Other", {"DGX"}, {{"PWR_CPU0", "PWR_CPU0", 200}});
    EXPECT_TRUE(contains(read(), "has no power reading of the whole node"));
    sensors("DGX", "Other", {"DGX"}, {{"PWR_CPU0", "PWR_CPU0", 200}, {"PWR_SYSTEM", "PWR_SYSTEM", 1950}});
    EXPECT_EQ(read_afresh(), "1950 W");
    here.redfish.chassis = "HGX_Chassis_0";
    EXPECT_TRUE(contains(read_afresh(), "is only a part of the node"));
}

TEST_F(Redfish, OfACrayBladesNodesTheOneWithOurMacAddressIsRead) {
    const std::string input = "ChassisVoltageRegulator0InputPower";
    members.clear();
    sensors("Enclosure", "Enclosure", {}, {{input, "12V_HSS ECB", 121}});
    server.put("/redfish/v1/Systems", R"({"Members": )" + links("/redfish/v1/Systems/", {"Node0", "Node1"}) + "}");
    for (const int number : {0, 1}) {
        const std::string path = fmt::format("/redfish/v1/Systems/Node{}", number);
        sensors(fmt::format("Node{}", number), "Blade", {}, {{input, "Node", number == 0 ? 467 : 534}});
        server.put(path, R"({"EthernetInterfaces": )" + link(path + "/Ports") + "}");
        server.put(path + "/Ports", R"({"Members": )" + links(path + "/Ports/", {"1"}) + "}");
        server.put(path + "/Ports/1", fmt::format(R"({{"MACAddress": "00:40:A6:00:00:0{}"}})", number));
    }
    EXPECT_TRUE(read().ends_with(R"(name it in redfish.chassis: "Node0", "Node1")"));
    folder.put("sys/class/net/eno1/address", "00:40:a6:00:00:01\n");
    EXPECT_EQ(read_afresh(), "534 W");
}

TEST_F(Redfish, AShelfIsTheNodeOnlyIfAllElseIsAPart) {
    chassis("1", "Shelf", {"1"});
    chassis("PDB_0", "Component", {"1"});
    power("1073");
    power("545", "PDB_0");
    EXPECT_EQ(read(), "1073 W");
    chassis("sled", "Sled", {"1"});
    EXPECT_TRUE(contains(read_afresh(), "has no power reading of the whole node"));
}

TEST_F(Redfish, ACardIsTheNodeOnlyIfItSaysThatItMetersTheServer) {
    chassis("1", "Card", {"1"});
    power("70");
    EXPECT_TRUE(contains(read(), "has no power reading of the whole node"));
    controls(R"({"Name": "Server Power Control", "PowerConsumedWatts": 148})");
    EXPECT_EQ(read_afresh(), "148 W");
}

TEST_F(Redfish, ADisabledPowerLimitDoesNotHideTheReading) {
    controls(R"({"PhysicalContext": "Intake", "PowerConsumedWatts": 100, "Status": {"State": "Disabled"}})");
    EXPECT_EQ(read(), "100 W");
    controls(R"({"PowerConsumedWatts": 100, "Status": {"State": "Absent"}})");
    EXPECT_TRUE(contains(read(), "has no power reading"));
}

}  // namespace
}  // namespace sjoule::test
