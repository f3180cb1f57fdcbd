// wide-merge [DIVISOR]: the CPU time to merge one job that is large in one way, beside a job of a tenth of that size.
// DIVISOR makes all of them smaller. It exits 1 if a job's joules are wrong.
#include <ctime>

#include "core/model/quantities.hpp"
#include "core/system/guarded_main.hpp"
#include "jobs/merge/describe.hpp"
#include "wide_part.hpp"

namespace sjoule::bench {
namespace {

constexpr std::chrono::seconds run_length{40'000};
constexpr WallTime run_start = from_unix_seconds(1'800'000'000);

struct MergeInput {
    std::vector<NodeUsage> parts;
    int nodes = 0;  // Of the attempt that is asked for.
};

MergeInput parts_of(const WideJob& job) {
    MergeInput input{{}, job.nodes};
    for (int node = job.first_node; node < job.first_node + job.nodes; ++node) {
        input.parts.push_back(job.part(node, run_length, true));
        input.parts.back().ended = input.parts.back().steps.at(static_cast<std::size_t>(job.steps)).ended = true;
    }
    return input;
}

MergeInput with_nodes(int nodes) { return parts_of({1, nodes, run_start}); }

MergeInput with_steps(int steps) { return parts_of({1, 2, run_start, steps}); }

// The advice then has to find the idle nodes and GPUs.
MergeInput with_idle_nodes(int nodes) {
    MergeInput input = with_nodes(nodes);
    for (NodeUsage& part : input.parts | std::views::drop(nodes / 2)) {
        part.consumption = {1s, bytes_per_mib, 0, 0, 0, 0};
        for (GpuUsage& gpu : part.gpus) gpu.busy = {}, gpu.idle_watts = wide_gpu_watts;
    }
    return input;
}

MergeInput with_marks(int nodes) {
    MergeInput input = with_nodes(nodes);
    for (int mark = 1; mark <= 200; ++mark) {
        input.parts.front().marks.push_back(
            {std::to_string(mark), "0", run_start + mark * 100s, WideJob::energy_of(mark * 100s)});
    }
    return input;
}

MergeInput with_attempts(int attempts) {
    MergeInput input{{}, 2};
    for (int attempt = 0; attempt < attempts; ++attempt) {
        for (NodeUsage& part : parts_of({1, 2, run_start + attempt * (run_length + 1h)}).parts) {
            part.identity.restart_count = attempt;
            input.parts.push_back(std::move(part));
        }
    }
    return input;
}

MergeInput with_components(int components) {
    constexpr int nodes_in_each = 80;
    MergeInput input{{}, components * nodes_in_each};
    for (int component = 0; component < components; ++component) {
        const auto number = static_cast<std::uint32_t>(component);
        for (NodeUsage& part : parts_of({1 + number, nodes_in_each, run_start, 4, component * nodes_in_each}).parts) {
            part.identity.alias = JobId{1, JobId::Kind::component, number};
            input.parts.push_back(std::move(part));
        }
    }
    return input;
}

// The least of three.
double milliseconds_to_merge(const MergeInput& input) {
    const Settings settings;
    double least = std::numeric_limits<double>::max();
    for (int run = 0; run < 3; ++run) {
        std::vector<NodeUsage> parts = input.parts;
        const std::clock_t start = std::clock();
        const auto attempts = select_attempts(bind_attempts({}, std::move(parts)), {{1}, {}, {}}, Viewer::root());
        const Job job = describe_job(attempts, {}, site_of(settings));
        least = std::min(least, 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
        const auto joules = static_cast<double>(input.nodes * wide_node_watts * run_length.count());
        double in_phases = 0;
        for (const PhaseFigures& phase : job.phases) in_phases += phase.energy.joules.value_or(0);
        if (job.used.energy.joules != joules || (!job.phases.empty() && in_phases != joules) || !job.missing.empty())
            throw std::runtime_error{"the merged job is wrong"};
    }
    return least;
}

void print_row(std::string_view what, MergeInput (*make)(int), int size) {
    const double tenth = milliseconds_to_merge(make(std::max(size / 10, 1)));
    const double whole = milliseconds_to_merge(make(size));
    fmt::print("| {} {} | {:.1f} ms | {:.1f} ms | {:.1f} |\n", format_count(size), what, tenth, whole, whole / tenth);
}

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    using namespace sjoule::bench;
    return sjoule::guarded_main([&] {
        const int divisor = argc > 1 ? std::stoi(argv[1]) : 1;
        fmt::print("| One job with | A tenth of that | All | Ratio |\n|---|--:|--:|--:|\n");
        print_row("nodes", with_nodes, 10'000 / divisor);
        print_row("nodes, of which half are idle", with_idle_nodes, 10'000 / divisor);
        print_row("nodes, of which one marks 200 phases", with_marks, 10'000 / divisor);
        print_row("steps on 2 nodes", with_steps, 40'000 / divisor);
        print_row("attempts on 2 nodes", with_attempts, 10'000 / divisor);
        print_row("components of 80 nodes", with_components, 120 / divisor);
        return 0;
    });
}
