#include "measure/spool/sealed_file.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"
#include "link/protocol/signer.hpp"

namespace sjoule {
namespace {

constexpr std::size_t digest_bytes = 32;

// What follows the first line, if that is the content and its digest.
std::optional<std::string_view> intact_content(std::string_view file) {
    const auto line_end = file.find('\n');
    if (line_end == std::string_view::npos || file.size() < line_end + 1 + digest_bytes) return std::nullopt;
    const std::string_view content = file.substr(line_end + 1 + digest_bytes);
    if (file.substr(line_end + 1, digest_bytes) != sha256(content)) return std::nullopt;
    return content;
}

}  // namespace

std::string ChecksummedFormat::seal(std::string_view content) const {
    // Formatting the content too would take a second copy of it.
    std::string file = fmt::format("{} {}\n{}", kind, version, sha256(content));
    file += content;
    return file;
}

std::optional<std::string> ChecksummedFormat::open(std::string_view file) const {
    if (!file.starts_with(fmt::format("{} {}\n", kind, version))) return std::nullopt;
    const auto content = intact_content(file);
    return content ? std::optional<std::string>{*content} : std::nullopt;
}

bool ChecksummedFormat::is_from_later_release(std::string_view file) const {
    if (!file.starts_with(kind)) return false;
    file.remove_prefix(kind.size());
    return parse_integer<int>(trim(file.substr(0, file.find('\n')))).value_or(0) > version;
}

}  // namespace sjoule
