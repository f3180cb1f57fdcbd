#include "slurm/sacct/hosts.hpp"

#include <algorithm>
#include <array>

#include "core/model/hostlist.hpp"

namespace sjoule::sacct {
namespace {

constexpr Value most_hosts = 100'000;
constexpr std::size_t most_digits = 9;
constexpr std::array<Value, most_digits + 1> powers_of_ten{1,       10,        100,        1000,        10'000,
                                                           100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

HostRange split_name(std::string_view name) {
    std::size_t digits = 0;
    while (digits < std::min(name.size(), most_digits) && is_digit(name[name.size() - 1 - digits])) ++digits;
    std::string_view ending = name.substr(name.size() - digits);
    const auto number = static_cast<std::uint32_t>(std::max<Value>(take_digits(ending), 0));
    return {name.substr(0, name.size() - digits), static_cast<std::uint32_t>(digits), number, number};
}

}  // namespace

void HostRanges::add_name(std::string_view name) {
    ranges_.push_back(split_name(name));
    ++count_;
}

bool HostRanges::take_brackets(std::string_view prefix, std::string_view& text) {
    const HostRange lead = split_name(prefix);
    do {
        const std::size_t before = text.size();
        Value first = take_digits(text);
        std::size_t width = before - text.size();
        const Value last = take(text, '-') ? take_digits(text) : first;
        if (!known(first) || last < first) return false;
        count_ += last - first + 1;
        if (count_ > most_hosts) return false;
        for (; first <= last; ++width) {
            if (lead.digits + width > most_digits) return false;
            const Value beyond = powers_of_ten.at(width);
            const Value base = lead.first * beyond;
            ranges_.push_back({lead.stem, static_cast<std::uint32_t>(lead.digits + width),
                               static_cast<std::uint32_t>(base + first),
                               static_cast<std::uint32_t>(base + std::min(last, beyond - 1))});
            first = beyond;
        }
    } while (take(text, ','));
    return take(text, ']');
}

// Takes names with at most one pair of brackets, at their end.
bool HostRanges::parse_simple(std::string_view hostlist) {
    do {
        std::size_t length = 0;
        while (length < hostlist.size() && hostlist[length] != ',' && hostlist[length] != '[' &&
               hostlist[length] != ']') {
            ++length;
        }
        const auto prefix = hostlist.substr(0, length);
        hostlist.remove_prefix(length);
        if (take(hostlist, '[')) {
            if (!take_brackets(prefix, hostlist)) return false;
        } else if (!prefix.empty()) {
            add_name(prefix);
        }
    } while (take(hostlist, ','));
    return hostlist.empty();
}

bool HostRanges::parse(std::string_view hostlist) {
    ranges_.clear();
    count_ = 0;
    if (!parse_simple(hostlist)) {
        // Spelling out a list takes memory in proportion to its length times its count.
        constexpr std::size_t longest_name_part = 255;
        std::size_t run = 0;
        for (const char letter : hostlist) {
            run = letter == ',' ? 0 : run + 1;
            if (run > longest_name_part) return false;
        }
        auto names = count_ > most_hosts ? std::nullopt : expand_hostlist(hostlist);
        if (!names) return false;
        names_ = std::move(*names);
        ranges_.clear();
        count_ = 0;
        for (const auto& name : names_) add_name(name);
    }
    return count_ > 0 && count_ <= most_hosts;
}

}  // namespace sjoule::sacct
