// The least that sampling a node can cost: each second it reads the files, asks NVML, and does nothing with the
// answers. Usage: bare-reads SECONDS AGENT_PID RAPL_FILE FILE... Prints its own CPU time and the agent's during those
// seconds, in nanoseconds.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <thread>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "measure/sensors/nvml_api.hpp"

namespace sjoule {
namespace {

// Unlike /proc/PID/task, it has the threads that have ended too.
std::int64_t cpu_nanoseconds(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

struct BareNode {
    const nvml::Api& api;
    std::string rapl_path;
    std::vector<Descriptor> files{};
    std::vector<nvml::Device> gpus{};
    std::array<char, 16384> text{};
    std::array<nvml::Sample, 512> samples{};
    std::array<nvml::Process, 512> processes{};

    bool read(const Descriptor& file) { return pread(file.get(), text.data(), text.size(), 0) > 0; }

    bool ask(nvml::Device gpu) {
        nvml::Utilization rates{};
        nvml::MemoryV2 memory;
        std::uint64_t millijoules = 0;
        unsigned value = 0;
        int type = 0;
        auto sample_count = static_cast<unsigned>(samples.size());
        auto process_count = static_cast<unsigned>(processes.size());
        const std::array statuses{api.utilization(gpu, &rates),
                                  api.samples(gpu, nvml::utilization_samples, 0, &type, &sample_count, samples.data()),
                                  api.memory_v2(gpu, &memory),
                                  api.celsius(gpu, nvml::die_sensor, &value),
                                  api.megahertz(gpu, nvml::sm_clock, &value),
                                  api.processes(gpu, &process_count, processes.data()),
                                  api.power_milliwatts(gpu, &value),
                                  api.energy_millijoules(gpu, &millijoules)};
        return std::ranges::all_of(statuses, [](nvml::Status status) { return status == nvml::success; });
    }

    // The simulator replaces RAPL's file, so that one cannot be kept open.
    bool sample() {
        return read(open_to_read(rapl_path)) && std::ranges::all_of(files, [&](auto& file) { return read(file); }) &&
               std::ranges::all_of(gpus, [&](nvml::Device gpu) { return ask(gpu); });
    }
};

Result<> run(int seconds, int agent_pid, const std::vector<std::string>& paths) {
    const auto session = nvml::Session::open("libnvidia-ml.so.1");
    if (!session || !*session) return fail("NVML did not start. Use tools/cluster --simulate.");
    BareNode node{(*session)->api(), paths.front()};
    for (const std::string& path : paths | std::views::drop(1)) node.files.push_back(open_to_read(path));
    unsigned count = 0;
    node.api.count(&count);
    for (unsigned index = 0; index < count; ++index) node.api.handle(index, &node.gpus.emplace_back());
    clockid_t agent{};
    if (clock_getcpuclockid(agent_pid, &agent) != 0) return fail("the agent is not running");
    if (count == 0 || !node.sample()) return fail("a file or a GPU cannot be read");

    // The agent samples on the whole second. Half a second apart, neither warms the processor's caches for the other.
    auto due = std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now() - 500ms) + 500ms;
    std::this_thread::sleep_until(due);
    const std::int64_t own_before = cpu_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    const std::int64_t agent_before = cpu_nanoseconds(agent);
    for (int second = 0; second < seconds; ++second) {
        std::this_thread::sleep_until(due += 1s);
        if (!node.sample()) return fail("a file or a GPU can no longer be read");
    }
    fmt::print("{} {}\n", cpu_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - own_before,
               cpu_nanoseconds(agent) - agent_before);
    return {};
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        const auto seconds = sjoule::parse_integer<int>(argc > 3 ? argv[1] : "");
        const auto agent = sjoule::parse_integer<int>(argc > 3 ? argv[2] : "");
        if (!seconds || !agent) return sjoule::report_failure({"give the seconds, the agent's pid and the files"}, 2);
        const auto done = sjoule::run(*seconds, *agent, {argv + 3, argv + argc});
        return done ? 0 : sjoule::report_failure(done.error());
    });
}
