#include "measure/node/command_marks.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/model/notes.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"

namespace sjoule {

constexpr Duration longest_wait_to_pass_on = 50ms;

CommandMarks::CommandMarks()
    : outer_socket_{environment(marks_variable)},
      inbox_{{[this](MarkInbox::Key, const Mark& mark, MonoTime sent) {
                  const bool begins_phase = job_->take_mark(mark, sent, mono_now()) && !mark.units_done;
                  if (outer_socket_) send_mark(*outer_socket_, mark, begins_phase ? longest_wait_to_pass_on : 0ms);
              },
              [this](MarkInbox::Key) { add_note(job_->usage().notes, notes::marks_malformed()); },
              [this](MarkInbox::Key) { add_note(job_->usage().notes, notes::marks_too_fast()); }}} {
    // Not in $TMPDIR, which may be too long for a socket's path, or on a shared file system.
    if (mkdtemp(folder_.data()) == nullptr) {
        folder_.clear();
        return;
    }
    const std::string path = folder_ + marks_folder_name;
    if (inbox_.open(0, geteuid(), path)) setenv(marks_variable, path.c_str(), 1);
}

CommandMarks::~CommandMarks() {
    inbox_.close_unless([](MarkInbox::Key) { return false; });
    if (!folder_.empty()) rmdir(folder_.c_str());
}

void CommandMarks::take(JobRecorder& job, MonoTime now, bool has_ended) {
    job_ = &job;
    inbox_.take(now);
    if (!has_ended) return;
    inbox_.take_all_of(0);
    // The job's queue may have been full when the last count was passed on.
    if (outer_socket_ && job.usage().units_done)
        send_mark(*outer_socket_, {"", "", "", job.usage().units_done}, longest_wait_to_pass_on);
}

}  // namespace sjoule
