#include "core/model/mark.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t longest_task_bytes = 32;
constexpr double least_units = 1e-9;
constexpr double most_units = 1e30;

std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    return word;
}

}  // namespace

Result<std::string> phase_name_in(std::string_view text) {
    const std::string whole = printable(trim(text));
    std::size_t end = 0;
    while (end < whole.size()) {
        const std::size_t next = end + first_character(std::string_view{whole}.substr(end)).bytes;
        if (next > longest_phase_name_bytes) break;
        end = next;
    }
    if (end == 0) return fail("the name of the phase is empty. Give one, as in: sjoule mark train");
    return std::string{trim(std::string_view{whole}.substr(0, end))};
}

Result<double> units_in(std::string_view text) {
    const std::string number{trim(text)};
    char* end = nullptr;
    const double units = std::strtod(number.c_str(), &end);
    const bool is_number = !number.empty() && end == number.c_str() + number.size();
    if (is_number && (units == 0 || (units >= least_units && units <= most_units))) return std::abs(units);
    return fail("--done takes a number from 0 to 1e30, not '" + printable(number.substr(0, 40)) +
                "'. Give the units of work done so far, as in: sjoule mark --done 500");
}

std::string encode_mark(const Mark& mark) {
    if (mark.units_done) return fmt::format("{}.{} done {}", mark.step, mark.rank, *mark.units_done);
    return fmt::format("{}.{} phase {}", mark.step, mark.rank, mark.phase);
}

std::optional<Mark> decode_mark(std::string_view datagram) {
    if (datagram.ends_with('\n')) datagram.remove_suffix(1);
    const std::string_view task = take_word(datagram);
    const std::string_view kind = take_word(datagram);
    const std::size_t point = task.find('.');
    if (point == std::string_view::npos || task.size() > longest_task_bytes) return std::nullopt;
    Mark mark{std::string{task.substr(0, point)}, std::string{task.substr(point + 1)}, {}, {}};
    if (mark.rank.empty()) mark.rank = "0";
    if (kind == "phase") mark.phase = phase_name_in(datagram).value_or("");
    if (kind == "done") {
        if (const auto units = units_in(datagram)) mark.units_done = *units;
    }
    if (mark.phase.empty() && !mark.units_done) return std::nullopt;
    return mark;
}

}  // namespace sjoule
