#include "slurm/sacct/records.hpp"

#include <algorithm>
#include <cstring>

#include "core/model/tag.hpp"

namespace sjoule::sacct {
namespace {

Value first_positive(Value a, Value b) {
    if (a > 0) return a;
    return b > 0 ? b : absent;
}

Packed<std::uint32_t> mebibytes(Value bytes) {
    return packed<std::uint32_t>(known(bytes) ? (bytes + mebibyte - 1) / mebibyte : absent);
}

Phase phase_of(const Row& row) {
    if (row.state.phase != Phase::untold) return row.state.phase;
    if (known(row.end.unix_seconds)) return Phase::ended;
    if (row.end.unix_seconds != not_yet) return Phase::untold;
    return row.start.unix_seconds == not_yet ? Phase::waiting : Phase::running;
}

bool never_ran(const Row& row, Phase phase) {
    if (phase == Phase::waiting || !row.id.task_list.empty()) return true;
    if (row.elapsed_seconds > 0) return false;
    return row.given_nothing || row.start.unix_seconds == not_yet || (row.cpus == 0 && row.elapsed_seconds == 0);
}

struct Span {
    Value start;
    Value end;
    Value elapsed_seconds;
};

Span span_of(const Row& row, Phase phase) {
    Span span{row.start.unix_seconds, row.end.unix_seconds, row.elapsed_seconds};
    const Value suspended = std::max<Value>(row.suspended_seconds, 0);
    if (!known(span.elapsed_seconds)) {
        const bool exact = known(span.start) && known(span.end) && !row.start.lacks_seconds && !row.end.lacks_seconds;
        if (exact) span.elapsed_seconds = span.end - span.start - suspended;
    } else if (!known(span.start) && known(span.end)) {
        span.start = span.end - span.elapsed_seconds - suspended;
    } else if (known(span.start) && !known(span.end) && phase == Phase::ended) {
        span.end = span.start + span.elapsed_seconds + suspended;
    }
    return span;
}

Value requested_bytes(const MemoryRequest& request, Value cpus, Value nodes) {
    if (request.per == MemoryRequest::Per::cpu) return product(request.bytes, cpus);
    return request.per == MemoryRequest::Per::node ? product(request.bytes, nodes) : request.bytes;
}

bool takes_next_word(std::string_view option) {
    if (!option.starts_with("--"))
        return option.size() == 2 && std::strchr("AaBbCcDdeFGiJLMmNnopqSTtwx", option[1]) != nullptr;
    constexpr std::string_view with_value =
        " account array chdir comment constraint cpus-per-gpu cpus-per-task dependency energy-tag error exclude export "
        "gpus"
        " gpus-per-node gpus-per-task gres job-name mail-type mail-user mem nodelist nodes ntasks ntasks-per-node"
        " output partition qos reservation time ";
    return with_value.find(' ' + std::string{option.substr(2)} + ' ') != std::string_view::npos;
}

// The last value of a long option, among those before the script or command.
std::optional<std::string_view> option_in(std::string_view submit_line, std::string_view name) {
    if (submit_line.find(name) == std::string_view::npos) return std::nullopt;
    const auto all = words(submit_line);
    std::optional<std::string_view> value;
    for (std::size_t place = 1; place < all.size() && all[place].starts_with('-'); ++place) {
        const auto option = all[place];
        if (option == "--" || option.starts_with("--wrap") || option.ends_with('+')) break;
        if (option.starts_with(name) && option.substr(name.size()).starts_with('='))
            value = option.substr(name.size() + 1);
        if (!takes_next_word(option) || ++place == all.size()) continue;
        if (option == name) value = all[place];
    }
    return value;
}

bool was_given_its_name(const Row& step) {
    const std::string name{step.name};
    return std::ranges::any_of(std::array{" -J", " -J ", " --job-name=", " --job-name "}, [&](const char* option) {
        return step.submit_line.find(option + name) != std::string_view::npos;
    });
}

}  // namespace

bool asks_for_all_memory(std::string_view submit_line) {
    const auto memory = option_in(submit_line, "--mem");
    return memory && parse_bytes(*memory, 1) == 0;
}

void RecordMaker::fill_names(const Row& row, AccountedJob& job) {
    job.name = words_.add(row.name);
    if (const auto tag = option_in(row.submit_line, "--energy-tag"); tag && is_tag(*tag)) job.tag = words_.add(*tag);
    const WorkflowLabels labels =
        workflow_labels_of({row.name, row.comment, row.wckey, row.folder, row.submit_line, row.output_file});
    job.engine = labels.engine;
    job.rule = words_.add(labels.rule);
    job.run_hash = labels.run_hash;
    job.folder_hash = labels.folder_hash;
}

Value RecordMaker::nodes_of(const Row& row) {
    const Value nodes = first_positive(row.nodes, row.allocation.nodes);
    if (known(nodes)) return nodes;
    if (!row.hostlist.empty() && hosts_.parse(row.hostlist) && hosts_.count() > 0) return hosts_.count();
    return first_positive(row.cpus, row.allocation.cpus) == 1 ? 1 : absent;
}

void RecordMaker::fill_allocation(const Row& row, AccountedJob& job) {
    const Allocation& allocation = row.allocation;
    const Value cpus = first_positive(row.cpus, allocation.cpus);
    const Value nodes = nodes_of(row);
    job.hostlist = words_.add(row.hostlist);
    job.cpus = packed<std::uint32_t>(cpus);
    job.nodes = packed<std::uint32_t>(nodes);
    job.allocated_bytes =
        packed<std::int64_t>(first_positive(allocation.bytes, requested_bytes(row.requested_memory, cpus, nodes)));
    if (known(allocation.gpus())) {
        job.gpus = packed<std::uint32_t>(allocation.gpus());
        job.gpu_boards = allocation.gpu_boards();
        job.gpu_type = words_.add(allocation.gpu_type());
    } else if (known(allocation.gpu_parts())) {
        job.gpus = packed<std::uint32_t>(std::min(first_positive(nodes, 1), allocation.gpu_parts()));
        job.gpu_parts = packed<std::uint32_t>(allocation.gpu_parts());
        job.uses_mps = allocation.uses_mps();
        job.gpu_type = words_.add(allocation.gpu_type());
    }
    // A job that asks for memory by the GPU also shows 0 for each node.
    const bool none_per_node = row.requested_memory.bytes == 0 && row.requested_memory.per == MemoryRequest::Per::node;
    if (none_per_node && allocation.bytes > 0 && allocation.gpus() <= 0 && !row.asked_for_gpus &&
        row.submit_line.find("--mem-per-gpu") == std::string_view::npos) {
        job.asked_all_memory = true;
    }
}

// Slurm 26.05 writes a shrunk job's new size into the record of the old one, and only the list of nodes stays true.
void RecordMaker::restore_earlier_size(const Row& row, AccountedJob& job) {
    const Value kept = row.allocation.nodes;
    if (kept <= 0 || !hosts_.parse(row.hostlist) || hosts_.count() <= kept) return;
    const auto scale = [&]<class Number>(Packed<Number>& figure) {
        const Value whole = product(figure ? static_cast<Value>(*figure) : absent, hosts_.count());
        figure = packed<Number>(known(whole) ? whole / kept : absent);
    };
    for (const auto figure : {&AccountedJob::cpus, &AccountedJob::gpus, &AccountedJob::gpu_parts}) scale(job.*figure);
    scale(job.allocated_bytes);
    if (job.gpu_boards)
        job.gpu_boards = *job.gpu_boards * static_cast<float>(hosts_.count()) / static_cast<float>(kept);
    job.nodes = packed<std::uint32_t>(hosts_.count());
    job.size_is_estimated = true;
}

JobNotes RecordMaker::fill_job(const Row& row, AccountedJob& job) {
    const Phase phase = phase_of(row);
    job.id = row.id.job;
    const bool is_plain = job.id.kind == JobId::Kind::plain && row.id.task_list.empty();
    job.raw_id = packed<RawJobId>(!known(row.raw_id) && is_plain ? Value{job.id.number} : row.raw_id);
    if (!row.id.task_list.empty()) {
        job.task_list = words_.add(row.id.task_list);
        job.tasks = span_of_tasks(row.id.task_list).value_or(TaskSpan{1, {}}).count;
    }
    job.cluster = cluster_of(row);
    if (keep_names_) fill_names(row, job);
    job.user = words_.add(row.user);
    job.account = words_.add(row.account);
    job.partition = words_.add(row.partition);
    job.state = repeated(row.state.word, last_state_);
    job.uid = packed<std::uint32_t>(row.uid);
    job.submit = packed<std::uint32_t>(row.submit.unix_seconds);
    job.restarts = narrowed<std::uint16_t>(row.restarts);
    if (row.limit_seconds > 0 && row.limit_seconds != stands_for_no_limit / 1s) {
        job.limit_seconds = packed<std::uint32_t>(row.limit_seconds);
    }
    job.asked_all_memory = !row.submit_line.empty() && asks_for_all_memory(row.submit_line);
    if (phase == Phase::ended || phase == Phase::untold) {
        job.exit_status = narrowed<std::uint8_t>(row.exit_code.status);
        job.signal = narrowed<std::uint8_t>(row.exit_code.signal);
    }
    if (never_ran(row, phase)) {
        job.ran = false;
        job.elapsed_seconds = 0;
        if (phase != Phase::waiting) job.end = packed<std::uint32_t>(row.end.unix_seconds);
        return {phase};
    }
    const Span span = span_of(row, phase);
    job.start = packed<std::uint32_t>(span.start);
    job.end = packed<std::uint32_t>(span.end);
    job.elapsed_seconds = packed<std::uint32_t>(span.elapsed_seconds);
    job.suspended_seconds = packed<std::uint32_t>(row.suspended_seconds);
    job.cpu_milliseconds = packed<std::int64_t>(row.cpu_milliseconds);
    job.joules = packed<std::int64_t>(first_positive(row.joules, row.allocation.joules));
    if (row.exclusive) job.sharing = Sharing::exclusive;
    job.may_hold_gpus = row.asked_for_gpus;
    fill_allocation(row, job);
    if (row.state.word == "RESIZING") restore_earlier_size(row, job);
    return {phase, row.allocation.listed && !job.gpus && !row.asked_for_gpus};
}

void RecordMaker::fill_step(const Row& row, StepRecord& step) {
    step.id = row.id.step;
    step.line = static_cast<std::uint32_t>(row.line);
    step.phase = phase_of(row);
    const bool is_batch = step.id.kind == StepId::Kind::batch || step.id.kind == StepId::Kind::interactive;
    const Value cpus = first_positive(row.cpus, row.allocation.cpus);
    const Value nodes = is_batch ? 1 : nodes_of(row);
    Value tasks = first_positive(row.tasks, is_batch || cpus == 1 ? 1 : absent);
    if (step.id.kind == StepId::Kind::external && !known(tasks)) tasks = first_positive(nodes, 1);
    step.nodes = packed<std::uint32_t>(nodes);
    step.tasks = packed<std::uint32_t>(tasks);

    AccountedStep& shown = step.shown;
    const Span span = span_of(row, step.phase);
    if (keep_step_names_ && step.id.kind == StepId::Kind::numbered && (!is_for_store_ || was_given_its_name(row)))
        shown.name = words_.add(row.name);
    shown.state = repeated(row.state.word, last_state_);
    shown.start = packed<std::uint32_t>(span.start);
    shown.elapsed_seconds = packed<std::uint32_t>(span.elapsed_seconds);
    shown.cpus = packed<std::uint32_t>(cpus);
    shown.joules =
        packed<std::int64_t>(first_positive(row.joules, first_positive(row.allocation.joules, row.usage.joules)));
    step.has_zero_joules = row.joules == 0 && !shown.joules;
    if (step.phase != Phase::running) {
        shown.exit_status = narrowed<std::uint8_t>(row.exit_code.status);
        shown.signal = narrowed<std::uint8_t>(row.exit_code.signal);
        shown.cpu_milliseconds = packed<std::int64_t>(std::max(row.cpu_milliseconds, row.usage.cpu_milliseconds));
    }
    step.was_cut_by_resize = row.state.word == "RESIZING";

    const RowUsage& used = row.usage;
    const Value peak = first_positive(used.total_peak_bytes, product(used.task_peak_bytes, first_positive(tasks, 1)));
    shown.peak_bytes = packed<std::int64_t>(peak);
    step.peak_is_of_one_task = known(peak) && used.total_peak_bytes <= 0 && !known(tasks);
    step.peak_lost = !known(peak) && (used.task_peak_bytes == unreadable || step.phase == Phase::running);
    step.task_peak_mib = mebibytes(used.task_peak_bytes);
    step.read_bytes = used.read_bytes;
    step.write_bytes = used.write_bytes;
    step.gpu_percent = packed<std::uint32_t>(used.gpu_percent);
    step.gpu_task_mib = mebibytes(used.gpu_task_bytes);
    step.gpu_total_mib = mebibytes(used.gpu_total_bytes);
    step.gpu_usage_lost = used.gpu_percent == unreadable || step.phase == Phase::running;
}

}  // namespace sjoule::sacct
