#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "carbon/sources/readings.hpp"
#include "carbon/sources/stated_zone.hpp"
#include "core/model/text.hpp"

namespace sjoule::grid {
namespace {

using nlohmann::json;

const json& member(const json& object, const char* key) {
    static const json nothing;
    const auto found = object.find(key);
    return found == object.end() ? nothing : *found;
}

// With four decimals or more, a number's point cannot be taken for a mark between thousands.
std::string text_of(const json& value) {
    if (value.is_number_float()) {
        std::string digits = fmt::format("{:.8f}", value.get<double>());
        digits.resize(std::max(digits.find_last_not_of('0') + 1, digits.size() - 4));
        return digits;
    }
    if (value.is_structured()) return "[...]";
    return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string unit_in(const json& object) {
    std::string text;
    for (const char* key : {"unit", "units"}) {
        if (member(object, key).is_string()) (text += ' ') += text_of(member(object, key));
    }
    return text;
}

// A name is better than an offset, which holds for only part of the year.
std::string time_zone_in(const json& object) {
    std::string found;
    if (!object.is_object()) return found;
    for (const auto& [key, value] : object.items()) {
        if (value.is_null() || value.is_structured() || !names_zone_column(key)) continue;
        if (found.empty() || mentions(text_of(value), "/")) found = text_of(value);
    }
    return found;
}

// Energy-Charts has a list for each quantity.
Readings from_parallel_lists(const json& root, const SeriesChoice& choice) {
    Readings readings{.rows = {}, .longest_slot = 1h};
    if (choice.prices) readings.value_heading = unit_in(root);
    for (const json& time : member(root, "unix_seconds")) {
        const std::size_t i = readings.rows.size();
        const auto at = [&](const char* key) {
            const json& list = member(root, key);
            return list.is_array() && i < list.size() ? text_of(list[i]) : "";
        };
        readings.rows.push_back({fmt::format("slot {}", i + 1), text_of(time), "",
                                 at(choice.prices ? "price" : "co2eq"), choice.prices ? "" : at("co2eq_forecast")});
    }
    return readings;
}

// NESO lists every region in each slot unless it is asked for one.
Result<const json*> chosen_region(const json& slot, const SeriesChoice& choice) {
    if (!slot.contains("regions")) return &slot;
    std::vector<std::string> names;
    for (const json& region : member(slot, "regions")) {
        names.push_back(text_of(member(region, "shortname")));
        if (lower_case(names.back()) == lower_case(choice.region) ||
            text_of(member(region, "regionid")) == choice.region)
            return &region;
    }
    return fail(
        fmt::format("it has several regions: {}. Name one with {}.", fmt::join(names, ", "), region_setting(choice)));
}

Result<> take_value(const json& slot, bool is_forecast, const SeriesChoice& choice, Reading& reading,
                    Readings& readings) {
    const json& pair = member(slot, "intensity");
    const json* holder = pair.is_object() ? &pair : &slot;
    is_forecast = is_forecast || member(slot, "isEstimated") == true || member(slot, "basis") == "forecast";
    bool found = false;
    for (const auto& [key, value] : holder->items()) {
        if (!names_value(key, choice) || value.is_structured() || value.is_boolean()) continue;
        std::string& into = is_forecast || mentions(key, "forecast") ? reading.forecast : reading.actual;
        if (!into.empty())
            return fail(
                fmt::format("{}: several keys could be the {}. Keep one of them.", reading.place, value_name(choice)));
        into = text_of(value);
        found = true;
        if (readings.rows.empty()) readings.value_heading += " " + key + unit_in(slot);
    }
    return found ? Result<>{}
                 : fail(fmt::format(R"({}: it has no key such as "{}".)", reading.place, value_name(choice)));
}

Result<> add_slot(const json& slot, bool is_forecast, const SeriesChoice& choice, Readings& readings) {
    Reading reading{fmt::format("slot {}", readings.rows.size() + 1), ""};
    if (slot.is_array() && slot.size() == 2) {
        readings.rows.push_back({reading.place, text_of(slot[0]), "", text_of(slot[1])});
        return {};
    }
    for (const char* key : {"from", "start", "datetime", "date_heure", "time", "timestamp", "point_time", "date"}) {
        if (reading.from.empty() && slot.contains(key)) reading.from = text_of(slot[key]);
    }
    reading.zone = time_zone_in(slot);
    // Energinet has a key such as "Minutes5UTC", beside one in Danish time.
    for (const auto& [key, value] : slot.items()) {
        if (!reading.from.empty() || !key.ends_with("UTC")) continue;
        reading.from = text_of(value);
        reading.zone = "UTC";
    }
    if (reading.from.empty()) return fail(reading.place + R"(: it has no key such as "time" or "from".)");
    for (const char* key : {"to", "end"}) {
        if (!member(slot, key).is_null()) reading.to = text_of(slot[key]);
    }
    return chosen_region(slot, choice)
        .and_then([&](const json* values) { return take_value(*values, is_forecast, choice, reading, readings); })
        .map([&] { readings.rows.push_back(reading); });
}

Result<Readings> from_slots(const json& root, const SeriesChoice& choice) {
    Readings readings;
    readings.value_heading = unit_in(root) + unit_in(member(root, "meta"));
    if (root.contains("zone")) readings.longest_slot = 1h;
    const json* list = &root;
    bool is_forecast = false;
    // One region of NESO's is an object inside "data", or a list of one such.
    while (list->is_object() || (list->is_array() && list->size() == 1 && list->front().contains("data"))) {
        const json& parent = list->is_array() ? list->front() : *list;
        for (const char* key : {"shortname", "zone", "postcode", "regionid"}) {
            if (parent.contains(key)) readings.region_names.push_back(text_of(parent[key]));
        }
        is_forecast = parent.contains("forecast");
        list = &member(parent, "data");
        for (const char* key : {"records", "results", "history", "forecast"}) {
            if (parent.contains(key)) list = &member(parent, key);
        }
    }
    if (!list->is_array())
        return fail(
            R"(it has no list of slots. One should read like: [{"time": "2026-01-31T14:00Z", "intensity": 230}])");
    for (const json& slot : *list) {
        if (auto added = add_slot(slot, is_forecast, choice, readings); !added) return fail(added.error());
    }
    const std::string own_zone = time_zone_in(root);
    const std::string zone = own_zone.empty() ? time_zone_in(member(root, "meta")) : own_zone;
    for (Reading& row : readings.rows) {
        if (row.zone.empty()) row.zone = zone;
    }
    return readings;
}

// The parser has no limit of its own, and takes about 100 bytes for each level.
bool is_nested_too_deeply(std::string_view text) {
    constexpr int most_depth = 64;
    int depth = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size() && depth <= most_depth; ++i) {
        const char letter = text[i];
        if (letter == '"') in_string = !in_string;
        if (in_string && letter == '\\') ++i;
        if (!in_string && (letter == '[' || letter == '{')) ++depth;
        if (!in_string && (letter == ']' || letter == '}')) --depth;
    }
    return depth > most_depth;
}

}  // namespace

Result<Readings> readings_in_json(std::string_view text, const SeriesChoice& choice) {
    if (is_nested_too_deeply(text))
        return fail("its JSON is nested deeper than the limit of 64. Check that this is the right file.");
    json root;
    try {
        root = json::parse(text, nullptr, true, true);
    } catch (const json::exception& error) {
        const std::string_view what = error.what();
        return fail(fmt::format("it is not whole JSON: {}", what.substr(what.find(' ') + 1, 160)));
    }
    if (const json& error = member(root, "error"); !error.is_null())
        return fail("it is an error: " + text_of(error.is_object() ? member(error, "message") : error).substr(0, 200));
    return root.contains("unix_seconds") ? from_parallel_lists(root, choice) : from_slots(root, choice);
}

}  // namespace sjoule::grid
