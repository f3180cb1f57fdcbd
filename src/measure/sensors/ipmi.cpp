#include <unistd.h>

#include "core/system/file.hpp"
#include "measure/sensors/bmc.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/ipmi_meter.hpp"

namespace sjoule {
namespace {

constexpr auto ipmi_source = "IPMI";

tl::unexpected<Absence> absent(std::string reason, std::string remedy) {
    return tl::unexpected{Absence{ipmi_source, std::move(reason), std::move(remedy)}};
}

bool is_configured(const IpmiSettings& settings) {
    return !settings.host.empty() || !settings.sensor.empty() || settings.ignore_inactive;
}

tl::expected<IpmiTarget, Absence> find_target(const DiscoveryContext& context) {
    IpmiTarget target{context.ipmi, "", context.ipmi_timeout, context.ipmi_clock, context.transcript};
    IpmiSettings& settings = target.settings;
    if (!settings.enabled) return absent("ipmi.enabled is false", "");
    if (!settings.host.empty()) {
        settings.host = for_node(settings.host, context.node);
        if (auto problem = login_problem(ipmi_source, "ipmi", settings.user, settings.password_file)) {
            return tl::unexpected{std::move(*problem)};
        }
        return target;
    }
    settings.password_file.clear();
    for (const char* name : {"/dev/ipmi0", "/dev/ipmi/0", "/dev/ipmidev/0"}) {
        target.device = context.sysroot + name;
        if (!exists(target.device)) continue;
        if (access(target.device.c_str(), R_OK | W_OK) == 0) return target;
        return absent(system_error("cannot open " + target.device).message, "Run as root");
    }
    return absent("this node has no /dev/ipmi0, and ipmi.host is not set",
                  is_configured(settings) ? "Load the kernel modules ipmi_si and ipmi_devintf, or set ipmi.host" : "");
}

tl::expected<std::shared_ptr<Meter>, Absence> make_meter([[maybe_unused]] const DiscoveryContext& context,
                                                         [[maybe_unused]] const IpmiTarget& target) {
#ifdef SJOULE_WITH_FREEIPMI
    MeterInfo info = describe_bmc_meter("ipmi", ipmi_source, target.settings.interval);
    info.unproven = !is_configured(target.settings);
    if (auto meter = make_ipmi_meter(std::move(info), target, context.freeipmi_library)) return meter;
    return absent("cannot load " + context.freeipmi_library, "Install FreeIPMI's library, or set ipmi.enabled = false");
#else
    return absent("sjoule was built without FreeIPMI",
                  "Build it again with FreeIPMI's headers installed, or set ipmi.enabled = false");
#endif
}

}  // namespace

void discover_ipmi(const DiscoveryContext& context, Discovery& found) {
    if (!context.use_bmc) return;
    const auto meter =
        find_target(context).and_then([&](const IpmiTarget& target) { return make_meter(context, target); });
    if (meter) {
        found.meters.push_back(*meter);
    } else {
        found.absent.push_back(meter.error());
    }
}

}  // namespace sjoule
