#include "api/server/cluster_metrics.hpp"

#include "settings/carbon_keys.hpp"

namespace sjoule {
namespace {

// A use, and the quality of what is counted under it.
using ByUseAndQuality = std::map<std::pair<std::string_view, Quality>, double>;

void add_by_use(Exposition& out, std::string_view name, std::string_view help, const ByUseAndQuality& sums,
                int decimals) {
    for (const auto& [key, sum] : sums)
        out.add(name, help, {{"use", key.first}, {"quality", name_of(key.second)}}, rounded(sum, decimals));
}

const char* reporting_state_of(const NodeLedger& ledger) {
    if (ledger.is_off()) return "powered_down";
    return ledger.is_silent() ? "silent" : "reporting";
}

}  // namespace

void add_cluster_metrics(Exposition& out, const std::vector<NodeLedger>& lately,
                         const EnergyCounters::Totals& counted) {
    std::map<std::string_view, double> nodes{{"reporting", 0}, {"silent", 0}, {"powered_down", 0}};
    double without_power = 0;
    ByUseAndQuality watts;
    for (const NodeLedger& ledger : lately) {
        nodes[reporting_state_of(ledger)] += 1;
        if (ledger.is_off()) continue;
        const NodeBalance& balance = ledger.balance;
        if (!ledger.watts(balance.meter)) without_power += 1;
        for (const auto& [use, energy] :
             {std::pair{"jobs", balance.jobs}, {"idle", balance.idle}, {"system", balance.system}}) {
            if (const Real mean = ledger.watts(energy)) watts[{use, balance.quality()}] += *mean;
        }
    }
    for (const auto& [state, count] : nodes)
        out.add("cluster_nodes", "Nodes, by whether they send readings.", {{"state", state}}, count);
    out.add("cluster_nodes_without_power", "Nodes that are on, and whose power is unknown and left out.", {},
            without_power);
    add_by_use(out, "cluster_power_watts", "The sum of node_power_watts.", watts, 1);

    ByUseAndQuality joules;
    for (const auto& [key, node] : counted.by_node) {
        joules[{"jobs", key.second}] += node.jobs;
        joules[{"idle", key.second}] += node.idle;
        joules[{"system", key.second}] += node.system;
    }
    add_by_use(out, "cluster_energy_joules_total", "The sum of node_energy_joules_total.", joules, 0);
}

void add_carbon_metrics(Exposition& out, const StoreReader& store, CarbonCounters& counters, const Settings& settings,
                        WallTime now) {
    out.add("site_pue_ratio", "The facility's energy over that of the nodes, as carbon.pue gives it.", {},
            settings.site.pue);
    if (settings.carbon.provider.empty()) return;
    const auto intensities = [&](WallTime since, WallTime until) {
        return IntensitySeries{store.intensities(source_key(settings.carbon), since, until)};
    };
    const auto present = intensities(now, now + 1s).over(now, now);
    const bool is_known = present.known_share > 0;
    out.add("grid_intensity_known", "Whether the hub's source has an intensity for the present.", {}, is_known ? 1 : 0);
    out.add("grid_intensity_grams_per_kwh", "The grid's present carbon intensity, in CO2e.",
            {{"basis", present.has_forecast ? "forecast" : "actual"}},
            is_known ? Real{rounded(present.mean, 3)} : Real{});

    const CarbonCounters::Totals totals = counters.read(intensities, settings.site, now);
    for (const auto& [use, grams] : totals.by_use) {
        out.add("cluster_carbon_grams_total", "CO2e of all nodes since the hub started, with the PUE.", {{"use", use}},
                rounded(grams, 6));
    }
    for (const auto& [account, grams] : totals.by_account) {
        out.add("account_carbon_grams_total", "CO2e of the account's jobs since the hub started, with the PUE.",
                {{"account", account}}, rounded(grams, 6));
    }
}

}  // namespace sjoule
