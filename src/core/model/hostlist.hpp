#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sjoule {

// "a[01-02],b5" is a01, a02 and b5. Empty if malformed or longer than 100,000 names.
std::optional<std::vector<std::string>> expand_hostlist(std::string_view text);

std::string compress_hostlist(std::vector<std::string> names);

// Puts n2 before n10.
bool host_order(std::string_view a, std::string_view b);

}  // namespace sjoule
