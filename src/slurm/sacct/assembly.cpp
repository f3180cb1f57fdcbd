#include "slurm/sacct/assembly.hpp"

#include <algorithm>
#include <set>

#include "core/model/resized_job.hpp"
#include "slurm/sacct/sharing.hpp"

namespace sjoule::sacct {
namespace {

bool used_a_gpu(const StepRecord* step) {
    return step->gpu_percent.value_or(0) > 0 || step->gpu_total_mib.value_or(0) > 0;
}

// Slurm prints gpuutil=0 and gpumem=0 for a job that never used its GPUs, and also where it cannot read GPUs. Only
// another job of the partition can show that it does read them.
void forget_ungathered_gpu_use(AccountedHistory& history) {
    const auto partition_of = [](const AccountedJob& job) {
        return std::pair{job.cluster.identity(), job.partition.identity()};
    };
    std::set<std::pair<const void*, const void*>> gathering;
    for (const AccountedJob& job : history.jobs) {
        if (job.gpu_peak_utilization.value_or(0) > 0 || job.gpu_total_peak_mib) gathering.insert(partition_of(job));
    }
    for (AccountedJob& job : history.jobs) {
        if (job.gpu_peak_utilization && !gathering.contains(partition_of(job))) job.gpu_peak_utilization = {};
    }
}

// A spreadsheet drops the zeros that end 123.10, which shows where the step before was 123.9.
std::uint32_t with_lost_zeros(std::uint32_t number, Value previous) {
    Value restored = number;
    while (restored > 0 && restored <= previous) restored *= 10;
    return restored == previous + 1 ? static_cast<std::uint32_t>(restored) : number;
}

}  // namespace

Assembly::Assembly(const DumpOptions& options, Diagnostics& diagnostics)
    : options_{options}, diagnostics_{diagnostics}, maker_{history_.words, options}, attempts_{history_.jobs} {}

// A spreadsheet takes 123.0 for a number, and saves it as 123.
Assembly::Guise Assembly::guise_of(const Row& row) const {
    if (row.id.job.kind != JobId::Kind::plain || !row.id.task_list.empty()) return Guise::job;
    const bool after_its_job = listing_.job != nullptr && listing_.job->id == row.id.job && listing_.job->ran;
    constexpr std::uint8_t owner_cells = 0b111;
    if ((row.job_cells_filled & owner_cells) != 0) return Guise::job;
    if (!after_its_job) {
        const bool ownerless = (row.job_cells_empty & owner_cells) != 0 && row.step_cells_filled;
        return row.from_spreadsheet && ownerless ? Guise::step_zero : Guise::job;
    }
    if (known(listing_.last_step_number)) return Guise::job;
    if ((row.job_cells_empty & listing_.job_cells_filled) != 0) return Guise::step_zero;
    if (row.step_cells_filled && !listing_.step_cells_filled) return Guise::step_zero;
    if (!row.from_spreadsheet || row.job_cells_filled != 0) return Guise::job;
    // Two attempts cannot run at once.
    const AccountedJob& job = *listing_.job;
    const auto start = packed<std::uint32_t>(row.start.unix_seconds);
    if (start && job.start && job.end) return *start >= *job.start && *start < *job.end ? Guise::step_zero : Guise::job;
    return Guise::either;
}

void Assembly::add(const Row& row) {
    if (row.id.form == RowId::Form::step) {
        add_step(row);
    } else if (const Guise guise = guise_of(row); guise == Guise::job) {
        add_job(row);
    } else if (guise == Guise::step_zero) {
        Row step = row;
        step.id.form = RowId::Form::step;
        step.id.step = {StepId::Kind::numbered};
        add_step(step);
    } else {
        diagnostics_.skip(row.line, "this row is either job " + to_string(row.id.job) +
                                        " again, or its step 0 after a spreadsheet dropped the \".0\". Import JobID as "
                                        "text, or add User to the dump's columns.");
    }
}

void Assembly::add_job(const Row& row) {
    AccountedJob& job = history_.jobs.emplace_back();
    const JobNotes notes = maker_.fill_job(row, job);
    if ((job.gpus && !job.gpu_parts) || row.asked_for_gpus) clusters_with_gpus_.insert(job.cluster.identity());
    if (job.ran && (row.usage.task_peak_bytes > 0 || row.usage.total_peak_bytes > 0)) {
        StepRecord merged;
        maker_.fill_step(row, merged);
        take_usage(job, merged, diagnostics_);
    }
    const std::uint32_t place = attempts_.admit_last(notes);
    const AccountedJob* kept = place + 1 == history_.jobs.size() ? &history_.jobs.back() : &history_.jobs[place];
    listing_ = {kept, place, listing_.number + 1, absent, row.job_cells_filled, row.step_cells_filled};
}

void Assembly::add_step(const Row& row) {
    StepRecord& step = steps_.emplace_back();
    maker_.fill_step(row, step);
    const Word cluster = maker_.cluster_of(row);
    const AccountedJob* job = listing_.job;
    const bool id_was_cut = row.id.job.number == 0;
    const bool listed_under_job = job != nullptr && job->ran && same_cluster(job->cluster, cluster) &&
                                  (id_was_cut ? job->raw_id.value_or(0) == row.raw_id : job->id == row.id.job);
    if (listed_under_job) {
        step.job = listing_.place;
        step.listing = listing_.number;
        steps_in_order_ = steps_in_order_ && step.job >= last_job_with_steps_;
        last_job_with_steps_ = step.job;
        if (step.id.kind == StepId::Kind::numbered) {
            if (step.id.component_after == 0)
                step.id.number = with_lost_zeros(step.id.number, listing_.last_step_number);
            listing_.last_step_number = step.id.number;
        }
        if (holds_moment(*job, step.shown.start)) return;
    }
    strays_.push_back({&step, row.id.job, cluster});
}

void Assembly::place_strays() {
    for (const Stray& stray : strays_) {
        StepRecord& step = *stray.step;
        const auto owner = attempts_.owner_of(stray.job, stray.cluster, step.shown.start);
        if (owner.place && *owner.place != step.job) {
            step.job = *owner.place;
            step.listing = 0;
            steps_in_order_ = false;
        }
        if (step.job != StepRecord::no_job) continue;
        if (stray.job.number == 0) {
            diagnostics_.skip(step.line, "this step's job id was cut short by sacct. Make the dump with sacct -P.");
            continue;
        }
        const char* cause = owner.job_is_listed
                                ? " cannot be matched to one of the job's attempts. Make the dump with sacct -D, and "
                                  "leave its rows in order."
                                : " has no row for the job itself. Make the dump again, and keep the jobs' own rows.";
        diagnostics_.skip(step.line, "this step of job " + to_string(stray.job) + cause);
    }
    strays_.clear();
}

void Assembly::finish_job(AccountedJob& job, JobNotes notes, Steps& steps) {
    if (!job.ran) return;
    job.may_hold_gpus = job.may_hold_gpus || std::ranges::any_of(steps, used_a_gpu);
    if (notes.lists_no_gpus && !job.may_hold_gpus && clusters_with_gpus_.contains(job.cluster.identity())) {
        job.gpus = 0;
        job.gpu_boards = 0;
    }
    if (steps.size() > 1) drop_repeated_steps(steps, diagnostics_);
    sum_up(job, notes.phase, steps, diagnostics_);
    if (steps.empty() || options_.most_steps_kept == 0) return;
    job.step_list = static_cast<std::uint32_t>(history_.step_lists.size());
    auto& list = history_.step_lists.emplace_back(std::min(steps.size(), options_.most_steps_kept));
    for (std::size_t place = 0; place < list.size(); ++place) {
        list[place] = steps[place]->shown;
        list[place].id = history_.words.add(to_string(steps[place]->id));
    }
}

AccountedHistory Assembly::finish() {
    place_strays();
    if (!steps_in_order_) {
        std::sort(steps_.begin(), steps_.end(), [](const StepRecord& a, const StepRecord& b) {
            return std::pair{a.job, a.line} < std::pair{b.job, b.line};
        });
    }
    Steps steps;
    auto next = steps_.begin();
    std::uint32_t place = 0;
    bool some_energy = false;
    for (AccountedJob& job : history_.jobs) {
        steps.clear();
        for (; next != steps_.end() && (next->job == place || next->job == StepRecord::no_job); ++next) {
            if (next->job == place) steps.push_back(&*next);
        }
        finish_job(job, attempts_.notes(place++), steps);
        some_energy = some_energy || job.joules;
    }
    steps_.clear();
    attempts_.close();
    if (!clusters_with_gpus_.empty()) forget_ungathered_gpu_use(history_);
    trim_pieces(history_);
    if (some_energy) find_sharing(history_);
    history_.skipped_rows = diagnostics_.skipped_rows();
    return std::move(history_);
}

}  // namespace sjoule::sacct
