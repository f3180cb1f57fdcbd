#include "measure/ledger/track.hpp"

#include <algorithm>
#include <utility>

namespace sjoule {

std::int64_t Track::Span::growth_until(MonoTime time) const {
    if (time >= to) return growth;
    return std::llround(static_cast<double>(growth) * (to_seconds(time - from) / to_seconds(to - from)));
}

void Track::add(MonoTime at, std::optional<std::int64_t> growth) {
    if (last_ && at <= *last_) {
        waiting_ += growth.value_or(0);
        return;
    }
    const std::int64_t waiting = std::exchange(waiting_, 0);
    const Duration trusted = std::exchange(trusted_span_, longest_trusted_span);
    if (last_ && growth && at - *last_ <= trusted) spans_.push_back({*last_, at, *growth + waiting});
    last_ = at;
}

Track::Amount Track::between(MonoTime from, MonoTime to) const {
    Amount amount;
    for (const Span& span : spans_) {
        if (span.from >= to) break;
        const MonoTime first = std::max(from, span.from);
        const MonoTime last = std::min(to, span.to);
        if (first >= last) continue;
        amount.value += span.growth_until(last) - span.growth_until(first);
        amount.known += last - first;
    }
    return amount;
}

void Track::forget_before(MonoTime time) {
    std::erase_if(spans_, [&](const Span& span) { return span.to <= time; });
}

}  // namespace sjoule
