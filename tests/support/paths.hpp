#pragma once

#include <string>

// Only paths.cpp knows where the checkout is, so that ccache can give the other objects to any checkout.
namespace sjoule::test {

std::string source_path(const std::string& name);
std::string build_path(const std::string& name);
// The public data, which a checkout may not have beside it.
std::string data_path(const std::string& name);

}  // namespace sjoule::test
