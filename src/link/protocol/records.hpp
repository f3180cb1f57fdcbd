#pragma once

#include "core/model/usage.hpp"
#include "link/protocol/transfer.hpp"
#include "sjoule.pb.h"

// Which member of each record is which field of its message. Only the codecs include this.
namespace sjoule::pb {

// Sums wrap and do not overflow, whatever a message holds.
inline std::int64_t wrapping_add(std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

void transfer(const sjoule::Series& series, Series& out);
void transfer(sjoule::Series& series, const Series& in);
void transfer_notes(const NodeUsage& usage, Usage& out);
void transfer_notes(NodeUsage& usage, const Usage& in);

// A metric that only a later release knows is passed over.
inline bool is_unknown(const sjoule::Series& series) { return index_of(series.metric) >= metric_names.size(); }

void transfer(auto& span, Is<LedgerSpan> auto& message) {
    auto& balance = span.balance;
    SJOULE_TRANSFER_AS(span.from, start);
    SJOULE_TRANSFER_AS(span.to, end);
    SJOULE_TRANSFER_AS(balance.jobs, jobs_microjoules);
    SJOULE_TRANSFER_AS(balance.idle, idle_microjoules);
    SJOULE_TRANSFER_AS(balance.system, system_microjoules);
    SJOULE_TRANSFER_AS(balance.estimated, estimated_microjoules);
    SJOULE_TRANSFER_AS(balance.held, held_microjoules);
    SJOULE_TRANSFER_AS(balance.by_part, microjoules_by_part);
    SJOULE_TRANSFER(balance, covered, covered_whole);
    if constexpr (is_read<decltype(message)>)
        balance.meter = {wrapping_add(wrapping_add(balance.jobs.value, balance.idle.value), balance.system.value)};
}

void transfer(auto& energy, Is<Energy> auto& message) {
    SJOULE_TRANSFER_AS(energy.by_part, microjoules_by_part);
    SJOULE_TRANSFER_AS(energy.by_quality, microjoules_by_quality);
    SJOULE_TRANSFER_AS(energy.held, held_microjoules);
    SJOULE_TRANSFER_AS(energy.meter, meter_microjoules);
    SJOULE_TRANSFER(energy, covered, covered_whole);
}

void transfer(auto& gpu, Is<Gpu> auto& message) {
    SJOULE_TRANSFER(gpu, uuid, model, slurm_index, idle_watts, limit_watts, metered, busy, watched, peak_memory_bytes,
                    share, sm_busy, sm_watched, modelled);
    SJOULE_TRANSFER_AS(gpu.energy, microjoules);
    if constexpr (is_read<decltype(message)>) {
        gpu.meter = message.has_meter() ? message.meter() : gpu.uuid;
    } else if (gpu.meter != gpu.uuid) {
        message.set_meter(gpu.meter);
    }
}

void transfer(auto& use, Is<FileSystem> auto& message) {
    SJOULE_TRANSFER(use, mount, type, kind, distinct_files, largest_folder_bytes, sketch);
    SJOULE_TRANSFER_AS(use.counts.values, counts);
    if constexpr (is_read<decltype(message)>) {
        if (index_of(use.kind) >= file_system_kind_names.size()) use.kind = FileSystemKind::local;
    }
}

void transfer(auto& traffic, Is<Traffic> auto& message) { SJOULE_TRANSFER(traffic, network, device, counts); }

void transfer(auto& used, Is<Consumption> auto& message) {
    SJOULE_TRANSFER(used, cpu_time, peak_memory_bytes, peak_cache_bytes, oom_kills, read_bytes, write_bytes,
                    memory_bound_bytes);
}

// Every node of a job has the job's list of hosts, so long lists would grow with the square of the nodes. Only the
// job's first node sends a long one.
constexpr std::size_t longest_sent_hostlist = 512;

// As n001 does in "n001,n007" and in "n[001-004,007]". It is quicker than expanding the list.
inline bool seems_first_in(std::string_view hostlist, std::string_view node) {
    std::string start{hostlist.substr(0, node.size() + 2)};
    std::erase(start, '[');
    return start.starts_with(node);
}

void transfer(auto& identity, Is<Identity> auto& message) {
    SJOULE_TRANSFER(identity, raw_id, restart_count, uid, user, account, partition, name, hostlist, cpus, tag);
    if constexpr (is_read<decltype(message)>) {
        identity.alias = parse_job_id(message.alias());
    } else {
        if (identity.alias) message.set_alias(to_string(*identity.alias));
        if (identity.hostlist.size() > longest_sent_hostlist) message.clear_hostlist();
    }
}

void transfer(auto& step, Is<Step> auto& message) {
    SJOULE_TRANSFER(step, id, start, until, ended, cores, wait_status, consumption, energy, suspended, counters, name);
}

void transfer(auto& mark, Is<PhaseMark> auto& message) {
    SJOULE_TRANSFER(mark, name, step, at, energy, suspended, gpu_busy, gpu_watched, since_reading, until_reading);
}

void transfer(auto& note, Is<Note> auto& message) { SJOULE_TRANSFER(note, code, text); }

void transfer(auto& estimate, Is<TunedEstimate> auto& message) {
    SJOULE_TRANSFER(estimate, tuned, added_seconds, added_seconds_variance, saved_joules, saved_joules_variance);
}

void transfer(auto& saving, Is<Saving> auto& message) {
    SJOULE_TRANSFER(saving, allowed_slowdown, obstacle, control, trial, limit_extension, lowered, under_ceiling,
                    most_added_by_ceiling, estimate, best_level);
    if constexpr (is_read<decltype(message)>) {
        if (saving.control && index_of(*saving.control) >= control_kind_names.size()) saving.control.reset();
        if (index_of(saving.trial) >= trial_arm_names.size()) saving.trial = TrialArm::none;
    }
}

void transfer(auto& usage, Is<Usage> auto& message) {
    SJOULE_TRANSFER(usage, node, identity, first_seen, until, ended, saw_prolog, cores, threads_per_core, gpu_count,
                    allocated_memory_bytes, consumption, energy, gpus, steps, sources, job_node_count, suspended,
                    slurm_queries, files, traffic, has_node_alone, squared_cpu_seconds, marks, marks_sent_earlier,
                    units_done, cpu_model, saving);
    transfer_notes(usage, message);
    if constexpr (is_read<decltype(message)>)
        std::erase_if(usage.traffic, [](const auto& each) { return index_of(each.network) >= network_names.size(); });
    else if (usage.identity.hostlist.size() > longest_sent_hostlist &&
             seems_first_in(usage.identity.hostlist, usage.node))
        message.mutable_identity()->set_hostlist(usage.identity.hostlist);
}

void transfer(auto& update, Is<Update> auto& message) {
    SJOULE_TRANSFER(update, usage, series);
    if constexpr (is_read<decltype(message)>) {
        std::erase_if(update.series, is_unknown);
        for (const Quarter& quarter : message.quarters())
            update.quarters[WallTime{WallTime::duration{quarter.start()}}] = {quarter.microjoules()};
    } else {
        for (const auto& [start, energy] : update.quarters) {
            Quarter* quarter = message.add_quarters();
            quarter->set_start(to_wire(start));
            quarter->set_microjoules(energy.value);
        }
    }
}

void transfer(auto& baseline, Is<Baseline> auto& message) {
    SJOULE_TRANSFER(baseline, meter, kind, watts, origin);
    if constexpr (is_read<decltype(message)>) {
        const bool sound =
            index_of(baseline.origin) < baseline_origin_names.size() && baseline.watts >= 0 && baseline.watts < 1e6;
        if (!sound) baseline = {baseline.meter, baseline.kind, 0, BaselineOrigin::assumed};
    }
}

void transfer(auto& batch, Is<Batch> auto& message) {
    SJOULE_TRANSFER(batch, node, epoch, sequence, jobs, ledger, baselines);
}

}  // namespace sjoule::pb
