#include "jobs/totals/tally_divider.hpp"

#include <algorithm>

namespace sjoule {

// In both, time with no intensity has the mean of the rest.
double TallyDivider::carbon_share(const JobSummary& job, const Portion& portion) const {
    if (!job.intensity || !portion.span || portion.share == 1) return portion.share;
    const TimeSpan run = span_of(job).value_or(*portion.span);
    const double usual = grid_.over(run.from, run.to).mean;
    const auto inside = grid_.over(portion.span->from, portion.span->to);
    return portion.share * (usual > 0 ? 1 + inside.known_share * (inside.mean / usual - 1) : 1);
}

Real TallyDivider::price_in(const JobSummary& job, const Portion& portion) const {
    if (!prices_ || !job.price_per_kwh || !portion.span || portion.share == 1) return std::nullopt;
    return prices_->mean_for(job, *portion.span);
}

// A slice can be many pieces of time, as an hour of the day is. Each local hour or day lies in one slice.
void TallyDivider::price_slices(const JobSummary& job, const TimeSpan& span, CalendarUnit unit) {
    const TimeSpan run = span_of(job).value_or(span);
    const double held = held_during(job, run, span);
    for (TimeSpan piece{span.from, span.from}; piece.to < span.to;) {
        piece = {piece.to, std::min(end_of_local(unit == CalendarUnit::hour ? 1h : 24h, piece.to, zone()), span.to)};
        const auto slice = std::ranges::find(slices_, calendar_.divide(piece, unit).front().key, &Slice::key);
        const Real price = prices_->mean_for(job, piece);
        if (slice != slices_.end() && price)
            add_known(slice->price, Real{*price * held_during(job, run, piece) / held / slice->share});
    }
}

void TallyDivider::add_slices(const TimeSpan& part, CalendarUnit unit, double weight) {
    for (const auto& [key, share] : calendar_.divide(part, unit)) {
        const auto found = std::ranges::find(slices_, key, &Slice::key);
        Slice& slice = found != slices_.end() ? *found : slices_.emplace_back(Slice{key});
        slice.carbon_share = slice.share += share * weight;
    }
}

const std::vector<TallyDivider::Slice>& TallyDivider::divide(const JobSummary& job, const TimeSpan& span,
                                                             CalendarUnit unit) {
    slices_.clear();
    const TimeSpan run = job.mean_cpus ? span_of(job).value_or(span) : span;
    if (const auto resized = time_of_resizing(job, run); resized && span.from < *resized && *resized < span.to) {
        for (const TimeSpan& part : {TimeSpan{span.from, *resized}, TimeSpan{*resized, span.to}})
            add_slices(part, unit, held_during(job, run, part) / held_during(job, run, span));
    } else {
        for (const auto& [key, share] : calendar_.divide(span, unit)) slices_.push_back({key, share, share});
    }
    if (prices_ && job.price_per_kwh && slices_.size() > 1) price_slices(job, span, unit);
    const double usual = job.intensity && slices_.size() > 1 ? grid_.over(span.from, span.to).mean : 0;
    if (usual <= 0) return slices_;
    for (const IntensitySlot& slot : grid_.during(span.from, span.to)) {
        const TimeSpan piece{std::max(slot.from, span.from), std::min(slot.to, span.to)};
        const double excess =
            (slot.intensity / usual - 1) * to_seconds(piece.to - piece.from) / to_seconds(span.to - span.from);
        for (const auto& [key, share] : calendar_.divide(piece, unit)) {
            const auto slice = std::ranges::find(slices_, key, &Slice::key);
            if (slice != slices_.end()) slice->carbon_share += excess * share;
        }
    }
    return slices_;
}

}  // namespace sjoule
