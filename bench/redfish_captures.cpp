// What sjoule reads, with no setting, from each Redfish capture that is named. A capture is a folder in the layout of
// DMTF's mockup creator. docs/supported.md names the public ones.
#include <fmt/core.h>
#include <sys/stat.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/redfish_documents.hpp"
#include "support/redfish_server.hpp"

namespace sjoule::bench {
namespace {

Result<std::string> page_in(const std::string& capture, const std::string& path) {
    constexpr std::string_view top = "/redfish/v1";
    const bool has_top = exists(capture + std::string{top});
    return read_file(capture + path.substr(has_top ? 0 : top.size()) + "/index.json");
}

std::string read_capture(const std::string& capture) {
    test::RedfishServer server;
    server.serve_others([&](const std::string& path) {
        const auto page = page_in(capture, path);
        return test::RedfishServer::Reply{page ? 200U : 404U, page.value_or("{}"), ""};
    });
    const test::Scratch node;
    node.put("password", test::RedfishServer::password);
    chmod((node / "password").c_str(), 0600);
    // Where one BMC serves several nodes, we play the first.
    const auto port = page_in(capture, "/redfish/v1/Systems/Node0/EthernetInterfaces/ManagementEthernet");
    node.put("sys/class/net/eth0/address", redfish::parse_mac_address(port.value_or("")).value_or(""));
    DiscoveryContext context;
    context.sysroot = node.path();
    context.use_bmc = true;
    context.redfish.url = server.url();
    context.redfish.user = "sjoule";
    context.redfish.password_file = node / "password";
    context.redfish.ca_file = server.certificate();
    Discovery found;
    discover_redfish(context, found);
    const auto reading = found.meters.at(0)->read();
    return reading ? fmt::format("{:.0f} W", reading->watts.value_or(0)) : reading.error().message;
}

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        for (int i = 1; i < argc; ++i) fmt::print("{}: {}\n", argv[i], sjoule::bench::read_capture(argv[i]));
        return argc > 1 ? 0 : sjoule::report_failure({"name the folders of the captures."}, sjoule::exit_wrong_call);
    });
}
