// hub-load AGENTS SECONDS BACKLOG: holds simulated agents on the configured hub, through the real protocol and MUNGE.
// They all connect at once, each with BACKLOG batches as after an outage, and then work for SECONDS.
// It exits 1 if the hub has lost or doubled a joule.
#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>

#include "api/http/http_client.hpp"
#include "api/json/json.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/descriptor.hpp"
#include "core/system/guarded_main.hpp"
#include "core/system/identity.hpp"
#include "simulated_agent.hpp"

namespace sjoule::bench {
namespace {

// Six times as often as by default, and 20 job ends a second.
constexpr Duration batch_period = 10s;
constexpr Duration between_job_ends = 50ms;
constexpr RawJobId first_job = 10'000'000;

std::string percentiles(std::vector<Duration> times) {
    std::sort(times.begin(), times.end());
    const auto at = [&](std::size_t percent) {
        return to_seconds(times.at((times.size() - 1) * percent / 100)) * 1000;
    };
    return fmt::format("median {:.1f} ms, p99 {:.1f} ms, of {}", at(50), at(99), times.size());
}

class Load {
public:
    Load(Settings settings, std::size_t agent_count, std::size_t backlog) : settings_{std::move(settings)} {
        const HubSettings& hub = settings_.hub;
        for (std::size_t i = 0; i < agent_count; ++i) {
            const Uplink::Route route{fmt::format("sim{:05}", i), hub.address.host,         hub.agent_port,
                                      settings_.munge_socket,     uid_of(hub.user).value(), 1s};
            agents_.emplace_back(loop_, route, next_job_++, ack_times_);
            for (std::size_t batch = 0; batch < backlog; ++batch) send(agents_.back(), false);
        }
        thread_ = std::thread{[this] { loop_.run(); }};
    }

    Load(const Load&) = delete;
    Load& operator=(const Load&) = delete;

    ~Load() {
        loop_.stop();
        thread_.join();
    }

    bool run(Duration length) {
        const MonoTime start = mono_now();
        const std::int64_t backlog = batches_;
        const auto connecting = wait_for_all([](const SimulatedAgent& agent) { return agent.connected(); });
        fmt::print("agents               {}, all connected in {:.2f} s\n", agents_.size(), to_seconds(connecting));
        const auto has_backlog = [](const SimulatedAgent& agent) { return agent.unacknowledged() > 1; };
        const auto times_meanwhile =
            end_jobs_while([&] { return on_loop([&] { return std::ranges::any_of(agents_, has_backlog); }); });
        const auto acknowledged = [](const SimulatedAgent& agent) { return agent.unacknowledged() == 0; };
        wait_for_all(acknowledged);
        fmt::print("their backlog        {} batches, drained at {:.0f} a second\n", backlog,
                   static_cast<double>(backlog) / to_seconds(mono_now() - start));
        print_reports(times_meanwhile);

        const MonoTime end = mono_now() + length;
        on_loop([&] {
            ack_times_.clear();
            send_in_turn(mono_now(), end, 0);
        });
        const auto report_times = end_jobs_while([&] { return mono_now() < end; });
        wait_for_all(acknowledged);
        fmt::print("then, to an ack      {}\n", percentiles(on_loop([&] { return ack_times_; })));
        print_reports(report_times);
        return nothing_was_lost();
    }

private:
    template <class Work>
    std::invoke_result_t<Work> on_loop(Work work) {
        const auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Work>()>>(work);
        auto result = task->get_future();
        loop_.post([task] { (*task)(); });
        return result.get();
    }

    template <class Condition>
    Duration wait_for_all(Condition condition) {
        const MonoTime start = mono_now();
        while (!on_loop([&] { return std::all_of(agents_.begin(), agents_.end(), condition); })) {
            if (mono_now() - start > 5min) throw std::runtime_error{"the hub has stopped answering"};
            std::this_thread::sleep_for(10ms);
        }
        return mono_now() - start;
    }

    void send(SimulatedAgent& agent, bool job_ends) {
        agent.send_batch(job_ends);
        ++batches_;
    }

    void send_in_turn(MonoTime due, MonoTime end, std::size_t turn) {
        if (due >= end) return;
        send(agents_[turn % agents_.size()], false);
        const MonoTime next = due + batch_period / std::ssize(agents_);
        timer_->set(next, [this, next, end, turn] { send_in_turn(next, end, turn + 1); });
    }

    [[nodiscard]] std::string get(const HttpRequest& request) const {
        const auto reply = ask_hub(settings_.hub, Signer{settings_.munge_socket}, request, 1min);
        if (!reply) throw std::runtime_error{reply.error().message};
        return reply->body;
    }

    // As at a real job's end, the report is asked for while the node still holds the job.
    // Its time counts from when it was due, so that a slow one is not hidden by delaying the next.
    std::vector<Duration> end_jobs_while(const std::function<bool()>& goes_on) {
        std::vector<Duration> times;
        for (MonoTime due = mono_now(); times.empty() || goes_on(); due += between_job_ends) {
            std::this_thread::sleep_until(due);
            SimulatedAgent& agent = agents_[ended_.size() % agents_.size()];
            const RawJobId raw_id = on_loop([&] { return agent.job().identity.raw_id; });
            const auto job = parse_job_json(get(job_route({{raw_id}, {}, {}, true})));
            times.push_back(mono_now() - due);
            if (!job || !job->missing.empty()) ++incomplete_reports_;
            on_loop([&] {
                send(agent, true);
                ended_[raw_id] = whole_joules(*agent.job().energy.total());
                agent.begin_job(next_job_++);
            });
        }
        return times;
    }

    void print_reports(const std::vector<Duration>& times) {
        fmt::print("end-of-job report    {}; {} lacked a node\n", percentiles(times),
                   std::exchange(incomplete_reports_, 0));
    }

    bool nothing_was_lost() {
        std::int64_t stored = 0;
        const Table nodes =
            parse_table_json(get({std::string{nodes_route},
                                  {{"since", format_timestamp(wall_now() - 2 * SimulatedAgent::longest_run)}}}))
                .value();
        for (const auto& row : nodes.rows) {
            if (std::get<std::string>(row.at(0)).starts_with("sim")) stored += std::get<std::int64_t>(row.at(1));
        }
        const std::int64_t sent = on_loop([&] { return batches_; }) * SimulatedAgent::joules_per_batch;
        const auto wrong = std::count_if(ended_.begin(), ended_.end(), [&](const auto& ended) {
            const auto job = parse_job_json(get(job_route({{ended.first}, {}, {}, false})));
            return !job || job->used.energy.joules != ended.second;
        });
        fmt::print("joules               {} sent, {} stored; {} of {} ended jobs differ\n", sent, stored, wrong,
                   ended_.size());
        return sent == stored && wrong == 0;
    }

    Settings settings_;
    // Real agents have a munged each, so these must not queue for theirs more than the hub does.
    EventLoop loop_{8};
    std::unique_ptr<Timer> timer_ = loop_.make_timer();
    std::vector<Duration> ack_times_;
    std::deque<SimulatedAgent> agents_;
    RawJobId next_job_ = first_job;
    std::int64_t batches_ = 0;
    int incomplete_reports_ = 0;
    std::map<RawJobId, std::int64_t> ended_;
    std::thread thread_;
};

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    using namespace sjoule;
    return guarded_main([&] {
        if (argc != 4) return report_failure({"usage: hub-load AGENTS SECONDS BACKLOG"}, exit_wrong_call);
        auto settings = load_site_settings();
        if (!settings) return report_failure(settings.error());
        raise_open_file_limit();
        bench::Load load{std::move(*settings), std::stoul(argv[1]), std::stoul(argv[3])};
        return load.run(std::chrono::seconds{std::stol(argv[2])}) ? 0 : exit_failure;
    });
}
