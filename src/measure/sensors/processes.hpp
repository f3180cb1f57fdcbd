#pragma once

#include <string>
#include <vector>

#include "core/system/descriptor.hpp"
#include "measure/sensors/probe.hpp"

// Sums over live processes from /proc, for what no cgroup counts.
namespace sjoule {

struct ProcessStatus {
    int pid = 0;
    int parent = 0;
    std::string name;
    Duration cpu_time{};  // With that of the children it has waited for.
    Duration age{};
};

std::optional<ProcessStatus> read_process(int pid);

// Parents come before their children.
std::vector<ProcessStatus> descendants_of(int ancestor);

// Without reading all of /proc, as the newest child of a young parent is near its end.
std::optional<int> newest_child_of(int parent);

Duration cpu_time_of(const std::vector<int>& pids);

MappedFiles mapped_files_of(const std::vector<int>& pids);

// Sets the bytes that these processes and the reaped ones have read and written.
void read_io_of(const std::vector<int>& pids, const Reaped& reaped, StepReading& reading);

// The same for a step that is read again and again, with each process's file kept open.
class IoGauge {
public:
    // In ascending order, after the first time.
    void follow(const std::vector<int>& pids);
    // False if one of them has ended.
    bool read(const Reaped& reaped, StepReading& reading);

private:
    struct Process {
        int pid = 0;
        Descriptor file;
        std::optional<std::int64_t> read_bytes{};
        std::optional<std::int64_t> write_bytes{};
    };

    std::vector<Process> processes_;
};

// The id that the newest process or thread was given, which tells whether any has been made since. The answer may be
// 2 ms old, so that a sample of many steps asks once.
std::optional<int> newest_pid();

// Counts a page that several of the processes share once. That walks their page tables, so the
// last answer is repeated for as long as it takes to keep the cost under a hundredth of the time.
class SharedMemoryGauge {
public:
    std::optional<MemoryLevel> read(const std::vector<int>& pids);

private:
    MonoTime fresh_until_;
    std::optional<MemoryLevel> last_;
};

}  // namespace sjoule
