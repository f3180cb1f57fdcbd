#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

#include "core/system/file.hpp"
#include "saving/controls/journal_path.hpp"
#include "saving/controls/node_controls.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {

template <class T>
std::string failure_of(const Result<T>& result) {
    return result ? "" : result.error().message;
}

template <class T>
testing::AssertionResult fails_with(const Result<T>& result, const std::string& words) {
    if (!result && result.error().message.find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << (result ? "it succeeded" : result.error().message);
}

// Two NVIDIA GPUs, an AMD GPU, and two sockets whose packages are 0 and 2. Socket 0 has CPUs 0 and 2, and socket 1 has
// CPUs 1 and 3. The tests read the settings from the files, and never through the controls.
class ControlledNode : public testing::Test {
protected:
    static constexpr const char* amd_cap = "sys/class/drm/card1/device/hwmon/hwmon4/power1_cap";

    ControlledNode() {
        for (const int index : {0, 1}) {
            nvidia(index);
            root.put(gpu_clock(index), "default\n");
            root.put(gpu_limit(index), "400000\n");
        }
        amd_die(1, "0x74a1");
        root.put("sys/devices/system/cpu/online", "0-3\n");
        for (int cpu = 0; cpu < 4; ++cpu) {
            root.put(fmt::format("sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu),
                     cpu % 2 == 0 ? "0\n" : "2\n");
            root.put(policy(cpu, "affected_cpus"), fmt::format("{}\n", cpu));
            root.put(policy(cpu, "scaling_driver"), "intel_pstate\n");
            root.put(policy(cpu, "scaling_min_freq"), "800000\n");
            root.put(policy(cpu, "cpuinfo_max_freq"), "3500000\n");
            root.put(policy(cpu), "3500000\n");
        }
        // The kernel numbers zones in the order in which they were registered.
        rapl_zone(0, "package-2");
        rapl_zone(1, "package-0");
    }

    static std::string gpu_clock(int index) { return fmt::format("gpus/nvidia{}.clock_mhz", index); }
    static std::string gpu_limit(int index) { return fmt::format("gpus/nvidia{}.limit_mw", index); }
    static std::string policy(int cpu, const std::string& file = "scaling_max_freq") {
        return fmt::format("sys/devices/system/cpu/cpufreq/policy{}/{}", cpu, file);
    }
    static std::string zone(int index, const std::string& file = "constraint_0_power_limit_uw") {
        return fmt::format("sys/class/powercap/intel-rapl:{}/{}", index, file);
    }

    void nvidia(int index, const std::string& more = "") const {
        root.put(fmt::format("gpus/{}", index),
                 fmt::format("uuid GPU-{0}\n{1}minor {0}\nmax_mhz 1410\ndefault_mhz 1095\nmemory_mhz 1215\n"
                             "min_limit_mw 100000\nmax_limit_mw 400000\n",
                             index, more));
    }

    void amd_die(int card, const std::string& product) const {
        const std::string device = fmt::format("sys/class/drm/card{}/device/", card);
        root.put(device + "device", product + "\n");
        root.put(device + "uevent", fmt::format("DRIVER=amdgpu\nPCI_SLOT_NAME=0000:c{}:00.0\n", card));
        for (const char* file : {"power1_cap", "power1_cap_max", "power1_cap_default"}) {
            root.put(device + "hwmon/hwmon4/" + file, "750000000\n");
        }
        root.put(device + "hwmon/hwmon4/power1_cap_min", "0\n");
    }

    void rapl_zone(int index, const std::string& name) const {
        root.put(zone(index, "name"), name + "\n");
        root.put(zone(index, "enabled"), "1\n");
        root.put(zone(index, "constraint_0_name"), "long_term\n");
        root.put(zone(index, "constraint_0_max_power_uw"), "205000000\n");
        root.put(zone(index), "205000000\n");
    }

    static GpuDevice nvidia_gpu(int index) {
        const std::string uuid = fmt::format("GPU-{}", index);
        return {uuid, "Simulated", uuid, 1, {fmt::format("nvidia{}", index)}, "", 400};
    }
    static GpuDevice amd_gpu(int card, double share = 1) {
        return {fmt::format("GPU-amd{}", card),
                "Simulated",
                "GPU-amd1",
                share,
                {"renderD128", fmt::format("card{}", card)},
                fmt::format("0000:c{}:00.0", card),
                750};
    }

    [[nodiscard]] std::string value(const std::string& file) const {
        const std::string text = read_line(root / file);
        return text.substr(0, text.find('\n'));
    }
    [[nodiscard]] std::map<std::string, std::string> all_values() const {
        std::map<std::string, std::string> values;
        for (const std::string& file : {gpu_clock(0), gpu_clock(1), gpu_limit(0), gpu_limit(1), std::string{amd_cap},
                                        policy(0), policy(1), policy(2), policy(3), zone(0), zone(1)}) {
            values[file] = value(file);
        }
        return values;
    }
    [[nodiscard]] bool has_journal(RawJobId job) const { return exists(journal_path(root / "run", job)); }

    Scratch root{Scratch::in_memory()};
    Variable sysroot{"SJOULE_SYSROOT", root.path()};
    NodeControls controls{{root.path(), build_path("simulated/libnvidia-ml.so.1"), root / "run"}};
    HeldDevices first{{nvidia_gpu(0)}, {0}};
    HeldDevices second{{nvidia_gpu(1)}, {1}};
    HeldDevices both{{nvidia_gpu(0), nvidia_gpu(1)}, {0, 1}};
    HeldDevices amd{{amd_gpu(1)}, {}};
};

}  // namespace sjoule::test
