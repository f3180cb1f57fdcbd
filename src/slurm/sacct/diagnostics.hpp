#pragma once

#include <set>

#include "core/model/text.hpp"
#include "slurm/sacct/reader.hpp"

namespace sjoule::sacct {

// A dump's text as a message may show it.
inline std::string shown(std::string_view text, std::size_t most_bytes = 60) {
    return '"' + printable(text.substr(0, most_bytes)) + (text.size() > most_bytes ? "...\"" : "\"");
}

class Diagnostics {
public:
    explicit Diagnostics(const WarningHandler& warn) : warn_{warn} {}

    void tell(std::int64_t line, const std::string& cause) const {
        if (warn_) warn_(line, cause);
    }

    void skip(std::int64_t line, const std::string& cause) {
        constexpr std::int64_t most_named = 10'000;
        if (++skipped_rows_ <= most_named) tell(line, cause);
        if (skipped_rows_ == most_named + 1)
            tell(line, "this row cannot be read either. Rows beyond the first 10,000 are counted, but not named.");
    }

    // Why reading has stopped. It is always told.
    void skip_rest(std::int64_t line, const std::string& cause) {
        ++skipped_rows_;
        tell(line, cause);
    }

    // For faults of the whole dump, which every row would repeat. The topic must outlive this.
    bool is_first(std::string_view topic) { return topics_.insert(topic).second; }

    [[nodiscard]] std::int64_t skipped_rows() const { return skipped_rows_; }

private:
    const WarningHandler& warn_;
    std::set<std::string_view> topics_;
    std::int64_t skipped_rows_ = 0;
};

}  // namespace sjoule::sacct
