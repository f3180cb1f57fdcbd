#pragma once

#include <array>

#include "programs/cli/command_line.hpp"

namespace sjoule {

// Each is defined in the file with the command's name.
DeclareCommand budget_command, erase_command, mark_command, site_command, run_local_command, report_command,
    load_command, graph_command, web_command, jobs_command, usage_command, advise_command, nodes_command,
    policy_command, when_command, simulate_command, import_command, doctor_command, check_gpus_command,
    workflow_command, compare_command, suggest_command;

// The help, the man pages and the shells' completions all follow from this table.
inline constexpr std::array commands{
    CommandRow{"run", run_local_command, "Measure a command here, with no Slurm and no daemon", false},
    CommandRow{"mark", mark_command, "Begin a phase of the job that calls it, or report the work done so far", false},
    CommandRow{"report", report_command, "Show one job's energy and efficiency, running or ended"},
    CommandRow{"load", load_command, "Show a running job now, by node and GPU. Also called jobload"},
    CommandRow{"graph", graph_command, "Draw a job's whole life, running or ended. Also called jobgraph"},
    CommandRow{"web", web_command, "Print a link that signs your browser in to the portal"},
    CommandRow{"jobs", jobs_command, "List jobs with their energy, waste and efficiency"},
    CommandRow{"usage", usage_command, "Add up hours, energy, cost and efficiency, or write project reports"},
    CommandRow{"budget", budget_command, "Show how much of their allowances your projects have used, with a forecast"},
    CommandRow{"workflow", workflow_command, "Show what a pipeline's run or a tag cost, and what it should ask for"},
    CommandRow{"compare", compare_command, "Set jobs, arrays or runs side by side"},
    CommandRow{"advise", advise_command, "Look across jobs for ways of working that waste time or load Slurm"},
    CommandRow{"suggest", suggest_command, "Show what a batch script should ask for, from its earlier runs"},
    CommandRow{"site", site_command, "Report on the whole site's energy, cost and carbon, with a plan of savings"},
    CommandRow{"nodes", nodes_command, "Show where the nodes' energy went: jobs, idle and system"},
    CommandRow{"policy", policy_command, "See and steer the warnings and cancellations of idle jobs"},
    CommandRow{"when", when_command, "Find the start at which a job would run on the cleanest electricity"},
    CommandRow{"simulate", simulate_command, "Replay past jobs to see what delays and switching nodes off would save"},
    CommandRow{"import", import_command, "Load Slurm's history into the hub, as root or one of hub.admins"},
    CommandRow{"erase", erase_command, "Remove a person from the hub's records, as root or one of hub.admins"},
    CommandRow{"doctor", doctor_command, "Check this host's meters, plugin, daemons and Slurm settings", false},
    CommandRow{"check-gpus", check_gpus_command,
               "Compare sjoule's figures of NVIDIA GPUs with nvidia-smi's under a load", false},
};

}  // namespace sjoule
