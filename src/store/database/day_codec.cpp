// The records of day_totals.hpp. Each is a list of items, whose values are packed by type.
#include "core/model/job.hpp"
#include "sjoule.pb.h"
#include "store/database/day_totals.hpp"

namespace sjoule {
namespace {

// The bindings name every member, so that a new one cannot be forgotten here.
void visit_day_values(Tally& tally, auto& each) {
    auto& [jobs, ran, core_hours, gpu_hours, joules, by_quality, by_scope, without_gpus, shared, partly_read, coverage,
           short_jobs, wasted, judged, by_cause, cpu, memory, memory_hours, gpu, gpu_peak, gpu_bytes, gpu_watts,
           under_threshold, intensity, by_forecast, saved_grams, saving, price] = tally;
    auto& [accepted, slowed, unknown, partly_known, estimated, saved_joules, squared_errors, common_error] = saving;
    each(jobs, ran, without_gpus, shared, partly_read, short_jobs, judged, memory_hours, gpu_bytes, by_forecast);
    each(accepted, slowed, unknown, partly_known, estimated, saved_joules, squared_errors, common_error);
    for (Sum* sum : {&core_hours, &gpu_hours, &joules, &wasted, &saved_grams}) each(sum->amount, sum->jobs);
    for (WeightedMean* mean :
         {&coverage, &cpu, &memory, &gpu, &gpu_peak, &gpu_watts, &under_threshold, &intensity, &price})
        each(mean->weighted_sum, mean->weight, mean->jobs);
    for (double& amount : by_quality) each(amount);
    for (double& amount : by_scope) each(amount);
    for (double& amount : by_cause) each(amount);
}

void visit_day_values(JobGroup& group, auto& each) {
    each(group.uid, group.user, group.account, group.partition, group.span.from, group.span.to);
    visit_day_values(group.tally, each);
}

struct NamedLedger {
    std::string_view node;
    NodeLedger ledger;
};

void visit_day_values(NamedLedger& named, auto& each) {
    auto& [meter, jobs, idle, system, estimated, covered, held, by_part, covered_whole] = named.ledger.balance;
    each(named.node, named.ledger.heard, meter, jobs, idle, system, estimated, covered, held, covered_whole);
    for (auto& amount : by_part) each(amount);
}

void visit_day_values(LedgerTotal& total, auto& each) {
    auto& [span, jobs, idle, system, estimated, components, covered] = total;
    each(span.from, span.to, jobs, idle, system, estimated, components, covered);
}

// Most of a tally's numbers are 0. So each item begins with a mask of those of its reals that are not, which leaves
// room for 64.
class DayWriter {
public:
    template <class Item>
    void add(Item item) {
        const int mask_at = out_.integers_size();
        out_.add_integers(0);
        mask_ = 0;
        bit_ = 1;
        visit_day_values(item, *this);
        out_.set_integers(mask_at, static_cast<std::int64_t>(mask_));
    }

    void operator()(const auto&... values) { (put(values), ...); }
    [[nodiscard]] std::string finish() const { return out_.SerializeAsString(); }

private:
    void put(std::int64_t value) { out_.add_integers(value); }
    void put(std::uint32_t value) { out_.add_integers(value); }
    void put(Microjoules value) { put(value.value); }
    void put(Duration value) { put(value.count()); }
    void put(WallTime value) { put(value.time_since_epoch().count()); }

    void put(double value) {
        if (bit_ == 0) throw std::logic_error{"an item of a day's totals has too many numbers"};
        if (value != 0) {
            mask_ |= bit_;
            out_.add_reals(value);
        }
        bit_ <<= 1U;
    }

    void put(std::string_view text) {
        put(std::ssize(text));
        out_.mutable_texts()->append(text);
    }

    template <class T>
    void put(const std::optional<T>& value) {
        out_.add_integers(value ? 1 : 0);
        if (value) put(*value);
    }

    pb::Summary out_;
    std::uint64_t mask_ = 0;
    std::uint64_t bit_ = 1;
};

class DayReader {
public:
    explicit DayReader(const pb::Summary& in) : in_{in}, texts_{in.texts()} {}

    bool next(auto& item) {
        if (integers_ >= in_.integers_size()) return false;
        mask_ = static_cast<std::uint64_t>(integer());
        visit_day_values(item, *this);
        return true;
    }

    void operator()(auto&... values) { (take(values), ...); }

private:
    std::int64_t integer() { return integers_ < in_.integers_size() ? in_.integers(integers_++) : 0; }
    void take(std::int64_t& value) { value = integer(); }
    void take(std::uint32_t& value) { value = static_cast<std::uint32_t>(integer()); }
    void take(Microjoules& value) { value = {integer()}; }
    void take(Duration& value) { value = Duration{integer()}; }
    void take(WallTime& value) { value = WallTime{WallTime::duration{integer()}}; }

    void take(double& value) {
        value = (mask_ & 1U) != 0 && reals_ < in_.reals_size() ? in_.reals(reals_++) : 0;
        mask_ >>= 1U;
    }

    void take(std::string_view& text) {
        text = texts_.substr(0, static_cast<std::size_t>(integer()));
        texts_.remove_prefix(text.size());
    }

    template <class T>
    void take(std::optional<T>& value) {
        value.reset();
        if (integer() != 0) take(value.emplace());
    }

    const pb::Summary& in_;
    std::string_view texts_;
    std::uint64_t mask_ = 0;
    int integers_ = 0;
    int reals_ = 0;
};

template <class Item>
bool read_day_items(const StoreReader& store, const DayHead& head, const auto& visit) {
    const auto record = store.day_record(head);
    pb::Summary message;
    if (!record || !message.ParseFromString(*record)) return false;
    Item item{};
    for (DayReader reader{message}; reader.next(item);) visit(item);
    return true;
}

}  // namespace

std::string encode_day(const JobGrouper& groups) {
    DayWriter writer;
    groups.each([&](const JobGroup& group) { writer.add(group); });
    return writer.finish();
}

std::string encode_day(const std::vector<NodeLedger>& nodes) {
    DayWriter writer;
    for (const NodeLedger& ledger : nodes) writer.add(NamedLedger{ledger.node, ledger});
    return writer.finish();
}

std::string encode_day(const std::vector<LedgerTotal>& quarters) {
    DayWriter writer;
    for (const LedgerTotal& total : quarters) writer.add(total);
    return writer.finish();
}

bool read_day(const StoreReader& store, const DayHead& head, const std::function<void(const JobGroup&)>& visit) {
    return read_day_items<JobGroup>(store, head, visit);
}

bool read_day(const StoreReader& store, const DayHead& head,
              const std::function<void(std::string_view, const NodeLedger&)>& visit) {
    return read_day_items<NamedLedger>(store, head, [&](const NamedLedger& named) { visit(named.node, named.ledger); });
}

bool read_day(const StoreReader& store, const DayHead& head, const std::function<void(const LedgerTotal&)>& visit) {
    return read_day_items<LedgerTotal>(store, head, visit);
}

}  // namespace sjoule
