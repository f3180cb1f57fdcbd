#include "measure/node/hardware.hpp"

#include <algorithm>
#include <set>

#include "core/model/ranges.hpp"
#include "core/system/bounded_call.hpp"
#include "measure/sensors/cgroup.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/traffic.hpp"

namespace sjoule {
namespace {

std::set<std::string> names_in(const Discovery& found) {
    std::set<std::string> names;
    for (const auto& meter : found.meters) {
        if (!meter->info().modelled) names.insert("meter " + meter->info().name);
    }
    for (const GpuDevice& gpu : found.gpus) names.insert(gpu.uuid);
    return names;
}

}  // namespace

std::vector<MeterInfo> Hardware::meter_infos() const { return to_vector(found.meters, &Meter::info); }

std::size_t Hardware::meter_of(const GpuDevice& gpu) const {
    const auto is_its = [&](const auto& meter) { return meter->info().name == gpu.meter; };
    return static_cast<std::size_t>(std::find_if(found.meters.begin(), found.meters.end(), is_its) -
                                    found.meters.begin());
}

bool Hardware::adds_to(const Hardware& other) const {
    return !std::ranges::includes(names_in(other.found), names_in(found));
}

Hardware find_hardware(const DiscoveryContext& context, const NodeCpuTime& cpu_time) {
    auto traffic = [sysroot = context.sysroot, last = std::vector<Traffic>{}, last_time = MonoTime::min(),
                    bounded = std::make_shared<BoundedCall<std::vector<Traffic>>>()](MonoTime now) mutable {
        // A node that has none of these is searched for them only now and then.
        if (now == last_time || (last.empty() && now < last_time + 10s)) return last;
        last_time = now;
        // Reading an InfiniBand counter asks the card's firmware, which can hang.
        last = (*bounded)([sysroot] { return read_traffic(sysroot); }, 1s).value_or(std::vector<Traffic>{});
        return last;
    };
    return {discover_meters(context, cpu_time), context.topology,   cpu_time,
            context.power.learning_window,      std::move(traffic), context.cpu.name};
}

Hardware find_node_hardware(const Settings& settings, std::shared_ptr<NvmlDriver> nvml,
                            std::shared_ptr<Transcript> transcript) {
    DiscoveryContext context = local_discovery_context(settings);
    context.nvml = std::move(nvml);
    context.transcript = std::move(transcript);
    context.use_bmc = true;
    context.list_gpu_pids = true;
    const auto mounts = read_cgroup_mounts();
    Hardware hardware = find_hardware(context, root_cgroup_cpu_time(mounts, machine_cpu_time("/proc/stat")));
    if (settings.agent.cores > 0) hardware.topology = with_core_count(hardware.topology, settings.agent.cores);
    return hardware;
}

}  // namespace sjoule
