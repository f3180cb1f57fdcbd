#include "output/text/prometheus.hpp"

#include <fmt/core.h>

#include "output/text/text_page.hpp"

namespace sjoule {
namespace {

std::string label_value(std::string_view text) {
    constexpr std::size_t longest = 200;
    std::string escaped;
    for (const char letter : clipped(text, longest)) {
        if (letter == '"' || letter == '\\') escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

}  // namespace

void Exposition::add(std::string_view name, std::string_view help, const Labels& labels, Real value) {
    if (!value) return;
    auto family = families_.find(name);
    if (family == families_.end()) {
        const char* type = name.ends_with("_total") ? "counter" : "gauge";
        family =
            families_.emplace(name, fmt::format("# HELP sjoule_{0} {1}\n# TYPE sjoule_{0} {2}\n", name, help, type))
                .first;
    }
    std::string& text = family->second;
    (text += "sjoule_") += name;
    char separator = '{';
    for (const auto& [label, content] : labels) {
        text += fmt::format(R"({}{}="{}")", std::exchange(separator, ','), label, label_value(content));
    }
    text += fmt::format("{} {}\n", labels.empty() ? "" : "}", *value);
}

std::string Exposition::text() const {
    std::string all;
    for (const auto& [name, text] : families_) all += text;
    return all;
}

}  // namespace sjoule
