#pragma once

#include <functional>
#include <memory>
#include <set>

#include "model/job.hpp"
#include "model/job_request.hpp"
#include "model/result.hpp"
#include "model/usage.hpp"

namespace sjoule {

namespace sql {
class Database;
}

// What can be read inside a transaction. Slurm's facts and our measurements are kept apart.
class StoreReader {
public:
    explicit StoreReader(sql::Database& database) : database_{database} {}

    // Of every attempt that the request may name, whoever's it is.
    [[nodiscard]] std::set<RawJobId> raw_ids(const JobRequest& request) const;
    // One of its tasks, if the number is an array's.
    [[nodiscard]] std::optional<JobId> any_task_of(std::uint32_t number) const;
    [[nodiscard]] std::vector<SlurmJob> slurm_jobs(RawJobId raw_id) const;
    [[nodiscard]] std::vector<NodeUsage> usages(RawJobId raw_id) const;
    [[nodiscard]] std::vector<Series> series(const NodeUsage& usage) const;
    [[nodiscard]] std::map<WallTime, Microjoules> quarters(const NodeUsage& usage) const;
    // A span or quarter hour that the period cuts counts in proportion.
    [[nodiscard]] std::vector<NodeLedger> node_ledgers(WallTime since, WallTime until) const;
    // What that meter learned before, else the median of its kind on other nodes.
    [[nodiscard]] std::optional<Baseline> better_than(const std::string& node, const Baseline& baseline) const;

protected:
    [[nodiscard]] sql::Database& database() const { return database_; }
    [[nodiscard]] std::optional<std::int64_t> usage_id(const NodeUsage& usage) const;

private:
    sql::Database& database_;
};

class StoreWriter : public StoreReader {
public:
    using StoreReader::StoreReader;
    using AttemptKey = std::pair<RawJobId, WallTime>;  // With the time of submission.

    // A batch that has been stored before changes nothing.
    void add_batch(const Batch& batch, std::string_view encoded);
    void pack_journal(const std::string& node);

    void record(const SlurmJob& job);
    [[nodiscard]] std::optional<JobNews> news_of(const NodeUsage& usage) const;
    // The jobs that lack Slurm's verdict and have left its queue.
    std::vector<RawJobId> jobs_to_ask_about(const std::function<bool(const AttemptKey&)>& in_queue);
    // Accounting may never know of a job, so each is asked about only so often.
    void count_inquiry(RawJobId raw_id);

private:
    void add_update(const UsageUpdate& update);
    void add_to_ledger(const std::string& node, const LedgerSpan& span);
    void keep(const std::string& node, const Baseline& baseline);
};

// One connection to the hub's SQLite file, for one thread at a time.
class Store {
public:
    static Result<Store> open_to_write(const std::string& path, const std::string& cluster);
    static Result<Store> open_to_read(const std::string& path);

    // All of `work` is committed, or none.
    Result<> write(const std::function<void(StoreWriter&)>& work);
    Result<> read(const std::function<void(const StoreReader&)>& work);

private:
    Store(std::shared_ptr<sql::Database> database, std::string path);
    Result<> transact(const char* begin, const std::function<void()>& work);

    std::shared_ptr<sql::Database> database_;
    std::string path_;
};

}  // namespace sjoule
