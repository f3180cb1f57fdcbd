#pragma once

#include <map>
#include <memory>
#include <set>

#include "core/model/result.hpp"
#include "measure/sensors/probe.hpp"
#include "settings/settings.hpp"

namespace sjoule {

struct JobFiles {
    std::int64_t slurm_queries = 0;
    std::vector<FileSystemUse> systems;  // Each with its whole sketch.
};

// Counts the file operations of jobs, each of which the caller numbers from 1.
class FileWatch {
public:
    FileWatch() = default;
    FileWatch(const FileWatch&) = delete;
    FileWatch& operator=(const FileWatch&) = delete;
    virtual ~FileWatch() = default;

    // The cgroup's processes are the job's from now on. False if there is no room for it.
    virtual bool follow(std::uint32_t job, StepCgroup cgroup) = 0;
    virtual void leave(StepCgroup cgroup) = 0;
    virtual std::map<std::uint32_t, JobFiles> read(const std::set<std::uint32_t>& jobs) = 0;
    virtual void forget(std::uint32_t job) = 0;

    // What this kernel does not let it see, as a clause. Usually empty.
    [[nodiscard]] virtual std::string limitation() const = 0;
};

// Loads the eBPF program, which stays until the watch is destroyed.
Result<std::unique_ptr<FileWatch>> start_file_watch(const FilesSettings& settings);

}  // namespace sjoule
