#include "support/paths.hpp"

namespace sjoule::test {

std::string source_path(const std::string& name) { return SJOULE_SOURCE_DIR "/" + name; }

std::string build_path(const std::string& name) { return SJOULE_BUILD_DIR "/" + name; }

std::string data_path(const std::string& name) { return source_path("../shared/data/" + name); }

}  // namespace sjoule::test
