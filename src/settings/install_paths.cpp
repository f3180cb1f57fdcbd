#include "settings/install_paths.hpp"

namespace sjoule {

const char* const installed_program = SJOULE_PROGRAM;
const char* const installed_agent = SJOULE_AGENT;
const char* const installed_plugin = SJOULE_PLUGIN;

}  // namespace sjoule
