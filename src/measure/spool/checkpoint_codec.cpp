#include "measure/spool/checkpoint_codec.hpp"

#include "checkpoint.pb.h"
#include "link/hooks/hook_codec.hpp"
#include "link/protocol/records.hpp"

namespace sjoule {
namespace {

using records::if_set;
using std::chrono::milliseconds;

std::int64_t to_wire(MonoTime time) { return time.time_since_epoch().count(); }
MonoTime mono_of(std::int64_t microseconds) { return MonoTime{Duration{microseconds}}; }

void write(const MeterAccount& line, pb::SavedAccount* out) {
    out->set_microjoules(line.energy.value);
    out->set_involved(line.involved.count());
    out->set_known(line.known.count());
    out->set_replaced(line.replaced.count());
    out->set_absorbed(line.absorbed.count());
    out->set_lost_to_others(line.lost_to_others.count());
}

MeterAccount read(const pb::SavedAccount& in) {
    return {{in.microjoules()},      Duration{in.involved()}, Duration{in.known()},
            Duration{in.replaced()}, Duration{in.absorbed()}, Duration{in.lost_to_others()}};
}

void write(const SavedStep& step, pb::SavedStep* out) {
    const Reaped& reaped = step.reaped;
    records::write(step.usage, out->mutable_usage());
    out->set_start(to_wire(step.start));
    if (step.end) out->set_end(to_wire(*step.end));
    records::write(
        Consumption{reaped.cpu_time, reaped.largest_resident_bytes, {}, {}, reaped.read_bytes, reaped.write_bytes},
        out->mutable_reaped());
    for (const int gpu : step.slurm_gpus) out->add_slurm_gpus(gpu);
    out->set_stepd_pid(step.processes.stepd_pid);
    if (step.processes.task_pid) out->set_task_pid(*step.processes.task_pid);
}

SavedStep read(const pb::SavedStep& in) {
    const Consumption reaped = records::read(in.reaped());
    return {records::read(in.usage()),
            mono_of(in.start()),
            if_set(in.has_end(), mono_of(in.end())),
            {reaped.cpu_time.value_or(Duration{}), reaped.peak_memory_bytes.value_or(0), reaped.read_bytes,
             reaped.write_bytes},
            {in.slurm_gpus().begin(), in.slurm_gpus().end()},
            {in.stepd_pid(), if_set(in.has_task_pid(), in.task_pid())}};
}

void write(const SavedJob& job, pb::SavedJob* out) {
    records::write(job.usage, out->mutable_usage());
    out->set_start(to_wire(job.start));
    if (job.end) out->set_end(to_wire(*job.end));
    out->set_wall_less_mono_milliseconds(job.wall_less_mono.count());
    out->set_interval(job.interval.count());
    out->set_last_row(to_wire(job.last_row));
    records::write(job.ended_steps_and_peaks, out->mutable_ended_steps_and_peaks());
    out->set_without_cores(job.without_cores.count());
    out->set_is_suspended(job.is_suspended);
    for (const SavedMeter& line : job.lines) {
        pb::SavedMeter* saved = out->add_lines();
        saved->set_meter(line.meter);
        write(line.now, saved->mutable_now());
        write(line.at_last_row, saved->mutable_at_last_row());
        saved->set_is_source(line.is_source);
    }
    for (const auto& [series, total] : job.series_totals) {
        pb::SavedTotal* saved = out->add_series_totals();
        saved->set_metric(static_cast<std::uint32_t>(series.first));
        saved->set_device(series.second);
        saved->set_total(total);
    }
    for (const SavedStep& step : job.steps) write(step, out->add_steps());
    if (job.prolog) out->set_prolog(encode_hook_event(*job.prolog));
    for (const int core : job.cores) out->add_cores(core);
    out->set_shards(job.shards);
    out->set_hub_told_shards(job.hub_told_shards);
    out->set_shared_node(job.shared_node);
    if (job.limit_anchor) out->set_limit_anchor(to_wire(*job.limit_anchor));
    if (job.winding_down_since) out->set_winding_down_since(to_wire(*job.winding_down_since));
}

SavedJob read(const pb::SavedJob& in) {
    SavedJob job;
    job.usage = records::read(in.usage());
    job.start = mono_of(in.start());
    job.end = if_set(in.has_end(), mono_of(in.end()));
    job.wall_less_mono = milliseconds{in.wall_less_mono_milliseconds()};
    job.interval = Duration{in.interval()};
    job.last_row = mono_of(in.last_row());
    job.ended_steps_and_peaks = records::read(in.ended_steps_and_peaks());
    job.without_cores = Duration{in.without_cores()};
    job.is_suspended = in.is_suspended();
    for (const auto& line : in.lines())
        job.lines.push_back({line.meter(), read(line.now()), read(line.at_last_row()), line.is_source()});
    for (const auto& each : in.series_totals()) {
        if (each.metric() < metric_names.size())
            job.series_totals[{static_cast<Metric>(each.metric()), each.device()}] = each.total();
    }
    for (const auto& step : in.steps()) job.steps.push_back(read(step));
    if (auto prolog = decode_hook_event(in.prolog())) job.prolog = std::move(*prolog);
    job.cores = {in.cores().begin(), in.cores().end()};
    job.shards = in.shards();
    job.hub_told_shards = in.hub_told_shards();
    job.shared_node = in.shared_node();
    job.limit_anchor = if_set(in.has_limit_anchor(), mono_of(in.limit_anchor()));
    job.winding_down_since = if_set(in.has_winding_down_since(), mono_of(in.winding_down_since()));
    return job;
}

}  // namespace

std::string encode(const Checkpoint& checkpoint) {
    const SavedLedger& ledger = checkpoint.ledger;
    pb::Checkpoint out;
    out.set_boot_id(checkpoint.boot_id);
    out.set_node(checkpoint.node);
    out.set_written(to_wire(checkpoint.written));
    out.set_batch(checkpoint.batch);
    out.set_until(to_wire(ledger.until));
    out.set_wall_less_mono_milliseconds(ledger.wall_less_mono.count());
    if (ledger.node_cpu_time) out.set_node_cpu_time(ledger.node_cpu_time->count());
    for (const SavedCounter& counter : ledger.counters) {
        pb::SavedCounter* saved = out.add_counters();
        saved->set_meter(counter.meter);
        saved->set_microjoules(counter.counter.value);
        saved->set_epoch(counter.epoch);
    }
    for (const Baseline& baseline : ledger.baselines) records::write(baseline, out.add_baselines());
    std::string bytes = out.SerializeAsString();
    for (const SavedJob& job : checkpoint.jobs) add_to_checkpoint(bytes, job);
    return bytes;
}

void add_to_checkpoint(std::string& encoded, const SavedJob& job) {
    pb::Checkpoint more;
    write(job, more.add_jobs());
    more.AppendToString(&encoded);
}

Result<Checkpoint> decode_checkpoint(std::string_view bytes) {
    return records::parse<pb::Checkpoint>(bytes).map([](const pb::Checkpoint& in) {
        Checkpoint checkpoint{in.boot_id(), in.node(), mono_of(in.written()), in.batch(), {}, {}};
        SavedLedger& ledger = checkpoint.ledger;
        ledger.until = mono_of(in.until());
        ledger.wall_less_mono = milliseconds{in.wall_less_mono_milliseconds()};
        ledger.node_cpu_time = if_set(in.has_node_cpu_time(), Duration{in.node_cpu_time()});
        for (const auto& each : in.counters())
            ledger.counters.push_back({each.meter(), {each.microjoules()}, each.epoch()});
        for (const auto& baseline : in.baselines()) ledger.baselines.push_back(records::read(baseline));
        for (const auto& job : in.jobs()) checkpoint.jobs.push_back(read(job));
        return checkpoint;
    });
}

}  // namespace sjoule
