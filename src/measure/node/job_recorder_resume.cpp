// How a JobRecorder is saved in a checkpoint, and goes on from one.
#include "measure/node/job_recorder.hpp"
#include "measure/node/meter_notes.hpp"

namespace sjoule {

SavedJob JobRecorder::save() const {
    SavedJob saved;
    saved.usage = usage_;
    saved.usage.steps.clear();
    saved.start = account_.tenure.start;
    saved.end = account_.tenure.end;
    saved.wall_less_mono = calendar_.wall_less_mono;
    saved.interval = interval_;
    saved.last_row = last_row_;
    saved.ended_steps_and_peaks = ended_steps_and_peaks_;
    memory_.peak().raise(saved.ended_steps_and_peaks);
    saved.without_cores = account_.without_cores;
    saved.is_suspended = suspended();
    saved.series_totals = series_.totals();
    for (std::size_t meter = 0; meter < account_.by_meter.size(); ++meter) {
        saved.lines.push_back({hardware_.found.meters[meter]->info().name, account_.by_meter[meter],
                               at_last_row_[meter], account_.sources.contains(meter)});
    }
    for (const auto& [id, step] : steps_) saved.steps.emplace_back(step.save()).usage.id = id;
    return saved;
}

void JobRecorder::resume(const SavedJob& saved, MonoTime settled) {
    usage_ = saved.usage;
    account_.energy = usage_.energy;
    account_.suspended = suspended_at_last_row_ = usage_.suspended;
    account_.without_cores = saved.without_cores;
    published_until_ = last_mark_ = squared_until_ = std::max(settled, saved.start);
    squared_cpu_time_ = usage_.consumption.cpu_time.value_or(Duration{});
    if (saved.is_suspended) account_.suspensions.push_back({last_mark_, std::nullopt});
    last_point_ = last_row_ = saved.last_row;
    set_interval(saved.interval);
    ended_steps_and_peaks_ = saved.ended_steps_and_peaks;
    memory_.resume(usage_.consumption);
    for (std::size_t meter = 0; meter < account_.by_meter.size(); ++meter) {
        const auto line = std::ranges::find(saved.lines, hardware_.found.meters[meter]->info().name, &SavedLine::meter);
        if (line == saved.lines.end()) continue;
        account_.by_meter[meter] = line->now;
        at_last_row_[meter] = line->at_last_row;
        if (line->is_source) account_.sources.insert(meter);
    }
    series_.resume(calendar_.date(last_row_), saved.series_totals);
    gpus_.resume(usage_.gpus);
    traffic_.resume(usage_.traffic);
}

void JobRecorder::note_unwatched_until(MonoTime time) {
    unwatched_until_ = time;
    add_note(usage_,
             "A node's agent was down for some of the run. Only counters that ran on tell of that time, so a peak of "
             "memory, GPU activity or file operations may be missed.");
}

void JobRecorder::resume_step(const SavedStep& saved, std::unique_ptr<StepProbe> probe) {
    begin_step(saved.usage.id, saved.usage.cores, std::move(probe), saved.start, saved.slurm_gpus);
    steps_.at(saved.usage.id).resume(saved, std::max(published_until_, saved.start));
}

}  // namespace sjoule
