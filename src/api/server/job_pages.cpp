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
    const bool was_remembered = rest.places.size() > query.most_jobs;
    if (!was_remembered) {
        HistoryQuery further = query;
        further.most_jobs = std::max(query.most_jobs + 1, query.after.empty() ? 0 : share);
        const std::vector<SortKey> found = places_of_jobs(source, further, viewer);
        rest.places.assign(found.begin(), found.end());
    }
    std::optional<SortKey> last;
    bool has_room = true;
    for (std::size_t count = 0; has_room && count < query.most_jobs && !rest.places.empty(); ++count) {
        const SortKey place = rest.places.front();
        rest.places.pop_front();
        // The job, or what the viewer may see, can have changed since its place was found.
        bool is_there = false;
        visit_if_visible(source, place.handle, query.filter, viewer, [&](const JobSummary& job) {
            is_there = true;
            if (const SortKey present = sort_key(query.order, job); present <= place) {
                has_room = take(job);
            } else if (const auto later = std::ranges::lower_bound(rest.places, present); later != rest.places.end()) {
                // A job that has moved past all of these is found by the next scan.
                rest.places.insert(later, present);
            }
        });
        // An array's task gets a new key once its raw id is known, and only a new scan finds it.
        if (was_remembered && !is_there && place.handle.key < 0)
            return last ? cursor_of(query.order, *last) : query.after;
        last = place;
    }
    if (rest.places.empty() || !last) return {};
    std::string next = rest.next_query.after = cursor_of(query.order, *last);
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
