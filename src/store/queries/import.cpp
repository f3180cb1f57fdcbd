#include "store/queries/import.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/model/accounted_fields.hpp"
#include "core/model/erased.hpp"
#include "core/model/text.hpp"
#include "slurm/sacct/accounted_codec.hpp"
#include "store/database/anonymise.hpp"
#include "store/database/person.hpp"
#include "store/queries/final_energy.hpp"
#include "store/queries/store_source.hpp"
#include "store/queries/stored_attempts.hpp"

namespace sjoule {
namespace {

// An array's task whose raw id nobody knows gets a key below 0, where no raw id is.
JobKey key_for(const StoreReader& store, const AccountedJob& job) {
    if (job.raw_id) return *job.raw_id;
    if (job.id.kind != JobId::Kind::array_task) return JobKey{job.id.number} + job.id.index;
    for (const RawJobId raw_id : store.raw_ids({job.id, {}, {}})) {
        for (const SlurmJob& queued : store.slurm_jobs(raw_id)) {
            if (is_same_run(queued.submit, queued.start, job)) return raw_id;
        }
        for (const NodeUsage& part : store.usages(raw_id)) {
            if (job.start && std::chrono::abs(part.first_seen - *moment(job.start)) < 10min) return raw_id;
        }
    }
    return -(JobKey{job.id.number} * static_cast<JobKey>(most_array_tasks) + job.id.index);
}

AccountedJob merged(AccountedJob winner, const AccountedJob& other) {
    // A running job's figures say nothing of how it ended.
    const bool comparable = has_ended(other) || other.state.empty() || winner.state == other.state;
    const Sharing sharing = std::max(winner.sharing, other.sharing);
    // Only steps show that a figure was written, and they show it of no other figure.
    const bool knows_origin = winner.joules && (winner.numbered_steps || winner.joules != other.joules);
    const bool energy_was_written = winner.energy_was_written;
    // sacct -T clips a job to each dump's period.
    if (winner.start && other.start && *other.start < *winner.start) {
        if (winner.elapsed_seconds) winner.elapsed_seconds = *winner.elapsed_seconds + (*winner.start - *other.start);
        winner.start = other.start;
    }
    if (comparable) {
        for_each_job_field([&](const char*, auto member) {
            if (winner.*member == AccountedJob{}.*member) winner.*member = other.*member;
        });
    }
    winner.sharing = sharing;
    if (knows_origin) winner.energy_was_written = energy_was_written;
    return winner;
}

// A stored record may come from a dump without steps, and only steps show these faults in a job's own row.
void correct_by_steps(AccountedJob& stored, const AccountedJob& fresh) {
    if (!fresh.numbered_steps || !has_ended(fresh) || fresh.elapsed_seconds != stored.elapsed_seconds) return;
    const bool adds_overlapping_steps = fresh.joules && *fresh.joules + *fresh.joules / 50 < stored.joules.value_or(0);
    if (adds_overlapping_steps) stored.joules = fresh.joules;
    if (fresh.joules == stored.joules) stored.energy_was_written = fresh.energy_was_written;
    if (fresh.steps_overlap && fresh.peak_bytes.value_or(0) > stored.peak_bytes.value_or(0)) {
        stored.peak_bytes = fresh.peak_bytes;
        stored.node_peak_mib = fresh.node_peak_mib;
    }
    if (stored.cpu_milliseconds.value_or(1) == 0) stored.cpu_milliseconds = fresh.cpu_milliseconds;
}

bool replaces(const AccountedJob& fresh, const AccountedJob& stored, Origin origin) {
    if (has_ended(stored)) return has_ended(fresh) && origin == Origin::slurm;
    const auto reach = [](const AccountedJob& job) {
        return std::int64_t{job.start.value_or(0)} + job.elapsed_seconds.value_or(0);
    };
    return has_ended(fresh) || reach(fresh) > reach(stored);
}

bool is_same_record(const AccountedJob& stored, const AccountedJob& job) {
    if ((stored.submit && job.submit) || (stored.start && job.start))
        return is_same_run(moment(stored.submit), moment(stored.start), job);
    // One has only its submission, and the other only its start.
    const std::int64_t wait = std::int64_t{stored.start.value_or(*job.start)} - stored.submit.value_or(*job.submit);
    return wait >= 0 && wait < std::chrono::years{1} / 1s && could_be_equal(stored.user, job.user) &&
           could_be_equal(stored.state, job.state) && could_be_equal(stored.elapsed_seconds, job.elapsed_seconds);
}

// Its record is left as the last job of `earlier`.
std::optional<AccountedRow> find_stored(const StoreReader& store, const AccountedJob& job, AccountedHistory& earlier) {
    for (AccountedRow& row : store.accounted_rows_like(job)) {
        if (decode_accounted(row.record, earlier) && is_same_record(earlier.jobs.back(), job)) return std::move(row);
    }
    return std::nullopt;
}

// Whether the hub has the job's one run a whole number of quarter hours away, as time zones are.
bool is_in_another_zone(const StoreReader& store, JobKey key, const AccountedJob& job) {
    constexpr Duration slack = 3s;
    const StoredAttempts stored{store, {key}};
    if (stored.attempts.size() != 1 || !job.start || !job.end) return false;
    const Attempt& known = stored.attempts.front();
    const std::string_view user = known.identity.user;
    if (!known.start() || !known.end() || (user != erased_user && !could_be_equal(user, job.user.view()))) return false;
    const Duration shift = *moment(job.start) - *known.start();
    const Duration size = std::chrono::abs(shift) + slack;
    return size > 2 * slack && size < 27h && size % quarter_hour <= 2 * slack &&
           std::chrono::abs(*moment(job.end) - *known.end() - shift) <= slack;
}

std::int64_t& count_for(ImportCounts& counts, bool was_measured, bool was_stored, bool has_changed) {
    if (was_measured) return counts.measured;
    if (!was_stored) return counts.added;
    return has_changed ? counts.updated : counts.unchanged;
}

// Most jobs of a dump are new to the hub. Such a job has nothing to be compared with, and need not be read back for its
// summary. This gives false, and does nothing, for any other.
bool import_if_new(StoreWriter& store, const AccountedJob& job, std::string_view line, const AccountedHistory& history,
                   const Settings& settings, WallTime now) {
    if (!job.raw_id && job.id.kind == JobId::Kind::array_task) return false;
    const JobKey key = key_for(store, job);
    if (store.knows(key) || !store.accounted_rows_like(job).empty()) return false;
    store.keep_unmarked(
        {{}, key, line.empty() ? encode_accounted(job, history.steps_of(job)) : std::string{line} + "\n"}, job);
    const StoredAttempts stored{job, history.steps_of(job)};
    if (settings.accounting.write_energy) queue_energy_writes(store, stored.attempts, now);
    keep_summaries(store, key, stored, settings, now);
    return true;
}

}  // namespace

void import_job(StoreWriter& store, const AccountedJob& given, const AccountedHistory& history, Origin origin,
                ImportCounts& counts) {
    const bool has_erasures = store.has_erasures();
    AccountedJob job = given;
    // First, so that it can be compared with what is stored.
    if (has_erasures && store.is_erased(owner_of(job, key_for(store, job)))) anonymise(job);
    AccountedHistory earlier;
    const std::optional<AccountedRow> same = find_stored(store, job, earlier);
    AccountedJob best = job;
    const std::vector<AccountedStep>* steps = history.steps_of(job);
    if (same) {
        AccountedJob& stored = earlier.jobs.back();
        const bool fresh_wins = replaces(job, stored, origin);
        // Slurm sets a job's start anew when its nodes have booted.
        if (fresh_wins && origin == Origin::slurm && !has_ended(stored) && job.start) stored.start = job.start;
        best = fresh_wins ? merged(job, stored) : merged(stored, job);
        if (!fresh_wins) correct_by_steps(best, job);
        if (job.user.view() == erased_user || stored.user.view() == erased_user) anonymise(best);
        if (earlier.steps_of(stored) != nullptr && (!fresh_wins || steps == nullptr)) steps = earlier.steps_of(stored);
    }
    const JobKey key = key_for(store, best);

    if (!same && origin == Origin::dump && is_in_another_zone(store, key, job)) {
        ++counts.other_time_zone;
        return;
    }
    const bool measured = best.start && store.was_measured(key, *moment(best.start));
    if (measured) steps = nullptr;
    const bool is_anonymous = has_erasures && store.stays_erased(owner_of(best, key));
    const AccountedRow row{same ? same->row_id : std::nullopt, key,
                           is_anonymous ? encode_anonymously(best, steps) : encode_accounted(best, steps)};
    const bool changed = !same || same->record != row.record || same->key != key;
    if (changed) store.keep(row, best);
    if (same && same->key != key) store.mark_changed(same->key, false);

    ++count_for(counts, measured, same.has_value(), changed);
}

ImportCounts import_dump(StoreWriter& store, const AccountedHistory& history, const Settings& settings, WallTime now,
                         std::string_view lines) {
    std::unordered_map<std::string, int> runs;
    for (const AccountedJob& job : history.jobs) ++runs[to_string(job.id)];
    const std::string& cluster = settings.slurm.cluster;
    const bool has_erasures = store.has_erasures();
    auto records = split(trim(lines), '\n');
    records.resize(history.jobs.size());
    auto record = records.begin();
    ImportCounts counts;
    for (const AccountedJob& job : history.jobs) {
        const std::string_view line = *record++;
        if (!cluster.empty() && !job.cluster.empty() && job.cluster.view() != cluster) {
            ++counts.other_clusters;
        } else if (!is_importable(job)) {
            continue;
        } else if (!has_erasures && import_if_new(store, job, line, history, settings, now)) {
            ++counts.added;
        } else {
            import_job(store, job, history,
                       runs.at(to_string(job.id)) == 1 ? Origin::dump : Origin::dump_of_several_runs, counts);
        }
    }
    settle_summaries(store, settings, now, static_cast<int>(history.jobs.size()));
    return counts;
}

}  // namespace sjoule
