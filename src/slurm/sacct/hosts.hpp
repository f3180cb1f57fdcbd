#pragma once

#include <vector>

#include "slurm/sacct/values.hpp"

namespace sjoule::sacct {

// Hosts that differ only in the number that ends them: nid001002 to nid001004 is {"nid", 6, 1002, 1004}.
// However a list spells a host, it has the same stem, digits and number.
struct HostRange {
    std::string_view stem;
    std::uint32_t digits = 0;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
};

// Reads host lists without spelling out each name, since one can have thousands.
class HostRanges {
public:
    // False if it is malformed or names more than 100,000 hosts. The ranges last until the next call.
    bool parse(std::string_view hostlist);

    [[nodiscard]] const std::vector<HostRange>& ranges() const { return ranges_; }
    [[nodiscard]] Value count() const { return count_; }

private:
    bool parse_simple(std::string_view hostlist);
    bool take_brackets(std::string_view prefix, std::string_view& text);
    void add_name(std::string_view name);

    std::vector<HostRange> ranges_;
    std::vector<std::string> names_;
    Value count_ = 0;
};

}  // namespace sjoule::sacct
