#pragma once

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "core/model/result.hpp"
#include "core/system/descriptor.hpp"

namespace sjoule {

// A command in the foreground, whose orphans come back to us so that they are counted.
// Make it before any thread, since it takes over signals by blocking them.
// The command inherits only the descriptors that were open then, which are those that our caller gave us.
class ChildProcess {
public:
    ChildProcess();

    // On failure it has ended with a shell's 126 or 127. `before_exec` runs in the child, and must be
    // async-signal-safe.
    Result<> start(std::vector<std::string> arguments, const std::function<void()>& before_exec);
    // Passes on signals and reaps until the deadline, or until `input` is readable. Its wait status, once it has ended.
    std::optional<int> wait_until(MonoTime deadline, int input = -1);
    [[nodiscard]] bool inherits_ignored_sigchld() const { return original_child_action_.sa_handler == SIG_IGN; }

private:
    sigset_t watched_{};
    sigset_t original_mask_{};
    struct sigaction original_child_action_{};
    std::vector<int> callers_descriptors_;
    Descriptor signals_;  // It is readable while one is pending, and is never read.
    int pid_ = 0;
    std::optional<int> wait_status_;
};

// Ends this process the way that a wait status says the command ended.
[[noreturn]] void exit_like(int wait_status);

}  // namespace sjoule
