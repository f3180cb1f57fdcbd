#include "measure/counters/formula.hpp"

#include <cmath>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

double apply(char sign, double left, double right) {
    if (sign == '+') return left + right;
    if (sign == '-') return left - right;
    return sign == '*' ? left * right : left / right;
}

bool is_number(std::string_view token) { return token[0] == '.' || (token[0] >= '0' && token[0] <= '9'); }
bool is_sign(std::string_view token) { return token.size() == 1 && token.find_first_of("+-*/()") == 0; }

std::vector<std::string_view> tokens_of(std::string_view formula) {
    std::vector<std::string_view> tokens;
    while (!(formula = trim(formula)).empty()) {
        std::size_t size = std::max<std::size_t>(std::min(formula.find_first_of("+-*/() "), formula.size()), 1);
        // The sign in 1.0E-06.
        if (is_number(formula) && lower_case(formula.substr(size - 1, 1)) == "e")
            size = std::min(formula.find_first_of("+-*/() ", size + 1), formula.size());
        tokens.push_back(formula.substr(0, size));
        formula.remove_prefix(size);
    }
    return tokens;
}

class Infix {
public:
    Infix(std::string_view formula, const Operands& operands) : tokens_{tokens_of(formula)}, operands_{operands} {}

    double whole() {
        const double value = chain("+-");
        return next_ == tokens_.size() ? value : NAN;
    }

private:
    char take(std::string_view signs) {
        if (next_ >= tokens_.size() || tokens_[next_].find_first_of(signs) != 0) return 0;
        return tokens_[next_++][0];
    }

    double chain(std::string_view signs) {
        const auto part = [&] { return signs == "+-" ? chain("*/") : factor(); };
        double value = part();
        while (const char sign = take(signs)) value = apply(sign, value, part());
        return value;
    }

    double factor() {
        if (take("-") != 0) return -factor();
        if (take("(") != 0) {
            const double value = chain("+-");
            return take(")") != 0 ? value : NAN;
        }
        if (next_ >= tokens_.size()) return NAN;
        const std::string_view token = tokens_[next_++];
        if (is_number(token)) return parse_integer<double>(token).value_or(NAN);
        const auto operand = operands_.find(token);
        return operand != operands_.end() ? operand->second : NAN;
    }

    std::vector<std::string_view> tokens_;
    const Operands& operands_;
    std::size_t next_ = 0;
};

}  // namespace

double evaluate_postfix(std::string_view formula, const std::vector<double>& operands) {
    std::vector<double> stack;
    for (const std::string_view token : split(formula, '|')) {
        if (token.empty()) continue;
        if (token[0] == 'N') {
            const std::size_t index = parse_integer<std::size_t>(token.substr(1)).value_or(operands.size());
            stack.push_back(index < operands.size() ? operands[index] : NAN);
        } else if (is_number(token)) {
            stack.push_back(parse_integer<double>(token).value_or(NAN));
        } else if (token.find_first_of("+-*/") == 0 && stack.size() >= 2) {
            const double right = stack.back();
            stack.pop_back();
            stack.back() = apply(token[0], stack.back(), right);
        } else {
            return NAN;
        }
    }
    return stack.size() == 1 ? stack[0] : NAN;
}

double evaluate_infix(std::string_view formula, const Operands& operands) { return Infix{formula, operands}.whole(); }

std::vector<std::string_view> names_in_infix(std::string_view formula) {
    std::vector<std::string_view> names = tokens_of(formula);
    std::erase_if(names, [](std::string_view token) { return is_number(token) || is_sign(token); });
    return names;
}

}  // namespace sjoule
