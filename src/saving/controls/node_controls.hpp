#pragma once

#include "core/model/job_id.hpp"
#include "core/model/saving.hpp"
#include "measure/sensors/meter.hpp"

namespace sjoule {

struct ControlPaths {
    std::string sysroot;
    std::string nvml_library;
    std::string run_dir;
};

// This machine, with $SJOULE_SYSROOT before the paths of its controls.
ControlPaths local_control_paths(const Settings& settings);

struct HeldDevices {
    std::vector<GpuDevice> gpus;       // Whole boards. A card with two dies needs both.
    std::vector<std::size_t> sockets;  // As in Topology::cores_by_socket.
};

struct ControlRange {
    double lowest_level = 1;  // The lowest share of the value in force that every device supports.
};

// Lowers the clocks and power limits of a job's devices, and puts them back. The level of a clock is a share of the
// highest clock that the device could otherwise reach. Values are rounded up to one that the device supports.
// Every call may block, and NVML is open only during a call. Several processes may use one run folder.
class NodeControls {
public:
    explicit NodeControls(ControlPaths paths) : paths_{std::move(paths)} {}

    // These three only read. They fail if any device lacks the control.
    [[nodiscard]] Result<ControlRange> range(ControlKind kind, const HeldDevices& devices) const;
    // "GPU-1234 from 1410 MHz to 1350 MHz"
    [[nodiscard]] Result<std::string> describe(ControlKind kind, const HeldDevices& devices, double level) const;
    // The lowest level that any device gets after rounding. It is 1 if `set` would lower nothing.
    [[nodiscard]] Result<double> rounded_level(ControlKind kind, const HeldDevices& devices, double level) const;

    // Sets every device or none. It fails if somebody else has changed a value since the job's last call.
    // Level 1 puts back every original that it can, even when it fails for another device, and keeps the journal.
    Result<> set(RawJobId job, ControlKind kind, const HeldDevices& devices, double level);

    // For a job that has ended. It leaves other people's values, and removes the journal if nothing failed.
    // While `steps_may_run`, the journal also stays if its CPU clock has another's value, since Slurm may have saved
    // our value and will then put it back at the end of a step.
    Result<> restore(RawJobId job, bool steps_may_run = false);
    // The jobs' steps may still run.
    Result<> restore_all();
    [[nodiscard]] bool has_journal(RawJobId job) const;

private:
    ControlPaths paths_;
};

}  // namespace sjoule
