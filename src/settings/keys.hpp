#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The kinds of setting. Each function gives a key that checks a value and stores it in `into`.
namespace sjoule {

// One value of a settings file. At most one member is set, but for a whole number, which is also a number.
struct SettingValue {
    std::optional<std::string> text;
    std::optional<bool> flag;
    std::optional<std::int64_t> integer;
    std::optional<double> number;
    std::optional<std::vector<std::string>> texts;
    bool is_list_of_tables = false;
};

struct Key {
    std::string name;
    std::string expected;
    std::function<bool(const SettingValue&)> accept;
};

// `expected` completes the error "expected ...".
Key checked_text_key(std::string name, std::string expected, std::string& into,
                     std::function<bool(const std::string&)> is_valid);
Key text_key(std::string name, std::string& into);
Key path_key(std::string name, std::string& into);
Key https_key(std::string name, std::string& into);
Key choice_key(std::string name, std::string& into, const std::vector<std::string>& choices);
Key switch_key(std::string name, bool& into);
Key list_key(std::string name, std::vector<std::string>& into);
Key integer_key(std::string name, int& into, int most);
Key number_key(std::string name, std::optional<double>& into, double most);
Key number_key(std::string name, double& into, double most);
Key range_key(std::string name, double& into, double least, double most);
Key watts_key(std::string name, std::optional<double>& into);
// `longest` is written as in the file: "1h".
Key duration_key(std::string name, std::chrono::seconds& into, const std::string& longest = "1h");

bool is_web_address(std::string_view text);

}  // namespace sjoule
