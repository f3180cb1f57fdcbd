#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {

void StoreReader::scan_energy_writes(EnergyWrite::State state, WallTime ended_by,
                                     const std::function<bool(const EnergyWrite&)>& visit) const {
    auto rows = database().query("SELECT * FROM energy_writes WHERE state = ? AND end_time <= ? ORDER BY end_time DESC",
                                 state, ended_by);
    while (rows.next()) {
        const EnergyWrite write{rows.get<RawJobId>("raw_id"), rows.time("submit"),
                                rows.time("end_time"),        state,
                                rows.get<int>("tries"),       rows.maybe<std::int64_t>("joules")};
        if (!visit(write)) return;
    }
}

std::map<EnergyWrite::State, std::int64_t> StoreReader::count_energy_writes() const {
    std::map<EnergyWrite::State, std::int64_t> counts;
    auto rows = database().query("SELECT state, count(*) FROM energy_writes GROUP BY state");
    while (rows.next()) counts[rows.get<EnergyWrite::State>(0)] = rows.integer(1);
    return counts;
}

void StoreWriter::queue_energy_write(AttemptKey attempt, WallTime end) {
    database().run(
        "INSERT INTO energy_writes VALUES (?1, ?2, ?3, ?4, 0, NULL) "
        "ON CONFLICT (raw_id, submit) DO UPDATE SET end_time = ?3, state = ?4 WHERE state IN (?4, ?5)",
        attempt.first, attempt.second, end, EnergyWrite::State::waiting, EnergyWrite::State::incomplete);
}

void StoreWriter::keep(const EnergyWrite& write) {
    database().insert("INSERT OR REPLACE INTO energy_writes", {{"raw_id", write.raw_id},
                                                               {"submit", write.submit},
                                                               {"end_time", write.end},
                                                               {"state", write.state},
                                                               {"tries", write.tries},
                                                               {"joules", write.joules}});
}

void StoreWriter::forget_energy_writes(WallTime ended_before) {
    database().run("DELETE FROM energy_writes WHERE end_time < ?", ended_before);
}

}  // namespace sjoule
