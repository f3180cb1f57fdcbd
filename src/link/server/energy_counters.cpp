#include "link/server/energy_counters.hpp"

namespace sjoule {

void EnergyCounters::add(const Batch& batch) {
    const std::scoped_lock lock{mutex_};
    ++totals_.batches;
    for (const auto& [from, to, balance] : batch.ledger) {
        if (balance.meter == Microjoules{}) continue;
        NodeJoules& node = totals_.by_node[{batch.node, balance.quality()}];
        node.jobs += to_joules(balance.jobs);
        node.idle += to_joules(balance.idle);
        node.system += to_joules(balance.system);
    }
    for (const auto& [usage, series, quarters] : batch.jobs) {
        const double so_far = to_joules(usage.energy.total().value_or(Microjoules{}));
        double fresh = 0;
        for (const auto& [start, energy] : quarters) fresh += to_joules(energy);
        // A batch does not say how its own energy is known, so it is divided as the job's is so far.
        for (std::size_t i = 0; so_far > 0 && i < quality_names.size(); ++i) {
            if (const auto part = usage.energy.by_quality.at(i))
                totals_.by_account[{usage.identity.account, static_cast<Quality>(i)}] +=
                    fresh * to_joules(*part) / so_far;
        }
    }
}

EnergyCounters::Totals EnergyCounters::totals() const {
    const std::scoped_lock lock{mutex_};
    return totals_;
}

}  // namespace sjoule
