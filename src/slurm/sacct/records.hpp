#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/hostlist.hpp"
#include "slurm/sacct/reader.hpp"
#include "slurm/sacct/row.hpp"

namespace sjoule::sacct {

// What is known of a job while the dump is read, beyond its record.
struct JobNotes {
    Phase phase = Phase::untold;
    bool lists_no_gpus = false;
};

// A step, until it is known which of its repeats counts.
struct StepRecord {
    static constexpr std::uint32_t no_job = 0xffffffff;

    AccountedStep shown;  // Without its id, which is made only for the steps that are kept.
    Value read_bytes = absent;
    Value write_bytes = absent;
    StepId id;
    std::uint32_t job = no_job;
    std::uint32_t line = 0;
    std::uint32_t listing = 0;  // Which job row it came under, counting from 1, or 0.
    Packed<std::uint32_t> nodes;
    Packed<std::uint32_t> tasks;
    Packed<std::uint32_t> task_peak_mib;
    Packed<std::uint32_t> gpu_percent;
    Packed<std::uint32_t> gpu_task_mib;
    Packed<std::uint32_t> gpu_total_mib;
    Phase phase = Phase::untold;
    bool peak_is_of_one_task = false;  // And how many it had is not known.
    bool peak_lost = false;
    bool gpu_usage_lost = false;
    bool was_cut_by_resize = false;
    bool has_zero_joules = false;  // As opposed to no figure at all.
};

// Works out what one row implies.
class RecordMaker {
public:
    RecordMaker(WordPool& words, const DumpOptions& options)
        : words_{words},
          keep_names_{options.keep_names},
          keep_step_names_{options.most_steps_kept > 0},
          is_for_store_{options.is_for_store} {}

    JobNotes fill_job(const Row& row, AccountedJob& job);
    void fill_step(const Row& row, StepRecord& step);
    Word cluster_of(const Row& row) { return repeated(row.cluster, last_cluster_); }

private:
    Word repeated(std::string_view text, Word& last) {
        if (text != last.view()) last = words_.add(text);
        return last;
    }

    void fill_names(const Row& row, AccountedJob& job);
    Value nodes_of(const Row& row);
    void fill_allocation(const Row& row, AccountedJob& job);
    void restore_earlier_size(const Row& row, AccountedJob& job);

    WordPool& words_;
    bool keep_names_;
    bool keep_step_names_;
    bool is_for_store_;
    HostRanges hosts_;
    Word last_cluster_;
    Word last_state_;
};

// Whether the options before the script or command include --mem=0.
bool asks_for_all_memory(std::string_view submit_line);

}  // namespace sjoule::sacct
