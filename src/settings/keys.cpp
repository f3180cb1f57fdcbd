#include "settings/keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/duration.hpp"

namespace sjoule {
namespace {

template <class T, class Into, class Check>
Key key_of(std::string name, std::string expected, std::optional<T> SettingValue::* kind, Into& into, Check check) {
    return {std::move(name), std::move(expected), [kind, &into, check = std::move(check)](const SettingValue& value) {
                if (!(value.*kind) || !check(*(value.*kind))) return false;
                // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some targets are optional.
                into = static_cast<Into>(*(value.*kind));
                return true;
            }};
}

constexpr auto anything = [](const auto&) { return true; };

auto between(double least, double most) {
    return [least, most](double number) { return number >= least && number <= most; };
}

}  // namespace

Key checked_text_key(std::string name, std::string expected, std::string& into,
                     std::function<bool(const std::string&)> is_valid) {
    return key_of(std::move(name), std::move(expected), &SettingValue::text, into, std::move(is_valid));
}

Key text_key(std::string name, std::string& into) {
    return checked_text_key(std::move(name), "text in quotes", into, anything);
}

Key path_key(std::string name, std::string& into) {
    return checked_text_key(std::move(name), "a path in quotes that starts with /", into,
                            [](const std::string& text) { return text.starts_with('/'); });
}

Key https_key(std::string name, std::string& into) {
    return checked_text_key(std::move(name), "an address in quotes that starts with https:// and holds no login", into,
                            [](const std::string& text) {
                                return text.empty() ||
                                       (text.starts_with("https://") && text.find('@') == std::string::npos);
                            });
}

Key choice_key(std::string name, std::string& into, const std::vector<std::string>& choices) {
    return checked_text_key(std::move(name), fmt::format(R"(one of "{}")", fmt::join(choices, R"(", ")")), into,
                            [choices](const std::string& text) { return std::ranges::count(choices, text) > 0; });
}

Key switch_key(std::string name, bool& into) {
    return key_of(std::move(name), "true or false, without quotes", &SettingValue::flag, into, anything);
}

Key list_key(std::string name, std::vector<std::string>& into) {
    return key_of(std::move(name), R"(a list of names, such as ["ada", "lin"])", &SettingValue::texts, into, anything);
}

Key integer_key(std::string name, int& into, int most) {
    return key_of(std::move(name), fmt::format("a whole number from 1 to {}", most), &SettingValue::integer, into,
                  [most](std::int64_t number) { return number >= 1 && number <= most; });
}

Key number_key(std::string name, std::optional<double>& into, double most) {
    return key_of(std::move(name), fmt::format("a number from 0 to {}", most), &SettingValue::number, into,
                  between(0, most));
}

Key number_key(std::string name, double& into, double most) { return range_key(std::move(name), into, 0, most); }

Key range_key(std::string name, double& into, double least, double most) {
    return key_of(std::move(name), fmt::format("a number from {} to {}", least, most), &SettingValue::number, into,
                  between(least, most));
}

Key watts_key(std::string name, std::optional<double>& into) {
    return key_of(std::move(name), "watts as a number from 0 to 5000", &SettingValue::number, into, between(0, 5000));
}

Key duration_key(std::string name, std::chrono::seconds& into, const std::string& longest) {
    return {std::move(name), fmt::format(R"(a duration from "1s" to "{}", with its unit and in quotes)", longest),
            [&into, most = parse_duration(longest)](const SettingValue& value) {
                const std::string text = value.text.value_or("");
                // A bare "10" is minutes to Slurm and seconds to most people.
                const bool bare = text.find_first_not_of("0123456789 ") == std::string::npos;
                into = parse_duration(text).value_or(std::chrono::seconds{});
                return !bare && into.count() >= 1 && into <= most;
            }};
}

bool is_web_address(std::string_view text) { return text.starts_with("https://") || text.starts_with("http://"); }

}  // namespace sjoule
