#pragma once

// The plugin reads no settings file, and must still agree with the programs that do.
namespace sjoule {

constexpr const char* default_settings_file = "/etc/sjoule/sjoule.toml";
constexpr const char* default_run_dir = "/run/sjoule";

}  // namespace sjoule
