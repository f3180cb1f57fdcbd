#include "measure/agent/job_marks.hpp"

#include <unistd.h>

#include "core/model/notes.hpp"
#include "core/system/clock.hpp"
#include "core/system/file.hpp"

namespace sjoule {

JobMarks::JobMarks(SlurmNode& node, const std::string& run_dir, OnMark on_mark)
    : node_{node},
      folder_{run_dir + marks_folder_name},
      inbox_{{[this, on_mark = std::move(on_mark)](RawJobId raw_id, const Mark& mark, MonoTime sent) {
                  if (on_mark) on_mark(raw_id, mark, sent);
                  JobRecorder* job = node_.recorder_of(raw_id);
                  if (job != nullptr && job->take_mark(mark, sent, mono_now())) has_changed_ = true;
              },
              [this](RawJobId raw_id) { note(raw_id, notes::marks_malformed()); },
              [this](RawJobId raw_id) { note(raw_id, notes::marks_too_fast()); }}} {
    // An agent that was killed has left its sockets.
    for (const std::string& name : list_folder(folder_)) unlink((folder_ + "/" += name).c_str());
}

void JobMarks::note(RawJobId raw_id, Note note) {
    if (JobRecorder* job = node_.recorder_of(raw_id)) add_note(job->usage().notes, std::move(note));
}

void JobMarks::follow_jobs() {
    const std::map<RawJobId, std::uint32_t> owners = node_.owners_of_running_jobs();
    inbox_.close_unless([&](RawJobId raw_id) { return owners.contains(raw_id); });
    for (const auto& [raw_id, uid] : owners) {
        if (inbox_.is_open(raw_id)) continue;
        auto opened = make_folders(folder_, 0755);
        if (opened) opened = inbox_.open(raw_id, uid, folder_ + "/" + std::to_string(raw_id));
        if (opened) continue;
        fault_.fault(opened.error().message + ". Marks of that job are lost. Check agent.run_dir.");
        return;
    }
}

}  // namespace sjoule
