#include "doctor/capture.hpp"

#include <sys/stat.h>

#include "core/system/file.hpp"
#include "doctor/checks.hpp"
#include "measure/sensors/fake_node.hpp"
#include "support/redfish_server.hpp"
#include "support/replayed_node.hpp"
#include "support/simulated_bmc.hpp"

namespace sjoule::test {
namespace {

// The capture's own watts are from readings a moment apart from those of its files.
void expect_like(const MeterWatts& replayed, const MeterWatts& expected, double share) {
    ASSERT_EQ(replayed.size(), expected.size());
    for (const auto& [meter, watts] : expected) {
        ASSERT_TRUE(replayed.contains(meter)) << meter;
        EXPECT_EQ(replayed.at(meter).has_value(), watts.has_value()) << meter;
        EXPECT_NEAR(replayed.at(meter).value_or(0), watts.value_or(0), share * watts.value_or(0)) << meter;
    }
}

// To make a site's report a test, put its file in that folder and correct the watts under "meters".
TEST(Captures, EachOneThatWeKeepGivesItsWatts) {
    const std::string folder = source_path("tests/fixtures/captures/");
    const auto names = list_folder(folder);
    ASSERT_FALSE(names.empty());
    for (const std::string& name : names) {
        SCOPED_TRACE(name);
        const std::string json = read_file(folder + name).value();
        expect_like(replay_capture(json), watts_in_capture(json), 0.1);
    }
}

using Capturing = FakeNode;

TEST_F(Capturing, AReplayReadsWhatTheNodeDidAndTheFileHasNoSecret) {
    RedfishServer server;
    server.put("/redfish/v1/Chassis", R"({"Members": [{"@odata.id": "/redfish/v1/Chassis/1"}]})");
    server.put("/redfish/v1/Chassis/1",
               R"({"ChassisType": "RackMount", "SerialNumber": "SECRET-1", "Oem": {"Name": "SECRET-2"},
                                            "Power": {"@odata.id": "/redfish/v1/Chassis/1/Power"}})");
    server.put("/redfish/v1/Chassis/1/Power", R"({"PowerControl": [{"PowerConsumedWatts": 1960}]})");
    root.put("password", RedfishServer::password);
    chmod((root / "password").c_str(), 0600);
    here.redfish = {server.url(), "sjoule", root / "password", server.certificate(), "", "", 5s};
    const Scratch bmc_folder;
    bmc_folder.put("watts", "0");
    bmc_folder.put("whole", "1950");
    const SimulatedBmc bmc{bmc_folder, {"PWR_SYSTEM:7:whole:10"}};
    here.ipmi = bmc.settings();
    here.use_bmc = here.list_gpu_pids = true;
    root.put("gpus/0", "uuid GPU-SECRET-3\nname NVIDIA H100\nminor 0\npower_mw 320000\n");
    root.put("gpus/0.pids", "0 7654321\n");
    const std::string card = "sys/class/drm/card1/device/";
    for (const auto& [file, text] : {std::pair{"vendor", "0x1002"},
                                     {"device", "0x74a1"},
                                     {"unique_id", "SECRET-4"},
                                     {"uevent", "PCI_SLOT_NAME=0000:0c:00.0"},
                                     {"hwmon/hwmon3/power1_input", "140000000"}})
        root.put(card + file, text);
    Capture capture{Settings{}};
    here.transcript = capture.transcript();
    // The simulated sensor has no value at first, so a search is repeated until it has.
    for (const MonoTime deadline = mono_now() + 30s;
         capture.transcript()->entries()["ipmi/sensor/PWR_SYSTEM"] != "1950" && mono_now() < deadline;)
        discover();
    check_meters(found(), true, &capture);
    const std::string json = capture.json(here.topology);
    hardware = {};

    const MeterWatts truth{{"ipmi", 1950}, {"redfish", 1960}, {"GPU-0", 320}, {"GPU-0000:0c:00.0", 140}};
    EXPECT_EQ(watts_in_capture(json), truth);
    expect_like(replay_capture(json), truth, 0.005);
    for (const char* secret : {"SECRET", RedfishServer::password, "simulated-secret", "127.0.0.1", "7654321"})
        EXPECT_FALSE(contains(json, secret)) << secret;
}

}  // namespace
}  // namespace sjoule::test
