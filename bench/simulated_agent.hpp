#pragma once

#include <random>

#include "core/system/clock.hpp"
#include "link/protocol/uplink.hpp"

namespace sjoule::bench {

// A node that always runs one job, and speaks to the hub through the real agent's uplink.
// Each batch holds a minute of samples at 10 s, however often it is sent.
class SimulatedAgent final : private Outbox {
public:
    static constexpr std::int64_t joules_per_batch = 18'000;
    static constexpr std::chrono::hours longest_run{48};

    SimulatedAgent(EventLoop& loop, const Uplink::Route& route, RawJobId first_job, std::vector<Duration>& ack_times)
        : node_{route.node},
          ack_times_{ack_times},
          random_{first_job},
          uplink_{
              loop,
              route,
              *this,
              {[this] { on_connected(); }, [this](const Error&) { connected_ = false; }, [](const Ack&) {},
               [this](const Question& question) { uplink_.send_now(Answer{question.number, {{usage_, {}, {}}}}); }}} {
        begin_job(first_job);
    }

    [[nodiscard]] bool connected() const { return connected_; }
    [[nodiscard]] std::size_t unacknowledged() const { return waiting_.size(); }
    [[nodiscard]] const NodeUsage& job() const { return usage_; }

    void begin_job(RawJobId raw_id) {
        usage_ = {};
        usage_.node = node_;
        usage_.identity = {raw_id, 0, {}, 0, "root", "bench", "main", "simulated", node_, 64};
        usage_.first_seen = usage_.until = books_until_;
        usage_.saw_prolog = true;
        usage_.cores = 64;
        usage_.sources = {"simulated"};
        uplink_.send_now(Holdings{{usage_.identity}});
    }

    void send_batch(bool job_ends) {
        UsageUpdate update;
        for (const Metric metric :
             {Metric::cpu_joules, Metric::dram_joules, Metric::cpu_milliseconds, Metric::read_bytes,
              Metric::write_bytes, Metric::memory_bytes, Metric::cache_bytes}) {
            Series& series = update.series.emplace_back(Series{metric, "", usage_.until, {}});
            for (int i = 0; i < 6; ++i) series.points.push_back({series.end() + 10s, 1500 + random_() % 100});
        }
        usage_.until += 1min;
        usage_.ended = job_ends;
        usage_.energy.charge(Part::cpu, Quality::estimated, {}, joules(joules_per_batch));
        usage_.energy.covered += 1min;
        usage_.consumption = {usage_.energy.covered * 60, bytes_per_mib, 0, 0, 0, 0};
        usage_.steps = {{"0", usage_.first_seen, usage_.until, job_ends, 64, {}, usage_.consumption, usage_.energy}};
        update.usage = usage_;
        const Microjoules energy = joules(joules_per_batch);
        const WallTime from = std::exchange(books_until_, usage_.until);
        update.quarters[quarter_of(from)] = energy;
        const Batch batch{node_,
                          1,
                          ++sequence_,
                          {update},
                          {{from, books_until_, {energy, energy, {}, {}, energy, 1min, {}, {energy}}}},
                          {}};
        waiting_.push_back({{static_cast<BatchId>(sequence_), encode(batch)}, mono_now()});
        uplink_.send_batches();
    }

private:
    struct Waiting {
        Item item;
        MonoTime made;
    };

    void on_connected() {
        connected_ = true;
        uplink_.send_now(Holdings{{usage_.identity}});
    }

    std::optional<Item> after(BatchId batch_id) override {
        for (const Waiting& each : waiting_) {
            if (each.item.batch_id > batch_id) return each.item;
        }
        return std::nullopt;
    }

    void remove_through(BatchId batch_id) override {
        for (; !waiting_.empty() && waiting_.front().item.batch_id <= batch_id; waiting_.pop_front()) {
            ack_times_.push_back(mono_now() - waiting_.front().made);
        }
    }

    std::string node_;
    std::vector<Duration>& ack_times_;
    std::minstd_rand random_;
    WallTime books_until_ = wall_now() - longest_run;
    NodeUsage usage_;
    std::int64_t sequence_ = 0;
    std::deque<Waiting> waiting_;
    bool connected_ = false;
    Uplink uplink_;
};

}  // namespace sjoule::bench
