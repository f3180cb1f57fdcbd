#pragma once

#include <fmt/core.h>

#include "core/model/note.hpp"

// Every note that a job can have. A text may be reworded, but scripts rely on the codes, which docs/notes.md lists.
namespace sjoule::notes {

// Calling it makes a note. A text that asks for more arguments than it is given does not compile.
template <class... Arguments>
struct Kind {
    std::string_view code;
    fmt::format_string<const Arguments&...> wording;

    Note operator()(const Arguments&... arguments) const {
        return {std::string{code}, fmt::format(wording, arguments...)};
    }
    friend bool operator==(const Note& note, const Kind& kind) { return note.code == kind.code; }
};

using Words = std::string_view;
using Number = std::int64_t;

// Why a node is listed as missing. Each follows the node's name.
constexpr Kind<> no_readings{"no-readings", "sent no readings"};
constexpr Kind<> not_asked{"not-asked", "could not be asked without the hub"};
constexpr Kind<> no_answer{"no-answer", "did not answer, or its agent restarted, so its figures stop early"};
constexpr Kind<> partly_watched{"partly-watched", "was watched for only part of the run"};
constexpr Kind<> ran_no_step{"ran-no-step", "ran no step, so its cores are not counted"};
constexpr Kind<> no_energy_readings{"no-energy-readings", "took no readings of energy"};
constexpr Kind<> too_many_steps{"too-many-steps", "could not watch every step, so some use is left out"};
constexpr Kind<> missed_step_end{"missed-step-end", "missed the end of a step, so some use is left out"};
constexpr Kind<> slow_meter{"slow-meter", "is waiting for a slow meter, so its figures stop early"};
constexpr Kind<> damaged_usage{"damaged-usage",
                               "had a record damaged in the hub's store, so the job's figures are incomplete"};
constexpr Kind<> damaged_step{"damaged-step",
                              "had a step's record damaged in the hub's store, so the steps are incomplete"};

// Meters.
constexpr Kind<> no_rapl{"no-rapl", "No RAPL power meter was found, as is usual on a virtual machine."};
constexpr Kind<Words, Words> rapl_unusable{"rapl-unusable", "RAPL is unusable: {}. {}"};
constexpr Kind<double, double, Words> cpu_estimated{"cpu-estimated",
                                                    "CPU energy is estimated, for want of a meter, from load and an "
                                                    "assumed {:.1f} W idle to {:.1f} W busy a core ({})."};
constexpr Kind<Words> gpu_type_unknown{
    "gpu-type-unknown",
    "The GPU type {} has no power meter and is unknown to sjoule, so its energy is a rough estimate."};
constexpr Kind<> one_meter_for_apu{
    "one-meter-for-apu", "An MI300A has one meter for its CPU, GPU and memory, and all of it counts as GPU energy."};
constexpr Kind<Words, Words, Words> meter_gap{"meter-gap", "{} ({}) gave no usable readings for some of the run, {}."};
constexpr Kind<> no_node_meter{"no-node-meter",
                               "Some of its nodes, or some of its time, had no node meter. There only the parts with "
                               "meters of their own are counted."};

// Nodes and their agents.
constexpr Kind<Number> silent_nodes{"silent-nodes", "{} more of the job's nodes sent no readings."};
constexpr Kind<Number> silent_component{"silent-component", "The job's component {} sent no readings."};
constexpr Kind<> agent_down{"agent-down",
                            "A node's agent was down for some of the run. Only counters that ran on tell of that time, "
                            "so a peak of memory, GPU activity or file operations may be missed."};
constexpr Kind<Words, Words> one_node_only{
    "one-node-only",
    "These are the figures of this node's agent alone, since {}. For all of them, run later: sjoule report {}"};
constexpr Kind<> cores_counted_late{
    "cores-counted-late",
    "A node's cores are counted from the job's first step there, which came some time after its prolog."};
constexpr Kind<Number> more_cores_in_slurm{
    "more-cores-in-slurm",
    "Slurm counts more cores than the {} found here, so shares may be too large until agent.cores is set."};
constexpr Kind<Number> files_not_counted{"files-not-counted", "File operations were not counted on {} of its nodes."};
constexpr Kind<> files_lack_a_step{"files-lack-a-step",
                                   "File operations leave out a step whose cgroup was not found in time."};
constexpr Kind<Words> files_partly_counted{
    "files-partly-counted", "File operations were counted {}, because a node's kernel does not show those."};
constexpr Kind<> io_lower_bound{"io-lower-bound",
                                "The bytes read and written are a lower bound. Some processes ended with no parent in "
                                "the job waiting for them, as a daemon does, and the kernel discarded their counts."};
constexpr Kind<> cpu_time_lower_bound{
    "cpu-time-lower-bound",
    "The CPU time is a lower bound, so the CPU efficiency is unknown. The kernel discards the time of a process that "
    "no parent waits for, such as a daemon or the child of a program that ignores SIGCHLD."};
constexpr Kind<Words> counters_problem{"counters-problem", "{}"};
constexpr Kind<Words> other_counter_group{"other-counter-group",
                                          "Some steps measured LIKWID's group {}. A job shows only one."};

// GPUs.
constexpr Kind<Words> gpus_left_out{"gpus-left-out", "GPU energy is left out: {}."};
constexpr Kind<Words> gpus_in_rest{"gpus-in-rest", "GPU energy is in the rest of the node: {}."};
constexpr Kind<> gpu_shards{
    "gpu-shards", "The job holds shards of a GPU. Its watts are the job's share, and its activity is unknown."};
constexpr Kind<> gpus_without_prolog{"gpus-without-prolog",
                                     "GPU energy is left out where the agent has no record of the job's prolog."};
constexpr Kind<> gpus_counted_late{"gpus-counted-late",
                                   "The job's GPUs are counted only from when it could be seen which they are."};
constexpr Kind<> gpus_closed_at_end{
    "gpus-closed-at-end",
    "The job ended while the GPUs were closed for another job's Epilog, so they were not read then."};

// Phases and work.
constexpr Kind<std::size_t, Words> too_many_phases{
    "too-many-phases", "Only the first {} marks of phases are kept. All the time after them counts as {}."};
constexpr Kind<> marks_too_fast{"marks-too-fast",
                                "Its user sent over 2,000 marks in a second on one node, so some may have been lost."};
constexpr Kind<> marks_malformed{
    "marks-malformed",
    "Some marks could not be read, and are left out. Each must be 'STEP.RANK phase NAME' or 'STEP.RANK done N'."};
constexpr Kind<> marks_maybe_lost{
    "marks-maybe-lost",
    "Marks that were sent to a node whose agent was down or silent are missing, so phases and work may be incomplete."};

// sjoule run.
constexpr Kind<> all_gpus_counted{"all-gpus-counted",
                                  "The driver does not say who uses a GPU, so all of them are counted."};
constexpr Kind<> whole_gpu_counted{
    "whole-gpu-counted",
    "The job holds only shards of a GPU, and all of that GPU is counted here. sjoule report has the job's share."};
constexpr Kind<> other_gpu_process{"other-gpu-process",
                                   "A process that is not the command's began to use a GPU, and its share is left out. "
                                   "In a container the command's own look like that: use --all-gpus there."};
constexpr Kind<> slurm_work_unseen{"slurm-work-unseen",
                                   "Work started through srun or sbatch is not seen here, since Slurm's daemons run "
                                   "it. Give those --energy-report instead."};
constexpr Kind<std::size_t> processes_left{"processes-left",
                                           "The command left processes running ({}). They are counted up to its end."};

// Slurm's accounting. The last argument of the first six says what the estimate assumes.
constexpr Kind<Words, Words> nodes_shared{
    "nodes-shared", "Other jobs shared its nodes, and Slurm charges each of them the whole meter ({} here). {}"};
constexpr Kind<Words, Words> nodes_held_in_part{
    "nodes-held-in-part", "It held only a part of its nodes, and Slurm's figure ({}) is that of the whole nodes. {}"};
constexpr Kind<Words, Words> too_many_watts{
    "too-many-watts",
    "Slurm's figure ({}) is that of the whole nodes, and is more than the hardware that the job held can draw. If it "
    "held them whole, set partitions.NAME.cpus_per_node. {}"};
constexpr Kind<Words> slurm_energy_rejected{"slurm-energy-rejected",
                                            "Slurm's figure for its energy cannot be true, and is left out. {}"};
constexpr Kind<Words> no_slurm_energy{"no-slurm-energy", "Slurm has no figure for its energy. {}"};
constexpr Kind<Words> gpus_estimated{"gpus-estimated",
                                     "Slurm's figure does not include its GPUs, so an estimate for them is added. {}"};
constexpr Kind<> nodes_maybe_shared{"nodes-maybe-shared",
                                    "Slurm's figure is that of the whole nodes. Their size is unknown, and nothing "
                                    "shows that the job held only a part."};
constexpr Kind<> nodes_seem_unshared{"nodes-seem-unshared",
                                     "Slurm's figure is that of the whole nodes. Their size is unknown, and these "
                                     "records show no other job on them at the time."};
constexpr Kind<> energy_written_later{"energy-written-later",
                                      "Slurm did not measure its energy. The figure was written into its accounting "
                                      "afterwards, as sjoule's hub can do, and is taken as the job's own share."};
constexpr Kind<> slurm_cpu_time_rejected{
    "slurm-cpu-time-rejected", "Slurm's figure for its CPU time is more than its CPUs can give, and is left out."};
constexpr Kind<> slurm_memory_rejected{"slurm-memory-rejected",
                                       "Slurm's figure for its memory is far more than it was given, and is left out. "
                                       "Slurm can count shared pages once for each process."};
constexpr Kind<> no_srun_step{"no-srun-step",
                              "Slurm sees only the first node of a job that has no srun step. So its CPU time and "
                              "efficiency are lower bounds, and its waste is unknown."};
constexpr Kind<> steps_overlap{
    "steps-overlap", "Its steps ran side by side, so its peak memory is an upper bound: the sum of their peaks."};
constexpr Kind<> unrecorded_steps{"unrecorded-steps",
                                  "Slurm does not record the use of a step that is running when its job changes size."};
constexpr Kind<> earlier_size_missing{"earlier-size-missing",
                                      "The job changed size, and these records have only the time since then. Make the "
                                      "dump with sacct -D, and from before the job's start."};
constexpr Kind<> earlier_size_estimated{
    "earlier-size-estimated",
    "The job changed size, and Slurm did not keep the earlier size. Its CPUs, memory and GPUs for that time are "
    "estimates, which assume that it held the same on each node."};
constexpr Kind<> resizing_undated{"resizing-undated",
                                  "The job changed size, and these records do not show how long it had each size. Add "
                                  "Submit, Start and End to the dump's columns."};
constexpr Kind<Words> gpus_maybe_missing{"gpus-maybe-missing",
                                         "GPUs may be missing from its energy, so that is a lower bound. {}"};
constexpr Kind<> runaway{"runaway",
                         "Slurm still has this job running, long past any limit, so its time is not counted. An admin "
                         "can close it with: sacctmgr show runawayjobs"};
constexpr Kind<> one_node_assumed{"one-node-assumed",
                                  "The advice is for a job on one node, since it ran no srun step and the records do "
                                  "not count its nodes. Add NNodes to the dump's columns."};
constexpr Kind<Number> waiting_tasks{"waiting-tasks",
                                     "This record stands for at least {} of the array's tasks, which have not run."};
constexpr Kind<Number, Words> last_task_only{"last-task-only",
                                             "Job {0} is an array, and this is only its last task. For all of them: "
                                             "sjoule jobs {0}. For one: sjoule report {1}"};

// Why a job that accepted a slowdown ran at full speed, for all or a part of its run.
constexpr Kind<> save_not_enabled{"save-not-enabled", "The site has not turned on energy saving for this node."};
constexpr Kind<> save_opted_out{"save-opted-out", "A later step asked for full speed with --energy-save=0."};
constexpr Kind<> save_dry_run{"save-dry-run", "The site only logs what it would set, since save.dry_run is on."};
constexpr Kind<> save_no_hub{"save-no-hub",
                             "The node lost contact with the hub, and no job is slowed without the hub."};
constexpr Kind<> save_too_short{"save-too-short", "The job had not run for long enough to be slowed."};
constexpr Kind<> save_still_measuring{
    "save-still-measuring",
    "The tuner was still measuring the job at full speed. It needs several minutes, with frequent progress marks."};
constexpr Kind<> slowdown_capped{"slowdown-capped", "The job accepted a larger slowdown than the site allows."};
constexpr Kind<> save_own_frequency{"save-own-frequency", "The job uses --cpu-freq or --gpu-freq itself."};
constexpr Kind<> save_step_time_limit{"save-step-time-limit",
                                      "A step has its own time limit (srun --time), which is not extended."};
constexpr Kind<> save_shared_device{
    "save-shared-device", "The job must hold whole GPUs, or whole CPU sockets if it has no GPU, and it does not."};
constexpr Kind<Words> save_no_control{"save-no-control", "No clock or power limit could be set: {}."};
constexpr Kind<> save_no_progress{
    "save-no-progress",
    "The job reported no progress, and a clock ceiling is not known to save energy on this hardware. Report progress "
    "with sjoule mark --done."};
constexpr Kind<> save_no_meter{"save-no-meter",
                               "The device's energy is only estimated on this node, so no saving could be measured."};
constexpr Kind<Words> save_time_limit{"save-time-limit", "A slower job could need more time, and {}."};
constexpr Kind<Words> save_other_node{"save-other-node", "All of a job's nodes must be slowed together, and {}."};
constexpr Kind<> save_heterogeneous{"save-heterogeneous", "The components of a heterogeneous job are not slowed."};
constexpr Kind<> save_trial_control{"save-trial-control",
                                    "The site's trial chose this job at random to run at full speed."};

// The hub's store.
constexpr Kind<> readings_dropped{"readings-dropped",
                                  "The hub no longer keeps readings as old as this job's first. Its totals are whole."};
constexpr Kind<> readings_thinned{
    "readings-thinned",
    "The hub has thinned readings this old, so its peak power is that of longer means. Its totals are whole."};
constexpr Kind<Words> too_large_to_ask{
    "too-large-to-ask",
    "The report could not wait for every node of so large a job. For the whole job, run later: sjoule report {}"};
constexpr Kind<> too_large_to_draw{
    "too-large-to-draw", "It is too large to draw: over 50,000 node-hours. The API gives its series by pages."};
constexpr Kind<Words, Words> charts_missing{
    "charts-missing", "The charts are missing: {} To draw them later: jobgraph --format html -j {}"};
constexpr Kind<Words, Words> series_missing{
    "series-missing", "The series are missing: {}. For them, run later: sjoule report --format hdf5 {}"};
constexpr Kind<Words> damaged_readings{
    "damaged-readings",
    "Some readings from {} are damaged in the hub's store, so graphs may have a gap and the peak power is unknown."};
constexpr Kind<> damaged_accounting{
    "damaged-accounting",
    "Its accounting record is damaged in the hub's store, and is left out. An admin can import it again."};
constexpr Kind<> damaged_policy_log{
    "damaged-policy-log", "A row of the policy's log about it is damaged in the hub's store, and is left out."};

}  // namespace sjoule::notes
