#include "slurm/sacct/json_job.hpp"

#include <simdjson.h>

#include <algorithm>

#include "core/model/text.hpp"

namespace sjoule::sacct {
namespace {

// A value that may be missing or of another type, which the schemas' differences make usual.
class Json {
public:
    Json() = default;
    explicit Json(simdjson::dom::element element) : element_{element} {}

    Json operator[](std::string_view key) const {
        simdjson::dom::element member;
        return element_ && element_->at_key(key).get(member) == simdjson::SUCCESS ? Json{member} : Json{};
    }

    [[nodiscard]] bool exists() const { return element_.has_value(); }
    [[nodiscard]] bool is_text() const { return element_ && element_->is_string(); }
    [[nodiscard]] std::string_view text() const { return as<std::string_view>().value_or(""); }

    [[nodiscard]] Value number() const {
        if (const auto whole = as<std::uint64_t>())
            return static_cast<Value>(std::min<std::uint64_t>(*whole, enormous));
        if (const auto real = as<double>()) return *real >= 0 && *real < 1e18 ? static_cast<Value>(*real) : absent;
        const bool is_set = exists() && (*this)["set"].as<bool>().value_or(false);
        return is_set && !(*this)["infinite"].as<bool>().value_or(false) ? (*this)["number"].number() : absent;
    }

    [[nodiscard]] Value small_number() const { return number() < unset_32_bits ? number() : absent; }

    template <class Visit>
    void for_each(Visit visit) const {
        if (const auto list = as<simdjson::dom::array>()) {
            for (const auto element : *list) visit(Json{element});
        }
    }

private:
    template <class Type>
    [[nodiscard]] std::optional<Type> as() const {
        Type value{};
        return element_ && element_->get(value) == simdjson::SUCCESS ? std::optional{value} : std::nullopt;
    }

    std::optional<simdjson::dom::element> element_;
};

// From v0.0.40 it is a list of the base state and its flags, of which sacct prints a flag if it knows one.
State state_of(Json json) {
    State state;
    const auto consider = [&](Json word) {
        if (const State* found = find_state(word.text())) {
            state = *found;
        } else if (state.word.empty() && could_be_state(word.text())) {
            state.word = word.text();
        }
    };
    consider(json);
    json.for_each(consider);
    return state;
}

ExitCode exit_code_of(Json json, const State& state) {
    const Json signal = json["signal"];
    const Value number = std::max(signal["id"].number(), signal["signal_id"].number());
    if (number > 0) return {0, number};
    const Value status = json["return_code"].number();
    // Before v0.0.40, a process that exited by itself was a success whatever its status.
    if (!known(status) || (status == 0 && JobState::parse(state.word) == JobState::failed && json["status"].is_text()))
        return {};
    return {status, 0};
}

Allocation allocation_of(Json list) {
    Allocation allocation;
    list.for_each([&](Json entry) {
        const auto type = entry["type"].text();
        const Value count = entry["count"].number();
        allocation.listed = true;
        if (type == "cpu") allocation.cpus = count;
        if (type == "node") allocation.nodes = count;
        if (type == "mem") allocation.bytes = product(count, mebibyte);
        if (type == "energy") allocation.joules = count;
        if (type == "gres") allocation.add_generic(entry["name"].text(), count);
    });
    return allocation;
}

TresUsage usage_of(Json list) {
    TresUsage usage;
    list.for_each([&](Json entry) {
        const auto type = entry["type"].text();
        const auto name = entry["name"].text();
        const Value count = entry["count"].number();
        if (type == "cpu") usage.cpu_milliseconds = count;
        if (type == "mem") usage.memory_bytes = count;
        if (type == "fs" && name == "disk") usage.disk_bytes = count;
        if (type == "gres" && name == "gpuutil") usage.gpu_percent = count;
        if (type == "gres" && name == "gpumem") usage.gpu_bytes = count;
    });
    return usage;
}

Stamp stamp_of(Json json) {
    if (!json.exists()) return {};
    return {json.small_number() > 0 ? json.small_number() : not_yet};
}

// The database keeps an array's waiting tasks as a mask in hexadecimal, which only the text forms spell out.
std::string task_list_of(Json array) {
    const auto text = array["task"].text();
    std::string list{text.starts_with("0x") ? "" : text};
    const auto digits = text.starts_with("0x") ? text.substr(2) : "";
    const auto has_task = [&](std::size_t task) {
        if (task / 4 >= digits.size()) return false;
        const char digit = digits[digits.size() - 1 - task / 4];
        return (static_cast<unsigned>(is_digit(digit) ? digit : digit + 9) >> (task % 4) & 1U) != 0;
    };
    for (std::size_t task = 0; task < digits.size() * 4; ++task) {
        if (!has_task(task)) continue;
        const std::size_t first = task;
        while (has_task(task + 1)) ++task;
        (list += list.empty() ? "" : ",") += std::to_string(first);
        if (task > first) (list += '-') += std::to_string(task);
    }
    const Value throttle = array["limits"]["max"]["running"]["tasks"].small_number();
    if (!list.empty() && throttle > 0 && list.find('%') == std::string::npos) (list += '%') += std::to_string(throttle);
    return list;
}

JobId id_of(Json job, Value raw_id, bool has_task_list) {
    const auto narrow = [](Value value) { return static_cast<std::uint32_t>(value); };
    const Value array = job["array"]["job_id"].small_number();
    const Value task = job["array"]["task_id"].small_number();
    if (array > 0 && has_task_list) return {narrow(array)};
    if (array > 0 && known(task)) return {narrow(array), JobId::Kind::array_task, narrow(task)};
    const Value leader = job["het"]["job_id"].small_number();
    const Value offset = job["het"]["job_offset"].small_number();
    if (leader > 0 && known(offset)) return {narrow(leader), JobId::Kind::component, narrow(offset)};
    return {narrow(raw_id)};
}

// It has been a number, a word, an object and "123.batch".
StepId step_id_of(Json step) {
    Json id = step["id"];
    Value component = std::max(step["het"]["component"].small_number(), id["step_het_component"].small_number());
    if (id["step_id"].exists()) id = id["step_id"];
    const std::string text = known(id.small_number()) ? std::to_string(id.small_number()) : std::string{id.text()};
    StepId found = parse_step_id(std::string_view{text}.substr(text.find('.') + 1)).value_or(StepId{});
    if (known(component)) found.component_after = static_cast<std::uint32_t>(component) + 1;
    return found;
}

void read_run(Json json, Row& row) {
    const Json time = json["time"];
    row.start = stamp_of(time["start"]);
    row.end = stamp_of(time["end"]);
    row.elapsed_seconds = time["elapsed"].small_number();
    row.suspended_seconds = time["suspended"].small_number();
    const Value whole = product(time["total"]["seconds"].number(), 1000);
    if (known(whole)) row.cpu_milliseconds = whole + std::max<Value>(time["total"]["microseconds"].number(), 0) / 1000;
    row.exit_code = exit_code_of(json["exit_code"], row.state);
    row.allocation = allocation_of(json["tres"]["allocated"]);
}

void read_job(Json job, Row& row) {
    row.cluster = job["cluster"].text();
    row.name = job["name"].text();
    row.user = job["user"].text().empty() ? job["association"]["user"].text() : job["user"].text();
    row.account = job["account"].text();
    row.partition = job["partition"].text();
    row.submit_line = job["submit_line"].text();
    row.comment = job["comment"]["job"].text();
    row.wckey = job["wckey"]["wckey"].text();
    row.folder = job["working_directory"].text();
    row.output_file = job["stdout"].text();
    row.given_nothing = job["nodes"].text() == "None assigned";
    if (!row.given_nothing) row.hostlist = job["nodes"].text();
    row.state = state_of(job["state"]["current"]);
    row.submit = stamp_of(job["time"]["submission"]);
    row.limit_seconds = product(job["time"]["limit"].small_number(), 60);
    row.nodes = job["allocation_nodes"].small_number();
    row.restarts = job["restart_cnt"].number();
    row.exclusive = job["exclusive"].text() == "NODE" || job["exclusive"].text() == "TOPO";
    read_run(job, row);
    const Allocation request = allocation_of(job["tres"]["requested"]);
    const Json required = job["required"];
    const Json per_node = required["memory_per_node"].exists() ? required["memory_per_node"] : required["memory"];
    row.asked_for_gpus = request.gpus() > 0;
    row.requested_memory = {request.bytes};
    if (per_node.number() == 0 && known(row.allocation.bytes)) row.requested_memory = {0, MemoryRequest::Per::node};
}

void read_step(Json step, Row& row) {
    row.id.form = RowId::Form::step;
    row.id.step = step_id_of(step["step"]);
    row.name = step["step"]["name"].text();
    row.submit_line = step["step"]["submit_line"].text();
    row.state = state_of(step["state"]);
    row.nodes = step["nodes"]["count"].small_number();
    row.tasks = step["tasks"]["count"].small_number();
    row.joules = step["statistics"]["energy"]["consumed"].number();
    read_run(step, row);
    // "requested" is TRESUsageIn, and "consumed" is TRESUsageOut.
    const TresUsage total = usage_of(step["tres"]["requested"]["total"]);
    const TresUsage most = usage_of(step["tres"]["requested"]["max"]);
    row.usage = {.task_peak_bytes = most.memory_bytes,
                 .total_peak_bytes = total.memory_bytes,
                 .read_bytes = total.disk_bytes,
                 .write_bytes = usage_of(step["tres"]["consumed"]["total"]).disk_bytes,
                 .gpu_percent = total.gpu_percent,
                 .gpu_task_bytes = most.gpu_bytes,
                 .gpu_total_bytes = total.gpu_bytes,
                 .cpu_milliseconds = total.cpu_milliseconds};
}

}  // namespace

struct JsonJobs::Parser {
    simdjson::dom::parser parser;

    // The result lasts until the next call.
    Json parse(std::string_view text) {
        auto parsed = parser.parse(text.data(), text.size());
        if (parsed.error() == simdjson::UTF8_ERROR) {
            const std::string valid = json_with_valid_utf8(text);
            parsed = parser.parse(valid.data(), valid.size());
        }
        return parsed.error() == simdjson::SUCCESS ? Json{parsed.value_unsafe()} : Json{};
    }
};

JsonJobs::JsonJobs(Assembly& assembly, Diagnostics& diagnostics)
    : assembly_{assembly}, diagnostics_{diagnostics}, parser_{std::make_unique<Parser>()} {}

JsonJobs::~JsonJobs() = default;

void JsonJobs::add_job(std::string_view text, std::int64_t line) {
    const Json job = parser_->parse(text);
    Row row;
    row.line = line;
    row.raw_id = job["job_id"].small_number();
    const std::string task_list = task_list_of(job["array"]);
    const char* fault = nullptr;
    if (job["job_state"].exists()) fault = "is from squeue or scontrol, not from Slurm's accounting";
    if (!task_list.empty() && !span_of_tasks(task_list)) fault = "has a malformed list of tasks";
    if (row.raw_id <= 0) fault = job.exists() ? "has no job_id" : "is not valid JSON";
    if (fault != nullptr) {
        diagnostics_.skip(line,
                          std::string{"the job that begins here "} + fault + ". Make the dump with sacct --json.");
        return;
    }
    row.id = {RowId::Form::job, id_of(job, row.raw_id, !task_list.empty()), {}, task_list};
    read_job(job, row);
    assembly_.add(row);
    job["steps"].for_each([&](Json json) {
        Row step;
        step.line = line;
        step.id.job = row.id.job;
        step.cluster = row.cluster;
        read_step(json, step);
        assembly_.add(step);
    });
}

std::vector<std::string> JsonJobs::messages_in(std::string_view list) {
    std::vector<std::string> messages;
    parser_->parse(list).for_each([&](Json entry) {
        const auto error = entry.is_text() ? entry.text() : entry["error"].text();
        const auto description = entry["description"].text();
        std::string& message = messages.emplace_back(error);
        if (!description.empty() && description != error) (message += error.empty() ? "" : ": ") += description;
    });
    return messages;
}

}  // namespace sjoule::sacct
