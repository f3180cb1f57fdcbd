#include "link/hooks/job_variables.hpp"

#include "core/model/tag.hpp"
#include "link/hooks/hook_codec.hpp"

namespace sjoule {
namespace {

// "4(x2),3" is 11.
std::optional<int> total_cpus(std::string_view per_node) {
    std::optional<int> total;
    for (const auto group : split(per_node, ',')) {
        const auto times = group.find("(x");
        const auto cpus = parse_integer<std::uint16_t>(group.substr(0, times));
        const auto nodes =
            times == std::string_view::npos ? 1 : parse_integer<int>(group.substr(times + 2, group.size() - times - 3));
        if (!cpus || !nodes) return std::nullopt;
        total = total.value_or(0) + *cpus * *nodes;
    }
    return total;
}

}  // namespace

void read_job_variables(const std::function<std::string(const char* name)>& variable, HookEvent& event) {
    event.gpus = variable("SLURM_JOB_GPUS");
    if (event.kind != HookEvent::Kind::prolog) return;
    event.job.restart_count = parse_integer<int>(variable("SLURM_JOB_RESTART_COUNT"));
    event.job.user = variable("SLURM_JOB_USER");
    event.job.account = variable("SLURM_JOB_ACCOUNT");
    event.job.partition = variable("SLURM_JOB_PARTITION");
    // Slurm puts SPANK_ before what the plugin has left for the prolog. Any program that submits a job can leave this.
    if (const std::string tag = variable("SPANK_SJOULE_TAG"); is_tag(tag)) event.job.tag = tag;
    event.job.cpus = total_cpus(variable("SLURM_JOB_CPUS_PER_NODE"));
    event.job.hostlist = variable("SLURM_NODELIST");
    if (event.job.hostlist.size() > largest_hook_event / 2) event.job.hostlist.clear();
    event.node_count = parse_integer<int>(variable("SLURM_JOB_NUM_NODES"));
    event.node = variable("SLURMD_NODENAME");
    event.gpu_ids = variable("CUDA_VISIBLE_DEVICES");
    if (variable("SLURM_JOB_CORE_SPEC_TYPE") == "cores")
        event.spec_cores = parse_integer<int>(variable("SLURM_JOB_CORE_SPEC_COUNT"));
}

}  // namespace sjoule
