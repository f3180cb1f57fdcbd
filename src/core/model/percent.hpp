#pragma once

#include <string>
#include <string_view>

namespace sjoule {

// Writes each byte as %XX, apart from ASCII letters, digits and the characters in `keep`.
std::string percent_encoded(std::string_view text, std::string_view keep);

}  // namespace sjoule
