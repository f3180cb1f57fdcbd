#include "output/text/html.hpp"

#include <gtest/gtest.h>

namespace sjoule::test {
namespace {

TEST(Html, EscapesEveryKindOfTextOnceAndLeavesNumbersToThePattern) {
    const std::string name = "<'&\">\x1b";
    const std::string escaped = "&#60;&#39;&#38;&#34;&#62;\\x1b";
    for (const Html& bold : {format_html("<b>{}</b>", name), format_html("<b>{}</b>", name.c_str()),
                             format_html("<b>{}</b>", std::string_view{name}), format_html("<b>{}</b>", Html{name})})
        EXPECT_EQ(bold.str(), "<b>" + escaped + "</b>");
    EXPECT_EQ(format_html("<p>{} {:.1f}</p>", format_html("<br>"), 2.26).str(), "<p><br> 2.3</p>");
    EXPECT_EQ((name + format_html("<br>") + name).str(), escaped + "<br>" + escaped);
}

// Otherwise markup could be joined to text as a string, and be escaped twice or not at all.
static_assert(!std::is_convertible_v<Html, std::string> && !std::is_convertible_v<Html, std::string_view>);

}  // namespace
}  // namespace sjoule::test
