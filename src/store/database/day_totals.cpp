#include "store/database/day_totals.hpp"

#include "store/database/records.hpp"

namespace sjoule {
namespace {

WallTime midnight_before(WallTime time) { return std::chrono::floor<std::chrono::days>(time); }

}  // namespace

std::int64_t basis_of(const DayHead& head, const PriceSeries* prices) {
    // Raise it with any change to how a Tally counts a job, or to what a day's record holds.
    constexpr std::uint64_t method = 1;
    const bool has_costs = prices != nullptr && head.kind == TotalsKind::jobs;
    return static_cast<std::int64_t>(method + (has_costs ? prices->fingerprint(head.span) : 0));
}

std::vector<DayHead> StoreReader::day_heads(TotalsKind kind, WallTime since, WallTime until) const {
    std::vector<DayHead> heads;
    auto rows = database().query(
        "SELECT day, from_time, to_time, basis FROM day_totals WHERE day >= ? AND day < ? AND kind = ? "
        "AND basis IS NOT NULL ORDER BY day",
        since, until, kind);
    while (rows.next()) heads.push_back({kind, rows.time(0), {rows.time(1), rows.time(2)}, rows.integer(3)});
    return heads;
}

std::optional<std::string> StoreReader::day_record(const DayHead& head) const {
    auto row =
        database().query("SELECT record, checksum FROM day_totals WHERE day = ? AND kind = ?", head.day, head.kind);
    if (!row.next()) return std::nullopt;
    const StoredRecord record{row, 0};
    return record.checksum && !record.fails_checksum() ? std::optional{std::string{record.bytes}} : std::nullopt;
}

std::vector<WallTime> StoreReader::days_with_rows(TotalsKind kind, WallTime now) const {
    const auto first_row_from = [&](WallTime time) {
        return kind == TotalsKind::jobs
                   ? database().integer("SELECT min(last_time) FROM job_summaries WHERE last_time >= ?", time)
                   : database().integer("SELECT min(start_time) FROM node_ledger WHERE grain = ? AND start_time >= ?",
                                        ledger_by_quarter, time);
    };
    std::vector<WallTime> days;
    for (auto first = first_row_from(WallTime{}); first && WallTime{*first * 1ms} < midnight_before(now);) {
        days.push_back(midnight_before(WallTime{*first * 1ms}));
        first = first_row_from(days.back() + 24h);
    }
    return days;
}

std::set<WallTime> StoreReader::days_of_changed_jobs() const {
    return database().column<std::set<WallTime>>(
        "SELECT last_time - last_time % 86400000 FROM unsummarised CROSS JOIN job_summaries USING (job_key) "
        "WHERE need = 0");
}

void StoreWriter::begin_day_totals(const DayHead& head) {
    database().run("REPLACE INTO day_totals (day, kind) VALUES (?, ?)", head.day, head.kind);
}

void StoreWriter::finish_day_totals(const DayHead& head, std::string_view record) {
    database().run(
        "UPDATE day_totals SET from_time = ?, to_time = ?, basis = ?, checksum = ?, record = ? WHERE day = ? AND kind "
        "= ?",
        head.span.from, head.span.to, head.basis, checksum_of(record), sql::Blob{record}, head.day, head.kind);
}

void StoreWriter::forget_job_totals_at(WallTime time) {
    database().run("DELETE FROM day_totals WHERE day = ?1 - ?1 % 86400000 AND kind = ?2", time, TotalsKind::jobs);
}

void StoreWriter::forget_job_totals_of(JobKey key) {
    for (const WallTime time :
         database().column<std::vector<WallTime>>("SELECT last_time FROM job_summaries WHERE job_key = ?", key))
        forget_job_totals_at(time);
}

void StoreWriter::forget_ledger_totals_at(WallTime time) {
    database().run("DELETE FROM day_totals WHERE day = ? AND kind > ?", midnight_before(time), TotalsKind::jobs);
}

std::vector<TimeSpan> take_days(const StoreReader& store, TotalsKind kind, const TimeSpan& span,
                                const PriceSeries* prices, const std::function<bool(const DayHead&)>& take) {
    std::vector<TimeSpan> rest;
    WallTime from = span.from;
    for (const DayHead& head : store.day_heads(kind, span.from, span.to)) {
        if (head.next_day() > span.to || head.basis != basis_of(head, prices) || !take(head)) continue;
        if (from < head.day) rest.push_back({from, head.day});
        from = head.next_day();
    }
    if (from < span.to) rest.push_back({from, span.to});
    return rest;
}

}  // namespace sjoule
