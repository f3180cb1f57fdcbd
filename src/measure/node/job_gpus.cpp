#include "measure/node/job_gpus.hpp"

#include <fmt/core.h>

#include "core/model/hostlist.hpp"
#include "core/model/notes.hpp"
#include "core/model/text.hpp"

namespace sjoule {

JobGpus::JobGpus(JobRecorder& recorder, const Discovery& found, const HookEvent& prolog, const std::string& gres_conf)
    : recorder_{recorder},
      found_{found},
      allocation_{parse_index_list(prolog.gpus).value_or(std::vector<int>{}), prolog.gpu_ids, prolog.node,
                  prolog.slurm_conf, gres_conf} {
    evidence_.numbers = allocation_.indices;
    // A prolog that a step sets off has that step's nodes, and the GPUs of the job's node in the same position.
    const auto listed = expand_hostlist(prolog.job.hostlist).value_or(std::vector<std::string>{});
    if (!listed.empty() && std::ssize(listed) < prolog.node_count.value_or(0)) {
        evidence_.by_number = fail("Slurm may have named another node's, as it does without PrologFlags=Contain");
        return;
    }
    const auto positions = find_allocated_gpus(found, allocation_);
    by_number_ = positions.value_or(std::vector<std::size_t>{});
    evidence_.by_number = positions.map([](const auto& each) { return GpuSet{each.begin(), each.end()}; });
    const auto ids = split(allocation_.ids, ',');
    evidence_.by_uuid = std::ranges::any_of(ids, [&](std::string_view id) {
        return id.starts_with("MIG-") || std::ranges::find(found.gpus, id, &GpuDevice::uuid) != found.gpus.end();
    });
    // A job with all of them has each, though which is which may stay unknown.
    if (found.gpu_fault.empty() && allocation_.indices.size() == found.gpus.size()) {
        evidence_.permitted.emplace();
        for (std::size_t gpu = 0; gpu < found.gpus.size(); ++gpu) evidence_.permitted->insert(gpu);
    }
}

void JobGpus::note_denied_devices(const std::string& devices) {
    const auto denied = split(devices, ',');
    if (denied.empty()) return;
    GpuSet permitted;
    for (std::size_t gpu = 0; gpu < found_.gpus.size(); ++gpu) {
        const auto& files = found_.gpus[gpu].files;
        if (!files.empty() && std::ranges::find_first_of(files, denied) == files.end()) permitted.insert(gpu);
    }
    // The job's own may be the one that the driver has lost, so what remains proves nothing unless the numbers agree.
    const bool may_be_others = !found_.gpu_fault.empty() && evidence_.by_number != permitted;
    if (may_be_others && permitted.size() == evidence_.numbers.size()) permitted.clear();
    evidence_.permitted = std::move(permitted);
}

void JobGpus::note_earlier(const std::vector<GpuUsage>& gpus) {
    GpuSet earlier;
    for (const GpuUsage& gpu : gpus) {
        const auto same = std::ranges::find(found_.gpus, gpu.uuid, &GpuDevice::uuid);
        if (same != found_.gpus.end()) earlier.insert(static_cast<std::size_t>(same - found_.gpus.begin()));
    }
    if (evidence_.by_number != earlier) evidence_.used = earlier;
}

void JobGpus::hold(const Result<GpuSet>& verdict) {
    const bool in_rest = found_.gpus.empty() && found_.has_meter_of(Part::rest);
    Holding& holding = recorder_.holding();
    holding.unmetered_gpus = !verdict && in_rest ? static_cast<int>(evidence_.numbers.size()) : 0;
    holding.has_unmatched_gpus = !verdict && !in_rest;

    std::vector<Note>& all = recorder_.usage().notes;
    std::erase_if(all, [](const Note& note) { return note == notes::gpus_in_rest || note == notes::gpus_left_out; });
    fault_.clear();
    if (!verdict) {
        const Note note = (in_rest ? notes::gpus_in_rest : notes::gpus_left_out)(verdict.error().message);
        fault_ = note.text;
        add_note(all, note);
    }

    const GpuSet gpus = verdict.value_or(GpuSet{});
    if (gpus == evidence_.held) return;
    const NodeUsage& usage = recorder_.usage();
    if (verdict && usage.until - usage.first_seen >= 1s) {
        add_note(all, notes::gpus_counted_late());
    }
    if (!evidence_.held.empty()) recorder_.withdraw_gpus();
    evidence_.held = gpus;
    hold_shares();
    recorder_.match_steps_to_gpus();
}

void JobGpus::set_shards(int shards) {
    shards_ = shards;
    hold_shares();
}

void JobGpus::hold_shares() {
    bool shared = false;
    for (const std::size_t gpu : evidence_.held) {
        std::optional<int> number;
        if (evidence_.by_number == evidence_.held) {
            number =
                evidence_.numbers.at(static_cast<std::size_t>(std::ranges::find(by_number_, gpu) - by_number_.begin()));
        } else if (evidence_.numbers.size() == 1) {
            number = evidence_.numbers.front();
        }
        const double fraction = fraction_in_shards(found_, allocation_, gpu, shards_);
        recorder_.gpus().hold(gpu, fraction, number);
        shared = shared || fraction < 1;
    }
    recorder_.gpus().hide_activity(shared);
    std::erase(recorder_.usage().notes, notes::gpu_shards);
    if (shared) add_note(recorder_.usage().notes, notes::gpu_shards());
}

}  // namespace sjoule
