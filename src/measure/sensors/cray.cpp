#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/power_model.hpp"

namespace sjoule {
namespace {

std::string counters_folder(const DiscoveryContext& context) { return context.sysroot + "/sys/cray/pm_counters/"; }

// "1360621494 J 1734094386309238 us", or on an XC without the time.
Result<Microjoules> read_joules(const std::string& path) {
    return read_file(path).and_then([&](const std::string& text) -> Result<Microjoules> {
        const auto fields = words(trim(text));
        const auto count =
            fields.size() >= 2 && fields[1] == "J" ? parse_integer<std::int64_t>(fields[0]) : std::nullopt;
        if (!count || *count < 0 || *count > INT64_MAX / microjoules_per_joule) return fail(path + " holds no joules");
        return joules(*count);
    });
}

class CrayCounter final : public Meter {
public:
    CrayCounter(MeterInfo info, const std::string& folder, const std::string& file)
        : Meter{std::move(info)}, counter_{folder + file}, startup_{folder + "startup"} {}

    Result<Reading> read() override {
        return read_joules(counter_).map([&](Microjoules counter) {
            Reading reading;
            reading.at = mono_now();
            reading.counter = counter;
            reading.counter_epoch = read_integer(startup_).value_or(0);
            return reading;
        });
    }

private:
    std::string counter_;
    std::string startup_;
};

}  // namespace

void discover_cray_node(const DiscoveryContext& context, Discovery& found) {
    const std::string folder = counters_folder(context);
    if (!exists(folder + "energy")) {
        found.absent.push_back({"Cray", "there is no /sys/cray/pm_counters/energy", ""});
        return;
    }
    found.meters.push_back(
        std::make_shared<CrayCounter>(describe_meter("cray-node", "Cray", Part::rest), folder, "energy"));
}

void discover_cray_parts(const DiscoveryContext& context, Discovery& found) {
    const std::string folder = counters_folder(context);
    const auto counts = [&](const char* file) { return read_joules(folder + file).value_or(Microjoules{}).value > 0; };
    const auto sockets = static_cast<double>(context.topology.cores_by_socket.size());
    // A Grace socket, a GH200 module and an MI300A each include their memory.
    const bool memory_is_metered =
        found.gpus_include_cpu || std::any_of(found.meters.begin(), found.meters.end(), [](const auto& meter) {
            const MeterInfo& info = meter->info();
            return info.part == Part::dram || (info.part == Part::cpu && info.source != "RAPL");
        });
    if (!found.has_meter_of(Part::cpu) && !found.gpus_include_cpu && counts("cpu_energy")) {
        found.meters.push_back(std::make_shared<CrayCounter>(describe_cpu_meter("cray-cpu", "Cray", sockets, context),
                                                             folder, "cpu_energy"));
    }
    if (!memory_is_metered && counts("memory_energy")) {
        found.meters.push_back(std::make_shared<CrayCounter>(
            describe_dram_meter("cray-memory", "Cray", sockets, context), folder, "memory_energy"));
    }
}

}  // namespace sjoule
