#include "measure/sensors/discover.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <thread>

#include "core/model/meter_kind.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/power_model.hpp"

namespace sjoule {
namespace {

// A call into a failing driver may never return, so it gets a thread, and no second one while that lasts.
template <void (*discover)(const DiscoveryContext&, Discovery&)>
void with_timeout(const DiscoveryContext& context, Discovery& found) {
    static std::atomic<bool> stuck = false;
    if (!stuck.exchange(true)) {
        std::packaged_task<Discovery()> search{[context, found]() mutable {
            discover(context, found);
            stuck = false;
            return std::move(found);
        }};
        auto result = search.get_future();
        std::thread thread{std::move(search)};
        if (result.wait_for(context.driver_timeout) == std::future_status::ready) {
            thread.join();
            found = result.get();
            return;
        }
        thread.detach();
    }
    found.gpu_fault = "the GPUs' driver does not answer";
    found.absent.push_back({"GPUs", found.gpu_fault, "Look in the kernel's log. The node may need a restart."});
}

// The best first: a counter misses nothing between readings, and ACPI repeats its last value when it fails.
constexpr std::array node_sources{discover_cray_node, discover_ipmi, discover_redfish, discover_acpi_node};
// Each may look at what those before it found.
constexpr std::array part_sources{discover_rapl, with_timeout<discover_nvml>, with_timeout<discover_amdgpu>,
                                  discover_grace, discover_cray_parts};

// The first meter of the node, and of each module, holds those within it. Any further one stands in for it.
void nest(Discovery& found) {
    std::optional<std::size_t> node;
    std::map<std::optional<std::size_t>, std::size_t> module_by_socket;
    for (std::size_t index = 0; index < found.meters.size(); ++index) {
        const MeterInfo& info = found.meters[index]->info();
        if (info.part == Part::rest && !node) node = index;
        if (info.is_module) module_by_socket.try_emplace(info.socket, index);
    }
    for (std::size_t index = 0; index < found.meters.size(); ++index) {
        MeterInfo& info = found.meters[index]->edit_info();
        const auto module = module_by_socket.find(info.socket);
        const bool in_module = module != module_by_socket.end() && module->second != index;
        const auto outer = in_module ? module->second : node;
        if (outer == index) continue;
        const bool same_thing = info.part == Part::rest || (info.is_module && in_module);
        (same_thing ? info.stands_in_for : info.parent) = outer;
    }
}

// Memory is a large part of idle power. The steps are wide, since like nodes do not report the very same size.
std::string memory_class(const DiscoveryContext& context) {
    const auto kib = keyed_integer(read_file(context.sysroot + "/proc/meminfo").value_or(""), "MemTotal");
    if (kib.value_or(0) <= 0) return "";
    return fmt::format("{}{}", memory_class_label, std::lround(2 * std::log2(static_cast<double>(kib.value_or(1)))));
}

void complete_baselines(const DiscoveryContext& context, Discovery& found) {
    const std::string processors =
        fmt::format("{} ({} cores)", context.cpu.name, fmt::join(context.topology.cores_by_socket, "+"));
    const std::string memory = memory_class(context);
    std::string gpus;
    for (const auto& meter : found.meters) {
        const MeterInfo& info = meter->info();
        if (info.part != Part::gpu) continue;
        gpus += ", " + info.kind;
        if (!info.parent) continue;
        MeterInfo& outer = found.meters[*info.parent]->edit_info();
        if (outer.is_module) assume_idle_watts(outer, outer.idle_watts + info.idle_watts, false);
    }
    for (const auto& meter : found.meters) {
        MeterInfo& info = meter->edit_info();
        if (info.part == Part::rest) {
            info.kind = fmt::format("node with {}{}{}", processors, gpus, memory);
            const auto configured = context.power.node_idle_watts;
            assume_idle_watts(info, configured.value_or(0), configured.has_value());
        } else if (info.part != Part::gpu) {
            info.kind = fmt::format("{} of {}{}", info.name, processors, info.part == Part::dram ? memory : "");
        }
    }
}

}  // namespace

DiscoveryContext local_discovery_context(const Settings& settings) {
    DiscoveryContext context;
    context.sysroot = environment("SJOULE_SYSROOT").value_or("");
    context.topology = read_topology("/sys/devices/system/cpu");
    context.cpu = parse_cpu_type(read_file(context.sysroot + "/proc/cpuinfo").value_or(""));
    context.power = settings.power;
    context.read_sm_activity = settings.sampling.sm_activity;
    context.node = settings.agent.node;
    context.ipmi = settings.ipmi;
    context.redfish = settings.redfish;
    return context;
}

Discovery discover_meters(const DiscoveryContext& context, const NodeCpuTime& cpu_time) {
    Discovery found;
    if (context.use_node_meters) {
        for (const auto discover : node_sources) discover(context, found);
    }
    for (const auto discover : part_sources) discover(context, found);
    model_unmetered_cpu(context, cpu_time, found);
    nest(found);
    complete_baselines(context, found);
    return found;
}

}  // namespace sjoule
