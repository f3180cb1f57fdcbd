#pragma once

#include "core/model/finding.hpp"
#include "store/database/person.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

struct ErasureRequest {
    std::string login;
    WallTime now;  // Slurm already has every job that was submitted before then.
    std::optional<WallTime> until{};
    bool is_dry_run = true;
};

struct ErasureReport {
    Person person;
    PersonRecords records{};
    ErasureState earlier = ErasureState::none;
    std::int64_t store_bytes = 0;
    Text obstacle{};  // Why it cannot be done now. Then nothing has changed.

    [[nodiscard]] bool is_unknown() const { return records.empty() && earlier == ErasureState::none; }
    [[nodiscard]] bool has_work() const { return !records.empty() || earlier == ErasureState::unfinished; }
};

// Removes a person from the store of a running hub. Any thread may call it.
class Eraser {
public:
    using AskQueue = std::function<Result<std::vector<SlurmJob>>()>;

    Eraser(std::string path, WriteQueue& writer, AskQueue ask_queue, LoginLookup host);

    // It returns once the person's bytes have left the store's files. Each step is safe to repeat after a failure.
    Result<ErasureReport> erase(const ErasureRequest& request);

    // A problem for `sjoule doctor` if an erasure was interrupted.
    [[nodiscard]] Findings health(const StoreReader& store) const;

    // Ends an erasure, for which the hub's end would otherwise wait.
    void stop() { stopping_ = true; }

private:
    Result<> read(const std::function<void(const StoreReader&)>& work);
    Result<> write(const std::function<void(StoreWriter&)>& work);
    Result<Text> obstacle_to(const ErasureReport& report);
    Result<> erase_jobs(const Person& person, const std::set<JobKey>& keys);
    Result<> erase_all_jobs(const Person& person, std::set<JobKey> keys);
    Result<> erase_batches(const Person& person);
    Result<> rewrite_files();

    std::string path_;
    WriteQueue& writer_;
    AskQueue ask_queue_;
    LoginLookup host_;
    std::atomic<bool> is_busy_ = false;
    std::atomic<bool> stopping_ = false;
};

}  // namespace sjoule
