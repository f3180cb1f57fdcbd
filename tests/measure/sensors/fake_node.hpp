#pragma once

#include <fmt/core.h>

#include "measure/ledger/steady_node.hpp"
#include "measure/node/hardware.hpp"
#include "support/examples.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {

using Names = std::vector<std::string>;

// Files as the kernel and the stand-in NVML have them, read by the real meters into a ledger on the test's clock.
class FakeNode : public testing::Test {
protected:
    FakeNode() {
        here.sysroot = root.path();
        here.nvml_library = build_path("simulated/libnvidia-ml.so.1");
        here.topology = {{4, 4}, 1};
    }

    void zone(const std::string& folder, const std::string& name, const std::string& counter = "1000\n") {
        root.put("sys/class/powercap/" + folder + "/name", name + "\n");
        root.put("sys/class/powercap/" + folder + "/energy_uj", counter);
        root.put("sys/class/powercap/" + folder + "/max_energy_range_uj", "262143328850\n");
    }

    void gpu(int index, int minor, const std::string& readings, const std::string& name = "NVIDIA A100-SXM4-80GB") {
        root.put(fmt::format("gpus/{}", index),
                 fmt::format("uuid GPU-{0}\nname {3}\nminor {1}\nbus {0}\nlimit_mw 400000\n{2}", index, minor, readings,
                             name));
    }

    // Finds the meters and takes a first reading.
    void discover() {
        hardware = find_hardware(here, [] { return std::optional{Duration{}}; });
        ledger.emplace(hardware.meter_infos(), hardware.topology, at(now));
        pass({});
    }

    // Reads the files as they are now, that much later.
    NodeBalance pass(Duration span) {
        now += span;
        for (std::size_t index = 0; index < found().meters.size(); ++index) {
            auto reading = found().meters[index]->read();
            // The CPU's model runs on the real clock.
            const bool cpu_model = info(index).name == "cpu-model";
            if (reading && !cpu_model) {
                reading->at = at(now);
                ledger->meters().record(index, *reading);
            } else {
                ledger->meters().record_failure(index, at(now));
            }
        }
        return ledger->settle(at(now));
    }

    static std::optional<std::int64_t> joules_of(const NodeBalance& balance, Part part) {
        const auto energy = balance.by_part.at(index_of(part));
        return energy ? std::optional{whole_joules(*energy)} : std::nullopt;
    }

    [[nodiscard]] const Discovery& found() const { return hardware.found; }
    [[nodiscard]] const MeterInfo& info(std::size_t meter) const { return found().meters.at(meter)->info(); }
    [[nodiscard]] Result<Reading> read(std::size_t meter) const { return found().meters.at(meter)->read(); }

    [[nodiscard]] Names names() const {
        Names all;
        for (const MeterInfo& each : hardware.meter_infos()) all.push_back(each.name);
        return all;
    }

    Scratch root;
    Variable sysroot{"SJOULE_SYSROOT", root.path()};
    DiscoveryContext here;
    Hardware hardware;
    std::optional<Ledger> ledger;
    Duration now{};
};

}  // namespace sjoule::test
