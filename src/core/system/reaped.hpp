#pragma once

#include "core/model/usage.hpp"
#include "core/system/descriptor.hpp"

namespace sjoule {

// What the children of the process that made this have used, once it has waited for them. A clone that shares that
// process's memory may call it too, and gets the same figures but for the largest resident size.
class ChildUsage {
public:
    ChildUsage();
    // What they have used so far is left out from now on.
    void restart() { before_ = all_children(); }
    [[nodiscard]] Reaped read() const;
    [[nodiscard]] int parent_pid() const { return pid_; }

private:
    [[nodiscard]] Reaped all_children() const;

    int pid_;
    Descriptor proc_folder_;  // A clone may have joined a namespace with another /proc.
    Reaped before_;
};

}  // namespace sjoule
