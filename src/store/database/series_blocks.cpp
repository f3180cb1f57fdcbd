#include "store/database/records.hpp"
#include "store/database/series_codec.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

// Each block costs about 100 bytes for its row, its names and the training of its models. So a small block is extended
// for up to five hours.
void add_block(sql::Database& database, std::int64_t usage_id, std::vector<Series> all) {
    constexpr std::int64_t small_bytes = 2000;
    std::optional<std::int64_t> continued;
    if (auto last =
            database.query("SELECT id, format, series, checksum FROM series_blocks WHERE id = (SELECT max(id) FROM "
                           "series_blocks WHERE usage_id = ?) AND length(series) < ? AND NOT is_thinned",
                           usage_id, small_bytes);
        last.next()) {
        auto earlier = series_in({last, 2}, last.integer(1));
        if (earlier && !earlier->empty() && all.front().start - earlier->front().start < 5h) {
            for (const Series& series : all) append_series(*earlier, series);
            all = std::move(*earlier);
            continued = last.integer(0);
        }
    }
    WallTime end;
    for (const Series& series : all) end = std::max(end, series.end());
    const PackedBlock block = pack_block(all);
    database.run("REPLACE INTO series_blocks VALUES (?, ?, ?, ?, ?, 0, ?)", continued, usage_id, end,
                 sql::Blob{block.bytes}, block.format, checksum_of(block.bytes));
}

// Its blocks reach its end, and its node's journal begins well after them. The journal takes long to decode.
bool is_all_packed(sql::Database& database, std::optional<std::int64_t> usage_id, const NodeUsage& usage) {
    if (!usage.ended) return false;
    auto last =
        database.query("SELECT end_time FROM series_blocks WHERE usage_id = ? ORDER BY id DESC LIMIT 1", usage_id);
    if (!last.next() || last.time(0) < usage.until) return false;
    return database.integer("SELECT until > ? FROM journal WHERE node = ? ORDER BY id LIMIT 1",
                            WallTime{last.time(0) + 1h}, usage.node) == 1;
}

}  // namespace

std::vector<Series> StoreReader::series(const NodeUsage& usage, WallTime since) const {
    return series(usage, SeriesScope{since});
}

std::vector<Series> StoreReader::series(const NodeUsage& usage, const SeriesScope& scope) const {
    const WallTime since = scope.since;
    const auto id = usage_id(usage);
    std::vector<Series> all;
    const auto leave_out = [&](RecordKind kind, std::int64_t row) {
        note_damage({usage.identity.raw_id, kind, row, "", usage.node, usage.first_seen});
    };
    auto blocks = database().query(
        "SELECT id, format, series, checksum, end_time FROM series_blocks WHERE usage_id = ? AND end_time >= ? "
        "ORDER BY id",
        id, since);
    while (blocks.next()) {
        if (const auto block = series_in({blocks, 2}, blocks.integer(1), scope.is_wanted)) {
            for (const Series& series : *block) append_series(all, series);
        } else {
            leave_out(RecordKind::series, blocks.integer(0));
        }
        if (blocks.time(4) > scope.until) return all;
    }
    if (is_all_packed(database(), id, usage)) return all;
    std::vector<UsageUpdate> latest_first;
    read_journal(usage, since, latest_first);
    for (; !latest_first.empty(); latest_first.pop_back()) {
        for (const Series& series : latest_first.back().series) {
            if (scope.is_wanted(series.metric)) append_series(all, series);
        }
    }
    return all;
}

void StoreWriter::pack_journal(const std::string& node) {
    std::map<std::int64_t, std::vector<Series>> by_usage;
    Damages damaged;
    for (auto rows = database().query("SELECT id, batch, checksum FROM journal WHERE node = ? ORDER BY id", node);
         rows.next();) {
        const Batch batch = batch_in({rows, 1}, node).value_or(Batch{});
        if (batch.jobs.empty()) damaged.insert({0, RecordKind::journal, rows.integer(0)});
        for (const UsageUpdate& update : batch.jobs) {
            const auto id = usage_id(update.usage);
            if (!id) {
                damaged.insert({0, RecordKind::journal, rows.integer(0)});
                continue;
            }
            for (const Series& series : update.series) append_series(by_usage[*id], series);
        }
    }
    set_aside(damaged);
    for (auto& [id, series] : by_usage) add_block(database(), id, std::move(series));
    database().run("DELETE FROM journal WHERE node = ?", node);
}

}  // namespace sjoule
