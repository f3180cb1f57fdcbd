#pragma once

#include <algorithm>
#include <vector>

#include "core/model/units.hpp"

namespace sjoule {

// The shortest RAPL range lasts 65 s at 1,000 W and two wraps look like one. A longer span would
// also have to be guessed between the jobs that came and went in it.
constexpr Duration longest_trusted_span = 30s;

// One counter's growth over its own times, which can be cut anywhere without losing a unit.
class Track {
public:
    struct Amount {
        std::int64_t value = 0;
        Duration known{};
    };

    // The growth since the previous call; empty for a gap. The first call only sets the origin.
    void add(MonoTime at, std::optional<std::int64_t> growth);
    void trust_next_span(Duration length) { trusted_span_ = std::max(length, longest_trusted_span); }
    [[nodiscard]] Amount between(MonoTime from, MonoTime to) const;
    void forget_before(MonoTime time);

private:
    struct Span {
        MonoTime from;
        MonoTime to;
        std::int64_t growth = 0;

        [[nodiscard]] std::int64_t growth_until(MonoTime time) const;
    };

    std::vector<Span> spans_;  // There are few, and even an empty deque takes half a kilobyte.
    std::optional<MonoTime> last_;
    Duration trusted_span_ = longest_trusted_span;
    std::int64_t waiting_ = 0;  // Growth that arrived with no time to spread it over.
};

}  // namespace sjoule
