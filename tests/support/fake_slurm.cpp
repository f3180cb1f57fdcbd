#include "support/fake_slurm.hpp"

#include <algorithm>

namespace sjoule::test {

SlurmJob& FakeSlurm::submit(RawJobId raw_id, std::uint32_t uid, std::chrono::seconds run_time,
                            std::optional<WallTime> time) {
    SlurmJob record;
    record.identity = identity(raw_id);
    record.identity.uid = uid;
    record.identity.user = uid == alice ? "alice" : "user" + std::to_string(uid);
    record.identity.hostlist.clear();
    record.identity.cpus = 4;
    record.submit = time.value_or(clock_.true_time());
    record.state = JobState::pending;
    record.time_limit = run_time;
    record.gpus = 1;
    record.is_batch = true;
    record.place = {.nodes = 1, .cpus = 4, .gpus = 1, .begin = record.submit};
    return jobs_.emplace_back(Job{record, run_time}).record;
}

SlurmJob& FakeSlurm::requeue(RawJobId raw_id) {
    SlurmJob& old = job(raw_id);
    old.state = JobState::requeued;
    old.end = clock_.true_time();
    SlurmJob& next = submit(raw_id, *old.identity.uid, *old.time_limit);
    next.identity.restart_count = *old.identity.restart_count + 1;
    return next;
}

std::deque<FakeSlurm::Job>& FakeSlurm::jobs() {
    const WallTime now = clock_.true_time();
    for (auto& [record, run_time] : jobs_) {
        if (!record.start && *record.place.begin <= now) {
            record.state = JobState::running;
            record.start = std::exchange(record.place.begin, std::nullopt);
            record.end = *record.start + run_time;
            record.identity.hostlist = "n" + std::to_string(record.identity.raw_id);
        }
        if (record.state == JobState::running && *record.end <= now) record.state = JobState::completed;
    }
    return jobs_;
}

SlurmJob& FakeSlurm::job(RawJobId raw_id) {
    const auto found = std::find_if(jobs().rbegin(), jobs_.rend(),
                                    [&](const Job& each) { return each.record.identity.raw_id == raw_id; });
    if (found == jobs_.rend()) throw std::out_of_range{"no job has that id"};
    return found->record;
}

Result<std::vector<SlurmJob>> FakeSlurm::queue(Duration) {
    constexpr auto min_job_age = 300s;
    ++squeue_calls;
    before_squeue();
    if (squeue_fails) return fail("squeue failed: Unable to contact slurm controller");
    const WallTime now = clock_.true_time();
    std::vector<SlurmJob> listed;
    for (const auto& [record, run_time] : jobs()) {
        const bool is_purged =
            record.state == JobState::requeued || (is_final(record.state) && now > *record.end + min_job_age);
        if (record.submit <= now && !is_purged) listed.push_back(record);
    }
    return listed;
}

bool FakeSlurm::is_slurmdbd_down() const {
    return clock_.true_time() >= slurmdbd_outage.since && clock_.true_time() < slurmdbd_outage.until;
}

// Accounting lacks the facts that only the controller has.
std::vector<SlurmJob> FakeSlurm::accounted_jobs() {
    const WallTime now = clock_.true_time();
    const WallTime known_until = now < slurmdbd_outage.until + 5min ? std::min(now, slurmdbd_outage.since) : now;
    std::vector<SlurmJob> known;
    for (const auto& [record, run_time] : jobs()) {
        if (!record.start || *record.start > known_until) continue;
        SlurmJob& row = known.emplace_back(SlurmJob{record.identity,
                                                    record.submit,
                                                    record.start,
                                                    record.end,
                                                    record.state,
                                                    record.time_limit,
                                                    record.gpus,
                                                    {},
                                                    {}});
        row.identity.restart_count.reset();
        if (*row.end <= known_until) continue;
        row.state = JobState::running;
        row.end.reset();
    }
    return known;
}

Result<std::vector<SlurmJob>> FakeSlurm::history(const std::vector<RawJobId>& raw_ids) {
    if (is_slurmdbd_down()) return fail("sacct failed: Connection refused");
    std::vector<SlurmJob> rows = accounted_jobs();
    std::erase_if(rows, [&](const SlurmJob& row) {
        return std::count(raw_ids.begin(), raw_ids.end(), row.identity.raw_id) == 0;
    });
    return rows;
}

void FakeSlurm::add_record(AccountedHistory& history, const SlurmJob& row) const {
    const auto seconds = [](WallTime time) { return static_cast<std::uint32_t>(to_unix_seconds(time)); };
    const WallTime end = row.end.value_or(clock_.true_time());
    AccountedJob& accounted = history.jobs.emplace_back();
    accounted.id = id_of(row);
    accounted.raw_id = row.identity.raw_id;
    accounted.user = history.words.add(row.identity.user);
    accounted.state = history.words.add(text_of(row.state).value_or(""));
    accounted.submit = seconds(row.submit);
    accounted.start = seconds(*row.start);
    if (row.end) accounted.end = seconds(end);
    accounted.elapsed_seconds = seconds(end) - seconds(*row.start);
    if (const auto figure = joules.find({row.identity.raw_id, row.submit}); figure != joules.end())
        accounted.joules = figure->second;
}

Result<AccountedHistory> FakeSlurm::accounting(WallTime since, WallTime until) {
    sacct_periods.push_back({since, until});
    if (is_slurmdbd_down()) return fail("sacct failed: Connection refused");
    AccountedHistory found;
    for (const SlurmJob& row : accounted_jobs()) {
        if (*row.start <= until && row.end.value_or(clock_.true_time()) >= since) add_record(found, row);
    }
    return found;
}

Result<AccountedHistory> FakeSlurm::records_of(const std::vector<JobId>& ids) {
    ++record_calls;
    if (is_slurmdbd_down()) return fail("sacct failed: Connection refused");
    AccountedHistory found;
    for (const SlurmJob& row : accounted_jobs()) {
        const auto names_it = [&](const JobId& id) { return id.covers(row.identity.raw_id, row.identity.alias); };
        if (std::ranges::any_of(ids, names_it)) add_record(found, row);
    }
    return found;
}

// As in slurmdbd, an id selects the latest record of each raw id that it covers, whatever its state.
Result<> FakeSlurm::set_energy(const std::vector<EnergyEntry>& entries) {
    modifications.push_back({clock_.true_time(), entries});
    if (denies_changes) return fail("sacctmgr failed: Error with request: Access/permission denied");
    const std::vector<SlurmJob> rows = accounted_jobs();
    for (const EnergyEntry& entry : entries) {
        std::map<RawJobId, WallTime> latest;
        for (const SlurmJob& row : rows) {
            if (entry.id.covers(row.identity.raw_id, row.identity.alias)) latest[row.identity.raw_id] = row.submit;
        }
        for (const auto& attempt : latest) joules[attempt] = entry.joules;
    }
    return scontrol_times_out ? fail("sacctmgr did not answer in time") : Result<>{};
}

Result<Partitions> FakeSlurm::partitions() { return Partitions{{"main", {4, 1, {}, {}}}}; }

Result<PartitionSizes> FakeSlurm::partition_sizes() {
    const auto running = std::count_if(jobs().begin(), jobs_.end(),
                                       [](const Job& each) { return each.record.state == JobState::running; });
    return PartitionSizes{{"main", {.nodes = 16, .cpus = 64, .gpus = 16, .busy_cpus = 4 * running}}};
}

// scancel says nothing about a job that its filters leave out. An array's number names all of its tasks.
std::vector<Text> FakeSlurm::signal(std::uint32_t uid, const std::vector<JobId>& ids, const std::string& signal) {
    before_scancel();
    scancels.push_back({clock_.true_time(), uid, ids, signal});
    std::vector<Text> refusals(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
        for (auto& [record, run_time] : jobs()) {
            const JobIdentity& who = record.identity;
            if (!ids[i].covers(who.raw_id, who.alias) || who.uid != uid || record.state != JobState::running) continue;
            if (denies_changes) {
                refusals[i] = "scancel failed: Access/permission denied";
            } else if (signal.empty()) {
                record.state = JobState::cancelled;
                record.end = clock_.true_time();
            }
        }
    }
    return refusals;
}

Result<> FakeSlurm::add_admin_comment(const SlurmJob& job, const std::string& text) {
    ++scontrol_calls;
    before_comment();
    if (denies_changes) return fail("scontrol failed: Access/permission denied");
    this->job(job.identity.raw_id).admin_comment = job.admin_comment + (job.admin_comment.empty() ? "" : " ") + text;
    return {};
}

Result<JobAllowance> FakeSlurm::allowance_of(const JobId& id) {
    before_allowance();
    const SlurmJob& record = job(id.number);
    return JobAllowance{std::chrono::floor<std::chrono::minutes>(record.time_limit.value()), {{"cpu", 4}, {"node", 1}}};
}

// A running job's end moves with its limit.
Result<> FakeSlurm::set_time_limit(const JobId& id, std::chrono::minutes limit) {
    ++scontrol_calls;
    if (denies_changes) return fail("scontrol failed: Access/permission denied");
    SlurmJob& record = job(id.number);
    if (is_final(record.state)) return fail("scontrol failed: Job has already finished");
    if (record.end) *record.end += limit - *record.time_limit;
    record.time_limit = limit;
    return scontrol_times_out ? fail("scontrol did not answer in time") : Result<>{};
}

// A job that is no longer pending is passed over, and a time in the past means now.
Result<> FakeSlurm::set_start(const std::vector<std::uint32_t>& numbers, std::optional<WallTime> start, Duration) {
    ++scontrol_calls;
    if (denies_changes) return fail("scontrol failed: Access/permission denied");
    for (auto& [record, run_time] : jobs()) {
        const auto names_it = [&job = record](std::uint32_t number) {
            return JobId{number}.covers(job.identity.raw_id, job.identity.alias);
        };
        if (!record.start && std::any_of(numbers.begin(), numbers.end(), names_it))
            record.place.begin = std::max(start.value_or(WallTime{}), clock_.true_time());
    }
    return scontrol_times_out ? fail("scontrol did not answer in time") : Result<>{};
}

}  // namespace sjoule::test
