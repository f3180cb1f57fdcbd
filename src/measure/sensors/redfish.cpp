#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/energy_total.hpp"
#include "measure/sensors/redfish_search.hpp"
#include "measure/sensors/transcript.hpp"

namespace sjoule {
namespace {

constexpr auto redfish_source = "Redfish";

class RedfishMeter final : public BmcMeter {
public:
    RedfishMeter(const RedfishSettings& settings, std::unique_ptr<redfish::Client> client, redfish::NodeMarks node)
        : BmcMeter{describe_bmc_meter("redfish", redfish_source, settings.interval), settings.password_file},
          client_{std::move(client)},
          node_{std::move(node)} {}

private:
    BmcResult<double> ask_watts(const std::string& password) override {
        client_->use_password(password);
        const auto values = read_values();
        if (values && !gives_watts_ && !values->watts && values->total_joules) return from_total(*values->total_joules);
        total_.interrupt();
        if (!values) return tl::unexpected{values.error()};
        if (!values->watts) return redfish::no_watts(*client_, *values);
        gives_watts_ = true;
        return *values->watts;
    }

    BmcResult<redfish::PowerValues> read_values() {
        if (!path_.empty()) {
            const auto page = redfish::read_power_page(*client_, path_);
            if (!page) return tl::unexpected{page.error()};
            if (*page) return (*page)->values;
        }
        // New firmware may have moved the page.
        path_.clear();
        gives_watts_ = false;
        const auto found = redfish::find_power_page(*client_, node_);
        if (!found) return tl::unexpected{found.error()};
        path_ = found->path;
        return found->values;
    }

    BmcResult<double> from_total(double total_joules) {
        const auto watts = total_.watts(mono_now(), total_joules);
        if (!watts) return passing_fault("the energy total of " + client_->subject() + " " + watts.error().message);
        return *watts;
    }

    std::unique_ptr<redfish::Client> client_;
    redfish::NodeMarks node_;
    std::string path_;
    bool gives_watts_ = false;
    EnergyTotal total_;
};

std::set<std::string> own_mac_addresses(const std::string& sysroot) {
    std::set<std::string> addresses;
    const std::string folder = sysroot + "/sys/class/net/";
    for (const std::string& name : list_folder(folder))
        addresses.insert(lower_case(read_line(folder + name + "/address")));
    addresses.erase("");
    addresses.erase("00:00:00:00:00:00");
    return addresses;
}

// libcurl gives one error for a pin that it cannot read and for a key that has changed.
std::string fault_in_pin(const std::string& pin) {
    constexpr std::string_view hash_mark = "sha256//";
    constexpr std::size_t hash_in_base64 = 44;
    if (pin.empty()) return "";
    if (pin.starts_with(hash_mark))
        return pin.size() < hash_mark.size() + hash_in_base64 ? "the hash in redfish.pinned_key is too short" : "";
    const auto text = read_file(pin);
    if (!text) return "redfish.pinned_key: " + text.error().message;
    return text->find("BEGIN PUBLIC KEY") == std::string::npos
               ? "redfish.pinned_key: " + pin + " holds no public key in PEM form"
               : "";
}

}  // namespace

void discover_redfish(const DiscoveryContext& context, Discovery& found) {
    if (!context.use_bmc) return;
    RedfishSettings settings = context.redfish;
    settings.pinned_key = for_node(settings.pinned_key, context.node);
    const auto origin = redfish::origin_of(for_node(settings.url, context.node));
    if (settings.url.empty()) {
        found.absent.push_back({redfish_source, "redfish.url is not set", ""});
    } else if (!origin) {
        found.absent.push_back({redfish_source, "redfish.url is not a plain https address",
                                "Write it as https://HOST or https://HOST:PORT"});
    } else if (auto problem = login_problem(redfish_source, "redfish", settings.user, settings.password_file)) {
        found.absent.push_back(std::move(*problem));
    } else if (const std::string fault = fault_in_pin(settings.pinned_key); !fault.empty()) {
        found.absent.push_back(
            {redfish_source, fault, "Fetch the BMC's key as meters.md in sjoule's documentation says"});
    } else if (auto client = redfish::Client::create(*origin, settings)) {
        redfish::NodeMarks node{for_node(settings.chassis, context.node), own_mac_addresses(context.sysroot)};
        if (context.transcript) {
            client->on_page = [transcript = context.transcript, own = node.mac_addresses](const redfish::Page& page) {
                transcript->note(page.path, redfish::scrubbed(page.json, own));
            };
        }
        found.meters.push_back(std::make_shared<RedfishMeter>(settings, std::move(client), std::move(node)));
    } else {
        found.absent.push_back(
            {redfish_source, "cannot load libcurl.so.4, or it cannot verify the BMC", "Install a libcurl with TLS"});
    }
}

}  // namespace sjoule
