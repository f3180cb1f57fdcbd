#pragma once

#include <unordered_set>

#include "slurm/sacct/attempts.hpp"
#include "slurm/sacct/step_totals.hpp"

namespace sjoule::sacct {

// Makes a history of rows that may come in any order, and more than once.
class Assembly {
public:
    Assembly(const DumpOptions& options, Diagnostics& diagnostics);
    Assembly(const Assembly&) = delete;
    Assembly& operator=(const Assembly&) = delete;
    ~Assembly() = default;

    void add(const Row& row);
    void expect_word(std::string_view text) const { history_.words.expect(text); }
    [[nodiscard]] bool has_jobs() const { return !history_.jobs.empty(); }
    AccountedHistory finish();

private:
    // The job row that came last, whose steps sacct lists next.
    struct Listing {
        const AccountedJob* job = nullptr;
        std::uint32_t place = 0;
        std::uint32_t number = 0;
        Value last_step_number = absent;
        std::uint8_t job_cells_filled = 0;
        bool step_cells_filled = false;
    };

    // A step that was not listed under its job.
    struct Stray {
        StepRecord* step = nullptr;
        JobId job;
        Word cluster;
    };

    enum class Guise : std::uint8_t { job, step_zero, either };

    [[nodiscard]] Guise guise_of(const Row& row) const;
    void add_job(const Row& row);
    void add_step(const Row& row);
    void place_strays();
    void finish_job(AccountedJob& job, JobNotes notes, Steps& steps);

    const DumpOptions& options_;
    Diagnostics& diagnostics_;
    AccountedHistory history_;
    RecordMaker maker_;
    Attempts attempts_;
    std::deque<StepRecord> steps_;
    std::deque<Stray> strays_;
    std::unordered_set<const void*> clusters_with_gpus_;
    Listing listing_;
    std::uint32_t last_job_with_steps_ = 0;
    bool steps_in_order_ = true;
};

}  // namespace sjoule::sacct
