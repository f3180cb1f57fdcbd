#include "settings/price_settings.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "jobs/totals/tariff.hpp"

namespace sjoule {
namespace {

// "07:30", up to "24:00"
std::optional<std::chrono::minutes> time_of_day_in(std::string_view text) {
    const auto parts = split(trim(text), ':');
    if (parts.size() != 2 || parts[1].size() != 2) return std::nullopt;
    const auto hours = parse_integer<std::uint8_t>(parts[0]);
    const auto minutes = parse_integer<std::uint8_t>(parts[1]);
    if (!hours || !minutes || *minutes >= 60) return std::nullopt;
    const std::chrono::minutes time = *hours * 1h + *minutes * 1min;
    return time <= 24h ? std::optional{time} : std::nullopt;
}

bool take_hours(const std::string& text, PriceEntry& entry) {
    const auto ends = split(text, '-');
    if (ends.size() != 2) return false;
    const auto from = time_of_day_in(ends[0]);
    const auto to = time_of_day_in(ends[1]);
    if (!from || !to || *from == *to || *from == 24h) return false;
    entry.from = *from;
    entry.to = *to;
    return true;
}

bool take_weekdays(const std::vector<std::string>& names, PriceEntry& entry) {
    constexpr std::array<std::string_view, 7> weekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                       "friday", "saturday", "sunday"};
    entry.weekdays.reset();
    for (const std::string& written : names) {
        const std::string name = lower_case(written);
        const auto* found = std::ranges::find_if(
            weekdays, [&](std::string_view weekday) { return name == weekday || name == weekday.substr(0, 3); });
        if (found == weekdays.end()) return false;
        entry.weekdays.set(static_cast<std::size_t>(found - weekdays.begin()));
    }
    return entry.weekdays.any();
}

Result<PriceEntry> price_entry_in(const toml::table& table, const std::string& file) {
    PriceEntry entry;
    const std::vector<Key> keys{
        range_key("site.prices.price_per_kwh", entry.price_per_kwh, -1e6, 1e6),
        day_key("site.prices.since", entry.since),
        day_key("site.prices.until", entry.until),
        {"site.prices.weekdays", R"(a list of weekdays, such as ["Sat", "Sun"])",
         [&](const SettingValue& value) { return value.texts && take_weekdays(*value.texts, entry); }},
        {"site.prices.hours", R"(two different times of day in quotes, such as "22:00-06:00")",
         [&](const SettingValue& value) { return value.text && take_hours(*value.text, entry); }}};
    if (auto applied = apply_table(table, keys, file, "site.prices."); !applied) return fail(applied.error());
    const std::string place = fmt::format("{}:{}: site.prices: ", file, table.source().begin.line);
    if (!table.contains("price_per_kwh")) return fail(place + "it needs a price, such as price_per_kwh = 0.25.");
    if (entry.since && entry.until && *entry.until <= *entry.since)
        return fail(place + "until must be later than since. It is the first day without this price.");
    return entry;
}

}  // namespace

Key day_key(std::string name, std::optional<std::chrono::local_days>& into) {
    return {std::move(name), "a date such as 2027-03-01, with no time", [&into](const SettingValue& value) {
                const std::string text = value.text.value_or("");
                const auto midnight = text.size() == 10 ? parse_timestamp(text) : std::nullopt;
                if (!midnight) return false;
                into = std::chrono::local_days{std::chrono::floor<std::chrono::days>(midnight->time_since_epoch())};
                return true;
            }};
}

std::vector<Key> price_keys(Settings& settings) {
    return {path_key("site.price_file", settings.prices.file),
            text_key("site.price_region", settings.prices.region),
            text_key("site.time_zone", settings.time_zone),
            {"site.prices", "tables, each headed [[site.prices]] with two brackets",
             [](const SettingValue& value) { return value.is_list_of_tables; }}};
}

Result<> apply_prices(Settings& settings, const toml::table& root, const std::string& file) {
    if (const toml::array* tables = root["site"]["prices"].as_array()) {
        for (const toml::node& table : *tables) {
            const auto entry = price_entry_in(*table.as_table(), file);
            if (!entry) return fail(entry.error());
            settings.prices.entries.push_back(*entry);
        }
    }
    // The programs that can read zones and files of prices put the real tariff in its place.
    if (!settings.prices.entries.empty() || !settings.prices.file.empty())
        settings.site.tariff = std::make_shared<const Tariff>();
    return {};
}

}  // namespace sjoule
