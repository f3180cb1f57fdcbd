#pragma once

#include "measure/sensors/nvml_api.hpp"
#include "saving/controls/node_controls.hpp"

namespace sjoule {

// What the controls need during one call. It opens NVML on first use, and closes it when it is destroyed.
class DeviceAccess {
public:
    explicit DeviceAccess(ControlPaths paths) : paths_{std::move(paths)} {}

    [[nodiscard]] const ControlPaths& paths() const { return paths_; }

    struct Gpu {
        void* library = nullptr;
        nvml::Device handle = nullptr;
    };
    Result<Gpu> nvidia_gpu(const std::string& uuid);
    // Whether the kernel is limiting any CPU's clock to cool it. It is looked up once, since a node has hundreds.
    bool is_cooling_cpus();

private:
    ControlPaths paths_;
    std::optional<Result<std::unique_ptr<nvml::Session>>> nvml_;
    std::optional<bool> is_cooling_cpus_;
};

// The values that a setting can be lowered to, in its control's unit.
struct Scale {
    std::int64_t full = 0;             // What level 1 stands for. Boost can make it higher than the original.
    std::vector<std::int64_t> steps;   // Ascending, and all under `full`.
    std::int64_t driver_rounding = 0;  // The driver may apply a step as this much less.

    [[nodiscard]] double level_of(std::int64_t step) const;
    // The lowest step that is at least that level. Empty if only the original is.
    [[nodiscard]] std::optional<std::int64_t> step_for(double level) const;
};

// A board or a socket.
struct ControlledDevice {
    std::string name;  // A GPU's UUID, or "socket 0".
    const GpuDevice* gpu = nullptr;
    std::size_t socket = 0;
};

// One kind of setting on one kind of hardware. A "target" names one such setting, and is a path or a GPU's UUID.
// `read` and `write` must work from the target alone, since another process may restore it from the journal.
struct Control {
    std::string_view name;  // It is written in journals.
    ControlKind kind = ControlKind::gpu_clock;
    std::string_view unit;  // For people.
    double per_unit = 1;
    Result<std::vector<std::string>> (*targets)(DeviceAccess&, const ControlledDevice&) = nullptr;
    Result<Scale> (*scale)(DeviceAccess&, const std::string& target, std::int64_t original) = nullptr;
    Result<std::int64_t> (*read)(DeviceAccess&, const std::string& target) = nullptr;
    Result<> (*write)(DeviceAccess&, const std::string& target, std::int64_t value) = nullptr;
    // For a target that is a file. A journal that names any other file is damaged.
    std::string_view file_name{};
    Duration longest_delay{};     // Until a written value can be read back.
    bool saved_by_slurm = false;  // Slurm may save our value, set its own, and put ours back later.
    bool may_be_hidden = false;   // Reading fails while a limit of the kernel hides the value, but writing works.

    [[nodiscard]] std::string format(std::int64_t value) const;
};

extern const Control nvidia_clock_control;
extern const Control nvidia_power_limit_control;
extern const Control amdgpu_power_cap_control;
extern const Control cpufreq_control;
extern const Control rapl_limit_control;

// Null if there is none.
const Control* control_named(std::string_view name);

// One value that a control can change.
struct DeviceSetting {
    const Control* control = nullptr;
    std::string device;
    std::string target;

    bool operator==(const DeviceSetting&) const = default;
};

// Every setting of that kind on those devices. It is never empty.
Result<std::vector<DeviceSetting>> list_settings(DeviceAccess& access, ControlKind kind, const HeldDevices& devices);

Result<> write_and_check(DeviceAccess& access, const DeviceSetting& setting, std::int64_t value);

// For the controls' own files.

// The multiples of `step` from `lowest` up to, but not including, `full`.
Scale even_scale(std::int64_t lowest, std::int64_t full, std::int64_t step);
// RAPL and amdgpu often report no lower end. Under this share of its rated power, a device may not hold the limit.
constexpr double lowest_share_of_rated_power = 0.4;
constexpr std::int64_t microwatts_per_watt = 1'000'000;

Result<std::vector<std::string>> board_as_target(DeviceAccess& access, const ControlledDevice& device);
Result<std::int64_t> read_sysfs_value(DeviceAccess& access, const std::string& path);
Result<> write_sysfs_value(DeviceAccess& access, const std::string& path, std::int64_t value);
// "cannot ACTION of GPU-1234: no permission", with a remedy where one is known.
Error nvml_error(const std::string& action, const std::string& uuid, nvml::Status status);

}  // namespace sjoule
