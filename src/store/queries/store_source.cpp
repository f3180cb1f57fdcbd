#include "store/queries/store_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/merge/demand.hpp"
#include "jobs/merge/describe.hpp"
#include "jobs/merge/summaries.hpp"
#include "policy/records/judged_attempt.hpp"
#include "settings/carbon_keys.hpp"
#include "store/database/damaged_jobs.hpp"
#include "store/database/day_totals.hpp"
#include "store/queries/final_energy.hpp"
#include "store/queries/job_query.hpp"
#include "store/queries/stored_attempts.hpp"
#include "store/queries/stored_carbon.hpp"

namespace sjoule {
namespace {

WallTime silence_cutoff(const Settings& settings, WallTime now) { return now - 2 * settings.sampling.batch - 30s; }

MergeContext as_last_heard(const Attempt& attempt, const Settings& settings, WallTime now) {
    MergeContext context;
    context.cluster = settings.slurm.cluster;
    std::optional<WallTime> last_reading;
    for (const NodeUsage& part : attempt.parts) {
        raise_to(last_reading, std::optional{part.until});
        if (part.until >= silence_cutoff(settings, now)) context.answered.insert(part.node);
    }
    // With no word of its end, a job is taken to have run until its limit at most.
    const auto limit = attempt.slurm ? attempt.slurm->end : std::nullopt;
    context.now = last_reading.value_or(std::min(now, limit.value_or(now)));
    return context;
}

bool still_runs(const Attempt& attempt) {
    if (only_accounted(attempt) || !attempt.start() || (attempt.slurm && is_final(attempt.slurm->state))) return false;
    return attempt.parts.empty() ||
           std::any_of(attempt.parts.begin(), attempt.parts.end(), [](const NodeUsage& part) { return !part.ended; });
}

// A running job is summed up afresh for each question, which its series would slow.
CarbonFigures attempt_carbon(const StoreReader& store, const Attempt& attempt, const JobRecord& job,
                             const Settings& settings) {
    const ReadSeriesOfPart series_of = [&](const NodeUsage& part) { return store.series(part); };
    return stored_carbon(store, {&attempt}, job, settings, still_runs(attempt) ? ReadSeriesOfPart{} : series_of);
}

void summarise_attempts(const StoreReader& store, JobKey key, const StoredAttempts& stored, const Settings& settings,
                        WallTime now, const VisitSummary& visit) {
    std::int64_t place = 0;
    const bool was_requeued =
        std::ranges::any_of(stored.attempts, [](const Attempt& each) { return each.identity.restart_count > 0; });
    for (const Attempt& attempt : stored.attempts) {
        const bool accounted = only_accounted(attempt);
        Job job = accounted ? Job{} : merge_job({attempt}, as_last_heard(attempt, settings, now));
        const Damages damage = damage_to(store, attempt);
        mark_damage(job, damage);
        JobSummary summary = accounted ? summarise(*attempt.accounted, settings) : summarise(job, settings.site);
        if (std::ranges::find(damage, RecordKind::usage, &Damage::kind) != damage.end()) summary.partly_read = true;
        summary.handle = {key, place++};
        summary.attempt = was_requeued ? Count{attempt.identity.restart_count.value_or(0)} : Count{};
        summary.demand = demand_of(attempt, job);
        summary.uid = attempt.identity.uid;
        if (!accounted) summary.node_portions = node_portions_of(job, attempt.parts);
        take_names(summary, attempt.identity);
        if (attempt.slurm) summary.workflow = attempt.slurm->workflow;
        if (!accounted && !summary.ran && attempt.slurm) {
            summary.task_list = known_text(attempt.slurm->waiting_tasks);
            if (const auto tasks = expand_task_list(attempt.slurm->waiting_tasks, most_array_tasks))
                summary.tasks = std::ssize(*tasks);
            if (is_final(summary.state)) summary.end = attempt.slurm->end;
        }
        if (summary.used.energy.joules && !settings.carbon.provider.empty()) {
            const CarbonFigures carbon = attempt_carbon(store, attempt, summary, settings);
            summary.intensity = carbon.mean_intensity;
            summary.intensity_at_submit = carbon.intensity_at_submit;
            summary.by_forecast = carbon.basis == IntensityBasis::forecast;
        }
        visit(summary);
    }
}

std::size_t count_of_attempts(const StoredAttempts& stored) { return stored.attempts.size(); }
std::size_t count_of_attempts(const std::vector<JobSummary>& summaries) { return summaries.size(); }

template <class Attempts>
std::shared_ptr<const Attempts> read_once_if_requeued(std::map<JobKey, std::shared_ptr<const Attempts>>& kept,
                                                      JobKey key, const auto& read) {
    constexpr std::size_t fewest_worth_keeping = 8;
    constexpr std::size_t most_kept = 50'000;
    if (const auto found = kept.find(key); found != kept.end()) return found->second;
    std::shared_ptr<const Attempts> attempts = read();
    if (count_of_attempts(*attempts) < fewest_worth_keeping) return attempts;
    std::size_t count = 0;
    for (const auto& [other, each] : kept) count += count_of_attempts(*each);
    if (count > most_kept || kept.size() >= 1000) kept.clear();
    return kept[key] = attempts;
}

}  // namespace

StoreSource::StoreSource(const StoreReader& store, Site site, WallTime now, RunningSummaries* running)
    : JobSource{std::move(site)}, store_{store}, now_{now}, running_{running} {}

VisitSummary StoreSource::with_prices(const VisitSummary& take) const {
    if (!prices()) return take;
    return [this, &take, priced = JobSummary{}](const JobSummary& job) mutable {
        priced = job;
        priced.price_per_kwh = prices()->mean_for(job);
        take(priced);
    };
}

void StoreSource::visit_stored(const SummaryScan& wanted, const VisitSummary& visit) const {
    for (const JobHandle& damaged : store_.scan_summaries(wanted, visit)) {
        summarise_attempts(store_, damaged.key, StoredAttempts{store_, {damaged.key}}, site().settings, now_,
                           [&](const JobSummary& job) {
                               if (job.handle == damaged) visit(job);
                           });
    }
}

void StoreSource::visit_unsummarised(const SummaryScan& wanted, const VisitSummary& visit) const {
    const auto summarise = [&](JobKey key, const StoredAttempts& stored, const VisitSummary& each) {
        summarise_attempts(store_, key, stored, site().settings, now_, each);
    };
    scan_unsummarised(store_, wanted, running_, silence_cutoff(site().settings, now_), summarise, visit);
}

void StoreSource::scan(const JobFilter& filter, const Viewer* owner, const VisitSummary& take) const {
    const VisitSummary visit = with_prices(take);
    SummaryScan wanted{filter.period.since, filter.period.until, {}, {}, {}};
    if (filter.ids.size() == 1) {
        wanted.number = filter.ids.front().number;
    } else if (owner != nullptr) {
        wanted.uid = owner->uid;
        wanted.user = owner->login;
    } else if (filter.users.size() == 1) {
        wanted.user = filter.users.front();
    }
    visit_stored(wanted, visit);
    visit_unsummarised(wanted, visit);
}

void StoreSource::scan_in_groups(const JobFilter& filter, const GroupVisitor& groups, const VisitSummary& take) const {
    const Period& period = filter.period;
    const std::set<WallTime> changed = store_.days_of_changed_jobs();
    const auto take_day = [&](const DayHead& head) {
        if (changed.contains(head.day)) return false;
        if (period.until && head.span.from >= *period.until) return true;
        return holds_whole(period, head.span) && groups.takes_whole(head.span) && read_day(store_, head, groups.visit);
    };
    SummaryScan wanted{period.since, period.until};
    const TimeSpan ends{period.since.value_or(WallTime::min()), WallTime::max()};
    for (const TimeSpan& rest : take_days(store_, TotalsKind::jobs, ends, prices().get(), take_day))
        wanted.ends.emplace_back(rest.from, rest.to);
    const VisitSummary visit = with_prices(take);
    visit_stored(wanted, visit);
    visit_unsummarised(wanted, visit);
}

void StoreSource::visit_job(JobHandle handle, const VisitSummary& take) const {
    const auto summaries = read_once_if_requeued(summaries_of_requeued_, handle.key, [&] {
        auto all = std::make_shared<std::vector<JobSummary>>();
        const VisitSummary keep = [&](const JobSummary& job) { all->push_back(job); };
        if (store_.is_unsummarised(handle.key)) {
            summarise_attempts(store_, handle.key, StoredAttempts{store_, {handle.key}}, site().settings, now_, keep);
        } else {
            visit_stored({.key = handle.key}, keep);
        }
        std::ranges::sort(*all, {}, &JobSummary::handle);
        return all;
    });
    const auto found = std::ranges::lower_bound(*summaries, handle, {}, &JobSummary::handle);
    if (found != summaries->end() && found->handle == handle) with_prices(take)(*found);
}

std::vector<Job> StoreSource::whole_jobs(JobHandle handle) const {
    const auto read = read_once_if_requeued(attempts_of_requeued_, handle.key, [&] {
        return std::make_shared<StoredAttempts>(store_, std::set{handle.key});
    });
    const StoredAttempts& stored = *read;
    // Its only record has been damaged since its summary was made.
    if (handle.attempt >= std::ssize(stored.attempts)) return {};
    const Attempt& attempt = stored.attempts.at(static_cast<std::size_t>(handle.attempt));
    const std::string waiting = attempt.slurm && !attempt.start() ? attempt.slurm->waiting_tasks : "";
    const std::uint32_t array = attempt.accounted != nullptr ? attempt.accounted->id.number : attempt.identity.raw_id;
    const std::vector attempts{attempt};
    MergeContext context = as_last_heard(attempt, site().settings, now_);
    offer_readings(context, store_, attempts);
    Job job = describe_job(attempts, context, site());
    job.carbon = attempt_carbon(store_, attempt, job, site().settings);
    job.policy = policy_notices(store_, attempts, job.end.has_value());
    mark_damage(job, damage_to(store_, attempt));
    return each_task_of(std::move(job), array, waiting);
}

IntensitySeries StoreSource::intensities() const {
    return IntensitySeries{store_.intensities(source_key(site().settings.carbon), WallTime{}, now_)};
}

std::string StoreSource::intensity_source() const {
    return site().settings.carbon.provider.empty() ? "" : source_name(site().settings.carbon);
}

void keep_summaries(StoreWriter& store, JobKey key, const StoredAttempts& stored, const Settings& settings,
                    WallTime now) {
    summarise_attempts(store, key, stored, settings, now, [&](const JobSummary& job) { store.keep(job); });
}

bool settle_summaries(StoreWriter& store, const Settings& settings, WallTime now, int most) {
    const std::vector<JobKey> keys = store.jobs_to_summarise(most);
    for (const JobKey key : keys) {
        const StoredAttempts stored{store, {key}};
        const bool runs = std::any_of(stored.attempts.begin(), stored.attempts.end(), still_runs);
        store.forget_summaries(key, runs);
        if (settings.accounting.write_energy) queue_energy_writes(store, stored.attempts, now);
        if (!runs) keep_summaries(store, key, stored, settings, now);
    }
    return std::ssize(keys) == most;
}

void outdate_summaries_if_needed(StoreWriter& store, const Settings& settings) {
    // Raise it with any change to how a summary is worked out.
    constexpr int method = 6;
    const AccountingSettings& accounting = settings.accounting;
    std::string basis =
        fmt::format("{} {} {} {} {} {} {} {}", method, source_key(settings.carbon), settings.site.gpu_threshold_watts,
                    accounting.scope, accounting.idle_watts_per_cpu, accounting.busy_watts_per_cpu,
                    settings.power.gpu_idle_watts.value_or(-1), settings.power.gpu_peak_watts.value_or(-1));
    if (!accounting.watts_are_per_core) basis += " per CPU";
    for (const auto& [name, shape] : settings.partitions) {
        basis += fmt::format(" {}:{}:{}:{}", name, shape.cpus_per_node.value_or(0), shape.threads_per_core.value_or(0),
                             shape.shards_per_gpu.value_or(0));
    }
    if (store.fact("summary_basis") == basis) return;
    store.outdate_summaries();
    store.set_fact("summary_basis", basis);
}

}  // namespace sjoule
