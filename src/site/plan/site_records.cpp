#include "site/plan/site_records.hpp"

#include <algorithm>
#include <numeric>

#include "core/model/gpu_types.hpp"
#include "jobs/totals/recorded_time.hpp"

namespace sjoule {
namespace {

// The jobs around a period show that its edges are covered, and which nodes there were.
constexpr std::chrono::days margin_of_a_scan{30};
constexpr std::chrono::days longest_wait{30};

HeldHardware hardware_of(const JobSummary& job, double seconds, const Settings& settings) {
    Count threads = job.demand.threads_per_core;
    if (const auto set = settings.partitions.find(view_of(job.partition));
        set != settings.partitions.end() && set->second.threads_per_core > 0)
        threads = set->second.threads_per_core;
    if (!settings.accounting.watts_are_per_core || threads < 1) threads = 1;
    // Shards of an unknown size are modelled as half a GPU at most.
    const double gpus = job.gpu.boards.value_or(real(job.gpu_count).value_or(0) / 2);
    const double awake = std::min(job.elapsed_seconds.value_or(seconds) / seconds, 1.0);
    HeldHardware held{static_cast<float>(job.held_cpus().value_or(0) * awake), static_cast<float>(gpus * awake),
                      static_cast<float>(settings.accounting.idle_watts_per_cpu / real(threads).value_or(1))};
    if (gpus > 0) {
        const PowerRange board = power_range_from(settings.power.gpu_idle_watts, settings.power.gpu_peak_watts,
                                                  typical_gpu_power(view_of(job.gpu.type), {}));
        held.gpu_idle_watts = static_cast<float>(board.idle_watts);
    }
    return held;
}

// The few largest jumps are left out, since the numbers wrap, and a site can move them.
double share_of_ids_in(std::vector<std::uint32_t> ids, double jobs) {
    constexpr std::size_t jumps = 3;
    if (ids.size() <= jumps + 1) return 1;
    std::ranges::sort(ids);
    std::adjacent_difference(ids.begin(), ids.end(), ids.begin());
    ids.front() = 1;
    std::nth_element(ids.begin(), ids.end() - jumps, ids.end());
    return std::min(jobs / std::max(std::accumulate(ids.begin(), ids.end() - jumps, 0.0), 1.0), 1.0);
}

// sacct lists the jobs that ran or waited between two times. Before the first of them ended, and after the last was
// submitted, other jobs ran that it does not list.
CoveredTime reach_of(const SiteRecords& records) {
    CoveredTime reach;
    for (auto next = records.by_start.begin(); next != records.by_start.end();) {
        const RecordedJob& first = records.jobs[*next];
        TimeSpan span{first.run.to, first.submit};
        WallTime last_start = first.run.from;
        for (WallTime busy_until = first.run.to; next != records.by_start.end(); ++next) {
            const RecordedJob& job = records.jobs[*next];
            if (job.run.from > busy_until + longest_lull) break;
            span = {std::min(span.from, job.run.to), std::max(span.to, job.submit)};
            last_start = job.run.from;
            busy_until = std::max(busy_until, job.run.to);
        }
        span.to = std::max(span.to, last_start - longest_wait);
        if (span.from < span.to) reach.push_back(span);
    }
    return reach;
}

// A hub has every job from its first ledger on.
void add_metered_time(CoveredTime& covered, const ClusterFacts& cluster, const TimeSpan& period) {
    TimeSpan metered{period.to, period.to};
    for (const auto& [node, since] : cluster.metered_since) metered.from = std::min(metered.from, since);
    metered.from = std::max(metered.from, period.from);
    if (metered.from >= metered.to) return;
    for (; !covered.empty() && covered.back().to + longest_lull >= metered.from; covered.pop_back())
        metered.from = std::min(metered.from, covered.back().from);
    covered.push_back(metered);
}

class RecordsReader {
public:
    explicit RecordsReader(const JobSource& source) : site_{source.site()}, usual_cluster_{source.usual_cluster()} {}

    // Null if it is not kept.
    const RecordedJob* add(const JobSummary& job) {
        if (job.id) ids_.push_back(job.id->number);
        listed_jobs_ += static_cast<double>(job.tasks);
        if (!job.ran || is_waiting(job)) return nullptr;
        const auto run = span_of(job);
        if (!run) ++records_.jobs_without_times;
        if (!run || run->from >= run->to) return nullptr;
        if (records_.jobs.empty()) first_user_ = job.user;
        records_.is_of_one_user =
            job.user && job.user == first_user_ && (records_.jobs.empty() || records_.is_of_one_user);
        records_.may_lack_gpus = records_.may_lack_gpus || (job.may_lack_gpus && !job.gpu_count);

        const std::string_view cluster = job.cluster ? *job.cluster : usual_cluster_;
        RecordedJob& kept = records_.jobs.emplace_back();
        kept.submit = std::min(job.submit.value_or(run->from), run->from);
        kept.run = *run;
        kept.held = hardware_of(job, kept.seconds(), site_.settings);
        kept.partition = partition_of(cluster, view_of(job.partition));
        kept.first_range = static_cast<std::uint32_t>(records_.ranges.size());
        const std::int64_t named = records_.numbers.add(cluster, job.hostlist, records_.ranges);
        kept.ranges = static_cast<std::uint32_t>(records_.ranges.size()) - kept.first_range;
        kept.nodes = static_cast<std::uint32_t>(named > 0 ? named : job.node_count.value_or(0));
        kept.is_steady = !job.mean_cpus && job.suspended_seconds.value_or(0) == 0;
        kept.lists_gpus = job.gpu_count.has_value();
        const EnergyFigures& energy = job.used.energy;
        kept.has_all_cpus = energy.by_quality[Quality::accounting] > 0 && !job.has_written_energy;
        kept.has_all_gpus = kept.has_all_cpus && energy.scope != Scope::components;
        return &kept;
    }

    SiteRecords finish() && {
        records_.numbers.finish(records_.ranges);
        records_.share_of_ids = share_of_ids_in(std::move(ids_), listed_jobs_);
        records_.by_start.resize(records_.jobs.size());
        std::iota(records_.by_start.begin(), records_.by_start.end(), 0U);
        std::stable_sort(records_.by_start.begin(), records_.by_start.end(), [&](std::uint32_t a, std::uint32_t b) {
            return records_.jobs[a].run.from < records_.jobs[b].run.from;
        });
        records_.reach = reach_of(records_);
        return std::move(records_);
    }

private:
    std::uint32_t partition_of(std::string_view cluster, std::string_view name) {
        if (const auto found = places_.find(std::tuple{cluster, name}); found != places_.end()) return found->second;
        RecordedPartition partition{std::string{cluster}, std::string{name}, {}};
        const Partitions& set = site_.settings.partitions;
        const Partitions& known = site_.partitions_inferred ? set : site_.partitions;
        if (const auto found = known.find(name); found != known.end()) partition.shape = found->second;
        if (const auto found = set.find(name); found != set.end())
            partition.is_size_set = found->second.cpus_per_node > 0;
        const auto place = static_cast<std::uint32_t>(records_.partitions.size());
        places_.emplace(std::tuple{partition.cluster, partition.name}, place);
        records_.partitions.push_back(std::move(partition));
        return place;
    }

    const Site& site_;
    std::string usual_cluster_;
    SiteRecords records_;
    std::map<std::tuple<std::string, std::string>, std::uint32_t, std::less<>> places_;
    std::vector<std::uint32_t> ids_;
    double listed_jobs_ = 0;
    Text first_user_;
};

}  // namespace

SiteRecords read_site_records(const JobSource& source, const TimeSpan& period, const ClusterFacts& cluster,
                              const std::function<void(const JobSummary&, const RecordedJob&)>& on_job) {
    JobFilter filter;
    if (period.from > WallTime{} + margin_of_a_scan) filter.period.since = period.from - margin_of_a_scan;
    if (period.to < WallTime::max() - margin_of_a_scan) filter.period.until = period.to + margin_of_a_scan;
    RecordsReader reader{source};
    source.scan(filter, nullptr, [&](const JobSummary& job) {
        const RecordedJob* kept = reader.add(job);
        if (kept != nullptr && on_job) on_job(job, *kept);
    });
    SiteRecords records = std::move(reader).finish();
    records.covered = cut_to(records.reach, period);
    if (period.to < WallTime::max()) add_metered_time(records.covered, cluster, period);
    return records;
}

}  // namespace sjoule
