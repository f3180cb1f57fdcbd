#include <istream>
#include <nlohmann/json.hpp>

#include "core/model/text.hpp"
#include "core/system/text_reader.hpp"
#include "slurm/commands/replies.hpp"
#include "slurm/conf/gres.hpp"
#include "slurm/sacct/tres.hpp"

namespace sjoule {
namespace {

using nlohmann::json;

std::string text(const json& job, const char* key) {
    const auto value = job.find(key);
    return value != job.end() && value->is_string() ? value->get<std::string>() : "";
}

// A plain number until 22.05, then {"set", "infinite", "number"}.
std::optional<std::int64_t> number(const json& job, const char* key) {
    constexpr std::int64_t slurm_no_value = 0xfffffffe;
    auto value = job.find(key);
    if (value == job.end()) return std::nullopt;
    json plain = *value;
    if (plain.is_object()) {
        if (plain["set"] != true || plain["infinite"] == true) return std::nullopt;
        plain = json(plain["number"]);
    }
    if (!plain.is_number_integer() || plain < 0 || plain >= slurm_no_value) return std::nullopt;
    return plain.get<std::int64_t>();
}

std::optional<WallTime> moment(const json& job, const char* key) {
    const auto seconds = number(job, key).value_or(0);
    return seconds > 0 ? std::optional{from_unix_seconds(seconds)} : std::nullopt;
}

bool is_completing(const json& job) {
    const auto state = job.find("job_state");
    return state != job.end() && std::find(state->begin(), state->end(), "COMPLETING") != state->end();
}

// One word until 23.02, then the state followed by its flags.
std::string state_of(const json& job) {
    const auto state = job.find("job_state");
    if (state == job.end() || !state->is_array()) return text(job, "job_state");
    return !state->empty() && state->front().is_string() ? state->front().get<std::string>() : "";
}

std::optional<JobId> alias_of(const json& job) {
    const auto alias = [&](const char* parent_key, JobId::Kind kind, const char* index_key) -> std::optional<JobId> {
        const auto parent = number(job, parent_key).value_or(0);
        const auto index = number(job, index_key);
        if (parent == 0 || !index) return std::nullopt;
        return JobId{static_cast<std::uint32_t>(parent), kind, static_cast<std::uint32_t>(*index)};
    };
    if (auto task = alias("array_job_id", JobId::Kind::array_task, "array_task_id")) return task;
    return alias("het_job_id", JobId::Kind::component, "het_job_offset");
}

std::vector<int> shards_of(const json& job) {
    std::vector<int> shards;
    if (const auto nodes = job.find("gres_detail"); nodes != job.end() && nodes->is_array()) {
        for (const json& node : *nodes) shards.push_back(node.is_string() ? count_shards(node.get<std::string>()) : 0);
    }
    if (std::all_of(shards.begin(), shards.end(), [](int count) { return count == 0; })) shards.clear();
    return shards;
}

bool uses_mps(const json& job) {
    const auto nodes = job.find("gres_detail");
    return nodes != job.end() && std::any_of(nodes->begin(), nodes->end(), [](const json& node) {
               return node.is_string() && count_gres(node.get<std::string>(), "mps") > 0;
           });
}

// Slurm takes 0 for all of a node's memory, and writes it as null until 23.02.
bool asks_no_amount_of_memory(const json& job) {
    const bool by_gpu = !text(job, "memory_per_tres").empty();
    return job.contains("memory_per_node") && !by_gpu && number(job, "memory_per_node").value_or(0) == 0 &&
           number(job, "memory_per_cpu").value_or(0) == 0;
}

// A word, or from 23.02 a list of words.
bool has_word(const json& job, const char* key, const char* word) {
    const auto list = job.find(key);
    return list != job.end() && std::find(list->begin(), list->end(), word) != list->end();
}

// "gres/gpu:a100:2,gres/scratch:10" is "gpu:a100:2,scratch:10". Releases differ in the prefix and the separator.
std::string gres_in(const json& job, const char* key) {
    std::string list;
    const std::string tres = text(job, key);
    for (const std::string_view entry : split(tres, ',')) {
        if (!entry.starts_with("gres:") && !entry.starts_with("gres/")) continue;
        (list += list.empty() ? "" : ",") += entry.substr(5);
    }
    std::ranges::replace(list, '=', ':');
    return words(list).size() == 1 ? list : "";
}

std::string memory_option_of(const json& job) {
    if (const std::string per_gpu = gres_in(job, "memory_per_tres"); per_gpu.starts_with("gpu:"))
        return "--mem-per-gpu=" + per_gpu.substr(4) + "M";
    const bool asked = has_word(job, "flags", "JOB_MEM_SET") || has_word(job, "flags", "EXACT_MEMORY_REQUESTED");
    if (const auto mib = number(job, "memory_per_cpu"); mib > 0)
        return (asked ? "--mem-per-cpu=" : "DefMemPerCPU=") + std::to_string(*mib) + "M";
    return (asked ? "--mem=" : "DefMemPerNode=") + std::to_string(number(job, "memory_per_node").value_or(0)) + "M";
}

std::string options_of(const json& job) {
    std::string options = memory_option_of(job);
    for (const auto& [key, option] :
         {std::pair{"tasks", " --ntasks="}, std::pair{"tasks_per_node", " --ntasks-per-node="},
          std::pair{"tasks_per_tres", " --ntasks-per-gpu="}, std::pair{"time_minimum", " --time-min="}}) {
        // An unset count may be the highest number of 16 bits, or the one before.
        const auto value = number(job, key);
        if (value > 0 && value != 0xfffe && value != 0xffff) options += option + std::to_string(*value);
    }
    // Slurm 22.05 does not print the number.
    if (has_word(job, "flags", "JOB_CPUS_SET") || has_word(job, "flags", "EXACT_CPU_COUNT_REQUESTED")) {
        options += " --cpus-per-task";
    } else if (number(job, "minimum_cpus_per_node") >
               std::max<std::int64_t>(number(job, "tasks_per_node").value_or(1), 1)) {
        options += " --mincpus";
    }
    if (!text(job, "required_nodes").empty()) options += " --nodelist";
    // --gpus-per-node is recorded as --gres.
    if (const std::string gres = gres_in(job, "tres_per_node"); !gres.empty()) options += " --gres=" + gres;
    for (const auto& [key, option] :
         {std::pair{"tres_per_job", " --gpus="}, std::pair{"tres_per_task", " --gpus-per-task="},
          std::pair{"tres_per_socket", " --gpus-per-socket="}, std::pair{"cpus_per_tres", " --cpus-per-gpu="}}) {
        if (const std::string gres = gres_in(job, key); gres.starts_with("gpu:")) options += option + gres.substr(4);
    }
    if (!job.contains("tasks_per_tres") && options.find("gpu") != std::string::npos) options += " --ntasks-per-gpu=?";
    if (has_word(job, "shared", "none")) options += " --exclusive";
    return options;
}

QueuePlace place_of(const json& entry, bool pending) {
    const std::string tres = text(entry, pending ? "tres_req_str" : "tres_alloc_str");
    sacct::Allocation size;
    sacct::parse_allocation(tres, size);
    QueuePlace place;
    place.array = static_cast<std::uint32_t>(number(entry, "array_job_id").value_or(0));
    place.most_tasks_at_once = static_cast<int>(number(entry, "array_max_tasks").value_or(0));
    place.nodes = sacct::narrowed<int>(size.nodes).value_or(0);
    place.cpus = sacct::narrowed<int>(size.cpus).value_or(0);
    place.gpus = sacct::narrowed<int>(size.gpus()).value_or(0);
    place.memory_bytes = sacct::narrowed<std::int64_t>(size.bytes).value_or(0);
    place.whole_nodes = has_word(entry, "shared", "none");
    place.has_deadline = moment(entry, "deadline").has_value();
    if (!pending) return place;
    place.begin = moment(entry, "eligible_time");
    place.is_held = number(entry, "priority") == 0;
    const std::string reason = text(entry, "state_reason");
    place.lacks_only_room = reason == "Resources" || reason == "Priority" || reason == "None";
    return place;
}

std::optional<SlurmJob> parse_job(const json& entry) {
    const auto raw_id = number(entry, "job_id");
    const auto submit = moment(entry, "submit_time");
    if (!raw_id || !submit) return std::nullopt;
    SlurmJob job;
    JobIdentity& identity = job.identity;
    identity.raw_id = static_cast<RawJobId>(*raw_id);
    identity.alias = alias_of(entry);
    if (const auto count = number(entry, "restart_cnt")) identity.restart_count = static_cast<int>(*count);
    if (const auto uid = number(entry, "user_id")) identity.uid = static_cast<std::uint32_t>(*uid);
    identity.user = text(entry, "user_name");
    identity.account = text(entry, "account");
    identity.partition = text(entry, "partition");
    identity.name = text(entry, "name");
    job.submit = *submit;
    job.workflow = workflow_labels_of({.name = identity.name,
                                       .comment = text(entry, "comment"),
                                       .wckey = text(entry, "wckey"),
                                       .folder = text(entry, "current_working_directory"),
                                       .command = text(entry, "command"),
                                       .output_file = text(entry, "standard_output")});
    if (const auto flag = entry.find("batch_flag"); flag != entry.end() && flag->is_boolean())
        job.is_batch = flag->get<bool>();
    job.qos = text(entry, "qos");
    job.reservation = text(entry, "resv_name");
    job.admin_comment = text(entry, "admin_comment");
    job.state = JobState::parse(state_of(entry));
    if (job.state == JobState::running && has_word(entry, "job_state", "CONFIGURING"))
        job.state = JobState::configuring;
    // While a requeued attempt is cleared away, its record has the next one's restart count and state, and on 24.11
    // the time of the requeue as its start.
    const bool start_is_false = job.state == JobState::pending;
    if (is_completing(entry) && !is_final(job.state)) {
        identity.restart_count.reset();
        job.state = JobState::completing;
    }
    if (const auto minutes = number(entry, "time_limit"); minutes && *minutes != stands_for_no_limit / 1min)
        job.time_limit = std::chrono::minutes{*minutes};
    job.waiting_tasks = text(entry, "array_task_string");
    job.place = place_of(entry, job.state == JobState::pending);
    // A pending job's times are forecasts, and one cancelled while it waited has a start but no nodes.
    if (job.state == JobState::pending) return job;
    identity.hostlist = text(entry, "nodes");
    if (!identity.hostlist.empty() && !start_is_false) job.start = moment(entry, "start_time");
    job.end = moment(entry, "end_time");
    const std::string tres = text(entry, "tres_alloc_str");
    sacct::Allocation held;
    sacct::parse_allocation(tres, held);
    identity.cpus = sacct::narrowed<int>(held.cpus);
    job.gpus = sacct::narrowed<int>(held.gpus());
    if (held.bytes > 0) job.memory_bytes = held.bytes;
    job.shards_by_node = shards_of(entry);
    job.uses_mps = uses_mps(entry);
    job.options = options_of(entry);
    job.asked_all_memory = job.memory_bytes && asks_no_amount_of_memory(entry);
    // Slurm lists GPUs among the TRES only if the site has it account for them. It empties gres_detail when the
    // job gives up its nodes, so an empty list means no GPU only until then.
    const bool holds_nodes =
        (job.state == JobState::running || job.state == JobState::suspended) && !is_completing(entry);
    if (!job.gpus && holds_nodes && entry.contains("gres_detail") && entry["gres_detail"].empty()) job.gpus = 0;
    return job;
}

// The reply as it comes, a piece at a time, and made valid.
class ReplyBuffer final : public std::streambuf {
public:
    explicit ReplyBuffer(const ReadOutput& read) : read_{read} {}

protected:
    int_type underflow() override {
        constexpr std::size_t chunk = 65536;
        const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
        piece_.clear();
        for (bool more = true; more && piece_.empty();) {
            const std::size_t held = rest_.size();
            rest_.resize(held + chunk);
            rest_.resize(held + read_({&rest_[held], chunk}).value_or(0));
            more = rest_.size() > held;
            // No character is cut in two.
            const auto end = more ? std::find_if(rest_.rbegin(), rest_.rend(), is_ascii).base() : rest_.end();
            piece_.assign(rest_.begin(), end);
            rest_.erase(rest_.begin(), end);
        }
        if (!std::ranges::all_of(piece_, is_ascii)) piece_ = json_with_valid_utf8(piece_);
        setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
        return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
    }

private:
    const ReadOutput& read_;
    std::string piece_;
    std::string rest_;
};

}  // namespace

// The newest form of 26.05 does not say whether a job holds its nodes whole.
std::string squeue_json_option(std::string_view version) {
    return version.find(" 26.05.") != std::string_view::npos ? "--json=v0.0.44" : "--json";
}

bool lacks_slurmdbd(const Error& of_squeue_json) {
    return of_squeue_json.message.find("slurmdb_qos_get") != std::string::npos;
}

Result<std::vector<SlurmJob>> parse_squeue_json(std::string_view reply) { return parse_squeue_json(reader_of(reply)); }

Result<std::vector<SlurmJob>> parse_squeue_json(const ReadOutput& read) {
    std::vector<SlurmJob> jobs;
    bool in_jobs = false;
    // Each job is converted and dropped as it is read, so that a long queue never becomes one tree.
    const auto take_job = [&](int depth, json::parse_event_t event, json& parsed) {
        if (depth == 1 && event == json::parse_event_t::key) in_jobs = parsed == "jobs";
        if (!in_jobs || depth != 2 || event != json::parse_event_t::object_end) return true;
        if (auto job = parse_job(parsed)) jobs.push_back(std::move(*job));
        return false;
    };
    ReplyBuffer buffer{read};
    std::istream reply{&buffer};
    json root = json::parse(reply, take_job, false);
    if (!root.is_object() || !root.contains("jobs")) return fail("squeue --json printed no list of jobs");
    if (root.contains("errors") && !root["errors"].empty()) {
        return fail("squeue --json reported " + root["errors"].dump().substr(0, 300));
    }
    return jobs;
}

}  // namespace sjoule
