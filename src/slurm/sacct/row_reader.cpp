#include "slurm/sacct/row_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sjoule::sacct {
namespace {

constexpr Value cut_short = -7;
constexpr Value twice_on_the_clocks = -8;
constexpr Value before_the_start = -9;
constexpr std::string_view time_remedy = "Make the dump with SLURM_TIME_FORMAT=%s";

// Of a figure for each task, or of the largest task's if there is only the one.
Value over_tasks(Value total, Value mean, Value most, Value tasks) {
    if (known(total)) return total;
    if (known(product(mean, tasks))) return mean * tasks;
    if (known(most) && (tasks == 1 || most == 0)) return most;
    return total == absent && mean == absent && most == absent ? absent : unreadable;
}

}  // namespace

RowReader::RowReader(const Layout& layout, const TimeZone& zone)
    : layout_{layout},
      stamps_{zone},
      cells_(layout.columns.size() + 1),
      id_field_{layout.has(Field::job_id) ? Field::job_id : Field::raw_id},
      has_tres_usage_{std::any_of(layout.columns.begin(), layout.columns.end(), [](const Column& column) {
          return column.field >= Field::usage_in_total && column.field <= Field::most_write;
      })} {
    places_.fill(layout.columns.size());
    for (std::size_t place = layout.columns.size(); place-- > 0;) {
        std::size_t& chosen = places_.at(static_cast<std::size_t>(layout.columns[place].field));
        const bool narrower = !layout.extents.empty() && chosen < layout.extents.size() &&
                              layout.extents[place].width < layout.extents[chosen].width;
        if (!narrower) chosen = place;
    }
}

[[gnu::noinline]] void RowReader::note_fault(Field field, Value reason) {
    if (!layout_.extents.empty() && cell(field).ends_with('+')) reason = cut_short;
    // A site's own time format spoils all of a row's times, which is no sign that its cells have shifted.
    const auto is_time = [](Field any) { return any >= Field::submit && any <= Field::end; };
    const bool another_time = is_time(field) && !faults_.empty() && is_time(faults_.back().field) && foreign_cells_ > 0;
    if (reason == unreadable && !another_time) ++foreign_cells_;
    faults_.push_back({field, reason});
}

Value RowReader::milliseconds(Field field) {
    return cell(field).empty() ? absent : checked(field, parse_milliseconds(cell(field), layout_.from_spreadsheet()));
}

Value RowReader::seconds(Field raw, Value raw_unit, Field formatted) {
    if (const Value value = product(count(raw), raw_unit); known(value)) return value;
    const Value value = milliseconds(formatted);
    return known(value) ? value / 1000 : absent;
}

Stamp RowReader::stamp(Field field) {
    const Stamp value = stamps_.read(cell(field));
    checked(field, value.unix_seconds);
    return value;
}

std::string_view RowReader::word(Field field) {
    const auto text = cell(field);
    if (text.empty()) return text;
    if (text.back() == '+' && !layout_.extents.empty()) note_fault(field, cut_short);
    return text.front() == ' ' || text.back() == ' ' ? trim(text) : text;
}

TresUsage RowReader::usage(Field field) {
    TresUsage found;
    if (!cell(field).empty() && !parse_usage(cell(field), found)) note_fault(field, unreadable);
    return found;
}

void RowReader::read_id() {
    RowId& id = row_.id;
    id = parse_row_id(id_cell());
    const bool whole_step = id.form == RowId::Form::step && id.step.kind < StepId::Kind::numbered_but_cut;
    if (whole_step) return;
    if (const auto raw_cell = cell(Field::raw_id); !raw_cell.empty()) {
        const RowId raw = id_field_ == Field::raw_id ? id : parse_row_id(raw_cell);
        if (raw.form >= RowId::Form::job) row_.raw_id = raw.job.number;
        if (raw.form == RowId::Form::step && id.form != RowId::Form::malformed && id.form != RowId::Form::job) {
            id.form = RowId::Form::step;
            id.step = raw.step;
        }
    }
    if (id.form == RowId::Form::step && id.step.kind == StepId::Kind::untold && !cell(Field::name).empty()) {
        const auto named = parse_step_id(cell(Field::name));
        id.step = named && named->kind < StepId::Kind::numbered ? *named : StepId{StepId::Kind::numbered_but_cut};
    }
}

void RowReader::read_state() {
    const auto text = cell(Field::state);
    if (text.empty()) return;
    if (const State* state = find_state(text)) {
        row_.state = *state;
    } else if (could_be_state(text)) {
        row_.state.word = text;
    } else {
        note_fault(Field::state, unreadable);
    }
}

void RowReader::read_times() {
    const bool is_job = row_.id.form == RowId::Form::job;
    row_.elapsed_seconds = seconds(Field::elapsed_seconds, 1, Field::elapsed);
    row_.start = stamp(Field::start);
    const bool end_adds_nothing = !is_job && known(row_.elapsed_seconds) && known(row_.start.unix_seconds) &&
                                  row_.start.or_later_by_seconds == 0 && row_.state.phase != Phase::untold;
    if (end_adds_nothing) return;
    row_.end = stamp(Field::end);
    // A job cancelled while it waited may keep the start that was planned for it.
    if (is_job && row_.elapsed_seconds != 0 && known(row_.start.unix_seconds) && known(row_.end.unix_seconds) &&
        row_.end.unix_seconds + row_.end.or_later_by_seconds < row_.start.unix_seconds) {
        row_.end = {};
        note_fault(Field::end, before_the_start);
    }
    if (is_job) row_.submit = stamp(Field::submit);
    if (const Value suspended = milliseconds(Field::suspended); known(suspended)) {
        row_.suspended_seconds = suspended / 1000;
    }
    if ((row_.submit.or_later_by_seconds | row_.start.or_later_by_seconds | row_.end.or_later_by_seconds) == 0) return;
    const Value span =
        known(row_.elapsed_seconds) ? row_.elapsed_seconds + std::max<Value>(row_.suspended_seconds, 0) : absent;
    const std::array before{row_.submit, row_.start, row_.end};
    if (settle_autumn_hour(row_.submit, row_.start, row_.end, span) || !is_job) return;
    if (row_.submit.unix_seconds == absent && known(before[0].unix_seconds))
        note_fault(Field::submit, twice_on_the_clocks);
    if (row_.start.unix_seconds == absent && known(before[1].unix_seconds))
        note_fault(Field::start, twice_on_the_clocks);
    if (row_.end.unix_seconds == absent && known(before[2].unix_seconds)) note_fault(Field::end, twice_on_the_clocks);
}

void RowReader::read_resources() {
    const bool is_job = row_.id.form == RowId::Form::job;
    row_.cpus = count(Field::cpus);
    row_.nodes = count(Field::nodes);
    row_.tasks = count(Field::tasks);
    if (!is_job && known(row_.cpus) && known(row_.nodes)) return;
    if (!parse_allocation(cell(Field::allocation), row_.allocation)) note_fault(Field::allocation, unreadable);
    const auto hostlist = word(Field::hostlist);
    if (hostlist.starts_with("None ") || hostlist == "None+") {
        row_.given_nothing = true;
    } else if (!hostlist.ends_with('+')) {
        row_.hostlist = hostlist;
    }
}

void RowReader::read_energy() {
    row_.joules = count(Field::energy_joules);
    if (known(row_.joules) || cell(Field::energy).empty()) return;
    row_.joules = checked(Field::energy, parse_joules(cell(Field::energy)));
    // Both are the same figure, but the one in AllocTRES is not rounded.
    const Value exact = row_.allocation.joules;
    if (known(exact) && std::abs(exact - row_.joules) <= exact / 100) row_.joules = exact;
}

void RowReader::read_usage() {
    RowUsage& used = row_.usage;
    used.task_peak_bytes = bytes(Field::task_peak);
    if (!has_tres_usage_) return;
    const TresUsage total = usage(Field::usage_in_total);
    const TresUsage mean = usage(Field::usage_in_mean);
    const TresUsage most = usage(Field::usage_in_most);
    const Value tasks = row_.id.step.kind == StepId::Kind::batch ? 1 : row_.tasks;
    const auto either = [](Value first, Value second) { return known(first) || second == absent ? first : second; };
    used.task_peak_bytes = either(used.task_peak_bytes, most.memory_bytes);
    used.total_peak_bytes = total.memory_bytes;
    if (!known(total.memory_bytes) && !known(used.task_peak_bytes))
        used.total_peak_bytes =
            either(total.memory_bytes, product(either(mean.memory_bytes, bytes(Field::mean_peak)), tasks));
    used.cpu_milliseconds =
        over_tasks(total.cpu_milliseconds, either(mean.cpu_milliseconds, milliseconds(Field::mean_cpu_time)),
                   most.cpu_milliseconds, tasks);
    used.joules = total.joules;
    used.read_bytes = over_tasks(total.disk_bytes, either(mean.disk_bytes, bytes(Field::mean_read)),
                                 either(most.disk_bytes, bytes(Field::most_read)), tasks);
    used.write_bytes =
        over_tasks(usage(Field::usage_out_total).disk_bytes, bytes(Field::mean_write), bytes(Field::most_write), tasks);
    used.gpu_percent = over_tasks(total.gpu_percent, mean.gpu_percent, most.gpu_percent, tasks);
    used.gpu_total_bytes = over_tasks(total.gpu_bytes, mean.gpu_bytes, most.gpu_bytes, tasks);
    used.gpu_task_bytes = most.gpu_bytes;
}

void RowReader::read_job_cells() {
    row_.user = word(Field::user);
    row_.account = word(Field::account);
    row_.partition = word(Field::partition);
    row_.comment = cell(Field::comment);
    row_.wckey = cell(Field::wckey);
    row_.folder = cell(Field::folder);
    row_.output_file = cell(Field::output_file);
    row_.uid = count(Field::uid);
    row_.restarts = count(Field::restarts);
    row_.limit_seconds = seconds(Field::limit_minutes, 60, Field::limit);
    row_.exclusive = cell(Field::exclusive) == "NODE" || cell(Field::exclusive) == "TOPO";
    row_.requested_memory = parse_memory_request(cell(Field::requested_memory));
    checked(Field::requested_memory, row_.requested_memory.bytes);
    if (!cell(Field::request).empty() && !known(row_.allocation.bytes)) {
        Allocation request;
        if (!parse_allocation(cell(Field::request), request)) note_fault(Field::request, unreadable);
        if (request.bytes > 0 && row_.requested_memory.bytes <= 0) row_.requested_memory = {request.bytes};
    }
    row_.asked_for_gpus = cell(Field::request).find("gres/gpu") != std::string_view::npos;
    if (!known(row_.cpus) && !known(row_.allocation.cpus) && row_.elapsed_seconds > 0) {
        const Value cpu_seconds = seconds(Field::allocated_cpu_seconds, 1, Field::allocated_cpu_time);
        if (cpu_seconds > 0 && cpu_seconds % row_.elapsed_seconds == 0) row_.cpus = cpu_seconds / row_.elapsed_seconds;
    }
    unsigned bit = 1;
    for (const Field field : {Field::partition, Field::user, Field::uid, Field::limit, Field::requested_memory}) {
        (cell(field).empty() ? row_.job_cells_empty : row_.job_cells_filled) |=
            static_cast<std::uint8_t>(has(field) ? bit : 0);
        bit <<= 1U;
    }
    row_.step_cells_filled = known(row_.tasks) || known(row_.usage.task_peak_bytes);
    row_.from_spreadsheet = layout_.from_spreadsheet();
}

[[gnu::flatten]] const Row& RowReader::read(std::int64_t line) {
    static constexpr Row blank;
    row_ = blank;
    row_.line = line;
    faults_.clear();
    foreign_cells_ = 0;
    read_id();
    if (row_.id.form < RowId::Form::job) return row_;
    row_.cluster = word(Field::cluster);
    row_.name = cell(Field::name);
    row_.submit_line = cell(Field::submit_line);
    read_state();
    read_times();
    read_resources();
    read_energy();
    read_usage();
    row_.exit_code = parse_exit_code(cell(Field::exit_code));
    checked(Field::exit_code, row_.exit_code.status);
    row_.cpu_milliseconds = milliseconds(Field::cpu_time);
    if (row_.cpu_milliseconds <= 0 && has(Field::user_time)) {
        const Value user = milliseconds(Field::user_time);
        const Value system = milliseconds(Field::system_time);
        if (known(user) && known(system)) row_.cpu_milliseconds = user + system;
    }
    if (row_.id.form == RowId::Form::job) read_job_cells();
    return row_;
}

void RowReader::tell_faults(Diagnostics& diagnostics) const {
    for (const auto [field, reason] : faults_) {
        const auto name = layout_.columns[place_of(field)].name;
        const auto tell = [&, field = field](std::string_view cause, std::string_view remedy) {
            diagnostics.tell(row_.line, fmt::format("{} {} {}. {}.", name, shown(cell(field)), cause, remedy));
        };
        if (reason == unreadable) {
            tell("is not understood, and is left unknown", "Correct it, or make the dump again with sacct -P");
        } else if (reason == twice_on_the_clocks) {
            tell("came twice when the clocks went back, and is left unknown", time_remedy);
        } else if (reason == before_the_start) {
            tell("is before its Start, and is left unknown", "Correct one of them");
        } else if (reason == skipped_by_clocks) {
            tell("never came in this time zone, and is left unknown", "Set TZ to the zone in which the dump was made");
        } else if (reason == cut_short && diagnostics.is_first(name)) {
            const bool kept = field >= Field::cluster && field <= Field::partition && field != Field::uid;
            tell(kept ? "was cut short by sacct, so all that begin alike count as one"
                      : "was cut short by sacct, and all such cells are left unknown",
                 "Make the dump with sacct -P");
        } else if (reason == incomplete && diagnostics.is_first("incomplete times")) {
            tell("is not a whole date and time, and all such are left unknown", time_remedy);
        } else if (reason == day_or_month && diagnostics.is_first("day or month")) {
            tell("does not tell its day from its month or year, and all such are left unknown",
                 "Write dates as 2024-03-15 20:24:16");
        }
    }
}

}  // namespace sjoule::sacct
