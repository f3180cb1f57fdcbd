#include "core/model/sketch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace sjoule {

// Ertl's estimator (arXiv:1702.01284), which needs no table of corrections for small sets.
std::int64_t estimate_distinct(std::string_view sketch) {
    std::array<double, 16> with_rank{};
    for (const char pair : sketch) {
        with_rank.at(static_cast<unsigned char>(pair) & 0xfU) += 1;
        with_rank.at(static_cast<unsigned char>(pair) >> 4U) += 1;
    }
    const double registers = 2 * static_cast<double>(sketch.size());
    if (with_rank[0] == registers) return 0;
    double sum = 0;
    for (std::size_t rank = with_rank.size() - 1; rank > 0; --rank) sum = (sum + with_rank.at(rank)) / 2;
    double power = with_rank[0] / registers;
    sum += registers * power;
    for (int term = 0; term < 64; ++term) {
        power *= power;
        sum += registers * std::ldexp(power, term);
    }
    return std::llround(registers * registers / (2 * std::numbers::ln2 * sum));
}

void merge_sketch(std::string& into, std::string_view other) {
    if (into.empty()) return;
    for (std::size_t i = 0; i < other.size(); ++i) {
        char& pair = into[i % into.size()];
        const unsigned ours = static_cast<unsigned char>(pair);
        const unsigned theirs = static_cast<unsigned char>(other[i]);
        pair = static_cast<char>(std::max(ours & 0xfU, theirs & 0xfU) | std::max(ours & 0xf0U, theirs & 0xf0U));
    }
}

}  // namespace sjoule
