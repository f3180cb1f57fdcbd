// series-size CSV...: the bytes that the store takes for each value of those logs of power, at 0.1 W.
// A column is a node, and each cell becomes one point, of the joules in 10 s. It exits 1 if a value comes back changed.
#include <fmt/core.h>

#include <algorithm>

#include "core/system/guarded_main.hpp"
#include "link/protocol/messages.hpp"
#include "power_log.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"
#include "support/scratch.hpp"

namespace sjoule::bench {
namespace {

constexpr std::size_t points_in_a_batch = 6;

Series piece_of(const Series& whole, std::size_t first, std::size_t count) {
    const auto point = [&](std::size_t index) {
        return whole.points.begin() + static_cast<std::ptrdiff_t>(std::min(index, whole.points.size()));
    };
    return {whole.metric,
            whole.device,
            first == 0 ? whole.start : point(first - 1)->end,
            {point(first), point(first + count)}};
}

bool comes_back_whole(StoreWriter& store, const NodeUsage& usage, const Series& whole) {
    for (std::size_t first = 0; first < whole.points.size(); first += points_in_a_batch) {
        const UsageUpdate update{usage, {piece_of(whole, first, points_in_a_batch)}, {}};
        const Batch batch{usage.node, usage.identity.raw_id, static_cast<std::int64_t>(first) + 1, {update}, {}, {}};
        store.add_batch(batch, encode(batch));
    }
    store.pack_journal(usage.node);
    return store.series(usage) == std::vector{whole};
}

int measure(const std::vector<std::string>& files, const std::string& path) {
    Store store = Store::open_to_write(path, "").value();
    double values = 0;
    bool all_whole = true;
    NodeUsage usage;
    usage.first_seen = from_unix_seconds(1'800'000'000);
    for (const std::string& file : files) {
        ++usage.identity.raw_id;
        for (const auto& [node, log] : read_power_log(file)) {
            usage.node = node;
            Series whole{Metric::cpu_joules, "package-0", usage.first_seen, {}};
            for (const Real& watts : log)
                whole.points.push_back({whole.end() + 10s, watts ? Count{std::llround(*watts * 10)} : Count{}});
            values += static_cast<double>(std::ranges::count_if(log, &Real::has_value));
            const auto written =
                store.write([&](StoreWriter& writer) { all_whole &= comes_back_whole(writer, usage, whole); });
            if (!written) return report_failure(written.error());
        }
    }
    sql::Database database{path, false};
    const auto per_value = [&](const char* query) {
        return static_cast<double>(database.integer(query).value_or(0)) / values;
    };
    fmt::print("{:.0f} values; gaps are stored but not counted. Bytes a value:\n", values);
    fmt::print("in the store's blocks              {:.3f}\n",
               per_value("SELECT sum(length(series)) FROM series_blocks"));
    fmt::print("with SQLite's rows and indexes     {:.3f}\n",
               per_value("SELECT sum(pgsize) FROM dbstat WHERE name LIKE 'series_blocks%'"));
    return all_whole ? 0 : report_failure({"a series came back changed"});
}

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    using namespace sjoule;
    return guarded_main([&] {
        if (argc < 2) return report_failure({"no log of power was given, so nothing is measured"}, 0);
        const test::Scratch folder;
        return bench::measure({argv + 1, argv + argc}, folder / "hub.db");
    });
}
