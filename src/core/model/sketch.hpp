#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// HyperLogLog, with two four-bit registers to a byte and the even one in the low half. The low bits of a hash choose a
// register, and its high bits give the rank: one more than their leading zeros, and 15 at most.
namespace sjoule {

std::int64_t estimate_distinct(std::string_view sketch);

// The sketch of both sets, at the size of `into`. Both sizes are powers of two, and `other` is no smaller.
void merge_sketch(std::string& into, std::string_view other);

}  // namespace sjoule
