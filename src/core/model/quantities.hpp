#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

// Numbers as people read them: three digits and a fitting unit.
namespace sjoule {

struct Unit {
    std::string_view name;
    double size = 1;

    [[nodiscard]] std::string number(double amount) const;
    [[nodiscard]] std::string operator()(double amount) const { return number(amount) + " " + std::string{name}; }
};

Unit energy_unit(double joules);
Unit power_unit(double watts);
Unit mass_unit(double grams);
Unit byte_unit(double bytes);

// "-1,234", from the digits of a whole number.
std::string with_commas(std::string digits);
// "1,234"
std::string format_count(std::int64_t count);
// "1 job", "1,234 jobs"
std::string counted(std::int64_t count, std::string_view noun);

std::string format_bytes(std::int64_t bytes);
// "2.4s", "3m 5s", "2h 14m", "3d 4h"; a round one is "24h".
std::string format_duration(double seconds);
// A setting, as it would be written: "90s", "30m", "8h".
std::string format_span(std::chrono::seconds span);
// Never 0% or 100% unless it is exactly so.
std::string format_coverage(double ratio);

}  // namespace sjoule
