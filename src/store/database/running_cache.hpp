#pragma once

#include <mutex>
#include <unordered_map>

#include "store/database/store.hpp"

namespace sjoule {

// A node is silent if it was last heard before a cutoff, which moves with the clock. These are the cutoffs for which
// the same nodes of a job are silent.
class CutoffRange {
public:
    // It ends after five minutes even if all are silent, so that what was kept of an ended job does not stay for ever.
    explicit CutoffRange(WallTime cutoff) : cutoff_{cutoff}, last_{cutoff + 5min} {}

    void add_node(WallTime last_heard) {
        if (last_heard >= cutoff_) {
            last_ = std::min(last_, last_heard);
        } else {
            first_ = std::max(first_, last_heard + 1ms);
        }
    }
    // For a value that depends on the time in some other way.
    void clear() { last_ = WallTime::min(); }

    [[nodiscard]] bool contains(WallTime cutoff) const { return first_ <= cutoff && cutoff <= last_; }
    [[nodiscard]] bool ends_before(WallTime cutoff) const { return last_ < cutoff; }

private:
    WallTime cutoff_;
    WallTime first_ = WallTime::min();
    WallTime last_;
};

// What was calculated from each running job, for as long as calculating it again would give the same. A job changes
// once in each batch, and is asked about more often. Any thread may use it.
template <class Value>
class RunningCache {
public:
    // `make` takes a CutoffRange, adds the job's nodes to it, and gives the value.
    std::shared_ptr<const Value> get(const StoreReader& store, JobKey key, std::optional<std::int64_t> revision,
                                     WallTime cutoff, const auto& make) {
        if (auto kept = revision ? find(key, *revision, cutoff) : nullptr) return kept;
        CutoffRange range{cutoff};
        auto value = std::make_shared<const Value>(make(range));
        // Damage changes the revision only once the writer has set it aside.
        const Damages& damage = store.new_damage();
        const bool is_damaged = damage.lower_bound({key}) != damage.lower_bound({key + 1});
        const std::scoped_lock lock{mutex_};
        ++misses_;
        if (revision && !is_damaged && range.contains(cutoff))
            entries_.insert_or_assign(key, Entry{*revision, range, value});
        return value;
    }

    // How many values have been calculated.
    [[nodiscard]] std::int64_t misses() const {
        const std::scoped_lock lock{mutex_};
        return misses_;
    }

    [[nodiscard]] std::size_t size() const {
        const std::scoped_lock lock{mutex_};
        return entries_.size();
    }

private:
    struct Entry {
        std::int64_t revision = 0;
        CutoffRange range;
        std::shared_ptr<const Value> value;
    };

    std::shared_ptr<const Value> find(JobKey key, std::int64_t revision, WallTime cutoff) {
        const std::scoped_lock lock{mutex_};
        if (std::chrono::abs(cutoff - swept_) >= 1min) {
            swept_ = cutoff;
            std::erase_if(entries_, [&](const auto& entry) { return entry.second.range.ends_before(cutoff); });
        }
        const auto found = entries_.find(key);
        const bool holds =
            found != entries_.end() && found->second.revision == revision && found->second.range.contains(cutoff);
        return holds ? found->second.value : nullptr;
    }

    mutable std::mutex mutex_;
    std::unordered_map<JobKey, Entry> entries_;
    WallTime swept_;
    std::int64_t misses_ = 0;
};

}  // namespace sjoule
