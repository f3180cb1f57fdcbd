#pragma once

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/system/file.hpp"

namespace sjoule::spank {

// By its numbers, so that no file can pass for another. Empty for what is no GPU.
inline std::string gpu_device_name(dev_t device) {
    constexpr unsigned nvidia_major = 195;
    constexpr unsigned first_nvidia_control_minor = 254;
    constexpr unsigned drm_major = 226;
    constexpr unsigned first_render_minor = 128;
    const std::string number = std::to_string(minor(device));
    if (major(device) == nvidia_major && minor(device) < first_nvidia_control_minor) return "nvidia" + number;
    if (major(device) == drm_major) return (minor(device) < first_render_minor ? "card" : "renderD") + number;
    return {};
}

// The GPUs' device files that this process's cgroup denies to it. Neither version of cgroups lists them, but both
// answer access() with EPERM, and that call never reaches the driver.
inline std::string denied_gpu_devices() {
    const std::string sysroot = environment("SJOULE_SYSROOT").value_or("");
    std::string denied;
    for (const std::string& folder : {sysroot + "/dev/", sysroot + "/dev/dri/"}) {
        for (const std::string& file : list_folder(folder)) {
            if (!file.starts_with("nvidia") && !file.starts_with("card") && !file.starts_with("renderD")) continue;
            const std::string path = folder + file;
            struct stat status{};
            if (lstat(path.c_str(), &status) != 0 || !S_ISCHR(status.st_mode)) continue;
            const std::string name = gpu_device_name(status.st_rdev);
            if (name.empty() || access(path.c_str(), R_OK | W_OK) == 0 || errno != EPERM) continue;
            (denied += denied.empty() ? "" : ",") += name;
        }
    }
    return denied;
}

}  // namespace sjoule::spank
