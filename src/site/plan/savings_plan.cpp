#include "site/plan/savings_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "jobs/advice/requests.hpp"
#include "site/plan/levers.hpp"

namespace sjoule {
namespace {

// A shorter time lacks the night or the day.
constexpr std::chrono::hours least_time_for_a_year{24};

std::string why_no_year(const SiteRecords& records, const std::vector<JobWaste>& wastes) {
    const double seconds = seconds_in(records.covered);
    if (records.jobs.empty() && records.jobs_without_times > 0)
        return "The jobs have no times, so nothing can be said of a year. Add the columns Start and End to the dump.";
    if (seconds < to_seconds(least_time_for_a_year)) {
        return fmt::format(
            "The records cover {} of the period, which is too little to judge a year. Give at least a day.",
            seconds > 0 ? "only " + format_duration(seconds) : "none");
    }
    for (std::size_t i = 0; i < wastes.size(); ++i) {
        if (wastes[i].joules > 0 && covered_share(records.covered, records.jobs[i].run) > 0) return {};
    }
    return "No job of the period has a known energy. A dump needs the columns AllocTRES and Elapsed.";
}

// The simulator has one pool, so of several clusters it gets the one that does the most.
std::string cluster_options_for(const SiteRecords& records, const Inventory& inventory) {
    std::map<std::string_view, InventoryPool> clusters;
    for (const InventoryPool& pool : inventory.pools) {
        if (pool.jobs.empty()) continue;
        InventoryPool& all = clusters[records.partitions[records.jobs[pool.jobs.front()].partition].cluster];
        all.nodes += pool.nodes;
        all.cpus += pool.cpus;
        all.idle_watts += pool.idle_watts;
    }
    const auto largest = std::ranges::max_element(clusters, {}, [](const auto& each) { return each.second.cpus; });
    if (largest == clusters.end() || largest->second.cpus < 1) return {};
    const auto& [name, all] = *largest;
    const std::string chosen =
        clusters.size() > 1 && rules::is_plain_name(name) ? fmt::format("--cluster={} ", name) : "";
    return fmt::format("{}--cpus {:.0f} --idle-watts {:.2f}", chosen, all.cpus, all.idle_watts / all.cpus);
}

PlanFindings examine_records(const JobSource& source, const PlanInputs& inputs) {
    const auto progress = [&](double share) {
        if (inputs.on_progress) inputs.on_progress(share);
    };
    const Settings& settings = source.site().settings;
    std::vector<JobWaste> wastes;
    const SiteRecords records = read_site_records(
        source, inputs.period, inputs.cluster,
        [&](const JobSummary& job, const RecordedJob& kept) { wastes.push_back(waste_in(job, kept, settings)); });
    PlanFindings found;
    found.covered_seconds = seconds_in(records.covered);
    found.why_no_year = why_no_year(records, wastes);
    if (!found.why_no_year.empty()) return found;
    keep_recurring_waste(wastes, records);
    progress(0.2);

    const IntensitySeries grid{with_short_gaps_filled(source.intensities().slots())};
    found.has_intensities = !grid.during(records.covered.front().from, records.covered.back().to).empty();
    found.may_lack_gpus = records.may_lack_gpus;
    found.has_nodes_off = inputs.off_node_seconds > 0 ||
                          std::ranges::any_of(records.partitions, [](auto& each) { return each.shape.has_nodes_off; });
    const auto inventory = take_inventory(records, inputs.cluster);
    if (!inventory) {
        found.why_no_nodes = inventory.error().message;
        found.jobs = add_up_job_savings(records, wastes, nullptr, {}, inputs.site);
        return found;
    }
    found.cluster_options = cluster_options_for(records, *inventory);
    const auto job_joules = [&](std::uint32_t place) { return wastes[place].joules; };
    const auto& down = found.power_down.emplace(replay_power_down(records, *inventory, job_joules, grid, inputs));
    found.jobs = add_up_job_savings(records, wastes, &*inventory, down.pools, inputs.site);
    progress(0.4);
    found.delays = replay_delays(records, wastes, *inventory, grid, {settings.carbon.min_saving, settings.carbon.fill},
                                 inputs, [&](double share) { progress(0.4 + 0.6 * share); });
    return found;
}

std::vector<std::string> notes_on(const PlanFindings& found) {
    if (!found.why_no_year.empty()) return {};
    const auto days = std::llround(found.covered_seconds / 86400);
    std::vector<std::string> notes{fmt::format(
        "Every amount is an estimate for a year, scaled from the {} that the records cover.", counted(days, "day"))};
    if (const double error = error_of_a_sample(found.covered_seconds); error >= 1.05)
        notes.push_back(fmt::format(
            "A year can differ from so short a time, so each range is {:.1f} times wider at both ends.", error));
    notes.emplace_back(
        "No energy is counted twice, so the actions may be added. Freed core-hours and GPU-hours are capacity for "
        "other "
        "jobs, and not energy that is saved.");
    if (const double modelled = found.jobs.modelled_joules / found.jobs.joules; modelled >= 0.2) {
        notes.push_back(fmt::format(
            "{:.0f}% of the jobs' energy is from a model, which the ranges allow to be {:g} times too high or too low. "
            "Set accounting.idle_watts_per_cpu and busy_watts_per_cpu to your nodes' figures.",
            100 * modelled, error_of_the_model));
    }
    if (const double full = found.jobs.joules_while_full / found.jobs.joules; full >= 0.2) {
        notes.push_back(fmt::format(
            "The cluster was full for {:.0f}% of its work. Waiting jobs then take what is freed, so it does more work "
            "and does not draw less.",
            100 * full));
    }
    return notes;
}

}  // namespace

SavingsPlan plan_savings(const JobSource& source, const PlanInputs& inputs) {
    const PlanFindings found = examine_records(source, inputs);
    SavingsPlan plan{levers_of(found, inputs), notes_on(found)};
    std::stable_sort(plan.levers.begin(), plan.levers.end(), [](const Lever& a, const Lever& b) {
        return std::pair{a.kwh, a.high_kwh} > std::pair{b.kwh, b.high_kwh};
    });
    if (inputs.on_progress) inputs.on_progress(1);
    return plan;
}

}  // namespace sjoule
