#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/meter.hpp"
#include "model/result.hpp"
#include "settings/settings.hpp"

namespace sjoule {

class Meter {
public:
    explicit Meter(MeterInfo info) : info_{std::move(info)} {}
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;
    virtual ~Meter() = default;

    [[nodiscard]] const MeterInfo& info() const { return info_; }
    [[nodiscard]] virtual Result<Reading> read() = 0;

private:
    MeterInfo info_;
};

struct GpuDevice {
    std::string uuid;  // Also the name of its meter.
    std::string model;
    std::optional<int> minor;  // The N of /dev/nvidiaN.
    std::string pci_address;
    std::optional<double> limit_watts;
    bool partitioned = false;
};

struct CpuType {
    std::string name;
    bool amd = false;
};

// Where to look for meters, and what is known before looking.
struct Surroundings {
    std::string sysroot;
    std::string nvml_library = "libnvidia-ml.so.1";
    Topology topology;
    CpuType cpu;
    PowerSettings power;
    bool list_gpu_pids = false;
    bool use_bmc = false;  // A BMC is root's, and should have one poller.
    std::string node;      // For "{node}" in a BMC's address.
    std::string freeipmi_library = "libfreeipmi.so.17";
    IpmiSettings ipmi;
    RedfishSettings redfish;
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
    std::vector<std::string> notes;  // For reports: why a figure is estimated or absent.
    std::string gpu_fault;           // Why `gpus` may be incomplete.
};

}  // namespace sjoule
