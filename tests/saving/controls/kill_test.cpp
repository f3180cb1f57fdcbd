#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "saving/controls/controlled_node.hpp"

namespace sjoule::test {
namespace {

// Whether a traced child is about to make a system call that may change a file. A death before any other call leaves
// the same files as a death before the next one of these.
bool is_about_to_change_a_file(pid_t child) {
    constexpr int get_syscall_info = 0x420e;  // PTRACE_GET_SYSCALL_INFO, which older C libraries lack.
    constexpr std::uint8_t entry = 1;
    struct {
        std::uint8_t stage;
        std::uint32_t architecture;
        std::uint64_t instruction;
        std::uint64_t stack;
        std::int64_t call;
        std::array<std::uint64_t, 6> arguments;
    } info{};
    if (syscall(SYS_ptrace, get_syscall_info, child, sizeof info, &info) <= 0 || info.stage != entry) return false;
    if (info.call == SYS_openat) return (info.arguments[2] & O_ACCMODE) != O_RDONLY;
    constexpr std::array<std::int64_t, 8> harmless{SYS_read,       SYS_close, SYS_fstat,  SYS_newfstatat,
                                                   SYS_getdents64, SYS_mmap,  SYS_munmap, SYS_mprotect};
#ifdef SYS_access
    if (info.call == SYS_access) return false;
#endif
    return std::ranges::find(harmless, info.call) == harmless.end();
}

// Runs `body` in a child, and kills it just before its system call number `point` of those that can change a file.
// False if the child ended before that.
bool killed_at(int point, const std::function<bool()>& body) {
    const pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) _exit(2);
        raise(SIGSTOP);
        _exit(body() ? 0 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    ptrace(PTRACE_SETOPTIONS, child, nullptr, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
    while (WIFSTOPPED(status)) {
        if (is_about_to_change_a_file(child) && point-- == 0) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            return true;
        }
        ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
        waitpid(child, &status, 0);
    }
    EXPECT_EQ(status, 0) << "An exit status of 2 means that this machine does not allow ptrace.";
    return false;
}

// NOLINTNEXTLINE(misc-multiple-inheritance): this is how GoogleTest gives a fixture a parameter.
class KilledControls : public ControlledNode, public testing::WithParamInterface<int> {
protected:
    // Job 6 never ends, so job 7 finds its journal.
    bool run_two_jobs() {
        std::mt19937 random{static_cast<unsigned>(GetParam())};
        const auto level = [&] { return 0.5 + static_cast<double>(random() % 45) / 100; };
        const auto kind = static_cast<ControlKind>(GetParam());
        HeldDevices all = both;
        if (kind == ControlKind::gpu_power_limit) all.gpus.push_back(amd_gpu(1));
        return controls.set(6, kind, first, level()) && controls.set(7, kind, all, level()) &&
               controls.set(7, kind, all, level()) && controls.set(7, kind, all, 1) &&
               controls.set(7, kind, all, level()) && controls.restore(7);
    }
};

TEST_P(KilledControls, LeaveNothingBehindWhereverTheyDie) {
    // The site's values, which are not the vendors'.
    root.put(gpu_clock(1), "1305\n");
    root.put(gpu_limit(0), "350000\n");
    root.put(amd_cap, "700000000\n");
    root.put(policy(2), "3100000\n");
    root.put(zone(0), "190125000\n");
    const auto originals = all_values();
    int kills = 0;
    int kills_while_lowered = 0;
    for (; killed_at(kills, [&] { return run_two_jobs(); }); ++kills) {
        kills_while_lowered += all_values() != originals ? 1 : 0;
        // Whoever comes to restore may die too.
        killed_at(kills % 8, [&] { return controls.restore_all().has_value(); });
        ASSERT_EQ(failure_of(controls.restore_all()), "") << "point " << kills;
        ASSERT_EQ(all_values(), originals) << "point " << kills;
        ASSERT_EQ(list_folder(root / "run/saving"), std::vector<std::string>{});
    }
    EXPECT_EQ(all_values(), originals);
    EXPECT_GT(kills_while_lowered, 25);
    RecordProperty("kills", kills);
}

INSTANTIATE_TEST_SUITE_P(EachKind, KilledControls, testing::Range(0, 4));

}  // namespace
}  // namespace sjoule::test
