#include "measure/node/job_files.hpp"

#include <algorithm>

#include "core/model/notes.hpp"
#include "core/model/sketch.hpp"

namespace sjoule {
namespace {

// It travels in every batch. This size is 3% off, and a node's own 1%.
constexpr std::size_t sent_sketch_bytes = 512;

// A file may have been opened both before a restart and after, so the larger count of them is a lower bound.
void add_earlier(const JobFiles& earlier, JobFiles& files) {
    files.slurm_queries += earlier.slurm_queries;
    for (const FileSystemUse& before : earlier.systems) {
        const auto same = std::ranges::find_if(files.systems, [&](const FileSystemUse& use) {
            return use.mount == before.mount && use.type == before.type;
        });
        if (same == files.systems.end()) {
            files.systems.push_back(before);
            continue;
        }
        same->counts += before.counts;
        same->distinct_files = std::max(same->distinct_files, before.distinct_files);
        same->largest_folder_bytes = std::max(same->largest_folder_bytes, before.largest_folder_bytes);
        merge_sketch(same->sketch, before.sketch);
    }
}

void publish(JobFiles files, const JobFiles& earlier, NodeUsage& usage) {
    for (FileSystemUse& use : files.systems) {
        const bool others_share_it = use.kind == FileSystemKind::shared && usage.job_node_count != 1;
        std::string smaller(others_share_it ? sent_sketch_bytes : 0, '\0');
        merge_sketch(smaller, use.sketch);
        use.sketch = std::move(smaller);
    }
    add_earlier(earlier, files);
    usage.slurm_queries = files.slurm_queries;
    usage.files = std::move(files.systems);
}

}  // namespace

void JobFileTracker::begin_step(NodeUsage& usage, const std::string& step, std::optional<StepCgroup> cgroup) {
    if (watch_ == nullptr) return;
    Followed& job = jobs_[&usage];
    if (job.number == 0) job.number = ++last_number_;
    if (cgroup && watch_->follow(job.number, *cgroup)) {
        job.steps[step] = *cgroup;
    } else if (step != "extern") {
        job.lacks_a_step = true;
    }
}

void JobFileTracker::resume(NodeUsage& usage) {
    if (watch_ == nullptr) return;
    Followed& job = jobs_[&usage];
    job.number = ++last_number_;
    job.earlier.slurm_queries = usage.slurm_queries.value_or(0);
    job.earlier.systems = usage.files;
}

void JobFileTracker::end_step(NodeUsage& usage, const std::string& step) {
    const auto job = jobs_.find(&usage);
    if (job == jobs_.end()) return;
    if (const auto ended = job->second.steps.extract(step)) watch_->leave(ended.mapped());
}

// A reading has 4 KiB for each file system of each job. Those of all jobs at once would leave holes in the heap.
void JobFileTracker::update(const std::vector<NodeUsage*>& usages) {
    constexpr std::size_t jobs_at_once = 16;
    for (std::size_t first = 0; first < usages.size(); first += jobs_at_once)
        update_together(std::span{usages}.subspan(first, std::min(jobs_at_once, usages.size() - first)));
}

void JobFileTracker::update_together(std::span<NodeUsage* const> usages) {
    std::set<std::uint32_t> numbers;
    for (NodeUsage* usage : usages) {
        if (const auto job = jobs_.find(usage); job != jobs_.end()) numbers.insert(job->second.number);
    }
    if (numbers.empty()) return;
    auto found = watch_->read(numbers);
    for (NodeUsage* usage : usages) {
        const auto job = jobs_.find(usage);
        if (job == jobs_.end()) continue;
        const Followed& followed = job->second;
        if (auto files = found.extract(followed.number)) publish(std::move(files.mapped()), followed.earlier, *usage);
        if (followed.lacks_a_step && usage->slurm_queries) add_note(usage->notes, notes::files_lack_a_step());
        if (const std::string limitation = watch_->limitation(); !limitation.empty() && usage->slurm_queries)
            add_note(usage->notes, notes::files_partly_counted(limitation));
        if (!usage->ended) continue;
        for (const auto& step : followed.steps) watch_->leave(step.second);
        watch_->forget(followed.number);
        jobs_.erase(job);
    }
}

}  // namespace sjoule
