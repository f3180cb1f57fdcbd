#pragma once

#include "grid/errands.hpp"
#include "hub/writer.hpp"
#include "model/finding.hpp"
#include "system/periodic.hpp"

namespace sjoule {

// Keeps the grid's intensities in the store: forecasts, actual values as they come, and the past as far back as the
// jobs go. It has a thread of its own, since a service can be slow.
class GridKeeper {
public:
    GridKeeper(const Settings& settings, std::string token, Writer& writer);
    GridKeeper(const GridKeeper&) = delete;
    GridKeeper& operator=(const GridKeeper&) = delete;
    ~GridKeeper();

    // From now on. A file is looked at first, so that no job is planned by the one before.
    IntensitySeries forecast();
    [[nodiscard]] Findings health() const;

private:
    void read_file();
    void run_errand();
    Result<> store(const IntensitySlots& slots, bool has_forecast);
    void note(std::size_t kind, const Result<>& outcome, const std::string& consequence);

    const CarbonSettings& carbon_;
    const std::string source_;
    const std::string token_;
    Writer& writer_;
    std::atomic<bool> stopping_ = false;
    std::optional<Errands> errands_;

    std::mutex reading_;
    std::optional<std::string> file_version_;

    mutable std::mutex mutex_;
    std::array<FaultLog, 3> faults_;  // For each kind of question.
    IntensitySlots forecast_;
    std::optional<Periodic> rounds_;
};

}  // namespace sjoule
