// NVIDIA's application clocks. Locked clocks are newer, but NVML cannot read them, so a site's lock could not be
// restored. We never touch them.
#include "saving/controls/control.hpp"

namespace sjoule {
namespace {

constexpr unsigned graphics_clock = 0;              // NVML_CLOCK_GRAPHICS
constexpr unsigned memory_clock = 2;                // NVML_CLOCK_MEM
constexpr std::uint64_t held_by_clock_setting = 2;  // nvmlClocksThrottleReasonApplicationsClocksSetting

struct NvidiaClockApi {
    using Getter = nvml::Function<nvml::Device, unsigned, unsigned*>;
    void* library = nullptr;

    Getter get{library, "nvmlDeviceGetApplicationsClock"};
    Getter get_default{library, "nvmlDeviceGetDefaultApplicationsClock"};
    Getter get_highest{library, "nvmlDeviceGetMaxClockInfo"};
    nvml::Function<nvml::Device, unsigned, unsigned*, unsigned*> supported{library,
                                                                           "nvmlDeviceGetSupportedGraphicsClocks"};
    nvml::Function<nvml::Device, std::uint64_t*> throttle_reasons{library, "nvmlDeviceGetCurrentClocksThrottleReasons"};
    nvml::Function<nvml::Device, unsigned, unsigned> set{library, "nvmlDeviceSetApplicationsClocks"};
    nvml::Function<nvml::Device> reset{library, "nvmlDeviceResetApplicationsClocks"};
};

struct ApplicationClocks {
    NvidiaClockApi api;
    nvml::Device gpu = nullptr;
    unsigned graphics_mhz = 0;
    unsigned memory_mhz = 0;
    unsigned default_graphics_mhz = 0;
    unsigned default_memory_mhz = 0;

    // With its default clocks a GPU boosts above them. Once clocks are set it does not, until they are reset.
    [[nodiscard]] bool is_default(std::int64_t mhz) const {
        return mhz == default_graphics_mhz && memory_mhz == default_memory_mhz;
    }
};

Result<ApplicationClocks> application_clocks(DeviceAccess& access, const std::string& uuid) {
    const auto gpu = access.nvidia_gpu(uuid);
    if (!gpu) return fail(gpu.error());
    ApplicationClocks clocks{{gpu->library}, gpu->handle};
    for (const nvml::Status status : {clocks.api.get(clocks.gpu, graphics_clock, &clocks.graphics_mhz),
                                      clocks.api.get(clocks.gpu, memory_clock, &clocks.memory_mhz),
                                      clocks.api.get_default(clocks.gpu, graphics_clock, &clocks.default_graphics_mhz),
                                      clocks.api.get_default(clocks.gpu, memory_clock, &clocks.default_memory_mhz)}) {
        if (status != nvml::success) return fail(nvml_error("read the application clocks", uuid, status));
    }
    return clocks;
}

Result<Scale> nvidia_clock_scale(DeviceAccess& access, const std::string& uuid, std::int64_t original) {
    const auto clocks = application_clocks(access, uuid);
    if (!clocks) return fail(clocks.error());
    unsigned highest = 0;
    std::vector<unsigned> supported(1024);
    auto count = static_cast<unsigned>(supported.size());
    for (const nvml::Status status :
         {clocks->api.get_highest(clocks->gpu, graphics_clock, &highest),
          clocks->api.supported(clocks->gpu, clocks->memory_mhz, &count, supported.data())}) {
        if (status != nvml::success) return fail(nvml_error("list the supported clocks", uuid, status));
    }
    supported.resize(std::min<std::size_t>(count, supported.size()));
    std::ranges::sort(supported);

    Scale scale;
    scale.full = original;
    if (clocks->is_default(original)) scale.full = std::max<std::int64_t>(original, highest);
    // Clocks that were set to exactly the defaults read as the defaults, but do not boost. A reset would undo that.
    std::uint64_t reasons = 0;
    if (scale.full > original && clocks->graphics_mhz == original &&
        clocks->api.throttle_reasons(clocks->gpu, &reasons) == nvml::success &&
        (reasons & held_by_clock_setting) != 0) {
        return fail(uuid + " is held at a clock that NVML cannot read back, so sjoule could not restore it");
    }
    for (const unsigned mhz : supported) {
        if (mhz < scale.full && !clocks->is_default(mhz)) scale.steps.push_back(mhz);
    }
    return scale;
}

Result<std::int64_t> read_nvidia_clock(DeviceAccess& access, const std::string& uuid) {
    return application_clocks(access, uuid).map([](const auto& clocks) { return std::int64_t{clocks.graphics_mhz}; });
}

Result<> write_nvidia_clock(DeviceAccess& access, const std::string& uuid, std::int64_t mhz) {
    const auto clocks = application_clocks(access, uuid);
    if (!clocks) return fail(clocks.error());
    const nvml::Status status = clocks->is_default(mhz)
                                    ? clocks->api.reset(clocks->gpu)
                                    : clocks->api.set(clocks->gpu, clocks->memory_mhz, static_cast<unsigned>(mhz));
    if (status != nvml::success) return fail(nvml_error("set the application clocks", uuid, status));
    return {};
}

}  // namespace

constexpr Control nvidia_clock_control{.name = "nvidia-clock",
                                       .kind = ControlKind::gpu_clock,
                                       .unit = "MHz",
                                       .targets = board_as_target,
                                       .scale = nvidia_clock_scale,
                                       .read = read_nvidia_clock,
                                       .write = write_nvidia_clock};

}  // namespace sjoule
