#include "health/seeded_cluster.hpp"

#include <numbers>

namespace sjoule::test {
namespace {

constexpr int seeded_cores = 64;
constexpr std::array<const char*, 4> seeded_meters{"node", "package-0", "GPU-0", "GPU-1"};

std::vector<MeterInfo> describe_seeded_meters() {
    std::vector<MeterInfo> meters(seeded_meters.size());
    for (std::size_t i = 0; i < meters.size(); ++i) {
        meters[i].name = seeded_meters.at(i);
        meters[i].kind = meters[i].name.substr(0, 3);
        meters[i].part = std::array{Part::rest, Part::cpu, Part::gpu, Part::gpu}.at(i);
        meters[i].idle_watts = std::array{0, 80, 55, 55}.at(i);
        if (i > 0) meters[i].parent = 0;
    }
    return meters;
}

}  // namespace

// The standard's distributions differ between libraries. Twelve uniform numbers add up to a nearly normal one.
double SeededCluster::around(double mean, double deviation) {
    double sum = -6;
    for (int i = 0; i < 12; ++i) sum += uniform(0, 1);
    return mean + deviation * sum;
}

WallTime SeededCluster::wall() const { return from_unix_seconds(1'800'000'000) + elapsed_; }

PlantedFault SeededCluster::fault_of(const Node& node) const {
    return &node == nodes_.data() && elapsed_ >= 24h ? fault_ : PlantedFault{};
}

SeededCluster::SeededCluster(unsigned seed, PlantedFault fault) : random_{seed}, fault_{fault}, hub_{{}, wall()} {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
        Node& node = nodes_[i];
        node.name = "n" + std::to_string(i);
        node.rest_watts = around(160, 12);
        for (Device& device : node.devices) {
            const double usual = &device == node.devices.data() ? 90 : 55;
            device = {around(usual, 0.07 * usual), uniform(-7, 7), around(1, 0.02)};
        }
        boot(node);
    }
}

// The hub gives it its baselines back.
void SeededCluster::boot(Node& node) {
    const auto kept = node.ledger ? node.ledger->baselines() : std::vector<Baseline>{};
    node.ledger = std::make_unique<Ledger>(describe_seeded_meters(), Topology{{seeded_cores}, 1}, mono());
    for (const Baseline& baseline : kept) node.ledger->offer(baseline);
    for (std::size_t i = 0; i < node.counters.size(); ++i)
        node.ledger->meters().record(i, {mono(), node.counters.at(i), {}, {}});
    node.ledger->node_cpu_microseconds().add(mono(), 0);
    for (const std::size_t gpu : {2U, 3U}) node.ledger->meters().release(gpu, mono());
    node.script_minutes = static_cast<int>(uniform(2, 15));
    node.fan_watts = 200;
    ++events["boots"];
}

void SeededCluster::start_job() {
    auto wanted = static_cast<int>(uniform(1, 5));
    const auto minutes = static_cast<int>(3 * std::exp(uniform(0, 5.5)));
    const std::size_t gpus = once_in(4) ? 1 : 2;
    const double intensity = uniform(0.4, 1);
    Role role = once_in(3) ? std::array{Role::light, Role::heavy}.at(once_in(2) ? 1 : 0) : Role::even;
    ++last_job_;
    // Slurm takes the first free nodes, so the odd rank of an uneven job is often on the same one.
    for (Node& node : nodes_) {
        if (node.job != 0 || node.off_minutes > 0 || node.script_minutes > 0 || wanted-- <= 0) continue;
        ++events[role == Role::light || role == Role::heavy ? "uneven jobs" : "other parts of jobs"];
        node.job = last_job_;
        node.job_minutes = minutes;
        node.job_gpus = gpus;
        node.intensity = intensity;
        node.role = role;
        role = role == Role::heavy || role == Role::waiting ? Role::waiting : Role::even;
        JobAccount& account = node.ledger->open(node.job, mono());
        account.holding.cores_by_socket = {seeded_cores / 2.0 * static_cast<double>(gpus)};
        for (std::size_t gpu = 0; gpu < gpus; ++gpu) account.holding.gpus[2 + gpu] = 1;
        account.steps["0"].lifetime.start = mono();
        node.job_cpu_time = &account.steps["0"].cpu_microseconds;
        node.job_cpu_time->add(mono(), 0);
        for (const std::size_t gpu : {2U, 3U}) node.ledger->meters().reclaim(gpu, mono());
    }
}

void SeededCluster::change_habits(Node& node) {
    node.script_minutes = std::max(node.script_minutes - 1, 0);
    node.burst_minutes = std::max(node.burst_minutes - 1, 0);
    if (node.job != 0 && --node.job_minutes == 0) {
        node.ledger->close(std::exchange(node.job, 0));
        for (const std::size_t gpu : {2U, 3U}) node.ledger->meters().release(gpu, mono());
        node.sampled_minutes = 0;
        if (once_in(3)) node.script_minutes = static_cast<int>(uniform(1, 15));
        events["epilogs"] += node.script_minutes > 0 ? 1 : 0;
    }
    if (node.burst_minutes == 0 && once_in(60)) {
        node.burst_minutes = static_cast<int>(uniform(1, 10));
        node.burst_cores = uniform(0.3, 20);
        ++events["bursts"];
    }
    if (node.job == 0 && once_in(3 * 24 * 60)) node.off_minutes = static_cast<int>(uniform(5, 600));
}

void SeededCluster::run_device(Node& node, std::size_t index, double outside_cores) {
    Device& device = node.devices.at(index);
    const PlantedFault fault = fault_of(node);
    const bool is_cpu = index == 0;
    const bool is_held = node.job != 0 && index <= node.job_gpus;
    const double slowness = std::array{fault.cpu_slowness, fault.gpu_slowness, 0.0}.at(index);
    double clock = device.clock_factor * (1 - slowness) * uniform(0.97, 1.03);
    double work = 0;
    device.busy = 0;
    if (is_held) {
        // A light rank has less to do, and drops its clock. A heavy one is at its power limit, and the others spin.
        const Role role = node.role == Role::heavy && index == 2 ? Role::waiting : node.role;
        const auto by_role = [&](std::array<double, 4> values) { return values.at(index_of(role)); };
        device.busy = by_role({node.intensity, node.intensity / 3, 1, 1}) * uniform(0.95, 1);
        work = by_role({node.intensity, node.intensity / 3, 1, 0.4}) * std::pow(1 - slowness, 2);
        clock *= by_role({1, 0.6, 0.75, 1});
    } else if (!is_cpu) {
        const double stray = index == 2 ? fault.stray_gpu_share : 0;
        work = device.busy = node.script_minutes > 0 ? 0.9 : stray;
    }
    device.watts = (device.idle_watts + 300 * work + (is_cpu ? 6 * outside_cores : 0)) * uniform(0.96, 1.04);
    const double heat = std::array{fault.cpu_celsius, fault.gpu_celsius, 0.0}.at(index);
    device.celsius += 0.6 * (25 + 0.12 * device.watts + device.celsius_offset + heat - device.celsius);
    if (node.sampled_minutes == 0) device.sum = {};
    device.sum.busy += device.busy / 5;
    device.sum.watts += device.watts / 5;
    add_known(device.sum.celsius, std::optional{device.celsius / 5});
    add_known(device.sum.megahertz, std::optional{1400 * clock / 5});
}

// As the agent does on a node with no job.
void SeededCluster::look_at_gpus(Node& node) {
    const bool is_in_use = node.job == 0 && node.devices[1].busy + node.devices[2].busy > 0;
    node.cuda_minutes = is_in_use ? node.cuda_minutes + 1 : 0;
    if (node.cuda_minutes > 1 && node.cuda_minutes % 5 != 0) return;
    UnmeteredUse use{false, is_in_use, {}};
    for (std::size_t gpu = 1; gpu <= 2 && node.cuda_minutes >= 5; ++gpu)
        use.glances[seeded_meters.at(gpu + 1)] = {node.devices.at(gpu).watts, node.devices.at(gpu).busy};
    node.ledger->idle_watch().set_unmetered_use(use);
}

void SeededCluster::run_node(Node& node) {
    const PlantedFault fault = fault_of(node);
    const double outside_cores = uniform(0.02, 0.2) + fault.stray_cores + (node.script_minutes > 0 ? 24 : 0) +
                                 (node.burst_minutes > 0 ? node.burst_cores : 0);
    double parts = 0;
    for (std::size_t i = 0; i < node.devices.size(); ++i) {
        run_device(node, i, outside_cores);
        parts += node.devices.at(i).watts;
    }
    node.fan_watts += 0.3 * (0.2 * (parts - 200) - node.fan_watts);
    const double room = 1 + 0.08 * std::sin(2 * std::numbers::pi * to_seconds(elapsed_) / 86'400);
    const double watts = parts + node.fan_watts + node.rest_watts * room + fault.idle_watts;
    // The BMC is half a minute late, and reads in steps of 4 W.
    const double bmc = 4 * std::round((watts + std::exchange(node.late_watts, watts)) / 2 * uniform(0.98, 1.02) / 4);
    look_at_gpus(node);

    Ledger& ledger = *node.ledger;
    for (std::size_t i = 0; i < node.counters.size(); ++i) {
        node.counters.at(i) += energy_at(i == 0 ? bmc : node.devices.at(i - 1).watts, 1min);
        Reading reading{mono(), node.counters.at(i), {}, {}};
        if (i >= 2 && node.job != 0) reading.gpus[""].utilization = node.devices.at(i - 1).busy;
        ledger.meters().trust_next_span(i, 2min);
        ledger.meters().record(i, reading);
    }
    ledger.trust_cpu_time_across(2min);
    const double job_cores = node.devices[0].busy * seeded_cores / 2 * static_cast<double>(node.job_gpus);
    if (node.job != 0) node.job_cpu_time->add(mono(), std::llround(job_cores * 60e6));
    ledger.node_cpu_microseconds().add(mono(), std::llround(std::min(job_cores + outside_cores, 64.0) * 60e6));
    ledger.settle(mono());
    node.sampled_minutes += node.job != 0 ? 1 : 0;
}

void SeededCluster::report(Node& node) {
    const Ledger& ledger = *node.ledger;
    HealthReport sent{
        ledger.idle_watch().findings(ledger.meters(), wall()), ledger.idle_watch().idle_readings(ledger.meters()), {}};
    for (std::size_t i = node.job_gpus == 2 ? 0 : 1; node.sampled_minutes == 5 && i <= node.job_gpus; ++i) {
        PeerSample& sample = sent.samples.emplace_back(node.devices.at(i).sum);
        sample.job = node.job;
        sample.period = wall() - 5min;
        sample.gpu = i == 0 ? "" : seeded_meters.at(i + 1);
        sample.kind = i == 0 ? "CPU" : "GPU";
    }
    node.sampled_minutes = 0;
    for (const LikeIdle& like : hub_.take(node.name, sent, wall()).like) node.ledger->compare_with(like);
}

NodeFindings SeededCluster::run(Duration length) {
    while (elapsed_ < length) {
        // Every seventh day is nearly empty.
        if (once_in(elapsed_ / 24h % 7 == 6 ? 600 : 45)) start_job();
        elapsed_ += 1min;
        const bool ends_period = elapsed_ % 5min == 0min;
        for (Node& node : nodes_) {
            if (node.off_minutes > 0) {
                if (--node.off_minutes == 0) boot(node);
                continue;
            }
            run_node(node);
            if (ends_period) report(node);
            change_habits(node);
        }
        if (!ends_period) continue;
        if (auto findings = hub_.findings({}, wall()); !findings.empty()) return findings;
    }
    return {};
}

}  // namespace sjoule::test
