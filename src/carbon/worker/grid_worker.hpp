#pragma once

#include "carbon/sources/request_schedule.hpp"
#include "core/model/finding.hpp"
#include "core/system/clock.hpp"
#include "core/system/worker.hpp"
#include "store/database/write_queue.hpp"

namespace sjoule {

// Keeps the grid's intensities in the store: forecasts, actual values as they come, and the past as far back as the
// jobs go. It needs a thread of its own, since a service can be slow, and no rounds if there is no provider.
class GridWorker final : public Worker {
public:
    // One request to the grid's service, as ask_service() makes it.
    using AskService = std::function<GridAnswer(const GridQuestion&, const std::atomic<bool>& abandon)>;

    GridWorker(const Settings& settings, WriteQueue& writer, const Clock& clock, AskService ask);

    Duration serve(unsigned round) override;
    void abandon() override { stopping_ = true; }

    // From now on. A file is looked at first, so that no job is planned by the one before.
    IntensitySeries forecast();
    [[nodiscard]] Findings health() const;

private:
    void read_file();
    void send_next_request();
    Result<> store(const IntensitySlots& slots, bool has_forecast);
    void note(std::size_t kind, const Result<>& outcome, const std::string& consequence);

    const CarbonSettings& carbon_;
    const std::string source_;
    const GridService* const service_;  // Null for a file or a constant.
    const Duration pause_;
    WriteQueue& writer_;
    const Clock& clock_;
    AskService ask_;
    std::atomic<bool> stopping_ = false;
    std::optional<RequestSchedule> schedule_;

    std::mutex reading_;
    std::optional<std::string> file_version_;

    mutable std::mutex mutex_;
    std::array<FaultLog, 3> faults_;  // For each kind of question.
    IntensitySlots forecast_;
};

}  // namespace sjoule
