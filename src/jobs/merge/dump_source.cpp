#include "jobs/merge/dump_source.hpp"

#include "core/model/ranges.hpp"
#include "core/model/resized_job.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/accounted_attempts.hpp"
#include "jobs/merge/carbon.hpp"
#include "jobs/merge/describe.hpp"
#include "jobs/merge/summaries.hpp"

namespace sjoule {

namespace {

Site site_of_dump(const Settings& settings, Partitions partitions, bool advice_ids_only) {
    Site site = site_of(settings, std::move(partitions), true);
    site.advice_ids_only = advice_ids_only;
    return site;
}

// Jobs are mostly asked for in the order of their records, whose words lie all over memory.
[[gnu::always_inline]] inline void prefetch(const AccountedJob& next, const AccountedJob& after_next) {
    for (const Word word : {next.name, next.user, next.account, next.hostlist}) __builtin_prefetch(word.identity());
    __builtin_prefetch(&after_next.name);
    __builtin_prefetch(&after_next.hostlist);
    __builtin_prefetch(&after_next.id);
    __builtin_prefetch(&after_next.gpu_boards);
    __builtin_prefetch(&after_next.ran);
}

}  // namespace

DumpSource::DumpSource(AccountedHistory history, const Settings& settings, Partitions partitions, GridIntensity grid,
                       bool advice_ids_only)
    : JobSource{site_of_dump(settings, std::move(partitions), advice_ids_only)},
      history_{std::move(history)},
      grid_{std::move(grid)} {
    join_pieces(history_);
}

Job DumpSource::describe(const std::vector<Attempt>& attempts) const {
    Job job = describe_job(attempts, {}, site());
    set_carbon(job, grid_, site().settings.site);
    return job;
}

void DumpSource::scan(const JobFilter&, const Viewer*, const VisitSummary& visit) const {
    std::int64_t place = 0;
    for (const AccountedJob& job : history_.jobs) {
        JobSummary summary = summarise(job, site().settings);
        summary.handle.key = place++;
        set_even_intensity(summary, grid_.series);
        if (prices()) summary.price_per_kwh = prices()->mean_for(summary);
        visit(summary);
    }
}

std::vector<Job> DumpSource::whole_jobs(JobHandle handle) const {
    const auto place = static_cast<std::size_t>(handle.key);
    const AccountedJob& record = history_.jobs.at(place);
    if (place + 2 < history_.jobs.size()) prefetch(history_.jobs[place + 1], history_.jobs[place + 2]);
    // Of all that attempt_of() copies from a record, describing a job reads only these.
    thread_local std::vector<Attempt> attempts(1);
    Attempt& attempt = attempts.front();
    attempt.identity.restart_count = record.restarts;
    attempt.identity.name = record.name.view();
    attempt.identity.user = record.user.view();
    attempt.identity.account = record.account.view();
    attempt.identity.partition = record.partition.view();
    attempt.identity.tag = record.tag.view();
    attempt.accounted = &record;
    attempt.accounted_steps = history_.steps_of(record);
    return each_task_of(describe(attempts), record.id.number, record.task_list.view());
}

// To list every job by time, a few fields of each record are enough. A summary of each takes far longer to make.
std::vector<JobHandle> DumpSource::handles_for(const HistoryQuery& query) const {
    if (query.filter != JobFilter{} || query.order != JobOrder::time || query.most_jobs > 0 || !query.after.empty())
        return page_of_jobs(*this, query, Viewer::root()).jobs;
    std::vector<SortKey> keys;
    keys.reserve(history_.jobs.size());
    JobSummary job;
    for (const AccountedJob& record : history_.jobs) {
        job.handle.key = std::ssize(keys);
        job.id = record.id;
        job.task_list = known_text(record.task_list.view());
        job.ran = record.ran && !record.is_runaway();
        job.submit = moment(record.submit);
        job.start = moment(record.start);
        job.end = moment(record.end);
        keys.push_back(sort_key(JobOrder::time, job));
    }
    if (!std::ranges::is_sorted(keys)) std::ranges::sort(keys);
    return to_vector(keys, &SortKey::handle);
}

std::optional<Job> DumpSource::find(const JobRequest& request) const {
    std::vector<const AccountedJob*> records;
    std::optional<JobId> any_task;
    for (const AccountedJob& job : history_.jobs) {
        if (job.id.number != request.id.number && job.raw_id != Packed{request.id.number}) continue;
        if (job.id.number == request.id.number && job.id.kind == JobId::Kind::array_task) any_task = job.id;
        const bool of_another_task =
            job.id.kind == JobId::Kind::array_task && job.id != request.id && job.raw_id != Packed{request.id.number};
        if (!of_another_task) records.push_back(&job);
    }
    const auto attempts = select_attempts(gather_attempts({}, {}, records, history_), request, Viewer::root());
    if (!attempts.empty()) {
        Job job = describe(attempts);
        if (any_task && request.id.kind == JobId::Kind::plain)
            job.notes.insert(job.notes.begin(), array_note(*any_task));
        return job;
    }
    for (const AccountedJob* record : records) {
        if (record->task_list.empty()) continue;
        const Job shared = describe({attempt_of(*record, history_)});
        for (Job& task : each_task_of(shared, record->id.number, record->task_list.view())) {
            if (task.id == request.id && !task.task_list) return std::move(task);
        }
    }
    return std::nullopt;
}

Partitions partitions_shown_by(const AccountedHistory& history) {
    struct Seen {
        PartitionShape most;
        std::int64_t jobs = 0;
        std::int64_t gpu_jobs = 0;
    };
    std::map<std::string_view, Seen> by_name;
    for (const AccountedJob& job : history.jobs) {
        if (!job.ran || job.partition.empty()) continue;
        Seen& seen = by_name[job.partition.view()];
        if (job.gpus) ++seen.jobs;
        if (job.gpus.value_or(0) > 0) ++seen.gpu_jobs;
        if (job.nodes.value_or(0) == 0) continue;
        const auto per_node = [&](Count total) { return total ? Count{*total / *job.nodes} : std::nullopt; };
        raise_to(seen.most.cpus_per_node, per_node(job.cpus.unpacked<std::int64_t>()));
        raise_to(seen.most.gpus_per_node, per_node(job.gpus.unpacked<std::int64_t>()));
        raise_to(seen.most.memory_bytes_per_node, per_node(job.allocated_bytes.unpacked()));
    }
    Partitions partitions;
    for (auto& [name, seen] : by_name) {
        // A partition that mixes nodes with and without GPUs is no wrong place for a job that has none.
        const bool named_for_gpus = seen.jobs > 0 && lower_case(name).starts_with("gpu");
        const bool used_for_gpus = seen.jobs >= 10 && seen.gpu_jobs * 10 >= seen.jobs * 9;
        if (named_for_gpus || used_for_gpus) {
            raise_to(seen.most.gpus_per_node, Count{1});
        } else if (seen.gpu_jobs == 0 && lower_case(name).find("gpu") == std::string::npos) {
            seen.most.gpus_per_node = 0;
        } else if (seen.gpu_jobs < seen.jobs) {
            seen.most.gpus_per_node.reset();
        }
        partitions.emplace(name, seen.most);
    }
    return partitions;
}

}  // namespace sjoule
