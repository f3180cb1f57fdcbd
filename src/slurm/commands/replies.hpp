#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/model/node_power.hpp"
#include "core/model/partition.hpp"
#include "core/model/reservation.hpp"
#include "core/model/result.hpp"
#include "core/model/slurm_job.hpp"
#include "core/model/tres_counts.hpp"
#include "core/system/command.hpp"
#include "slurm/sacct/reader.hpp"

// What Slurm's commands print, as records.
namespace sjoule {

// How to ask a Slurm that prints that version, such as "slurm 26.05.3", for its queue.
std::string squeue_json_option(std::string_view version);

// `squeue --json`, in the shapes of Slurm 21.08 and later.
Result<std::vector<SlurmJob>> parse_squeue_json(const ReadOutput& read);
Result<std::vector<SlurmJob>> parse_squeue_json(std::string_view reply);

// From 23.02 to 23.11.1, that reply stops within its first job if there is no slurmdbd, or while it is down.
bool lacks_slurmdbd(const Error& of_squeue_json);

// `squeue --noheader --Format=`, for that case. It does not say how a job asked for its resources or whether it has a
// script, so the policy leaves these jobs alone. `cell_end` must be a text that no user can put in a job's name.
std::string squeue_plain_format(std::string_view cell_end);
Result<std::vector<SlurmJob>> parse_squeue_plain(std::string_view text, std::string_view cell_end);

// The hub's own call of `sacct -P -n -X -D` with these columns. The name is left out: it can forge lines.
constexpr std::string_view sacct_columns =
    "JobIDRaw,JobID,UID,User,Account,Partition,NodeList,Submit,Start,End,State,TimelimitRaw,AllocTRES";
Result<std::vector<SlurmJob>> parse_sacct_rows(std::string_view text, const WarningHandler& warn);

// `sacctmgr -nP show user withcoord format=user,coord`: the accounts that each login coordinates.
using Coordinators = std::map<std::string, std::set<std::string>>;
Coordinators parse_coordinators(std::string_view text);

// The logins of each account that has any, from rows of "account|user".
using AccountMembers = std::map<std::string, std::set<std::string>>;
AccountMembers parse_members(std::string_view text);

// `squeue --noheader --Format=` about one job.
constexpr std::string_view allowance_format = "TimeLimit:|,tres-alloc:";
Result<JobAllowance> parse_allowance(std::string_view text);

// A list such as "cpu=600,mem=2G" on each line. Lines that are empty or repeated are left out.
Result<std::vector<TresCounts>> parse_tres_lists(std::string_view text);

// `scontrol --oneliner show reservation`, with times in Unix seconds.
Result<std::vector<Reservation>> parse_reservations(std::string_view text);

// `sinfo --Format=`, with a line for each kind of node: the least that each partition's nodes have.
constexpr std::string_view sinfo_format = "PartitionName:|,CPUs:|,Memory:|,Time:|,Gres:|,StateComplete:";
Partitions parse_partitions(std::string_view text);

// The same, for what each partition's working nodes have together. Only StateComplete has every flag: the
// suffix of the short state does not show that a node is powered down if it is also reserved for maintenance.
constexpr std::string_view sinfo_sizes_format =
    "PartitionName:|,NodeAIOT:|,CPUsState:|,Memory:|,OverSubscribe:|,Gres:|,StateComplete:";
PartitionSizes parse_partition_sizes(std::string_view text);

// The same, with a line for each state.
constexpr std::string_view sinfo_power_format = "NodeList:|,StateComplete:";
NodePowers parse_node_powers(std::string_view text);

}  // namespace sjoule
