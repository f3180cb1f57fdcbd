#include "measure/spool/checkpoint_codec.hpp"

#include "checkpoint.pb.h"
#include "link/hooks/hook_codec.hpp"
#include "link/protocol/records.hpp"

namespace sjoule::pb {

// NOLINTBEGIN(misc-use-internal-linkage): templates find these by argument-dependent lookup.
void transfer(auto& account, Is<SavedAccount> auto& message) {
    SJOULE_TRANSFER_AS(account.energy, microjoules);
    SJOULE_TRANSFER(account, involved, known, replaced, absorbed, lost_to_others);
}

void transfer(auto& saved, Is<SavedMeter> auto& message) { SJOULE_TRANSFER(saved, meter, now, at_last_row, is_source); }

void transfer(auto& saved, Is<SavedCounter> auto& message) {
    SJOULE_TRANSFER(saved, meter, epoch);
    SJOULE_TRANSFER_AS(saved.counter, microjoules);
}

// It is kept as a Consumption.
void transfer_reaped(auto& reaped, auto& message) {
    SJOULE_TRANSFER(reaped, cpu_time, read_bytes, write_bytes);
    SJOULE_TRANSFER_AS(reaped.largest_resident_bytes, peak_memory_bytes);
}

void transfer(auto& step, Is<SavedStep> auto& message) {
    SJOULE_TRANSFER(step, usage, start, end, slurm_gpus);
    SJOULE_TRANSFER(step.processes, stepd_pid, task_pid);
    if constexpr (is_read<decltype(message)>) {
        transfer_reaped(step.reaped, message.reaped());
    } else {
        transfer_reaped(step.reaped, *message.mutable_reaped());
    }
}

void transfer(auto& request, Is<SlowdownRequest> auto& message) {
    SJOULE_TRANSFER(request, basis_points, sets_frequency, has_step_time_limit, has_run_a_step);
}

void transfer(auto& job, Is<SavedJob> auto& message) {
    SJOULE_TRANSFER(job, usage, start, end, interval, last_row, ended_steps_and_peaks, without_cores, is_suspended,
                    lines, steps, cores, shards, hub_told_shards, shared_node, limit_anchor, winding_down_since,
                    slowdown_request);
    SJOULE_TRANSFER_AS(job.wall_less_mono, wall_less_mono_milliseconds);
    if constexpr (is_read<decltype(message)>) {
        for (const SavedTotal& each : message.series_totals()) {
            if (each.metric() < metric_names.size())
                job.series_totals[{static_cast<Metric>(each.metric()), each.device()}] = each.total();
        }
        if (auto prolog = decode_hook_event(message.prolog())) job.prolog = std::move(*prolog);
    } else {
        for (const auto& [series, total] : job.series_totals) {
            SavedTotal* saved = message.add_series_totals();
            saved->set_metric(to_wire(series.first));
            saved->set_device(series.second);
            saved->set_total(total);
        }
        if (job.prolog) message.set_prolog(encode_hook_event(*job.prolog));
    }
}

void transfer(auto& checkpoint, Is<Checkpoint> auto& message) {
    SJOULE_TRANSFER(checkpoint, boot_id, node, written, batch, jobs);
    SJOULE_TRANSFER(checkpoint.ledger, until, node_cpu_time, counters, baselines);
    SJOULE_TRANSFER_AS(checkpoint.ledger.wall_less_mono, wall_less_mono_milliseconds);
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace sjoule::pb

namespace sjoule {

std::string encode(const Checkpoint& checkpoint) { return pb::encode_as<pb::Checkpoint>(checkpoint); }

void add_to_checkpoint(std::string& encoded, const SavedJob& job) {
    pb::Checkpoint more;
    transfer(job, *more.add_jobs());
    more.AppendToString(&encoded);
}

Result<Checkpoint> decode_checkpoint(std::string_view bytes) {
    return pb::decode_as<Checkpoint, pb::Checkpoint>(bytes);
}

}  // namespace sjoule
