#include "jobs/totals/job_order.hpp"

#include <bit>
#include <limits>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "jobs/totals/tally.hpp"

namespace sjoule {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

// Positive doubles are in the same order as their bits.
std::int64_t largest_first(Real amount) {
    if (!if_finite(amount)) return Limits::max();
    return *amount > 0 ? -std::bit_cast<std::int64_t>(*amount) : 0;
}

}  // namespace

std::string cursor_of(JobOrder order, const SortKey& key) {
    std::string text{name_of(order)};
    for (const std::int64_t part : {key.rank, key.number, key.index, key.handle.key, key.handle.attempt}) {
        (text += '.') += std::to_string(part);
    }
    return text;
}

std::optional<SortKey> parse_cursor(std::string_view text, JobOrder order) {
    constexpr std::size_t longest = 128;
    if (text.size() > longest) return std::nullopt;
    const auto parts = split(text, '.');
    std::array<std::int64_t, 5> numbers{};
    if (parts.size() != numbers.size() + 1 || parts.front() != name_of(order)) return std::nullopt;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const auto number = parse_integer<std::int64_t>(parts[i + 1]);
        if (!number) return std::nullopt;
        numbers.at(i) = *number;
    }
    return SortKey{numbers[0], numbers[1], numbers[2], {numbers[3], numbers[4]}};
}

std::optional<WallTime> listed_time(const JobSummary& job) {
    if (job.ran && job.start) return job.start;
    return job.end ? job.end : job.submit;
}

std::int64_t rank_in(JobOrder order, std::optional<WallTime> time, Real joules, Real wasted_joules) {
    if (order == JobOrder::time) return time ? time->time_since_epoch().count() : Limits::min();
    return largest_first(order == JobOrder::energy ? joules : wasted_joules);
}

SortKey sort_key(JobOrder order, const JobSummary& job) {
    // The tasks that have not started come after those of their array that have.
    const std::int64_t index = !job.task_list ? job.id->index : Limits::max();
    return {rank_in(order, listed_time(job), job.used.energy.joules, job.waste.joules), job.id->number, index,
            job.handle};
}

bool is_cursor(std::string_view text, JobOrder order) { return parse_cursor(text, order).has_value(); }

JobPager::JobPager(JobOrder order, std::size_t most, std::string_view after)
    : order_{order},
      from_start_{after.empty()},
      after_{parse_cursor(after, order)},
      page_{TopN<Nothing>::Keep::first, most} {}

void JobPager::add(const JobSummary& job) {
    const SortKey key = sort_key(order_, job);
    if (from_start_ || (after_ && *after_ < key)) page_.offer(key, [] { return Nothing{}; });
}

std::vector<SortKey> JobPager::places() && {
    return to_vector(page_.take_in_order(), [](const auto& entry) { return entry.key; });
}

JobPage JobPager::finish() && {
    const auto entries = page_.take_in_order();
    JobPage page{to_vector(entries, [](const auto& entry) { return entry.key.handle; }), {}};
    if (page_.left_out() > 0) page.next = cursor_of(order_, entries.back().key);
    return page;
}

}  // namespace sjoule
