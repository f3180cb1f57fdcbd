#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sjoule {

// Hosts that differ only in the number that ends them: nid001002 to nid001004 is {"nid", 6, 1002, 1004}.
// However a list spells a host, it has the same stem, digits and number.
struct HostRange {
    std::string_view stem;
    std::uint32_t digits = 0;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
};

// Parses Slurm's host lists. A range at the end of a name stays a range, because it can have thousands of hosts.
class HostRanges {
public:
    // False if the list is malformed or has more than 100,000 hosts. The ranges may point into the text, and last until
    // the next call.
    bool parse(std::string_view text);

    [[nodiscard]] const std::vector<HostRange>& ranges() const { return ranges_; }
    [[nodiscard]] std::int64_t count() const { return count_; }

private:
    bool take_pattern(std::string_view& text);
    bool take_brackets(std::string_view& text);
    bool add_ranges(std::string_view prefix);
    bool take_spelled_out(std::string_view prefix, std::string_view& text);
    void add(const HostRange& range);

    std::vector<HostRange> ranges_;
    std::vector<HostRange> brackets_;  // The entries in the last brackets, each with the least digits of its numbers.
    std::deque<std::string> names_;
    std::int64_t count_ = 0;
};

// "a[01-02],b5" is a01, a02 and b5. Empty if the list cannot be parsed.
std::optional<std::vector<std::string>> expand_hostlist(std::string_view text);

std::string compress_hostlist(std::vector<std::string> names);

// Puts n2 before n10.
bool host_order(std::string_view a, std::string_view b);

}  // namespace sjoule
