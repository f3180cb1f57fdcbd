#include "store/database/records.hpp"

#include <zlib.h>

#include "link/protocol/messages.hpp"
#include "slurm/sacct/accounted_codec.hpp"

namespace sjoule {
namespace {

// Each joule is counted under a part and under a quality. Without a checksum, only that shows a changed amount.
bool adds_up(const EnergyShare& energy) {
    std::uint64_t difference = 0;
    for (const auto& part : energy.by_part) difference += static_cast<std::uint64_t>(part ? part->value : 0);
    for (const auto& part : energy.by_quality) difference -= static_cast<std::uint64_t>(part ? part->value : 0);
    return difference == 0;
}

}  // namespace

std::int64_t checksum_of(std::string_view bytes) {
    return static_cast<std::int64_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::optional<NodeUsage> usage_in(const StoredRecord& record, std::int64_t raw_id, std::string_view node,
                                  WallTime first_seen) {
    if (record.fails_checksum()) return std::nullopt;
    auto usage = decode_usage(record.bytes);
    if (!usage || usage->identity.raw_id != raw_id || usage->node != node || usage->first_seen != first_seen)
        return std::nullopt;
    if (!record.checksum && !adds_up(usage->energy)) return std::nullopt;
    return std::move(*usage);
}

std::optional<StepUsage> step_in(const StoredRecord& record, std::string_view id) {
    if (record.fails_checksum()) return std::nullopt;
    auto step = decode_step(record.bytes);
    if (!step || step->id != id || (!record.checksum && !adds_up(step->energy))) return std::nullopt;
    return std::move(*step);
}

std::optional<std::vector<Series>> series_in(const StoredRecord& record, std::int64_t format, IsWanted is_wanted) {
    if (record.fails_checksum()) return std::nullopt;
    auto all = unpack_series(static_cast<BlockFormat>(format), record.bytes, is_wanted);
    if (!all) return std::nullopt;
    return std::move(*all);
}

std::optional<Batch> batch_in(const StoredRecord& record, std::string_view node) {
    if (record.fails_checksum()) return std::nullopt;
    auto batch = decode_batch(record.bytes);
    if (!batch || batch->node != node || batch->jobs.empty()) return std::nullopt;
    return std::move(*batch);
}

bool add_accounted_in(const StoredRecord& record, std::string_view id, AccountedHistory& history) {
    const std::size_t before = history.jobs.size();
    if (!record.fails_checksum() && decode_accounted(record.bytes, history) && history.jobs.size() == before + 1 &&
        (record.checksum || accounted_id(history.jobs.back()) == id)) {
        return true;
    }
    history.jobs.resize(before);
    return false;
}

}  // namespace sjoule
