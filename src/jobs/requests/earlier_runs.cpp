#include "jobs/requests/earlier_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

// Older runs of a script say less about its next one.
constexpr std::size_t most_submissions = 100;

// False if no job is preferred. All of them then stay.
bool prefer(std::vector<JobSummary>& jobs, const auto& is_preferred) {
    if (std::ranges::none_of(jobs, is_preferred)) return false;
    std::erase_if(jobs, std::not_fn(is_preferred));
    return true;
}

std::int64_t nodes_of_run(const JobSummary& job, const ScriptRequest& request) {
    const std::int64_t nodes = std::max(job.node_count.value_or(0), std::int64_t{std::ssize(job.hosts)});
    return nodes > 0 ? std::min<std::int64_t>(nodes, 2'000'000) : request.least_nodes.value_or(1);
}

// A run on fewer CPUs says nothing of the memory that more threads need. One on more CPUs may have been given them
// unasked.
bool could_be_run_of(const BatchScript& script, const JobSummary& job) {
    const ScriptRequest& request = script.request;
    const std::int64_t nodes = nodes_of_run(job, request);
    const std::int64_t most_nodes =
        request.most_nodes.value_or(std::max(request.tasks.value_or(1), request.gpus.value_or(1)));
    if (nodes < request.least_nodes.value_or(1) || nodes > most_nodes) return false;
    if (job.cpus && *job.cpus < request.cpus_on(nodes)) return false;
    // A site need not account for GPUs, and a whole node comes with all of its own.
    if (job.gpu_count > 0 && job.gpu_count != request.gpus_on(nodes) &&
        !(script.value_of("--exclusive") && job.gpu_count > request.gpus_on(nodes)))
        return false;
    const Text partitions = script.value_of("--partition");
    return !partitions || !job.partition || std::ranges::count(split(*partitions, ','), *job.partition) > 0;
}

void keep_latest(EarlierRuns& runs) {
    std::set<std::uint32_t> numbers;
    std::erase_if(runs.jobs, [&](const JobSummary& job) {
        if (job.id && numbers.size() < most_submissions) numbers.insert(job.id->number);
        return job.id && !numbers.contains(job.id->number);
    });
    for (const std::uint32_t number : numbers) runs.ids.push_back(JobId{number});
}

}  // namespace

Result<EarlierRuns> choose_earlier_runs(const BatchScript& script, std::vector<JobSummary> jobs, std::string_view login,
                                        std::span<const std::uint32_t> folder_hashes) {
    const ScriptRequest& request = script.request;
    EarlierRuns runs;
    std::erase_if(jobs, [](const JobSummary& job) { return !job.ran; });
    if (jobs.empty())
        return fail("no earlier run was found. Look further back with --since, or give the jobs' name with --name.");
    prefer(jobs, [&](const JobSummary& job) { return job.user == login; });
    if (std::ranges::any_of(jobs, [&](const JobSummary& job) { return job.user != jobs.front().user; }))
        return fail("several users ran jobs of that name. Choose one with --user.");
    if (!prefer(jobs, [&](const JobSummary& job) {
            return std::ranges::count(folder_hashes, job.workflow.folder_hash) > 0;
        })) {
        runs.notes.emplace_back(
            "No run is known to be from this folder, so the runs were found by their name alone. Check that they were "
            "runs of this script.");
    }
    const auto newest_first = [](const JobSummary& job) {
        return std::pair{job.submit ? job.submit : job.start, job.id ? job.id->number : 0};
    };
    std::ranges::stable_sort(jobs, std::greater{}, newest_first);
    const std::int64_t found = std::ssize(jobs);
    if (!prefer(jobs, [&](const JobSummary& job) { return could_be_run_of(script, job); })) {
        return fail(fmt::format(
            "{} of that name ran, but with other nodes, CPUs, GPUs or partitions than the script asks for now. "
            "Run it once as it is, and then ask again.",
            counted(found, "job")));
    }
    if (!prefer(jobs, [&](const JobSummary& job) { return job.cpus == request.cpus_on(nodes_of_run(job, request)); })) {
        const Count latest_cpus = jobs.front().cpus;
        prefer(jobs, [&](const JobSummary& job) { return job.cpus == latest_cpus; });
    }
    if (const std::int64_t others = found - std::ssize(jobs); others > 0)
        runs.notes.push_back(fmt::format("This leaves out {} of another size or partition.", counted(others, "run")));
    runs.jobs = std::move(jobs);
    keep_latest(runs);
    for (const JobSummary& job : runs.jobs) {
        runs.most_nodes = std::max(runs.most_nodes, nodes_of_run(job, request));
        raise_to(runs.cpus, job.cpus);
    }
    return runs;
}

}  // namespace sjoule
