#include "ledger/split.hpp"

#include <algorithm>
#include <numeric>

namespace sjoule {
namespace {

// One weight for each claim, then one for idle and one for system.
using Weights = std::vector<double>;

double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

class Splitter {
public:
    Splitter(const std::vector<MeterInfo>& meters, const Topology& topology, const Interval& interval)
        : meters_{meters},
          topology_{topology},
          interval_{interval},
          idle_{interval.claims.size()},
          system_{idle_ + 1},
          above_baseline_(system_ + 1) {
        split_.charges.assign(interval.claims.size(), std::vector<Charge>(meters.size()));
    }

    Split run() && {
        for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
            if (meters_[meter].part == Part::gpu) {
                split_gpu(meter);
            } else if (meters_[meter].part != Part::rest) {
                split_by_cpu_time(meter);
            }
        }
        for (std::size_t meter = 0; meter < meters_.size(); ++meter) {
            if (meters_[meter].part == Part::rest) split_rest(meter);
        }
        return std::move(split_);
    }

private:
    using Socket = std::optional<std::size_t>;

    [[nodiscard]] double node_cores(Socket socket) const {
        return socket ? topology_.cores_by_socket.at(*socket) : topology_.cores();
    }

    [[nodiscard]] double cores_of(const Claim& claim, Socket socket) const {
        if (!claim.holding->reserved) {
            const double busy = to_seconds(claim.cpu_time) / to_seconds(interval_.length);
            return std::clamp(busy, 1.0, node_cores({})) * node_cores(socket) / node_cores({});
        }
        const auto& cores = claim.holding->cores_by_socket;
        if (!socket) return sum(cores);
        return *socket < cores.size() ? cores[*socket] : 0;
    }

    // Oversubscribed cores leave idle nothing, and apportion() scales them down.
    [[nodiscard]] Weights by_cores(Socket socket) const {
        Weights weights(system_ + 1);
        for (std::size_t i = 0; i < idle_; ++i) weights[i] = cores_of(interval_.claims[i], socket);
        weights[idle_] = std::max(0.0, node_cores(socket) - sum(weights));
        return weights;
    }

    // The kernel does not say on which socket a cgroup ran, so its time follows its cores.
    [[nodiscard]] Weights by_cpu_time(Socket socket) const {
        Weights weights(system_ + 1);
        Duration outside_jobs = interval_.node_cpu_time;
        for (std::size_t i = 0; i < idle_; ++i) {
            const Claim& claim = interval_.claims[i];
            const double cores = cores_of(claim, {});
            if (cores == 0) continue;
            weights[i] = to_seconds(claim.cpu_time) * cores_of(claim, socket) / cores;
            outside_jobs -= claim.cpu_time;
        }
        weights[system_] = std::max(0.0, to_seconds(outside_jobs)) * node_cores(socket) / node_cores({});
        return weights;
    }

    // The claim that holds every core, if it is the only one that holds any.
    [[nodiscard]] std::optional<std::size_t> sole_tenant() const {
        const Weights cores = by_cores({});
        for (std::size_t i = 0; i < idle_; ++i) {
            if (interval_.claims[i].holding->reserved && cores[i] == sum(cores)) return i;
        }
        return std::nullopt;
    }

    void split_gpu(std::size_t meter) {
        Weights shares(system_ + 1);
        for (std::size_t i = 0; i < idle_; ++i) {
            const auto& gpus = interval_.claims[i].holding->gpus;
            if (const auto held = gpus.find(meter); held != gpus.end()) shares[i] = held->second;
        }
        shares[idle_] = std::max(0.0, 1 - sum(shares));
        post(meter, shares, shares);
    }

    void split_by_cpu_time(std::size_t meter) {
        const Weights cores = by_cores(meters_[meter].socket);
        const Weights time = by_cpu_time(meters_[meter].socket);
        post(meter, cores, sole_tenant() || sum(time) == 0 ? cores : time);
    }

    void split_rest(std::size_t meter) {
        const Weights cores = by_cores({});
        Weights work = above_baseline_;
        // With no other meter to follow, CPU time is the only sign of who works.
        if (meters_.size() == 1 && !sole_tenant()) work = by_cpu_time({});
        post(meter, cores, sum(work) == 0 ? cores : work);
    }

    void post(std::size_t meter, const Weights& holders, const Weights& users) {
        const MeterInfo& info = meters_[meter];
        const PartEnergy& part = interval_.parts[meter];
        const Microjoules baseline = std::min(part.energy, energy_at(info.idle_watts, part.known));
        const auto held = apportion(baseline, holders);
        const auto used = apportion(part.energy - baseline, users);
        const double all_holders = sum(holders);
        const double all_users = sum(users);
        for (std::size_t i = 0; i < idle_; ++i) {
            Charge& charge = split_.charges[i][meter];
            charge = {holders[i] > 0 || users[i] > 0, Quality::apportioned, held[i], used[i]};
            const bool can_own = info.part == Part::gpu || interval_.claims[i].holding->reserved;
            if (can_own && holders[i] == all_holders && users[i] == all_users) charge.quality = Quality::measured;
            if (info.modelled) charge.quality = Quality::estimated;
        }
        split_.idle += held[idle_] + used[idle_];
        split_.system += held[system_] + used[system_];
        for (std::size_t i = 0; i < used.size(); ++i) above_baseline_[i] += static_cast<double>(used[i].value);
    }

    const std::vector<MeterInfo>& meters_;
    const Topology& topology_;
    const Interval& interval_;
    std::size_t idle_;
    std::size_t system_;
    Weights above_baseline_;
    Split split_;
};

}  // namespace

std::vector<Microjoules> apportion(Microjoules total, const std::vector<double>& weights) {
    std::vector<Microjoules> shares(weights.size());
    const double all = sum(weights);
    if (all <= 0) return shares;
    double so_far = 0;
    Microjoules given;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        so_far += weights[i];
        const Microjoules due{std::llround(static_cast<double>(total.value) * (so_far / all))};
        shares[i] = due - given;
        given = due;
    }
    return shares;
}

Split split_interval(const std::vector<MeterInfo>& meters, const Topology& topology, const Interval& interval) {
    return Splitter{meters, topology, interval}.run();
}

}  // namespace sjoule
