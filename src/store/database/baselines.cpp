#include <algorithm>

#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

double watts_of(std::int64_t milliwatts) { return static_cast<double>(milliwatts) / 1000; }

}  // namespace

void StoreWriter::keep(const std::string& node, const Baseline& baseline) {
    // A node that has a row is offered no other, so it has given its own up as a fault.
    if (baseline.origin == BaselineOrigin::like_nodes)
        database().run("DELETE FROM baselines WHERE node = ? AND meter = ?", node, baseline.meter);
    if (baseline.origin != BaselineOrigin::learned) return;
    database().run("INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?)", node, baseline.meter, baseline.kind,
                   std::int64_t{std::llround(baseline.watts * 1000)});
}

std::optional<Baseline> StoreReader::better_than(const std::string& node, const Baseline& baseline) const {
    if (baseline.origin >= BaselineOrigin::learned) return std::nullopt;
    // A row from store version 2 has no class of memory in its kind, and is still this node's own.
    const std::string without_memory = baseline.kind.substr(0, baseline.kind.rfind(", memory class "));
    if (const auto own =
            database().integer("SELECT milliwatts FROM baselines WHERE node = ? AND meter = ? AND kind IN (?, ?)", node,
                               baseline.meter, baseline.kind, without_memory)) {
        return Baseline{baseline.meter, baseline.kind, watts_of(*own), BaselineOrigin::learned};
    }
    auto alike = database().column<std::vector<std::int64_t>>(
        "SELECT milliwatts FROM baselines WHERE kind = ? LIMIT 51", baseline.kind);
    if (alike.empty()) return std::nullopt;
    std::sort(alike.begin(), alike.end());
    return Baseline{baseline.meter, baseline.kind, watts_of(alike[(alike.size() - 1) / 2]), BaselineOrigin::like_nodes};
}

}  // namespace sjoule
