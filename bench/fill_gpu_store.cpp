// fill-gpu-store GPUS DAYS END [released]: fills the store of a hub that is stopped with made-up jobs, which hold that
// many GPUs for all of the days before the Unix time END. It prints the id of each job that leaves its GPUs idle for
// hours. With `released`, the blocks have the format that the last release wrote.
//
// Encoding billions of points would take many times as long as a replay. So jobs run in groups that start and end
// together, and the jobs of a group that have the same load have copies of the same blocks.
#include <fmt/core.h>

#include <random>

#include "core/system/guarded_main.hpp"
#include "link/protocol/messages.hpp"
#include "store/database/records.hpp"
#include "store/queries/store_source.hpp"

namespace sjoule::bench {
namespace {

constexpr int gpus_in_a_node = 4;
constexpr std::chrono::seconds interval = 10s;
constexpr RawJobId first_job = 1'000'000;

// Of a cluster of 1,000 GPUs.
struct Group {
    int gpus = 0;
    int gpus_of_a_job = 0;
    std::chrono::minutes shortest;
    std::chrono::minutes longest;
};

constexpr std::array<Group, 5> groups{
    {{200, 1, 20min, 8h}, {120, 2, 1h, 24h}, {280, 4, 1h, 48h}, {240, 8, 2h, 72h}, {160, 160, 24h, 14 * 24h}}};

enum class Load : std::uint8_t { busy, idle, idle_later };

// A busy job pauses for 10 minutes in every 3 hours, which must cause no warning.
bool works_at(Load load, Duration elapsed, Duration length) {
    if (load == Load::idle || (load == Load::idle_later && elapsed > length / 4)) return false;
    return elapsed % 3h < 170min;
}

std::string uuid_of(int gpu) { return fmt::format("GPU-5f1c9a72-3be4-48d0-a6c1-7d20e94b83a{}", gpu); }
std::string meter_of(int gpu) { return fmt::format("gpu-{}", gpu); }

// Its values are spread evenly over `noise` steps of `unit`, from the level up.
struct Signal {
    Metric metric;
    std::string device;
    std::int64_t busy = 0;
    std::int64_t idle = 0;
    std::int64_t noise = 1;
    std::int64_t unit = 1;
};

// What an agent records on a node with RAPL, a BMC, A100s, Lustre and InfiniBand, in its order.
std::vector<Signal> signals_of(std::int64_t gpus) {
    std::vector<Signal> all;
    for (const char* socket : {"0", "1"}) {
        all.push_back({Metric::cpu_joules, std::string{"package-"} + socket, 400 * gpus, 200 * gpus, 60});
        all.push_back({Metric::dram_joules, std::string{"dram-"} + socket, 60 * gpus, 30 * gpus, 10});
    }
    for (int gpu = 0; gpu < gpus; ++gpu) all.push_back({Metric::gpu_joules, meter_of(gpu), 2600, 520, 200});
    all.push_back({Metric::rest_joules, "bmc", 900 * gpus, 700 * gpus, 100});
    for (int gpu = 0; gpu < gpus; ++gpu) {
        all.push_back({Metric::gpu_busy_percent, uuid_of(gpu), 85, -15, 16});
        all.push_back({Metric::gpu_memory_bytes, uuid_of(gpu), 15'000, 200, 1, 2 * bytes_per_mib});
        all.push_back({Metric::gpu_celsius, uuid_of(gpu), 64, 30, 3});
        all.push_back({Metric::gpu_megahertz, uuid_of(gpu), 92, 14, 3, 15});
    }
    for (const char* device : {"lustre scratch", "infiniband mlx5_0"}) {
        for (const Metric metric : {Metric::node_in_bytes, Metric::node_out_bytes})
            all.push_back({metric, device, 1'000'000, 0, 10'000, 4});
    }
    for (const Metric metric : {Metric::node_opens, Metric::node_stats})
        all.push_back({metric, "lustre scratch", 20, -30, 32});
    all.push_back({Metric::outside_cpu_percent, "", 1, 1, 3});
    all.push_back({Metric::cpu_milliseconds, "", 60'000 * gpus, 50, 4000});
    all.push_back({Metric::read_bytes, "", 20'000, -5000, 5000, 4096});
    all.push_back({Metric::write_bytes, "", -90, -100, 100, 4096});
    all.push_back({Metric::memory_bytes, "", 4'000'000, 900'000, 200, 4096});
    all.push_back({Metric::cache_bytes, "", 1'000'000, 100'000, 50, 4096});
    return all;
}

// One job's stay on one node.
struct Stay {
    WallTime start;
    WallTime end;
    int gpus = 0;
    Load load = Load::busy;
};

// Rows end on the multiples of the interval, but for the last, and now and then a millisecond late.
std::vector<Series> series_between(const Stay& stay, WallTime from, WallTime until) {
    std::minstd_rand random{static_cast<std::uint32_t>(to_unix_seconds(from))};
    std::vector<std::pair<WallTime, bool>> rows;
    for (WallTime end = from; end < until;) {
        end =
            std::min<WallTime>(until, end - end.time_since_epoch() % interval + interval + (random() % 16 / 15) * 1ms);
        rows.emplace_back(end, works_at(stay.load, end - stay.start, stay.end - stay.start));
    }
    std::vector<Series> all;
    for (const Signal& signal : signals_of(stay.gpus)) {
        Series& series = all.emplace_back(Series{signal.metric, signal.device, from, {}});
        series.points.reserve(rows.size());
        for (const auto& [end, works] : rows) {
            const auto noise = static_cast<std::int64_t>(random()) * signal.noise >> 31U;
            std::int64_t value = std::max<std::int64_t>((works ? signal.busy : signal.idle) + noise, 0) * signal.unit;
            if (is_amount(signal.metric) && end - series.end() < interval - 1s)
                value = value * (end - series.end()) / interval;
            series.points.push_back({end, value});
        }
    }
    return all;
}

class Filler {
public:
    Filler(WallTime end, bool is_released) : end_{end}, is_released_{is_released} {}

    void add_jobs(StoreWriter& store, const Group& group, int first_gpu, int gpus, WallTime from) {
        const int job_gpus = std::min(group.gpus_of_a_job, gpus);
        for (WallTime start = from, end; start < end_; start = end) {
            end = start + group.shortest + 1s * (random_() % ((group.longest - group.shortest) / 1s));
            if (end > end_ - group.shortest) end = end_;
            for (int gpu = first_gpu; gpu < first_gpu + gpus; gpu += job_gpus) {
                // Only a long job is idle, so that the mail's digest cannot delay its warning until its end.
                const auto draw = end - start >= 6h ? random_() % 20 : 0;
                Stay stay{start, end, std::min(job_gpus, gpus_in_a_node)};
                if (draw > 17) stay.load = draw == 18 ? Load::idle : Load::idle_later;
                add_job(store, stay, gpu / gpus_in_a_node, job_gpus / stay.gpus);
            }
        }
    }

    // As on a real hub, a block has an hour, and each node's last half hour is still in the journal.
    void add_blocks(sql::Database& database) const {
        std::map<std::tuple<WallTime, int, Load>, std::vector<std::pair<WallTime, PackedBlock>>> blocks;
        database.run_script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
        WallTime group_start;
        for (const auto& [usage, stay] : parts_) {
            if (std::exchange(group_start, stay.start) != stay.start) blocks.clear();
            const auto [made, is_new] = blocks.try_emplace({stay.end, stay.gpus, stay.load});
            for (WallTime from = stay.start; is_new && from < packed_until(stay);) {
                const WallTime until =
                    std::min<WallTime>(packed_until(stay), std::chrono::floor<std::chrono::minutes>(from) + 1h);
                const std::vector<Series> all = series_between(stay, std::exchange(from, until), until);
                made->second.emplace_back(
                    until, is_released_ ? PackedBlock{BlockFormat::range_coded, pack_series(all)} : pack_block(all));
            }
            const auto id =
                database.integer("SELECT id FROM node_usage WHERE raw_id = ? AND node = ?", usage.first, usage.second);
            for (const auto& [until, block] : made->second) {
                database.run("INSERT INTO series_blocks VALUES (NULL, ?, ?, ?, ?, 0, ?)", id, until,
                             sql::Blob{block.bytes}, block.format, checksum_of(block.bytes));
            }
        }
        database.run_script("COMMIT; PRAGMA journal_mode = WAL");
    }

    // It is called when the other jobs' journals are empty.
    void add_journals(StoreWriter& store) {
        for (const auto& [node, jobs] : last_jobs_) {
            for (WallTime from = end_ - 30min; from < end_; from += 1min) {
                Batch batch{node, 1, ++sequence_, {}, {}, {}};
                for (const auto& [usage, stay] : jobs) {
                    if (stay.start >= from + 1min) continue;
                    batch.jobs.push_back({usage, series_between(stay, std::max(from, stay.start), from + 1min), {}});
                }
                store.add_batch(batch, encode(batch));
            }
        }
    }

private:
    [[nodiscard]] WallTime packed_until(const Stay& stay) const { return stay.end == end_ ? end_ - 30min : stay.end; }

    void add_job(StoreWriter& store, const Stay& stay, int first_node, int nodes) {
        const auto user = static_cast<std::uint32_t>(random_() % 500);
        const JobIdentity identity{next_job_++,
                                   0,
                                   {},
                                   50'000 + user,
                                   fmt::format("user{}", user),
                                   fmt::format("project{}", user % 50),
                                   "gpu",
                                   "train",
                                   fmt::format("gpu[{:04}-{:04}]", first_node, first_node + nodes - 1),
                                   16 * stay.gpus * nodes};
        for (int node = first_node; node < first_node + nodes; ++node) {
            NodeUsage usage;
            usage.node = fmt::format("gpu{:04}", node);
            usage.identity = identity;
            usage.first_seen = stay.start;
            usage.until = stay.end;
            usage.ended = usage.saw_prolog = true;
            usage.cores = 16 * stay.gpus;
            usage.gpu_count = stay.gpus;
            const Duration length = stay.end - stay.start;
            usage.energy.charge(Part::gpu, Quality::measured, energy_at(50 * stay.gpus, length), {});
            usage.energy.covered = length;
            for (int gpu = 0; gpu < stay.gpus; ++gpu) {
                usage.gpus.push_back({uuid_of(gpu), "NVIDIA A100-SXM4-80GB", gpu, 55, 400, {}, {}, {}, {}, {}});
                usage.gpus.back().meter = meter_of(gpu);
            }
            const Batch batch{usage.node, 1, ++sequence_, {{usage, {}, {}}}, {}, {}};
            store.add_batch(batch, encode(batch));
            parts_.push_back({{identity.raw_id, usage.node}, stay});
            if (stay.end == end_) last_jobs_[usage.node].emplace_back(usage, stay);
        }
        SlurmJob job{identity, stay.start - 1min, stay.start, stay.end, JobState::completed,
                     15 * 24h, stay.gpus * nodes, {},         {}};
        job.is_batch = true;
        store.record(job);
        if (stay.load != Load::busy) fmt::print("{}\n", identity.raw_id);
    }

    WallTime end_;
    bool is_released_;
    std::mt19937 random_{1};
    RawJobId next_job_ = first_job;
    std::int64_t sequence_ = 0;
    std::vector<std::pair<std::pair<RawJobId, std::string>, Stay>> parts_;
    std::map<std::string, std::vector<std::pair<NodeUsage, Stay>>> last_jobs_;
};

int fill(const Settings& settings, int gpus, std::chrono::days days, WallTime end, bool is_released) {
    Filler filler{end, is_released};
    const auto add_jobs = [&](StoreWriter& store) {
        outdate_summaries_if_needed(store, settings);
        int first_gpu = 0;
        for (const Group& group : groups) {
            filler.add_jobs(store, group, first_gpu, group.gpus * gpus / 1000, end - days);
            first_gpu += group.gpus * gpus / 1000;
        }
        while (store.pack_quiet_journals(WallTime::max())) {
        }
        filler.add_journals(store);
        // Before the blocks are there, or else the hub would read them all for this.
        while (settle_summaries(store, settings, end, 10'000)) {
        }
    };
    const auto written = Store::open_to_write(settings.hub.store, settings.slurm.cluster).and_then([&](Store store) {
        return store.write(add_jobs);
    });
    if (!written) return report_failure(written.error());
    sql::Database database{settings.hub.store, true};
    filler.add_blocks(database);
    return 0;
}

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    using namespace sjoule;
    return guarded_main([&] {
        if (argc < 4 || std::stoi(argv[1]) % 100 != 0)
            return report_failure({"usage: fill-gpu-store GPUS DAYS END [released], with GPUS in hundreds"},
                                  exit_wrong_call);
        const auto settings = load_site_settings();
        if (!settings) return report_failure(settings.error());
        return bench::fill(*settings, std::stoi(argv[1]), std::chrono::days{std::stoi(argv[2])},
                           std::chrono::floor<std::chrono::minutes>(from_unix_seconds(std::stoll(argv[3]))), argc > 4);
    });
}
