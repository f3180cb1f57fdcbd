#pragma once

#include <future>
#include <thread>

#include "core/system/clock.hpp"
#include "core/system/identity.hpp"
#include "link/protocol/link.hpp"
#include "settings/settings.hpp"
#include "wide_part.hpp"

namespace sjoule::bench {

// A node of a wide job, on the real protocol. A real node would encode its answer with a CPU of its own, so this one
// does that beforehand. It still signs the answer when it is asked.
class WideAgent {
public:
    // Its last batch is from half a minute before the job's end, as on average with the default settings.
    static constexpr std::chrono::seconds stored_length{570};
    static constexpr std::chrono::seconds whole_length{600};

    WideAgent(EventLoop& loop, const Settings& settings, std::uint32_t hub_uid, int node) : node_{node} {
        const auto start = [&, hub_uid](const Result<std::shared_ptr<Stream>>& stream) {
            link_ =
                std::make_shared<Link>(loop, stream.value(), Signer{settings.munge_socket}, Link::Side::agent, hub_uid);
            link_->send(encode(FromAgent{Hello{wide_node_name(node_)}}));
            link_->start({[this](const std::string& bytes) { take(decode_from_hub(bytes).value()); },
                          [](const Error& reason) { throw std::runtime_error{reason.message}; }});
        };
        loop.connect_tcp(settings.hub.address.host, settings.hub.agent_port, start);
    }

    [[nodiscard]] bool is_ready() const { return unanswered_ == 0; }

    void begin(const WideJob& job) {
        job_ = job;
        const UsageUpdate latest = last_update();
        answer_ = encode(FromAgent{Answer{0, {latest}}});
        answer_without_series_ = encode(FromAgent{Answer{0, {{latest.usage, {}, {}}}}});
        link_->send(encode(FromAgent{Holdings{{latest.usage.identity}}}));
        send({{job.part(node_, stored_length, false), job.series(latest.usage, 0s, stored_length), {}}});
    }

    void end() {
        UsageUpdate last = last_update();
        last.usage.ended = true;
        for (StepUsage& step : last.usage.steps) step.ended = true;
        link_->send(encode(FromAgent{Holdings{}}));
        send({last});
    }

    void send(std::vector<UsageUpdate> jobs) {
        ++unanswered_;
        const Batch batch{wide_node_name(node_), 1, ++sequence_, std::move(jobs), {}, {}};
        link_->send(encode(FromAgent{EncodedBatch{encode(batch)}}));
    }

private:
    [[nodiscard]] UsageUpdate last_update() const {
        const NodeUsage usage = job_.part(node_, whole_length, true);
        return {usage, job_.series(usage, stored_length, whole_length), {}};
    }

    void take(const FromHub& message) {
        if (std::holds_alternative<HelloAck>(message) || std::holds_alternative<Ack>(message)) --unanswered_;
        // Protocol Buffers merges two messages that are joined.
        if (const auto* question = std::get_if<Question>(&message)) {
            link_->send_quickly((question->without_series ? answer_without_series_ : answer_) +
                                encode(FromAgent{Answer{question->number, {}}}));
        }
    }

    int node_;
    WideJob job_;
    std::string answer_;
    std::string answer_without_series_;
    std::int64_t sequence_ = 0;
    int unanswered_ = 1;  // The hello, and then batches.
    std::shared_ptr<Link> link_;
};

// Such agents, on a loop and a thread of their own.
class WideCluster {
public:
    explicit WideCluster(const Settings& settings) : settings_{settings}, thread_{[this] { loop_.run(); }} {}
    WideCluster(const WideCluster&) = delete;
    WideCluster& operator=(const WideCluster&) = delete;

    ~WideCluster() {
        loop_.stop();
        thread_.join();
    }

    // The hub lets 64 from one address connect at a time.
    void grow_to(int nodes) {
        const std::uint32_t hub_uid = uid_of(settings_.hub.user).value_or(0);
        for (auto first = static_cast<int>(agents_.size()); first < nodes; first += 48) {
            const int end = std::min(first + 48, nodes);
            on_loop([&] {
                for (int node = first; node < end; ++node) agents_.emplace_back(loop_, settings_, hub_uid, node);
            });
            await(first, end);
        }
    }

    // It returns when the hub has acknowledged what they sent.
    void on_nodes_of(const WideJob& job, const std::function<void(WideAgent&)>& action) {
        const int end = job.first_node + job.nodes;
        for (int node = job.first_node; node < end; node += 100) {
            on_loop(
                [&] { std::for_each(agents_.begin() + node, agents_.begin() + std::min(node + 100, end), action); });
        }
        await(job.first_node, end);
    }

private:
    void on_loop(const std::function<void()>& work) {
        const auto task = std::make_shared<std::packaged_task<void()>>(work);
        auto done = task->get_future();
        loop_.post([task] { (*task)(); });
        done.get();
    }

    void await(int first, int end) {
        for (const MonoTime start = mono_now(); first < end; std::this_thread::sleep_for(1ms)) {
            if (mono_now() - start > 5min) throw std::runtime_error{"the hub has stopped answering"};
            on_loop([&] {
                while (first < end && agents_[static_cast<std::size_t>(first)].is_ready()) ++first;
            });
        }
    }

    const Settings& settings_;
    EventLoop loop_{4};
    std::deque<WideAgent> agents_;
    std::thread thread_;
};

}  // namespace sjoule::bench
