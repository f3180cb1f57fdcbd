#include "support/replayed_node.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "core/model/text.hpp"
#include "measure/ledger/odometer.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/redfish_documents.hpp"
#include "support/paths.hpp"
#include "support/redfish_server.hpp"
#include "support/simulated_bmc.hpp"

namespace sjoule::test {
namespace {

using Texts = std::map<std::string, std::string>;

void put_round(const Scratch& root, const nlohmann::json& round) {
    for (const auto& [name, content] : round.at("files").get<Texts>()) {
        if (!name.ends_with(".hex")) {
            root.put(name, content);
            continue;
        }
        std::string bytes;
        for (std::size_t at = 0; at < content.size(); at += 2)
            bytes += static_cast<char>(std::stoi(content.substr(at, 2), nullptr, 16));
        root.put(name.substr(0, name.size() - 4), bytes);
    }
}

void serve_redfish(const Texts& said, const Scratch& root, RedfishServer& server, DiscoveryContext& context) {
    for (const auto& [subject, text] : said) {
        if (!subject.starts_with('/')) continue;
        server.put(subject, text);
        context.redfish.url = server.url();
    }
    root.put("redfish-password", RedfishServer::password);
    chmod((root / "redfish-password").c_str(), 0600);
    root.put("sys/class/net/eth0/address", std::string{redfish::scrubbed_own_mac_address});
    context.redfish.user = "sjoule";
    context.redfish.password_file = root / "redfish-password";
    context.redfish.ca_file = server.certificate();
}

// The arguments of SimulatedBmc, with its files in `folder`. It is empty if the node had no IPMI.
std::optional<std::vector<std::string>> prepare_ipmi(const Texts& said, const Scratch& folder) {
    std::optional<std::vector<std::string>> sensors;
    folder.put("dcmi", "absent");
    for (const auto& [subject, text] : said) {
        if (!subject.starts_with("ipmi/")) continue;
        if (!sensors) sensors.emplace();
        if (subject == "ipmi/dcmi") {
            folder.put("watts", std::string{words(text).at(0)});
            folder.put("dcmi", std::string{words(text).at(1)});
            continue;
        }
        const std::string file = fmt::format("sensor-{}", sensors->size());
        folder.put(file, text);
        // A sensor has 254 steps, of 4 W at the least.
        sensors->push_back(fmt::format("{}:{}:{}:{}", subject.substr(subject.find('/', 5) + 1),
                                       subject.starts_with("ipmi/supply/") ? 10 : 7, file,
                                       std::max(4, std::stoi(text) / 250 + 1)));
    }
    return sensors;
}

Result<Reading> first_reading_of(Meter& meter) {
    auto reading = meter.read();
    // The simulated BMC's sensors have no value until it has first looked at their files.
    for (const MonoTime deadline = mono_now() + 3s; !reading && meter.info().name == "ipmi" && mono_now() < deadline;)
        reading = meter.read();
    return reading;
}

}  // namespace

MeterWatts replay_capture(const std::string& json) {
    const auto capture = nlohmann::json::parse(json);
    const auto said = capture.at("bmc").get<Texts>();
    const Scratch root;
    const Variable sysroot{"SJOULE_SYSROOT", root.path()};
    DiscoveryContext context;
    context.sysroot = root.path();
    context.nvml_library = build_path("simulated/libnvidia-ml.so.1");
    context.topology = {capture.at("cpu").at("cores_by_socket"), 1};
    context.cpu = {capture["cpu"].at("name"), capture["cpu"].at("amd")};
    context.use_bmc = true;
    RedfishServer server;
    serve_redfish(said, root, server, context);
    const Scratch bmc_folder;
    std::optional<SimulatedBmc> bmc;
    if (const auto sensors = prepare_ipmi(said, bmc_folder))
        context.ipmi = bmc.emplace(bmc_folder, *sensors).settings();
    context.ipmi.sensor = capture.at("settings").at("ipmi.sensor");
    context.ipmi.ignore_inactive = capture["settings"].at("ipmi.ignore_inactive");
    context.redfish.chassis = capture["settings"].at("redfish.chassis");

    const auto& rounds = capture.at("rounds");
    put_round(root, rounds.at(0));
    const Discovery found = discover_meters(context, [] { return std::optional{Duration{}}; });
    std::vector<Result<Reading>> firsts;
    firsts.reserve(found.meters.size());
    for (const auto& meter : found.meters) firsts.push_back(first_reading_of(*meter));
    put_round(root, rounds.at(1));
    const double seconds = rounds[1].at("seconds");
    MeterWatts watts;
    for (std::size_t index = 0; index < firsts.size(); ++index) {
        const MeterInfo& info = found.meters[index]->info();
        if (info.modelled) continue;
        auto& result = watts[info.name];
        auto& first = firsts[index];
        auto second = found.meters[index]->read();
        if (!first || !second) continue;
        second->at = first->at + std::chrono::round<Duration>(1s * seconds);
        Odometer odometer;
        odometer.advance(*first, info);
        if (const auto energy = odometer.advance(*second, info).energy; energy > Microjoules{})
            result = to_joules(*energy) / seconds;
    }
    return watts;
}

MeterWatts watts_in_capture(const std::string& json) {
    MeterWatts watts;
    const auto capture = nlohmann::json::parse(json);
    for (const auto& meter : capture.at("meters"))
        watts[meter.at("name")] =
            meter.at("watts").is_null() ? std::nullopt : std::optional{meter["watts"].get<double>()};
    return watts;
}

}  // namespace sjoule::test
