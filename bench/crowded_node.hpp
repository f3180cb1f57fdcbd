#pragma once

#include <fmt/core.h>

#include <deque>
#include <random>

#include "core/system/clock.hpp"
#include "link/protocol/uplink.hpp"

namespace sjoule::bench {

// A node whose jobs have one GPU each, which speaks to the hub through the real agent's uplink. It has a reading for
// every 10 s of real time, so the policy can judge its jobs.
class CrowdedNode final : private Outbox {
public:
    static constexpr std::chrono::seconds interval{10};
    static constexpr std::int64_t idle_gpu_watts = 50;
    static constexpr std::int64_t busy_gpu_watts = 300;

    CrowdedNode(EventLoop& loop, const Uplink::Route& route, WallTime start)
        : name_{route.node},
          books_until_{start},
          uplink_{loop,
                  route,
                  *this,
                  {[this] { announce(); }, [](const Error&) {}, [](const Ack&) {},
                   [this](const Question& question) { answer(question); }}} {}

    static WallTime last_reading_by(WallTime time) { return time - time.time_since_epoch() % interval; }

    [[nodiscard]] std::size_t unacknowledged() const { return waiting_.size(); }
    [[nodiscard]] const NodeUsage& job(std::size_t slot) const { return jobs_.at(slot).unsent.usage; }

    // It takes the place of any job that had the slot.
    void begin_job(std::size_t slot, JobIdentity identity, bool is_idle) {
        jobs_.resize(std::max(jobs_.size(), slot + 1));
        jobs_[slot] = {{}, books_until_, is_idle};
        NodeUsage& usage = jobs_[slot].unsent.usage;
        usage.node = identity.hostlist = name_;
        usage.identity = std::move(identity);
        usage.first_seen = usage.until = books_until_;
        usage.saw_prolog = true;
        usage.cores = 8;
        usage.gpu_count = usage.job_node_count = 1;
        usage.sources = {"simulated"};
        GpuUsage& gpu = usage.gpus.emplace_back();
        gpu.uuid = gpu.meter = fmt::format("GPU-{}-{:028}", name_, slot);
        gpu.model = "NVIDIA A100-SXM4-80GB";
        gpu.slurm_index = static_cast<int>(slot);
        gpu.idle_watts = idle_gpu_watts;
        gpu.limit_watts = 400;
        gpu.energy.emplace();
        announce();
    }

    void send_batch(WallTime now, std::optional<std::size_t> ending_slot = {}) {
        Batch batch{name_, 1, ++sequence_, {}, {}, {}};
        Microjoules energy;
        for (std::size_t slot = 0; slot < jobs_.size(); ++slot) {
            UsageUpdate& update = sample(jobs_[slot], now);
            update.usage.ended = update.usage.steps.front().ended = slot == ending_slot;
            for (const auto& [quarter, amount] : update.quarters) energy += amount;
            batch.jobs.push_back(update);
            update.series.clear();
            update.quarters.clear();
        }
        const WallTime from = std::exchange(books_until_, last_reading_by(now));
        if (from < books_until_)
            batch.ledger = {{from, books_until_, {energy, energy, {}, {}, {}, books_until_ - from, {}, {energy}}}};
        waiting_.push_back({static_cast<BatchId>(sequence_), encode(batch)});
        uplink_.send_batches();
    }

private:
    struct GpuJob {
        UsageUpdate unsent;
        WallTime last_row;
        bool is_idle = false;
    };

    void add_row(GpuJob& job) {
        NodeUsage& usage = job.unsent.usage;
        GpuUsage& gpu = usage.gpus.front();
        const auto about = [&](std::int64_t mean) { return mean + static_cast<std::int64_t>(random_() % 20); };
        const std::int64_t cpu_joules = about(300);
        const std::int64_t gpu_joules = about(interval.count() * (job.is_idle ? idle_gpu_watts : busy_gpu_watts));
        const std::int64_t busy_percent = job.is_idle ? 0 : about(75);
        const std::array<std::pair<Metric, std::int64_t>, 12> row{{{Metric::cpu_milliseconds, about(70'000)},
                                                                   {Metric::cpu_joules, cpu_joules},
                                                                   {Metric::dram_joules, 0},
                                                                   {Metric::read_bytes, about(4096)},
                                                                   {Metric::write_bytes, about(4096)},
                                                                   {Metric::memory_bytes, about(bytes_per_mib)},
                                                                   {Metric::cache_bytes, about(bytes_per_mib)},
                                                                   {Metric::outside_cpu_percent, 0},
                                                                   {Metric::gpu_joules, gpu_joules},
                                                                   {Metric::gpu_busy_percent, busy_percent},
                                                                   {Metric::gpu_memory_bytes, about(bytes_per_mib)},
                                                                   {Metric::gpu_celsius, about(50)}}};
        std::vector<Series>& series = job.unsent.series;
        for (std::size_t i = 0; i < row.size(); ++i) {
            const auto [metric, value] = row.at(i);
            if (series.size() == i) series.push_back({metric, is_of_gpu(metric) ? gpu.uuid : "", job.last_row, {}});
            series[i].points.push_back({job.last_row + interval, value});
        }
        usage.energy.charge(Part::cpu, Quality::apportioned, {}, joules(cpu_joules));
        usage.energy.charge(Part::gpu, Quality::measured, {}, joules(gpu_joules));
        usage.energy.covered += interval;
        gpu.energy = gpu.energy.value_or(Microjoules{}) + joules(gpu_joules);
        gpu.metered = gpu.watched = usage.energy.covered;
        gpu.busy += Duration{interval} * busy_percent / 100;
        job.unsent.quarters[quarter_of(job.last_row)] += joules(cpu_joules + gpu_joules);
        job.last_row += interval;
    }

    UsageUpdate& sample(GpuJob& job, WallTime now) {
        while (job.last_row + interval <= now) add_row(job);
        NodeUsage& usage = job.unsent.usage;
        usage.until = now;
        usage.consumption = {usage.energy.covered * 7, bytes_per_mib, 0, 0, 0, 0};
        usage.steps = {{"batch", usage.first_seen, now, false, usage.cores, {}, usage.consumption, usage.energy}};
        return job.unsent;
    }

    void announce() {
        Holdings holdings;
        for (const GpuJob& job : jobs_) holdings.jobs.push_back(job.unsent.usage.identity);
        uplink_.send_now(holdings);
    }

    void answer(const Question& question) {
        Answer reply{question.number, {}};
        for (GpuJob& job : jobs_) {
            if (question.request.names(job.unsent.usage.identity)) reply.jobs.push_back(sample(job, wall_now()));
        }
        uplink_.send_now(reply);
    }

    std::optional<Item> after(BatchId batch_id) override {
        const auto next = std::ranges::upper_bound(waiting_, batch_id, {}, &Item::batch_id);
        return next != waiting_.end() ? std::optional{*next} : std::nullopt;
    }

    void remove_through(BatchId batch_id) override {
        while (!waiting_.empty() && waiting_.front().batch_id <= batch_id) waiting_.pop_front();
    }

    std::string name_;
    std::minstd_rand random_{std::hash<std::string>{}(name_)};
    WallTime books_until_;
    std::vector<GpuJob> jobs_;
    std::int64_t sequence_ = 0;
    std::deque<Item> waiting_;
    Uplink uplink_;
};

}  // namespace sjoule::bench
