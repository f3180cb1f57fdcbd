#include "store/upkeep/day_totals_worker.hpp"

#include "core/model/job.hpp"
#include "jobs/totals/prices.hpp"

namespace sjoule {
namespace {

// The latest come first, since most questions are about them.
std::vector<DayHead> days_to_add_up(const StoreReader& store, const PriceSeries* prices, WallTime now,
                                    bool checks_records) {
    std::vector<DayHead> lacking;
    for (const TotalsKind kind : {TotalsKind::jobs, TotalsKind::nodes, TotalsKind::quarters}) {
        std::set<WallTime> done;
        for (const DayHead& head : store.day_heads(kind, WallTime{}, now)) {
            if (head.basis == basis_of(head, prices) && (!checks_records || store.day_record(head)))
                done.insert(head.day);
        }
        for (const WallTime day : store.days_with_rows(kind, now)) {
            if (!done.contains(day)) lacking.push_back({kind, day, {day, day}});
        }
    }
    std::ranges::stable_sort(lacking, std::greater{}, &DayHead::day);
    return lacking;
}

// It is empty if a summary is damaged.
std::optional<std::string> record_of_jobs(const StoreReader& store, DayHead& head, const PriceSeries* prices) {
    JobGrouper groups;
    JobSummary priced;
    const auto add = [&](const JobSummary& job) {
        if (prices != nullptr) {
            priced = job;
            priced.price_per_kwh = prices->mean_for(job);
        }
        groups.add(prices != nullptr ? priced : job);
    };
    if (!store.scan_summaries({.ends = {{head.day, head.next_day()}}}, add).empty()) return std::nullopt;
    groups.each([&](const JobGroup& group) {
        head.span = {std::min(head.span.from, group.span.from), std::max(head.span.to, group.span.to)};
    });
    return encode_day(groups);
}

std::optional<std::string> record_of_day(const StoreReader& store, DayHead& head, const PriceSeries* prices) {
    if (head.kind == TotalsKind::jobs) return record_of_jobs(store, head, prices);
    head.span = {head.day, head.next_day()};
    return head.kind == TotalsKind::nodes ? encode_day(store.whole_quarters_by_node(head.day, head.next_day()))
                                          : encode_day(store.ledger_totals(head.day, head.next_day()));
}

}  // namespace

Duration DayTotalsWorker::serve(unsigned) {
    const bool checks_records = std::chrono::abs(clock_.wall() - checked_at_) >= 24h;
    if (const auto done = add_up_days(checks_records)) {
        if (checks_records) checked_at_ = clock_.wall();
        fault_.recovered("the hub adds up past days again");
    } else if (!stopping_) {
        fault_.fault("the hub cannot add up past days, so totals over long periods are slower: " +
                     done.error().message);
    }
    return settings_.slurm.refresh;
}

Result<> DayTotalsWorker::add_up_days(bool checks_records) {
    auto store = Store::open_to_read(settings_.hub.store);
    if (!store) return fail(store.error());
    store->abandon_when(stopping_);
    const auto prices = varying_prices(settings_.site);
    std::vector<DayHead> lacking;
    auto done = store->read([&](const StoreReader& reader) {
        lacking = days_to_add_up(reader, prices.get(), clock_.wall(), checks_records);
    });
    for (auto day = lacking.begin(); done && day != lacking.end() && !stopping_; ++day)
        done = add_up(*store, *day, prices.get());
    return done;
}

// An empty row is stored first. Any change to the day after that deletes it, and then the totals have no row to fill.
Result<> DayTotalsWorker::add_up(Store& store, DayHead head, const PriceSeries* prices) {
    std::optional<std::string> record;
    return writer_.submit_and_wait([&](StoreWriter& writer) { writer.begin_day_totals(head); })
        .and_then([&] {
            return store.read([&](const StoreReader& reader) { record = record_of_day(reader, head, prices); });
        })
        .and_then([&] {
            head.basis = basis_of(head, prices);
            const Damages damage = store.take_damage();
            return writer_.submit_and_wait([&](StoreWriter& writer) {
                if (record) writer.finish_day_totals(head, *record);
                writer.set_aside(damage);
            });
        });
}

}  // namespace sjoule
