#include "measure/sensors/power_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/model/notes.hpp"
#include "core/system/clock.hpp"

namespace sjoule {
namespace {

struct WattsByName {
    std::string_view name_contains;
    double watts;
};

// Rated power over cores, rounded, for a typical part of each family. The first match serves.
constexpr std::array cpu_peak_watts_per_core{
    WattsByName{"EPYC", 4}, WattsByName{"Threadripper", 6}, WattsByName{"Xeon(R) CPU E5", 9}, WattsByName{"Xeon", 7},
    WattsByName{"XEON", 7}, WattsByName{"Ryzen", 8},        WattsByName{"Core(TM)", 8}};
constexpr double unknown_cpu_peak_watts_per_core = 6;
constexpr double cpu_idle_fraction = 0.3;
constexpr double dram_idle_watts_per_socket = 8;

double peak_watts_per_core(const std::string& cpu_name) {
    for (const WattsByName& row : cpu_peak_watts_per_core) {
        if (cpu_name.find(row.name_contains) != std::string::npos) return row.watts;
    }
    return unknown_cpu_peak_watts_per_core;
}

class ModelledCpu final : public Meter {
public:
    ModelledCpu(MeterInfo info, PowerRange range, int cores, NodeCpuTime cpu_time)
        : Meter{std::move(info)}, range_{range}, cores_{cores}, cpu_time_{std::move(cpu_time)} {}

    Result<Reading> read() override {
        const MonoTime now = mono_now();
        const auto cpu_time = cpu_time_();
        if (!cpu_time) return fail("cannot read the node's CPU time, so its power cannot be estimated");
        if (last_at_) {
            // Hardware threads can count more time than the cores have. The kernel's tick needs slack.
            const Duration span = now - *last_at_;
            const Duration busy = std::clamp((*cpu_time - last_cpu_time_) / cores_, Duration{}, span + 10ms);
            counter_ += energy_at(range_.idle_watts, span) + energy_at(range_.peak_watts - range_.idle_watts, busy);
        }
        last_at_ = now;
        last_cpu_time_ = *cpu_time;
        return Reading{now, counter_, std::nullopt, {}};
    }

    void resume_counter(const Reading& earlier, std::optional<Duration> node_cpu_time) override {
        counter_ = earlier.counter.value_or(Microjoules{});
        if (node_cpu_time) last_at_ = earlier.at;
        last_cpu_time_ = node_cpu_time.value_or(Duration{});
    }

private:
    PowerRange range_;
    int cores_;
    NodeCpuTime cpu_time_;
    std::optional<MonoTime> last_at_;
    Duration last_cpu_time_{};
    Microjoules counter_;
};

// For all of the node's sockets together.
PowerRange cpu_power_range(const DiscoveryContext& context) {
    const auto sockets = static_cast<double>(context.topology.cores_by_socket.size());
    const double per_core = peak_watts_per_core(context.cpu.name);
    const PowerSettings& power = context.power;
    const double peak = power.cpu_peak_watts.value_or(per_core * context.topology.cores() / sockets);
    const PowerRange socket =
        power_range_from(power.cpu_idle_watts, power.cpu_peak_watts, {peak * cpu_idle_fraction, peak});
    return {socket.idle_watts * sockets, socket.peak_watts * sockets};
}

}  // namespace

PowerRange gpu_power_range(const GpuDevice& gpu, const PowerSettings& power) {
    return power_range_from(power.gpu_idle_watts, power.gpu_peak_watts, typical_gpu_power(gpu.model, gpu.limit_watts));
}

void assume_idle_watts(MeterInfo& meter, double watts, bool configured) {
    meter.idle_watts = watts;
    meter.idle_origin = configured ? BaselineOrigin::configured : BaselineOrigin::assumed;
}

MeterInfo describe_gpu_meter(const GpuDevice& gpu, std::string source, PowerRange range, const PowerSettings& power) {
    MeterInfo info = describe_meter(gpu.meter, std::move(source), Part::gpu);
    info.can_block = true;
    info.kind = gpu.model;
    assume_idle_watts(info, range.idle_watts, power.gpu_idle_watts.has_value());
    return info;
}

MeterInfo describe_cpu_meter(std::string name, std::string source, double sockets, const DiscoveryContext& context) {
    MeterInfo info = describe_meter(std::move(name), std::move(source), Part::cpu);
    const double share = sockets / static_cast<double>(context.topology.cores_by_socket.size());
    assume_idle_watts(info, cpu_power_range(context).idle_watts * share, context.power.cpu_idle_watts.has_value());
    return info;
}

MeterInfo describe_dram_meter(std::string name, std::string source, double sockets, const DiscoveryContext& context) {
    MeterInfo info = describe_meter(std::move(name), std::move(source), Part::dram);
    const auto configured = context.power.dram_idle_watts;
    assume_idle_watts(info, configured.value_or(dram_idle_watts_per_socket) * sockets, configured.has_value());
    return info;
}

MeterInfo describe_module_meter(std::string source, std::size_t socket, const DiscoveryContext& context) {
    const std::string name = fmt::format("module-{}-{}", socket, source);
    MeterInfo info = describe_cpu_meter(name, std::move(source), 1, context);
    info.socket = socket;
    info.is_module = true;
    info.can_block = true;
    // Should a driver's counter cover the GPU alone after all, the CPU must not seem to run on nothing.
    info.least_own_watts = 10;
    return info;
}

void model_unmetered_cpu(const DiscoveryContext& context, NodeCpuTime cpu_time, Discovery& found) {
    if (found.has_meter_of(Part::cpu) || found.gpus_include_cpu) return;
    const PowerRange range = cpu_power_range(context);
    const int cores = context.topology.cores();
    MeterInfo info = describe_meter("cpu-model", "model", Part::cpu);
    info.idle_watts = range.idle_watts;
    info.modelled = true;
    found.meters.push_back(std::make_shared<ModelledCpu>(info, range, cores, std::move(cpu_time)));
    found.model_notes.push_back(notes::cpu_estimated(range.idle_watts / cores, range.peak_watts / cores,
                                                     context.cpu.name.empty() ? "CPU type unknown" : context.cpu.name));
}

}  // namespace sjoule
