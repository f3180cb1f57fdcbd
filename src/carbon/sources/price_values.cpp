#include <fmt/core.h>

#include <algorithm>

#include "carbon/sources/readings.hpp"
#include "core/model/text.hpp"

namespace sjoule::grid {
namespace {

bool is_currency_code(std::string_view text) {
    return text.size() == 3 && std::ranges::all_of(text, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
}

// What is paid in a heading such as "Price [EUR / MWh]" or "ct per kWh", which has its energy at that place.
std::string_view money_before(std::string_view heading, std::size_t energy) {
    std::string_view money = trim(heading.substr(0, energy));
    for (int pass = 0; pass < 2; ++pass) {
        money = money.substr(0, money.find_last_not_of(" /_") + 1);
        if (lower_case(money).ends_with("per")) money.remove_suffix(3);
    }
    return money.substr(money.find_last_of(" ([_,") + 1);
}

bool is_hundredth(std::string_view money) {
    constexpr std::array<std::string_view, 16> names{"c",   "ct",  "cent", "cents", "¢",   "p",  "pence", "øre",
                                                     "öre", "ore", "rp",   "rp.",   "snt", "c€", "€ct",   "eurocent"};
    return std::ranges::count(names, lower_case(money)) > 0;
}

}  // namespace

bool names_price(std::string_view name) {
    constexpr std::array<std::string_view, 8> signs{"price", "preis", "prix", "pris", "tariff", "kwh", "mwh", "value"};
    return std::ranges::any_of(signs, [&](std::string_view sign) { return mentions(name, sign); });
}

Result<Real> price_factor_in(std::string_view heading, const std::string& currency) {
    const std::string text = lower_case(heading);
    const auto energy = std::min(text.find("kwh"), text.find("mwh"));
    if (energy == std::string::npos) return Real{};
    const std::string_view money = money_before(heading, energy);
    if (is_currency_code(money) && is_currency_code(currency) && money != currency) {
        return fail(fmt::format("its prices are in {}, and site.currency is {}. Give prices in that currency.", money,
                                currency));
    }
    return (text[energy] == 'm' ? 0.001 : 1) * (is_hundredth(money) ? 0.01 : 1);
}

}  // namespace sjoule::grid
