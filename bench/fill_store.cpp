// fill-store FIRST COUNT [EVERY]: adds that many made-up jobs to the store of a hub that is stopped, as its agents and
// Slurm would have told of them. With EVERY, only one job in so many is measured, and the others are imported from
// accounting. They are spread over the last 360 days, and the last 500 still run. It prints their core-seconds.
#include <fmt/core.h>

#include <random>

#include "core/system/clock.hpp"
#include "core/system/guarded_main.hpp"
#include "link/protocol/messages.hpp"
#include "store/queries/import.hpp"
#include "store/queries/store_source.hpp"

namespace sjoule::bench {
namespace {

constexpr std::uint32_t running_jobs = 500;
constexpr std::uint32_t jobs_in_a_commit = 20'000;

// It is quick to seed, but its first numbers follow the seed closely.
std::minstd_rand seeded_by(RawJobId raw_id) {
    std::minstd_rand random{raw_id};
    random.discard(3);
    return random;
}

// Each job held its node alone.
std::int64_t add_record(AccountedHistory& history, RawJobId raw_id, WallTime start) {
    auto random = seeded_by(raw_id);
    const auto up_to = [&](std::uint32_t most) { return static_cast<std::uint32_t>(1 + random() % most); };
    const std::uint32_t user = up_to(2000);
    AccountedJob& job = history.jobs.emplace_back();
    job.id = {raw_id};
    job.raw_id = raw_id;
    job.uid = 50'000 + user;
    job.user = history.words.add(fmt::format("user{}", user));
    job.account = history.words.add(fmt::format("project{}", user % 200));
    job.name = history.words.add(fmt::format("run-{}", up_to(1000)));
    job.hostlist = history.words.add(fmt::format("node{:04}", up_to(1000)));
    job.partition = history.words.add("main");
    job.state = history.words.add("COMPLETED");
    job.submit = job.start = static_cast<std::uint32_t>(to_unix_seconds(start));
    job.elapsed_seconds = 10 * up_to(2000);
    job.end = *job.start + *job.elapsed_seconds;
    job.limit_seconds = 86'400U;
    job.cpus = up_to(64);
    job.nodes = 1U;
    job.sharing = Sharing::exclusive;
    const std::int64_t core_seconds = std::int64_t{*job.cpus} * *job.elapsed_seconds;
    job.cpu_milliseconds = core_seconds * 10 * up_to(100);
    job.allocated_bytes = bytes_per_mib * 2048 * *job.cpus;
    job.peak_bytes = bytes_per_mib * up_to(2048) * *job.cpus;
    job.joules = core_seconds * 5 + std::int64_t{100} * *job.elapsed_seconds;
    return core_seconds;
}

std::int64_t add_job(StoreWriter& store, RawJobId raw_id, std::int64_t epoch, WallTime start, bool ended) {
    auto random = seeded_by(raw_id);
    const auto up_to = [&](std::uint32_t most) { return static_cast<std::int64_t>(1 + random() % most); };
    const auto user = static_cast<std::uint32_t>(up_to(2000));
    const auto cores = static_cast<int>(up_to(64));
    const std::chrono::seconds length = 10s * up_to(2000);
    const std::int64_t energy = length.count() * cores * 5;
    UsageUpdate update;
    NodeUsage& usage = update.usage;
    usage.node = fmt::format("node{:04}", up_to(1000));
    usage.identity = {raw_id,
                      0,
                      {},
                      50'000 + user,
                      fmt::format("user{}", user),
                      fmt::format("project{}", user % 200),
                      "main",
                      fmt::format("run-{}", up_to(1000)),
                      usage.node,
                      cores};
    usage.first_seen = start;
    usage.until = start + length;
    usage.ended = ended;
    usage.saw_prolog = true;
    usage.cores = cores;
    usage.allocated_memory_bytes = bytes_per_mib * 2048 * cores;
    usage.consumption = {length * cores * up_to(100) / 100,
                         up_to(2048) * bytes_per_mib * cores,
                         0,
                         0,
                         up_to(1U << 30U),
                         up_to(1U << 30U)};
    usage.energy.charge(Part::cpu, Quality::apportioned, joules(energy / 5), joules(energy - energy / 5));
    usage.energy.covered = length;
    usage.sources = {"made up"};
    for (const char* step : {"batch", "0"})
        usage.steps.push_back({step, start, usage.until, ended, cores, 0, usage.consumption, usage.energy});
    for (const Metric metric : {Metric::cpu_joules, Metric::cpu_milliseconds, Metric::memory_bytes}) {
        Series& series = update.series.emplace_back(Series{metric, "", start, {}});
        for (int i = 0; i < 10; ++i) series.points.push_back({series.end() + length / 10, energy / 10 + up_to(9)});
    }
    update.quarters[quarter_of(start)] = joules(energy);
    const Batch batch{usage.node, epoch, raw_id, {update}, {}, {}};
    store.add_batch(batch, encode(batch));
    store.record({usage.identity,
                  start - 1min,
                  start,
                  start + (ended ? length : 24h),
                  ended ? JobState::completed : JobState::running,
                  24h,
                  0,
                  usage.allocated_memory_bytes,
                  {}});
    return length.count() * cores;
}

int fill(const Settings& settings, RawJobId first, std::uint32_t count, std::uint32_t every) {
    auto store = Store::open_to_write(settings.hub.store, settings.slurm.cluster);
    if (!store) return report_failure(store.error());
    const WallTime last = std::chrono::floor<std::chrono::seconds>(wall_now()) - 6h;
    const std::chrono::milliseconds apart = std::chrono::milliseconds{std::chrono::days{360}} / count;
    std::int64_t total = 0;
    for (std::uint32_t done = 0; done < count;) {
        const auto written = store->write([&](StoreWriter& writer) {
            outdate_summaries_if_needed(writer, settings);
            AccountedHistory records;
            for (const std::uint32_t end = std::min(count, done + jobs_in_a_commit); done < end; ++done) {
                const bool ended = count - done > running_jobs;
                const WallTime start =
                    std::chrono::floor<std::chrono::seconds>(ended ? last - apart * (count - done) : last);
                total += ended && done % every != 0 ? add_record(records, first + done, start)
                                                    : add_job(writer, first + done, first, start, ended);
            }
            import_dump(writer, records, settings, wall_now());
            settle_summaries(writer, settings, wall_now(), jobs_in_a_commit);
            while (done == count && writer.pack_quiet_journals(WallTime::max())) {
            }
        });
        if (!written) return report_failure(written.error());
    }
    fmt::print("{}\n", total);
    return 0;
}

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    using namespace sjoule;
    return guarded_main([&] {
        if (argc != 3 && argc != 4) return report_failure({"usage: fill-store FIRST COUNT [EVERY]"}, exit_wrong_call);
        const auto settings = load_site_settings();
        if (!settings) return report_failure(settings.error());
        return bench::fill(*settings, static_cast<RawJobId>(std::stoul(argv[1])),
                           static_cast<std::uint32_t>(std::stoul(argv[2])),
                           argc == 4 ? static_cast<std::uint32_t>(std::stoul(argv[3])) : 1);
    });
}
