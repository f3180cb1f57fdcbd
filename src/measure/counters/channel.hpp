#pragma once

#include <linux/perf_event.h>

#include <string>
#include <vector>

#include "core/system/descriptor.hpp"

// Counting takes three parties, joined by one socket pair. A helper, which runs as the user, posts which events to
// open. Each task opens them on itself just before its exec, and hands the descriptors over. Whoever started the tasks
// asks the helper for its report at the end. So no library, and no name of the user's, is ever handled with root's
// rights.
namespace sjoule {

constexpr const char* counter_helper_flag = "--count-for-step";
constexpr int counter_helper_fd = 3;
constexpr std::size_t most_native_events = 64;
// LIKWID times the processor's clock for a second as it starts.
constexpr Duration longest_wait_for_counters = 5s;

// The first byte of a message.
enum class CounterMessage : char { plan = 'P', task = 'T', finish = 'F', report = 'R' };

struct HelperOptions {
    std::string program;
    std::string request;
    std::string job;           // Empty outside Slurm.
    int cores = 0;             // Those that the job holds here.
    std::string library_path;  // Folders in which the helper looks first for PAPI and LIKWID.
    std::string home{};        // LIKWID looks there for a user's own groups.
    bool spans_job = false;    // The job's other steps on the node run within this one.
};

class CounterChannel {
public:
    // Before the tasks are forked.
    CounterChannel();

    // In one task, or before any. The helper is no child of the caller, which may be about to become the job.
    void start_helper(const HelperOptions& options);
    // In every process that has a copy, so that the helper's death is seen at once.
    void leave_helpers_end() { helpers_end_ = {}; }
    // Until it has begun, or has given up. count_this_task() does this too.
    bool await_helper();
    // In each task. It makes only async-signal-safe calls.
    void count_this_task();

    // Once the tasks have ended. The text is for decode_counters().
    [[nodiscard]] std::string finish(std::int64_t tasks, Duration patience);

private:
    Descriptor end_;
    Descriptor helpers_end_;
};

// The helper's end.
class HelperEndpoint {
public:
    struct Message {
        CounterMessage kind = CounterMessage::finish;
        std::vector<Descriptor> events;  // Of a task: one for each of the plan's, empty if it was refused.
    };

    static void post_plan(const std::vector<perf_event_attr>& events);
    static std::optional<Message> receive(MonoTime deadline);
    static void send_report(const std::string& text);
};

// On the calling thread, and whatever it starts from then on.
Descriptor open_event(perf_event_attr& event);

}  // namespace sjoule
