#include "measure/node/job_recorder.hpp"

#include <algorithm>

#include "core/model/counters.hpp"
#include "core/model/notes.hpp"
#include "measure/node/meter_notes.hpp"

namespace sjoule {
namespace {

constexpr std::size_t steps_in_snapshot = 1000;
constexpr std::size_t longest_step_name_bytes = 128;
constexpr Duration between_full_readings = 60s;
// Finer RAPL readings leak what a processor computes.
constexpr Duration finest_series = 1s;
constexpr std::array energy_metric_by_part{Metric::cpu_joules, Metric::dram_joules, Metric::gpu_joules,
                                           Metric::rest_joules};

// The job's own bound is closer than a step's, since its cgroup is read more often.
Consumption without_bound(Consumption step) {
    step.memory_bound_bytes.reset();
    return step;
}

}  // namespace

JobRecorder::JobRecorder(JobAccount& account, const Hardware& hardware, ClockPair calendar, Duration interval)
    : account_{account},
      hardware_{hardware},
      calendar_{calendar},
      interval_{interval},
      last_point_{account.lifetime.start},
      published_until_{account.lifetime.start},
      last_mark_{account.lifetime.start},
      squared_until_{account.lifetime.start},
      gpus_{account, hardware},
      series_{calendar.date(account.lifetime.start)},
      at_last_row_(account.by_meter.size()),
      last_row_{account.lifetime.start} {
    set_interval(interval);
    usage_.first_seen = usage_.until = calendar_.date(account.lifetime.start);
    usage_.threads_per_core = hardware.topology.threads_per_core;
    usage_.cpu_model = hardware.cpu_model;
    usage_.notes = hardware.found.notes;
    ended_steps_and_peaks_.cpu_time = Duration{};
    usage_.squared_cpu_seconds = 0;
    traffic_.take(hardware.traffic(account.lifetime.start));
}

void JobRecorder::set_interval(Duration interval) {
    interval_ = std::max(interval, finest_series);
    next_point_ = calendar_.next_multiple(last_point_ + finest_series - 1us, interval_);
}

void JobRecorder::begin_step(const std::string& id, int cores, std::unique_ptr<StepProbe> probe, MonoTime at,
                             const std::vector<int>& slurm_gpus) {
    if (account_.lifetime.end || steps_.contains(id)) return;
    StepAccount& step = account_.steps[id];
    step.lifetime.start = std::max(at, account_.lifetime.start);
    step.cores = cores;
    step.gpu_meters = gpus_.meters_of(slurm_gpus);
    StepWatch& watch = steps_.try_emplace(id, step, std::move(probe), slurm_gpus).first->second;
    // The extern step's sleep takes about 1.5 ms, and each srun's own helper about 0.2 ms. A slow node needs 30 times
    // that.
    if (id == "extern") {
        watch.allow_unwaited(100ms);
    } else if (const auto script = steps_.find("batch"); id != "batch" && script != steps_.end()) {
        script->second.allow_unwaited(10ms);
    }
}

void JobRecorder::withdraw_gpus() {
    const auto gpu_energy = [&] { return usage_.energy.by_part.at(index_of(Part::gpu)).value_or(Microjoules{}); };
    Microjoules baseline;
    for (const GpuUsage& gpu : usage_.gpus) baseline += energy_at(gpu.idle_watts, gpu.metered);
    const double held_part = baseline < gpu_energy() ? to_joules(baseline) / to_joules(gpu_energy()) : 1;
    const Quality quality = usage_.gpus.empty() ? Quality::measured : usage_.gpus.front().quality();

    const Overcharge overcharge = withdraw_gpu_energy(account_.energy, held_part, quality);
    account_.overcharge = {account_.overcharge.held + overcharge.held, account_.overcharge.used + overcharge.used};
    for (auto& [id, step] : account_.steps) withdraw_gpu_energy(step.energy, held_part, quality);
    for (StepUsage& step : usage_.steps) withdraw_gpu_energy(step.energy, held_part, quality);
    for (StepUsage& step : ended_steps_) withdraw_gpu_energy(step.energy, held_part, quality);
    ended_steps_unsent_ = ended_steps_.size();
    for (PhaseMark& mark : usage_.marks) {
        withdraw_gpu_energy(mark.energy, held_part, quality);
        mark.gpu_busy = mark.gpu_watched = {};
    }
    marks_sent_ = 0;

    // A checkpoint does not keep the quarter hours, so what is older than this agent comes off the present one.
    Microjoules undated = gpu_energy();
    for (const auto& [quarter, energy] : std::exchange(gpu_quarters_, {})) {
        quarters_[quarter] = quarters_[quarter] - energy;
        undated = undated - energy;
    }
    if (undated > Microjoules{}) quarters_[quarter_of(usage_.until)] += Microjoules{} - undated;

    for (const auto& [meter, share] : account_.holding.gpus) {
        account_.by_meter[meter] = at_last_row_[meter] = {};
        account_.sources.erase(meter);
        series_.reset_total(Metric::gpu_joules, hardware_.found.meters[meter]->info().name);
    }
    gpus_.drop_all();
    usage_.gpus.clear();
    usage_.energy = account_.energy;
}

void JobRecorder::match_steps_to_gpus() {
    for (const auto& [id, step] : steps_) account_.steps.at(id).gpu_meters = gpus_.meters_of(step.save().slurm_gpus);
}

void JobRecorder::name_step(const std::string& id, const std::string& name) {
    if (const auto step = steps_.find(id); step != steps_.end())
        step->second.set_name(name.substr(0, longest_step_name_bytes));
}

bool JobRecorder::take_mark(const Mark& mark, MonoTime sent, MonoTime now) {
    if (mark.units_done) {
        const auto before = usage_.units_done;
        raise_to(usage_.units_done, mark.units_done);
        return usage_.units_done != before;
    }
    if (!phases_.add(mark, calendar_.date(sent))) return false;
    // A user must not time RAPL finely, so marks cause one reading a second at most.
    if (!phase_reading_) phase_reading_ = std::max(now, next_phase_reading_allowed_);
    return true;
}

void JobRecorder::note_reaped(const std::string& id, const Reaped& reaped, std::optional<int> wait_status) {
    if (const auto step = steps_.find(id); step != steps_.end()) step->second.note_reaped(reaped, wait_status);
}

void JobRecorder::note_counters(const std::string& id, const std::string& counters) {
    const auto step = steps_.find(id);
    if (step != steps_.end() && !counters.empty())
        step->second.note_counters(counters.substr(0, largest_step_counters));
}

void JobRecorder::allow_unwaited(const std::string& id, Duration cpu_time) {
    if (const auto step = steps_.find(id); step != steps_.end()) step->second.allow_unwaited(cpu_time);
}

void JobRecorder::end_step(const std::string& id, MonoTime at) {
    const auto step = steps_.find(id);
    if (step == steps_.end() || !step->second.running()) return;
    at = std::max(at, account_.steps.at(id).lifetime.start);
    step->second.read_cpu(at);
    read_memory_and_io(at);
    memory_.end_step(step->second, totals());
    const LowerBounds bounds = step->second.lower_bounds();
    if (bounds.cpu_time) add_note(usage_.notes, notes::cpu_time_lower_bound());
    if (bounds.io) add_note(usage_.notes, notes::io_lower_bound());
    step->second.finish(at);
    next_full_reading_ = {};
    last_step_end_ = std::max(last_step_end_, at);
    ended_steps_and_peaks_.add_in_turn(without_bound(step->second.consumption()));
    memory_.peak().raise(ended_steps_and_peaks_);
}

void JobRecorder::end(MonoTime at) {
    if (account_.lifetime.end) return;
    for (const auto& [id, step] : steps_) end_step(id, at);
    account_.lifetime.end = std::max(at, published_until_);
}

std::optional<MonoTime> JobRecorder::next_early_reading() const {
    std::optional<MonoTime> earliest;
    for (const auto& [id, step] : steps_) lower_to(earliest, step.next_early_reading());
    return earliest;
}

void JobRecorder::read_memory_and_io(MonoTime now) {
    next_full_reading_ = now + between_full_readings;
    for (auto& [id, step] : steps_) {
        if (step.running()) step.read_rest(now);
    }
    note_memory(memory_.read_whole(steps_));
    memory_.note_mapped_files(steps_);
}

void JobRecorder::note_memory(const std::optional<MemoryLevel>& level) {
    if (!level) return;
    memory_.follow_peak(*level, steps_, totals());
    raise_to(ended_steps_and_peaks_.peak_memory_bytes, std::optional{level->bytes});
    raise_to(ended_steps_and_peaks_.peak_cache_bytes, level->cache_bytes);
    if (!highest_since_point_ || level->bytes >= highest_since_point_->bytes) highest_since_point_ = level;
}

Consumption JobRecorder::totals() const {
    Consumption total = ended_steps_and_peaks_;
    for (const auto& [id, step] : steps_) {
        if (step.running()) total.add_in_turn(without_bound(step.consumption()));
    }
    memory_.peak().raise(total);
    return total;
}

bool JobRecorder::is_frozen_now() {
    bool frozen = false;
    for (auto& [id, step] : steps_) {
        if (!step.running()) continue;
        frozen = step.frozen();
        if (!frozen) break;
    }
    return frozen;
}

void JobRecorder::freeze(MonoTime at, Duration grace) {
    account_.suspensions.push_back({at, std::nullopt});
    const auto grace_since = [&](MonoTime start) {
        return std::clamp(at - std::max(start, last_thaw_), Duration{}, grace);
    };
    account_.suspended += grace_since(account_.lifetime.start);
    // The series, like the energy, tell when it was frozen.
    suspended_at_last_row_ += grace_since(account_.lifetime.start);
    for (auto& [id, step] : account_.steps) {
        if (!step.lifetime.end) step.suspended += grace_since(step.lifetime.start);
    }
}

void JobRecorder::thaw(MonoTime at) { account_.suspensions.back().end = last_thaw_ = at; }

void JobRecorder::read_cpu_of(const std::string& id, MonoTime now) {
    if (const auto step = steps_.find(id); step != steps_.end() && step->second.running()) step->second.read_cpu(now);
}

// If the agent was not told in time, an end of a suspension is put half-way between the readings around it.
void JobRecorder::follow_suspension(MonoTime mark) {
    const MonoTime before = std::exchange(last_mark_, mark);
    const bool frozen = is_frozen_now();
    if (frozen == suspended()) return;
    const MonoTime edge = before + (mark - before) / 2;
    if (frozen) {
        freeze(edge, {});
    } else {
        thaw(edge);
    }
}

void JobRecorder::read(MonoTime mark, MonoTime now) {
    if (usage_.ended || mark < account_.lifetime.start) return;
    for (auto& [id, step] : steps_) {
        if (step.running()) step.read_cpu(now);
    }
    follow_suspension(mark);
    if (phase_reading_ && mark >= *phase_reading_) {
        phase_reading_.reset();
        next_phase_reading_allowed_ = now + finest_series;
    }
    const bool ended = account_.lifetime.end && mark >= *account_.lifetime.end;
    PendingMark pending{ended ? *account_.lifetime.end : mark, {}, ended || mark >= next_point_, {}};
    if (pending.is_point) {
        if (now >= next_full_reading_) {
            read_memory_and_io(now);
        } else {
            note_memory(memory_.glance(steps_));
        }
        pending.memory = std::exchange(highest_since_point_, std::nullopt);
        pending.traffic = hardware_.traffic(now);
        last_point_ = mark;
        set_interval(interval_);
    }
    pending.consumption = totals();
    pending_.push_back(pending);
}

void JobRecorder::publish(MonoTime mark, const MeterTree& tree, const GpuHistory& history) {
    for (; !pending_.empty() && pending_.front().at <= mark; pending_.pop_front()) {
        const PendingMark& pending = pending_.front();
        const PhaseMark last_totals = totals_of(usage_);
        const Microjoules before = usage_.energy.total().value_or(Microjoules{});
        const auto gpu_before = usage_.energy.by_part.at(index_of(Part::gpu));
        usage_.energy = account_.energy;
        if (const auto gpu = usage_.energy.by_part.at(index_of(Part::gpu)))
            gpu_quarters_[quarter_of(usage_.until)] += *gpu - gpu_before.value_or(Microjoules{});
        if (const auto total = usage_.energy.total()) quarters_[quarter_of(usage_.until)] += *total - before;
        usage_.until = calendar_.date(pending.at);
        usage_.ended = account_.lifetime.end && pending.at >= *account_.lifetime.end;
        usage_.consumption = pending.consumption;
        add_squared_cpu_time(pending.at);
        usage_.suspended = account_.suspended;
        credit_meters(account_, hardware_.found, usage_);
        publish_steps(pending.at);
        const MonoTime watched_from = std::max(std::exchange(published_until_, pending.at), unwatched_until_);
        usage_.gpus = gpus_.publish(watched_from, pending.at, tree, history);
        phases_.publish(last_totals);
        if (pending.is_point) write_row(pending, history.latest());
    }
}

// A step's CPU time can arrive all at once as it ends, so a very short span would look like a burst.
void JobRecorder::add_squared_cpu_time(MonoTime until) {
    const Duration span = until - squared_until_;
    if (!usage_.squared_cpu_seconds || (span < finest_series && !usage_.ended)) return;
    const Duration total = usage_.consumption.cpu_time.value_or(Duration{});
    const double cpu_seconds = to_seconds(total - std::exchange(squared_cpu_time_, total));
    *usage_.squared_cpu_seconds += cpu_seconds * cpu_seconds / to_seconds(std::max(span, finest_series));
    squared_until_ = until;
}

void JobRecorder::publish_steps(MonoTime until) {
    usage_.steps.clear();
    for (auto watch = steps_.begin(); watch != steps_.end();) {
        const auto& [id, watched] = *watch;
        const StepAccount& account = account_.steps.at(id);
        const bool ended = account.lifetime.end && (usage_.ended || *account.lifetime.end <= until);
        const MonoTime last = ended ? *account.lifetime.end : std::max(until, account.lifetime.start);
        if (id != "extern" && watched.unwatched(last)) usage_.shortfall = notes::too_many_steps();
        StepUsage step{id,
                       calendar_.date(account.lifetime.start),
                       calendar_.date(last),
                       ended,
                       account.cores,
                       watched.wait_status(),
                       watched.consumption(),
                       account.energy,
                       account.suspended,
                       watched.counters(),
                       watched.name()};
        if (ended) {
            ended_steps_.push_back(std::move(step));
            ++ended_steps_unsent_;
            account_.steps.erase(id);
            watch = steps_.erase(watch);
        } else {
            usage_.steps.push_back(std::move(step));
            ++watch;
        }
    }
}

// What the policy must know before it takes a job's quiet for idleness.
void JobRecorder::write_outside_cpu_and_suspension(Duration span, bool watched) {
    const auto percent_since = [&](Duration total, Duration& before) {
        const double share = to_seconds(total - std::exchange(before, total)) / to_seconds(span);
        return watched ? std::optional{static_cast<std::int64_t>(std::ceil(100 * share))} : std::nullopt;
    };
    series_.add_level(Metric::outside_cpu_percent, "", percent_since(account_.outside_cpu_time, outside_at_last_row_));
    if (account_.suspended > Duration{})
        series_.add_level(Metric::suspended_percent, "", percent_since(account_.suspended, suspended_at_last_row_));
}

void JobRecorder::write_row(const PendingMark& mark, const GpuActivities& activities) {
    if (!series_.begin_row(calendar_.date(mark.at))) return;
    for (std::size_t meter = 0; meter < account_.by_meter.size(); ++meter) {
        const MeterAccount& now = account_.by_meter[meter];
        const MeterAccount before = std::exchange(at_last_row_[meter], now);
        if (now.involved == Duration{}) continue;
        const MeterInfo& info = hardware_.found.meters[meter]->info();
        const Duration involved = now.involved - before.involved;
        // A GPU may have been found to be the job's in the course of the row.
        const bool joined_late =
            account_.holding.reserved && info.part == Part::gpu && involved * 10 < (mark.at - last_row_) * 9;
        const bool complete = now.known - before.known >= involved && !joined_late;
        series_.add_total(energy_metric_by_part.at(index_of(info.part)), info.name, whole_joules(now.energy), complete);
    }
    const MonoTime row_start = std::exchange(last_row_, mark.at);
    const bool watched = unwatched_until_ <= row_start;
    gpus_.write_row(series_, row_start, mark.at, watched ? activities : GpuActivities{});
    traffic_.take(mark.traffic);
    traffic_.write_row(series_);
    usage_.traffic = traffic_.totals();
    if (account_.holding.reserved) write_outside_cpu_and_suspension(mark.at - row_start, watched);
    if (const auto level = level_.take_percent(row_start, mark.at)) series_.add_level(Metric::level_percent, "", level);
    const Consumption& total = mark.consumption;
    series_.add_total(Metric::cpu_milliseconds, "", total.cpu_time.value_or(Duration{}) / 1ms);
    series_.add_total(Metric::read_bytes, "", total.read_bytes);
    series_.add_total(Metric::write_bytes, "", total.write_bytes);
    const auto memory = watched ? mark.memory : std::nullopt;
    series_.add_level(Metric::memory_bytes, "", memory ? std::optional{memory->bytes} : std::nullopt);
    series_.add_level(Metric::cache_bytes, "", memory ? memory->cache_bytes : std::nullopt);
}

UsageUpdate JobRecorder::snapshot() const {
    UsageUpdate update{usage_, series_.unsent(), {}};
    const auto recent = static_cast<std::ptrdiff_t>(std::min(ended_steps_.size(), steps_in_snapshot));
    update.usage.steps.insert(update.usage.steps.end(), ended_steps_.end() - recent, ended_steps_.end());
    return update;
}

UsageUpdate JobRecorder::unsent() const {
    UsageUpdate update{usage_, series_.unsent(), quarters_};
    // The last update has them all again, in case an earlier one was lost.
    if (marks_sent_ > 0 && marks_sent_ == usage_.marks.size() && !usage_.ended) {
        update.usage.marks.clear();
        update.usage.marks_sent_earlier = true;
    }
    const auto count = static_cast<std::ptrdiff_t>(ended_steps_unsent_);
    update.usage.steps.insert(update.usage.steps.end(), ended_steps_.end() - count, ended_steps_.end());
    return update;
}

void JobRecorder::mark_sent() {
    series_.mark_sent();
    quarters_.clear();
    marks_sent_ = usage_.marks.size();
    ended_steps_unsent_ = 0;
    while (ended_steps_.size() > steps_in_snapshot) ended_steps_.pop_front();
}

UsageUpdate JobRecorder::take_update() {
    UsageUpdate update = unsent();
    mark_sent();
    return update;
}

SavedJob JobRecorder::save() const {
    SavedJob saved;
    saved.usage = usage_;
    saved.usage.steps.clear();
    saved.start = account_.lifetime.start;
    saved.end = account_.lifetime.end;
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
    phases_.forget_tasks();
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
        const auto line =
            std::ranges::find(saved.lines, hardware_.found.meters[meter]->info().name, &SavedMeter::meter);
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
    add_note(usage_.notes, notes::agent_down());
}

void JobRecorder::resume_step(const SavedStep& saved, std::unique_ptr<StepProbe> probe) {
    begin_step(saved.usage.id, saved.usage.cores, std::move(probe), saved.start, saved.slurm_gpus);
    steps_.at(saved.usage.id).resume(saved, std::max(published_until_, saved.start));
}

}  // namespace sjoule
