#include "link/hooks/hook_codec.hpp"

#include <map>
#include <type_traits>

#include "core/model/for_each.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

std::string to_text(const std::string& value) { return value.substr(0, value.find('\0')); }
std::string to_text(const JobId& id) { return to_string(id); }
std::string to_text(Duration duration) { return std::to_string(duration.count()); }
std::string to_text(MonoTime time) { return to_text(time.time_since_epoch()); }

template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
std::string to_text(Number number) {
    return std::to_string(static_cast<std::int64_t>(number));
}

std::string to_text(const std::vector<RawJobId>& ids) {
    std::string text;
    for (const RawJobId id : ids) (text += text.empty() ? "" : ",") += std::to_string(id);
    return text;
}

template <class T>
std::string to_text(const std::optional<T>& value) {
    return value ? to_text(*value) : "";
}

template <class T>
bool assign(T& into, const std::optional<T>& parsed) {
    if (parsed) into = *parsed;
    return parsed.has_value();
}

template <class T>
bool from_text(std::string_view text, T& into) {
    if constexpr (std::is_same_v<T, std::string>) {
        return assign(into, std::optional<std::string>{text});
    } else if constexpr (std::is_same_v<T, JobId>) {
        return assign(into, parse_job_id(text));
    } else if constexpr (std::is_same_v<T, bool>) {
        return assign(into, std::optional{text == "1"});
    } else if constexpr (std::is_integral_v<T>) {
        return assign(into, parse_integer<T>(text));
    } else if constexpr (std::is_enum_v<T>) {
        const auto number = parse_integer<std::uint8_t>(text);
        return number && *number <= index_of(T::epilog) && assign(into, std::optional{static_cast<T>(*number)});
    } else if constexpr (std::is_same_v<T, Duration> || std::is_same_v<T, MonoTime>) {
        const auto microseconds = parse_integer<std::int64_t>(text);
        return microseconds && assign(into, std::optional{T{Duration{*microseconds}}});
    } else if constexpr (std::is_same_v<T, std::vector<RawJobId>>) {
        bool all = true;
        for (const auto id : split(text, ',')) all = from_text(id, into.emplace_back()) && all;
        return all;
    } else {
        return from_text(text, into.emplace());
    }
}

constexpr auto event_fields = [](auto& event, auto field) {
    SJOULE_FIELDS(event, kind, at);
    SJOULE_FIELDS(event.job, raw_id, restart_count, alias, uid, user, account, partition, name, hostlist, cpus, tag);
    SJOULE_FIELDS(event, interval_seconds, node, slurm_conf, gpus, gpu_ids, node_count, step_gpus, shards);
    SJOULE_FIELDS(event, step, job_cores, step_cores, job_memory_mib, task_pid, wait_status);
    field("reaped_cpu", event.reaped.cpu_time);
    field("reaped_resident_bytes", event.reaped.largest_resident_bytes);
    field("reaped_read_bytes", event.reaped.read_bytes);
    field("reaped_write_bytes", event.reaped.write_bytes);
    SJOULE_FIELDS(event, counters, denied_devices, gpus_on_node, spec_cores, contained_stepd_pid, step_name);
    SJOULE_FIELDS(event, slowdown_basis_points, sets_frequency, has_step_time_limit);
};

constexpr auto note_fields = [](auto& note, auto field) {
    event_fields(note.event, field);
    SJOULE_FIELDS(note, sender_pid, noted);
};

constexpr auto reply_fields = [](auto& reply, auto field) {
    SJOULE_FIELDS(reply, limit_anchor, restart_count, awaits_extern_end);
};

constexpr auto request_fields = [](auto& request, auto field) {
    SJOULE_FIELDS(request, id, attempt, components, ending);
};

template <class Message, class Fields>
std::string encode_fields(const Message& message, Fields fields) {
    std::string bytes;
    fields(message, [&](const char* key, const auto& value) {
        if (const std::string text = to_text(value); !text.empty()) (((bytes += key) += '=') += text) += '\0';
    });
    return bytes;
}

template <class Message, class Fields>
Result<Message> decode(std::string_view bytes, Fields fields) {
    std::map<std::string_view, std::string_view> pairs;
    for (const auto pair : split(bytes, '\0')) {
        const auto equals = pair.find('=');
        if (equals != std::string_view::npos) pairs[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
    Message message;
    std::string bad_key;
    fields(message, [&](const char* key, auto& value) {
        if (const auto pair = pairs.find(key); pair != pairs.end() && !from_text(pair->second, value)) bad_key = key;
    });
    if (!bad_key.empty()) return fail("a message has a bad value for " + bad_key);
    return message;
}

}  // namespace

std::string encode_hook_event(const HookEvent& event) { return encode_fields(event, event_fields); }

Result<HookEvent> decode_hook_event(std::string_view bytes) {
    auto event = decode<HookEvent>(bytes, event_fields);
    if (event && event->job.raw_id == 0) return fail("a hook's message names no job");
    return event;
}

std::string encode_hook_note(const HookNote& note) { return encode_fields(note, note_fields); }

Result<HookNote> decode_hook_note(std::string_view bytes) {
    auto note = decode<HookNote>(bytes, note_fields);
    if (note && (note->event.job.raw_id == 0 || note->noted == MonoTime{})) return fail("a hook's note is not whole");
    return note;
}

std::string encode_hook_reply(const HookReply& reply) { return encode_fields(reply, reply_fields); }
Result<HookReply> decode_hook_reply(std::string_view bytes) { return decode<HookReply>(bytes, reply_fields); }

std::string encode_job_request(const JobRequest& request) { return encode_fields(request, request_fields); }

Result<JobRequest> decode_job_request(std::string_view bytes) {
    auto request = decode<JobRequest>(bytes, request_fields);
    if (request && request->id.number == 0) return fail("a request names no job");
    return request;
}

}  // namespace sjoule
