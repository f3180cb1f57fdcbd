#include "link/protocol/batch_outline.hpp"
#include "store/database/records.hpp"
#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {

// The latest batches of one node, as far back as they have been read. Its other jobs need the same ones.
class NodeJournal {
public:
    struct Row {
        std::int64_t id = 0;
        WallTime until;
        std::vector<JobInBatch> jobs;  // None if it is damaged.
    };

    NodeJournal(std::string node, std::int64_t changes) : node_{std::move(node)}, changes_{changes} {}

    [[nodiscard]] bool is_of(const std::string& node, std::int64_t changes) const {
        return node == node_ && changes == changes_;
    }

    // The latest has the age 0. It is null past the oldest, and valid until the next call.
    const Row* row(sql::Database& database, std::size_t age) {
        while (age >= rows_.size() && has_more_) read_next(database);
        return age < rows_.size() ? &rows_[age] : nullptr;
    }

private:
    void read_next(sql::Database& database) {
        auto found = database.query(
            "SELECT id, until, batch, checksum FROM journal WHERE node = ? AND id < ? ORDER BY id DESC LIMIT 1", node_,
            rows_.empty() ? std::numeric_limits<std::int64_t>::max() : rows_.back().id);
        has_more_ = found.next();
        if (!has_more_) return;
        const StoredRecord record{found, 2};
        const bool is_whole = record.checksum ? !record.fails_checksum() : batch_in(record, node_).has_value();
        rows_.push_back({found.integer(0), found.time(1), {}});
        if (is_whole) rows_.back().jobs = jobs_in_batch(record.bytes, node_);
    }

    std::string node_;
    std::int64_t changes_;  // How many the connection had made. After another, these rows may be out of date.
    std::vector<Row> rows_;
    bool has_more_ = true;
};

void StoreReader::read_journal(const NodeUsage& usage, WallTime since, std::vector<UsageUpdate>& latest_first) const {
    const std::int64_t changes = database().integer("SELECT total_changes()").value_or(0);
    if (!journal_ || !journal_->is_of(usage.node, changes))
        journal_ = std::make_shared<NodeJournal>(usage.node, changes);
    bool needs_more = true;
    for (std::size_t age = 0; needs_more; ++age) {
        const NodeJournal::Row* row = journal_->row(database(), age);
        if (row == nullptr) return;
        bool is_damaged = row->jobs.empty();
        for (const JobInBatch& job : row->jobs) {
            if (job.raw_id != usage.identity.raw_id || job.first_seen != usage.first_seen) continue;
            auto series = job.series();
            is_damaged = is_damaged || !series;
            if (series) latest_first.emplace_back().series = std::move(*series);
            needs_more = job.until >= since;
        }
        if (is_damaged && may_be_in_batch(usage, row->until))
            note_damage({usage.identity.raw_id, RecordKind::journal, row->id, "", usage.node, usage.first_seen});
    }
}

}  // namespace sjoule
