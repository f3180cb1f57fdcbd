#pragma once

#include "carbon/sources/services.hpp"
#include "core/model/finding.hpp"
#include "policy/decision/emails.hpp"
#include "policy/decision/loads.hpp"
#include "store/database/write_queue.hpp"
#include "store/queries/job_query.hpp"
#include "support/fake_slurm.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {

// The hub's workers with a real store, in simulated time that starts at noon. Slurm, the nodes, mail and the grid's
// service are fakes. Every setting has its default unless a test changes it.
class SimulatedHub : public testing::Test {
protected:
    enum class Role : std::uint8_t { grid, queue, history, policy };

    struct Mail {
        WallTime time;  // When sendmail had taken it.
        std::string recipient;
        Email email;
    };
    struct GridRequest {
        WallTime time;
        GridQuestion question;
    };

    // Only these workers run. The queue's includes the carbon planner, and the policy's brings the nodes with it.
    explicit SimulatedHub(std::set<Role> roles);
    ~SimulatedHub() override;

    // Starts the hub if it is stopped, and runs all rounds that are due before that long after noon.
    void run_until(std::chrono::seconds elapsed);
    // The hub loses all that is not in its store. It stays stopped until that long after noon.
    void stop_until(std::chrono::seconds elapsed);
    void restart() { stop_until(clock.elapsed); }

    void in_store(const std::function<void(StoreWriter&)>& work);
    // The problems that `sjoule doctor` would show for the policy, the planner and the grid, one on each line.
    [[nodiscard]] std::string problems() const;

    Settings settings;
    Policy policy;
    ManualClock clock;
    FakeSlurm slurm{clock};
    std::optional<Role> serving;  // Whose round is in progress.

    std::function<std::int64_t(RawJobId, WallTime)> gpu_watts = [](RawJobId, WallTime) { return 50; };
    std::function<LoadRow(RawJobId, WallTime from, WallTime to)> read_row =
        [this](RawJobId job, WallTime from, WallTime to) { return LoadRow{gpu_watts(job, to) * ((to - from) / 1s)}; };
    bool nodes_answer = true;
    std::function<void(const std::vector<RawJobId>&)> before_asking_nodes = [](const std::vector<RawJobId>&) {};

    bool sendmail_fails = false;
    std::chrono::seconds sendmail_takes{};
    std::vector<Mail> mails;
    std::vector<PolicyRecord> webhook_records;

    std::function<double(WallTime)> intensity = [](WallTime) { return 300; };
    std::function<std::optional<GridFailure>(const GridQuestion&)> grid_failure = [](const GridQuestion&) {
        return std::nullopt;
    };
    std::vector<GridRequest> grid_requests;

private:
    struct Daemon;
    // One attempt on its node, with the rows that the agent has yet to send.
    struct NodeJob {
        UsageUpdate unsent;
        WallTime last_row;
    };

    void sample(NodeJob& job) const;
    Duration send_batches();
    LiveParts ask_nodes(const std::vector<RawJobId>& raw_ids);
    Result<> send_email(const std::string& recipient, const Email& email);
    GridAnswer ask_grid(const GridQuestion& question);

    std::set<Role> roles_;
    Scratch folder_{Scratch::in_memory()};
    std::optional<WriteQueue> writer_;
    std::map<StoreReader::AttemptKey, NodeJob> node_jobs_;
    std::int64_t batches_ = 0;
    std::unique_ptr<Daemon> daemon_;
};

}  // namespace sjoule::test
