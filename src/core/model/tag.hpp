#pragma once

#include "core/model/text.hpp"

// The label that a user gives to a job with --energy-tag.
namespace sjoule {

constexpr const char* tag_variable = "SJOULE_TAG";
constexpr std::size_t longest_tag_bytes = 100;

inline bool is_tag(std::string_view text) {
    return !text.empty() && text.size() <= longest_tag_bytes && trim(text) == text && printable(text) == text;
}

}  // namespace sjoule
