#include <cstdlib>

#include "core/model/text.hpp"
#include "slurm/commands/replies.hpp"

namespace sjoule {
namespace {

// "250G" or "312.50M"; a bare number is MiB.
std::optional<std::int64_t> parse_memory(std::string_view text) {
    const std::string terminated{text};
    char* suffix = nullptr;
    const double amount = std::strtod(terminated.c_str(), &suffix);
    const auto power = std::string_view{"KMGTP"}.find(*suffix == '\0' ? 'M' : *suffix);
    const bool plausible = amount > 0 && amount < 1e12;
    if (!plausible || power == std::string_view::npos) return std::nullopt;
    return std::llround(amount * std::pow(1024.0, static_cast<double>(power + 1)));
}

std::optional<WallTime> parse_moment(std::string_view text) {
    const auto seconds = parse_integer<std::uint32_t>(text);
    return seconds ? std::optional{from_unix_seconds(*seconds)} : std::nullopt;
}

std::optional<SlurmJob> parse_row(const std::vector<std::string_view>& cells) {
    if (cells.size() != split(sacct_columns, ',').size()) return std::nullopt;
    const auto raw_id = parse_integer<RawJobId>(cells[0]);
    const auto submit = parse_moment(cells[7]);
    if (!raw_id || !submit) return std::nullopt;
    SlurmJob job;
    JobIdentity& identity = job.identity;
    identity.raw_id = *raw_id;
    if (const auto id = parse_job_id(cells[1]); id && id->kind != JobId::Kind::plain) identity.alias = id;
    identity.uid = parse_integer<std::uint32_t>(cells[2]);
    identity.user = cells[3];
    identity.account = cells[4];
    identity.partition = cells[5];
    job.submit = *submit;
    if (cells[6] != "None assigned") {
        identity.hostlist = cells[6];
        job.start = parse_moment(cells[8]);
    }
    job.end = parse_moment(cells[9]);
    job.state = cells[10].substr(0, cells[10].find(' '));
    if (const auto minutes = parse_integer<std::uint32_t>(cells[11])) apply_time_limit(*minutes, job);
    apply_tres(cells[12], job);
    return job;
}

}  // namespace

void apply_time_limit(std::int64_t minutes, SlurmJob& job) {
    // The backfill scheduler writes a year into a job that it starts with no limit.
    constexpr std::chrono::minutes stands_for_none = std::chrono::days{365};
    if (minutes != stands_for_none.count()) job.time_limit = std::chrono::minutes{minutes};
}

void apply_tres(std::string_view tres, SlurmJob& job) {
    std::optional<int> typed_gpus;
    for (const auto entry : split(tres, ',')) {
        const auto equals = entry.rfind('=');
        if (equals == std::string_view::npos) continue;
        const auto name = entry.substr(0, equals);
        const auto value = entry.substr(equals + 1);
        if (name == "cpu") job.identity.cpus = parse_integer<int>(value);
        if (name == "mem") job.memory_bytes = parse_memory(value);
        if (name == "gres/gpu") job.gpus = parse_integer<int>(value);
        if (name.starts_with("gres/gpu:")) add_known(typed_gpus, parse_integer<int>(value));
    }
    if (!job.gpus) job.gpus = typed_gpus;
}

std::vector<SlurmJob> parse_sacct_rows(std::string_view text) {
    std::vector<SlurmJob> jobs;
    for (const auto line : split(text, '\n')) {
        if (auto job = parse_row(split(line, '|'))) jobs.push_back(std::move(*job));
    }
    return jobs;
}

Coordinators parse_coordinators(std::string_view text) {
    Coordinators coordinators;
    for (const auto line : split(text, '\n')) {
        const auto cells = split(line, '|');
        if (cells.size() != 2) continue;
        for (const auto account : split(cells[1], ',')) coordinators[std::string{cells[0]}].emplace(account);
    }
    return coordinators;
}

}  // namespace sjoule
