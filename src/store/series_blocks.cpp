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

template <class Visit>
void for_each_journalled(sql::Database& database, const std::string& node, Visit visit) {
    auto rows = database.query("SELECT batch FROM journal WHERE node = ? ORDER BY id", node);
    while (rows.next()) {
        const Batch batch = intact(decode_batch(rows.text(0)));
        for (const UsageUpdate& update : batch.jobs) visit(update);
    }
}

}  // namespace

std::vector<Series> StoreReader::series(const NodeUsage& usage) const {
    std::vector<Series> all;
    auto blocks =
        database().query("SELECT zstd_series FROM series_blocks WHERE usage_id = ? ORDER BY id", usage_id(usage));
    while (blocks.next()) {
        for (const Series& series : intact(decode_series(expand(blocks.text(0))))) append_series(all, series);
    }
    for_each_journalled(database(), usage.node, [&](const UsageUpdate& update) {
        if (update.usage.identity.raw_id != usage.identity.raw_id || update.usage.first_seen != usage.first_seen)
            return;
        for (const Series& series : update.series) append_series(all, series);
    });
    return all;
}

void StoreWriter::pack_journal(const std::string& node) {
    std::map<std::optional<std::int64_t>, std::vector<Series>> by_usage;
    for_each_journalled(database(), node, [&](const UsageUpdate& update) {
        if (update.series.empty()) return;
        auto& all = by_usage[usage_id(update.usage)];
        for (const Series& series : update.series) append_series(all, series);
    });
    for (const auto& [id, series] : by_usage) {
        database().run("INSERT INTO series_blocks VALUES (NULL, ?, ?, ?)", id, series.back().end(),
                       sql::Blob{compress(encode(series))});
    }
    database().run("DELETE FROM journal WHERE node = ?", node);
}

}  // namespace sjoule
