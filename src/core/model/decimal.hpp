#pragma once

#include <string>

#include "core/model/text_buffer.hpp"

// Each gives the same text as {fmt}, but takes a short way for the ordinary numbers that lists of jobs are full of.
namespace sjoule {

// "{:.{}f}"
std::string with_decimals(double number, int decimals);
// "{:.{}g}"
std::string with_digits(double number, int digits);
// "{}"
void write_shortest(TextBuffer& out, double number);

}  // namespace sjoule
