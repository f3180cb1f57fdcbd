#include "store/upkeep/queue_worker.hpp"

#include <fmt/core.h>

#include "core/model/ranges.hpp"

namespace sjoule {

constexpr unsigned rounds_between_coordinator_checks = 10;
constexpr Duration queue_read_timeout = 5min;

namespace {

// While a job's nodes boot, Slurm gives the time of the allocation as its start, and it sets the start anew once they
// are up. So the job has not started, and no readings are expected of its nodes.
SlurmJob without_early_start(SlurmJob job) {
    if (job.state != JobState::configuring) return job;
    job.start.reset();
    job.end.reset();
    job.identity.hostlist.clear();
    return job;
}

}  // namespace

QueueWorker::QueueWorker(const SlurmSettings& settings, WriteQueue& writer, Slurm& slurm, const Clock& clock,
                         AfterLook after_look)
    : slurm_{slurm},
      clock_{clock},
      refresh_{settings.refresh},
      pause_{refresh_},
      writer_{writer},
      after_look_{std::move(after_look)} {}

std::set<std::string> QueueWorker::accounts_coordinated_by(const std::string& login) const {
    const std::scoped_lock lock{mutex_};
    const auto found = coordinators_.find(login);
    return found == coordinators_.end() ? std::set<std::string>{} : found->second;
}

Findings QueueWorker::health() const {
    const std::scoped_lock lock{mutex_};
    if (health_.empty()) return {Finding::note("hub's Slurm", "Slurm has yet to answer the hub's first call")};
    return health_;
}

Findings QueueWorker::judge_faults() const {
    const std::string check = "hub's Slurm";
    const std::string remedy = "Check that slurmctld runs, and that hub.user can run squeue on the hub's host.";
    if (!queue_fault_.current().empty()) return {Finding::problem(check, queue_fault_.current(), remedy)};
    Findings findings{Finding::ok(check, "squeue --json answers the hub")};
    if (!stored_.empty() && !stored_.begin()->second.is_batch) {
        findings = {
            Finding::note(check,
                          "squeue --json needs slurmdbd in this release of Slurm, and cannot reach one. Jobs are "
                          "measured and reported, but the policy judges none of them")};
    }
    if (pause_ > refresh_ + 1s) {
        findings.push_back(
            Finding::note(check, fmt::format("its queue has {} jobs, and to spare it the hub asks every {} s",
                                             stored_.size(), pause_ / 1s)));
    }
    // A cluster may have no slurmdbd.
    for (const FaultLog* log : {&history_fault_, &coordinator_fault_}) {
        if (!log->current().empty()) findings.push_back(Finding::note(check, log->current()));
    }
    return findings;
}

Duration QueueWorker::serve(unsigned round) {
    const auto read = read_queue();
    if (round % rounds_between_coordinator_checks == 0) read_coordinators();
    const std::scoped_lock lock{mutex_};
    if (slurm_.abandoned()) return pause_;
    if (read) {
        queue_fault_.recovered("Slurm answers again");
    } else {
        queue_fault_.fault(read.error().message + ". Reports lack Slurm's facts meanwhile.");
    }
    health_ = judge_faults();
    return pause_;
}

Result<> QueueWorker::read_queue() {
    const MonoTime asked = clock_.mono();
    auto jobs = slurm_.queue(queue_read_timeout);
    pause_ = pause_after_look(refresh_, jobs ? jobs->size() : stored_.size(), clock_.mono() - asked);
    if (!jobs) return fail(jobs.error());
    std::map<StoreWriter::AttemptKey, SlurmJob> queue;
    for (SlurmJob& job : *jobs) {
        const StoreWriter::AttemptKey key{job.identity.raw_id, job.submit};
        queue[key] = std::move(job);
    }
    std::vector<RawJobId> unsettled;
    auto written = writer_.submit_and_wait([&](StoreWriter& store) {
        for (const auto& [key, job] : queue) {
            if (const auto old = stored_.find(key); old == stored_.end() || old->second != job)
                store.record(without_early_start(job));
        }
        unsettled = store.jobs_to_ask_about([&](const auto& key) { return queue.contains(key); });
    });
    if (!written) return written;
    stored_ = std::move(queue);
    after_look_(to_vector(stored_, [](const auto& entry) { return &entry.second; }), slurm_);

    if (unsettled.empty()) return {};
    if (const auto read = read_history(unsettled)) {
        history_fault_.recovered("Slurm's accounting answers again");
    } else {
        history_fault_.fault(read.error().message + ". Jobs that left the queue unseen have no state meanwhile.");
    }
    return {};
}

Result<> QueueWorker::read_history(const std::vector<RawJobId>& raw_ids) {
    const auto jobs = slurm_.history(raw_ids);
    if (!jobs) return fail(jobs.error());
    return writer_.submit_and_wait([&](StoreWriter& store) {
        // Accounting lags, so the queue's word stands for an attempt that is still in it.
        for (const SlurmJob& job : *jobs) {
            if (!stored_.contains({job.identity.raw_id, job.submit})) store.record(job);
        }
        for (const RawJobId raw_id : raw_ids) store.count_inquiry(raw_id);
    });
}

void QueueWorker::read_coordinators() {
    auto coordinators = slurm_.coordinators();
    const std::scoped_lock lock{mutex_};
    if (coordinators) {
        coordinator_fault_.recovered("coordinators are known again");
    } else if (!slurm_.abandoned()) {
        coordinator_fault_.fault(coordinators.error().message + ". Coordinators see only their own jobs meanwhile.");
    }
    coordinators_ = std::move(coordinators).value_or(Coordinators{});
}

}  // namespace sjoule
