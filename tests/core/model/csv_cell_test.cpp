#include "core/model/csv_cell.hpp"

#include <gtest/gtest.h>

namespace sjoule::test {
namespace {

void expect_cell(std::string_view text, std::string_view separators, std::string_view cell, std::string_view rest,
                 Quoting quoting = Quoting::good) {
    SCOPED_TRACE(text);
    std::string content;
    EXPECT_EQ(take_csv_cell(text, separators, content), quoting);
    EXPECT_EQ(content, cell);
    EXPECT_EQ(text, rest);
}

TEST(CsvCell, QuotesHoldSeparatorsLineBreaksAndDoubledQuotes) {
    expect_cell("\"a,\n\"\"b\"\"\",c", ",\n", "a,\n\"b\"", ",c");
    expect_cell("\"\",c", ",", "", ",c");
    expect_cell("a\"b\nc", ",\n", "a\"b", "\nc");
}

TEST(CsvCell, BlanksBeforeAQuoteArePaddingUnlessTheySeparateCells) {
    expect_cell(" \t\"a\",b", ",", "a", ",b");
    expect_cell("\t\"a\"", "\t", "", "\t\"a\"");
    expect_cell(" a ,b", ",", " a ", ",b");
}

TEST(CsvCell, BadQuotesAreReportedAndTheTextIsKept) {
    expect_cell("\"a,b", ",", "a,b", "", Quoting::unclosed);
    expect_cell("\"a\"b,c", ",", "ab", ",c", Quoting::malformed);
}

}  // namespace
}  // namespace sjoule::test
