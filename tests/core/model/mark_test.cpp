#include "core/model/mark.hpp"

#include <gtest/gtest.h>

namespace sjoule::test {
namespace {

TEST(MarkText, ADatagramHasATaskAndAPhaseOrACount) {
    const Mark phase = decode_mark("3.17 phase load the data\n").value();
    EXPECT_EQ(phase.step + "|" + phase.rank + "|" + phase.phase, "3|17|load the data");
    EXPECT_EQ(decode_mark(". done 2.5e3").value().units_done, 2500);
    EXPECT_EQ(decode_mark(". done 0").value().rank, "0");
    EXPECT_EQ(decode_mark(encode_mark({"", "1", "", 123456789012.25})).value().units_done, 123456789012.25);
}

TEST(MarkText, AnythingElseIsRefused) {
    for (const char* text : {"", "phase train", ". phase ", ". stage x", ". done", ". done -1", ". done nan",
                             ". done inf", ". done 1e31", ". done 1e-300", ". done 3 apples"}) {
        EXPECT_FALSE(decode_mark(text)) << text;
    }
    EXPECT_FALSE(decode_mark(std::string(40, '1') + ".0 phase train"));
}

TEST(MarkText, ANameIsPrintableAndIsCutBetweenCharacters) {
    EXPECT_EQ(phase_name_in(" a\x1b[2Jb ").value(), "a\\x1b[2Jb");
    EXPECT_EQ(phase_name_in(std::string(63, 'x') + "é").value(), std::string(63, 'x'));
    EXPECT_EQ(phase_name_in(std::string(62, 'x') + "é!").value(), std::string(62, 'x') + "é");
}

}  // namespace
}  // namespace sjoule::test
