#include "jobs/requests/sizing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/model/full_speed.hpp"
#include "core/model/quantities.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule {
namespace {

using rules::as_real;
using rules::JobShape;

// The engine's own wrapper runs inside the job too, and Snakemake's is a Python process or two.
constexpr std::int64_t least_request_bytes = 256 * bytes_per_mib;
// Where the present limit is unknown, a longer one than this may be more than the site allows.
constexpr std::int64_t longest_blind_seconds = 3600;
// Many sites allow no job a longer limit, and Slurm would never start a retry that asks for one.
constexpr std::int64_t longest_untried_seconds = std::int64_t{24} * 3600;
// A node may have less memory than this.
constexpr std::int64_t largest_untried_bytes = 32768 * bytes_per_mib;
// A dump can hold any number, and a multiple of it must still fit.
constexpr std::int64_t largest_request = std::int64_t{1} << 60;

// Slurm samples every 30 s by default, and Nextflow every second at first.
double least_sampled_seconds(MemorySampler sampler) { return sampler == MemorySampler::slurm ? 60 : 5; }

Text memory_option_of(const JobShape& job) {
    for (const char* name : {"--mem", "--mem-per-cpu", "--mem-per-gpu", "DefMemPerCPU", "DefMemPerNode"}) {
        if (job.option(name)) return name;
    }
    return std::nullopt;
}

// The request for a node that would have served a completed job.
Real bytes_needed_by(const JobShape& job, bool is_sampled) {
    // Slurm does not see what is started on other nodes without srun.
    if (job.needed_bytes.value_or(0) <= 0 || (is_sampled && job.nodes > 1 && job.steps == 0)) return std::nullopt;
    const double bytes = as_real(*job.needed_bytes);
    if (job.steps.value_or(0) == 0) return bytes;
    const Text option = memory_option_of(job);
    // Steps that ran side by side under --mem each asked for a part of it, and would have to take turns.
    if (!option || option == "--mem" || option == "DefMemPerNode") return job.steps_may_overlap ? Real{} : bytes;
    return std::max(bytes, job.memory_share.value_or(0) * as_real(job.node_bytes.value_or(0)));
}

// Nextflow has a signal end a task 30 s before its limit, and Slurm may send that a minute early.
bool was_stopped_by_limit(const JobSummary& job, const JobShape& shape) {
    if (job.state == JobState::timeout) return true;
    if (job.state != JobState::failed || !shape.limit_seconds) return false;
    // This is Slurm's limit, with any time that the hub added.
    const double limit = as_real(*job.time.limit_seconds);
    return job.elapsed_seconds.value_or(0) >= std::max(limit - 120, limit / 2);
}

Count doubled(Count amount) { return amount ? Count{2 * std::min(*amount, largest_request)} : std::nullopt; }

// A job that fails because its request was lowered must get a request that a node can give.
Count retry_bytes(Count first, Count most_asked) {
    if (!first) return std::nullopt;
    if (first < most_asked && doubled(first) > largest_untried_bytes) return most_asked;
    return std::max(doubled(first), most_asked);
}

// A limit that was lowered goes back to one that the site is known to allow.
Count retry_seconds(Count first, Count most_asked) {
    if (!first) return std::nullopt;
    if (first < most_asked) return most_asked;
    return std::max(*first, std::min(*doubled(first), longest_untried_seconds));
}

std::string jobs_counted(std::int64_t jobs) { return counted(jobs, "job"); }

}  // namespace

void RequestSizer::Record::add_request(Count asked, bool completed) {
    raise_to(most_asked_by_any, asked);
    if (!completed) return;
    lower_to(least_asked, asked);
    raise_to(most_asked, asked);
}

void RequestSizer::Record::add_sample(double used) {
    ++samples;
    sample_sum += used;
    highest_sample = std::max(highest_sample, used);
    raise_to(highest, Real{used});
}

void RequestSizer::Record::add_unknown(Count had) {
    ++unknown;
    unknown_had = std::max(unknown_had, had.value_or(largest_request));
}

void RequestSizer::Record::add_ran_out(Count had) {
    ++ran_out;
    raise_to(too_little, had);
    if (!had) unknown_had = largest_request;
}

Count RequestSizer::Record::common_request() const {
    if (!most_asked) return most_asked_by_any;
    return least_asked == most_asked ? most_asked : std::nullopt;
}

// The next job is the largest so far with a chance of 1 in n + 1, so few jobs get a wider factor. The second part is
// for jobs that differ: the further the largest is from the mean, the further the next record may be from it.
double RequestSizer::Record::with_margin(double least_factor) const {
    const double jobs = as_real(samples);
    const double spread = std::max(highest_sample - sample_sum / jobs, 0.0);
    return std::max(least_factor, 1 + 1 / jobs) * *highest + 4 * spread / std::sqrt(jobs);
}

// A request grows only after a job ran out, and then no further than one that is known to work.
Count RequestSizer::Record::choose(Count enough) const {
    // The request of the completed jobs may not serve an unfinished one that asked for more.
    const Count present = common_request() == most_asked_by_any ? most_asked_by_any : std::nullopt;
    if (!enough) return present;
    if (too_little && too_little >= least_asked) return most_asked > too_little ? std::min(enough, most_asked) : enough;
    return shows_need() && (!least_asked || enough < least_asked) ? enough : present;
}

void RequestSizer::add(const JobSummary& job) {
    if (!job.ran) return;
    JobShape shape = rules::shape_of(job);
    // Accounting and traces show no tasks where there was no srun. An engine asks for one.
    if (!shape.tasks && shape.nodes == 1 && shape.steps.value_or(0) == 0) shape.tasks = 1;
    jobs_.add(job, shape);
    cpus_.add_request(shape.cpus, job.state == JobState::completed);
    failed_jobs_ += job.state == JobState::failed ? 1 : 0;
    has_unknown_threads_ = has_unknown_threads_ || !job.demand.threads_per_core;
    add_memory(job, shape);
    add_time(job, shape);
}

void RequestSizer::add_memory(const JobSummary& job, const JobShape& shape) {
    const bool ran_out = job.state == JobState::out_of_memory || job.demand.ran_out_of_memory;
    const bool completed = job.state == JobState::completed && !ran_out;
    const bool is_brief = shape.seconds < least_sampled_seconds(sampler_);
    const Real seen = real(std::max(job.demand.node_bytes, job.node_peak_bytes));
    memory_.add_request(shape.node_bytes, completed);
    if (seen > 0) raise_to(memory_.highest, seen);
    if (ran_out) {
        memory_.add_ran_out(shape.node_bytes);
    } else if (completed) {
        const Real needed = bytes_needed_by(shape, job.demand.is_sampled);
        if (!needed) {
            memory_.add_unknown(shape.node_bytes);
        } else if (job.demand.is_sampled && is_brief) {
            ++missed_by_samples_;
        } else {
            memory_.add_sample(*needed);
        }
    } else if (is_running_or_suspended(job.state)) {
        raise_to(memory_.highest_running, seen);
    } else if (job.state == JobState::failed && !(seen > 0) && !was_stopped_by_limit(job, shape)) {
        // A trace has no figures of a task that was killed for its memory, and often no run time either.
        if (!is_brief || !job.elapsed_seconds || sampler_ == MemorySampler::nextflow)
            memory_.add_unknown(shape.node_bytes);
    }
}

void RequestSizer::add_time(const JobSummary& job, const JobShape& shape) {
    const bool completed = job.state == JobState::completed;
    time_.add_request(shape.limit_seconds, completed);
    raise_to(time_.highest, most_seconds_at_full_speed(job));
    if (was_stopped_by_limit(job, shape)) {
        time_.add_ran_out(shape.limit_seconds || shape.seconds < 1 ? shape.limit_seconds : std::llround(shape.seconds));
    } else if (completed && job.elapsed_seconds) {
        time_.add_sample(shape.seconds);
    } else if (completed) {
        time_.add_unknown(shape.limit_seconds);
    } else if (is_running_or_suspended(job.state)) {
        raise_to(time_.highest_running, most_seconds_at_full_speed(job));
    }
}

// A few long jobs do not speak for many short ones.
bool RequestSizer::shows_memory() const {
    return memory_.samples > 0 && memory_.samples >= std::min<std::int64_t>(missed_by_samples_, 10);
}

Count RequestSizer::enough_bytes() const {
    Count bytes;
    if (memory_.too_little) {
        // Where the need is unknown, this is the step that a job's report advises.
        const double more = 1.5 * as_real(*memory_.too_little);
        bytes =
            memory_.most_asked > memory_.too_little ? rules::round_up_unit_bytes(more) : rules::round_up_bytes(more);
    }
    if (shows_memory() && !memory_.is_outgrown()) {
        const double wanted = memory_.with_margin(1.2);
        raise_to(bytes,
                 Count{wanted <= least_request_bytes ? least_request_bytes : rules::round_up_unit_bytes(wanted)});
    } else if (bytes) {
        raise_to(bytes, memory_.most_asked_by_any);
    }
    if (!bytes || memory_.unknown_had == largest_request) return std::nullopt;
    return std::max(*bytes, memory_.unknown_had);
}

Count RequestSizer::enough_seconds(double slowdown) const {
    Count seconds;
    if (time_.too_little) seconds = rules::round_up_seconds(2 * as_real(*time_.too_little));
    if (time_.samples > 0 && !time_.is_outgrown()) {
        raise_to(seconds, Count{rules::seconds_to_ask(slowdown * *time_.highest)});
        raise_to(seconds, Count{rules::round_up_seconds(slowdown * time_.with_margin(1.5))});
    } else if (seconds) {
        raise_to(seconds, time_.most_asked_by_any);
    }
    if (!seconds || time_.unknown_had == largest_request) return std::nullopt;
    return std::max(*seconds, time_.unknown_had);
}

void RequestSizer::size_memory(Suggestion& suggestion) const {
    const Count bytes = memory_.choose(suggestion.enough_bytes);
    suggestion.memory_bytes = bytes;
    suggestion.retry_memory_bytes = retry_bytes(bytes, memory_.most_asked_by_any);

    std::vector<std::string>& notes = suggestion.notes;
    if (memory_.ran_out > 0) {
        notes.push_back(fmt::format("{} ran out of memory{}.", jobs_counted(memory_.ran_out),
                                    memory_.too_little ? " with up to " + format_bytes(*memory_.too_little) : ""));
        if (memory_.too_little >= memory_.most_asked)
            notes.emplace_back("How much memory such a job needs is unknown, so raise the request in steps.");
    }
    if (jobs_.completed_jobs() == 0) return;
    if (memory_.unknown > 0) {
        notes.push_back(
            fmt::format("The need of memory is unknown for {}. Such a job counts as needing all that it had.",
                        jobs_counted(memory_.unknown)));
    } else if (missed_by_samples_ > 0 && !shows_memory()) {
        notes.push_back(fmt::format("Memory is not lowered, because samples can miss the peak of a job under {:.0f} s.",
                                    least_sampled_seconds(sampler_)));
    } else if (memory_.samples > 0 && memory_.is_outgrown()) {
        notes.emplace_back("Memory is not lowered, because a running job uses more than any completed one did.");
    } else if (!bytes && memory_.least_asked) {
        notes.emplace_back("The jobs asked for different amounts of memory, and the smallest may not serve them all.");
    } else if (bytes && !memory_.most_asked_by_any) {
        notes.emplace_back("The present request for memory is unknown, so check that the suggested one fits a node.");
    }
    if (jobs_.is_sampled() && bytes && (!memory_.least_asked || bytes < memory_.least_asked))
        notes.emplace_back(
            "The peaks of memory come from samples, which can miss a brief peak. Try a small run first.");
}

void RequestSizer::size_cpus(Suggestion& suggestion) const {
    suggestion.cpus = cpus_.common_request();
    if (suggestion.cpus) suggestion.retry_cpus = cpus_.most_asked_by_any;
    JobShape all = jobs_.shape();
    if (jobs_.completed_jobs() == 0) return;
    if (!suggestion.cpus) {
        suggestion.notes.emplace_back(cpus_.most_asked ? "The jobs ask for different numbers of CPUs, so those stay."
                                                       : "The present number of CPUs is unknown.");
        return;
    }
    if (*suggestion.cpus <= all.threads_per_core) return;
    if (!all.busy_cpus) {
        suggestion.notes.emplace_back(all.gpus > 0 ? "The CPUs stay, because they feed GPUs."
                                                   : "The CPUs stay, because their use is not known for every job.");
        return;
    }
    const double efficiency = *all.busy_cpus / as_real(*suggestion.cpus);
    if (efficiency * as_real(all.threads_per_core) >= 0.6 || !jobs_.less_of(rules::Resource::cpus)) return;
    if (has_unknown_threads_ && rules::looks_like_one_thread_a_core(efficiency, *suggestion.cpus)) {
        suggestion.notes.emplace_back("The CPUs stay, because a use of 50% is healthy if they are hardware threads.");
        return;
    }
    if (time_.samples > 0) all.seconds = std::max(all.seconds, time_.with_margin(1));
    const auto change = rules::with_fewer_cpus(all);
    if (!change || change->nodes || change->tasks != all.tasks) return;
    if (time_.ran_out > 0 || time_.unknown > 0 || !rules::fits_time_limit(all, *change)) {
        suggestion.notes.emplace_back("The CPUs stay, because a slower job could reach its time limit.");
        return;
    }
    suggestion.cpus = change->cpus;
    suggestion.slowdown = change->slowdown;
}

void RequestSizer::size_time(Suggestion& suggestion) const {
    std::vector<std::string>& notes = suggestion.notes;
    Count seconds = time_.choose(enough_seconds(suggestion.slowdown));
    if (!time_.most_asked_by_any && !time_.too_little && seconds > longest_blind_seconds) {
        notes.emplace_back("The present time limit is unknown, and a new one might be more than the site allows.");
        seconds.reset();
    }
    suggestion.time_seconds = seconds;
    suggestion.retry_time_seconds = retry_seconds(seconds, time_.most_asked_by_any);

    if (time_.ran_out > 0) {
        notes.push_back(
            fmt::format("{} ran out of time.{}", jobs_counted(time_.ran_out),
                        seconds > time_.most_asked_by_any ? " Check that the site allows a longer limit." : ""));
    } else if (time_.unknown > 0) {
        notes.push_back(fmt::format("The run time is unknown for {}. Such a job counts as needing all that it had.",
                                    jobs_counted(time_.unknown)));
    } else if (time_.samples > 0 && time_.is_outgrown()) {
        notes.emplace_back("The time limit is not lowered, because a running job has outlasted every completed one.");
    } else if (!seconds && time_.least_asked) {
        notes.emplace_back("The jobs had different time limits, and the shortest may not serve them all.");
    }
}

Suggestion RequestSizer::finish() const {
    const JobShape all = jobs_.shape();
    Suggestion suggestion;
    suggestion.asked_memory_bytes = memory_.common_request();
    suggestion.asked_time_seconds = time_.common_request();
    suggestion.asked_cpus = cpus_.common_request();
    suggestion.nodes = all.nodes;
    suggestion.tasks = all.tasks;
    suggestion.memory_option = memory_option_of(all);
    suggestion.completed_jobs = jobs_.completed_jobs();
    suggestion.failed_jobs = failed_jobs_;
    if (memory_.highest) suggestion.peak_bytes = std::llround(std::min(*memory_.highest, as_real(largest_request)));
    suggestion.longest_seconds = time_.highest;
    suggestion.busy_cpus = all.busy_cpus;
    suggestion.too_little_bytes = memory_.too_little;
    suggestion.too_little_seconds = time_.too_little;
    suggestion.enough_bytes = enough_bytes();
    suggestion.enough_seconds = enough_seconds(1);
    suggestion.may_lower_memory = shows_memory() && memory_.shows_need();
    suggestion.may_lower_time = time_.shows_need();

    if (jobs_.completed_jobs() == 0) suggestion.notes.emplace_back("No job has completed, so nothing is lowered.");
    size_memory(suggestion);
    size_cpus(suggestion);
    size_time(suggestion);
    return suggestion;
}

}  // namespace sjoule
