#include "jobs/advice/requests.hpp"

#include <algorithm>
#include <cmath>

#include "core/model/units.hpp"
#include "jobs/advice/phrases.hpp"

namespace sjoule::rules {
namespace {

constexpr std::int64_t gib = 1024 * bytes_per_mib;
constexpr std::int64_t minute = 60;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t day = 24 * hour;

// A dump can hold any number, and the result must still fit.
std::int64_t round_up(double value, std::int64_t step) {
    return std::llround(std::ceil(std::clamp(value, 1.0, 0x1p60) / as_real(step))) * step;
}

}  // namespace

std::int64_t round_up_bytes(double bytes) {
    if (bytes <= 16 * gib) return round_up(bytes, gib);
    return round_up(bytes, bytes <= 256 * gib ? 4 * gib : 16 * gib);
}

std::int64_t round_up_unit_bytes(double bytes) {
    return bytes <= 4000 * bytes_per_mib ? round_up(bytes, 50 * bytes_per_mib) : round_up_bytes(bytes);
}

std::int64_t bytes_to_ask(std::int64_t peak_bytes) { return round_up_bytes(1.2 * as_real(peak_bytes)); }

std::int64_t round_up_seconds(double seconds) {
    if (seconds <= 30 * minute) return round_up(seconds, 5 * minute);
    if (seconds <= 2 * hour) return round_up(seconds, 15 * minute);
    return round_up(seconds, seconds <= day ? hour : 6 * hour);
}

std::int64_t seconds_to_ask(double elapsed_seconds) {
    // Many scripts have --signal sent up to 15 minutes before the limit, and Slurm may send it a minute early.
    return round_up_seconds(std::max(1.5 * elapsed_seconds, elapsed_seconds + 16 * minute));
}

std::int64_t units_to_ask(double busy) { return round_up(1.25 * busy, 1); }

std::int64_t divide_up(std::int64_t amount, std::int64_t each) { return amount / each + (amount % each > 0 ? 1 : 0); }

std::string memory_value(std::int64_t bytes) {
    return bytes % gib == 0 ? std::to_string(bytes / gib) + 'G' : std::to_string(bytes / bytes_per_mib) + 'M';
}

std::string time_value(std::int64_t seconds) {
    std::string text = seconds >= day ? std::to_string(seconds / day) + '-' : "";
    for (const std::int64_t part : {seconds % day / hour, seconds % hour / minute, seconds % minute})
        text += {static_cast<char>('0' + part / 10), static_cast<char>('0' + part % 10), ':'};
    text.pop_back();
    return text;
}

bool is_plain_name(std::string_view name) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    return !name.empty() && name.size() <= 32 && name.find_first_not_of(allowed) == std::string_view::npos;
}

bool looks_like_one_thread_a_core(double cpu_efficiency, std::int64_t cpus) {
    return cpus % 2 == 0 && cpu_efficiency >= 0.44 && cpu_efficiency <= 0.52;
}

}  // namespace sjoule::rules
