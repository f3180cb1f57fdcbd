#include "saving/controls/control.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <map>
#include <set>
#include <thread>

#include "core/model/text.hpp"
#include "core/system/file.hpp"

namespace sjoule {
namespace {

constexpr std::array all_controls{&nvidia_clock_control, &nvidia_power_limit_control, &amdgpu_power_cap_control,
                                  &cpufreq_control, &rapl_limit_control};

constexpr const char* missing_rights_remedy =
    ". The service may change settings only with the systemd drop-in saving.conf, which docs/saving-controls.md "
    "describes";

bool is_amd_gpu(const GpuDevice& gpu) {
    return std::ranges::any_of(gpu.files, [](const std::string& file) { return file.starts_with("card"); });
}

Result<const Control*> control_for(ControlKind kind, const ControlledDevice& device) {
    if (kind == ControlKind::cpu_clock) return &cpufreq_control;
    if (kind == ControlKind::package_power_limit) return &rapl_limit_control;
    if (!is_amd_gpu(*device.gpu)) return is_clock(kind) ? &nvidia_clock_control : &nvidia_power_limit_control;
    if (!is_clock(kind)) return &amdgpu_power_cap_control;
    return fail(device.name + " is an AMD GPU, and sjoule can lower only its power limit, not its clock");
}

Result<std::vector<ControlledDevice>> whole_boards(const std::vector<GpuDevice>& gpus) {
    std::map<std::string, std::map<std::string, const GpuDevice*>> parts_by_board;
    for (const GpuDevice& gpu : gpus) parts_by_board[gpu.meter.empty() ? gpu.uuid : gpu.meter][gpu.uuid] = &gpu;
    std::vector<ControlledDevice> boards;
    boards.reserve(parts_by_board.size());
    for (const auto& [board, parts] : parts_by_board) {
        double share = 0;
        for (const auto& [uuid, gpu] : parts) share += gpu->share;
        if (share < 0.999) return fail("the job holds only a part of " + board + ", whose settings are for all parts");
        boards.push_back({board, parts.contains(board) ? parts.at(board) : parts.begin()->second});
    }
    return boards;
}

Result<std::vector<ControlledDevice>> controlled_devices(ControlKind kind, const HeldDevices& devices) {
    if (is_for_gpus(kind)) return whole_boards(devices.gpus);
    std::vector<ControlledDevice> sockets;
    sockets.reserve(devices.sockets.size());
    for (const std::size_t socket : std::set(devices.sockets.begin(), devices.sockets.end())) {
        sockets.push_back({fmt::format("socket {}", socket), nullptr, socket});
    }
    return sockets;
}

}  // namespace

Result<DeviceAccess::Gpu> DeviceAccess::nvidia_gpu(const std::string& uuid) {
    if (!nvml_) nvml_ = nvml::Session::open(paths_.nvml_library);
    if (!*nvml_) return fail("cannot open " + uuid + ", since NVML did not start: " + nvml_->error().message);
    const nvml::Session* session = nvml_->value().get();
    if (session == nullptr) return fail("cannot open " + uuid + ", since " + paths_.nvml_library + " is not installed");
    Gpu gpu{session->api().library};
    const nvml::Status status = session->api().handle_by_uuid(uuid.c_str(), &gpu.handle);
    if (status != nvml::success) return fail("cannot open " + uuid + ": " + nvml::describe(status));
    return gpu;
}

double Scale::level_of(std::int64_t step) const {
    return static_cast<double>(step - driver_rounding) / static_cast<double>(full);
}

std::optional<std::int64_t> Scale::step_for(double level) const {
    const auto step = std::ranges::find_if(steps, [&](std::int64_t value) { return level_of(value) >= level; });
    return step != steps.end() ? std::optional{*step} : std::nullopt;
}

std::string Control::format(std::int64_t value) const {
    return fmt::format("{:g} {}", static_cast<double>(value) / per_unit, unit);
}

const Control* control_named(std::string_view name) {
    const auto* const found = std::ranges::find(all_controls, name, &Control::name);
    return found != all_controls.end() ? *found : nullptr;
}

Result<std::vector<DeviceSetting>> list_settings(DeviceAccess& access, ControlKind kind, const HeldDevices& devices) {
    const auto controlled = controlled_devices(kind, devices);
    if (!controlled) return fail(controlled.error());
    std::vector<DeviceSetting> settings;
    for (const ControlledDevice& device : *controlled) {
        const auto control = control_for(kind, device);
        if (!control) return fail(control.error());
        const auto targets = (*control)->targets(access, device);
        if (!targets) return fail(targets.error());
        for (const std::string& target : *targets) settings.push_back({*control, device.name, target});
    }
    if (settings.empty())
        return fail(is_for_gpus(kind) ? "the job holds no whole GPU" : "the job holds no whole socket");
    return settings;
}

bool DeviceAccess::is_cooling_cpus() {
    if (is_cooling_cpus_) return *is_cooling_cpus_;
    const std::string folder = paths().sysroot + "/sys/class/thermal/";
    return is_cooling_cpus_.emplace(std::ranges::any_of(list_folder(folder), [&](const std::string& device) {
        return read_line(folder + device + "/type") == "Processor" &&
               read_integer(folder + device + "/cur_state").value_or(0) > 0;
    }));
}

Result<> write_and_check(DeviceAccess& access, const DeviceSetting& setting, std::int64_t value) {
    const Control& control = *setting.control;
    if (auto written = control.write(access, setting.target, value); !written) return written;
    for (const MonoTime deadline = mono_now() + control.longest_delay;; std::this_thread::sleep_for(1ms)) {
        const bool last_try = mono_now() >= deadline;
        const auto present = control.read(access, setting.target);
        if (!present) return fail(present.error());
        if (*present == value) return {};
        if (!last_try) continue;
        return fail(fmt::format("{} was set to {}, but its driver reports {}", setting.device, control.format(value),
                                control.format(*present)));
    }
}

Scale even_scale(std::int64_t lowest, std::int64_t full, std::int64_t step) {
    // A broken driver's numbers must not fill the memory.
    constexpr std::size_t most_steps = 10'000;
    Scale scale;
    scale.full = full;
    const std::int64_t bottom = std::max(lowest, step);
    for (std::int64_t value = (full - 1) / step * step; value >= bottom; value -= step) {
        if (scale.steps.size() == most_steps) break;
        scale.steps.push_back(value);
    }
    std::ranges::reverse(scale.steps);
    return scale;
}

Result<std::vector<std::string>> board_as_target(DeviceAccess& /*access*/, const ControlledDevice& device) {
    return std::vector{device.name};
}

Result<std::int64_t> read_sysfs_value(DeviceAccess& /*access*/, const std::string& path) {
    const auto text = read_file(path);
    if (!text) return fail(text.error());
    const auto value = parse_integer<std::int64_t>(std::string_view{*text}.substr(0, text->find('\n')));
    if (!value) return fail(path + " does not hold a whole number");
    return *value;
}

// As in sysfs, a plain file in a simulated tree is never seen empty: it is cut after the write, not before it.
Result<> write_sysfs_value(DeviceAccess& /*access*/, const std::string& path, std::int64_t value) {
    const std::string text = fmt::format("{}\n", value);
    const Descriptor file{open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC)};
    if (!file || !write_all(file.get(), text)) {
        const bool read_only = errno == EROFS;
        const Error error = system_error("cannot write " + path, errno);
        return fail(error.message + (read_only ? missing_rights_remedy : ""));
    }
    [[maybe_unused]] const int ignored_by_sysfs = ftruncate(file.get(), static_cast<off_t>(text.size()));
    return {};
}

Error nvml_error(const std::string& action, const std::string& uuid, nvml::Status status) {
    constexpr nvml::Status no_permission = 4;
    constexpr nvml::Status deprecated = 26;
    const bool removed = status == deprecated || status == nvml::function_not_found;
    return {fmt::format("cannot {} of {}: {}{}", action, uuid,
                        removed ? "this driver does not have that call" : nvml::describe(status),
                        status == no_permission ? missing_rights_remedy : "")};
}

}  // namespace sjoule
