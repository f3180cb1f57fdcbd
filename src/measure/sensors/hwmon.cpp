#include <fmt/core.h>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/power_model.hpp"

namespace sjoule {
namespace {

constexpr Duration longest_acpi_mean = 10s;

class AcpiMeter final : public Meter {
public:
    AcpiMeter(MeterInfo info, std::string path) : Meter{std::move(info)}, path_{std::move(path)} {}

    Result<Reading> read() override {
        constexpr std::int64_t unknown_microwatts = 4'294'967'295'000;
        const auto microwatts = read_integer(path_);
        if (!microwatts) return fail(microwatts.error());
        if (*microwatts == unknown_microwatts) return fail("the firmware behind " + path_ + " does not know the power");
        return Reading{.at = mono_now(), .counter = {}, .watts = static_cast<double>(*microwatts) / 1e6, .gpus = {}};
    }

private:
    std::string path_;
};

struct PowerFile {
    std::string path;
    std::string rail;  // Empty unless its label names a socket.
    std::optional<std::size_t> socket;
    Duration averaged_over{};
};

// Grace has labels such as "CPU Power Socket 0", and Vera "CPU Rail Input Power in uW socket 0". Others under the same
// driver, such as "CPU Rail Output Power" and "Total CPU Energy", are no rail that we count.
std::string rail_named(std::vector<std::string_view> label) {
    std::erase_if(label, [](auto word) { return word == "rail" || word == "input" || word == "in" || word == "uw"; });
    if (label.size() != 4 || label[1] != "power") return "other";
    if (label[0] == "total") return "grace";
    return label[0] == "soc" ? "sysio" : std::string{label[0]};
}

PowerFile describe_power_file(const std::string& folder) {
    PowerFile file{folder + "/power1_average", "", std::nullopt,
                   1ms * read_integer(folder + "/power1_average_interval").value_or(0)};
    const std::string label = lower_case(read_line(folder + "/power1_oem_info"));
    const auto parts = words(label);
    if (parts.size() < 3 || parts[parts.size() - 2] != "socket") return file;
    file.rail = rail_named(parts);
    file.socket = parse_integer<std::size_t>(parts.back());
    return file;
}

// The files are in the hwmon folder on new kernels, and in its device's on older ones.
std::vector<PowerFile> list_power_files(const DiscoveryContext& context) {
    std::vector<PowerFile> files;
    const std::string hwmon = context.sysroot + "/sys/class/hwmon/";
    for (const auto& name : list_folder(hwmon)) {
        const std::string own = hwmon + name;
        const std::string device = own + "/device";
        if (read_line(own + "/name") != "power_meter" && read_line(device + "/name") != "power_meter") continue;
        const std::string folder = exists(own + "/power1_average") ? own : device;
        if (exists(folder + "/power1_average")) files.push_back(describe_power_file(folder));
    }
    return files;
}

void add_rail(MeterInfo info, const PowerFile& file, Discovery& found) {
    info.socket = file.socket;
    info.can_block = true;
    info.poll_every = 1s;
    found.meters.push_back(std::make_shared<AcpiMeter>(std::move(info), file.path));
}

void add_socket(const std::map<std::string, PowerFile>& rails, std::size_t socket, const DiscoveryContext& context,
                Discovery& found) {
    // The module's meter is of use only if the GPU in it can be taken out.
    const bool gpu_is_metered = std::any_of(found.meters.begin(), found.meters.end(), [&](const auto& meter) {
        const MeterInfo& info = meter->info();
        return info.part == Part::gpu && info.socket == socket && !info.modelled;
    });
    if (rails.contains("module") && gpu_is_metered) {
        add_rail(describe_module_meter("Grace", socket, context), rails.at("module"), found);
    }
    std::vector<std::pair<std::string, double>> chosen{{"grace", 1}};
    if (!rails.contains("grace")) chosen = {{"cpu", 1}, {"sysio", 0}};
    for (const auto& [rail, sockets] : chosen) {
        if (!rails.contains(rail)) continue;
        add_rail(describe_cpu_meter(fmt::format("{}-{}", rail, socket), "Grace", sockets, context), rails.at(rail),
                 found);
    }
}

}  // namespace

void discover_acpi_node(const DiscoveryContext& context, Discovery& found) {
    auto files = list_power_files(context);
    std::erase_if(files, [](const PowerFile& file) { return !file.rail.empty(); });
    if (files.size() != 1) {
        found.absent.push_back({"ACPI",
                                files.empty() ? "/sys/class/hwmon has no power_meter for the node"
                                              : "there are several power meters, and none says that it is the node's",
                                ""});
        return;
    }
    if (const Duration period = files.front().averaged_over; period > longest_acpi_mean) {
        found.absent.push_back(
            {"ACPI",
             fmt::format("its meter gives the mean of the last {} s, which would charge a job for the work before it, "
                         "so it is not used",
                         period / 1s),
             ""});
        return;
    }
    MeterInfo info = describe_meter("acpi", "ACPI", Part::rest);
    // The firmware often asks the BMC.
    info.can_block = true;
    info.poll_every = 2s;
    info.unproven = true;
    found.meters.push_back(std::make_shared<AcpiMeter>(info, files.front().path));
}

void discover_grace(const DiscoveryContext& context, Discovery& found) {
    std::map<std::size_t, std::map<std::string, PowerFile>> rails_by_socket;
    for (const PowerFile& file : list_power_files(context)) {
        if (file.socket) rails_by_socket[*file.socket][file.rail] = file;
    }
    const std::size_t sockets = context.topology.cores_by_socket.size();
    const bool has_rapl = std::any_of(found.meters.begin(), found.meters.end(),
                                      [](const auto& meter) { return meter->info().source == "RAPL"; });
    if (rails_by_socket.empty() || has_rapl) {
        found.absent.push_back({"Grace", "this is no NVIDIA Grace, or its power meters are not in hwmon", ""});
    } else if (rails_by_socket.size() != sockets || rails_by_socket.rbegin()->first != sockets - 1) {
        found.absent.push_back(
            {"Grace",
             fmt::format("hwmon has meters for {} sockets, and the node has {}", rails_by_socket.size(), sockets),
             "Boot with acpi_power_meter.force_cap_on=y, or update the firmware."});
    } else {
        for (const auto& [socket, rails] : rails_by_socket) add_socket(rails, socket, context, found);
    }
}

}  // namespace sjoule
