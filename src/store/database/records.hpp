#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/usage.hpp"
#include "store/database/series_codec.hpp"
#include "store/database/sqlite.hpp"

// Decodes the records that the store keeps as blobs or text. Each function gives nothing for a damaged one.
namespace sjoule {

std::int64_t checksum_of(std::string_view bytes);

// It is valid until the next row.
struct StoredRecord {
    std::string_view bytes;
    std::optional<std::int64_t> checksum;  // Empty if it was stored before version 3.

    // The checksum is in the column after the bytes.
    StoredRecord(const sql::Rows& row, int column)
        : bytes{row.view(column)}, checksum{row.maybe<std::int64_t>(column + 1)} {}

    [[nodiscard]] bool fails_checksum() const { return checksum && *checksum != checksum_of(bytes); }
};

// The other arguments are what the record's row says of it.
std::optional<NodeUsage> usage_in(const StoredRecord& record, std::int64_t raw_id, std::string_view node,
                                  WallTime first_seen);
std::optional<StepUsage> step_in(const StoredRecord& record, std::string_view id);
std::optional<std::vector<Series>> series_in(const StoredRecord& record, std::int64_t format,
                                             IsWanted is_wanted = is_any_metric);
std::optional<Batch> batch_in(const StoredRecord& record, std::string_view node);
// Adds the job to `history`, or gives false.
bool add_accounted_in(const StoredRecord& record, std::string_view id, AccountedHistory& history);

// A damaged batch cannot say which jobs it had, so it is taken to have had each that was on its node at about that
// time.
inline bool may_be_in_batch(const NodeUsage& usage, WallTime batch_time) {
    return usage.first_seen <= batch_time + 2min && usage.until >= batch_time - 2min;
}

}  // namespace sjoule
