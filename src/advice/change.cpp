#include "advice/change.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "advice/phrases.hpp"
#include "advice/requests.hpp"
#include "model/quantities.hpp"
#include "model/text.hpp"

namespace sjoule::rules {
namespace {

using Names = std::vector<std::string>;

std::string listed(const Names& names, std::string_view conjunction) {
    if (names.size() == 1) return names.front();
    return fmt::format("{} {} {}", fmt::join(names.begin(), names.end() - 1, ", "), conjunction, names.back());
}

// "a100:2" with 1 is "a100:1", "gpu" is "gpu:1", and "2" is "1".
std::string with_count(std::string_view value, std::int64_t count) {
    const std::size_t last = value.rfind(':') + 1;
    if (value.empty() || parse_integer<int>(value.substr(last)))
        return fmt::format("{}{}", value.substr(0, last), count);
    return fmt::format("{}:{}", value, count);
}

bool is_gpu(std::string_view gres) { return gres == "gpu" || gres.starts_with("gpu:"); }

class Editor {
public:
    Editor(const JobShape& job, const Change& change)
        : job_{job},
          change_{change},
          nodes_{change.nodes ? change.nodes : job.nodes},
          tasks_{change.tasks ? change.tasks : scaled(job.tasks)},
          cpus_{change.cpus ? change.cpus : scaled(job.cpus)},
          gpus_{change.gpus.value_or(*scaled(job.gpus))} {}

    std::optional<Edit> run() && {
        if (!change_.partition.empty()) set("--partition", change_.partition, about::partition);
        if (!set_layout() || !set_gpus() || !set_memory() || !set_time()) return std::nullopt;
        if (set_.empty() && removed_.empty() && removed_if_there_.empty()) return std::nullopt;
        std::string line = fmt::format("{}", fmt::join(set_, " "));
        return Edit{instruction(), job_.is_batch && !line.empty() ? "#SBATCH " + line : line, about_};
    }

private:
    [[nodiscard]] Count scaled(Count count) const {
        return count && change_.keeps_each_node ? Count{divide_up(*count * *change_.nodes, *job_.nodes)} : count;
    }
    [[nodiscard]] bool has(std::string_view name) const { return job_.option(name).has_value(); }
    [[nodiscard]] bool options_are_known() const { return !job_.options.empty(); }
    [[nodiscard]] std::ptrdiff_t gpu_types_in_gres() const {
        return std::ranges::count_if(split(job_.option("--gres").value_or(""), ','), is_gpu);
    }

    // How much of something each node will have, as a multiple of what it had.
    [[nodiscard]] double density(Count after, Count before) const {
        if (!after || before.value_or(0) <= 0) return 1;
        return as_real(*after) / as_real(*before) * as_real(job_.nodes.value_or(1)) / as_real(nodes_.value_or(1));
    }

    void set(std::string_view name, const auto& value, unsigned part) {
        set_.push_back(fmt::format("{}={}", name, value));
        about_ |= part;
    }
    void remove(std::string_view name) {
        if (!options_are_known()) add_once(removed_if_there_, std::string{name});
        if (has(name)) add_once(removed_, std::string{name});
    }

    // On fewer CPUs or GPUs, Slurm would be free to put more of the tasks on one node, whose memory would not grow.
    bool set_layout() {
        if (!change_.nodes && !change_.cpus && !change_.gpus) return true;
        if (!nodes_ && change_.gpus != 0) return false;
        if (change_.nodes || job_.nodes > 1) set("--nodes", *nodes_, about::nodes);
        const bool tasks_follow_gpus = has("--ntasks-per-gpu") && gpus_ != job_.gpus;
        const bool sets_tasks =
            tasks_ != job_.tasks || change_.nodes || tasks_follow_gpus || (change_.cpus && !options_are_known());
        if (sets_tasks && tasks_) set("--ntasks", *tasks_, about::cpus);
        if (sets_tasks && has("--ntasks-per-gpu")) remove("--ntasks-per-gpu");
        const bool spreads_tasks = nodes_ > 1 && (change_.cpus || change_.nodes) && !change_.keeps_each_node;
        if (spreads_tasks && (!tasks_ || *tasks_ % *nodes_ != 0)) return false;
        if (spreads_tasks || (sets_tasks && tasks_ && has("--ntasks-per-node"))) {
            set("--ntasks-per-node", divide_up(*tasks_, *nodes_), about::cpus);
        } else if (sets_tasks && !change_.keeps_each_node) {
            remove("--ntasks-per-node");
        }
        set_cpus();
        return true;
    }

    void set_cpus() {
        const bool leaves_whole_nodes =
            has("--exclusive") && (density(cpus_, job_.cpus) < 1 || density(gpus_, job_.gpus) < 1);
        // A partition can be exclusive too, and Slurm shows no difference.
        if (leaves_whole_nodes) removed_if_there_.emplace_back("--exclusive");
        if (!cpus_) return;
        const bool loses_gpus = density(gpus_, job_.gpus) < 1;
        if (has("--cpus-per-gpu") && gpus_ > 0) {
            if (change_.cpus || loses_gpus) set("--cpus-per-gpu", divide_up(*cpus_, gpus_), about::cpus);
            return;
        }
        // A site may give CPUs by the GPU to a job that asks for no number.
        const bool cpus_follow_gpus = loses_gpus && !has("--cpus-per-task") && cpus_ != tasks_;
        if (has("--cpus-per-gpu") || (job_.gpus > 0 && (change_.cpus || gpus_ == 0))) remove("--cpus-per-gpu");
        if (change_.cpus || ((cpus_follow_gpus || leaves_whole_nodes) && options_are_known() && tasks_)) {
            set("--cpus-per-task", divide_up(*cpus_, *tasks_), about::cpus);
        } else if (cpus_follow_gpus && cpus_ > 1) {
            add_sentence(afterword_, fmt::format("Keep asking for {}.", counted(*cpus_, "CPU")));
        }
    }

    bool set_gpus() {
        if (job_.gpus == 0 || (!change_.gpus && !change_.nodes)) return true;
        about_ |= about::gpus;
        if (gpus_ == 0) {
            for (const char* name : {"--gpus", "--gpus-per-task", "--gpus-per-socket", "--ntasks-per-gpu"})
                remove(name);
            if (!options_are_known() || gpu_types_in_gres() > 0) set_gres(0);
            return true;
        }
        // Of several types, it is unknown which to keep.
        if (gpu_types_in_gres() > 1) return false;
        const std::string_view in_all = job_.option("--gpus").value_or("");
        const std::string_view for_a_task = job_.option("--gpus-per-task").value_or("");
        if (in_all.find(',') != std::string_view::npos || for_a_task.find(',') != std::string_view::npos) return false;
        if (has("--gpus-per-socket")) return change_.keeps_each_node;
        const std::size_t options_before = set_.size();
        if (!in_all.empty()) set("--gpus", with_count(in_all, gpus_), about::gpus);
        if (!for_a_task.empty() && tasks_ && gpus_ % *tasks_ == 0) {
            set("--gpus-per-task", with_count(for_a_task, gpus_ / *tasks_), about::gpus);
        } else if (!for_a_task.empty()) {
            // Tasks that each had a GPU would have to share.
            return false;
        }
        if (gpu_types_in_gres() == 0 && set_.size() > options_before) return true;
        if (gpus_ % *nodes_ != 0) return false;
        set_gres(gpus_ / *nodes_);
        if (!options_are_known()) removed_if_there_.insert(removed_if_there_.end(), {"--gpus", "--gpus-per-task"});
        return true;
    }

    // --gres may name other resources too, which the job keeps.
    void set_gres(std::int64_t gpus) {
        const std::string typed = is_plain_name(job_.gpu_type) ? "gpu:" + job_.gpu_type + ":1" : "gpu";
        std::vector<std::string_view> entries = split(job_.option("--gres").value_or(""), ',');
        if (std::ranges::none_of(entries, is_gpu)) entries.insert(entries.begin(), typed);
        Names kept;
        for (const std::string_view entry : entries) {
            if (!is_gpu(entry) || gpus > 0)
                kept.push_back(is_gpu(entry) ? with_count(entry, gpus) : std::string{entry});
        }
        if (kept.empty()) {
            removed_if_there_.emplace_back("--gres=gpu");
        } else {
            set("--gres", fmt::format("{}", fmt::join(kept, ",")), about::gpus);
        }
        removed_if_there_.emplace_back("--gpus-per-node");
    }

    bool set_memory() {
        const double by_cpus = density(cpus_, job_.cpus);
        const double by_gpus = density(gpus_, job_.gpus);
        const auto for_a_cpu = has("--mem-per-cpu") ? job_.option("--mem-per-cpu") : job_.option("DefMemPerCPU");
        const auto for_a_gpu = job_.option("--mem-per-gpu");
        const bool is_default = has("DefMemPerCPU") || has("DefMemPerNode");
        // What it would get with no word on memory, as a multiple of what it had. A default may be by the GPU, and
        // each partition has its own.
        double left = 1;
        if (for_a_cpu || !options_are_known()) left = for_a_cpu ? by_cpus : std::min(by_cpus, 1.0);
        if (for_a_gpu) left = by_gpus;
        if ((is_default || !options_are_known()) && by_gpus < 1) left = std::min(left, by_gpus);
        if (is_default && !change_.partition.empty()) left = 0;
        if ((for_a_cpu || for_a_gpu) && left != 1) about_ |= about::memory;

        if (!change_.node_bytes && left >= 1) return true;
        if (!change_.node_bytes && !job_.node_bytes) {
            add_sentence(afterword_, "If it asks for memory by the CPU, raise that to keep the same total.");
            return true;
        }
        const double had_bytes = as_real(job_.node_bytes.value_or(0));
        const double needed_share =
            job_.needed_bytes && had_bytes > 0 ? 1.2 * as_real(*job_.needed_bytes) / had_bytes : 1;
        const double step_share = std::min(job_.memory_share ? 1.2 * *job_.memory_share : needed_share, 1.0);
        if (!change_.node_bytes && left >= step_share && !(for_a_gpu && gpus_ == 0)) return true;
        Count wanted_bytes = change_.node_bytes ? change_.node_bytes : job_.node_bytes;
        if (!change_.node_bytes && job_.needed_bytes) lower_to(wanted_bytes, Count{bytes_to_ask(*job_.needed_bytes)});
        const std::int64_t bytes = *wanted_bytes;
        if (had_bytes > 0 && (for_a_cpu || (for_a_gpu && gpus_ > 0))) {
            const double units = for_a_cpu ? by_cpus : by_gpus;
            const double factor = std::max(as_real(bytes) / had_bytes / units, step_share / std::min(units, 1.0));
            return set_unit_memory(for_a_cpu ? "--mem-per-cpu" : "--mem-per-gpu", for_a_cpu ? *for_a_cpu : *for_a_gpu,
                                   factor);
        }
        // With --mem, each step takes all of a node's memory. Steps that ran side by side would have to take turns.
        if (job_.steps_may_overlap && !has("--mem") && !has("DefMemPerNode")) return false;
        set("--mem", memory_value(bytes), about::memory);
        remove("--mem-per-cpu");
        if (job_.gpus > 0) remove("--mem-per-gpu");
        return true;
    }

    bool set_unit_memory(std::string_view name, std::string_view value, double factor) {
        const auto had_mib = parse_integer<std::int64_t>(value.substr(0, value.size() - 1));
        if (!had_mib) return false;
        const std::int64_t bytes = round_up_unit_bytes(factor * as_real(*had_mib) * bytes_per_mib);
        const bool is_only_for_less = set_.empty() && change_.node_bytes < job_.node_bytes;
        if (is_only_for_less && bytes >= *had_mib * bytes_per_mib) return false;
        set(name, memory_value(bytes), about::memory);
        return true;
    }

    bool set_time() {
        Count seconds = change_.seconds;
        const double longest_seconds = 1.1 * job_.seconds * change_.slowdown;
        if (change_.slowdown > 1 && job_.limit_seconds && longest_seconds > as_real(*job_.limit_seconds)) {
            seconds = round_up_seconds(longest_seconds);
            if (job_.longest_limit_seconds && seconds > job_.longest_limit_seconds) return false;
        } else if (change_.slowdown > 1.1 && !job_.limit_seconds && !options_are_known()) {
            add_sentence(afterword_, fmt::format("Allow it {} times its run time.", amount(1.1 * change_.slowdown)));
        }
        // Each partition has its own default.
        if (!seconds && !change_.partition.empty()) seconds = job_.limit_seconds;
        if (!seconds) return true;
        set("--time", time_value(*seconds), about::time);
        if (parse_integer<std::int64_t>(job_.option("--time-min").value_or("")) > *seconds / 60) remove("--time-min");
        return true;
    }

    [[nodiscard]] std::string instruction() const {
        const char* place = job_.is_batch ? "the script" : "the salloc or srun command";
        std::string text;
        if (set_.size() == 1) {
            const std::string name = set_.front().substr(0, set_.front().find('='));
            const bool is_new = name.starts_with("--mem") && (has("DefMemPerCPU") || has("DefMemPerNode"));
            text = is_new ? fmt::format("Add this to {}.", place) : fmt::format("In {}, replace {}.", place, name);
        } else if (!set_.empty()) {
            text = fmt::format("In {}, replace these options, or add them.", place);
        }
        Names names = removed_;
        for (const std::string& name : removed_if_there_) add_once(names, name);
        if (!names.empty()) {
            add_sentence(text, fmt::format("Remove {}{}{}.", removed_if_there_.empty() ? "" : "any ",
                                           listed(names, removed_if_there_.empty() ? "and" : "or"),
                                           set_.empty() ? fmt::format(" from {}", place) : ""));
        }
        add_sentence(text, afterword_);
        // A step that asks for more than its job has is refused.
        const bool sizes_steps = (about_ & (about::nodes | about::cpus | about::gpus | about::memory)) != 0;
        if (job_.is_batch && job_.steps > 0 && sizes_steps) add_sentence(text, "Check its srun lines too.");
        return text;
    }

    const JobShape& job_;
    const Change& change_;
    Count nodes_;
    Count tasks_;
    Count cpus_;
    std::int64_t gpus_;
    Names set_;
    Names removed_;
    Names removed_if_there_;
    std::string afterword_;
    unsigned about_ = 0;
};

}  // namespace

std::optional<Edit> edit_for(const JobShape& job, const Change& change) { return Editor{job, change}.run(); }

}  // namespace sjoule::rules
