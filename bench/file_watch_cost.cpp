// What the eBPF program adds to a bare loop of open and close. It needs root, and is meant for tools/cluster --vm.
// Usage: file-watch-cost CGROUP ROUNDS, where CGROUP is an empty folder of v2 or of v1's freezer.
// Prints for each round the loop's seconds with no program, with the program outside a job, and inside one.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "measure/sensors/file_watch.hpp"

namespace sjoule {
namespace {

constexpr std::int64_t opens = 20'000;

double time_loop() {
    const MonoTime start = mono_now();
    for (std::int64_t i = 0; i < opens; ++i) close(open("/etc/passwd", O_RDONLY));
    return to_seconds(mono_now() - start);
}

Result<> run_round(StepCgroup cgroup) {
    const double before = time_loop();
    auto watch = start_file_watch({});
    if (!watch) return fail(watch.error());
    // With another job on the node, the program must look for this process among the jobs.
    if (!(*watch)->follow(2, {~std::uint64_t{0}, cgroup.v2})) return fail("the other job cannot be followed");
    const double outside = time_loop();
    if (!(*watch)->follow(1, cgroup)) return fail("the cgroup cannot be followed");
    const double inside = time_loop();
    (*watch)->leave(cgroup);
    auto seen = (*watch)->read({1, 2});
    if (seen[1].systems.size() != 1 || seen[1].systems[0].counts[FileCount::opens] != opens || !seen[2].systems.empty())
        return fail("the opens were not counted exactly");
    watch->reset();
    fmt::print("{:.4f} {:.4f} {:.4f}\n", (before + time_loop()) / 2, outside, inside);
    return {};
}

int run(const std::string& folder, int rounds) {
    const Descriptor members{open((folder + "/cgroup.procs").c_str(), O_WRONLY)};
    struct stat status{};
    if (stat(folder.c_str(), &status) != 0 || !write_all(members.get(), "0"))
        return report_failure(system_error("cannot join " + folder));
    time_loop();
    for (int round = 0; round < rounds; ++round) {
        if (const auto done = run_round({status.st_ino, exists(folder + "/cgroup.controllers")}); !done)
            return report_failure(done.error());
    }
    return 0;
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        const auto rounds = sjoule::parse_integer<int>(argc == 3 ? argv[2] : "");
        return rounds ? sjoule::run(argv[1], *rounds)
                      : sjoule::report_failure({"give a cgroup and a number of rounds"}, 2);
    });
}
