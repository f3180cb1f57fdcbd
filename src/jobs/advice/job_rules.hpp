#pragma once

#include "jobs/advice/change.hpp"
#include "jobs/advice/job_view.hpp"
#include "jobs/advice/rule.hpp"
#include "jobs/advice/wording.hpp"

namespace sjoule::rules {

// Whether a change rests on what this run used. Only a whole run can show that less would do.
enum class Basis : std::uint8_t { use, request };

struct Fault {
    Message message;
    double loss = 0;          // Roughly the share of the job's value that was lost.
    unsigned also_about = 0;  // Parts on which later rules would contradict this advice.
    std::optional<Change> change{};
    Basis basis = Basis::use;
};

// Making the sentences takes longer than judging the job. So the rules that speak of most jobs leave them out, if only
// ids are wanted.
Message worded(const JobView& view, const auto& make_message) {
    return view.facts.ids_only ? Message{} : make_message();
}

using MaybeFault = std::optional<Fault>;
using JobCheck = MaybeFault(const JobView& view, const SiteRule& rule);

enum class Length : std::uint8_t { long_enough, any };

struct JobRule {
    RuleSpec spec;
    JobCheck* check;
    unsigned about;
    Length length = Length::long_enough;
};

// Where two rules are about the same part, the earlier one speaks.
const std::vector<JobRule>& job_rules();
RuleSpec many_steps_spec();

// Spare memory costs little energy, and only delays other jobs.
constexpr double memory_loss_weight = 0.25;

// The checks, with a line for each file of rules.
JobCheck idle_nodes, serial_code, half_of_cpus, low_cpu_use;
JobCheck all_gpus_idle, some_gpus_idle, gpu_too_large, low_gpu_use;
JobCheck gpu_waits_in_phase;
JobCheck out_of_memory, all_memory_asked, unused_memory;
JobCheck no_gpu_on_gpu_partition, small_job_on_memory_partition, gpus_spread, cpus_spread, many_cpus_per_gpu,
    much_memory_per_gpu;
JobCheck timeout, unused_time, many_steps;
JobCheck crowded_folder;

MaybeFault judge_burden(Burden burden, const JobView& view, const SiteRule& rule);

// "needed at most 29 GiB on its fullest node", of a job whose need is known.
std::string memory_needed(const JobView& view);

// Another partition, without GPUs, whose nodes hold the job's CPUs and that much memory for its time. Null if none.
const Partitions::value_type* cpu_partition_for(const JobView& view, Count node_bytes);

}  // namespace sjoule::rules
