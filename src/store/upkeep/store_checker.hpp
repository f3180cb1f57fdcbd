#pragma once

#include <atomic>

#include "core/model/finding.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

struct StoreCheck {
    WallTime ended;
    Text fault;  // In SQLite's own structure, or why the file could not be read.
};

// Reads the whole store on a thread of its own: at once, then daily, and when asked. It has the writer set aside the
// damaged records that it finds.
class StoreChecker {
public:
    StoreChecker(std::string path, WriteQueue& writer);
    StoreChecker(const StoreChecker&) = delete;
    StoreChecker& operator=(const StoreChecker&) = delete;
    ~StoreChecker();

    // Waits that long at most for a check that begins after this call.
    void check_again(Duration patience);
    [[nodiscard]] std::optional<StoreCheck> last_check() const;

private:
    void serve();
    Result<Text> check();

    std::string path_;
    WriteQueue& writer_;
    FaultLog fault_;
    std::atomic<bool> stopping_ = false;
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    bool is_asked_ = true;
    MonoTime rested_at_;
    std::uint64_t begun_ = 0;
    std::uint64_t ended_ = 0;
    std::optional<StoreCheck> last_;
    std::thread thread_;
};

// The rows of `sjoule doctor`. Without `names_jobs` they only count the damaged records.
Findings judge_store(const std::optional<StoreCheck>& check, const Result<Damages>& set_aside, bool names_jobs,
                     WallTime now);

}  // namespace sjoule
