#include <gtest/gtest.h>

#include "output/text/table.hpp"
#include "output/text/text_table.hpp"

namespace sjoule::test {
namespace {

TEST(TextWidth, WideCharactersTakeTwoColumnsAndCombiningMarksNone) {
    EXPECT_EQ(columns_of("\u00e9t\u00e9"), 3U);
    EXPECT_EQ(columns_of("e\u0301te\u0301"), 3U);
    EXPECT_EQ(columns_of("漢字"), 4U);
    EXPECT_EQ(columns_of("\U0001F680"), 2U);
    EXPECT_EQ(columns_of("█░▁"), 3U);
}

TEST(TextWidth, ACutSplitsNeitherAWideCharacterNorALetterFromItsMark) {
    EXPECT_EQ(clipped("漢字漢字", 8), "漢字漢字");
    EXPECT_EQ(clipped("漢字漢字", 6), "漢...");
    EXPECT_EQ(clipped("ae\u0301bcde", 5), "ae\u0301...");
}

TEST(TextWidth, ColumnsStayAligned) {
    const Table table{{"name", "note", "n"},
                      {{"漢字漢", "", std::int64_t{1}}, {"e\u0301", "", Cell{}}, {"\U0001F680", "", std::int64_t{30}}}};
    EXPECT_EQ(render_columns(table),
              "name    note   n\n"
              "漢字漢         1\n"
              "e\u0301              -\n"
              "\U0001F680            30\n");
}

TEST(TextWidth, WideTextWrapsAtTheEdgeOfThePage) {
    std::string line;
    for (int count = 0; count < 35; ++count) line += "漢";
    TextPage page{{}};
    page.row("字", line + "字");
    EXPECT_EQ(page.text(), "字       " + line + "\n         字\n");
}

}  // namespace
}  // namespace sjoule::test
