// simulate-hardware CONTROLS SYSROOT RANGE_JOULES
// Keeps a powercap tree and two GPUs under SYSROOT drawing the watts in CONTROLS/{cpu0,gpu0,gpu1}.watts.
// Once CONTROLS/rest.watts exists there are node meters too, Cray's and ACPI's, which read that much more than those
// three. CONTROLS/cray.frozen stops the first.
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

namespace {

using namespace sjoule;

constexpr double idle_watts = 50;
constexpr double gpu_limit_watts = 400;

void put(const std::string& path, const std::string& text, mode_t mode = 0644) {
    const auto written = make_folders(parent_of(path), 0755).and_then([&] { return replace_file(path, text, mode); });
    if (!written) throw std::runtime_error{written.error().message};
}

struct Load {
    std::string control;
    double watts = idle_watts;
    Microjoules drawn{};
    Duration busy{};

    [[nodiscard]] double busy_share() const {
        return std::clamp((watts - idle_watts) / (gpu_limit_watts - idle_watts), 0.0, 1.0);
    }

    // A file that is caught half written leaves the power as it was.
    void advance(Duration span) {
        drawn += energy_at(watts, span);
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
// A GPU's temperature is 30 degrees, plus one for each 10 W. Its clock is 200 MHz, plus 4 MHz for each watt.
// NVML has no call for busy_us, which is there for tests to compare with.
void put_gpu(const std::string& sysroot, const std::string& node, int minor, const Load& load,
             UtilizationSamples& samples, MonoTime now) {
    const std::string path = fmt::format("{}/gpus/{}", sysroot, 1 - minor);
    if (samples.advance(now, load.busy)) put(path + ".samples", samples.text());
    put(path, fmt::format(
                  "uuid GPU-simulated-{}-{}\nname Simulated\nminor {}\nbus {}\nlimit_mw {:.0f}\nmig 0\nenergy_mj {}\n"
                  "power_mw {:.0f}\nbusy_percent {}\nbusy_us {}\nmemory_bytes {:.0f}\ncelsius {:.0f}\nsm_mhz {:.0f}\n",
                  node, minor, minor, 9 - minor, gpu_limit_watts * 1000, load.drawn.value / 1000, load.watts * 1000,
                  samples.percent(), load.busy.count(), load.busy_share() * 0x1p35, 30 + load.watts / 10,
                  200 + 4 * load.watts));
}

void put_node_meters(const std::string& controls, const std::string& sysroot, const std::array<Load, 4>& loads) {
    Load node;
    node.watts = 0;
    for (const Load& load : loads) {
        node.watts += load.watts;
        node.drawn += load.drawn;
    }
    put(sysroot + "/sys/class/hwmon/hwmon3/device/power1_average", fmt::format("{:.0f}\n", node.watts * 1e6));
    put(sysroot + "/sys/class/hwmon/hwmon3/name", "power_meter\n");
    if (exists(controls + "/cray.frozen")) return;
    put(sysroot + "/sys/cray/pm_counters/energy", fmt::format("{} J\n", whole_joules(node.drawn)));
}

[[noreturn]] void simulate(const std::string& controls, const std::string& sysroot, Microjoules range) {
    umask(0);
    const std::string node = controls.substr(controls.rfind('/') + 1);
    const std::string zone = sysroot + "/sys/class/powercap/intel-rapl:0";
    put(sysroot + "/proc/cpuinfo", "vendor_id\t: GenuineIntel\nmodel name\t: Simulated CPU\n");
    put(zone + "/name", "package-0\n");
    put(zone + "/max_energy_range_uj", fmt::format("{}\n", range.value));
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
        put(zone + "/energy_uj", fmt::format("{}\n", loads[0].drawn.value % range.value));
        put_gpu(sysroot, node, 0, loads[1], samples[0], now);
        put_gpu(sysroot, node, 1, loads[2], samples[1], now);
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
