#include "core/model/workflow_labels.hpp"

#include <algorithm>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::size_t longest_rule = 200;
constexpr std::size_t uuid_length = 36;

// FNV-1a. The highest bit is dropped, since a packed record gives up the highest value.
std::uint32_t short_hash(std::string_view text) {
    std::uint32_t hash = 2166136261U;
    for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
    return hash >> 1U;
}

bool is_hexadecimal(std::string_view text) { return text.find_first_not_of("0123456789abcdef") == nowhere; }

bool is_uuid(std::string_view text) {
    if (text.size() != uuid_length) return false;
    const auto groups = split(text, '-');
    return std::ranges::equal(groups, std::array{8U, 4U, 4U, 4U, 12U}, {}, &std::string_view::size) &&
           std::ranges::all_of(groups, is_hexadecimal);
}

// As far as it is a name in Python.
std::string_view leading_identifier(std::string_view text) {
    const auto is_letter = [](unsigned char byte) {
        const unsigned lower = byte | 0x20U;
        return byte == '_' || byte >= 0x80 || (byte >= '0' && byte <= '9') || (lower >= 'a' && lower <= 'z');
    };
    return text.substr(0,
                       std::min<std::size_t>(std::ranges::find_if_not(text, is_letter) - text.begin(), longest_rule));
}

std::optional<std::string_view> text_after(std::string_view text, std::string_view start) {
    const std::size_t at = text.find(start);
    return at == nowhere ? std::nullopt : std::optional{text.substr(at + start.size())};
}

// Snakemake's script is snakejob.RULE.N.sh. A group's has a UUID for N.
std::string rule_of_script(std::string_view script) {
    if (!script.starts_with("snakejob.")) return {};
    const auto parts = split(script.substr(0, script.find_first_of(" '\"")), '.');
    if (parts.size() != 4 || parts[3] != "sh") return {};
    if (is_uuid(parts[2])) return std::string{group_prefix} += parts[1].substr(0, longest_rule);
    return parse_integer<std::uint32_t>(parts[2]) ? std::string{leading_identifier(parts[1])} : "";
}

// With --slurm, Snakemake 7.21 calls a job snakejob_RULE_N.
std::string rule_of_job_name(std::string_view name) {
    constexpr std::string_view start = "snakejob_";
    const std::size_t last = name.rfind('_');
    if (!name.starts_with(start) || last <= start.size()) return {};
    std::string script{name};
    script[start.size() - 1] = script[last] = '.';
    return rule_of_script(script + ".sh");
}

// The executor for Slurm writes each job's log under slurm_logs/rule_NAME/ or slurm_logs/group_NAME/.
std::string rule_of_log(std::string_view text) {
    if (const auto rule = text_after(text, "slurm_logs/rule_")) return std::string{leading_identifier(*rule)};
    if (const auto group = text_after(text, "slurm_logs/group_"))
        return std::string{group_prefix} += leading_identifier(*group);
    return {};
}

std::string rule_of_comment(std::string_view comment) {
    if (!comment.starts_with("rule_")) return {};
    return std::string{leading_identifier(comment.substr(0, comment.find("_wildcards_")).substr(5))};
}

// Each run makes a folder .snakemake/tmp.XXXXXXXX for its scripts. That shows the rule even if the job was renamed.
bool take_snakemake_script(std::string_view command, WorkflowLabels& labels) {
    const std::string_view path = text_after(command, ".snakemake/tmp.").value_or("");
    const std::string_view run = leading_identifier(path);
    if (run.empty() || !path.substr(run.size()).starts_with('/')) return false;
    labels.rule = rule_of_script(path.substr(run.size() + 1));
    if (!labels.rule.empty()) labels.run_hash = short_hash(run);
    return !labels.rule.empty();
}

bool take_snakemake(const JobTexts& job, WorkflowLabels& labels) {
    if (take_snakemake_script(job.command, labels)) return true;
    labels.rule = rule_of_script(job.name);
    if (labels.rule.empty()) labels.rule = rule_of_job_name(job.name);
    if (!labels.rule.empty()) return true;
    const std::size_t prefix = job.name.size() - std::min(job.name.size(), uuid_length);
    if (!is_uuid(job.name.substr(prefix)) || (prefix > 0 && job.name[prefix - 1] != '_')) return false;
    // Only the log's path tells a group from a rule.
    for (const std::string& rule :
         {rule_of_log(job.output_file), rule_of_log(job.command), rule_of_comment(job.comment)}) {
        if (labels.rule.empty()) labels.rule = rule;
    }
    // Other programs also end their jobs' names with a UUID.
    if (labels.rule.empty() && prefix > 0) return false;
    labels.run_hash = short_hash(job.name.substr(prefix));
    return true;
}

// A task's folder is WORK/ab/ and 30 more digits of its hash.
std::optional<std::string_view> work_folder_of(std::string_view folder) {
    constexpr std::size_t task_part = 34;
    if (folder.size() < task_part) return std::nullopt;
    const std::string_view task = folder.substr(folder.size() - task_part);
    if (task[0] != '/' || task[3] != '/' || !is_hexadecimal(task.substr(1, 2)) || !is_hexadecimal(task.substr(4)))
        return std::nullopt;
    return folder.substr(0, folder.size() - task_part);
}

// People also call the job that runs Nextflow itself nf-something, and only its folder tells that apart.
bool take_nextflow(const JobTexts& job, WorkflowLabels& labels) {
    if (!job.name.starts_with("nf-")) return false;
    const auto work = work_folder_of(job.folder);
    const std::string_view process = job.name.substr(0, job.name.find("_(")).substr(3);
    if ((!work && !job.folder.empty()) || process.empty() || leading_identifier(process) != process) return false;
    labels.rule = process;
    if (work) labels.folder_hash = hash_of_folder(*work);
    return true;
}

}  // namespace

std::uint32_t hash_of_folder(std::string_view path) {
    return short_hash(path.substr(0, path.find_last_not_of('/') + 1));
}

WorkflowLabels workflow_labels_of(const JobTexts& texts) {
    WorkflowLabels labels;
    if (!texts.folder.empty()) labels.folder_hash = hash_of_folder(texts.folder);
    if (take_snakemake(texts, labels)) {
        labels.engine = Engine::snakemake;
    } else if (take_nextflow(texts, labels)) {
        labels.engine = Engine::nextflow;
    } else if (texts.name == "submitit" || texts.wckey == "submitit" ||
               texts.command.find("submission_file_") != nowhere) {
        labels.engine = Engine::submitit;
    }
    return labels;
}

std::string spelled_as_nextflow_job(std::string_view name) {
    std::string spelled{name};
    std::ranges::replace_if(
        spelled, [](char letter) { return std::string_view{" /:@*?=\n\t\r"}.find(letter) != nowhere; }, '_');
    return spelled;
}

}  // namespace sjoule
