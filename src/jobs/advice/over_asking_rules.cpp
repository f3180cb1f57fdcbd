#include <fmt/format.h>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/change.hpp"
#include "jobs/advice/habit_rules.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"

namespace sjoule::rules {
namespace {

// A line, and the jobs that it is for.
struct Offer {
    const JobSet* jobs = nullptr;
    std::string name;  // Empty for all of the user's batch jobs.
    Edit edit;
    double slowdown = 1;
};

// Of the sets that one line can serve, the one with the most jobs that asked for too much.
std::optional<Offer> best_offer(const UserRecord& user, Resource resource, double slowdown = 1) {
    std::optional<Offer> best;
    const auto consider = [&](const std::string& name, const JobSet& jobs) {
        // One job is no habit, and its own report has a line.
        if (jobs.over_asking(resource) <= (best ? best->jobs->over_asking(resource) : 1)) return;
        const auto change = jobs.less_of(resource, slowdown);
        if (auto edit = change ? edit_for(jobs.shape(), *change) : std::nullopt)
            best = {&jobs, name, std::move(*edit), change->slowdown};
    };
    for (const auto& [name, jobs] : user.batch_jobs_by_name) consider(name, jobs);
    consider("", user.batch_jobs);
    return best;
}

// The lines for CPUs and GPUs, which the lines for memory and time must allow for.
std::vector<Offer> offers_of_hardware(const UserRecord& user) {
    std::vector<Offer> offers;
    for (const Resource resource : {Resource::cpus, Resource::gpus}) {
        if (auto offer = best_offer(user, resource)) offers.push_back(std::move(*offer));
    }
    return offers;
}

bool share_jobs(const Offer& a, const Offer& b) { return a.name.empty() || b.name.empty() || a.name == b.name; }

std::string whom_it_is_for(const Offer& offer) {
    const std::string jobs = fmt::format("all {} completed", format_count(offer.jobs->completed_jobs()));
    if (offer.name.empty()) return fmt::format("This change suits {} batch jobs.", jobs);
    // Two spaces in a row mark the line to paste.
    return fmt::format("This change is only for the jobs named \"{}\", and suits {} ones.",
                       fmt::join(words(printable(offer.name)), " "), jobs);
}

bool is_habitual(const OverAsking& asking, const SiteRule& rule) {
    const double jobs = as_real(asking.group.jobs);
    return jobs > 0 && jobs >= rule["least_jobs"] && jobs >= rule["share"] * as_real(asking.judged_jobs);
}

std::string how_many(const OverAsking& asking) {
    return fmt::format("{} of {}", format_count(asking.group.jobs), counted(asking.judged_jobs, "completed job"));
}

double mean(double sum, const OverAsking& asking) { return sum / as_real(asking.group.jobs); }

Pattern over_asked(const OverAsking& asking, Message message, const std::optional<Offer>& offer, double weight) {
    if (offer) {
        message.instruction = whom_it_is_for(*offer);
        add_sentence(message.instruction, offer->edit.instruction);
        message.line = offer->edit.line;
    } else if (message.instruction.empty()) {
        add_sentence(
            message.remedy,
            "No single change is known to be safe for them all, so look at each kind of job with sjoule report.");
    }
    return {std::move(message), Level::attention, asking.group, weight * (1 - asking.used_sum / asking.asked_sum)};
}

}  // namespace

MaybePattern over_asked_memory(UserRecord& user, const SiteRule& rule, std::chrono::seconds) {
    const OverAsking& memory = user.memory;
    if (!is_habitual(memory, rule)) return std::nullopt;
    std::optional<Offer> offer = best_offer(user, Resource::memory);
    bool waits_for_other = false;
    for (const Offer& other : offers_of_hardware(user)) {
        // Memory that is sized for each of many CPUs would be too little on fewer.
        waits_for_other |= offer && share_jobs(*offer, other) && (other.edit.about & about::memory) != 0;
    }
    if (waits_for_other) offer.reset();
    Message message{
        fmt::format("{} held far more memory than they needed: on average they held {}{} and needed {}.",
                    how_many(memory), format_bytes(std::llround(mean(memory.asked_sum, memory))),
                    memory.several_nodes ? " a node" : "", format_bytes(std::llround(mean(memory.used_sum, memory)))),
        fmt::format("That kept {} from other jobs.", unit_hours(memory.unused_unit_seconds / bytes_per_gib, "GiB")),
        "Ask for 1.2 times what a job needs."};
    if (offer) {
        add_sentence(message.remedy, fmt::format("The largest job that this change is for needed {}.",
                                                 format_bytes(*offer->jobs->shape().needed_bytes)));
        add_sentence(message.remedy, sampling_caveat(offer->jobs->is_sampled()));
    }
    if (waits_for_other) {
        message.instruction =
            "These jobs hold too many CPUs or GPUs too, and that changes their memory. Follow the advice in one job's "
            "report first.";
    }
    return over_asked(memory, std::move(message), offer, memory_loss_weight);
}

MaybePattern over_asked_time(UserRecord& user, const SiteRule& rule, std::chrono::seconds) {
    const OverAsking& time = user.time;
    if (!is_habitual(time, rule)) return std::nullopt;
    double slowdown = 1;
    for (const Offer& other : offers_of_hardware(user)) slowdown = std::max(slowdown, other.slowdown);
    const std::optional<Offer> offer = best_offer(user, Resource::time, slowdown);
    Message message{
        fmt::format("{} asked for far more time than they needed: on average they asked for {} and took {}.",
                    how_many(time), rough_duration(mean(time.asked_sum, time)),
                    rough_duration(mean(time.used_sum, time))),
        "A job with a long limit waits longer in the queue.", "Ask for 1.5 times the run time."};
    if (offer) {
        add_sentence(message.remedy, fmt::format("The longest job that this change is for took {}.",
                                                 rough_duration(offer->jobs->shape().seconds)));
    }
    return over_asked(time, std::move(message), offer, 0.1);
}

MaybePattern over_asked_cpus(UserRecord& user, const SiteRule& rule, std::chrono::seconds) {
    const OverAsking& cpus = user.cpus;
    if (!is_habitual(cpus, rule)) return std::nullopt;
    return over_asked(cpus,
                      {fmt::format("{} left many CPUs idle: on average they held {} and kept {} busy.", how_many(cpus),
                                   amount(mean(cpus.asked_sum, cpus)), amount(mean(cpus.used_sum, cpus))),
                       fmt::format("The idle ones cost {}.", unit_hours(cpus.unused_unit_seconds, "core")),
                       "Check their number of threads or tasks, or ask for fewer CPUs."},
                      best_offer(user, Resource::cpus), 0.8);
}

MaybePattern over_asked_gpus(UserRecord& user, const SiteRule& rule, std::chrono::seconds) {
    const OverAsking& gpus = user.gpus;
    if (!is_habitual(gpus, rule)) return std::nullopt;
    return over_asked(
        gpus,
        {fmt::format("{} made little use of their GPUs: {} on average.", how_many(gpus),
                     percent(gpus.used_sum / gpus.asked_sum)),
         fmt::format("About {} went unused.", unit_hours(gpus.unused_unit_seconds, "GPU")),
         gpus.most_used == 0 ? "Check that the programs are built for GPUs and told to use them, or run them without."
                             : "Find what the GPUs wait for, or ask for fewer and tell the programs the new number."},
        best_offer(user, Resource::gpus), 1);
}

}  // namespace sjoule::rules
