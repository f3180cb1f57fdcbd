#include "core/model/hostlist.hpp"

#include <algorithm>
#include <array>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::int64_t most_hosts = 100'000;
// Spelling out a list takes memory in proportion to the length of its names.
constexpr std::size_t longest_host_name = 255;
constexpr std::uint32_t most_digits = 9;
constexpr std::array<std::uint32_t, most_digits + 1> powers_of_ten{
    1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};
using Names = std::vector<std::string>;

std::string padded(std::uint64_t number, std::size_t width) {
    const std::string digits = std::to_string(number);
    return std::string(width - std::min(width, digits.size()), '0') + digits;
}

bool take_mark(std::string_view& text, char mark) {
    if (!text.starts_with(mark)) return false;
    text.remove_prefix(1);
    return true;
}

bool is_hostlist_mark(char letter) { return letter == ',' || letter == '[' || letter == ']'; }

std::string_view take_literal(std::string_view& text) {
    const std::string_view literal{text.begin(), std::ranges::find_if(text, is_hostlist_mark)};
    text.remove_prefix(literal.size());
    return literal;
}

bool take_host_number(std::string_view& text, std::uint32_t& number) {
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    text = {stop, text.end()};
    return error == std::errc{};
}

HostRange one_host(std::string_view name) {
    HostRange host{name};
    for (; host.digits < most_digits && !host.stem.empty(); host.stem.remove_suffix(1)) {
        const auto digit = static_cast<std::uint32_t>(host.stem.back() - '0');
        if (digit > 9) break;
        host.last = host.first += digit * powers_of_ten.at(host.digits++);
    }
    return host;
}

void spell_out(std::string_view prefix, const HostRange& range, std::string_view suffix, Names& names) {
    for (std::uint64_t number = range.first; number <= range.last; ++number)
        names.emplace_back(prefix).append(range.digits > 0 ? padded(number, range.digits) : "").append(suffix);
}

struct NumberedName {
    std::string_view prefix;
    std::string_view digits;

    explicit NumberedName(std::string_view name) : prefix{name} {
        while (!prefix.empty() && prefix.back() >= '0' && prefix.back() <= '9') prefix.remove_suffix(1);
        digits = name.substr(prefix.size());
    }

    [[nodiscard]] bool precedes(const NumberedName& next) const {
        const auto number = parse_integer<std::uint32_t>(digits);
        return number && padded(std::uint64_t{*number} + 1, digits.size()) == next.digits;
    }
};

}  // namespace

void HostRanges::add(const HostRange& range) {
    ranges_.push_back(range);
    count_ += std::int64_t{range.last} - range.first + 1;
}

bool HostRanges::take_brackets(std::string_view& text) {
    brackets_.clear();
    do {
        HostRange& entry = brackets_.emplace_back();
        const std::size_t before = text.size();
        if (!take_host_number(text, entry.first)) return false;
        entry.digits = static_cast<std::uint32_t>(before - text.size());
        entry.last = entry.first;
        if (take_mark(text, '-') && (!take_host_number(text, entry.last) || entry.last < entry.first)) return false;
    } while (take_mark(text, ','));
    return take_mark(text, ']');
}

// Adds nothing and returns false if a number has too many digits for a range.
bool HostRanges::add_ranges(std::string_view prefix) {
    const HostRange lead = one_host(prefix);
    const std::uint32_t room = most_digits - lead.digits;
    const auto fits = [&](const HostRange& entry) {
        return entry.digits <= room && entry.last < powers_of_ten.at(room);
    };
    if (!std::ranges::all_of(brackets_, fits)) return false;
    // n1[8-11] is the two ranges n[18-19] and n[110-111].
    for (HostRange entry : brackets_) {
        for (; entry.first <= entry.last; ++entry.digits) {
            const std::uint32_t beyond = powers_of_ten.at(entry.digits);
            const std::uint32_t base = lead.first * beyond;
            add({lead.stem, lead.digits + entry.digits, base + entry.first, base + std::min(entry.last, beyond - 1)});
            entry.first = beyond;
        }
    }
    return true;
}

// Takes the rest of a pattern such as r[1-2]n[1-4]-ib, whose first brackets have been read.
bool HostRanges::take_spelled_out(std::string_view prefix, std::string_view& text) {
    Names names{std::string{prefix}};
    while (true) {
        const std::string_view suffix = take_literal(text);
        Names longer;
        for (const std::string& name : names) {
            for (const HostRange& entry : brackets_) {
                if (name.size() + entry.digits + suffix.size() > longest_host_name ||
                    count_ + std::ssize(longer) + (entry.last - entry.first) >= most_hosts)
                    return false;
                spell_out(name, entry, suffix, longer);
            }
        }
        names = std::move(longer);
        if (!take_mark(text, '[')) break;
        if (!take_brackets(text)) return false;
    }
    for (std::string& name : names) add(one_host(names_.emplace_back(std::move(name))));
    return true;
}

bool HostRanges::take_pattern(std::string_view& text) {
    const std::string_view prefix = take_literal(text);
    if (!take_mark(text, '[')) {
        if (!prefix.empty()) add(one_host(prefix));
        return true;
    }
    if (prefix.size() > longest_host_name || !take_brackets(text)) return false;
    return ((text.empty() || text.starts_with(',')) && add_ranges(prefix)) || take_spelled_out(prefix, text);
}

bool HostRanges::parse(std::string_view text) {
    ranges_.clear();
    if (!names_.empty()) names_.clear();
    count_ = 0;
    do {
        if (!take_pattern(text) || count_ > most_hosts) return false;
    } while (take_mark(text, ','));
    return text.empty();
}

std::optional<Names> expand_hostlist(std::string_view text) {
    // Most jobs have one node.
    if (!text.empty() && std::ranges::none_of(text, is_hostlist_mark)) return Names(1, std::string{text});
    HostRanges hosts;
    if (!hosts.parse(text)) return std::nullopt;
    Names names;
    names.reserve(static_cast<std::size_t>(hosts.count()));
    for (const HostRange& range : hosts.ranges()) spell_out(range.stem, range, "", names);
    return names;
}

bool host_order(std::string_view a, std::string_view b) {
    const NumberedName left{a};
    const NumberedName right{b};
    if (const int order = left.prefix.compare(right.prefix); order != 0) return order < 0;
    return a.size() != b.size() ? a.size() < b.size() : left.digits < right.digits;
}

std::string compress_hostlist(Names names) {
    if (!std::ranges::is_sorted(names, host_order)) std::sort(names.begin(), names.end(), host_order);
    std::string text;
    for (std::size_t next = 0; next < names.size();) {
        const std::size_t first = next;
        const NumberedName head{names[first]};
        const auto in_group = [&](std::size_t index) {
            return index < names.size() && !head.digits.empty() && NumberedName{names[index]}.prefix == head.prefix;
        };
        std::string ranges;
        do {
            const std::size_t range_start = next++;
            while (in_group(next) && NumberedName{names[next - 1]}.precedes(NumberedName{names[next]})) ++next;
            (ranges += ranges.empty() ? "" : ",") += NumberedName{names[range_start]}.digits;
            if (next - range_start > 1) (ranges += '-') += NumberedName{names[next - 1]}.digits;
        } while (in_group(next));
        (text += text.empty() ? "" : ",") += head.prefix;
        text += next - first > 1 ? "[" + ranges + "]" : ranges;
    }
    return text;
}

}  // namespace sjoule
