#pragma once

#include <atomic>
#include <map>

#include "core/system/pending_connections.hpp"
#include "health/cluster_health.hpp"
#include "link/protocol/link.hpp"
#include "link/protocol/messages.hpp"
#include "link/server/carbon_counters.hpp"
#include "link/server/energy_counters.hpp"
#include "store/database/write_queue.hpp"
#include "store/queries/job_query.hpp"

namespace sjoule {

// How a question to very many nodes is kept within its time.
struct AskLimits {
    NodeInterval nodes{};
    Duration less_time_for_each_node{};  // It is left for the work that follows.
    bool needs_series = true;            // If not, they are left out for a job that is too large to read them.
};

// The hub's side of its agents' connections. accept() and all that is private happen on the loop.
class Agents {
public:
    Agents(EventLoop& loop, Signer signer, WriteQueue& writer, std::uint32_t agent_uid = 0, HealthTiming timing = {});

    void accept(const std::shared_ptr<Stream>& stream);

    // Asks the nodes that hold a job for its figures now, and blocks until they have answered
    // or the time is up. Nodes are not troubled for a viewer who could not be shown the answer.
    LiveParts ask_nodes(const JobRequest& request, const Viewer& viewer, Duration timeout,
                        const AskLimits& limits = {});
    LiveParts ask_about(const std::vector<RawJobId>& raw_ids, const Viewer& viewer, Duration timeout) {
        return raw_ids.empty() ? LiveParts{} : ask_nodes({{raw_ids.front()}, {}, raw_ids, false}, viewer, timeout);
    }
    // The wanted jobs that connected nodes hold. None if the loop does not answer in time, and it may call `wanted`
    // later.
    std::set<RawJobId> held_jobs(std::function<bool(const JobIdentity&)> wanted, Duration timeout);
    // The names of the connected nodes. It is empty if the loop does not answer in time.
    std::optional<std::vector<std::string>> nodes(Duration timeout);
    // What the connected nodes could slow. It is empty if the loop does not answer in time.
    OffersByJob offers(Duration timeout);
    void send_permits(PermitsByNode permits);
    [[nodiscard]] const EnergyCounters& counters() const { return *counters_; }
    ClusterHealth& health() { return health_; }
    [[nodiscard]] CarbonCounters& carbon() const { return *carbon_; }
    [[nodiscard]] std::size_t connected() const { return connected_; }

private:
    struct Session;
    struct PendingQuery;

    void take(const std::shared_ptr<Session>& session, const std::string& bytes);
    void take_hello(const std::shared_ptr<Session>& session, const Hello& hello);
    void take_holdings(Session& session, std::vector<JobIdentity> jobs);
    void take_batch(const std::shared_ptr<Session>& session, std::string bytes);
    void submit_batch(const std::shared_ptr<Session>& session, std::string bytes);
    void submit_held_batches();
    void take_health(Session& session, HealthReport report);
    void send_acks();
    void take_answer(const std::string& node, Answer answer);
    void relay(const Session& from, const LevelOrder& order);
    void closed(const std::shared_ptr<Session>& session, const Error& reason);
    [[nodiscard]] std::set<const Session*> holders_of(const JobRequest& request) const;
    void choose_nodes(PendingQuery& query, const Viewer& viewer, const AskLimits& limits) const;
    void send_questions(const std::weak_ptr<PendingQuery>& pending);

    EventLoop& loop_;
    Signer signer_;
    WriteQueue& writer_;
    std::uint32_t agent_uid_;
    ClusterHealth health_;
    std::map<std::string, std::shared_ptr<Session>> by_node_;
    std::map<std::uint64_t, std::weak_ptr<PendingQuery>> pending_queries_;
    std::uint64_t next_question_ = 1;
    // Under the raw id of each job that it holds, and the number of its array or heterogeneous job.
    std::set<std::pair<std::uint32_t, const Session*>> by_job_;
    PendingConnections unauthenticated_{{.per_address = 64, .total = 4096, .grace = 2s}};
    std::size_t batches_in_flight_ = 0;
    std::deque<std::pair<std::shared_ptr<Session>, Ack>> acks_;
    std::unique_ptr<Timer> acks_timer_;
    bool holds_batches_ = false;
    std::unique_ptr<Timer> held_batches_timer_;
    MonoTime next_refusal_to_log_;
    std::atomic<std::size_t> connected_ = 0;
    FaultLog refusals_;
    std::shared_ptr<EnergyCounters> counters_ = std::make_shared<EnergyCounters>();
    std::shared_ptr<CarbonCounters> carbon_ = std::make_shared<CarbonCounters>();
};

}  // namespace sjoule
