#pragma once

#include <string>

#include "core/model/result.hpp"

namespace sjoule {

// The one line of a file that belongs to root or to us and is closed to everyone else.
Result<std::string> read_password_file(const std::string& path);

}  // namespace sjoule
