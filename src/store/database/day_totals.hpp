#pragma once

#include "jobs/totals/job_group.hpp"
#include "jobs/totals/tariff.hpp"
#include "site/report/site_ledger.hpp"
#include "store/database/store.hpp"

// A past day's rows, added up, so that a question about a year need not read them all. Any change to a day's rows
// deletes its totals in the same transaction. A reader uses the rows of any day whose totals are missing or damaged.
namespace sjoule {

// The numbers are stored.
enum class TotalsKind : std::uint8_t {
    jobs = 0,      // The summaries whose jobs ended on that day, in groups.
    nodes = 1,     // The ledger of each node.
    quarters = 2,  // The ledger of all nodes together, for each quarter hour.
};

// What can be known of a day's totals without reading them.
struct DayHead {
    TotalsKind kind = TotalsKind::jobs;
    WallTime day;            // Its midnight in UTC.
    TimeSpan span{};         // What its rows reach over.
    std::int64_t basis = 0;  // It tells how the figures were made, and by which prices.

    [[nodiscard]] WallTime next_day() const { return day + 24h; }
};

// The basis that the day's totals would have if they were made now. `prices` is null unless they vary by time.
std::int64_t basis_of(const DayHead& head, const PriceSeries* prices);

std::string encode_day(const JobGrouper& groups);
std::string encode_day(const std::vector<NodeLedger>& nodes);
std::string encode_day(const std::vector<LedgerTotal>& quarters);

// Each gives false, and visits nothing, if the day's record is damaged.
bool read_day(const StoreReader& store, const DayHead& head, const std::function<void(const JobGroup&)>& visit);
bool read_day(const StoreReader& store, const DayHead& head,
              const std::function<void(std::string_view node, const NodeLedger&)>& visit);
bool read_day(const StoreReader& store, const DayHead& head, const std::function<void(const LedgerTotal&)>& visit);

// Offers `take` each day that lies whole in the span and has totals of that kind and of today's basis. It gives the
// parts of the span that were not taken, in order. Like the span, they are without their ends.
std::vector<TimeSpan> take_days(const StoreReader& store, TotalsKind kind, const TimeSpan& span,
                                const PriceSeries* prices, const std::function<bool(const DayHead&)>& take);

}  // namespace sjoule
