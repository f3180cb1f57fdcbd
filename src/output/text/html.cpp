#include "output/text/html.hpp"

#include "core/model/text.hpp"

namespace sjoule {

Html::Html(std::string_view text) {
    for (const char letter : printable(text)) {
        if (std::string_view{"&<>\"'"}.find(letter) == std::string_view::npos) {
            markup_ += letter;
        } else {
            markup_ += fmt::format("&#{};", static_cast<int>(letter));
        }
    }
}

Html Html::unescaped(std::string markup) {
    Html html;
    html.markup_ = std::move(markup);
    return html;
}

Html& Html::operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
}

}  // namespace sjoule
