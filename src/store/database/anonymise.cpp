#include "store/database/anonymise.hpp"

#include <fmt/format.h>

#include "core/model/erased.hpp"
#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "slurm/sacct/accounted_codec.hpp"

namespace sjoule {
namespace {

void anonymise_identity(JobIdentity& job) {
    job.uid.reset();
    job.user = erased_user;
    job.name.clear();
    job.tag.clear();
}

bool is_about_gpus(std::string_view text) {
    return text.find("gpu") != std::string_view::npos || text.find("shard") != std::string_view::npos;
}

// Where Slurm does not count GPUs, a job's GPU-hours rest on these options. They hold only numbers and the site's
// names.
std::string gpu_options_in(std::string_view options) {
    constexpr std::string_view gres = "--gres=";
    std::vector<std::string> kept;
    for (const std::string_view option : words(options)) {
        if (option == "--exclusive" && is_about_gpus(options)) kept.emplace_back(option);
        if (!is_about_gpus(option)) continue;
        if (!option.starts_with(gres)) {
            kept.emplace_back(option);
            continue;
        }
        std::vector<std::string_view> items = split(option.substr(gres.size()), ',');
        std::erase_if(items, std::not_fn(is_about_gpus));
        kept.push_back(fmt::format("{}{}", gres, fmt::join(items, ",")));
    }
    return fmt::format("{}", fmt::join(kept, " "));
}

// The reason for missing GPUs may quote the job's environment, and a note without a code may be such a note.
// All other notes of a part are about its node.
void anonymise_notes(std::vector<Note>& all) {
    std::erase_if(all, [](const Note& note) { return !note.code; });
    for (Note& note : all) {
        for (const auto& kind : {notes::gpus_left_out, notes::gpus_in_rest}) {
            if (note == kind) note = kind("the reason was erased");
        }
    }
}

bool is_in_a_login(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

}  // namespace

void anonymise(SlurmJob& job) {
    anonymise_identity(job.identity);
    // Slurm names a reservation after its first user.
    job.reservation.clear();
    job.qos.clear();
    job.options = gpu_options_in(job.options);
    job.workflow = {};
    job.admin_comment.clear();
}

void anonymise(NodeUsage& part) {
    anonymise_identity(part.identity);
    for (StepUsage& step : part.steps) anonymise(step);
    anonymise_notes(part.notes);
    part.marks.clear();
    part.marks_sent_earlier = false;
    int number = 0;
    for (FileSystemUse& system : part.files) {
        // Each keeps a name of its own, or the files of two would be counted as the same files.
        system.mount = fmt::format("(erased {})", ++number);
        // Whoever mounts a FUSE file system chooses the word after "fuse.".
        system.type.resize(std::min(system.type.size(), system.type.find('.')));
    }
}

void anonymise(StepUsage& step) {
    step.name.clear();
    // A process of the job's user wrote them.
    step.counters.clear();
}

void anonymise(AccountedJob& job) {
    static WordPool pool;
    static const Word nobody = pool.add(erased_user);
    job.user = nobody;
    job.name = job.tag = job.rule = {};
    job.uid = job.run_hash = job.folder_hash = {};
    job.engine.reset();
}

void anonymise(JobSummary& job) {
    job.uid.reset();
    job.user = erased_user;
    job.name.reset();
    job.tag.reset();
    job.demand.options = gpu_options_in(job.demand.options);
    job.workflow = {};
}

void anonymise(PolicyRecord& record) {
    record.uid.reset();
    record.user = erased_user;
    // It may have an admin's message about the person. The figures have columns of their own.
    record.evidence = "The details were erased.";
    // It quotes scancel.
    if (record.action == PolicyAction::failed) record.outcome = "The site's policy could not cancel it.";
}

std::string encode_anonymously(AccountedJob job, const std::vector<AccountedStep>* steps) {
    anonymise(job);
    if (steps == nullptr) return encode_accounted(job, nullptr);
    std::vector<AccountedStep> nameless = *steps;
    for (AccountedStep& step : nameless) step.name = {};
    return encode_accounted(job, &nameless);
}

std::string without_login(std::string_view text, std::string_view login) {
    std::string result;
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t end = at + login.size();
        const bool is_word = !login.empty() && text.substr(at).starts_with(login) &&
                             (at == 0 || !is_in_a_login(text[at - 1])) &&
                             (end == text.size() || !is_in_a_login(text[end]));
        result += is_word ? erased_user : text.substr(at, 1);
        at = is_word ? end : at + 1;
    }
    return result;
}

}  // namespace sjoule
