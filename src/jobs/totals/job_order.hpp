#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/model/job_summary.hpp"

namespace sjoule {

// Time is oldest first. The others are largest first, with the unknown last.
enum class JobOrder : std::uint8_t { time, energy, waste };

constexpr std::array<std::string_view, 3> order_names{"time", "energy", "waste"};
constexpr const auto& names_of(JobOrder) { return order_names; }

// A job's place in a total order.
struct SortKey {
    std::int64_t rank = 0;
    std::int64_t number = 0;
    std::int64_t index = 0;
    JobHandle handle;

    auto operator<=>(const SortKey&) const = default;
};

// When it started, or else when it left or joined the queue.
std::optional<WallTime> listed_time(const JobSummary& job);

std::int64_t rank_in(JobOrder order, std::optional<WallTime> time, Real joules, Real wasted_joules);
SortKey sort_key(JobOrder order, const JobSummary& job);

// Keeps the first or the last `most` of a stream, or all if that is 0.
template <class Value>
class TopN {
public:
    struct Entry {
        SortKey key;
        Value value;
    };

    enum class Keep : std::uint8_t { first, last };

    TopN(Keep keep, std::size_t most) : preferred_{keep}, most_{most} {}

    // Calls `make` only for a value that is kept for now.
    void offer(const SortKey& key, auto&& make) {
        if (most_ != 0 && entries_.size() == most_) {
            ++left_out_;
            if (!preferred_(key, entries_.front().key)) return;
            std::pop_heap(entries_.begin(), entries_.end(), preferred_);
            entries_.pop_back();
        }
        entries_.push_back({key, make()});
        if (most_ != 0) std::push_heap(entries_.begin(), entries_.end(), preferred_);
    }

    [[nodiscard]] std::int64_t left_out() const { return left_out_; }

    std::vector<Entry> take_in_order() {
        std::sort(entries_.begin(), entries_.end(), Preferred{Keep::first});
        return std::exchange(entries_, {});
    }

private:
    struct Preferred {
        Keep keep;

        bool operator()(const SortKey& a, const SortKey& b) const { return keep == Keep::first ? a < b : b < a; }
        bool operator()(const Entry& a, const Entry& b) const { return (*this)(a.key, b.key); }
    };

    Preferred preferred_;
    std::size_t most_;
    std::vector<Entry> entries_;
    std::int64_t left_out_ = 0;
};

struct JobPage {
    std::vector<JobHandle> jobs;
    std::string next;  // The cursor for the page after it. Empty at the end.
};

// That of the page which follows the job in this place.
std::string cursor_of(JobOrder order, const SortKey& key);
std::optional<SortKey> parse_cursor(std::string_view text, JobOrder order);
// Whether it is the `next` of a page in that order.
bool is_cursor(std::string_view text, JobOrder order);

// A cursor holds the last job's place and not a count, so jobs that arrive between pages shift nothing.
class JobPager {
public:
    // `most` may be 0 for all. Nothing follows a text that is not a cursor of this order.
    JobPager(JobOrder order, std::size_t most, std::string_view after);

    void add(const JobSummary& job);
    JobPage finish() &&;
    std::vector<SortKey> places() &&;

private:
    struct Nothing {};

    JobOrder order_;
    bool from_start_;
    std::optional<SortKey> after_;
    TopN<Nothing> page_;
};

}  // namespace sjoule
