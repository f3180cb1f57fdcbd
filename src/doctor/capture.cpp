#include "doctor/capture.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <sys/utsname.h>

#include <nlohmann/json.hpp>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/bmc.hpp"
#include "measure/sensors/cpu.hpp"
#include "measure/sensors/nvml_driver.hpp"

namespace sjoule {
namespace {

// An AMD card's unique_id is its serial number, and is not among them.
constexpr std::array captured_files{
    "sys/class/powercap/intel-rapl*/{name,energy_uj,max_energy_range_uj}",
    "sys/cray/pm_counters/{energy,cpu_energy,memory_energy,startup}",
    "sys/class/hwmon/*/{,device/}{name,power1_average,power1_average_interval,power1_oem_info}",
    "sys/class/drm/card*/device/{vendor,device,uevent,power/runtime_status,current_compute_partition,drm/renderD*/dev}",
    "sys/class/drm/card*/device/{gpu_metrics,gpu_busy_percent,mem_info_vram_used}",
    "sys/class/drm/card*/device/hwmon/*/"
    "{power1_average,power1_input,power1_cap,temp1_input,temp2_input,freq1_input,in1_input}"};

// Reading a GPU that sleeps would wake it.
bool would_wake_a_gpu(const std::string& path) {
    const auto device = path.rfind("/device/");
    return device != std::string::npos && !path.ends_with("/runtime_status") &&
           (path.find("/gpu_", device) != std::string::npos || path.find("/hwmon/", device) != std::string::npos) &&
           read_line(path.substr(0, device) + "/device/power/runtime_status") == "suspended";
}

// amdgpu's own hwmon folders are read under /sys/class/drm, and other drivers' are of no use.
bool is_of_another_hwmon_driver(std::string_view name, const std::string& sysroot) {
    constexpr std::string_view hwmon = "sys/class/hwmon/";
    if (!name.starts_with(hwmon)) return false;
    const std::string folder = fmt::format("{}/{}", sysroot, name.substr(0, name.find('/', hwmon.size())));
    return read_line(folder + "/name") != "power_meter" && read_line(folder + "/device/name") != "power_meter";
}

void add_kernel_files(const std::string& sysroot, Capture::Files& files) {
    for (const char* pattern : captured_files) {
        glob_t found{};
        const std::unique_ptr<glob_t, void (*)(glob_t*)> release{&found, globfree};
        glob(fmt::format("{}/{}", sysroot, pattern).c_str(), GLOB_BRACE, nullptr, &found);
        for (const std::string path : std::span{found.gl_pathv, found.gl_pathc}) {
            const std::string name = path.substr(sysroot.size() + 1);
            if (is_of_another_hwmon_driver(name, sysroot) || would_wake_a_gpu(path)) continue;
            const std::string content = read_file(path).value_or("");
            if (name.ends_with("gpu_metrics")) {
                const std::vector<unsigned char> bytes{content.begin(), content.end()};
                files[name + ".hex"] = fmt::format("{:02x}", fmt::join(bytes, ""));
            } else {
                files[name] = content;
            }
        }
    }
}

// A line for each call that succeeded.
std::string nvml_answers(const nvml::Api& api, nvml::Device device, const std::string& uuid, const std::string& model) {
    std::string text = fmt::format("uuid {}\nname {}\n", uuid, model);
    const auto add = [&](const char* key, nvml::Status status, const auto& value) {
        if (status == nvml::success) text += fmt::format("{} {}\n", key, value);
    };
    unsigned number = 0;
    unsigned pending = 0;
    std::uint64_t millijoules = 0;
    nvml::PciInfo pci{};
    nvml::Utilization rates{};
    nvml::MemoryV2 memory;
    nvml::SliceAttributes slice{};
    add("minor", api.minor_number(device, &number), number);
    add("bus", api.pci_info(device, &pci), pci.bus);
    add("limit_mw", api.limit_milliwatts(device, &number), number);
    add("mig", api.mig_mode(device, &number, &pending), number);
    add("slices", api.slice_attributes(device, &slice), slice.compute_instance_slices);
    add("energy_mj", api.energy_millijoules(device, &millijoules), millijoules);
    add("power_mw", api.power_milliwatts(device, &number), number);
    add("busy_percent", api.utilization(device, &rates), rates.gpu);
    add("memory_bytes", api.memory_v2(device, &memory), memory.used);
    add("celsius", api.celsius(device, nvml::die_sensor, &number), number);
    add("sm_mhz", api.megahertz(device, nvml::sm_clock, &number), number);
    return text;
}

void add_nvml_files(NvmlDriver& driver, Capture::Files& files) {
    const auto access = driver.access();
    if (!access) return;
    const nvml::Api& api = access->session->api();
    const auto add = [&](const GpuDevice& gpu, const std::string& number, const char* prefix) {
        if (nvml::Device device = nullptr; api.handle_by_uuid(gpu.uuid.c_str(), &device) == nvml::success)
            files["gpus/" + number] = nvml_answers(api, device, prefix + number, gpu.model);
    };
    for (const NvmlBoard& board : driver.inventory().boards) {
        add(board.whole, std::to_string(board.index), "GPU-");
        for (std::size_t slice = 0; slice < board.devices.size(); ++slice) {
            if (board.devices[slice].uuid != board.whole.uuid)
                add(board.devices[slice], fmt::format("{}.{}", board.index, slice), "MIG-");
        }
    }
}

// The name that a replay gives the meter, which has no UUID or serial number.
std::string anonymous_name(const MeterInfo& meter, const Discovery& found) {
    if (meter.part != Part::gpu) return meter.name;
    for (const NvmlBoard& board : found.nvml ? found.nvml->inventory().boards : std::vector<NvmlBoard>{}) {
        if (board.whole.uuid == meter.name) return fmt::format("GPU-{}", board.index);
    }
    return "GPU-" + std::ranges::find(found.gpus, meter.name, &GpuDevice::meter)->pci_address;
}

}  // namespace

Capture::Capture(Settings settings)
    : settings_{std::move(settings)}, sysroot_{environment("SJOULE_SYSROOT").value_or("")} {}

void Capture::add_round(const Discovery& found) {
    const auto read = [sysroot = sysroot_, nvml = found.nvml] {
        Files files;
        add_kernel_files(sysroot, files);
        if (nvml) add_nvml_files(*nvml, files);
        return files;
    };
    const MonoTime now = mono_now();
    if (auto files = read_(read, 20s)) rounds_.push_back({now, std::move(*files)});
}

void Capture::note_watts(const Discovery& found, const std::vector<Result<double>>& watts) {
    for (std::size_t index = 0; index < watts.size(); ++index) {
        const MeterInfo& meter = found.meters[index]->info();
        if (meter.modelled) continue;
        meters_.push_back({anonymous_name(meter, found), meter.source,
                           watts[index] ? std::optional{std::round(*watts[index])} : std::nullopt});
    }
}

std::string Capture::json(const Topology& topology) const {
    using Json = nlohmann::ordered_json;
    utsname system{};
    uname(&system);
    const CpuType cpu = parse_cpu_type(read_file(sysroot_ + "/proc/cpuinfo").value_or(""));
    Json root{{"capture", 1},
              {"kernel", static_cast<const char*>(system.release)},
              {"cpu", {{"name", cpu.name}, {"amd", cpu.amd}, {"cores_by_socket", topology.cores_by_socket}}},
              {"settings",
               {{"ipmi.sensor", settings_.ipmi.sensor},
                {"ipmi.ignore_inactive", settings_.ipmi.ignore_inactive},
                {"redfish.chassis", for_node(settings_.redfish.chassis, settings_.agent.node)}}},
              {"meters", Json::array()},
              {"bmc", transcript_->entries()},
              {"rounds", Json::array()}};
    for (const MeterRow& meter : meters_)
        root["meters"].push_back(
            {{"name", meter.name}, {"source", meter.source}, {"watts", meter.watts ? Json(*meter.watts) : Json{}}});
    for (const Round& round : rounds_)
        root["rounds"].push_back({{"seconds", to_seconds(round.at - rounds_.front().at)}, {"files", round.files}});
    return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sjoule
