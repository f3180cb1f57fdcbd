#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/model/saving.hpp"
#include "core/model/units.hpp"

// Searches for the level at which a job needs the least energy, within the slowdown that it allows.
// docs/saving-results.md has the method.
namespace sjoule {

struct TunerSetup {
    double allowed_slowdown = 0;
    std::vector<double> levels;           // Shares of the full setting. They fall, and the first is 1.
    bool is_clock = false;                // Then a level cannot slow the job by more than 1 / level - 1.
    std::optional<double> learned_level;  // The best level of the user's like jobs. It may be wrong for this job.
};

// A cumulative count from `sjoule mark --done`. The time is on the same clock as a reading's.
struct ProgressMark {
    Duration at{};
    double units = 0;
};

struct TunerReading {
    Duration at{};          // The running time since the tuner was made.
    double joules = 0;      // The job's whole share of the node since then.
    std::size_t level = 0;  // The index that was in force since the last reading, whatever the tuner asked for.
    // The marks since the last reading.
    std::optional<ProgressMark> first_mark;
    std::optional<ProgressMark> last_mark;
    std::int64_t marks = 0;
    std::size_t phase = 0;  // A phase that comes back has its old number.
};

class Tuner {
public:
    explicit Tuner(TunerSetup setup);
    Tuner(Tuner&&) noexcept;
    Tuner& operator=(Tuner&&) noexcept;
    ~Tuner();

    // Returns the index of the level to set until the next reading.
    std::size_t step(const TunerReading& reading);

    [[nodiscard]] TunedEstimate estimate() const;
    // The same with the time since the last step, for a job that may end now. The search is not changed.
    [[nodiscard]] TunedEstimate estimate_with(const TunerReading& unfinished) const;

    // The level to start the next like job from. It is 1 if no other saves, and empty while too little is known.
    [[nodiscard]] std::optional<double> best_level() const;

private:
    class Search;
    std::unique_ptr<Search> search_;
};

}  // namespace sjoule
