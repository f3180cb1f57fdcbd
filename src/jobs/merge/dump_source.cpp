#include "jobs/merge/dump_source.hpp"

#include "core/model/resized_job.hpp"
#include "core/model/text.hpp"
#include "jobs/merge/accounted_attempts.hpp"
#include "jobs/merge/carbon.hpp"
#include "jobs/merge/describe.hpp"
#include "jobs/merge/summaries.hpp"

namespace sjoule {

DumpSource::DumpSource(AccountedHistory history, const Settings& settings, Partitions partitions, GridIntensity grid)
    : JobSource{site_of(settings, std::move(partitions), true)}, history_{std::move(history)}, grid_{std::move(grid)} {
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
    const AccountedJob& record = history_.jobs.at(static_cast<std::size_t>(handle.key));
    return each_task_of(describe({attempt_of(record, history_)}), record.id.number, record.task_list.view());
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
