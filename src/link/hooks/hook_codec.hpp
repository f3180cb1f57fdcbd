#pragma once

#include "core/model/hook_event.hpp"
#include "core/model/job_request.hpp"
#include "core/model/result.hpp"

// The messages of the agent's two Unix sockets: "key=value" pairs, each ended by a null byte.
// The plugin lives inside Slurm's daemons, so it can bring no message library with it.
// Unknown keys are passed over, so that plugin and agent can be upgraded in either order.
namespace sjoule {

constexpr const char* hook_socket_name = "/hooks.socket";
constexpr const char* query_socket_name = "/query.socket";
constexpr std::size_t largest_hook_event = std::size_t{128} * 1024;

std::string encode_hook_event(const HookEvent& event);
Result<HookEvent> decode_hook_event(std::string_view bytes);

std::string encode_hook_note(const HookNote& note);
Result<HookNote> decode_hook_note(std::string_view bytes);

std::string encode_hook_reply(const HookReply& reply);
Result<HookReply> decode_hook_reply(std::string_view bytes);

// In place of a job's request, it asks the agent for its findings.
constexpr std::string_view health_query = "health";

std::string encode_job_request(const JobRequest& request);
Result<JobRequest> decode_job_request(std::string_view bytes);

}  // namespace sjoule
