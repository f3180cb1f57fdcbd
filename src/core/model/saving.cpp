#include "core/model/saving.hpp"

#include "core/model/text.hpp"

namespace sjoule {

std::optional<int> parse_slowdown(std::string_view text) {
    text = trim(text);
    if (text == "0") return 0;
    if (!text.ends_with('%')) return std::nullopt;
    text = trim(text.substr(0, text.size() - 1));
    const auto point = text.find('.');
    std::string decimals{point == std::string_view::npos ? "" : text.substr(point + 1)};
    if (decimals.size() > 2) return std::nullopt;
    decimals.resize(2, '0');
    const auto whole = parse_integer<std::uint8_t>(text.substr(0, point));
    const auto hundredths = parse_integer<std::uint8_t>(decimals);
    if (!whole || !hundredths || *whole * 100 + *hundredths > basis_points_per_one) return std::nullopt;
    return *whole * 100 + *hundredths;
}

}  // namespace sjoule
