// sacct-dump ROWS steps|jobs: a seeded, made-up `sacct -P` dump of a busy cluster, on standard output.
// With `steps` each job has a batch and an extern step, and half of them a third; `jobs` is as from `sacct -X`.
#include <fmt/core.h>

#include <array>
#include <random>
#include <vector>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

std::string stamp(std::int64_t unix_seconds) { return format_timestamp(from_unix_seconds(unix_seconds)).substr(0, 19); }

std::string span(std::int64_t seconds) {
    const std::string days = seconds >= 86400 ? fmt::format("{}-", seconds / 86400) : "";
    return fmt::format("{}{:02}:{:02}:{:02}", days, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
}

class Cluster {
public:
    // Its rows.
    std::int64_t print_job(std::int64_t id, bool with_steps) {
        constexpr std::array states{"COMPLETED", "COMPLETED", "COMPLETED", "FAILED", "TIMEOUT", "CANCELLED by 1234"};
        const std::int64_t user = below(600);
        const std::int64_t nodes = below(10) == 0 ? 2 + below(15) : 1;
        const std::int64_t cpus = nodes > 1 ? 128 * nodes : std::int64_t{1} << below(8);
        const std::int64_t gpus = below(5) == 0 ? 4 * nodes : 0;
        const std::int64_t first = 1 + below(4000);
        const std::int64_t start = now_ += below(60);
        const std::int64_t elapsed = 20 + below(below(4) == 0 ? 86400 : 3600);
        const std::string hosts =
            nodes > 1 ? fmt::format("n[{:04}-{:04}]", first, first + nodes - 1) : fmt::format("n{:04}", first);
        const std::string tres = fmt::format("billing={0},cpu={0},{1}mem={2}G,node={3}", cpus,
                                             gpus > 0 ? fmt::format("gres/gpu={},", gpus) : "", 2 * cpus, nodes);
        const std::string times =
            fmt::format("{}|{}|{}|{}", stamp(start), stamp(start + elapsed), span(elapsed), cpus * elapsed);
        const std::string used = span(with_steps ? cpus * elapsed * (1 + below(100)) / 100 : 0);
        const std::int64_t joules = nodes * elapsed * (200 + below(400));
        fmt::print("{}|job-{}|user{}|project{}|{}|{}|0:0|{}|{}|1-00:00:00|{}|{}||{}|{}|{}G||{}|{}\n", id, below(5000),
                   user, user / 6, gpus > 0 ? "gpu" : "main", states.at(static_cast<std::size_t>(below(6))),
                   stamp(start - below(7200)), times, cpus, nodes, hosts, used, 2 * cpus, tres, joules);
        if (!with_steps) return 1;
        std::vector<std::string_view> steps{"batch", "extern"};
        if (below(2) == 0) steps.emplace_back("0");
        for (const std::string_view step : steps) {
            fmt::print("{0}.{1}|{1}||project{2}||COMPLETED|0:0|{3}|{4}||{5}|{6}|1|{7}|{8}||{9}K|{10}|{11}\n", id, step,
                       user / 6, stamp(start), times, cpus, nodes, hosts, step == "batch" ? used : "00:00.001",
                       1000 + below(cpus * 2'000'000), tres, joules);
        }
        return 1 + std::ssize(steps);
    }

private:
    std::int64_t below(std::int64_t limit) {
        return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(limit));
    }

    std::mt19937_64 random_{4};
    std::int64_t now_ = 1'767'225'600;
};

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) try {
    const auto rows = argc == 3 ? sjoule::parse_integer<std::int64_t>(argv[1]) : std::nullopt;
    if (!rows) return 2;
    fmt::print(
        "JobID|JobName|User|Account|Partition|State|ExitCode|Submit|Start|End|Elapsed|CPUTimeRAW|Timelimit|AllocCPUS|"
        "NNodes|NTasks|NodeList|TotalCPU|ReqMem|MaxRSS|AllocTRES|ConsumedEnergyRaw\n");
    sjoule::Cluster cluster;
    for (std::int64_t id = 1'000'000, printed = 0; printed < *rows; ++id) {
        printed += cluster.print_job(id, std::string_view{argv[2]} == "steps");
    }
    return 0;
} catch (const std::exception&) {
    return 1;
}
