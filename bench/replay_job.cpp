// replay-job CSV ID: puts a job into the store of a hub that is stopped, batch by batch as its agents would have.
// Each minute becomes six points of 10 s. The job's CPU time, memory and I/O are made up, to give it its real size.
#include <fmt/core.h>

#include <random>

#include "core/model/hostlist.hpp"
#include "core/system/clock.hpp"
#include "core/system/guarded_main.hpp"
#include "link/protocol/messages.hpp"
#include "power_log.hpp"
#include "settings/settings.hpp"
#include "store/database/store.hpp"

namespace sjoule::bench {
namespace {

constexpr int cores = 20;
constexpr int points_in_a_batch = 6;

UsageUpdate next_minute(NodeUsage& usage, Real watts, std::minstd_rand& random) {
    UsageUpdate update;
    const auto add = [&](Metric metric, Count usual, std::int64_t spread) {
        Series& series = update.series.emplace_back(Series{metric, "", usage.until, {}});
        for (int i = 0; i < points_in_a_batch; ++i) {
            const auto noise = static_cast<std::int64_t>(random()) % (spread + 1);
            series.points.push_back({series.end() + 10s, usual ? Count{*usual + noise} : Count{}});
        }
    };
    add(Metric::cpu_joules, watts ? Count{std::llround(*watts * 10)} : Count{}, 0);
    add(Metric::cpu_milliseconds, 190'000, 5000);
    add(Metric::read_bytes, 0, bytes_per_mib);
    add(Metric::write_bytes, 0, 8 * bytes_per_mib);
    add(Metric::memory_bytes, 20'000 * bytes_per_mib, 200 * bytes_per_mib);
    add(Metric::cache_bytes, bytes_per_mib, bytes_per_mib);
    usage.until += 1min;
    if (watts) {
        usage.energy.charge(Part::cpu, Quality::measured, {}, energy_at(*watts, 1min));
        usage.energy.covered += 1min;
    }
    usage.consumption = {(usage.until - usage.first_seen) * 77 / 4, 20'200 * bytes_per_mib, 0, 0, {}, {}};
    usage.steps = {{"0", usage.first_seen, usage.until, usage.ended, cores, 0, usage.consumption, usage.energy}};
    update.usage = usage;
    return update;
}

void replay(StoreWriter& store, const PowerLog& log, RawJobId raw_id) {
    std::vector<std::string> nodes;
    nodes.reserve(log.size());
    for (const auto& column : log) nodes.push_back(column.first);
    const auto length = std::ssize(log.at(0).second) * 1min;
    const WallTime start = std::chrono::floor<std::chrono::minutes>(wall_now()) - length;
    const JobIdentity job{raw_id,
                          0,
                          {},
                          0,
                          "root",
                          "bench",
                          "main",
                          "replayed",
                          compress_hostlist(nodes),
                          cores * static_cast<int>(nodes.size())};
    store.record({job, start, start, start + length, JobState::completed, 25h, 0, {}, {}});
    std::minstd_rand random{raw_id};
    for (const auto& [node, watts] : log) {
        NodeUsage usage;
        usage.node = node;
        usage.identity = job;
        usage.first_seen = usage.until = start;
        usage.saw_prolog = true;
        usage.cores = cores;
        usage.allocated_memory_bytes = bytes_per_mib * 64 * 1024;
        usage.sources = {"replayed RAPL"};
        for (std::size_t row = 1; row <= watts.size(); ++row) {
            usage.ended = row == watts.size();
            const Batch batch{
                usage.node, raw_id, static_cast<std::int64_t>(row), {next_minute(usage, watts[row - 1], random)},
                {},         {}};
            store.add_batch(batch, encode(batch));
        }
    }
}

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    using namespace sjoule;
    return guarded_main([&] {
        const auto raw_id = argc == 3 ? parse_integer<RawJobId>(argv[2]) : std::nullopt;
        if (!raw_id) return report_failure({"usage: replay-job CSV ID"}, exit_wrong_call);
        const bench::PowerLog log = bench::read_power_log(argv[1]);
        const auto done = load_site_settings()
                              .and_then([](const Settings& settings) {
                                  return Store::open_to_write(settings.hub.store, settings.slurm.cluster);
                              })
                              .and_then([&](Store store) {
                                  return store.write([&](StoreWriter& writer) { bench::replay(writer, log, *raw_id); });
                              });
        return done ? 0 : report_failure(done.error());
    });
}
