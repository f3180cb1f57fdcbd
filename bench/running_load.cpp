// running-load NODES START SECONDS: simulated nodes with the jobs that standard input lists, one on each line as
// "ID NODE UID LOGIN ACCOUNT IS_IDLE MAY_END". They have run since the Unix time START, and each node sends a batch
// every sampling.batch. Once the hub has caught up, ten jobs end each second for SECONDS, and others take their places.
// It then prints the median and the 99th percentile of their reports in milliseconds, how many there were, and how many
// lacked their node. The nodes go on until it is killed. It exits 1 if any other report has the wrong energy.
#include <algorithm>
#include <future>
#include <iostream>
#include <thread>

#include "api/http/http_client.hpp"
#include "api/json/json.hpp"
#include "core/system/descriptor.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/identity.hpp"
#include "crowded_node.hpp"

namespace sjoule::bench {
namespace {

constexpr Duration between_job_ends = 100ms;

class FullMachine {
public:
    FullMachine(Settings settings, std::size_t node_count, WallTime start) : settings_{std::move(settings)} {
        const HubSettings& hub = settings_.hub;
        for (std::size_t i = 0; i < node_count; ++i) {
            const Uplink::Route route{fmt::format("sim{:05}", i), hub.address.host,         hub.agent_port,
                                      settings_.munge_socket,     uid_of(hub.user).value(), 1s};
            nodes_.emplace_back(loop_, route, start);
        }
        read_jobs();
        // The nodes' batches are spread evenly over the period.
        const WallTime now = wall_now();
        for (;; ++turn_) {
            const WallTime due = start + std::chrono::floor<std::chrono::milliseconds>(time_of_turn());
            if (due > now) break;
            nodes_[turn_ % nodes_.size()].send_batch(due);
        }
        start_ = mono_now() - (wall_now() - start);
        loop_.post([this] { send_in_turn(); });
        thread_ = std::thread{[this] { loop_.run(); }};
    }

    FullMachine(const FullMachine&) = delete;
    FullMachine& operator=(const FullMachine&) = delete;

    ~FullMachine() {
        loop_.stop();
        thread_.join();
    }

    void wait_until_stored() {
        const MonoTime deadline = mono_now() + 30min;
        for (const CrowdedNode& node : nodes_) {
            while (on_loop([&] { return node.unacknowledged(); }) > 0) {
                if (mono_now() > deadline) throw std::runtime_error{"the hub has stopped answering"};
                std::this_thread::sleep_for(10ms);
            }
        }
    }

    // A report's time counts from when it was due, so that a slow one is not hidden by delaying the next.
    std::vector<Duration> end_jobs(Duration length) {
        std::vector<Duration> times;
        const MonoTime end = mono_now() + length;
        for (MonoTime due = mono_now(); due < end; due += between_job_ends) {
            std::this_thread::sleep_until(due);
            const Slot& slot = may_end_.at(times.size() % may_end_.size());
            JobIdentity job = on_loop([&] { return slot.node->job(slot.number).identity; });
            const std::int64_t least_joules = on_loop([&] { return slot.joules(); });
            const auto reply =
                ask_hub(settings_.hub, Signer{settings_.munge_socket}, job_route({{job.raw_id}, {}, {}, true}), 1min);
            times.push_back(mono_now() - due);
            if (!reply) throw std::runtime_error{reply.error().message};
            const Job report = parse_job_json(reply->body).value();
            const std::int64_t most_joules = on_loop([&] { return slot.joules(); });
            const Real joules = report.used.energy.joules;
            if (!report.missing.empty()) {
                ++incomplete_reports_;
            } else if (joules.value_or(0) < real(least_joules) || joules > real(most_joules)) {
                throw std::runtime_error{fmt::format("the report of job {} is wrong: {}", job.raw_id, reply->body)};
            }
            job.raw_id = ++last_id_;
            on_loop([&] {
                slot.node->send_batch(wall_now(), slot.number);
                slot.node->begin_job(slot.number, job, false);
            });
        }
        return times;
    }

    [[nodiscard]] int incomplete_reports() const { return incomplete_reports_; }

private:
    struct Slot {
        CrowdedNode* node = nullptr;
        std::size_t number = 0;

        [[nodiscard]] std::int64_t joules() const {
            return whole_joules(node->job(number).energy.total().value_or(Microjoules{}));
        }
    };

    void read_jobs() {
        std::vector<std::size_t> slots_taken(nodes_.size());
        JobIdentity job{0, 0, {}, 0, "", "", "main", "simulated", "", 8};
        std::size_t node = 0;
        std::uint32_t uid = 0;
        bool is_idle = false;
        bool may_end = false;
        while (std::cin >> job.raw_id >> node >> uid >> job.user >> job.account >> is_idle >> may_end) {
            job.uid = uid;
            const Slot slot{&nodes_.at(node), slots_taken.at(node)++};
            slot.node->begin_job(slot.number, job, is_idle);
            if (may_end) may_end_.push_back(slot);
            last_id_ = std::max(last_id_, job.raw_id);
        }
        if (may_end_.empty()) throw std::runtime_error{"standard input lists no job that may end"};
    }

    [[nodiscard]] Duration time_of_turn() const {
        return Duration{settings_.sampling.batch} * static_cast<std::int64_t>(turn_ + 1) / std::ssize(nodes_);
    }

    void send_in_turn() {
        timer_->set(start_ + time_of_turn(), [this] {
            nodes_[turn_++ % nodes_.size()].send_batch(wall_now());
            send_in_turn();
        });
    }

    template <class Work>
    std::invoke_result_t<Work> on_loop(Work work) {
        const auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Work>()>>(work);
        auto result = task->get_future();
        loop_.post([task] { (*task)(); });
        return result.get();
    }

    Settings settings_;
    EventLoop loop_{8};
    std::unique_ptr<Timer> timer_ = loop_.make_timer();
    std::deque<CrowdedNode> nodes_;
    std::vector<Slot> may_end_;
    RawJobId last_id_ = 0;
    int incomplete_reports_ = 0;
    MonoTime start_;
    std::size_t turn_ = 0;
    std::thread thread_;
};

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    using namespace sjoule;
    return guarded_main([&] {
        if (argc != 4) return report_failure({"usage: running-load NODES START SECONDS <JOBS"}, exit_wrong_call);
        auto settings = load_site_settings();
        if (!settings) return report_failure(settings.error());
        raise_open_file_limit();
        bench::FullMachine machine{std::move(*settings), std::stoul(argv[1]), from_unix_seconds(std::stol(argv[2]))};
        machine.wait_until_stored();
        std::cout << "stored" << '\n' << std::flush;
        std::vector<Duration> times = machine.end_jobs(std::chrono::seconds{std::stol(argv[3])});
        std::ranges::sort(times);
        const auto at = [&](std::size_t percent) { return times.at((times.size() - 1) * percent / 100) / 1ms; };
        std::cout << at(50) << ' ' << at(99) << ' ' << times.size() << ' ' << machine.incomplete_reports() << '\n'
                  << std::flush;
        while (true) std::this_thread::sleep_for(1h);
    });
}
