#include "jobs/workflows/runs.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

std::size_t hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

}  // namespace

WorkflowLabels labels_of(const JobSummary& job) {
    if (job.workflow.engine || job.workflow.folder_hash) return job.workflow;
    return workflow_labels_of({.name = view_of(job.name)});
}

std::optional<std::size_t> task_key_of(const JobSummary& job, const WorkflowLabels& labels) {
    const std::string_view name = view_of(job.name);
    // All the tasks of an array have the name of its first.
    const bool names_task = !job.is_in_array() && (labels.engine == Engine::nextflow || name.starts_with("snakejob"));
    return names_task ? std::optional{hash_of(name)} : std::nullopt;
}

void Runs::Found::take(const Member& member) {
    first_submit = std::min(first_submit, member.submit);
    last_job = std::max(last_job, {member.submit, member.number});
    end = std::max(end, member.end);
    numbers.push_back(member.number);
}

void Runs::add(const JobSummary& job) {
    const WorkflowLabels labels = labels_of(job);
    if (!labels.engine && !job.tag) return;
    Member member;
    member.submit = job.submit.value_or(job.start.value_or(job.end.value_or(WallTime{})));
    member.number = job.id->number;
    const bool goes_on = job.state && !is_final(job.state) && !job.end;
    member.end = goes_on ? WallTime::max() : job.until().value_or(member.submit);
    if (job.tag) {
        const auto [entry, is_new] = tags_.try_emplace({job.user, *job.tag}, runs_.size());
        if (is_new) runs_.push_back({{*job.tag, {}, RunBasis::tag, job.tag, job.user, job.cluster}});
        Found& found = runs_[entry->second];
        found.take(member);
        if (labels.engine) {
            found.has_several_engines |= found.run.engine && found.run.engine != labels.engine;
            found.run.engine = found.has_several_engines ? std::nullopt : labels.engine;
        }
        if (found.run.cluster != job.cluster) found.run.cluster.reset();
        member.tag = &entry->first.second;
    }
    if (!labels.engine) return;
    member.handle = job.handle;
    member.task_key = task_key_of(job, labels);
    member.rule_key = hash_of(labels.rule);
    member.completed = job.state == JobState::completed;
    member.ran = job.ran;
    member.awaits_slurm = awaits_slurm(job);
    const bool has_id = labels.run_hash.has_value();
    families_[{job.user, job.cluster, *labels.engine, labels.run_hash, has_id ? std::nullopt : labels.folder_hash,
               has_id ? Text{} : job.tag}]
        .push_back(member);
}

void Runs::place(const Member& member, std::size_t run) {
    runs_[run].take(member);
    if (member.tag != nullptr && !runs_[run].run.tag) runs_[run].run.tag = *member.tag;
    places_.emplace_back(member.handle, run);
}

std::size_t Runs::begin_run(const Family& family, const Member& first) {
    const RunBasis by_time = family.folder_hash ? RunBasis::folder_and_time : RunBasis::time;
    runs_.push_back({{std::string{name_of(family.engine)} + '-' + std::to_string(first.number), family.engine,
                      family.run_hash ? RunBasis::run_id : by_time, family.tag, family.user, family.cluster},
                     &family});
    return runs_.size() - 1;
}

// A run ends with a long pause, or when all of its jobs have ended and work that it has done is submitted again.
void Runs::divide_by_time(const Family& family, const std::vector<Member>& members) {
    std::optional<std::size_t> run;
    std::unordered_map<std::size_t, const Member*> latest;  // By task.
    std::unordered_set<std::size_t> first_tasks;            // Submitted before any job of the run had ended.
    std::unordered_set<std::size_t> rules;
    WallTime first_end;
    for (const Member& member : members) {
        const auto earlier = member.task_key ? latest.find(*member.task_key) : latest.end();
        bool is_repeat =
            earlier != latest.end() && (earlier->second->completed || earlier->second->end > member.submit + 2s);
        // Nextflow's tasks may share a name, so only a return to the run's beginning counts.
        if (is_repeat && family.engine == Engine::nextflow)
            is_repeat = rules.size() > 1 && first_tasks.contains(*member.task_key);
        const bool is_idle = run && runs_[*run].end <= member.submit + 1s;
        if (!run || (is_idle && (is_repeat || member.submit - runs_[*run].end > longest_pause_in_a_run))) {
            run = begin_run(family, member);
            latest = {};
            first_tasks = {};
            rules = {};
            first_end = member.end;
        } else if (is_repeat && family.engine == Engine::snakemake) {
            runs_[*run].run.has_overlap = true;
        }
        if (member.task_key) latest[*member.task_key] = &member;
        if (member.task_key && (first_tasks.empty() || member.submit < first_end)) first_tasks.insert(*member.task_key);
        first_end = std::min(first_end, member.end);
        rules.insert(member.rule_key);
        place(member, *run);
    }
}

std::optional<std::size_t> Runs::only_run_around(const Family& family, const Member& member,
                                                 std::size_t sure_runs) const {
    const auto margin = member.ran && !member.awaits_slurm ? 0min : longest_pause_in_a_run;
    std::optional<std::size_t> only;
    for (std::size_t place = tags_.size(); place < sure_runs; ++place) {
        const Found& found = runs_[place];
        if (member.submit + margin < found.first_submit || member.submit - margin > found.end) continue;
        const Family& other = *found.family;
        if (other.engine != family.engine || other.user != family.user || other.cluster != family.cluster) continue;
        if ((family.folder_hash && family.folder_hash != other.folder_hash) ||
            (family.tag && family.tag != found.run.tag))
            continue;
        if (only) return std::nullopt;
        only = place;
    }
    return only;
}

// A job's tag is learned when it starts, and its folder only if the hub sees it in the queue. A job that may lack one
// of them joins the run that was going on, if there was just one.
void Runs::divide() {
    std::vector<std::pair<const Family*, std::vector<Member>>> unsure;
    for (auto& [family, members] : families_) {
        std::ranges::sort(members, {},
                          [](const Member& each) { return std::tuple{each.submit, each.number, each.handle}; });
        if (family.run_hash) {
            const std::size_t run = begin_run(family, members.front());
            for (const Member& member : members) place(member, run);
            continue;
        }
        const auto is_sure = [&, &family = family](const Member& each) {
            return family.folder_hash && (each.ran || family.tag);
        };
        const auto rest = std::ranges::stable_partition(members, is_sure);
        if (!rest.empty()) unsure.emplace_back(&family, std::vector<Member>{rest.begin(), rest.end()});
        members.erase(rest.begin(), rest.end());
        divide_by_time(family, members);
    }
    const std::size_t sure_runs = runs_.size();
    for (auto& [family, members] : unsure) {
        std::vector<Member> left;
        for (const Member& member : members) {
            if (const auto run = only_run_around(*family, member, sure_runs)) {
                place(member, *run);
            } else {
                left.push_back(member);
            }
        }
        divide_by_time(*family, left);
    }
    std::ranges::sort(places_);
}

bool Runs::reaches_into(std::size_t place, const Period& period) const {
    const Found& found = runs_.at(place);
    return (!period.since || found.end >= *period.since) && (!period.until || found.first_submit < *period.until);
}

std::optional<std::size_t> Runs::engine_run_of(const JobSummary& job) const {
    const auto found = std::ranges::lower_bound(places_, std::pair{job.handle, std::size_t{0}});
    return found != places_.end() && found->first == job.handle ? std::optional{found->second} : std::nullopt;
}

std::optional<std::size_t> Runs::tag_run_of(const JobSummary& job) const {
    const auto found = job.tag ? tags_.find({job.user, *job.tag}) : tags_.end();
    return found != tags_.end() ? std::optional{found->second} : std::nullopt;
}

std::vector<std::size_t> Runs::tagged(std::string_view tag) const {
    std::vector<std::size_t> places;
    for (const auto& [key, place] : tags_) {
        if (key.second == tag) places.push_back(place);
    }
    return places;
}

std::vector<std::size_t> Runs::named(std::string_view id) const {
    const std::size_t dash = id.find('-');
    const auto engine = sjoule::named<Engine>(engine_names, id.substr(0, dash));
    const auto job = parse_job_id(engine ? id.substr(dash + 1) : id);
    const auto uuid_hash = workflow_labels_of({.name = id}).run_hash;
    const auto among = [&](std::size_t first, std::size_t end) {
        std::vector<std::size_t> places;
        for (std::size_t place = first; place < end; ++place) {
            const Found& found = runs_[place];
            const bool has_job = job && (!engine || found.run.engine == engine) &&
                                 std::ranges::find(found.numbers, job->number) != found.numbers.end();
            if (has_job || (uuid_hash && found.family != nullptr && found.family->run_hash == uuid_hash))
                places.push_back(place);
        }
        return places;
    };
    // The tags come first in `runs_`.
    const auto of_engines = among(tags_.size(), runs_.size());
    return of_engines.empty() && !engine ? among(0, tags_.size()) : of_engines;
}

}  // namespace sjoule
