#pragma once

// They are defined in a file of their own, so that builds for different prefixes share all their other objects.
namespace sjoule {

extern const char* const installed_program;
extern const char* const installed_agent;
extern const char* const installed_plugin;

}  // namespace sjoule
