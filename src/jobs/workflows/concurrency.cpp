#include "jobs/workflows/concurrency.hpp"

#include <algorithm>

namespace sjoule {

Concurrency concurrency_of(const std::vector<TimeSpan>& jobs, std::size_t slices) {
    if (jobs.empty()) return {};
    std::vector<std::pair<WallTime, int>> changes;
    changes.reserve(2 * jobs.size());
    double job_seconds = 0;
    for (const auto& [from, to] : jobs) {
        // Slurm's times are whole seconds, so a short job can have no length.
        changes.emplace_back(from, 1);
        changes.emplace_back(std::max(to, from + 1ms), -1);
        job_seconds += to_seconds(to - from);
    }
    std::ranges::sort(changes);
    const WallTime start = changes.front().first;
    const std::int64_t length_ms = (changes.back().first - start).count();
    const auto count = static_cast<std::int64_t>(slices);
    Concurrency found{0, {}, static_cast<double>(length_ms) / 1000 / static_cast<double>(slices), {}};
    found.peaks.resize(slices);
    if (job_seconds > 0) found.mean = job_seconds * 1000 / static_cast<double>(length_ms);
    std::int64_t running = 0;
    for (std::size_t i = 0; i + 1 < changes.size(); ++i) {
        running += changes[i].second;
        const std::int64_t from_ms = (changes[i].first - start).count();
        const std::int64_t to_ms = (changes[i + 1].first - start).count();
        for (std::int64_t slice = from_ms * count / length_ms; to_ms > from_ms && slice * length_ms < to_ms * count;
             ++slice) {
            std::int64_t& peak = found.peaks.at(static_cast<std::size_t>(slice));
            peak = std::max(peak, running);
        }
    }
    found.peak = std::ranges::max(found.peaks);
    return found;
}

}  // namespace sjoule
