#include <algorithm>

#include "core/model/meter_kind.hpp"
#include "health/like_nodes.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

double watts_of(std::int64_t milliwatts) { return static_cast<double>(milliwatts) / 1000; }

std::optional<double> own_watts(sql::Database& database, const std::string& node, const Baseline& baseline) {
    auto rows =
        database.query("SELECT kind, milliwatts FROM baselines WHERE node = ? AND meter = ?", node, baseline.meter);
    if (!rows.next() || !is_kept_for_kind(rows.view(0), baseline.kind)) return std::nullopt;
    return watts_of(rows.integer(1));
}

}  // namespace

void StoreWriter::keep(const std::string& node, const Baseline& baseline) {
    // A node that has a row is offered no other, so this is what the like nodes agree on. A row far from it is a fault.
    if (baseline.origin == BaselineOrigin::like_nodes) {
        const auto own = own_watts(database(), node, baseline);
        if (!own || departs_from({baseline.kind, baseline.watts, true}, *own))
            database().run("DELETE FROM baselines WHERE node = ? AND meter = ?", node, baseline.meter);
    }
    if (baseline.origin != BaselineOrigin::learned) return;
    database().run("INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?)", node, baseline.meter, baseline.kind,
                   std::int64_t{std::llround(baseline.watts * 1000)});
}

std::optional<Baseline> StoreReader::better_than(const std::string& node, const Baseline& baseline) const {
    if (baseline.origin >= BaselineOrigin::learned) return std::nullopt;
    if (const auto own = own_watts(database(), node, baseline))
        return Baseline{baseline.meter, baseline.kind, *own, BaselineOrigin::learned};
    auto alike = database().column<std::vector<std::int64_t>>(
        "SELECT milliwatts FROM baselines WHERE kind = ? LIMIT 51", baseline.kind);
    if (alike.empty()) return std::nullopt;
    std::sort(alike.begin(), alike.end());
    return Baseline{baseline.meter, baseline.kind, watts_of(alike[(alike.size() - 1) / 2]), BaselineOrigin::like_nodes};
}

}  // namespace sjoule
