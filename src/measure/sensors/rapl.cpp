#include <fmt/core.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/power_model.hpp"

namespace sjoule {
namespace {

class RaplZone final : public Meter {
public:
    RaplZone(MeterInfo info, std::string counter_path) : Meter{std::move(info)}, path_{std::move(counter_path)} {}

    Result<Reading> read() override {
        auto counter = read_integer(path_);
        // A failed read costs the whole span since the last one, so a passing failure gets another try.
        for (int retries = 2; !counter && retries > 0; --retries) {
            std::this_thread::sleep_for(1ms);
            counter = read_integer(path_);
        }
        if (!counter) return fail(counter.error());
        return Reading{mono_now(), Microjoules{*counter}, std::nullopt, {}};
    }

private:
    std::string path_;
};

struct Zone {
    std::string folder;
    std::string name;
    Part part = Part::cpu;
};

using ZonesByPackage = std::map<int, std::vector<Zone>>;

std::string zone_name(const std::string& folder) { return read_line(folder + "/name"); }

// "package-1" and "package-1-die-0" are both package 1. A folder's own suffix is only an order of registration.
std::optional<int> package_number(std::string_view name) {
    const auto fields = split(name, '-');
    if (fields.size() < 2 || fields[0] != "package") return std::nullopt;
    return parse_integer<int>(fields[1]);
}

// Left out: intel-rapl-mmio (the same package by another route), psys (contains the packages),
// and core and uncore (inside a package).
ZonesByPackage list_zones(const std::string& powercap, bool amd) {
    ZonesByPackage packages;
    const auto entries = list_folder(powercap);
    for (const auto& entry : entries) {
        if (!entry.starts_with("intel-rapl:") || split(entry, ':').size() != 2) continue;
        const std::string folder = powercap + entry;
        const std::string name = zone_name(folder);
        const auto package = package_number(name);
        // Older kernels show a whole AMD socket once for each of its dies.
        if (!package || (amd && packages.contains(*package))) continue;
        packages[*package].push_back({folder, name, Part::cpu});

        std::map<std::string, std::string> children;
        for (const auto& nested : list_folder(folder)) children[nested] = fmt::format("{}/{}", folder, nested);
        for (const auto& flat : entries) children[flat] = powercap + flat;
        for (const auto& [child, child_folder] : children) {
            if (!child.starts_with(entry + ":") || zone_name(child_folder) != "dram") continue;
            packages[*package].push_back({child_folder, name + "-dram", Part::dram});
        }
    }
    return packages;
}

Absence unreadable(const std::string& path, const Error& error) {
    const bool forbidden = exists(path) && access(path.c_str(), R_OK) != 0;
    return {"RAPL", error.message,
            forbidden ? "Linux lets only root read it. Run sjoule with sudo for a measured figure."
                      : "Look for intel_rapl in the kernel's log."};
}

MeterInfo describe_zone(const Zone& zone, const ZonesByPackage& packages, int package,
                        const DiscoveryContext& context) {
    double alike = 0;
    for (const Zone& other : packages.at(package)) alike += other.part == zone.part ? 1 : 0;
    const std::size_t sockets = context.topology.cores_by_socket.size();
    const bool is_dram = zone.part == Part::dram;
    MeterInfo info = (is_dram ? describe_dram_meter : describe_cpu_meter)(zone.name, "RAPL", 1 / alike, context);
    // Some boards have a DRAM zone and never count in it.
    info.unproven = is_dram;
    // A virtual machine's sockets need not be those that RAPL sees.
    if (packages.size() == sockets) {
        info.socket = static_cast<std::size_t>(std::distance(packages.begin(), packages.find(package)));
    }
    if (const auto range = read_integer(zone.folder + "/max_energy_range_uj"); range && *range > 0) {
        info.wraps_at = Microjoules{*range};
    }
    return info;
}

}  // namespace

void discover_rapl(const DiscoveryContext& context, Discovery& found) {
    const ZonesByPackage packages = list_zones(context.sysroot + "/sys/class/powercap/", context.cpu.amd);
    std::vector<std::shared_ptr<Meter>> meters;
    std::optional<Absence> complaint;
    bool any_package_reads = false;
    for (const auto& [package, zones] : packages) {
        for (const Zone& zone : zones) {
            const std::string path = zone.folder + "/energy_uj";
            meters.push_back(std::make_shared<RaplZone>(describe_zone(zone, packages, package, context), path));
            const auto reading = meters.back()->read();
            any_package_reads |= reading && zone.part == Part::cpu;
            if (!reading && !complaint) complaint = unreadable(path, reading.error());
        }
    }
    // A zone that fails while others work stays in, so that its absence shows as a gap.
    if (any_package_reads) {
        found.meters.insert(found.meters.end(), meters.begin(), meters.end());
    } else if (complaint) {
        found.absent.push_back(*complaint);
        found.model_notes.push_back(notes::rapl_unusable(complaint->reason, complaint->remedy));
    } else {
        found.absent.push_back({"RAPL", "/sys/class/powercap has no package", ""});
        found.model_notes.push_back(notes::no_rapl());
    }
}

}  // namespace sjoule
