#include "store/database/records.hpp"
#include "store/database/series_codec.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

constexpr const char* thinned_fact = "series_thinned_until";
constexpr const char* dropped_fact = "series_dropped_until";

// Agents' batches wait for the writer meanwhile.
constexpr std::int64_t most_blocks_in_a_commit = 200;

struct Block {
    std::int64_t id = 0;
    WallTime end;
};

// The policy may still need all of a running job's.
std::vector<Block> oldest_blocks(sql::Database& database, bool thinned, WallTime before) {
    std::vector<Block> blocks;
    auto rows = database.query(
        "SELECT b.id, b.end_time FROM series_blocks AS b CROSS JOIN node_usage AS u "
        "ON u.id = b.usage_id WHERE b.is_thinned = ? AND b.end_time < ? AND (u.ended OR NOT EXISTS "
        "(SELECT 1 FROM slurm_jobs WHERE raw_id = u.raw_id AND inquiries_left > 0)) ORDER BY b.end_time LIMIT ?",
        thinned ? 1 : 0, before, most_blocks_in_a_commit);
    while (rows.next()) blocks.push_back({rows.integer(0), rows.time(1)});
    return blocks;
}

std::optional<std::vector<Series>> series_of_block(sql::Database& database, std::int64_t id) {
    auto row = database.query("SELECT format, series, checksum FROM series_blocks WHERE id = ?", id);
    return row.next() ? series_in({row, 1}, row.integer(0)) : std::nullopt;
}

void advance(StoreWriter& store, const char* fact, const std::vector<Block>& done) {
    if (done.empty()) return;
    const WallTime before = store.time_fact(fact).value_or(WallTime{});
    store.set_fact(fact, std::max<WallTime>(before, std::chrono::ceil<std::chrono::seconds>(done.back().end)));
}

}  // namespace

SeriesHorizons StoreReader::series_horizons() const {
    return {time_fact(thinned_fact).value_or(WallTime{}), time_fact(dropped_fact).value_or(WallTime{})};
}

bool StoreWriter::pack_quiet_journals(WallTime before) {
    std::set<std::string> nodes;
    for (auto rows = database().query("SELECT node FROM journal WHERE until < ? LIMIT 20", before); rows.next();)
        nodes.insert(rows.text(0));
    for (const std::string& node : nodes) pack_journal(node);
    return !nodes.empty();
}

bool StoreWriter::thin_series(WallTime before, std::chrono::seconds interval) {
    const std::vector<Block> blocks = oldest_blocks(database(), false, before);
    for (const Block& block : blocks) {
        // A damaged one stays as it is until it is dropped, and holds up no other.
        auto all = series_of_block(database(), block.id);
        if (!all) {
            set_aside({Damage{0, RecordKind::series, block.id}});
            database().run("UPDATE series_blocks SET is_thinned = 1 WHERE id = ?", block.id);
            continue;
        }
        for (Series& series : *all) series = thinned(series, interval);
        const std::string bytes = pack_series(*all);
        database().run("UPDATE series_blocks SET is_thinned = 1, format = ?, series = ?, checksum = ? WHERE id = ?",
                       BlockFormat::range_coded, sql::Blob{bytes}, checksum_of(bytes), block.id);
    }
    advance(*this, thinned_fact, blocks);
    return !blocks.empty();
}

bool StoreWriter::drop_series(WallTime before) {
    const std::vector<Block> blocks = oldest_blocks(database(), true, before);
    for (const Block& block : blocks) database().run("DELETE FROM series_blocks WHERE id = ?", block.id);
    advance(*this, dropped_fact, blocks);
    return !blocks.empty();
}

}  // namespace sjoule
