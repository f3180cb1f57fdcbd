#include "saving/worker/slowing_cluster.hpp"

#include "core/model/ranges.hpp"

namespace sjoule::test {

SlowingCluster::SlowingCluster() {
    settings.save.enabled = true;
    settings.hub.store = root / "hub.db";
    writer.emplace(Store::open_to_write(settings.hub.store, "test").value());
    for (const std::string name : {"n1", "n2"})
        nodes.push_back({name, NodeControls{{root.path(), build_path("simulated/libnvidia-ml.so.1"), root / name}}});
}

void SlowingCluster::start_agent(Node& node) {
    ASSERT_EQ(failure_of(node.controls.restore_all()), "");
    const auto relay = [this, &node](const LevelOrder& order) {
        for (Node& other : nodes) {
            if (&other != &node && other.agent && hub && !hub_is_frozen) other.agent->take_order(order, clock.mono());
        }
    };
    node.agent.emplace(
        settings, NodeSlowing::Links{[&node](NodeSlowing::ControlWork work) { node.calls.push_back(std::move(work)); },
                                     [&node](const SlowingOffers& offers) { node.offers = offers.jobs; }, relay});
    node.agent->note_hub(hub.has_value());
}

void SlowingCluster::kill_agent(Node& node) {
    node.agent.reset();
    node.calls.clear();
    node.offers.clear();
}

void SlowingCluster::start_hub() {
    const auto offers = [this] {
        OffersByJob all;
        for (const Node& node : nodes) {
            for (const SlowingOffer& offer : node.offers) all[offer.raw_id][node.name] = offer;
        }
        return all;
    };
    const auto send = [this](PermitsByNode permits) {
        for (Node& node : nodes) {
            if (node.agent) node.agent->take_permits(permits[node.name], clock.mono());
        }
    };
    hub.emplace(settings, *writer, clock, PermitWorker::Nodes{offers, send});
    hub_is_frozen = false;
    for (Node& node : nodes) {
        node.offers.clear();
        if (node.agent) node.agent->note_hub(true);
    }
}

void SlowingCluster::kill_hub() {
    hub.reset();
    for (Node& node : nodes) {
        if (node.agent) node.agent->note_hub(false);
    }
    settle(true);
}

SlurmJob& SlowingCluster::start_job(ControlKind control, std::size_t node_count) {
    control_ = control;
    settings.save.controls = {control};
    if (!hub) start_hub();
    std::erase_if(slurm.jobs(), [](const FakeSlurm::Job& each) { return is_final(each.record.state); });
    slurm.submit(++job, alice, 4h);
    SlurmJob& record = slurm.job(job);
    record.identity.hostlist = node_count == 1 ? "n1" : "n[1-2]";
    job_start_ = clock.mono();
    elapsed_seconds = work_seconds = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        Node& node = nodes[i];
        start_agent(node);
        node.has_job = i < node_count;
        node.usage = {};
        node.usage.identity = record.identity;
        node.usage.first_seen = clock.true_time();
        node.request = {.basis_points = 1000, .has_run_a_step = true};
        node.energy = {clock.mono()};
        node.devices = is_for_gpus(control) ? HeldDevices{{nvidia_gpu(static_cast<int>(i))}, {}} : HeldDevices{{}, {i}};
    }
    return record;
}

void SlowingCluster::end_job() {
    slurm.job(job).state = JobState::completed;
    for (Node& node : nodes) node.has_job = false;
    settle(true);
    for (Node& node : nodes) {
        if (!node.agent) {
            EXPECT_EQ(failure_of(node.controls.restore(job)), "");
        }
    }
}

// A power limit slows the clock by its square root.
double SlowingCluster::clock_of(std::size_t node) const {
    const int index = static_cast<int>(node);
    const auto share = [&](const std::string& file, double full) {
        return value(file) == "default" ? 1 : std::stod(value(file)) / full;
    };
    switch (control_) {
        case ControlKind::gpu_clock:
            return share(gpu_clock(index), 1410);
        case ControlKind::gpu_power_limit:
            return std::sqrt(share(gpu_limit(index), 400e3));
        case ControlKind::cpu_clock:
            return share(policy(index), 3500e3);
        default:
            return std::sqrt(share(zone(1 - index), 205e6));
    }
}

void SlowingCluster::attend(Node& node) {
    std::vector<SlowableJob> running;
    if (node.has_job) {
        running.push_back({&node.usage,
                           &node.level,
                           node.request,
                           job_start_,
                           node.energy,
                           is_suspended,
                           node.must_not_open_gpus,
                           node.devices,
                           {}});
    }
    node.agent->attend(running, clock.mono());
}

void SlowingCluster::settle(bool with_calls) {
    // Twice, since an order may go to a node that has had its turn.
    for (int round = 0; round < 2; ++round) {
        for (Node& node : nodes) {
            if (!node.agent) continue;
            for (attend(node); with_calls && !node.calls.empty(); attend(node)) {
                const auto done = node.calls.front()(node.controls);
                node.calls.pop_front();
                done(clock.mono());
            }
        }
    }
}

void SlowingCluster::step(bool with_calls) {
    clock.elapsed += tick;
    double slowest = 1;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        if (!nodes[i].has_job) continue;
        const double speed = clock_of(i);
        slowest = std::min(slowest, speed);
        EnergySoFar& energy = nodes[i].energy;
        energy.until = clock.mono();
        if (!meters_work) continue;
        energy.joules += (150 + 300 * speed * speed * speed) * to_seconds(tick);
        energy.covered += tick;
    }
    if (nodes[0].has_job && !is_suspended) {
        elapsed_seconds += to_seconds(tick);
        work_seconds += to_seconds(tick) / (1 - clock_share + clock_share / slowest);
        const double units = work_seconds + std::normal_distribution{0.0, 0.05}(noise_);
        if (sends_marks && nodes[0].agent) nodes[0].agent->take_mark(job, {"", "", "", units}, clock.mono());
    }
    settle(with_calls);
    if (!hub || hub_is_frozen || clock.elapsed % settings.slurm.refresh != 0s) return;
    const std::vector<SlurmJob> queue = slurm.queue({}).value();
    hub->serve(to_vector(queue, [](const SlurmJob& each) { return &each; }), slurm);
    settle(with_calls);
}

void SlowingCluster::run_for(std::chrono::seconds span) {
    for (const auto end = clock.elapsed + span; clock.elapsed < end;) step();
}

bool SlowingCluster::run_until_lowered() {
    for (const auto end = clock.elapsed + 1h; !is_lowered() && clock.elapsed < end;) step();
    return is_lowered();
}

bool SlowingCluster::has_any_journal() const {
    return std::ranges::any_of(nodes, [&](const Node& node) { return exists(journal_path(root / node.name, job)); });
}

std::string SlowingCluster::obstacle(std::size_t node) const {
    return saving(node).obstacle ? saving(node).obstacle->code.value() : "";
}

}  // namespace sjoule::test
