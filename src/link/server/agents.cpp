#include "link/server/agents.hpp"

#include <algorithm>
#include <future>

#include "core/model/hostlist.hpp"
#include "core/model/ranges.hpp"
#include "core/system/clock.hpp"

namespace sjoule {
namespace {

struct Delivery {
    Ack ack;
    std::optional<Batch> fresh;
    bool stored = false;
};

void add_news(Ack& ack, const StoreWriter& store, const Batch& batch) {
    for (const UsageUpdate& update : batch.jobs) {
        const auto news = update.usage.ended ? std::nullopt : store.news_of(update.usage);
        if (news) ack.news.push_back(*news);
    }
    for (const Baseline& baseline : batch.baselines) {
        if (const auto better = store.better_than(batch.node, baseline)) ack.baselines.push_back(*better);
    }
}

}  // namespace

// Past this, agents are asked for one batch at a time, which bounds the hub's memory when all have a backlog.
constexpr std::size_t batches_of_a_busy_hub = 1024;

struct Agents::Session {
    std::weak_ptr<Link> link;  // It lives for as long as it is reading or verifying a frame.
    std::string address;
    PendingConnections::Id pending_id = 0;
    std::string node;
    std::vector<JobIdentity> holdings;
    std::vector<SlowingOffer> offers;
    std::optional<HealthVerdict> verdict;  // The last that it was sent.
    std::size_t batches_in_flight = 0;
    std::vector<std::string> held_batches;
    // Once a batch has failed, those behind it must not be stored, or its repeat would look old.
    std::atomic<bool> has_failed = false;
};

struct Agents::PendingQuery {
    std::mutex mutex;
    std::condition_variable changed;
    std::optional<std::size_t> asked;
    LiveParts parts;

    // The rest belongs to the loop.
    struct Node {
        std::weak_ptr<Link> link;
        std::vector<RawJobId> jobs;
    };
    Question question;
    std::deque<Node> unasked;

    [[nodiscard]] bool is_answered() const { return asked == parts.answered.size(); }
};

Agents::Agents(EventLoop& loop, Signer signer, WriteQueue& writer, std::uint32_t agent_uid, HealthTiming timing)
    : loop_{loop},
      signer_{std::move(signer)},
      writer_{writer},
      agent_uid_{agent_uid},
      health_{timing, wall_now()},
      acks_timer_{loop.make_timer()},
      held_batches_timer_{loop.make_timer()} {}

void Agents::accept(const std::shared_ptr<Stream>& stream) {
    const auto session = std::make_shared<Session>();
    session->address = stream->peer().address;
    const auto pending_id = unauthenticated_.add(session->address, mono_now(), [session] {
        if (const auto link = session->link.lock()) link->close({"it did not say who it is, and others were waiting"});
    });
    // An agent tries again later.
    if (!pending_id) return;
    session->pending_id = *pending_id;
    const auto link = std::make_shared<Link>(loop_, stream, signer_, Link::Side::hub, agent_uid_);
    session->link = link;
    link->start({[this, session](const std::string& bytes) { take(session, bytes); },
                 [this, session](const Error& reason) { closed(session, reason); }});
}

void Agents::closed(const std::shared_ptr<Session>& session, const Error& reason) {
    if (session->node.empty()) {
        unauthenticated_.remove(session->pending_id);
        // A flood must not fill the log.
        if (mono_now() < next_refusal_to_log_) return;
        next_refusal_to_log_ = mono_now() + 1s;
        refusals_.fault("refused a connection from " + session->address + ": " + reason.message);
        return;
    }
    log_line(session->node + " is no longer connected: " + reason.message);
    take_holdings(*session, {});
    by_node_.erase(session->node);
    connected_ = by_node_.size();
}

void Agents::take(const std::shared_ptr<Session>& session, const std::string& bytes) {
    auto message = decode_from_agent(bytes);
    const auto link = session->link.lock();
    if (!message) {
        link->close(message.error());
    } else if (std::holds_alternative<Hello>(*message) != session->node.empty()) {
        link->close({"it did not begin with one hello"});
    } else if (const auto* hello = std::get_if<Hello>(&*message)) {
        take_hello(session, *hello);
    } else if (auto* holdings = std::get_if<Holdings>(&*message)) {
        take_holdings(*session, std::move(holdings->jobs));
    } else if (auto* batch = std::get_if<EncodedBatch>(&*message)) {
        take_batch(session, std::move(batch->bytes));
    } else if (auto* answer = std::get_if<Answer>(&*message)) {
        take_answer(session->node, std::move(*answer));
    } else if (auto* offers = std::get_if<SlowingOffers>(&*message)) {
        session->offers = std::move(offers->jobs);
    } else if (const auto* order = std::get_if<LevelOrder>(&*message)) {
        relay(*session, *order);
    } else if (auto* report = std::get_if<HealthReport>(&*message)) {
        take_health(*session, std::move(*report));
    }
}

void Agents::take_health(Session& session, HealthReport report) {
    const HealthVerdict verdict = health_.take(session.node, std::move(report), wall_now());
    if (std::exchange(session.verdict, verdict) != verdict) session.link.lock()->send(encode(FromHub{verdict}));
}

void Agents::take_hello(const std::shared_ptr<Session>& session, const Hello& hello) {
    const auto link = session->link.lock();
    if (hello.node.empty() || hello.protocol > protocol_version) {
        link->close({"it has no name, or is from a later release. Upgrade the hub before the agents."});
        return;
    }
    if (const auto old = by_node_.find(hello.node); old != by_node_.end()) {
        old->second->link.lock()->close({"an agent of that name has connected from " + session->address});
    }
    unauthenticated_.remove(session->pending_id);
    session->node = hello.node;
    by_node_[hello.node] = session;
    connected_ = by_node_.size();
    link->send(encode(FromHub{HelloAck{}}));
}

void Agents::take_holdings(Session& session, std::vector<JobIdentity> jobs) {
    for (const JobIdentity& job : std::exchange(session.holdings, std::move(jobs))) {
        by_job_.erase({job.raw_id, &session});
        if (job.alias) by_job_.erase({job.alias->number, &session});
    }
    for (const JobIdentity& job : session.holdings) {
        by_job_.emplace(job.raw_id, &session);
        if (job.alias) by_job_.emplace(job.alias->number, &session);
    }
}

std::set<const Agents::Session*> Agents::holders_of(const JobRequest& request) const {
    std::set<const Session*> holders;
    const auto add = [&](std::uint32_t number) {
        for (auto held = by_job_.lower_bound({number, nullptr}); held != by_job_.end() && held->first == number; ++held)
            holders.insert(held->second);
    };
    add(request.id.number);
    for (const RawJobId raw_id : request.components) add(raw_id);
    return holders;
}

void Agents::take_batch(const std::shared_ptr<Session>& session, std::string bytes) {
    if (++session->batches_in_flight > batch_window) {
        session->link.lock()->close({"it sent too many batches at once"});
        return;
    }
    health_.note_contact(session->node, wall_now());
    if (!holds_batches_ && !writer_.is_reserved()) {
        submit_batch(session, std::move(bytes));
        return;
    }
    // An agent with no ack connects anew and sends the batch again. Held here, each copy goes with its connection.
    session->held_batches.push_back(std::move(bytes));
    if (!holds_batches_) submit_held_batches();
}

void Agents::submit_held_batches() {
    holds_batches_ = writer_.is_reserved();
    if (holds_batches_) {
        held_batches_timer_->set(mono_now() + 100ms, [this] { submit_held_batches(); });
        return;
    }
    for (const auto& [node, session] : by_node_) {
        for (std::string& bytes : std::exchange(session->held_batches, {})) submit_batch(session, std::move(bytes));
    }
}

void Agents::submit_batch(const std::shared_ptr<Session>& session, std::string bytes) {
    ++batches_in_flight_;
    // It waits encoded, which is a fifth of the size.
    const auto delivery = std::make_shared<Delivery>();
    auto apply = [session, delivery, bytes = std::move(bytes)](StoreWriter& store) {
        *delivery = {};
        if (session->has_failed) return;
        auto batch = decode_batch(bytes);
        session->has_failed = !batch;
        if (!batch) return;
        delivery->ack = {batch->epoch, batch->sequence, {}, {}};
        const bool is_fresh = store.add_batch(*batch, bytes);
        add_news(delivery->ack, store, *batch);
        if (is_fresh) delivery->fresh = std::move(*batch);
        delivery->stored = true;
    };
    // The writer outlives this object, and finishes its queue when the hub stops. The loop then runs nothing more.
    auto done = [&loop = loop_, counters = counters_, carbon = carbon_, this, session,
                 delivery](const Result<>& result) {
        if (const auto fresh = std::exchange(delivery->fresh, {}); result && fresh) {
            counters->add(*fresh);
            carbon->add(*fresh);
        }
        if (!result) session->has_failed = true;
        loop.post([this, session, delivery, stored = result && delivery->stored] {
            if (stored) {
                acks_.emplace_back(session, std::move(delivery->ack));
                if (acks_.size() == 1) send_acks();
                return;
            }
            --batches_in_flight_;
            if (const auto link = session->link.lock()) link->close({"its batch could not be stored"});
        });
    };
    writer_.submit({std::move(apply), std::move(done)});
}

// Each ack brings its agent's next batch. Held back here, a backlog leaves MUNGE and the links free for questions.
void Agents::send_acks() {
    constexpr std::size_t most_munge_calls = 16;
    for (; !acks_.empty() && loop_.work_off_loop() < most_munge_calls; acks_.pop_front()) {
        auto& [session, ack] = acks_.front();
        --session->batches_in_flight;
        ack.is_busy = --batches_in_flight_ > batches_of_a_busy_hub;
        if (const auto link = session->link.lock()) link->send(encode(FromHub{std::move(ack)}));
    }
    if (!acks_.empty()) acks_timer_->set(mono_now() + 1ms, [this] { send_acks(); });
}

void Agents::take_answer(const std::string& node, Answer answer) {
    const auto found = pending_queries_.find(answer.question);
    const auto query = found == pending_queries_.end() ? nullptr : found->second.lock();
    if (!query) return;
    const std::scoped_lock lock{query->mutex};
    query->parts.answered.insert(node);
    for (UsageUpdate& update : answer.jobs) query->parts.updates.push_back(std::move(update));
    if (query->is_answered()) query->changed.notify_one();
}

void Agents::relay(const Session& from, const LevelOrder& order) {
    const std::string message = encode(FromHub{order});
    for (const Session* session : holders_of({{order.raw_id}, {}, {}, false})) {
        const bool has_the_job = std::ranges::count(session->offers, order.raw_id, &SlowingOffer::raw_id) > 0;
        if (session != &from && has_the_job) session->link.lock()->send_ahead(message);
    }
}

OffersByJob Agents::offers(Duration timeout) {
    const auto promise = std::make_shared<std::promise<OffersByJob>>();
    auto answer = promise->get_future();
    loop_.post([this, promise] {
        OffersByJob all;
        for (const auto& [node, session] : by_node_) {
            for (const SlowingOffer& offer : session->offers) all[offer.raw_id][node] = offer;
        }
        promise->set_value(std::move(all));
    });
    return answer.wait_for(timeout) == std::future_status::ready ? answer.get() : OffersByJob{};
}

void Agents::send_permits(PermitsByNode permits) {
    loop_.post([this, permits = std::move(permits)] {
        for (const auto& [node, own] : permits) {
            if (const auto session = by_node_.find(node); session != by_node_.end())
                session->second->link.lock()->send_ahead(encode(FromHub{own}));
        }
    });
}

// Each node is asked only for its own jobs, since a request may name all jobs of the cluster.
void Agents::choose_nodes(PendingQuery& query, const Viewer& viewer, const AskLimits& limits) const {
    JobRequest& request = query.question.request;
    // Until the hub has asked Slurm, only an array task's batch node knows its alias.
    std::set<RawJobId> raw_ids{request.components.begin(), request.components.end()};
    std::set<const Session*> holders = holders_of(request);
    for (const Session* session : holders) {
        for (const JobIdentity& job : session->holdings) {
            if (job.alias == request.id) raw_ids.insert(job.raw_id);
        }
    }
    request.components.assign(raw_ids.begin(), raw_ids.end());
    holders = holders_of(request);
    request.components.clear();

    std::vector<const Session*> in_order;
    std::ranges::copy_if(holders, std::back_inserter(in_order),
                         [&](const Session* session) { return limits.nodes.contains(session->node); });
    // A job's first node runs its batch script, so it must not be among those that there is no time for.
    std::ranges::sort(in_order, host_order, &Session::node);
    for (const Session* session : in_order) {
        PendingQuery::Node node{session->link, {}};
        // Nodes may not know a job's account, so a coordinator is checked only against the answer.
        bool may_see = viewer.sees_others();
        for (const JobIdentity& job : session->holdings) {
            if (!raw_ids.contains(job.raw_id) && !request.names(job)) continue;
            node.jobs.push_back(job.raw_id);
            may_see = may_see || job.uid == viewer.uid;
        }
        if (may_see && !node.jobs.empty()) query.unasked.push_back(std::move(node));
    }
    query.question.without_series = !limits.needs_series && query.unasked.size() > most_parts_with_series;
    const std::scoped_lock lock{query.mutex};
    query.asked = query.unasked.size();
    query.parts.updates.reserve(query.unasked.size());
    query.changed.notify_one();
}

// A few in each turn of the loop, so that other jobs' questions and answers pass between them. None is sent once the
// time is up.
void Agents::send_questions(const std::weak_ptr<PendingQuery>& pending) {
    constexpr std::size_t most_in_a_turn = 64;
    const auto query = pending.lock();
    if (!query) return;
    const std::size_t munge_calls_before = loop_.work_off_loop();
    for (std::size_t sent = 0; sent < most_in_a_turn && !query->unasked.empty(); ++sent, query->unasked.pop_front()) {
        if (const auto link = query->unasked.front().link.lock()) {
            query->question.request.components = std::move(query->unasked.front().jobs);
            link->send_quickly(encode(FromHub{query->question}));
            continue;
        }
        const std::scoped_lock lock{query->mutex};
        query->asked = query->asked.value_or(1) - 1;
        query->changed.notify_one();
    }
    if (query->unasked.empty()) return;
    const Task go_on = [this, pending] { send_questions(pending); };
    if (loop_.work_off_loop() == munge_calls_before) {
        loop_.post(go_on);
    } else {
        // These links have no key. The next questions wait until MUNGE has come this far.
        loop_.off_loop([task = go_on] { return task; });
    }
}

std::optional<std::vector<std::string>> Agents::nodes(Duration timeout) {
    const auto promise = std::make_shared<std::promise<std::vector<std::string>>>();
    auto answer = promise->get_future();
    loop_.post(
        [this, promise] { promise->set_value(to_vector(by_node_, [](const auto& each) { return each.first; })); });
    return answer.wait_for(timeout) == std::future_status::ready ? std::optional{answer.get()} : std::nullopt;
}

std::set<RawJobId> Agents::held_jobs(std::function<bool(const JobIdentity&)> wanted, Duration timeout) {
    const auto promise = std::make_shared<std::promise<std::set<RawJobId>>>();
    auto answer = promise->get_future();
    loop_.post([this, promise, wanted = std::move(wanted)] {
        std::set<RawJobId> all;
        for (const auto& [node, session] : by_node_) {
            for (const JobIdentity& job : session->holdings) {
                if (wanted(job)) all.insert(job.raw_id);
            }
        }
        promise->set_value(std::move(all));
    });
    return answer.wait_for(timeout) == std::future_status::ready ? answer.get() : std::set<RawJobId>{};
}

LiveParts Agents::ask_nodes(const JobRequest& request, const Viewer& viewer, Duration timeout,
                            const AskLimits& limits) {
    const MonoTime start = mono_now();
    const auto query = std::make_shared<PendingQuery>();
    query->question.request = request;
    loop_.post([this, pending = std::weak_ptr{query}, viewer, limits] {
        const auto wanted = pending.lock();
        if (!wanted) return;
        std::erase_if(pending_queries_, [](const auto& entry) { return entry.second.expired(); });
        wanted->question.number = next_question_++;
        pending_queries_[wanted->question.number] = pending;
        choose_nodes(*wanted, viewer, limits);
        send_questions(pending);
    });
    std::unique_lock lock{query->mutex};
    query->changed.wait_until(lock, start + timeout, [&] { return query->asked.has_value(); });
    const Duration saved = limits.less_time_for_each_node * static_cast<std::int64_t>(query->asked.value_or(0));
    query->changed.wait_until(lock, start + std::max<Duration>(timeout - saved, timeout / 4),
                              [&] { return query->is_answered(); });
    return std::exchange(query->parts, {});
}

}  // namespace sjoule
