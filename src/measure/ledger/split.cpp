#include "measure/ledger/split.hpp"

#include <algorithm>
#include <numeric>

namespace sjoule {
namespace {

// One weight for each claim, then one for idle and one for system.
using Weights = std::vector<double>;

double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

void add_to(Weights& total, const std::vector<Microjoules>& amounts) {
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += static_cast<double>(amounts[i].value);
}

void add_to(Weights& total, const Weights& more) {
    std::transform(total.begin(), total.end(), more.begin(), total.begin(), std::plus<>{});
}

class Splitter {
public:
    Splitter(const MeterTree& tree, const Topology& topology, const Interval& interval)
        : tree_{tree},
          meters_{tree.meters()},
          topology_{topology},
          interval_{interval},
          idle_{interval.claims.size()},
          system_{idle_ + 1},
          insides_(meters_.size(), {Weights(system_ + 1), Weights(system_ + 1), Weights(system_ + 1), false}) {
        split_.charges.assign(interval.claims.size(), std::vector<Charge>(meters_.size()));
    }

    Split run() && {
        for (const std::size_t meter : tree_.inner_first()) {
            if (meters_[meter].part == Part::gpu) {
                split_gpu(meter);
            } else if (insides_[meter].has_cpu || (meters_[meter].part == Part::rest && meters_.size() > 1)) {
                split_by_inner_work(meter);
            } else {
                split_by_cpu_time(meter);
            }
        }
        return std::move(split_);
    }

private:
    using Socket = std::optional<std::size_t>;

    // What the parts within a meter say of who should pay for the rest of it.
    struct Inside {
        Weights work;         // Energy above their baselines.
        Weights unseen_work;  // Of that, the guess for those that have no readings of their own.
        Weights unseen_held;  // And their baselines.
        bool has_cpu = false;
    };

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
        for (std::size_t i = 0; i < idle_; ++i) {
            if (!interval_.claims[i].suspended) weights[i] = cores_of(interval_.claims[i], socket);
        }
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
    [[nodiscard]] std::optional<std::size_t> sole_job() const {
        const Weights cores = by_cores({});
        for (std::size_t i = 0; i < idle_; ++i) {
            if (interval_.claims[i].holding->reserved && cores[i] == sum(cores)) return i;
        }
        return std::nullopt;
    }

    void split_gpu(std::size_t meter) {
        Weights shares(system_ + 1);
        bool all_reserved = true;
        for (std::size_t i = 0; i < idle_; ++i) {
            const Holding& holding = *interval_.claims[i].holding;
            if (const auto held = holding.gpus.find(meter); held != holding.gpus.end()) shares[i] = held->second;
            all_reserved = all_reserved && holding.reserved;
        }
        const Weights active_jobs = shares;
        // Seven sevenths may fall short of one by a rounding.
        if (const double free = 1 - sum(shares); free > 1e-9) shares[idle_] = free;
        // A free slice does no work. But `sjoule run` cannot tell a free one from another's.
        post(meter, shares, all_reserved && sum(active_jobs) > 0 ? by_gpu_activity(meter, active_jobs) : shares);
    }

    // By size, unless the activity of every job on the GPU is known.
    [[nodiscard]] Weights by_gpu_activity(std::size_t meter, const Weights& sizes) const {
        // A GPU with a program on it draws more than its baseline even when all are idle, and that goes by size.
        constexpr double least_activity = 0.01;
        Weights weights(system_ + 1);
        for (std::size_t i = 0; i < idle_; ++i) {
            if (sizes[i] == 0) continue;
            const auto& activity = interval_.claims[i].holding->gpu_activity;
            const auto known = activity.find(meter);
            if (known == activity.end()) return sizes;
            weights[i] = known->second + least_activity * sizes[i];
        }
        return weights;
    }

    void split_by_cpu_time(std::size_t meter) {
        const Weights cores = by_cores(meters_[meter].socket);
        const Weights time = by_cpu_time(meters_[meter].socket);
        post(meter, cores, sole_job() || sum(time) == 0 ? cores : time);
    }

    void split_by_inner_work(std::size_t meter) {
        const Inside& inside = insides_[meter];
        const Weights cores = by_cores(meters_[meter].socket);
        Weights holders = inside.unseen_held;
        const Microjoules own = interval_.parts[meter].baseline - Microjoules{std::llround(sum(holders))};
        // A joule at the least, so that holders of cores have a stake in a part that drew nothing.
        add_to(holders, apportion(std::max(own, joules(1)), cores));
        post(meter, holders, users_of_remainder(meter, cores));
    }

    // First what lies unseen within it, and then an overhead on all work.
    [[nodiscard]] Weights users_of_remainder(std::size_t meter, const Weights& cores) const {
        const Inside& inside = insides_[meter];
        const Microjoules work{std::llround(sum(inside.work))};
        const Microjoules unseen{std::llround(sum(inside.unseen_work))};
        const Microjoules overhead = interval_.parts[meter].energy - interval_.parts[meter].baseline - unseen;
        Weights users = inside.unseen_work;
        Weights on_gpus(system_ + 1);
        for (std::size_t i = 0; i < idle_; ++i) on_gpus[i] = interval_.claims[i].holding->unmetered_gpus;
        // GPUs with no meter dwarf any overhead, and nothing tells the two apart.
        if (overhead.value > 0 && sum(on_gpus) > 0) {
            add_to(users, apportion(overhead, on_gpus));
            return users;
        }
        // Fans and supplies do not lose more than the work itself. The excess is a late meter's memory of
        // other work, which whoever is there now must not pay for.
        const bool all_seen = sum(inside.unseen_held) == 0 && unseen.value == 0;
        const Microjoules excess = all_seen && !sole_job() ? std::max(overhead - work, Microjoules{}) : Microjoules{};
        if (overhead > excess) add_to(users, apportion(overhead - excess, work.value > 0 ? inside.work : cores));
        users[system_] += static_cast<double>(excess.value);
        return users;
    }

    void pass_outwards(std::size_t meter, const Weights& holders, const Weights& users) {
        const MeterInfo& info = meters_[meter];
        if (!info.parent) return;
        const PartEnergy& part = interval_.parts[meter];
        const Inside& own = insides_[meter];
        Inside& outer = insides_[*info.parent];
        outer.has_cpu = outer.has_cpu || own.has_cpu || info.part == Part::cpu;
        add_to(outer.work, own.work);
        add_to(outer.work, apportion(part.energy - part.baseline + part.unseen - part.unseen_baseline, users));
        add_to(outer.unseen_work, apportion(part.unseen - part.unseen_baseline, users));
        add_to(outer.unseen_held, apportion(part.unseen_baseline, holders));
        if (part.known > Duration{}) return;
        add_to(outer.unseen_work, own.unseen_work);
        add_to(outer.unseen_held, own.unseen_held);
    }

    void post(std::size_t meter, const Weights& holders, const Weights& users) {
        const MeterInfo& info = meters_[meter];
        const PartEnergy& part = interval_.parts[meter];
        const auto held = apportion(part.baseline, holders);
        const auto used = apportion(part.energy - part.baseline, users);
        const double all_holders = sum(holders);
        const double all_users = sum(users);
        for (std::size_t i = 0; i < idle_; ++i) {
            Charge& charge = split_.charges[i][meter];
            charge = {holders[i] > 0 || users[i] > 0, Quality::apportioned, held[i], used[i]};
            const bool can_own = info.part == Part::gpu || interval_.claims[i].holding->reserved;
            if (can_own && holders[i] == all_holders && users[i] == all_users) charge.quality = Quality::measured;
            if (info.modelled || part.modelled) charge.quality = Quality::estimated;
        }
        split_.idle += held[idle_] + used[idle_];
        split_.system += held[system_] + used[system_];
        pass_outwards(meter, holders, users);
    }

    const MeterTree& tree_;
    const std::vector<MeterInfo>& meters_;
    const Topology& topology_;
    const Interval& interval_;
    std::size_t idle_;
    std::size_t system_;
    std::vector<Inside> insides_;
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

Split split_interval(const MeterTree& tree, const Topology& topology, const Interval& interval) {
    return Splitter{tree, topology, interval}.run();
}

}  // namespace sjoule
