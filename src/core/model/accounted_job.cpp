#include "core/model/accounted_job.hpp"

#include "core/model/text.hpp"

namespace sjoule {

std::string accounted_id(const AccountedJob& job) { return to_string(job.id, job.task_list.view()); }

WorkflowLabels workflow_labels_of(const AccountedJob& job) {
    return {job.engine, std::string{job.rule.view()}, job.run_hash.unpacked(), job.folder_hash.unpacked()};
}

SlurmJob as_slurm_job(const AccountedJob& record) {
    SlurmJob job;
    JobIdentity& who = job.identity;
    // Slurm numbers a job's components in a row. An array's tasks have no such rule.
    const RawJobId likely = record.id.kind == JobId::Kind::array_task ? 0 : record.id.number + record.id.index;
    who.raw_id = record.raw_id.value_or(likely);
    who.restart_count = record.restarts;
    if (record.id.kind != JobId::Kind::plain) who.alias = record.id;
    who.uid = record.uid.unpacked();
    who.user = record.user.view();
    who.account = record.account.view();
    who.partition = record.partition.view();
    who.name = record.name.view();
    who.hostlist = record.hostlist.view();
    who.tag = record.tag.view();
    who.cpus = record.cpus.unpacked<int>();
    job.submit = from_unix_seconds(record.submit.value_or(record.start.value_or(record.end.value_or(0))));
    job.start = moment(record.start);
    job.end = moment(record.end);
    job.state = state_of(record);
    if (record.limit_seconds) job.time_limit = std::chrono::seconds{*record.limit_seconds};
    job.gpus = record.gpus.unpacked<int>();
    job.memory_bytes = record.allocated_bytes.unpacked();
    job.asked_all_memory = record.asked_all_memory;
    job.waiting_tasks = record.task_list.view();
    job.workflow = workflow_labels_of(record);
    return job;
}

std::optional<std::vector<std::uint32_t>> expand_task_list(std::string_view list, std::size_t most) {
    std::vector<std::uint32_t> tasks;
    for (const auto entry : split(list.substr(0, list.find('%')), ',')) {
        const auto colon = entry.find(':');
        const auto range = parse_number_range<std::uint32_t>(entry.substr(0, colon));
        const auto stride =
            parse_integer<std::uint32_t>(colon == std::string_view::npos ? "1" : entry.substr(colon + 1));
        if (!range || stride.value_or(0) == 0) return std::nullopt;
        if (tasks.size() + (range->last - range->first) / *stride >= most) return std::nullopt;
        for (std::uint64_t task = range->first; task <= range->last; task += *stride) {
            tasks.push_back(static_cast<std::uint32_t>(task));
        }
    }
    if (tasks.empty()) return std::nullopt;
    return tasks;
}

}  // namespace sjoule
