#include <zstd.h>

#include "store/columns.hpp"
#include "store/store.hpp"
#include "wire/messages.hpp"

namespace sjoule {
namespace {

std::string compress(const std::string& bytes) {
    constexpr int level = 3;
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const std::size_t size = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), level);
    if (ZSTD_isError(size) != 0) throw sql::Failure{ZSTD_getErrorName(size)};
    packed.resize(size);
    return packed;
}

std::string expand(const std::string& packed) {
    const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > 1024 * bytes_per_mib) throw sql::Failure{"a block of series is damaged"};
    std::string bytes(size, '\0');
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size) {
        throw sql::Failure{"a block of series is damaged"};
    }
    return bytes;
}

}  // namespace

std::vector<Series> StoreReader::series(const NodeUsage& usage, WallTime since) const {
    std::vector<Series> all;
    auto blocks =
        database().query("SELECT zstd_series FROM series_blocks WHERE usage_id = ? AND end_time >= ? ORDER BY id",
                         usage_id(usage), since);
    while (blocks.next()) {
        for (const Series& series : intact(decode_series(expand(blocks.text(0))))) append_series(all, series);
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
        const Batch batch = intact(decode_batch(rows.text(0)));
        for (const UsageUpdate& update : batch.jobs) {
            if (update.series.empty()) continue;
            auto& all = by_usage[usage_id(update.usage)];
            for (const Series& series : update.series) append_series(all, series);
        }
    }
    for (const auto& [id, series] : by_usage) {
        WallTime end;
        for (const Series& each : series) end = std::max(end, each.end());
        database().run("INSERT INTO series_blocks VALUES (NULL, ?, ?, ?)", id, end,
                       sql::Blob{compress(encode(series))});
    }
    database().run("DELETE FROM journal WHERE node = ?", node);
}

}  // namespace sjoule
