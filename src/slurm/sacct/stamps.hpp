#pragma once

#include "core/model/time_zone.hpp"
#include "slurm/sacct/values.hpp"

namespace sjoule::sacct {

// More reasons why a cell gives no time.
constexpr Value not_yet = -3;       // "Unknown" or "None".
constexpr Value incomplete = -4;    // It lacks its year or its time of day.
constexpr Value day_or_month = -5;  // 01/02/2024
constexpr Value skipped_by_clocks = -6;

struct Stamp {
    Value unix_seconds = absent;
    std::int32_t or_later_by_seconds = 0;  // In the hour that comes twice each autumn.
    bool lacks_seconds = false;
};

class StampReader {
public:
    explicit StampReader(const TimeZone& zone) : zone_{zone} {}

    Stamp read(std::string_view text);

private:
    Stamp read_any_form(std::string_view text);
    Stamp from_local(std::int64_t local_seconds);

    const TimeZone& zone_;
    // Local times between these two have one reading, by this offset.
    std::int64_t steady_from_ = 0;
    std::int64_t steady_until_ = 0;
    std::int32_t steady_offset_ = 0;
};

// Keeps the readings under which the three agree with each other and with `span_seconds` from start to end.
// A stamp that still has two becomes absent, and then the result is false.
bool settle_autumn_hour(Stamp& submit, Stamp& start, Stamp& end, Value span_seconds);

}  // namespace sjoule::sacct
