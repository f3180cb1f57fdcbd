#include "jobs/advice/user_record.hpp"

#include <algorithm>
#include <limits>

#include "core/model/full_speed.hpp"
#include "jobs/advice/burdens.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"
#include "jobs/advice/rule.hpp"

namespace sjoule::rules {
namespace {

std::uint32_t clamped(std::int64_t value) {
    return static_cast<std::uint32_t>(std::clamp<std::int64_t>(value, 0, std::numeric_limits<std::uint32_t>::max()));
}

std::optional<WallTime> time_of(const JobSummary& job) {
    if (job.start) return job.start;
    return job.submit ? job.submit : job.end;
}

// A cancelled or preempted job, or one whose node broke, says nothing of its owner's care.
void add_ending(Failures& failures, const JobSummary& job) {
    const bool out_of_memory = job.state == JobState::out_of_memory;
    const bool timed_out = job.state == JobState::timeout;
    const bool failed = out_of_memory || timed_out || job.state == JobState::failed;
    if (failed || job.state == JobState::completed) failures.ended_jobs += job.tasks;
    if (!failed) return;
    failures.group.add(job);
    failures.out_of_memory += out_of_memory ? job.tasks : 0;
    failures.timed_out += timed_out ? job.tasks : 0;
    failures.core_seconds += as_real(job.cpus.value_or(0)) * job.elapsed_seconds.value_or(0);
    failures.joules += job.used.energy.joules.value_or(0);
    failures.jobs_with_energy += job.used.energy.joules ? job.tasks : 0;
}

// Each of these says whether the job asked for far too much.

bool judge_memory(OverAsking& memory, const JobSummary& job, const JobShape& shape, const JobCriteria& criteria) {
    if (!shape.node_bytes || shape.needed_bytes.value_or(0) <= 0) return false;
    ++memory.judged_jobs;
    const double asked = as_real(*shape.node_bytes);
    if (as_real(*shape.needed_bytes) >= criteria.memory_below * asked) return false;
    if (asked - as_real(bytes_to_ask(*shape.needed_bytes)) < criteria.least_spare_bytes) return false;
    memory.add(job, asked, as_real(*shape.needed_bytes), as_real(*shape.nodes));
    return true;
}

bool judge_time(OverAsking& time, const JobSummary& job, const JobCriteria& criteria) {
    if (job.time.limit_seconds.value_or(0) <= 0) return false;
    ++time.judged_jobs;
    const double asked = as_real(*asked_limit_seconds(job));
    if (*job.elapsed_seconds >= criteria.time_below * asked) return false;
    if (asked - as_real(seconds_to_ask(*job.elapsed_seconds)) < criteria.least_spare_seconds) return false;
    time.add(job, asked, *job.elapsed_seconds);
    return true;
}

bool judge_cpus(OverAsking& cpus, const JobSummary& job, const JobShape& shape, const JobCriteria& criteria) {
    if (!shape.busy_cpus) return false;
    ++cpus.judged_jobs;
    // One busy thread uses a core well.
    if (*job.cpus <= shape.threads_per_core) return false;
    if (*job.used.cpu.efficiency * as_real(shape.threads_per_core) >= criteria.cpus_below) return false;
    if (!job.demand.threads_per_core && looks_like_one_thread_a_core(*job.used.cpu.efficiency, *job.cpus)) return false;
    cpus.add(job, as_real(*job.cpus), *shape.busy_cpus);
    return true;
}

bool judge_gpus(OverAsking& gpus, const JobSummary& job, const JobShape& shape, const JobCriteria& criteria) {
    if (!shape.busy_gpus) return false;
    ++gpus.judged_jobs;
    if (*job.gpu.utilization >= criteria.gpus_below) return false;
    gpus.add(job, as_real(*job.gpu_count), *shape.busy_gpus);
    return true;
}

// A name gets a set only with its first job, so that a set has all of the jobs of its name.
JobSet* set_named(std::map<std::string, JobSet, std::less<>>& sets, std::string_view name) {
    // Some workflow engines give each job a name of its own.
    constexpr std::size_t most_names = 200;
    if (const auto found = sets.find(name); found != sets.end()) return &found->second;
    return name.empty() || sets.size() >= most_names ? nullptr : &sets[std::string{name}];
}

void add_request(UserRecord& user, const JobSummary& job, const JobCriteria& criteria) {
    const JobShape shape = shape_of(job);
    const bool is_judged = job.state == JobState::completed && job.elapsed_seconds >= criteria.min_elapsed_seconds;
    const std::array over_asked{
        std::pair{Resource::memory, is_judged && judge_memory(user.memory, job, shape, criteria)},
        std::pair{Resource::time, is_judged && judge_time(user.time, job, criteria)},
        std::pair{Resource::cpus, is_judged && judge_cpus(user.cpus, job, shape, criteria)},
        std::pair{Resource::gpus, is_judged && judge_gpus(user.gpus, job, shape, criteria)}};
    if (!shape.is_batch) return;
    for (JobSet* set : {&user.batch_jobs, set_named(user.batch_jobs_by_name, view_of(job.name))}) {
        if (set == nullptr) continue;
        set->add(job, shape);
        for (const auto& [resource, is_over] : over_asked) {
            if (is_over) set->count_over_asking(resource);
        }
    }
}

}  // namespace

void JobGroup::add(const JobSummary& job) {
    if (jobs == 0) {
        account = view_of(job.account);
    } else if (account != view_of(job.account)) {
        account.clear();
    }
    jobs += job.tasks;
    add_known(steps, job.numbered_steps);
    seconds += job.elapsed_seconds.value_or(0);
}

void JobStarts::add(const JobSummary& job) {
    all_.add(job);
    if (const auto time = time_of(job)) {
        starts_.push_back({clamped(std::chrono::floor<std::chrono::seconds>(time->time_since_epoch()).count()),
                           clamped(job.numbered_steps.value_or(0)),
                           static_cast<float>(job.elapsed_seconds.value_or(0))});
    } else {
        undated_.add(job);
    }
}

JobGroup JobStarts::busiest(std::chrono::seconds window, By by) {
    const auto load = [by](std::int64_t jobs, std::int64_t steps) {
        return (by == By::steps ? 0 : jobs) + (by == By::jobs ? 0 : steps);
    };
    std::ranges::sort(starts_, {}, &Start::unix_seconds);
    JobGroup best = undated_;
    std::int64_t steps = 0;
    double seconds = 0;
    std::size_t first = 0;
    for (std::size_t last = 0; last < starts_.size(); ++last) {
        steps += starts_[last].steps;
        seconds += starts_[last].seconds;
        for (; first < last && starts_[last].unix_seconds - starts_[first].unix_seconds >= window.count(); ++first) {
            steps -= starts_[first].steps;
            seconds -= starts_[first].seconds;
        }
        const auto jobs = static_cast<std::int64_t>(last - first + 1);
        if (load(jobs, steps) > load(best.jobs, best.steps.value_or(0))) best = {jobs, steps, seconds, {}};
    }
    if (!all_.steps) best.steps.reset();
    best.account = all_.account;
    return best;
}

void OverAsking::add(const JobSummary& job, double asked, double used, double nodes) {
    group.add(job);
    asked_sum += asked;
    used_sum += used;
    unused_unit_seconds += (asked - used) * nodes * *least_seconds_at_full_speed(job);
    raise_to(most_used, Real{used});
    several_nodes = several_nodes || job.node_count != 1;
}

void BurdenRecord::add(const JobSummary& job, std::int64_t amount) {
    all_.add(job);
    amounts_.emplace_back(time_of(job).value_or(WallTime{}), amount);
}

std::pair<JobGroup, std::int64_t> BurdenRecord::heaviest(std::chrono::seconds window) {
    std::ranges::sort(amounts_);
    JobGroup group{0, {}, 0, all_.account};
    std::int64_t most = 0;
    std::int64_t sum = 0;
    for (std::size_t first = 0, last = 0; last < amounts_.size(); ++last) {
        sum += amounts_[last].second;
        for (; first < last && amounts_[last].first - amounts_[first].first >= window; ++first)
            sum -= amounts_[first].second;
        if (sum <= most) continue;
        most = sum;
        group.jobs = static_cast<std::int64_t>(last - first + 1);
    }
    return {group, most};
}

JobCriteria::JobCriteria(const AdviceSettings& settings)
    : min_elapsed_seconds{to_seconds(settings.min_elapsed)},
      short_job_seconds{60 * SiteRule{"many-short-jobs", settings}["short_minutes"]},
      short_step_seconds{60 * SiteRule{"many-steps", settings}["short_minutes"]},
      least_steps{SiteRule{"many-steps", settings}["least_per_job"]},
      memory_below{SiteRule{"memory-unused", settings}["below"]},
      least_spare_bytes{bytes_per_gib * SiteRule{"memory-unused", settings}["least_gib"]},
      time_below{SiteRule{"time-unused", settings}["below"]},
      least_spare_seconds{60 * SiteRule{"time-unused", settings}["least_minutes"]},
      cpus_below{SiteRule{"cpu-low", settings}["below"]},
      gpus_below{SiteRule{"gpu-low", settings}["below"]} {
    for (std::size_t i = 0; i < least_amount.size(); ++i) {
        const SiteRule rule{rule_for(static_cast<Burden>(i)).spec.id, settings};
        least_amount.at(i) = rule["attention"] / 10;
        least_per_minute.at(i) = rule["per_minute"];
    }
}

void UserRecord::add(const JobSummary& job, const JobCriteria& criteria) {
    all_jobs.add(job);
    add_ending(failures, job);
    add_request(*this, job, criteria);
    const double steps = as_real(job.numbered_steps.value_or(0));
    if (steps >= criteria.least_steps && job.elapsed_seconds.value_or(0) < steps * criteria.short_step_seconds) {
        step_heavy_jobs.add(job);
    }
    if (!job.elapsed_seconds) return;
    for (std::size_t i = 0; i < burdens.size(); ++i) {
        const std::int64_t amount = job.burdens.at(i);
        if (as_real(amount) >= criteria.least_amount.at(i) &&
            is_pressing(static_cast<Burden>(i), amount, *job.elapsed_seconds, job.node_count.value_or(1),
                        criteria.least_per_minute.at(i)))
            burdens.at(i).add(job, amount);
    }
    // A job that crashed at once needs mending, and packing would not help it.
    const bool completed = job.state == JobState::completed;
    if ((completed || !job.state) && *job.elapsed_seconds < criteria.short_job_seconds) {
        short_jobs.add(job);
        const std::tuple size{job.node_count, job.cpus, job.gpu_count};
        if (!short_job_size) short_job_size = size;
        short_jobs_differ = short_jobs_differ || short_job_size != size;
    }
}

}  // namespace sjoule::rules
