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

using MaybeFault = std::optional<Fault>;

enum class Length : std::uint8_t { long_enough, any };

struct JobRule {
    RuleSpec spec;
    MaybeFault (*check)(const JobView&, const SiteRule&);
    unsigned about;
    Length length = Length::long_enough;
};

// Where two rules are about the same part, the earlier one speaks.
const std::vector<JobRule>& job_rules();
RuleSpec many_steps_spec();

// Spare memory costs little energy, and only delays other jobs.
constexpr double memory_loss_weight = 0.25;

MaybeFault idle_nodes(const JobView& view, const SiteRule& rule);
MaybeFault serial_code(const JobView& view, const SiteRule& rule);
MaybeFault half_of_cpus(const JobView& view, const SiteRule& rule);
MaybeFault low_cpu_use(const JobView& view, const SiteRule& rule);

MaybeFault all_gpus_idle(const JobView& view, const SiteRule& rule);
MaybeFault some_gpus_idle(const JobView& view, const SiteRule& rule);
MaybeFault gpu_too_large(const JobView& view, const SiteRule& rule);
MaybeFault low_gpu_use(const JobView& view, const SiteRule& rule);

MaybeFault out_of_memory(const JobView& view, const SiteRule& rule);
MaybeFault all_memory_asked(const JobView& view, const SiteRule& rule);
MaybeFault unused_memory(const JobView& view, const SiteRule& rule);

MaybeFault no_gpu_on_gpu_partition(const JobView& view, const SiteRule& rule);
MaybeFault small_job_on_memory_partition(const JobView& view, const SiteRule& rule);
MaybeFault gpus_spread(const JobView& view, const SiteRule& rule);
MaybeFault cpus_spread(const JobView& view, const SiteRule& rule);
MaybeFault many_cpus_per_gpu(const JobView& view, const SiteRule& rule);
MaybeFault much_memory_per_gpu(const JobView& view, const SiteRule& rule);

MaybeFault timeout(const JobView& view, const SiteRule& rule);
MaybeFault unused_time(const JobView& view, const SiteRule& rule);
MaybeFault many_steps(const JobView& view, const SiteRule& rule);

MaybeFault judge_burden(Burden burden, const JobView& view, const SiteRule& rule);
MaybeFault crowded_folder(const JobView& view, const SiteRule& rule);

// "needed at most 29 GiB on its fullest node", of a job whose need is known.
std::string memory_needed(const JobView& view);

// Another partition, without GPUs, whose nodes hold the job's CPUs and that much memory for its time. Null if none.
const Partitions::value_type* cpu_partition_for(const JobView& view, Count node_bytes);

}  // namespace sjoule::rules
