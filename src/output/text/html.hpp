#pragma once

#include <fmt/core.h>

#include <string>
#include <type_traits>

namespace sjoule {

// A piece of HTML or SVG. Text that is converted to it is made printable and escaped, so it is safe in an element or a
// quoted attribute. Tags come only from the pattern of format_html(), and from unescaped().
class Html {
public:
    Html() = default;
    Html(std::string_view text);
    Html(const std::string& text) : Html{std::string_view{text}} {}
    Html(const char* text) : Html{std::string_view{text}} {}

    // Only for the program's own styles and scripts, and for text that is escaped by another language's rules.
    static Html unescaped(std::string markup);

    [[nodiscard]] const std::string& str() const { return markup_; }
    [[nodiscard]] bool empty() const { return markup_.empty(); }

    Html& operator+=(const Html& more);
    friend Html operator+(Html first, const Html& second) { return std::move(first += second); }

private:
    std::string markup_;
};

// Numbers go to the pattern as they are, so that it can give their precision. A char is text, and does not compile.
template <class T>
auto html_argument(const T& value) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, char>) {
        return value;
    } else {
        return Html(value).str();
    }
}

// Like fmt::format, but it escapes every argument that is not Html. The pattern must be known at compile time.
template <class... T>
Html format_html(fmt::format_string<decltype(html_argument(std::declval<const T&>()))...> pattern,
                 const T&... arguments) {
    return Html::unescaped(fmt::format(pattern, html_argument(arguments)...));
}

}  // namespace sjoule
