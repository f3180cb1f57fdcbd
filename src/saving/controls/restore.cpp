#include "saving/controls/restore.hpp"

#include <fmt/core.h>

namespace sjoule {

void Failures::add(const Error& error) {
    if (count_++ == 0) first_ = error.message;
}

Result<> Failures::result() const {
    if (count_ == 0) return {};
    return fail(count_ == 1 ? first_ : fmt::format("{} (the first of {} failures)", first_, count_));
}

Result<std::int64_t> put_back(DeviceAccess& access, const JournalEntry& entry) {
    auto present = entry.setting.control->read(access, entry.setting.target);
    // The job must not stay lowered meanwhile. The failure keeps the journal until the original has been seen.
    if (!present && entry.setting.control->may_be_hidden && (entry.pending || entry.current != entry.original))
        std::ignore = entry.setting.control->write(access, entry.setting.target, entry.original);
    if (!present) return present;
    const bool may_be_delayed = entry.pending && entry.setting.control->longest_delay > Duration{};
    const bool needs_write = entry.is_ours(*present) || (may_be_delayed && *present == entry.original);
    if (!needs_write) return present;
    return write_and_check(access, entry.setting, entry.original).map([&] { return entry.original; });
}

Result<> restore_job(DeviceAccess& access, RawJobId job, bool job_has_ended) {
    const auto journal = read_journal(access.paths().run_dir, job);
    if (!journal) return fail(journal.error());
    Failures failures;
    bool may_come_back = false;
    for (const JournalEntry& entry : journal->entries) {
        const auto value = put_back(access, entry);
        if (!value) {
            failures.add({fmt::format("cannot restore {} to {} after job {}: {}", entry.setting.device,
                                      entry.setting.control->format(entry.original), job, value.error().message)});
        }
        may_come_back |= value && *value != entry.original && entry.setting.control->saved_by_slurm;
    }
    if (!failures.result() || (may_come_back && !job_has_ended)) return failures.result();
    return remove_journal(access.paths().run_dir, job);
}

}  // namespace sjoule
