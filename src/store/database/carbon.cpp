#include <algorithm>

#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {
namespace {

IntensitySlot slot_in(const sql::Rows& row) { return {row.time(0), row.time(1), row.real(2), row.integer(3) != 0}; }

CarbonPlan plan_in(const sql::Rows& row) {
    const bool is_known = static_cast<std::size_t>(row.integer("state")) < plan_state_names.size();
    return {is_known ? static_cast<PlanState>(row.integer("state")) : PlanState::not_planned,
            row.time("allowed_until"),
            row.time("start_time"),
            row.time("earlier_start"),
            row.maybe<double>("intensity"),
            row.maybe<double>("intensity_at_submit"),
            row.maybe<double>("joules")};
}

}  // namespace

IntensitySlots StoreReader::intensities(const std::string& source, WallTime since, WallTime until) const {
    IntensitySlots slots;
    auto rows = database().query(
        "SELECT from_time, to_time, grams_per_kwh, is_forecast FROM intensities WHERE source = ? AND to_time > ? "
        "ORDER BY to_time",
        source, since);
    while (rows.next() && rows.time(0) < until) slots.push_back(slot_in(rows));
    return slots;
}

std::pair<WallTime, IntensitySlots> StoreReader::forecast(const std::string& source, WallTime by) const {
    std::pair<WallTime, IntensitySlots> found;
    auto rows = database().query(
        "SELECT from_time, to_time, grams_per_kwh, 1, issued FROM forecasts WHERE source = ?1 AND issued = "
        "(SELECT max(issued) FROM forecasts WHERE source = ?1 AND issued <= ?2) ORDER BY to_time",
        source, by);
    while (rows.next()) {
        found.first = rows.time(4);
        found.second.push_back(slot_in(rows));
    }
    return found;
}

// Only their ends have an index, and the first to start is among the first to end.
std::optional<WallTime> StoreReader::earliest_job_time() const {
    auto rows = database().query(
        "SELECT min(start_time) FROM (SELECT start_time FROM job_summaries ORDER BY last_time LIMIT 10000)");
    return rows.next() ? rows.maybe<WallTime>(0) : std::nullopt;
}

std::optional<CarbonPlan> StoreReader::carbon_plan(AttemptKey job) const {
    auto rows = database().query("SELECT * FROM carbon_plans WHERE number = ? AND submit = ?", job.first, job.second);
    return rows.next() ? std::optional{plan_in(rows)} : std::nullopt;
}

std::map<StoreReader::AttemptKey, CarbonPlan> StoreReader::open_carbon_plans() const {
    std::map<AttemptKey, CarbonPlan> plans;
    auto rows = database().query("SELECT * FROM carbon_plans WHERE state < 2");
    while (rows.next()) plans[{static_cast<RawJobId>(rows.integer("number")), rows.time("submit")}] = plan_in(rows);
    return plans;
}

void StoreWriter::add_intensities(const std::string& source, const IntensitySlots& slots) {
    if (slots.empty()) return;
    const IntensitySlots old = intensities(source, slots.front().from, slots.back().to);
    const IntensitySlots all = overlaid(old, slots);
    if (all == old) return;
    const auto first = std::mismatch(all.begin(), all.end(), old.begin(), old.end()).first;
    const auto last = std::mismatch(all.rbegin(), all.rend(), old.rbegin(), old.rend()).first.base();
    const WallTime from = first->from;
    const WallTime to = std::prev(last)->to;
    database().run("DELETE FROM intensities WHERE source = ? AND to_time > ? AND to_time <= ?", source, from, to);
    for (const IntensitySlot& slot : std::span{first, last}) {
        database().insert("INSERT INTO intensities", {{"source", source},
                                                      {"to_time", slot.to},
                                                      {"from_time", slot.from},
                                                      {"grams_per_kwh", slot.intensity},
                                                      {"is_forecast", slot.is_forecast}});
    }
    // From its submission, since a saving is reckoned against that time.
    database().run(
        "INSERT OR IGNORE INTO unsummarised SELECT job_key, 2 FROM job_summaries "
        "WHERE last_time >= ? AND first_time <= ? AND ran",
        from, to);
    database().run("UPDATE running_labels SET revision = revision + 1");
}

void StoreWriter::add_forecast(const std::string& source, WallTime issued, const IntensitySlots& slots) {
    const IntensitySlots before = forecast(source, issued).second;
    const auto same = [](const IntensitySlot& a, const IntensitySlot& b) {
        return a.from == b.from && a.to == b.to && a.intensity == b.intensity;
    };
    if (std::mismatch(slots.rbegin(), slots.rend(), before.rbegin(), before.rend(), same).first == slots.rend()) return;
    database().run("DELETE FROM forecasts WHERE source = ? AND issued = ?", source, issued);
    for (const IntensitySlot& slot : slots) {
        database().insert("INSERT INTO forecasts", {{"source", source},
                                                    {"issued", issued},
                                                    {"to_time", slot.to},
                                                    {"from_time", slot.from},
                                                    {"grams_per_kwh", slot.intensity}});
    }
}

void StoreWriter::keep(AttemptKey job, const CarbonPlan& plan) {
    database().insert("INSERT OR REPLACE INTO carbon_plans", {{"number", job.first},
                                                              {"submit", job.second},
                                                              {"state", plan.state},
                                                              {"allowed_until", plan.allowed_until},
                                                              {"start_time", plan.start},
                                                              {"earlier_start", plan.earlier_start},
                                                              {"intensity", plan.intensity},
                                                              {"intensity_at_submit", plan.intensity_at_submit},
                                                              {"joules", plan.joules}});
    database().run(
        "UPDATE running_labels SET revision = revision + 1 "
        "WHERE job_key IN (SELECT job_key FROM running_labels WHERE id_number = ?1 UNION SELECT ?1)",
        job.first);
}

}  // namespace sjoule
