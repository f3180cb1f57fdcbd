// simulated-work DEVICE UNITS UNIT_MS [--clock-share SHARE] [--marks]
// Does UNITS units of work on gpu0, gpu1 or cpu0 of the simulator in $SJOULE_SYSROOT, and uses almost no real CPU time.
// A unit takes UNIT_MS at full speed. SHARE of that time, all of it by default, grows as the device's clock falls.
// With --marks it sends `done N` to $SJOULE_MARKS after each unit.
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>
#include <span>
#include <thread>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"

namespace {

using namespace sjoule;

struct Work {
    std::string clock_file;
    int units = 0;
    double unit_seconds = 0;
    double clock_share = 1;
    bool marks = false;
};

std::optional<double> parse_share(const std::string& text) {
    char* end = nullptr;
    const double share = std::strtod(text.c_str(), &end);
    return !text.empty() && *end == '\0' && share >= 0 && share <= 1 ? std::optional{share} : std::nullopt;
}

std::optional<Work> parse_work(const std::vector<std::string>& arguments) {
    if (arguments.size() < 4) return std::nullopt;
    Work work{environment("SJOULE_SYSROOT").value_or("") + "/clocks/" + arguments[1],
              parse_integer<int>(arguments[2]).value_or(0), parse_integer<int>(arguments[3]).value_or(0) / 1000.0};
    for (std::size_t i = 4; i < arguments.size(); ++i) {
        if (arguments[i] == "--marks") {
            work.marks = true;
            continue;
        }
        if (arguments[i] != "--clock-share" || i + 1 == arguments.size()) return std::nullopt;
        const auto share = parse_share(arguments[++i]);
        if (!share) return std::nullopt;
        work.clock_share = *share;
    }
    return work.units > 0 && work.unit_seconds > 0 ? std::optional{work} : std::nullopt;
}

void send_done(const Descriptor& sender, int done) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    environment("SJOULE_MARKS").value_or("").copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
    const std::string text = fmt::format("{}.{} done {}", environment("SLURM_STEP_ID").value_or(""),
                                         environment("SLURM_PROCID").value_or(""), done);
    sendto(sender.get(), text.data(), text.size(), MSG_DONTWAIT, reinterpret_cast<sockaddr*>(&address), sizeof address);
}

// The work goes on while this process waits for a CPU, as a GPU's does. So a busy machine does not change the result.
int run_work(const Work& work) {
    constexpr double longest_sleep_seconds = 0.01;
    const Descriptor sender{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    const double total = work.units * work.unit_seconds;
    double progress = 0;  // In seconds at full speed.
    double seconds = 0;
    double lowest_clock = 1;
    int done = 0;
    for (MonoTime last = mono_now(); done < work.units;) {
        const double clock = parse_share(read_line(work.clock_file)).value_or(0);
        if (clock <= 0) return report_failure({work.clock_file + " has no clock. Is that a device of the simulator?"});
        lowest_clock = std::min(lowest_clock, clock);
        const double stretch = 1 - work.clock_share + work.clock_share / clock;
        const double to_next_unit = ((done + 1) * work.unit_seconds - progress) * stretch;
        std::this_thread::sleep_for(std::chrono::duration<double>{std::min(to_next_unit, longest_sleep_seconds)});
        const MonoTime now = mono_now();
        const double passed = to_seconds(now - std::exchange(last, now));
        seconds += std::min(passed, (total - progress) * stretch);
        progress += passed / stretch;
        const int reached = progress >= total ? work.units : static_cast<int>(progress / work.unit_seconds);
        if (std::exchange(done, reached) != reached && work.marks) send_done(sender, done);
    }
    fmt::print("seconds {:.3f}\nfull_speed_seconds {:.3f}\nslowdown {:.4f}\nlowest_clock {:.4f}\n", seconds, total,
               std::max(0.0, seconds / total - 1), lowest_clock);
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    return guarded_main([&] {
        const std::span given{argv, static_cast<std::size_t>(argc)};
        if (const auto work = parse_work({given.begin(), given.end()})) return run_work(*work);
        return report_failure({"usage: simulated-work gpu0|gpu1|cpu0 UNITS UNIT_MS [--clock-share SHARE] [--marks]"},
                              exit_wrong_call);
    });
}
