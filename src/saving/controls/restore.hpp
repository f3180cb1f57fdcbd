#pragma once

#include "saving/controls/journal.hpp"

// Putting settings back. The caller holds the journals' lock.
namespace sjoule {

// Keeps the first error, and counts the others. A socket can have hundreds of settings that fail alike.
class Failures {
public:
    void add(const Error& error);
    [[nodiscard]] Result<> result() const;

private:
    std::string first_;
    int count_ = 0;
};

// Writes the original if the present value is ours. It gives the value that is then in force.
Result<std::int64_t> put_back(DeviceAccess& access, const JournalEntry& entry);

// It goes on after a failure, and then keeps the journal.
Result<> restore_job(DeviceAccess& access, RawJobId job, bool job_has_ended);

}  // namespace sjoule
