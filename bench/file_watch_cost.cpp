// What the eBPF program adds to a bare loop of open and close. It needs root, and is meant for tools/cluster --vm.
// Usage: file-watch-cost CGROUP ROUNDS, where CGROUP is an empty folder of v2 or of v1's freezer.
// Prints for each round the microseconds of an open and a close: with no program, with an empty one on the cheapest
// kind of probe, with an empty one on our probe, and with ours on a node that has no job, outside the node's jobs, and
// inside a job.
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "measure/sensors/file_tally.h"
#include "measure/sensors/file_watch.hpp"

namespace sjoule {
namespace {

constexpr std::int64_t bursts = 40;
constexpr std::int64_t opens_in_a_burst = 50;
constexpr std::uint32_t jobs_on_node = 128;

// The machine's other work only ever adds time, so one of the quickest bursts tells most.
double time_an_open() {
    std::vector<double> microseconds(bursts);
    for (double& each : microseconds) {
        const auto start = std::chrono::steady_clock::now();
        for (std::int64_t i = 0; i < opens_in_a_burst; ++i) close(open("/etc/passwd", O_RDONLY));
        each = std::chrono::duration<double, std::micro>{std::chrono::steady_clock::now() - start}.count();
    }
    std::ranges::sort(microseconds);
    return microseconds[bursts / 10] / opens_in_a_burst;
}

Result<> join(const std::string& cgroup) {
    const Descriptor members{open((cgroup + "/cgroup.procs").c_str(), O_WRONLY)};
    return write_all(members.get(), "0") ? Result<>{} : fail(system_error("cannot join " + cgroup));
}

Result<StepCgroup> make_cgroup(const std::string& folder) {
    struct stat status{};
    if (!make_folders(folder, 0755) || stat(folder.c_str(), &status) != 0)
        return fail(system_error("cannot make " + folder));
    return StepCgroup{status.st_ino, exists(folder + "/cgroup.controllers")};
}

// A program stays loaded while it is open, with its maps. It can then be attached and detached at will.
struct Program {
    Descriptor code;
    Descriptor tallies;

    [[nodiscard]] std::int64_t opens() const {
        std::int64_t total = 0;
        tally entry{};
        tally_key key{};
        for (const tally_key* last = nullptr; bpf_map_get_next_key(tallies.get(), last, &key) == 0; last = &key) {
            bpf_map_lookup_elem(tallies.get(), &key, &entry);
            for (const auto& stripe : entry.counts) total += static_cast<std::int64_t>(stripe[0]);
        }
        return total;
    }
};

template <class Info>
Descriptor newest_named(std::string_view name, auto next_id, auto open_id) {
    Descriptor newest;
    for (std::uint32_t id = 0; next_id(id, &id) == 0;) {
        Descriptor each{open_id(id)};
        Info info{};
        std::uint32_t size = sizeof info;
        if (bpf_obj_get_info_by_fd(each.get(), &info, &size) == 0 && name == std::data(info.name))
            newest = std::move(each);
    }
    return newest;
}

// As the agent loads it, with two steps for each job. The first job's are `folder`/1.0 and 1.1.
Result<Program> load_ours(const std::string& folder, std::uint32_t jobs) {
    const auto watch = start_file_watch({});
    if (!watch) return fail(watch.error());
    // The first job comes last. This process is in it already, and the program must give up its earlier verdict.
    for (std::uint32_t step = 2 * jobs; step-- > 0;) {
        const auto cgroup = make_cgroup(fmt::format("{}/{}.{}", folder, step / 2 + 1, step % 2));
        if (!cgroup) return fail(cgroup.error());
        if (!(*watch)->follow(step / 2 + 1, *cgroup)) return fail("a cgroup cannot be followed");
    }
    return Program{newest_named<bpf_prog_info>("on_open", bpf_prog_get_next_id, bpf_prog_get_fd_by_id),
                   newest_named<bpf_map_info>("tallies", bpf_map_get_next_id, bpf_map_get_fd_by_id)};
}

Program load_empty(bpf_attach_type when, const char* function) {
    const std::array<bpf_insn, 2> return_zero{
        {{BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 0}, {BPF_JMP | BPF_EXIT, 0, 0, 0, 0}}};
    bpf_prog_load_opts options{};
    options.sz = sizeof options;
    options.expected_attach_type = when;
    options.attach_btf_id = static_cast<std::uint32_t>(libbpf_find_vmlinux_btf_id(function, when));
    return {Descriptor{bpf_prog_load(BPF_PROG_TYPE_TRACING, "empty", "GPL", return_zero.data(), 2, &options)}, {}};
}

struct Case {
    const Program* program = nullptr;
    std::string cgroup;
    std::int64_t counted_opens = 0;
};

Result<double> time_case(const Case& each) {
    if (const auto joined = join(each.cgroup); !joined) return fail(joined.error());
    if (each.program == nullptr) return time_an_open();
    const std::int64_t before = each.program->opens();
    const Descriptor link{bpf_raw_tracepoint_open(nullptr, each.program->code.get())};
    if (!link) return fail(system_error("cannot attach a program"));
    const double microseconds = time_an_open();
    if (each.program->opens() - before != each.counted_opens) return fail("the opens were not counted exactly");
    return microseconds;
}

// Without --icount, the emulator is much slower when a program lies at certain addresses. So each round has new
// copies, and the old ones keep their places.
Result<> run_round(const std::string& folder, std::deque<Program>& copies) {
    const std::string outside = folder + "/outside";
    // Slurm puts a task two levels below its step.
    const std::string inside = folder + "/1.0/user/task_0";
    for (const std::string& cgroup : {outside, inside}) {
        if (const auto made = make_cgroup(cgroup); !made) return fail(made.error());
    }
    if (auto joined = join(inside); !joined) return joined;
    std::vector<Case> cases{{nullptr, outside},
                            {&copies.emplace_back(load_empty(BPF_TRACE_FENTRY, "security_file_open")), outside},
                            {&copies.emplace_back(load_empty(BPF_TRACE_FEXIT, "path_openat")), outside}};
    for (const std::uint32_t jobs : {0U, jobs_on_node}) {
        auto ours = load_ours(folder, jobs);
        if (!ours) return fail(ours.error());
        cases.push_back({&copies.emplace_back(std::move(*ours)), outside});
    }
    cases.push_back({&copies.back(), inside, bursts * opens_in_a_burst});

    std::vector<std::size_t> order(cases.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::random_device{});
    std::vector<double> times(cases.size());
    for (const std::size_t index : order) {
        const auto time = time_case(cases[index]);
        if (!time) return fail(time.error());
        times[index] = *time;
    }
    fmt::print("{:.4f}\n", fmt::join(times, " "));
    return {};
}

Result<> run(const std::string& folder, int rounds) {
    std::deque<Program> copies;
    Result<> done;
    for (int round = 0; done && round < rounds; ++round) done = run_round(folder, copies);
    return done;
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    return sjoule::guarded_main([&] {
        const auto rounds = sjoule::parse_integer<int>(argc == 3 ? argv[2] : "");
        if (!rounds) return sjoule::report_failure({"give a cgroup and a number of rounds"}, 2);
        const auto done = sjoule::run(argv[1], *rounds);
        return done ? 0 : sjoule::report_failure(done.error());
    });
}
