#include "simulated_node.hpp"

#include <algorithm>
#include <numeric>

namespace sjoule::bench {
namespace {

constexpr double cores_per_socket = 32;
constexpr double package_idle_watts = 70;
constexpr double dram_idle_watts = 15;
constexpr double gpu_idle_watts = 55;
constexpr double rest_idle_watts = 130;
// Fans and the supplies' losses, on every watt of work.
constexpr double overhead = 0.15;
constexpr double system_busy_cores = 0.1;
constexpr Duration empty_at_first = 3min;

// The node's meter, two packages, their DRAM, the model that stands in for those four, and then the GPUs.
constexpr std::size_t first_package = 1;
constexpr std::size_t first_dram = 3;
constexpr std::size_t model = 5;
constexpr std::size_t first_gpu = 6;

std::size_t gpus_for(const Load& load) {
    return std::any_of(load.kinds.begin(), load.kinds.end(), [](const auto& kind) { return kind.gpu_share > 0; }) ? 4
                                                                                                                  : 0;
}

}  // namespace

SimulatedNode::SimulatedNode(Load load, unsigned seed)
    : load_{std::move(load)},
      gpus_{gpus_for(load_)},
      random_{seed},
      ledger_{describe_meters(), {{32, 32}, 1}, now_, load_.baselines_learned ? 60s : 1000h},
      counters_(first_gpu + gpus_) {
    read_meters();
}

// A meter that this node lacks is one that never gives a reading. The assumed baselines are sjoule's own for an EPYC.
std::vector<MeterInfo> SimulatedNode::describe_meters() const {
    std::vector<MeterInfo> meters(1);
    meters[0].part = Part::rest;
    const auto add = [&](Part part, std::optional<std::size_t> socket, double assumed_idle_watts) -> MeterInfo& {
        MeterInfo& info = meters.emplace_back();
        info.part = part;
        info.parent = 0;
        info.socket = socket;
        info.idle_watts = assumed_idle_watts;
        info.unproven = true;
        return info;
    };
    for (const std::size_t socket : {0U, 1U}) add(Part::cpu, socket, 1.2 * cores_per_socket);
    for (const std::size_t socket : {0U, 1U}) add(Part::dram, socket, 8);
    add(Part::cpu, {}, 2 * 1.2 * cores_per_socket).modelled = true;
    for (std::size_t gpu = 0; gpu < gpus_; ++gpu) add(Part::gpu, {}, gpu_idle_watts);
    return meters;
}

// The standard distributions differ between libraries.
double SimulatedNode::uniform() { return static_cast<double>(random_()) / 0x1p32; }

bool SimulatedNode::start_a_job() {
    Job job{next_id_, load_.kinds.at(random_() % load_.kinds.size()), {0, 0}, 0, nullptr, 0, {}};
    std::vector free_cores{cores_per_socket, cores_per_socket};
    std::vector<double> free_gpus(gpus_, 1);
    for (const Job& other : jobs_) {
        for (const std::size_t socket : {0U, 1U}) free_cores[socket] -= other.cores[socket];
        if (gpus_ > 0) free_gpus[other.gpu] -= other.kind.gpu_share;
    }
    const double cores = 4U << random_() % 3;
    if (2 * cores_per_socket - free_cores[0] - free_cores[1] + cores > load_.most_cores) return false;
    const auto gpu =
        std::find_if(free_gpus.begin(), free_gpus.end(), [&](double free) { return free >= job.kind.gpu_share; });
    if (job.kind.gpu_share > 0 && gpu == free_gpus.end()) return false;
    job.cores[0] = std::min(cores, free_cores[0]);
    job.cores[1] = cores - job.cores[0];

    job.account = &ledger_.open(next_id_++, now_);
    job.account->lifetime.end = now_ + std::lround(load_.mean_seconds * (0.2 + 1.6 * uniform())) * 1s;
    job.account->holding.cores_by_socket = job.cores;
    if (job.kind.gpu_share > 0) {
        job.gpu = static_cast<std::size_t>(gpu - free_gpus.begin());
        job.account->holding.gpus[first_gpu + job.gpu] = job.kind.gpu_share;
    }
    StepAccount& step = job.account->steps["0"];
    step.lifetime = job.account->lifetime;
    step.cpu_microseconds.add(now_, 0);
    jobs_.push_back(job);
    return true;
}

void SimulatedNode::draw_for_a_second() {
    std::vector<double> watts(counters_.size(), gpu_idle_watts);
    watts[0] = watts[model] = 0;
    double work = system_busy_cores * 4;
    double busy = system_busy_cores;
    for (const std::size_t socket : {0U, 1U}) {
        watts[first_package + socket] = package_idle_watts + work / 2;
        watts[first_dram + socket] = dram_idle_watts;
    }
    for (Job& job : jobs_) {
        const JobKind& kind = job.kind;
        // Like jobs differ a little from second to second.
        const double mood = 0.9 + 0.2 * uniform();
        double own_work = kind.gpu_work_watts * mood;
        if (kind.gpu_share > 0) watts[first_gpu + job.gpu] += own_work;
        for (const std::size_t socket : {0U, 1U}) {
            const double working = job.cores[socket] * kind.busy * mood;
            watts[first_package + socket] += working * kind.package_watts_per_busy_core;
            watts[first_dram + socket] += working * kind.dram_watts_per_busy_core;
            own_work += working * (kind.package_watts_per_busy_core + kind.dram_watts_per_busy_core);
        }
        work += own_work;
        busy += job.all_cores() * kind.busy;
        job.cpu_seconds_unread += job.all_cores() * kind.busy;
        job.bill.truth +=
            (package_idle_watts + dram_idle_watts + rest_idle_watts / 2) * job.all_cores() / cores_per_socket +
            gpu_idle_watts * kind.gpu_share + own_work * (1 + overhead);
    }
    const double node_watts = std::accumulate(watts.begin(), watts.end(), rest_idle_watts + overhead * work);
    recent_node_watts_.push_back(node_watts);
    if (std::ssize(recent_node_watts_) > load_.node_meter_lag_seconds) recent_node_watts_.pop_front();
    watts[model] = 2 * 1.2 * cores_per_socket + 2.8 * busy;
    for (std::size_t meter = 1; meter < watts.size(); ++meter) counters_[meter] += watts[meter];
    cpu_seconds_unread_ += busy;

    // The other methods get the true node power, and give each GPU to its holders as the best of them do.
    const double without_gpus = node_watts - std::accumulate(watts.begin() + first_gpu, watts.end(), 0.0);
    for (Job& job : jobs_) {
        const double gpu = job.kind.gpu_share > 0 ? watts[first_gpu + job.gpu] * job.kind.gpu_share : 0;
        job.bill.whole_node += node_watts;
        job.bill.by_cores += gpu + without_gpus * job.all_cores() / (2 * cores_per_socket);
        job.bill.by_cpu_time += gpu + without_gpus * job.all_cores() * job.kind.busy / busy;
    }
}

void SimulatedNode::read_meters() {
    for (std::size_t meter = 1; meter < counters_.size(); ++meter) {
        if (meter < first_gpu && (meter == model) == load_.has_rapl) continue;
        ledger_.meters().record(meter, {now_, energy_at(counters_[meter], 1s), {}, {}});
    }
    if (!recent_node_watts_.empty()) ledger_.meters().record(0, {now_, {}, std::round(recent_node_watts_.front()), {}});
    ledger_.node_cpu_microseconds().add(now_, std::llround(std::exchange(cpu_seconds_unread_, 0) * 1e6));
    for (Job& job : jobs_) {
        // The driver's figure does not follow the job's power from second to second.
        if (load_.has_gpu_activity && job.kind.gpu_share > 0)
            job.account->holding.gpu_activity[first_gpu + job.gpu] = job.kind.gpu_share * job.kind.sm_activity;
        job.account->steps["0"].cpu_microseconds.add(now_,
                                                     std::llround(std::exchange(job.cpu_seconds_unread, 0) * 1e6));
    }
    ledger_.settle(now_);
}

std::vector<Bill> SimulatedNode::run(Duration length) {
    std::vector<Bill> bills;
    while (now_.time_since_epoch() < length) {
        draw_for_a_second();
        now_ += 1s;
        const Duration age = now_.time_since_epoch();
        if (age % 2s == 0s) ledger_.meters().record(0, {now_, {}, std::round(recent_node_watts_.front()), {}});
        const auto ends = [&](const Job& job) { return job.account->lifetime.end == now_; };
        const bool starts = age >= empty_at_first && uniform() < 20.0 / load_.mean_seconds && start_a_job();
        if (starts || age % 10s == 0s || std::any_of(jobs_.begin(), jobs_.end(), ends)) read_meters();
        jobs_.remove_if([&](Job& job) {
            if (!ends(job)) return false;
            job.bill.ledger = static_cast<double>(job.account->energy.total().value().value) / 1e6;
            bills.push_back(job.bill);
            ledger_.close(job.id);
            return true;
        });
    }
    return bills;
}

}  // namespace sjoule::bench
