#pragma once

#include <optional>
#include <string>

namespace sjoule {

// A file that is a line with its kind and version, the SHA-256 of its content, and the content.
struct ChecksummedFormat {
    std::string_view kind;
    int version = 1;

    [[nodiscard]] std::string seal(std::string_view content) const;
    // Empty if it is torn, changed, or of another kind or version.
    [[nodiscard]] std::optional<std::string> open(std::string_view file) const;
    [[nodiscard]] bool is_from_later_release(std::string_view file) const;
};

constexpr ChecksummedFormat spool_format{"sjoule spool", 1};
constexpr ChecksummedFormat checkpoint_format{"sjoule checkpoint", 1};

}  // namespace sjoule
