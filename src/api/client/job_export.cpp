#include "api/client/job_export.hpp"

#include <future>

#include "api/json/json.hpp"

namespace sjoule {

Result<> each_page_of_jobs(HistoryQuery query, const std::function<Result<std::string>(const HistoryQuery&)>& ask,
                           const std::function<Result<>(std::vector<Job>)>& take) {
    Result<std::string> text = ask(query);
    while (text) {
        // The hub makes the next page while this one is read. With a limit, the next one's size is not known yet.
        query.after = query.most_jobs == 0 ? next_of_page_of_jobs(*text) : "";
        std::future<Result<std::string>> following;
        if (!query.after.empty()) following = std::async(std::launch::async, ask, query);

        auto page = parse_page_of_jobs_json(*text);
        if (!page) return fail(page.error());
        const std::size_t count = page->jobs.size();
        if (auto taken = take(std::move(page->jobs)); !taken) return taken;
        if (page->next.empty() || (query.most_jobs > 0 && count >= query.most_jobs)) return {};
        if (query.most_jobs > 0) query.most_jobs -= count;
        query.after = page->next;
        text = following.valid() ? following.get() : ask(query);
    }
    return fail(text.error());
}

}  // namespace sjoule
