#include "site/plan/power_down.hpp"

#include <algorithm>

#include "carbon/planner/footprint.hpp"
#include "carbon/planner/replay.hpp"

namespace sjoule {
namespace {

// As in `sjoule simulate`.
constexpr double off_share = 0.05;
constexpr PowerDown usual_terms;
// A ledger has a node's idle energy, but not which part of it was drawn while the node was empty.
constexpr double error_of_a_ledger = 1.15;
// Without their names, nothing shows how well the jobs were packed on the nodes.
constexpr double least_share_of_a_replay = 0.5;
// A pool is full in a week with more than the first load, or with more than the second and a job that has waited long
// in nearly every hour. A queue that empties within days only puts a saving off.
constexpr double full_load = 0.9;
constexpr double full_load_with_a_queue = 0.75;
constexpr double hours_with_a_queue = 0.9;
constexpr auto long_wait = 1h;
constexpr std::size_t hours_of_a_week = 168;

using Hours = std::vector<HourlySums::Hour>;

// Of the work.
double share_while_full(const Hours& capacities, const Hours& loads, const Hours& waits) {
    double all = 0;
    double while_full = 0;
    const std::size_t weeks = std::max<std::size_t>(loads.size() / hours_of_a_week, 1);
    for (std::size_t i = 0, hour = 0; i < weeks; ++i) {
        double hours = 0;
        double capacity = 0;
        double load = 0;
        double queued = 0;
        for (; hour < (i + 1) * loads.size() / weeks; ++hour) {
            ++hours;
            capacity += capacities[hour].sum;
            load += loads[hour].sum;
            queued += waits[hour].sum > 1 ? 1 : 0;
        }
        all += load;
        const double limit = queued >= hours_with_a_queue * hours ? full_load_with_a_queue : full_load;
        if (load >= limit * capacity) while_full += load;
    }
    return all > 0 ? std::clamp(while_full / all, 0.0, 1.0) : 0;
}

// What power-down saves, as watts over time.
class SavedPower {
public:
    SavedPower(const CoveredTime& covered, double boot_over_idle)
        : covered_{covered}, joules_{covered}, boot_over_idle_{boot_over_idle} {}

    // Nodes with that idle power are off for the span, and then boot.
    void add(const TimeSpan& off, double idle_watts, bool boots) {
        if (off.to <= off.from && !boots) return;
        joules_.add(off, (1 - off_share) * idle_watts);
        if (!boots) return;
        const TimeSpan boot{off.to, off.to + usual_terms.boot};
        joules_.add(boot, (1 - boot_over_idle_) * idle_watts);
        boot_joules_ += boot_over_idle_ * idle_watts * to_seconds(usual_terms.boot) * covered_share(covered_, boot);
    }
    [[nodiscard]] double boot_joules() const { return boot_joules_; }
    [[nodiscard]] const HourlySums& joules() const { return joules_; }

private:
    const CoveredTime& covered_;
    HourlySums joules_;
    double boot_over_idle_;
    double boot_joules_ = 0;
};

struct PoolUse {
    double idle_joules = 0;
    double full_share = 0;
    double boot_over_idle = 1;  // A boot draws as much as the jobs do.
};

class PowerDownReplay {
public:
    PowerDownReplay(const SiteRecords& records, const Inventory& inventory, std::uint32_t pool)
        : records_{records}, inventory_{inventory}, pool_{inventory.pools[pool]} {
        for (std::uint32_t i = 0; i < inventory.nodes.size(); ++i) {
            if (inventory.nodes[i].pool == pool) members_.push_back(i);
        }
    }

    [[nodiscard]] PoolUse use(const std::function<double(std::uint32_t)>& job_joules) const {
        HourlySums all{records_.covered};
        HourlySums held{records_.covered};
        HourlySums waiting{records_.covered};
        for (const std::uint32_t member : members_) {
            const InventoryNode& node = inventory_.nodes[member];
            all.add(node.present, node.count * node.hardware.idle_watts());
        }
        double joules = 0;
        double held_joules = 0;
        for (const std::uint32_t place : pool_.jobs) {
            const RecordedJob& job = records_.jobs[place];
            held.add(job.run, inventory_.taken_watts[place]);
            waiting.add({job.submit + long_wait, job.run.from}, 1);
            joules += job_joules(place);
            held_joules += inventory_.taken_watts[place] * job.seconds();
        }
        const auto capacities = all.hours();
        const auto loads = held.hours();
        PoolUse use{.full_share = share_while_full(capacities, loads, waiting.hours()),
                    .boot_over_idle = held_joules > 0 ? std::max(joules / held_joules, 1.0) : 1};
        for (std::size_t hour = 0; hour < loads.size(); ++hour)
            use.idle_joules += std::max(capacities[hour].sum - loads[hour].sum, 0.0);
        return use;
    }

    // With every job on the nodes that it really had.
    void as_placed(SavedPower& saved, const std::vector<std::vector<TimeSpan>>& pauses) const {
        for (const std::uint32_t member : members_) {
            const InventoryNode& node = inventory_.nodes[member];
            const double watts = node.count * node.hardware.idle_watts();
            if (member >= pauses.size()) {
                saved.add(node.present, watts, false);
                continue;
            }
            for (const auto& [from, to] : pauses[member]) {
                const WallTime off = from + usual_terms.suspend_time + usual_terms.shutdown;
                const bool boots = to < node.present.to && to > node.present.from;
                // A boot delays its job, and so shortens the next pause.
                const WallTime until = boots ? to - usual_terms.boot : std::min(to, node.present.to);
                saved.add({std::max(off, node.present.from), until}, watts, boots);
            }
        }
    }

    // With the jobs on nodes that are up, as Slurm prefers when it saves power.
    void as_packed(SavedPower& saved) const {
        const PoolUnits units{pool_};
        if (pool_.jobs.empty()) {
            saved.add(all_time, pool_.idle_watts, false);
        } else {
            std::vector<TraceJob> jobs;
            jobs.reserve(pool_.jobs.size());
            for (const std::uint32_t place : pool_.jobs)
                jobs.push_back(units.trace_of(records_.jobs[place], inventory_.taken_watts[place]));
            Scenario scenario;
            scenario.size = units.count;
            scenario.power_down.emplace(usual_terms).units_per_node = units.per_node;
            saved.add({all_time.from, jobs.front().submit}, pool_.idle_watts, false);
            for (const OffSpan& span : replay_jobs(jobs, {}, scenario, Strategy::power_down, [](double) {}).off)
                saved.add({span.from, span.to}, static_cast<double>(span.units) * units.idle_watts,
                          span.to < all_time.to);
        }
        // The replay has a node that was not there as one that is off.
        for (const std::uint32_t member : members_) {
            const InventoryNode& node = inventory_.nodes[member];
            saved.add({all_time.from, node.present.from}, -node.count * node.hardware.idle_watts(), false);
            saved.add({node.present.to, all_time.to}, -node.count * node.hardware.idle_watts(), false);
        }
    }

private:
    const SiteRecords& records_;
    const Inventory& inventory_;
    const InventoryPool& pool_;
    std::vector<std::uint32_t> members_;
};

// For each named node, the times without a job that are long enough to power it down.
std::vector<std::vector<TimeSpan>> long_pauses_in(const SiteRecords& records) {
    std::vector<std::vector<TimeSpan>> pauses(static_cast<std::size_t>(records.numbers.count()));
    std::vector busy_until(pauses.size(), all_time.from);
    for (const std::uint32_t place : records.by_start) {
        const TimeSpan& run = records.jobs[place].run;
        records.for_each_node(records.jobs[place], [&](std::uint32_t node) {
            if (busy_until[node] + usual_terms.suspend_time < run.from)
                pauses[node].push_back({busy_until[node], run.from});
            busy_until[node] = std::max(busy_until[node], run.to);
        });
    }
    for (std::size_t node = 0; node < pauses.size(); ++node) pauses[node].push_back({busy_until[node], all_time.to});
    return pauses;
}

// The model's watts give way to the ledger's, and what the site has saved already is not promised again.
void fit_to_ledger(PowerDownFindings& findings, const Inventory& inventory, const PlanInputs& inputs) {
    double nodes = 0;
    double watts = 0;
    for (const InventoryPool& pool : inventory.pools) {
        nodes += pool.nodes;
        watts += pool.idle_watts;
    }
    LeverSaving& saving = findings.saving;
    const double likely = saving.likely.joules;
    const double off_joules = inputs.off_node_seconds * watts / nodes;
    const double drawn = findings.idle_joules - off_joules;
    const double idle = inputs.idle_joules.value_or(0);
    const double measured = idle > 0 ? std::min(inputs.measured_idle_joules.value_or(0) / idle, 1.0) : 0;
    const double scale = measured > 0 && drawn > 0 ? idle / drawn : 1;
    const double error = std::lerp(error_of_the_model, error_of_a_ledger, measured);
    const auto left_of = [&](double joules) { return std::max(joules - (1 - off_share) * off_joules, 0.0); };

    findings.is_done_already = off_joules > 0 && left_of(likely) <= likely / 2;
    findings.node_hours = watts > 0 ? left_of(likely) / (1 - off_share) / (watts / nodes) / 3600 : 0;
    findings.idle_joules = std::max(drawn, 0.0) * scale;
    saving.likely.scale(likely > 0 ? left_of(likely) / likely * scale : 0);
    saving.low_joules = left_of(saving.low_joules) * scale / error;
    saving.high_joules = left_of(saving.high_joules) * scale * error;
    if (measured == 1) saving.high_joules = std::min(saving.high_joules, idle);
}

}  // namespace

PoolUnits::PoolUnits(const InventoryPool& pool) {
    constexpr double most_units_of_a_node = 4096;
    per_node = std::llround(std::clamp(pool.cpus / pool.nodes, 1.0, most_units_of_a_node));
    count = per_node * std::llround(pool.nodes);
    idle_watts = pool.idle_watts / static_cast<double>(count);
}

TraceJob PoolUnits::trace_of(const RecordedJob& job, double taken_watts) const {
    // Rounded up, the jobs of a full pool would not fit.
    const double units = idle_watts > 0 ? std::floor(taken_watts / idle_watts * 1.0001) : 1;
    const auto run = std::chrono::ceil<std::chrono::seconds>(job.run.to - job.run.from);
    return {job.run.from, run, run, std::llround(std::clamp(units, 1.0, static_cast<double>(count)))};
}

PowerDownFindings replay_power_down(const SiteRecords& records, const Inventory& inventory,
                                    const std::function<double(std::uint32_t)>& job_joules, const IntensitySeries& grid,
                                    const PlanInputs& inputs) {
    PowerDownFindings findings;
    const auto pauses = long_pauses_in(records);
    for (std::uint32_t pool = 0; pool < inventory.pools.size(); ++pool) {
        const PowerDownReplay replay{records, inventory, pool};
        const PoolUse use = replay.use(job_joules);
        SavedPower placed{records.covered, use.boot_over_idle};
        SavedPower packed{records.covered, use.boot_over_idle};
        replay.as_packed(packed);
        if (inventory.has_names) replay.as_placed(placed, pauses);
        const bool takes_placed = inventory.has_names && placed.joules().total() < packed.joules().total();
        const HourlySums& lower = (takes_placed ? placed : packed).joules();
        // A boot may take twice the energy that is assumed, or half of it.
        const double boots = (takes_placed ? placed : packed).boot_joules();
        const double most = std::max(placed.joules().total(), packed.joules().total()) + boots / 2;
        const double likely = std::clamp(lower.total(), 0.0, use.idle_joules);

        findings.idle_joules += use.idle_joules;
        findings.pools.push_back({use.idle_joules > 0 ? likely / use.idle_joules : 0, use.full_share});
        findings.saving.low_joules +=
            std::max(likely - boots, 0.0) * (inventory.has_names ? 1 : least_share_of_a_replay);
        findings.saving.high_joules += std::clamp(most, 0.0, use.idle_joules);
        // Where the boots would cost more than they save, the nodes stay up.
        if (likely <= 0) continue;
        const double scale = likely / lower.total();
        for (const auto& [span, joules] : lower.hours()) {
            findings.saving.likely.add(joules * scale, price_during(inputs.site, span),
                                       if_known_enough(grid.over(span.from, span.to)));
        }
    }
    fit_to_ledger(findings, inventory, inputs);
    return findings;
}

}  // namespace sjoule
