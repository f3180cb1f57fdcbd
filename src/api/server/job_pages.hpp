#pragma once

#include <deque>
#include <list>
#include <mutex>

#include "jobs/merge/answers.hpp"

namespace sjoule {

// Gives a query's jobs a page at a time. Finding a page's jobs takes a scan of all that match. So for a caller who goes
// on to a second page, it remembers the order of the jobs that follow. Any thread may call it.
class JobPages {
public:
    // It gives false when the page is full.
    using Take = std::function<bool(const JobSummary&)>;

    // Each place takes 40 bytes, and one export gets at most half of them.
    explicit JobPages(std::size_t most_places = 2'000'000) : most_places_{most_places} {}

    // Hands over at most `query.most_jobs`, as they are now. It gives the next page's cursor, or none after the last.
    std::string read(const JobSource& source, const HistoryQuery& query, const Viewer& viewer, MonoTime now,
                     const Take& take);

private:
    struct Export {
        std::uint32_t uid = 0;
        HistoryQuery next_query;  // Without its page's size.
        MonoTime read_at;
        std::deque<SortKey> places{};
    };

    std::size_t take_remembered(Export& wanted);
    void remember(Export rest);

    std::size_t most_places_;
    std::mutex mutex_;
    std::list<Export> exports_;  // The one that was read last comes first.
};

}  // namespace sjoule
