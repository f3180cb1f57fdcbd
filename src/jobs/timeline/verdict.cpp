#include <fmt/format.h>

#include <algorithm>

#include "core/model/full_speed.hpp"
#include "core/model/gpu_types.hpp"
#include "core/model/hostlist.hpp"
#include "jobs/timeline/load.hpp"

namespace sjoule {
namespace {

constexpr double quiet_share = 0.05;
constexpr double half_used = 0.5;
constexpr double nearly_full = 0.95;

using Judgement = std::optional<Advice>;

std::string nodes_named(const std::vector<std::string>& names) {
    const std::string list = compress_hostlist(names);
    return list.size() <= 24 || names.size() == 1 ? list : fmt::format("{} nodes", names.size());
}

template <class Holds>
std::vector<std::string> nodes_where(const JobLoad& load, Holds holds) {
    std::vector<std::string> names;
    for (const NodeLoad& node : load.nodes) {
        if (holds(node)) names.push_back(node.name);
    }
    return names;
}

// It speaks for all of them only if all were read.
std::string subject(std::int64_t read, std::string_view noun, bool is_all) {
    if (read == 1) return is_all ? fmt::format("Its {} is", noun) : fmt::format("The one {} read is", noun);
    return is_all ? fmt::format("Its {} {}s are", read, noun) : fmt::format("The {} {}s read are", read, noun);
}

Judgement judge_memory(const JobLoad& load) {
    const auto full = nodes_where(load, [](const NodeLoad& node) {
        return node.memory_bytes && node.memory_limit_bytes &&
               static_cast<double>(*node.memory_bytes) >= nearly_full * static_cast<double>(*node.memory_limit_bytes);
    });
    if (full.empty()) return std::nullopt;
    return Advice{"memory-full", fmt::format("It is close to its memory limit on {}.", nodes_named(full))};
}

Judgement judge_gpus(const JobLoad& load) {
    std::vector<std::string> idle;
    std::int64_t known = 0;
    double metered = 0;
    double watts = 0;
    double full_speed_watts = 0;
    double threshold = 0;
    for (const NodeLoad& node : load.nodes) {
        for (const GpuLoad& gpu : node.gpus) {
            if (!gpu.watts && !gpu.utilization) continue;
            ++known;
            GpuLoad at_full_speed = gpu;
            at_full_speed.watts = gpu_watts_at_full_speed(load.job, gpu.watts, gpu.idle_watts);
            if (is_idle(at_full_speed)) idle.push_back(node.name + " " + gpu.name);
            if (!gpu.watts || gpu.quality == Quality::estimated) continue;
            metered += 1;
            watts += *gpu.watts;
            full_speed_watts += *at_full_speed.watts;
            threshold += load.gpu_threshold_watts.value_or(0) * gpu.share.value_or(1);
        }
    }
    if (known == 0) return std::nullopt;
    const std::int64_t held = std::max(known, load.job.gpu_count.value_or(0));
    const std::string all = subject(known, "GPU", known == held);
    if (std::ssize(idle) == known) return Advice{"idle-gpus", all + " idle."};
    if (!idle.empty()) {
        return Advice{"idle-gpus",
                      fmt::format("{} of its {} GPUs {} idle{}.", idle.size(), held, idle.size() == 1 ? "is" : "are",
                                  idle.size() <= 2 ? fmt::format(": {}", fmt::join(idle, ", ")) : "")};
    }
    if (full_speed_watts < threshold) {
        return Advice{"low-gpu-power", fmt::format("{} lightly used: {:.0f} W, under the site's threshold of {:.0f} W.",
                                                   all, watts / metered, threshold / metered)};
    }
    return Advice{"busy", all + " busy."};
}

Judgement judge_cpus(const JobLoad& load) {
    double held = 0;
    double busy = 0;
    bool is_all = true;
    for (const NodeLoad& node : load.nodes) {
        is_all = is_all && node.cpus && node.cpu_utilization;
        if (!node.cpus || !node.cpu_utilization) continue;
        held += *node.cpus;
        busy += *node.cpus * *node.cpu_utilization;
    }
    if (held <= 0) return std::nullopt;
    const std::string all = subject(std::llround(held), "CPU", is_all);
    if (busy < quiet_share * std::min(held, 10.0)) return Advice{"idle-cpus", all + " idle."};
    const auto idle = nodes_where(load, [](const NodeLoad& node) {
        return node.cpus && node.cpu_utilization && *node.cpus * *node.cpu_utilization < quiet_share;
    });
    if (!idle.empty()) return Advice{"idle-nodes", fmt::format("It does no work on {}.", nodes_named(idle))};
    if (busy >= half_used * held) return Advice{"busy", fmt::format("{} {:.0f}% busy.", all, 100 * busy / held)};
    return Advice{"low-cpu-use", fmt::format("{} only {:.0f}% busy.", all, 100 * busy / held)};
}

}  // namespace

bool is_idle(const GpuLoad& gpu) {
    if (draws_idle_power(gpu.watts, gpu.idle_watts)) return true;
    const bool draws_much =
        gpu.watts && gpu.idle_watts && gpu.limit_watts && *gpu.watts > working_watts(*gpu.idle_watts, *gpu.limit_watts);
    return gpu.utilization == 0.0 && !draws_much;
}

Advice judge_load(const JobLoad& load) {
    if (load.job.state == JobState::suspended) return {"suspended", "It is suspended."};
    const auto silent = nodes_where(load, [](const NodeLoad& node) { return !node.time; });
    if (silent.size() == load.nodes.size()) return {"unknown", "Unknown: no agent on its nodes answers for it."};
    Judgement found = judge_memory(load);
    if (!found) found = judge_gpus(load);
    // Its work may be on GPUs that cannot be seen.
    if (!found && load.job.gpu_count > 0 && load.job.elapsed_seconds > 2)
        found = {"unknown", "Unknown: its GPUs give no readings."};
    if (!found) found = judge_cpus(load);
    if (!found) found = {"unknown", "Unknown: there are no readings of its work."};
    if (!silent.empty()) found->text += fmt::format(" No answer from {}.", nodes_named(silent));
    return *found;
}

}  // namespace sjoule
