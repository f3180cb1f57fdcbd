#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// Each gives NaN for a formula that it cannot read, and where an operand is NaN.
namespace sjoule {

// PAPI's: "N0|N1|2|*|+|".
double evaluate_postfix(std::string_view formula, const std::vector<double>& operands);

// LIKWID's: "1.0E-06*(PMC0+PMC1:EDGEDETECT)/time".
using Operands = std::map<std::string, double, std::less<>>;
double evaluate_infix(std::string_view formula, const Operands& operands);
// The names in it, in their order.
std::vector<std::string_view> names_in_infix(std::string_view formula);

}  // namespace sjoule
