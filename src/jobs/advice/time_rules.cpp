#include <fmt/core.h>

#include <algorithm>

#include "core/model/full_speed.hpp"
#include "core/model/quantities.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

bool did_nothing(const JobView& view) {
    return view.busy_cpus && *view.busy_cpus < 0.05 && (!view.may_have_gpus || view.all_gpus_idle);
}

// No option of sbatch cures this, so the line is one for the script.
std::string one_step_line(const JobView& view) {
    if (!view.cpus || !view.nodes) return "parallel < tasks.txt";
    if (*view.nodes == 1) return fmt::format("parallel -j {} < tasks.txt", view.gpus > 0 ? view.gpus : *view.cpus);
    return fmt::format("srun -N {0} -n {0} -c {1} hq worker start &", *view.nodes,
                       std::max<std::int64_t>(1, *view.cpus / *view.nodes));
}

}  // namespace

MaybeFault timeout(const JobView& view, const SiteRule&) {
    if (!view.timed_out) return std::nullopt;
    const Count asked = asked_limit_seconds(view.job);
    const double limit_seconds = asked > 0 ? as_real(*asked) : view.seconds;
    std::int64_t seconds = round_up_seconds(2 * limit_seconds);
    // A job that was allowed more than its partition's limit has a limit of its own.
    const Count most = view.shape.time_limit_seconds;
    if (most && as_real(*most) >= limit_seconds) seconds = std::min(seconds, *most);

    const auto message = [&] {
        return Message{fmt::format("The job was stopped at its time limit of {}.", format_duration(limit_seconds)),
                       view.whole_cost(), "Unless it carries on from a checkpoint, give it longer."};
    };
    Fault fault{
        .message = worded(view, message), .loss = 1, .change = Change{.seconds = seconds}, .basis = Basis::request};
    if (as_real(seconds) <= limit_seconds) {
        // A line would only end the job sooner, unless its script catches the signal.
        fault.message.remedy =
            "Its partition allows no longer, so have it save a checkpoint, and resume in a new job. Slurm's --signal "
            "can tell it when to save.";
        fault.change.reset();
    }
    if (did_nothing(view)) fault.message.remedy = "It did next to no work, so check first that it did not hang.";
    return fault;
}

MaybeFault unused_time(const JobView& view, const SiteRule& rule) {
    const Count limit_seconds = asked_limit_seconds(view.job);
    if (view.ending != Ending::succeeded || view.out_of_memory || limit_seconds.value_or(0) <= 0) return std::nullopt;
    const double used_share = view.seconds / as_real(*limit_seconds);
    const std::int64_t seconds = seconds_to_ask(view.held.seconds);
    const double saved_minutes = as_real(*limit_seconds - seconds) / 60;
    if (used_share >= rule["below"] || saved_minutes <= 0 || saved_minutes < rule["least_minutes"]) return std::nullopt;
    // Unused time is neither charged nor held.
    constexpr double weight = 0.1;
    const bool allows_for_others = seconds > seconds_to_ask(view.seconds);
    const auto message = [&] {
        return Message{fmt::format("The job asked for {} and took {}.", format_duration(as_real(*limit_seconds)),
                                   format_duration(view.seconds)),
                       "A job with a long limit waits longer in the queue.",
                       allows_for_others ? "The new limit is also enough if you follow the other advice." : ""};
    };
    return Fault{
        .message = worded(view, message), .loss = weight * (1 - used_share), .change = Change{.seconds = seconds}};
}

MaybeFault many_steps(const JobView& view, const SiteRule& rule) {
    const std::int64_t steps = view.job.numbered_steps.value_or(0);
    if (steps < 2 || as_real(steps) < std::min(rule["attention"], rule["harmful"])) return std::nullopt;
    if (view.seconds / as_real(steps) >= 60 * rule["short_minutes"]) return std::nullopt;
    const bool harmful = as_real(steps) >= rule["harmful"];
    return Fault{{fmt::format("{} started {} with srun{}.", view.subject(), counted(steps, "step"),
                              view.seconds > 0 ? " in " + format_duration(view.seconds) : ""),
                  harmful ? "Slurm schedules and records each one, and so many slow it for everyone."
                          : "Slurm schedules and records each one, which delays the job and loads Slurm.",
                  view.nodes > 1 ? "Hand the tasks to HyperQueue, whose workers take one step."
                                 : "Run programs that need no MPI without srun, or list them for GNU Parallel.",
                  one_step_line(view)},
                 harmful ? 0.6 : 0.2};
}

}  // namespace sjoule::rules
