#include "policy/records/policy_status.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/full_speed.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/quantities.hpp"
#include "core/model/ranges.hpp"
#include "jobs/merge/figures.hpp"
#include "jobs/timeline/load.hpp"
#include "policy/records/judged_attempt.hpp"

namespace sjoule {
namespace {

double low_mean_level_of(const NodeUsage& part) {
    const auto& saving = part.saving;
    if (!saving || saving->lowered <= Duration{}) return 1;
    return low_mean_level(saving->lowered > saving->under_ceiling, saving->allowed_slowdown, saving->best_level);
}

// The mean of some of a job's GPUs could hide its busy or its idle ones, so all must be known.
Real mean_of_all(const std::vector<Real>& values, int decimals) {
    double sum = 0;
    for (const Real& value : values) {
        if (!value) return std::nullopt;
        sum += *value;
    }
    return values.empty() ? Real{} : Real{rounded(sum / static_cast<double>(values.size()), decimals)};
}

// It reads the last batches in the store, since asking every node of a large cluster would take too long.
void add_latest_gpu_readings(JobPolicyStatus& row, const StoreReader& store, const Attempt& attempt,
                             const FreshReadings& fresh) {
    Job job;
    job.hosts = expand_hostlist(attempt.identity.hostlist).value_or(Names{});
    const std::vector<HeldNode> nodes = held_nodes(to_vector(attempt.parts, pointer_to), job);
    const auto read_latest = [&](const HeldNode& node) {
        return store.series(*node.parts.back(),
                            node.until - std::chrono::ceil<std::chrono::seconds>(3 * fresh.interval + load_window));
    };
    LoadSource source{{}, read_latest, fresh.interval};
    for (const HeldNode& node : nodes) {
        if (node.until >= fresh.since) source.answered.insert(node.name);
    }
    std::vector<Real> watts;
    std::vector<Real> use;
    std::optional<WallTime> oldest;
    const JobLoad load = load_of(job, nodes, source, 0);
    for (const NodeLoad& node : load.nodes) {
        if (!node.time) return;
        lower_to(oldest, node.time);
        for (const GpuLoad& gpu : node.gpus) {
            // As in the mean since its start, an estimate or a share of a board is not a GPU's power.
            watts.push_back(gpu.quality == Quality::measured ? gpu.watts : Real{});
            use.push_back(gpu.utilization);
        }
    }
    row.gpu_watts_now = mean_of_all(watts, 1);
    row.gpu_utilization_now = mean_of_all(use, 4);
    if (row.gpu_watts_now || row.gpu_utilization_now) row.read_at = oldest;
}

}  // namespace

JobPolicyStatus policy_status_of(const TrackedJob& job) {
    const auto progress = [](const Alert& alert) {
        return std::tuple{alert.state.phase != Phase::clear, alert.state.mode, alert.last.status};
    };
    const auto furthest = std::ranges::max_element(job.alerts, {}, progress);
    const AlertState& state = furthest->state;
    JobPolicyStatus standing;
    standing.rule = state.rule;
    standing.standing = state.phase != Phase::clear ? phase_names.at(index_of(state.phase))
                                                    : rule_status_names.at(index_of(furthest->last.status));
    if (state.phase != Phase::clear) standing.mode = state.mode;
    if (state.phase == Phase::told || state.phase == Phase::warned) {
        const PolicyRule& rule = job.watch.rules().at(static_cast<std::size_t>(furthest - job.alerts.begin()));
        standing.grace_left_seconds = std::max(0.0, to_seconds(rule.grace - state.counted));
    }
    return standing;
}

JobPolicyStatus figures_of(const Attempt& attempt, const SiteSettings& site) {
    JobPolicyStatus row;
    row.job = to_string(id_of(*attempt.slurm));
    row.user = attempt.slurm->identity.user;
    if (!attempt.identity.account.empty()) row.account = attempt.identity.account;
    Duration metered{};
    Duration watched{};
    Duration busy{};
    double joules = 0;
    Count gpus;
    for (const NodeUsage& part : attempt.parts) {
        raise_to(row.elapsed_seconds, Real{rounded(to_seconds(part.until - part.first_seen - part.suspended), 0)});
        add_known(gpus, Count{part.gpus.size()});
        for (const GpuUsage& gpu : part.gpus) {
            const bool has_watts = gpu.energy && gpu.metered > Duration{} && gpu.quality() == Quality::measured;
            const double own_joules = has_watts ? static_cast<double>(whole_joules(*gpu.energy)) : 0;
            const bool is_under = has_watts && watts_at_full_speed(own_joules / to_seconds(gpu.metered), gpu.idle_watts,
                                                                   low_mean_level_of(part)) < site.gpu_threshold_watts;
            if (is_under || gpu.watched > Duration{})
                add_known(row.wasted_gpu_hours,
                          Real{gpu.share * to_seconds(is_under ? gpu.metered : gpu.watched - gpu.busy) / 3600});
            joules += own_joules;
            metered += has_watts ? gpu.metered : Duration{};
            watched += gpu.watched;
            busy += gpu.busy;
        }
    }
    row.gpus = attempt.slurm->gpus > 0 ? Count{attempt.slurm->gpus} : gpus;
    if (metered > Duration{}) row.gpu_mean_watts = rounded(joules / to_seconds(metered), 1);
    row.gpu_utilization = ratio(to_seconds(busy), to_seconds(watched));
    if (row.wasted_gpu_hours) row.wasted_gpu_hours = rounded(*row.wasted_gpu_hours, 5);
    return row;
}

std::string evidence_by_hand(const JobPolicyStatus& figures, const Attempt& attempt, const SiteSettings& site) {
    std::string text = fmt::format("An admin asks you to look at this job, which has run for {}.",
                                   format_duration(figures.elapsed_seconds.value_or(0)));
    if (figures.gpu_mean_watts)
        text += fmt::format(" Its power per GPU has been {:g} W on average. The threshold is {:g} W.",
                            *figures.gpu_mean_watts, site.gpu_threshold_watts);
    Duration cpu_time{};
    for (const NodeUsage& part : attempt.parts) cpu_time += part.consumption.cpu_time.value_or(Duration{});
    const double held = figures.elapsed_seconds.value_or(0) * attempt.identity.cpus.value_or(0);
    if (held > 0 && figures.gpus.value_or(0) == 0)
        text += fmt::format(" Its CPU use has been {:.0f}%.", 100 * to_seconds(cpu_time) / held);
    return text;
}

std::vector<JobPolicyStatus> running_job_statuses(const StoreReader& store,
                                                  const std::map<StoreReader::AttemptKey, JobPolicyStatus>& judged,
                                                  const SiteSettings& site, const FreshReadings& fresh,
                                                  RunningFigures& cache) {
    Logins logins;
    const auto read_figures = [&](RawJobId raw_id, CutoffRange& range) {
        std::vector<std::pair<WallTime, JobPolicyStatus>> figures;
        for (const Attempt& attempt : started_attempts(store, raw_id, logins)) {
            if (!is_running_or_suspended(attempt.slurm->state)) continue;
            JobPolicyStatus& row = figures.emplace_back(attempt.slurm->submit, figures_of(attempt, site)).second;
            if (row.gpus > 0) add_latest_gpu_readings(row, store, attempt, fresh);
            for (const NodeUsage& part : attempt.parts) range.add_node(part.until);
        }
        return figures;
    };
    Revisions revisions = store.revisions({});
    std::vector<JobPolicyStatus> rows;
    for (const RawJobId raw_id : store.unended_jobs()) {
        const auto figures = cache.get(store, raw_id, revisions[raw_id], fresh.since,
                                       [&](CutoffRange& range) { return read_figures(raw_id, range); });
        for (auto [submit, row] : *figures) {
            if (const auto found = judged.find({raw_id, submit}); found != judged.end()) {
                row.rule = found->second.rule;
                row.standing = found->second.standing;
                row.mode = found->second.mode;
                row.grace_left_seconds = found->second.grace_left_seconds;
            }
            if (row.rule || row.gpus > 0) rows.push_back(std::move(row));
        }
    }
    std::ranges::stable_sort(rows, std::greater{}, &JobPolicyStatus::wasted_gpu_hours);
    return rows;
}

PolicyLogPage read_policy_log(const StoreReader& store, const PolicyLogQuery& question, const Viewer& viewer) {
    const auto is_wanted = [&](const PolicyRecord& record) {
        const auto id = parse_job_id(record.job.value_or(""));
        const bool is_named =
            !question.id || (id && question.id->covers(static_cast<RawJobId>(record.raw_id.value_or(id->number)), id));
        const bool may_see =
            viewer.admin || (record.uid && record.mode != PolicyMode::observe &&
                             viewer.may_see(static_cast<std::uint32_t>(*record.uid), "", record.account.value_or("")));
        return is_named && may_see && (!question.user || record.user == question.user) &&
               record.time >= question.since && record.time <= question.until.value_or(record.time);
    };
    PolicyLogPage page;
    std::int64_t last = 0;
    store.scan_policy_log(question.before, [&](std::int64_t number, PolicyRecord record) {
        if (!is_wanted(record)) return true;
        if (page.records.size() == question.most) {
            page.next = std::to_string(last);
            return false;
        }
        page.records.push_back(std::move(record));
        last = number;
        return true;
    });
    return page;
}

}  // namespace sjoule
