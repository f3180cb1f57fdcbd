#include "api/server/job_pages.hpp"

namespace sjoule {
namespace {

constexpr Duration export_is_remembered_for = 10min;
// As many as the requests that one user may have at the hub.
constexpr int most_exports_of_a_user = 16;

}  // namespace

std::string JobPages::read(const JobSource& source, const HistoryQuery& query, const Viewer& viewer, MonoTime now,
                           const Take& take) {
    Export rest{viewer.uid, query, now};
    rest.next_query.most_jobs = 0;
    const std::size_t share = take_remembered(rest);
    // So the last page is always looked for anew, and it has the jobs that came in during the export.
    if (rest.places.size() <= query.most_jobs) {
        HistoryQuery further = query;
        further.most_jobs = std::max(query.most_jobs + 1, query.after.empty() ? 0 : share);
        const std::vector<SortKey> found = places_of_jobs(source, further, viewer);
        rest.places.assign(found.begin(), found.end());
    }
    SortKey last;
    bool has_room = true;
    for (std::size_t count = 0; has_room && count < query.most_jobs && !rest.places.empty(); ++count) {
        last = rest.places.front();
        rest.places.pop_front();
        // The job, or what the viewer may see, can have changed since its place was found.
        visit_if_visible(source, last.handle, query.filter, viewer,
                         [&](const JobSummary& job) { has_room = take(job); });
    }
    if (rest.places.empty()) return {};
    std::string next = rest.next_query.after = cursor_of(query.order, last);
    if (rest.places.size() > query.most_jobs) remember(std::move(rest));
    return next;
}

// It gives the number of places that are this export's fair share.
std::size_t JobPages::take_remembered(Export& wanted) {
    const std::scoped_lock lock{mutex_};
    exports_.remove_if([&](const Export& each) { return wanted.read_at - each.read_at > export_is_remembered_for; });
    const auto found = std::ranges::find_if(
        exports_, [&](const Export& each) { return each.uid == wanted.uid && each.next_query == wanted.next_query; });
    if (found != exports_.end()) {
        wanted.places = std::move(found->places);
        exports_.erase(found);
    }
    return most_places_ / std::max<std::size_t>(2, exports_.size() + 1);
}

// Where memory is short, the longest list is halved. To drop whole lists would have exports take turns to scan.
void JobPages::remember(Export rest) {
    const std::scoped_lock lock{mutex_};
    const std::uint32_t uid = rest.uid;
    exports_.push_front(std::move(rest));
    int own = 0;
    exports_.remove_if([&](const Export& each) { return each.uid == uid && ++own > most_exports_of_a_user; });
    std::size_t places = 0;
    for (const Export& each : exports_) places += each.places.size();
    while (places > most_places_) {
        auto& longest =
            std::ranges::max_element(exports_, {}, [](const Export& each) { return each.places.size(); })->places;
        places -= longest.size() - longest.size() / 2;
        longest.resize(longest.size() / 2);
    }
}

}  // namespace sjoule
