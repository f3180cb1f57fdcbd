#pragma once

#include <set>

#include "core/system/descriptor.hpp"
#include "saving/controls/control.hpp"
#include "saving/controls/journal_path.hpp"

namespace sjoule {

struct JournalEntry {
    DeviceSetting setting;
    std::int64_t original = 0;
    std::int64_t current = 0;             // What we last read back.
    std::optional<std::int64_t> pending;  // A write that has begun, and may or may not have happened.
    std::set<std::int64_t> written;       // Every value but the original that we have written or begun to write.

    // Whether we can have caused that value, at any time.
    [[nodiscard]] bool is_ours(std::int64_t value) const;
    // Whether nobody else has changed the setting since we last did.
    [[nodiscard]] bool is_expected(std::int64_t value) const { return value == current || value == pending; }
};

// What one job's settings were, and what we made of them.
struct Journal {
    RawJobId job = 0;
    std::vector<JournalEntry> entries;

    JournalEntry* find(const DeviceSetting& setting);
};

std::vector<RawJobId> jobs_with_journal(const std::string& run_dir);
// It has no entries if there is no such file.
Result<Journal> read_journal(const std::string& run_dir, RawJobId job);

// Whoever changes a journal or a setting holds this. It waits a few seconds at most.
Result<Descriptor> lock_journals(const std::string& run_dir);
Result<> write_journal(const std::string& run_dir, const Journal& journal);
Result<> remove_journal(const std::string& run_dir, RawJobId job);

}  // namespace sjoule
