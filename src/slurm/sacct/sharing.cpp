#include "slurm/sacct/sharing.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "core/model/hostlist.hpp"
#include "slurm/sacct/values.hpp"

namespace sjoule::sacct {
namespace {

struct Node {
    std::uint32_t held_until = 0;
    std::uint32_t holder = 0;
};

// Nodes with neighbouring numbers are kept together, so that a long range needs few lookups.
class Nodes {
public:
    static constexpr std::uint32_t page_size = 16;
    using Page = std::array<Node, page_size>;

    Page& page_of(Word cluster, const HostRange& range, std::uint32_t number) {
        if (range.stem != stem_.view()) stem_ = stems_.add(range.stem);
        const Key key{cluster.identity(), stem_.identity(), std::uint64_t{range.digits} << 32U | number / page_size};
        Recent& recent = recent_[Hash{}(key) % recent_.size()];
        if (recent.page == nullptr || recent.key != key) recent = {key, &pages_[key]};
        return *recent.page;
    }

private:
    struct Key {
        const void* cluster = nullptr;
        const void* stem = nullptr;
        std::uint64_t digits_and_page = 0;

        bool operator==(const Key&) const = default;
    };

    struct Hash {
        std::size_t operator()(const Key& key) const noexcept {
            const std::hash<const void*> address;
            return ((address(key.cluster) * 31 + address(key.stem)) * 0x9e3779b97f4a7c15U >> 32U) + key.digits_and_page;
        }
    };

    struct Recent {
        Key key;
        Page* page = nullptr;
    };

    WordPool stems_;
    Word stem_;
    std::unordered_map<Key, Page, Hash> pages_;
    std::array<Recent, 2048> recent_;
};

// A job's start in the upper half, and its place in the lower.
using Turn = std::uint64_t;

// By radix, since a million comparisons' worth of mispredicted branches would take as long as reading the dump.
void sort_by_start(std::vector<Turn>& turns) {
    if (std::is_sorted(turns.begin(), turns.end())) return;
    constexpr unsigned digit_bits = 11;
    std::vector<Turn> sorted(turns.size());
    for (unsigned shift = 32; shift < 64; shift += digit_bits) {
        std::array<std::size_t, std::size_t{1} << digit_bits> places{};
        const auto digit = [&](Turn turn) { return (turn >> shift) % places.size(); };
        for (const Turn turn : turns) ++places[digit(turn)];
        std::size_t before = 0;
        for (std::size_t& place : places) before += std::exchange(place, before);
        for (const Turn turn : turns) sorted[places[digit(turn)]++] = turn;
        turns.swap(sorted);
    }
}

std::uint32_t end_of(const AccountedJob& job) {
    if (job.end || !job.elapsed_seconds) return job.end.value_or(0);
    return packed<std::uint32_t>(Value{*job.start} + *job.elapsed_seconds + job.suspended_seconds.value_or(0))
        .value_or(0);
}

class Sweep {
public:
    explicit Sweep(std::size_t jobs) : verdicts(jobs) {}

    // In the order of their starts.
    void admit(const AccountedJob& job, std::uint32_t place) {
        if (!hosts_.parse(job.hostlist.view()) || hosts_.count() == 0) return;
        verdicts[place] = Sharing::none_seen;
        const Node held{end_of(job), place};
        if (held.held_until <= *job.start) return;
        for (const HostRange& range : hosts_.ranges()) occupy(job, range, held);
    }

    std::vector<Sharing> verdicts;

private:
    void occupy(const AccountedJob& job, const HostRange& range, Node held) {
        for (std::uint32_t number = range.first; number <= range.last;) {
            auto& page = nodes_.page_of(job.cluster, range, number);
            const std::uint32_t last = std::min(range.last, number | (Nodes::page_size - 1));
            for (; number <= last; ++number) {
                Node& node = page[number % Nodes::page_size];
                // Any other job still there overlaps the one that stays longest, and was marked when they met.
                if (node.held_until > *job.start && node.holder != held.holder) {
                    verdicts[held.holder] = verdicts[node.holder] = Sharing::shared;
                }
                if (held.held_until > node.held_until) node = held;
            }
        }
    }

    Nodes nodes_;
    HostRanges hosts_;
};

}  // namespace

void find_sharing(AccountedHistory& history) {
    auto& jobs = history.jobs;
    std::vector<Turn> turns;
    turns.reserve(jobs.size());
    std::uint32_t place = 0;
    for (const AccountedJob& job : jobs) {
        if (job.start && end_of(job) > 0 && !job.hostlist.empty() && !job.is_runaway()) {
            turns.push_back(Turn{*job.start} << 32U | place);
        }
        ++place;
    }
    sort_by_start(turns);

    const auto sweep = std::make_unique<Sweep>(jobs.size());
    const auto job_at = [&](std::size_t turn) -> const AccountedJob& {
        return jobs[static_cast<std::uint32_t>(turns[std::min(turn, turns.size() - 1)])];
    };
    for (std::size_t turn = 0; turn < turns.size(); ++turn) {
        // In this order the records lie all over memory, and waiting for each would take most of the time.
        const AccountedJob& coming = job_at(turn + 16);
        __builtin_prefetch(&coming.cluster);
        __builtin_prefetch(&coming.hostlist);
        __builtin_prefetch(&coming.end);
        __builtin_prefetch(job_at(turn + 8).hostlist.identity());
        sweep->admit(job_at(turn), static_cast<std::uint32_t>(turns[turn]));
    }

    auto verdict = sweep->verdicts.begin();
    for (AccountedJob& job : jobs) {
        // Gang scheduling and suspension put other jobs even on the nodes of an exclusive one.
        // A running job is marked too, since those that it shared with may be in no later dump.
        if (job.joules || !job.end) job.sharing = std::max(job.sharing, *verdict);
        ++verdict;
    }
}

}  // namespace sjoule::sacct
