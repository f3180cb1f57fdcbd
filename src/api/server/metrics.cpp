#include "api/server/metrics.hpp"

#include <sys/stat.h>

#include "api/server/cluster_metrics.hpp"
#include "api/server/node_health_api.hpp"
#include "core/system/clock.hpp"
#include "jobs/totals/ratios.hpp"
#include "output/text/prometheus.hpp"

namespace sjoule {
namespace {

void add_nodes(Exposition& out, const std::vector<NodeLedger>& lately, const EnergyCounters::Totals& counted) {
    for (const NodeLedger& ledger : lately) {
        const std::string& node = ledger.node;
        const NodeBalance& balance = ledger.balance;
        out.add("node_powered_down", "Whether the node sends nothing because Slurm has powered it down.",
                {{"node", node}}, ledger.is_off() ? 1 : 0);
        // So an alert on node_reporting == 0 stays quiet for it.
        if (ledger.is_off()) continue;
        out.add("node_reporting", "Whether the node has sent its books lately.", {{"node", node}},
                ledger.is_silent() ? 0 : 1);
        const auto quality = name_of(balance.quality());
        for (const auto& [use, energy] :
             {std::pair{"jobs", balance.jobs}, {"idle", balance.idle}, {"system", balance.system}}) {
            const Real watts = ledger.watts(energy);
            out.add("node_power_watts", "Mean power over the last two batches. The uses add up to the node's meters.",
                    {{"node", node}, {"use", use}, {"quality", quality}},
                    watts ? Real{std::round(*watts * 10) / 10} : Real{});
        }
    }
    for (const auto& [key, joules] : counted.by_node) {
        for (const auto& [use, amount] :
             {std::pair{"jobs", joules.jobs}, {"idle", joules.idle}, {"system", joules.system}}) {
            out.add("node_energy_joules_total", "Energy since the hub started. The uses add up to the node's meters.",
                    {{"node", key.first}, {"use", use}, {"quality", name_of(key.second)}}, rounded(amount, 0));
        }
    }
}

struct AccountNow {
    double jobs = 0;
    Real cpus;
    Real gpus;
    Tally so_far;
};

void add_accounts(Exposition& out, const std::map<std::string, AccountNow>& running,
                  const EnergyCounters::Totals& counted) {
    for (const auto& [account, now] : running) {
        const Exposition::Labels labels{{"account", account}};
        out.add("account_running_jobs", "Jobs that are running.", labels, now.jobs);
        out.add("account_held_cpus", "CPUs that running jobs hold.", labels, now.cpus);
        out.add("account_held_gpus", "GPUs that running jobs hold. A shard or a slice is its fraction.", labels,
                now.gpus);
        out.add("account_cpu_efficiency_ratio", "CPU time over the time held, of running jobs so far.", labels,
                cpu_use(now.so_far).shown());
        out.add("account_gpu_utilization_ratio", "Mean use of the GPUs of running jobs so far.", labels,
                mean_gpu_use(now.so_far).shown());
        out.add("account_energy_coverage_ratio",
                "The share of running jobs' node time that had readings. Under 1, their energy is a lower bound.",
                labels, now.so_far.coverage.value());
        const auto add_basis = [&](std::string_view name, std::string_view help, const Ratio& ratio) {
            if (ratio.value) out.add(name, help, labels, ratio.basis);
        };
        add_basis("account_cpu_efficiency_coverage_ratio", "The share of the core-hours that CPU efficiency rests on.",
                  cpu_use(now.so_far));
        add_basis("account_gpu_utilization_coverage_ratio", "The share of the GPU-hours that GPU use rests on.",
                  mean_gpu_use(now.so_far));
    }
    for (const auto& [key, joules] : counted.by_account) {
        out.add("account_energy_joules_total", "Energy of the account's jobs since the hub started.",
                {{"account", key.first}, {"quality", name_of(key.second)}}, rounded(joules, 0));
    }
}

void add_job(Exposition& out, const JobSummary& job, const std::string& id) {
    const Exposition::Labels labels{{"job_id", id}};
    out.add("job_info", "A running job's names.",
            {{"job_id", id},
             {"name", view_of(job.name)},
             {"user", view_of(job.user)},
             {"account", view_of(job.account)},
             {"partition", view_of(job.partition)}},
            1);
    for (std::size_t i = 0; i < quality_names.size(); ++i) {
        if (job.used.energy.by_quality.joules.at(i) <= 0) continue;
        out.add("job_energy_joules_total", "A running job's energy.",
                {{"job_id", id}, {"quality", quality_names.at(i)}}, job.used.energy.by_quality.joules.at(i));
    }
    out.add("job_energy_coverage_ratio",
            "The share of its node time that had readings. Under 1, its energy is a lower bound.", labels,
            job.used.energy.coverage);
    out.add("job_estimated_waste_joules", "An estimate of what a running job has wasted.", labels,
            rounded(job.waste.joules, 0));
    out.add("job_cpu_efficiency_ratio", "CPU time over the time held, so far.", labels, job.used.cpu.efficiency);
    out.add("job_memory_peak_bytes", "The most memory that it has used.", labels, real(job.used.memory.peak_bytes));
    out.add("job_gpu_utilization_ratio", "Mean use of its GPUs so far.", labels, job.gpu.utilization);
    out.add("job_gpu_mean_watts", "Mean power of each of its GPUs so far, for a whole board.", labels,
            job.gpu.mean_watts);
}

// Each node's last batch gives the values. A node that has sent nothing since `heard_since` gives none.
void add_gpu_gauges(Exposition& out, const StoreReader& store, RawJobId raw_id, const std::string& id,
                    WallTime heard_since, std::chrono::seconds interval) {
    std::set<std::string> nodes;
    std::vector<NodeUsage> parts = store.usages(raw_id, false);
    std::ranges::sort(parts, std::greater{}, &NodeUsage::first_seen);
    for (const NodeUsage& part : parts) {
        // A restarted agent leaves an earlier part behind, and a series may be given only once.
        if (!nodes.insert(part.node).second || part.ended || part.gpus.empty() || part.until < heard_since) continue;
        const WallTime since = part.until - 2 * interval;
        for (const Series& series : store.series(part, since)) {
            const Measure& measure = measure_of(series.metric);
            const auto gpu = std::ranges::find(part.gpus, series.device, &GpuUsage::uuid);
            if (measure.gauge.empty() || gpu == part.gpus.end() || series.points.empty() || series.end() < since)
                continue;
            const Real value = real(series.points.back().value);
            out.add(measure.gauge, "The latest reading of one of a running job's GPUs.",
                    {{"job_id", id}, {"node", part.node}, {"uuid", gpu->uuid}},
                    value ? Real{*value * measure.unit.prometheus_factor} : Real{});
        }
    }
}

void add_checks(Exposition& out, const Findings& findings) {
    std::map<std::string, bool> faulty;
    for (const Finding& finding : findings) faulty[finding.check] |= finding.verdict == Verdict::problem;
    for (const auto& [check, has_problem] : faulty) {
        out.add("hub_check_ok", "Whether one of sjoule doctor's checks of the hub passes.", {{"check", check}},
                has_problem ? 0 : 1);
    }
}

}  // namespace

Metrics::Metrics(const Settings& settings, QueryService& queries, const Agents& agents, const ActivePolicy& rules)
    : settings_{settings}, queries_{queries}, agents_{agents}, rules_{rules}, started_{wall_now()} {}

void Metrics::count_reply(unsigned status) {
    const std::scoped_lock lock{mutex_};
    ++replies_by_status_[status];
}

HttpResult<std::string> Metrics::text() {
    Exposition out;
    std::map<std::string, AccountNow> accounts;
    std::set<std::string> ids;
    std::map<std::string, RawJobId> gpu_jobs;
    const auto add_running = [&](const JobSummary& job) {
        // An attempt whose end was never heard of still reads as running, and a series may be given only once.
        const auto [id, is_new] = ids.insert(to_string(*job.id));
        if (!is_new) return;
        AccountNow& account = accounts[job.account.value_or("")];
        account.jobs += 1;
        add_known(account.cpus, real(job.cpus));
        add_known(account.gpus, job.gpu.boards);
        account.so_far.add(job);
        if (!settings_.metrics.per_job) return;
        add_job(out, job, *id);
        if (job.gpu_count > 0 && job.handle.key > 0) gpu_jobs.emplace(*id, static_cast<RawJobId>(job.handle.key));
    };
    const auto read = [&](const JobSource& source, const StoreReader& store) {
        scan_running(source, add_running);
        add_carbon_metrics(out, store, agents_.carbon(), settings_, wall_now());
        const WallTime heard_since = queries_.settled_until() - settings_.sampling.batch;
        for (const auto& [id, raw_id] : gpu_jobs)
            add_gpu_gauges(out, store, raw_id, id, heard_since, settings_.sampling.interval);
    };
    const auto lately = queries_.scan(read).and_then([&] { return queries_.latest_ledgers(); });
    if (!lately) return tl::unexpected{lately.error()};
    const EnergyCounters::Totals counted = agents_.counters().totals();
    add_nodes(out, *lately, counted);
    add_node_findings(out, queries_.node_findings().value_or(NodeFindings{}));
    add_accounts(out, accounts, counted);
    add_cluster_metrics(out, *lately, counted);

    add_checks(out, queries_.health());
    out.add("hub_build_info", "The hub's release.", {{"version", SJOULE_VERSION}}, 1);
    out.add("hub_start_time_seconds", "When the hub started, in Unix time.", {},
            std::floor(to_seconds(started_.time_since_epoch())));
    out.add("hub_agents_connected", "Agents that are connected.", {}, static_cast<double>(agents_.connected()));
    out.add("hub_batches_total", "Batches stored since the hub started.", {}, static_cast<double>(counted.batches));
    if (const auto took = rules_.last_round_took()) {
        out.add("hub_policy_round_seconds", "How long the last round of the policy took.", {},
                rounded(to_seconds(*took), 3));
    }
    if (struct stat status{}; stat(settings_.hub.store.c_str(), &status) == 0) {
        out.add("hub_store_size_bytes", "The size of the store, without its log.", {},
                static_cast<double>(status.st_size));
    }
    const std::scoped_lock lock{mutex_};
    for (const auto& [status, count] : replies_by_status_) {
        out.add("hub_http_requests_total", "Requests to hub.http_port, by the reply's status.",
                {{"code", std::to_string(status)}}, static_cast<double>(count));
    }
    return out.text();
}

}  // namespace sjoule
