#pragma once

#include "measure/node/job_recorder.hpp"
#include "measure/node/mark_inbox.hpp"

namespace sjoule {

// The socket for the marks of a command that `sjoule run` measures. Inside a job, the job gets them too.
// Make it before any thread, since it sets $SJOULE_MARKS. If there can be no socket, the command runs without one.
class CommandMarks {
public:
    CommandMarks();
    CommandMarks(const CommandMarks&) = delete;
    CommandMarks& operator=(const CommandMarks&) = delete;
    ~CommandMarks();

    [[nodiscard]] const MarkInbox& inbox() const { return inbox_; }
    void take(JobRecorder& job, MonoTime now, bool has_ended);

private:
    std::optional<std::string> outer_socket_;
    std::string folder_ = "/tmp/sjoule-XXXXXX";
    JobRecorder* job_ = nullptr;
    MarkInbox inbox_;
};

}  // namespace sjoule
