#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/model/meter.hpp"
#include "core/model/note.hpp"
#include "core/model/result.hpp"
#include "core/system/clock.hpp"
#include "settings/settings.hpp"

namespace sjoule {

class NvmlDriver;
class Transcript;

class Meter {
public:
    explicit Meter(MeterInfo info) : info_{std::move(info)} {}
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;
    virtual ~Meter() = default;

    [[nodiscard]] const MeterInfo& info() const { return info_; }
    // For discovery, which knows where a meter belongs only when all have been found.
    MeterInfo& edit_info() { return info_; }
    [[nodiscard]] virtual Result<Reading> read() = 0;
    // It cannot be read while NVML is closed.
    [[nodiscard]] virtual bool needs_nvml() const { return false; }
    // A GPU whose driver keeps no history of its utilisation must be polled between readings, on the same thread.
    [[nodiscard]] virtual bool needs_activity_polls() const { return false; }
    virtual void poll_activity() {}
    // Before its first reading, after a restart. A meter that keeps its own counter must go on from the earlier one.
    virtual void resume_counter(const Reading& /*earlier*/, std::optional<Duration> /*node_cpu_time*/) {}

private:
    MeterInfo info_;
};

// Discovery gives a node meter its baseline, and puts the other meters inside it.
inline MeterInfo describe_meter(std::string name, std::string source, Part part) {
    MeterInfo info;
    info.name = std::move(name);
    info.source = std::move(source);
    info.part = part;
    return info;
}

// What Slurm can give a job as one GPU: a board, a MIG slice, or one die of a card.
struct GpuDevice {
    std::string uuid;
    std::string model;
    std::string meter;               // Its board's.
    double share = 1;                // Of that board.
    std::vector<std::string> files;  // As gres.conf may name it: "nvidia0", "renderD128". A slice has none.
    std::string pci_address;
    std::optional<double> limit_watts;  // Its board's.
};

struct CpuType {
    std::string name;
    bool amd = false;
};

// Where to look for meters, and what is known before looking.
struct DiscoveryContext {
    std::string sysroot;
    std::string nvml_library = "libnvidia-ml.so.1";
    std::shared_ptr<NvmlDriver> nvml;  // Of an earlier search. Its GPUs are then taken as they were, and not opened.
    Topology topology;
    CpuType cpu;
    PowerSettings power;
    bool list_gpu_pids = false;
    // Without persistence mode, NVML takes a second or two for each GPU to start.
    Duration driver_timeout = 20s;
    Duration ipmi_timeout = 4s;
    // Tells an IPMI session for how long it has been idle.
    std::function<MonoTime()> ipmi_clock = mono_now;
    // Dates the readings of GPUs.
    std::function<MonoTime()> gpu_clock = mono_now;
    bool read_sm_activity = true;
    bool use_node_meters = true;
    bool use_bmc = false;  // A BMC is root's, and should have one poller.
    std::string node;      // For "{node}" in a BMC's address.
    std::string freeipmi_library = "libfreeipmi.so.17";
    IpmiSettings ipmi;
    RedfishSettings redfish;
    std::shared_ptr<Transcript> transcript;  // Null unless a capture is being made.
};

// A source that gave no meter, for `sjoule doctor` and the agent's log.
struct Absence {
    std::string source;
    std::string reason;
    std::string remedy;  // Empty if the node simply has no such hardware, which is no problem.
};

struct Discovery {
    std::vector<std::shared_ptr<Meter>> meters;
    std::vector<GpuDevice> gpus;
    std::vector<Absence> absent;
    std::vector<Note> notes;        // For every report.
    std::vector<Note> model_notes;  // For those in which the CPU's energy is estimated: why, and how.
    bool gpus_include_cpu = false;
    std::string gpu_fault;  // Why `gpus` may be incomplete.
    std::shared_ptr<NvmlDriver> nvml;

    [[nodiscard]] bool has_meter_of(Part part) const {
        return std::any_of(meters.begin(), meters.end(), [&](const auto& meter) { return meter->info().part == part; });
    }
};

}  // namespace sjoule
