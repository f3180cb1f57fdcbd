// simulate-hardware CONTROLS SYSROOT RANGE_JOULES
// Keeps a powercap tree and two GPUs under SYSROOT drawing the watts in CONTROLS/{cpu0,gpu0,gpu1}.watts.
// Once CONTROLS/rest.watts exists there are node meters too, Cray's and ACPI's, which read that much more than those
// three. CONTROLS/cray.frozen stops the first.
// Those watts are for full speed. The devices obey their settings, which are
// SYSROOT/gpus/nvidia{0,1}.{clock_mhz,limit_mw} and the usual files of cpufreq and RAPL.
// CONTROLS/{cpu0,gpu0,gpu1}.extra_celsius makes a device that much hotter. The CPU has a temperature only with it.
// SYSROOT/clocks/{cpu0,gpu0,gpu1} has each clock as a share of the highest.
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <stdexcept>
#include <thread>

#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "device_model.hpp"

namespace {

using namespace sjoule;

using simulated::idle_watts;

constexpr double gpu_limit_watts = 400;
constexpr double gpu_highest_mhz = 1410;
constexpr double package_limit_watts = 250;
constexpr double cpu_highest_khz = 3'000'000;
constexpr int cpufreq_policies = 2;

void put(const std::string& path, const std::string& text, mode_t mode = 0644) {
    const auto written = make_folders(parent_of(path), 0755).and_then([&] { return replace_file(path, text, mode); });
    if (!written) throw std::runtime_error{written.error().message};
}

struct Load {
    std::string control;
    double watts = idle_watts;
    Microjoules drawn{};
    Duration busy{};
    double clock = 0;
    double limit_watts = 0;

    [[nodiscard]] double drawn_watts() const { return clock > 0 ? simulated::watts_at(clock, watts) : watts; }

    // A limit at its default does not bind, so that a test can ask for any power.
    void obey(double ceiling, double limit, double default_limit, const std::string& clock_file) {
        limit_watts = limit;
        const double reached = limit < default_limit ? simulated::clock_within(ceiling, limit, watts) : ceiling;
        if (std::exchange(clock, reached) != reached) put(clock_file, fmt::format("{:.6f}\n", clock));
    }

    [[nodiscard]] std::string heat_control() const { return control.substr(0, control.rfind('.')) + ".extra_celsius"; }
    [[nodiscard]] double extra_celsius() const { return static_cast<double>(read_integer(heat_control()).value_or(0)); }
    [[nodiscard]] double celsius() const { return 30 + drawn_watts() / 10 + extra_celsius(); }

    [[nodiscard]] double busy_share() const {
        return std::clamp((watts - idle_watts) / (gpu_limit_watts - idle_watts), 0.0, 1.0);
    }

    // A file that is caught half written leaves the power as it was.
    void advance(Duration span) {
        drawn += energy_at(drawn_watts(), span);
        busy += std::chrono::round<Duration>(span * busy_share());
        const std::string text = read_file(control).value_or("");
        char* end = nullptr;
        const double wanted = std::strtod(text.c_str(), &end);
        if (end != text.c_str() && wanted >= 0) watts = wanted;
    }
};

// As NVIDIA's driver does, it takes the mean of each short period, and keeps only the last few seconds of those.
class UtilizationSamples {
public:
    // False if no period has ended.
    bool advance(MonoTime now, Duration busy) {
        const auto periods = (now - until_) / period;
        if (periods == 0) return false;
        percent_ = std::lround(100 * to_seconds(busy - busy_) / to_seconds(now - until_));
        const Duration stamp = std::chrono::duration_cast<Duration>(wall_now().time_since_epoch());
        for (auto left = periods; left-- > 0;)
            lines_.push_back(fmt::format("{} {}\n", (stamp - (now - until_) * left / periods).count(), percent_));
        while (lines_.size() > kept) lines_.pop_front();
        until_ = now;
        busy_ = busy;
        return true;
    }

    [[nodiscard]] long percent() const { return percent_; }
    [[nodiscard]] std::string text() const { return fmt::format("{}", fmt::join(lines_, "")); }

private:
    static constexpr Duration period = 200ms;
    static constexpr std::size_t kept = 70;

    MonoTime until_ = mono_now();
    Duration busy_{};
    long percent_ = 0;
    std::deque<std::string> lines_;
};

// NVML lists the GPUs in the reverse of their device files' order, as it does on some real nodes.
// A GPU's temperature is 30 degrees, plus one for each 10 W. Its clock is 200 MHz, plus 4 MHz for each watt,
// unless a setting holds it lower. Its application clocks are those of an A100, which boosts above its default.
// Each extra degree adds a milliwatt, since a power that stays the same as its GPU warms is taken to be frozen.
// NVML has no call for busy_us, which is there for tests to compare with.
void put_gpu(const std::string& sysroot, const std::string& node, int minor, const Load& load,
             UtilizationSamples& samples, MonoTime now) {
    const std::string path = fmt::format("{}/gpus/{}", sysroot, 1 - minor);
    if (samples.advance(now, load.busy)) put(path + ".samples", samples.text());
    double megahertz = 200 + 4 * load.watts;
    if (load.clock < 1) megahertz = std::min(megahertz, load.clock * gpu_highest_mhz);
    put(path,
        fmt::format("uuid GPU-simulated-{}-{}\nname Simulated\nminor {}\nbus {}\nlimit_mw {:.0f}\nmig 0\nenergy_mj {}\n"
                    "power_mw {:.0f}\nbusy_percent {}\nbusy_us {}\nmemory_bytes {:.0f}\ncelsius {:.0f}\nsm_mhz {:.0f}\n"
                    "max_mhz {:.0f}\ndefault_mhz 1095\nmemory_mhz 1215\nmin_limit_mw 100000\nmax_limit_mw {:.0f}\n",
                    node, minor, minor, 9 - minor, load.limit_watts * 1000, load.drawn.value / 1000,
                    load.drawn_watts() * 1000 + load.extra_celsius(), samples.percent(), load.busy.count(),
                    load.busy_share() * 0x1p35, load.celsius(), megahertz, gpu_highest_mhz, gpu_limit_watts * 1000));
}

void put_node_meters(const std::string& controls, const std::string& sysroot, const std::array<Load, 4>& loads) {
    Load node;
    node.watts = 0;
    for (const Load& load : loads) {
        node.watts += load.drawn_watts();
        node.drawn += load.drawn;
    }
    put(sysroot + "/sys/class/hwmon/hwmon3/device/power1_average", fmt::format("{:.0f}\n", node.watts * 1e6));
    put(sysroot + "/sys/class/hwmon/hwmon3/name", "power_meter\n");
    if (exists(controls + "/cray.frozen")) return;
    put(sysroot + "/sys/cray/pm_counters/energy", fmt::format("{} J\n", whole_joules(node.drawn)));
}

std::string policy_folder(const std::string& sysroot, int cpu) {
    return fmt::format("{}/sys/devices/system/cpu/cpufreq/policy{}", sysroot, cpu);
}

void put_if_changed(const std::string& path, const std::string& line) {
    if (read_line(path) != line) put(path, line + "\n");
}

// A GPU works only while a CUDA program has the driver open.
void put_gauges(const std::string& sysroot, const std::array<Load, 4>& loads) {
    const bool is_cuda_in_use = loads[1].busy_share() > 0 || loads[2].busy_share() > 0;
    put_if_changed(sysroot + "/sys/module/nvidia_uvm/refcnt", is_cuda_in_use ? "2" : "0");
    for (int cpu = 0; cpu < cpufreq_policies; ++cpu) {
        put_if_changed(policy_folder(sysroot, cpu) + "/scaling_cur_freq",
                       fmt::format("{:.0f}", loads[0].clock * cpu_highest_khz));
    }
    if (!exists(loads[0].heat_control())) return;
    put_if_changed(sysroot + "/sys/class/hwmon/hwmon1/name", "coretemp");
    put_if_changed(sysroot + "/sys/class/hwmon/hwmon1/temp1_input", fmt::format("{:.0f}", 1000 * loads[0].celsius()));
}

void put_settings(const std::string& sysroot, const std::string& zone) {
    for (const int minor : {0, 1}) {
        put(fmt::format("{}/gpus/nvidia{}.clock_mhz", sysroot, minor), "default\n");
        put(fmt::format("{}/gpus/nvidia{}.limit_mw", sysroot, minor), fmt::format("{:.0f}\n", gpu_limit_watts * 1000));
    }
    put(sysroot + "/sys/devices/system/cpu/online", fmt::format("0-{}\n", cpufreq_policies - 1));
    for (int cpu = 0; cpu < cpufreq_policies; ++cpu) {
        put(fmt::format("{}/sys/devices/system/cpu/cpu{}/topology/physical_package_id", sysroot, cpu), "0\n");
        const std::string policy = policy_folder(sysroot, cpu);
        put(policy + "/affected_cpus", fmt::format("{}\n", cpu));
        put(policy + "/scaling_driver", "intel_pstate\n");
        put(policy + "/scaling_min_freq", "800000\n");
        for (const char* file : {"/cpuinfo_max_freq", "/scaling_max_freq"}) {
            put(policy + file, fmt::format("{:.0f}\n", cpu_highest_khz));
        }
    }
    put(zone + "/enabled", "1\n");
    put(zone + "/constraint_0_name", "long_term\n");
    for (const char* file : {"/constraint_0_max_power_uw", "/constraint_0_power_limit_uw"}) {
        put(zone + file, fmt::format("{:.0f}\n", package_limit_watts * 1e6));
    }
}

double setting_in(const std::string& path, double otherwise) {
    const double value = std::strtod(read_line(path).c_str(), nullptr);
    return value > 0 ? value : otherwise;
}

// The socket's slowest policy sets its pace.
void obey_settings(const std::string& sysroot, const std::string& zone, std::array<Load, 4>& loads) {
    double khz = cpu_highest_khz;
    for (int cpu = 0; cpu < cpufreq_policies; ++cpu) {
        khz = std::min(khz, setting_in(policy_folder(sysroot, cpu) + "/scaling_max_freq", khz));
    }
    loads[0].obey(khz / cpu_highest_khz,
                  setting_in(zone + "/constraint_0_power_limit_uw", package_limit_watts * 1e6) / 1e6,
                  package_limit_watts, sysroot + "/clocks/cpu0");
    for (const std::size_t minor : {0U, 1U}) {
        const std::string gpu = fmt::format("{}/gpus/nvidia{}", sysroot, minor);
        loads.at(1 + minor).obey(setting_in(gpu + ".clock_mhz", gpu_highest_mhz) / gpu_highest_mhz,
                                 setting_in(gpu + ".limit_mw", gpu_limit_watts * 1000) / 1000, gpu_limit_watts,
                                 fmt::format("{}/clocks/gpu{}", sysroot, minor));
    }
}

[[noreturn]] void simulate(const std::string& controls, const std::string& sysroot, Microjoules range) {
    umask(0);
    const std::string node = controls.substr(controls.rfind('/') + 1);
    const std::string zone = sysroot + "/sys/class/powercap/intel-rapl:0";
    put(sysroot + "/proc/cpuinfo", "vendor_id\t: GenuineIntel\nmodel name\t: Simulated CPU\n");
    put(zone + "/name", "package-0\n");
    put(zone + "/max_energy_range_uj", fmt::format("{}\n", range.value));
    put_settings(sysroot, zone);
    std::array loads{Load{controls + "/cpu0.watts"}, Load{controls + "/gpu0.watts"}, Load{controls + "/gpu1.watts"},
                     Load{controls + "/rest.watts"}};
    for (std::size_t i = 0; i < 3; ++i) put(loads.at(i).control, fmt::format("{}\n", idle_watts), 0666);
    // So that even a short test crosses a wrap.
    loads[0].drawn = range - std::min(range, joules(1000));

    std::array<UtilizationSamples, 2> samples;
    const std::chrono::milliseconds tick{std::stoi(environment("SJOULE_SIMULATOR_TICK_MS").value_or("10"))};
    for (MonoTime last = mono_now();; std::this_thread::sleep_for(tick)) {
        const MonoTime now = mono_now();
        for (Load& load : loads) load.advance(now - last);
        last = now;
        obey_settings(sysroot, zone, loads);
        put(zone + "/energy_uj", fmt::format("{}\n", loads[0].drawn.value % range.value));
        put_gpu(sysroot, node, 0, loads[1], samples[0], now);
        put_gpu(sysroot, node, 1, loads[2], samples[1], now);
        put_gauges(sysroot, loads);
        if (exists(loads[3].control)) put_node_meters(controls, sysroot, loads);
        if (!exists(sysroot + "/ready")) put(sysroot + "/ready", "");
    }
}

}  // namespace

int main(int argc, char** argv) {
    return guarded_main([&] {
        if (argc != 4)
            return report_failure({"usage: simulate-hardware CONTROLS SYSROOT RANGE_JOULES"}, exit_wrong_call);
        simulate(argv[1], argv[2], joules(std::stoll(argv[3])));
    });
}
