#pragma once

#include "core/model/hook_event.hpp"

// A file of the hooks' events that the agent's checkpoint lacks. The agent notes each that it takes, and the plugin
// each that no agent is known to have, so that the next agent knows what came and went.
namespace sjoule {

constexpr const char* hook_notes_name = "/hooks.notes";

// Only an agent makes the file. Without it, or once it holds 1 MiB, nothing is written.
void add_hook_note(const std::string& run_dir, const HookEvent& event, int sender_pid);

// Those noted after `since`, once each, in the order of their events.
MissedEvents parse_hook_notes(std::string_view file, MonoTime since);

}  // namespace sjoule
