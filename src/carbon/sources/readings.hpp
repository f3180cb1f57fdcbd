#pragma once

#include "carbon/sources/intensity_file.hpp"

// What the readers of CSV and JSON have in common.
namespace sjoule::grid {

// One slot as it is written. Any text but `from` may be empty.
struct Reading {
    std::string place;  // "line 7"
    std::string from;
    std::string to{};
    std::string actual{};
    std::string forecast{};
    std::string zone{};  // From a column of time zones or offsets.
};

struct Readings {
    std::vector<Reading> rows;
    std::string time_heading{};
    std::string value_heading{};  // It may name the unit.
    // For a service, whose missing slots are gaps. A file's slot lasts until the next.
    std::optional<std::chrono::seconds> longest_slot{};
    bool is_from_service = false;             // Nobody can mend it, so a value out of range is a gap.
    std::vector<std::string> region_names{};  // If it says of itself which one region it is for.
    std::string zone_title{};             // What it says about its time zone, apart from the rows and their heading.
    std::optional<PriceChoice> prices{};  // Set if its values are prices.
};

Result<Readings> readings_in_csv(std::string_view text, const SeriesChoice& choice);
Result<Readings> readings_in_json(std::string_view text, const SeriesChoice& choice);

Result<IntensityFile> slots_of(const Readings& readings);

bool stands_for_nothing(std::string_view text);
bool looks_like_number(std::string_view text);

// What a column or key holds, going by its name.
bool names_an_end(std::string_view name);
bool names_intensity(std::string_view name);
bool names_price(std::string_view name);
inline bool names_value(std::string_view name, const SeriesChoice& choice) {
    return choice.prices ? names_price(name) : names_intensity(name);
}
inline const char* value_name(const SeriesChoice& choice) { return choice.prices ? "price" : "intensity"; }
inline const char* region_setting(const SeriesChoice& choice) {
    return choice.prices ? "site.price_region" : "--region, or carbon.region";
}

// What turns a price under that heading into the price of a kWh. It is empty if the heading names no unit.
Result<Real> price_factor_in(std::string_view heading, const std::string& currency);

bool mentions(std::string_view text, std::string_view lower_case_word);

// For a message.
std::string in_quotes(std::string_view text);

}  // namespace sjoule::grid
