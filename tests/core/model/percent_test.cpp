#include <gtest/gtest.h>

#include "core/model/text.hpp"

namespace sjoule::test {
namespace {

TEST(PercentEncoded, LeavesOnlyLettersDigitsAndTheGivenCharacters) {
    EXPECT_EQ(percent_encoded("/jobs/123+1 a~Z", "/~"), "/jobs/123%2B1%20a~Z");
    EXPECT_EQ(percent_encoded("../%", ""), "%2E%2E%2F%25");
    EXPECT_EQ(percent_encoded(std::string_view{"é\0\n", 4}, "-"), "%C3%A9%00%0A");
}

}  // namespace
}  // namespace sjoule::test
