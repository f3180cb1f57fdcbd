#pragma once

#include "link/server/carbon_counters.hpp"
#include "link/server/energy_counters.hpp"
#include "output/text/prometheus.hpp"
#include "settings/settings.hpp"
#include "store/database/store.hpp"

// The metrics of the whole cluster. A graph of a month then reads a few series, and not three for each node.
namespace sjoule {

void add_cluster_metrics(Exposition& out, const std::vector<NodeLedger>& lately, const EnergyCounters::Totals& counted);

void add_carbon_metrics(Exposition& out, const StoreReader& store, CarbonCounters& counters, const Settings& settings,
                        WallTime now);

}  // namespace sjoule
