#include "core/system/clock.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/energy_total.hpp"
#include "measure/sensors/redfish_search.hpp"

namespace sjoule {
namespace {

constexpr auto redfish_source = "Redfish";

class RedfishMeter final : public BmcMeter {
public:
    RedfishMeter(const RedfishSettings& settings, std::unique_ptr<redfish::Client> client, std::string chassis)
        : BmcMeter{describe_bmc_meter("redfish", redfish_source, settings.interval), settings.password_file},
          client_{std::move(client)},
          chassis_{std::move(chassis)} {}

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
        const auto found = redfish::find_power_page(*client_, chassis_);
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
    std::string chassis_;
    std::string path_;
    bool gives_watts_ = false;
    EnergyTotal total_;
};

}  // namespace

void discover_redfish(const DiscoveryContext& context, Discovery& found) {
    if (!context.use_bmc) return;
    const RedfishSettings& settings = context.redfish;
    const auto origin = redfish::origin_of(for_node(settings.url, context.node));
    if (settings.url.empty()) {
        found.absent.push_back({redfish_source, "redfish.url is not set", ""});
    } else if (!origin) {
        found.absent.push_back({redfish_source, "redfish.url is not a plain https address",
                                "Write it as https://HOST or https://HOST:PORT"});
    } else if (auto problem = login_problem(redfish_source, "redfish", settings.user, settings.password_file)) {
        found.absent.push_back(std::move(*problem));
    } else if (auto client = redfish::Client::create(*origin, settings)) {
        found.meters.push_back(
            std::make_shared<RedfishMeter>(settings, std::move(client), for_node(settings.chassis, context.node)));
    } else {
        found.absent.push_back({redfish_source, "cannot load libcurl.so.4", "Install libcurl"});
    }
}

}  // namespace sjoule
