#include "link/protocol/records.hpp"

namespace sjoule::records {
namespace {

// Differences wrap rather than overflow, whatever a message holds.
std::int64_t wrapping_add(std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

void fill(std::array<std::optional<Microjoules>, 4>& amounts,
          const google::protobuf::RepeatedField<std::int64_t>& listed) {
    for (int i = 0; i < listed.size() && static_cast<std::size_t>(i) < amounts.size(); ++i) {
        amounts.at(static_cast<std::size_t>(i)) = if_set(listed.Get(i) >= 0, Microjoules{listed.Get(i)});
    }
}

void write(const LedgerSpan& span, pb::LedgerSpan* out) {
    const NodeBalance& balance = span.balance;
    out->set_start(to_wire(span.from));
    out->set_end(to_wire(span.to));
    out->set_jobs_microjoules(balance.jobs.value);
    out->set_idle_microjoules(balance.idle.value);
    out->set_system_microjoules(balance.system.value);
    out->set_estimated_microjoules(balance.estimated.value);
    out->set_covered(balance.covered.count());
    out->set_covered_whole(balance.covered_whole.count());
    out->set_held_microjoules(balance.held.value);
    for (const auto& part : balance.by_part) out->add_microjoules_by_part(part ? part->value : -1);
}

LedgerSpan read(const pb::LedgerSpan& in) {
    NodeBalance balance{
        .meter = {wrapping_add(wrapping_add(in.jobs_microjoules(), in.idle_microjoules()), in.system_microjoules())},
        .jobs = {in.jobs_microjoules()},
        .idle = {in.idle_microjoules()},
        .system = {in.system_microjoules()},
        .estimated = {in.estimated_microjoules()},
        .covered = Duration{in.covered()},
        .held = {in.held_microjoules()},
        .by_part = {},
        .covered_whole = Duration{in.covered_whole()}};
    fill(balance.by_part, in.microjoules_by_part());
    return {time_of(in.start()), time_of(in.end()), balance};
}

void write(const EnergyShare& energy, pb::Energy* out) {
    for (const auto& part : energy.by_part) out->add_microjoules_by_part(part ? part->value : -1);
    for (const auto& quality : energy.by_quality) out->add_microjoules_by_quality(quality ? quality->value : -1);
    out->set_held_microjoules(energy.held.value);
    if (energy.meter) out->set_meter_microjoules(energy.meter->value);
    out->set_covered(energy.covered.count());
    out->set_covered_whole(energy.covered_whole.count());
}

EnergyShare read(const pb::Energy& in) {
    EnergyShare energy;
    fill(energy.by_part, in.microjoules_by_part());
    fill(energy.by_quality, in.microjoules_by_quality());
    energy.held = {in.held_microjoules()};
    energy.meter = if_set(in.has_meter_microjoules(), Microjoules{in.meter_microjoules()});
    energy.covered = Duration{in.covered()};
    energy.covered_whole = Duration{in.covered_whole()};
    return energy;
}

void write(const GpuUsage& gpu, pb::Gpu* out) {
    out->set_uuid(gpu.uuid);
    out->set_model(gpu.model);
    if (gpu.slurm_index) out->set_slurm_index(*gpu.slurm_index);
    out->set_idle_watts(gpu.idle_watts);
    if (gpu.limit_watts) out->set_limit_watts(*gpu.limit_watts);
    if (gpu.energy) out->set_microjoules(gpu.energy->value);
    out->set_metered(gpu.metered.count());
    out->set_busy(gpu.busy.count());
    out->set_watched(gpu.watched.count());
    if (gpu.peak_memory_bytes) out->set_peak_memory_bytes(*gpu.peak_memory_bytes);
    out->set_share(gpu.share);
    out->set_sm_busy(gpu.sm_busy.count());
    out->set_sm_watched(gpu.sm_watched.count());
    if (gpu.meter != gpu.uuid) out->set_meter(gpu.meter);
    if (gpu.modelled) out->set_modelled(true);
}

GpuUsage read(const pb::Gpu& in) {
    return {.uuid = in.uuid(),
            .model = in.model(),
            .slurm_index = if_set(in.has_slurm_index(), in.slurm_index()),
            .idle_watts = in.idle_watts(),
            .limit_watts = if_set(in.has_limit_watts(), in.limit_watts()),
            .energy = if_set(in.has_microjoules(), Microjoules{in.microjoules()}),
            .metered = Duration{in.metered()},
            .busy = Duration{in.busy()},
            .watched = Duration{in.watched()},
            .peak_memory_bytes = if_set(in.has_peak_memory_bytes(), in.peak_memory_bytes()),
            .share = in.share(),
            .sm_busy = Duration{in.sm_busy()},
            .sm_watched = Duration{in.sm_watched()},
            .meter = in.has_meter() ? in.meter() : in.uuid(),
            .modelled = in.modelled()};
}

void write(const FileSystemUse& use, pb::FileSystem* out) {
    out->set_mount(use.mount);
    out->set_type(use.type);
    out->set_kind(static_cast<std::uint32_t>(use.kind));
    for (const std::int64_t count : use.counts.values) out->add_counts(count);
    out->set_distinct_files(use.distinct_files);
    out->set_largest_folder_bytes(use.largest_folder_bytes);
    if (!use.sketch.empty()) out->set_sketch(use.sketch);
}

FileSystemUse read(const pb::FileSystem& in) {
    const auto kind = static_cast<FileSystemKind>(in.kind() < file_system_kind_names.size() ? in.kind() : 0);
    FileSystemUse use{in.mount(), in.type(), kind, {}, in.distinct_files(), in.largest_folder_bytes(), in.sketch()};
    std::copy_n(in.counts().begin(), std::min<std::ptrdiff_t>(in.counts_size(), std::ssize(use.counts.values)),
                use.counts.values.begin());
    return use;
}

void write(const Traffic& traffic, pb::Traffic* out) {
    out->set_network(static_cast<std::uint32_t>(traffic.network));
    out->set_device(traffic.device);
    for (const auto& count : traffic.counts) out->add_counts(count.value_or(-1));
}

Traffic read(const pb::Traffic& in) {
    Traffic traffic{static_cast<Network>(in.network()), in.device(), {}};
    for (int i = 0; i < in.counts_size() && i < std::ssize(traffic.counts); ++i) {
        traffic.counts.at(static_cast<std::size_t>(i)) = if_set(in.counts(i) >= 0, in.counts(i));
    }
    return traffic;
}

Series read(const pb::Series& in) {
    Series series{static_cast<Metric>(in.metric()), in.device(), time_of(in.start()), {}};
    std::int64_t end = in.start();
    std::int64_t span = 0;
    std::int64_t value = 0;
    auto gap = in.gaps().begin();
    auto change = in.value_changes().begin();
    for (const std::int64_t span_change : in.span_changes()) {
        span = wrapping_add(span, span_change);
        end = wrapping_add(end, span);
        Point point{time_of(end), std::nullopt};
        if (gap != in.gaps().end() && *gap == series.points.size()) {
            ++gap;
        } else if (change != in.value_changes().end()) {
            point.value = value = wrapping_add(value, *change++);
        }
        series.points.push_back(point);
    }
    return series;
}

}  // namespace

void write(const Consumption& used, pb::Consumption* out) {
    if (used.cpu_time) out->set_cpu_time(used.cpu_time->count());
    if (used.peak_memory_bytes) out->set_peak_memory_bytes(*used.peak_memory_bytes);
    if (used.peak_cache_bytes) out->set_peak_cache_bytes(*used.peak_cache_bytes);
    if (used.oom_kills) out->set_oom_kills(*used.oom_kills);
    if (used.read_bytes) out->set_read_bytes(*used.read_bytes);
    if (used.write_bytes) out->set_write_bytes(*used.write_bytes);
    if (used.memory_bound_bytes) out->set_memory_bound_bytes(*used.memory_bound_bytes);
}

Consumption read(const pb::Consumption& in) {
    return {.cpu_time = if_set(in.has_cpu_time(), Duration{in.cpu_time()}),
            .peak_memory_bytes = if_set(in.has_peak_memory_bytes(), in.peak_memory_bytes()),
            .peak_cache_bytes = if_set(in.has_peak_cache_bytes(), in.peak_cache_bytes()),
            .oom_kills = if_set(in.has_oom_kills(), in.oom_kills()),
            .read_bytes = if_set(in.has_read_bytes(), in.read_bytes()),
            .write_bytes = if_set(in.has_write_bytes(), in.write_bytes()),
            .memory_bound_bytes = if_set(in.has_memory_bound_bytes(), in.memory_bound_bytes())};
}

void write(const JobIdentity& identity, pb::Identity* out) {
    out->set_raw_id(identity.raw_id);
    if (identity.restart_count) out->set_restart_count(*identity.restart_count);
    if (identity.alias) out->set_alias(to_string(*identity.alias));
    if (identity.uid) out->set_uid(*identity.uid);
    out->set_user(identity.user);
    out->set_account(identity.account);
    out->set_partition(identity.partition);
    out->set_name(identity.name);
    out->set_hostlist(identity.hostlist);
    if (identity.cpus) out->set_cpus(*identity.cpus);
}

JobIdentity read(const pb::Identity& in) {
    return {.raw_id = in.raw_id(),
            .restart_count = if_set(in.has_restart_count(), in.restart_count()),
            .alias = parse_job_id(in.alias()),
            .uid = if_set(in.has_uid(), in.uid()),
            .user = in.user(),
            .account = in.account(),
            .partition = in.partition(),
            .name = in.name(),
            .hostlist = in.hostlist(),
            .cpus = if_set(in.has_cpus(), in.cpus())};
}

void write(const StepUsage& step, pb::Step* out) {
    out->set_id(step.id);
    out->set_start(to_wire(step.start));
    out->set_until(to_wire(step.until));
    out->set_ended(step.ended);
    out->set_cores(step.cores);
    if (step.wait_status) out->set_wait_status(*step.wait_status);
    write(step.consumption, out->mutable_consumption());
    write(step.energy, out->mutable_energy());
    out->set_suspended(step.suspended.count());
    if (!step.counters.empty()) out->set_counters(step.counters);
}

StepUsage read(const pb::Step& in) {
    return {.id = in.id(),
            .start = time_of(in.start()),
            .until = time_of(in.until()),
            .ended = in.ended(),
            .cores = in.cores(),
            .wait_status = if_set(in.has_wait_status(), in.wait_status()),
            .consumption = read(in.consumption()),
            .energy = read(in.energy()),
            .suspended = Duration{in.suspended()},
            .counters = in.counters()};
}

void write(const NodeUsage& usage, pb::Usage* out) {
    out->set_node(usage.node);
    write(usage.identity, out->mutable_identity());
    out->set_first_seen(to_wire(usage.first_seen));
    out->set_until(to_wire(usage.until));
    out->set_ended(usage.ended);
    out->set_saw_prolog(usage.saw_prolog);
    out->set_cores(usage.cores);
    out->set_threads_per_core(usage.threads_per_core);
    out->set_gpu_count(usage.gpu_count);
    if (usage.allocated_memory_bytes) out->set_allocated_memory_bytes(*usage.allocated_memory_bytes);
    write(usage.consumption, out->mutable_consumption());
    write(usage.energy, out->mutable_energy());
    for (const auto& gpu : usage.gpus) write(gpu, out->add_gpus());
    for (const auto& step : usage.steps) write(step, out->add_steps());
    for (const auto& source : usage.sources) out->add_sources(source);
    for (const auto& note : usage.notes) out->add_notes(note);
    out->set_shortfall(usage.shortfall);
    out->set_job_node_count(usage.job_node_count);
    out->set_suspended(usage.suspended.count());
    if (usage.slurm_queries) out->set_slurm_queries(*usage.slurm_queries);
    for (const auto& use : usage.files) write(use, out->add_files());
    for (const auto& traffic : usage.traffic) write(traffic, out->add_traffic());
    if (usage.has_node_alone) out->set_has_node_alone(true);
    if (usage.squared_cpu_seconds) out->set_squared_cpu_seconds(*usage.squared_cpu_seconds);
}

NodeUsage read(const pb::Usage& in) {
    NodeUsage usage{.node = in.node(),
                    .identity = read(in.identity()),
                    .first_seen = time_of(in.first_seen()),
                    .until = time_of(in.until()),
                    .ended = in.ended(),
                    .saw_prolog = in.saw_prolog(),
                    .cores = in.cores(),
                    .threads_per_core = in.threads_per_core(),
                    .gpu_count = in.gpu_count(),
                    .allocated_memory_bytes = if_set(in.has_allocated_memory_bytes(), in.allocated_memory_bytes()),
                    .consumption = read(in.consumption()),
                    .energy = read(in.energy()),
                    .gpus = {},
                    .steps = {},
                    .sources = {in.sources().begin(), in.sources().end()},
                    .notes = {in.notes().begin(), in.notes().end()},
                    .shortfall = in.shortfall(),
                    .job_node_count = in.job_node_count(),
                    .suspended = Duration{in.suspended()},
                    .slurm_queries = if_set(in.has_slurm_queries(), in.slurm_queries()),
                    .has_node_alone = in.has_node_alone(),
                    .squared_cpu_seconds = if_set(in.has_squared_cpu_seconds(), in.squared_cpu_seconds())};
    for (const auto& use : in.files()) usage.files.push_back(read(use));
    for (const auto& traffic : in.traffic()) {
        if (traffic.network() < network_names.size()) usage.traffic.push_back(read(traffic));
    }
    for (const auto& gpu : in.gpus()) usage.gpus.push_back(read(gpu));
    for (const auto& step : in.steps()) usage.steps.push_back(read(step));
    return usage;
}

void write(const Series& series, pb::Series* out) {
    out->set_metric(static_cast<std::uint32_t>(series.metric));
    out->set_device(series.device);
    out->set_start(to_wire(series.start));
    WallTime end = series.start;
    std::int64_t last_span = 0;
    std::int64_t last_value = 0;
    for (const Point& point : series.points) {
        if (point.value) {
            out->add_value_changes(*point.value - std::exchange(last_value, *point.value));
        } else {
            out->add_gaps(static_cast<std::uint32_t>(out->span_changes_size()));
        }
        const std::int64_t span = (point.end - std::exchange(end, point.end)).count();
        out->add_span_changes(span - std::exchange(last_span, span));
    }
}

std::vector<Series> read(const google::protobuf::RepeatedPtrField<pb::Series>& in) {
    std::vector<Series> all;
    for (const auto& series : in) {
        if (series.metric() < metric_names.size()) all.push_back(read(series));
    }
    return all;
}

void write(const UsageUpdate& update, pb::Update* out) {
    write(update.usage, out->mutable_usage());
    for (const auto& series : update.series) write(series, out->add_series());
    for (const auto& [start, energy] : update.quarters) {
        pb::Quarter* quarter = out->add_quarters();
        quarter->set_start(to_wire(start));
        quarter->set_microjoules(energy.value);
    }
}

UsageUpdate read(const pb::Update& in) {
    UsageUpdate update{read(in.usage()), read(in.series()), {}};
    for (const auto& quarter : in.quarters()) update.quarters[time_of(quarter.start())] = {quarter.microjoules()};
    return update;
}

void write(const Batch& batch, pb::Batch* out) {
    out->set_node(batch.node);
    out->set_epoch(batch.epoch);
    out->set_sequence(batch.sequence);
    for (const auto& job : batch.jobs) write(job, out->add_jobs());
    for (const auto& span : batch.ledger) write(span, out->add_ledger());
    for (const auto& baseline : batch.baselines) write(baseline, out->add_baselines());
}

Batch read(const pb::Batch& in) {
    Batch batch{in.node(), in.epoch(), in.sequence(), {}, {}, {}};
    for (const auto& job : in.jobs()) batch.jobs.push_back(read(job));
    for (const auto& span : in.ledger()) batch.ledger.push_back(read(span));
    for (const auto& baseline : in.baselines()) batch.baselines.push_back(read(baseline));
    return batch;
}

void write(const Baseline& baseline, pb::Baseline* out) {
    out->set_meter(baseline.meter);
    out->set_kind(baseline.kind);
    out->set_watts(baseline.watts);
    out->set_origin(static_cast<std::uint32_t>(baseline.origin));
}

Baseline read(const pb::Baseline& in) {
    const bool sound = in.origin() < baseline_origin_names.size() && in.watts() >= 0 && in.watts() < 1e6;
    if (!sound) return {in.meter(), in.kind(), 0, BaselineOrigin::assumed};
    return {in.meter(), in.kind(), in.watts(), static_cast<BaselineOrigin>(in.origin())};
}

}  // namespace sjoule::records
