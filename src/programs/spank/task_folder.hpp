#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <string>

namespace sjoule::spank {

// Carries a task's working folder back to slurmstepd, in memory that both share until the task's exec. slurmstepd has
// left that folder by the end of the step, and a hook that runs in the job's namespace does not see it.
class TaskFolder {
public:
    TaskFolder() : path_{mmap(nullptr, PATH_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)} {}
    TaskFolder(const TaskFolder&) = delete;
    TaskFolder& operator=(const TaskFolder&) = delete;
    ~TaskFolder() {
        if (path_ != MAP_FAILED) munmap(path_, PATH_MAX);
    }

    // In the task.
    void note() const {
        if (path_ != MAP_FAILED && getcwd(text(), PATH_MAX) == nullptr) *text() = '\0';
    }
    // Empty if no task has noted one.
    [[nodiscard]] std::string path() const {
        return path_ != MAP_FAILED ? std::string{text(), strnlen(text(), PATH_MAX)} : "";
    }

private:
    [[nodiscard]] char* text() const { return static_cast<char*>(path_); }

    void* path_;
};

}  // namespace sjoule::spank
