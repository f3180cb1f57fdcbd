#pragma once

#include <atomic>

#include "measure/node/slurm_node.hpp"
#include "measure/sensors/fake_node.hpp"

namespace sjoule::test {

// Slurm's jobs on a node with three GPUs that draw 100, 200 and 300 W, read through the stand-in NVML on the test's
// clock.
class GpuNode : public FakeNode {
protected:
    class IdleStep final : public StepProbe {
    public:
        std::optional<Duration> cpu_time(const Reaped&) override { return Duration{}; }
        StepReading read(const Reaped&) override { return {MemoryLevel{gib, 0}, {}, 0, 0, 0}; }
    };

    GpuNode() {
        here.gpu_clock = [this] { return at(clock.load()); };
        here.list_gpu_pids = true;
        here.power.gpu_idle_watts = 50;
        root.put("gres.conf", "Name=gpu File=/dev/nvidia[0-2]");
        root.put("slurm.conf", "NodeName=n1 Gres=gpu:3");
        write_gpus();
        hardware = find_hardware(here, [] { return std::optional{Duration{}}; });
        std::erase_if(hardware.found.meters, [](const auto& meter) { return meter->info().part != Part::gpu; });
        start_agent(nullptr);
    }

    // A job's pids begin with its id.
    void start_agent(const SavedLedger* earlier) {
        node.reset();
        sampler.emplace(hardware, 10s, at(now), noon + std::chrono::duration_cast<std::chrono::seconds>(now),
                        std::function<void()>{}, earlier);
        node.emplace(
            *sampler, "n1", root / "gres.conf",
            StepAccess{[](const HookEvent&, int) { return std::make_unique<IdleStep>(); }, [](int) { return true; },
                       [](int, MonoTime) { return true; }, [](int pid) { return "job_" + std::to_string(pid / 100); }});
        sampler->wait_for_slow_meters(mono_now() + 60s);
    }

    void write_gpus() {
        for (int index = 0; index < 3; ++index) {
            const int milliwatts = 100'000 * (index + 1);
            gpu(index, index,
                fmt::format("energy_mj {}\npower_mw {}\n", 1 + milliwatts * ((now - reset_at) / 1s), milliwatts));
        }
    }

    // As the agent does after each event.
    virtual void proceed() {
        sampler->wait_for_slow_meters(mono_now() + 60s);
        node->observe_gpu_processes();
        sampler->settle(at(now));
        for (const LedgerSpan& span : sampler->take_ledger()) {
            EXPECT_GE(span.balance.held, Microjoules{});
            EXPECT_GE(span.balance.jobs, span.balance.held);
            books += span.balance;
        }
    }

    void run(Duration length) {
        for (const Duration end = now + length; now < end;) {
            clock = now += 1s;
            write_gpus();
            sampler->tick(at(now));
            proceed();
        }
    }

    void tell(HookEvent::Kind kind, RawJobId id, const std::string& numbers = "", const std::string& denied = "") {
        HookEvent event;
        event.kind = kind;
        event.at = at(now);
        event.job = identity(id);
        event.node = "n1";
        event.slurm_conf = root / "slurm.conf";
        event.gpus = numbers;
        event.step = "batch";
        event.job_cores = event.step_cores = std::to_string(id);
        event.denied_devices = denied;
        node->handle(event, static_cast<int>(100 * id), at(now));
        proceed();
    }

    void start_job(RawJobId id, const std::string& numbers, const std::string& denied = "") {
        tell(HookEvent::Kind::prolog, id, numbers);
        tell(HookEvent::Kind::step_start, id, "", denied);
    }

    NodeUsage usage_of(RawJobId id) { return node->snapshots({{id}, {}, {}, false}, at(now)).at(0).usage; }

    std::atomic<Duration> clock{};
    Duration reset_at{};
    std::optional<Sampler> sampler;
    std::optional<SlurmNode> node;
    NodeBalance books;
};

}  // namespace sjoule::test
