#include "link/hooks/hook_notes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "core/system/clock.hpp"
#include "core/system/local_socket.hpp"
#include "link/hooks/hook_codec.hpp"

namespace sjoule {

constexpr std::int64_t most_bytes_of_notes = bytes_per_mib;

void add_hook_note(const std::string& run_dir, const HookEvent& event, int sender_pid) {
    const std::string path = run_dir + hook_notes_name;
    const Descriptor file{open(path.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    if (!file || lseek(file.get(), 0, SEEK_END) >= most_bytes_of_notes) return;
    write_all(file.get(), framed(encode_hook_note({event, sender_pid, mono_now()})));
}

MissedEvents parse_hook_notes(std::string_view file, MonoTime since) {
    MissedEvents missed{{}, std::ssize(file) < most_bytes_of_notes};
    while (!file.empty()) {
        const std::size_t end = frame_header_bytes + frame_length(file);
        auto note =
            end <= file.size() ? decode_hook_note(file.substr(0, end).substr(frame_header_bytes)) : fail("torn");
        if (!note) {
            missed.are_all = false;
            break;
        }
        if (note->noted > since) missed.notes.push_back(std::move(*note));
        file.remove_prefix(end);
    }
    const auto name = [](const HookNote& note) {
        return std::tie(note.event.at, note.event.kind, note.event.job.raw_id, note.event.step);
    };
    std::ranges::sort(missed.notes, {}, name);
    missed.notes.erase(std::ranges::unique(missed.notes, {}, name).begin(), missed.notes.end());
    return missed;
}

}  // namespace sjoule
