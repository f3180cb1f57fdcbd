#pragma once

#include <thread>

#include "core/system/clock.hpp"
#include "jobs/workflows/workflow_report.hpp"
#include "output/terminal/progress.hpp"

namespace sjoule {

// People ask about a run the moment it ends, and the hub looks at Slurm only every 30 s by default. So this asks again
// until the hub knows how the jobs ended. `sums_of` gives the JobSums of an answer.
auto ask_until_settled(auto&& ask, auto&& sums_of) {
    constexpr std::chrono::seconds longest_after_the_end{70};
    const MonoTime deadline = mono_now() + longest_after_the_end;
    for (;;) {
        auto answer = ask();
        if (!answer) return answer;
        const JobSums sums = sums_of(*answer);
        const bool has_just_ended = sums.running == 0 && sums.until > wall_now() - longest_after_the_end;
        if (sums.awaited == 0 || !has_just_ended || mono_now() > deadline) return answer;
        const Progress progress{"waiting for Slurm's verdict on the last jobs"};
        std::this_thread::sleep_for(3s);
    }
}

}  // namespace sjoule
