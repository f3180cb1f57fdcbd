#include "store/columns.hpp"
#include "store/series_codec.hpp"
#include "store/store.hpp"
#include "wire/messages.hpp"

namespace sjoule {
namespace {

// A block's names, row and learning of odds cost some 100 bytes, so a small one is continued, for a few hours.
void add_block(sql::Database& database, std::optional<std::int64_t> usage_id, std::vector<Series> all) {
    constexpr std::int64_t small_bytes = 2000;
    std::optional<std::int64_t> continued;
    if (auto last = database.query("SELECT id, format, series FROM series_blocks WHERE id = (SELECT max(id) FROM "
                                   "series_blocks WHERE usage_id = ?) AND length(series) < ? AND NOT is_thinned",
                                   usage_id, small_bytes);
        last.next()) {
        auto earlier = unpack_series(static_cast<BlockFormat>(last.integer(1)), last.view(2));
        if (earlier && !earlier->empty() && all.front().start - earlier->front().start < 5h) {
            for (const Series& series : all) append_series(*earlier, series);
            all = std::move(*earlier);
            continued = last.integer(0);
        }
    }
    WallTime end;
    for (const Series& series : all) end = std::max(end, series.end());
    database.run("REPLACE INTO series_blocks VALUES (?, ?, ?, ?, ?, 0)", continued, usage_id, end,
                 sql::Blob{pack_series(all)}, static_cast<std::int64_t>(BlockFormat::range_coded));
}

}  // namespace

std::vector<Series> StoreReader::series(const NodeUsage& usage, WallTime since) const {
    std::vector<Series> all;
    auto blocks =
        database().query("SELECT format, series FROM series_blocks WHERE usage_id = ? AND end_time >= ? ORDER BY id",
                         usage_id(usage), since);
    while (blocks.next()) {
        const auto format = static_cast<BlockFormat>(blocks.integer(0));
        for (const Series& series : intact(unpack_series(format, blocks.view(1)))) append_series(all, series);
    }
    std::vector<UsageUpdate> latest_first;
    auto rows = database().query("SELECT batch FROM journal WHERE node = ? ORDER BY id DESC", usage.node);
    while ((latest_first.empty() || latest_first.back().usage.until >= since) && rows.next()) {
        Batch batch = intact(decode_batch(rows.text(0)));
        for (UsageUpdate& update : batch.jobs) {
            if (update.usage.identity.raw_id == usage.identity.raw_id && update.usage.first_seen == usage.first_seen)
                latest_first.push_back(std::move(update));
        }
    }
    for (; !latest_first.empty(); latest_first.pop_back()) {
        for (const Series& series : latest_first.back().series) append_series(all, series);
    }
    return all;
}

void StoreWriter::pack_journal(const std::string& node) {
    std::map<std::optional<std::int64_t>, std::vector<Series>> by_usage;
    for (auto rows = database().query("SELECT batch FROM journal WHERE node = ? ORDER BY id", node); rows.next();) {
        // A damaged row becomes a gap, or it would refuse this node's batches for ever.
        const Batch batch = decode_batch(rows.view(0)).value_or(Batch{});
        for (const UsageUpdate& update : batch.jobs) {
            if (update.series.empty()) continue;
            auto& all = by_usage[usage_id(update.usage)];
            for (const Series& series : update.series) append_series(all, series);
        }
    }
    for (auto& [id, series] : by_usage) add_block(database(), id, std::move(series));
    database().run("DELETE FROM journal WHERE node = ?", node);
}

}  // namespace sjoule
