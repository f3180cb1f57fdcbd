#pragma once

#include "measure/node/mark_inbox.hpp"
#include "measure/node/slurm_node.hpp"

namespace sjoule {

// Keeps a socket for the marks of each job that runs on this node, and passes what arrives to the job's recorder.
class JobMarks {
public:
    using OnMark = std::function<void(RawJobId, const Mark&, MonoTime sent)>;

    JobMarks(SlurmNode& node, const std::string& run_dir, OnMark on_mark = {});

    // Opens the sockets of new jobs, and closes those of jobs that have ended.
    void follow_jobs();
    MarkInbox& inbox() { return inbox_; }
    // Whether a mark has changed a job since the last call.
    bool take_change() { return std::exchange(has_changed_, false); }

private:
    void note(RawJobId raw_id, Note note);

    SlurmNode& node_;
    std::string folder_;
    MarkInbox inbox_;
    bool has_changed_ = false;
    FaultLog fault_;
};

}  // namespace sjoule
