#include "jobs/advice/change.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/phrases.hpp"
#include "jobs/advice/requests.hpp"

namespace sjoule::rules {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t usual_instruction_bytes = 200;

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
        std::string line = job_.is_batch && !set_.empty() ? "#SBATCH" : "";
        for (const std::string& option : set_) add_sentence(line, option);
        return Edit{instruction(), std::move(line), about_};
    }

private:
    [[nodiscard]] Count scaled(Count count) const {
        return count && change_.keeps_each_node ? Count{divide_up(*count * *change_.nodes, *job_.nodes)} : count;
    }
    [[nodiscard]] bool has(std::string_view name) const { return job_.option(name).has_value(); }
    [[nodiscard]] bool options_are_known() const { return !job_.options.empty(); }
    [[nodiscard]] bool has_default_memory() const { return has("DefMemPerCPU") || has("DefMemPerNode"); }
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
        if (!options_are_known() || job_.option(name) == "?") {
            add_once(removed_if_there_, std::string{name});
        } else if (has(name)) {
            add_once(removed_, std::string{name});
        }
    }

    [[nodiscard]] bool may_have_tasks_by_gpu() const {
        if (job_.gpus == 0 || (options_are_known() && !has("--ntasks-per-gpu"))) return false;
        // Slurm refuses it beside these two.
        return tasks_.value_or(0) % job_.gpus == 0 && !has("--gpus-per-task") && !has("--ntasks-per-node");
    }

    // False if the tasks cannot be spread evenly.
    bool set_tasks() {
        const bool tasks_follow_gpus = gpus_ != job_.gpus && may_have_tasks_by_gpu();
        const bool sets_tasks = tasks_ != job_.tasks || change_.nodes || (tasks_follow_gpus && tasks_ > 1) ||
                                (change_.cpus && !options_are_known());
        if (sets_tasks && tasks_) set("--ntasks", *tasks_, about::cpus);
        if (tasks_follow_gpus || (sets_tasks && job_.gpus > 0)) remove("--ntasks-per-gpu");
        const bool spreads_tasks = nodes_ > 1 && (change_.cpus || change_.nodes) && !change_.keeps_each_node;
        if (spreads_tasks && (!tasks_ || *tasks_ % *nodes_ != 0)) return false;
        if (spreads_tasks || (sets_tasks && tasks_ && has("--ntasks-per-node"))) {
            set("--ntasks-per-node", divide_up(*tasks_, *nodes_), about::cpus);
        } else if (sets_tasks && !change_.keeps_each_node) {
            remove("--ntasks-per-node");
        }
        return true;
    }

    // On fewer CPUs or GPUs, Slurm would be free to put more of the tasks on one node, whose memory would not grow.
    bool set_layout() {
        if (!change_.nodes && !change_.cpus && !change_.gpus) return true;
        if (!nodes_ && change_.gpus != 0) return false;
        if (change_.nodes || job_.nodes > 1) set("--nodes", *nodes_, about::nodes);
        if (nodes_ < job_.nodes) remove("--nodelist");
        // A whole node comes with its GPUs, whatever the job asks for.
        if (has("--exclusive") && density(gpus_, job_.gpus) < 1 && change_.partition.empty()) return false;
        if (!set_tasks()) return false;
        set_cpus();
        return true;
    }

    [[nodiscard]] bool leaves_whole_nodes() const { return has("--exclusive") && density(cpus_, job_.cpus) < 1; }

    void set_cpus() {
        // A partition can be exclusive too, and Slurm shows no difference.
        if (leaves_whole_nodes()) removed_if_there_.emplace_back("--exclusive");
        if (change_.cpus && has("--mincpus")) removed_if_there_.emplace_back("--mincpus");
        if (!cpus_) return;
        const bool loses_gpus = density(gpus_, job_.gpus) < 1;
        if (has("--cpus-per-gpu") && gpus_ > 0) {
            if (change_.cpus || loses_gpus) set("--cpus-per-gpu", divide_up(*cpus_, gpus_), about::cpus);
            return;
        }
        // A site may give CPUs by the GPU to a job that asks for no number.
        const bool cpus_follow_gpus = loses_gpus && !has("--cpus-per-task") && !has("--exclusive") && cpus_ != tasks_;
        if (has("--cpus-per-gpu") || (job_.gpus > 0 && (change_.cpus || gpus_ == 0))) remove("--cpus-per-gpu");
        if (change_.cpus || (cpus_follow_gpus && options_are_known() && tasks_)) {
            set("--cpus-per-task", divide_up(*cpus_, *tasks_), about::cpus);
        } else if (cpus_follow_gpus && cpus_ > 1) {
            add_sentence(afterword_, fmt::format("Keep asking for {}.", counted(*cpus_, "CPU")));
        }
    }

    bool set_gpus() {
        if (job_.gpus == 0 || (!change_.gpus && !change_.nodes)) return true;
        about_ |= about::gpus;
        if (gpus_ == 0) {
            for (const char* name : {"--gpus", "--gpus-per-task", "--gpus-per-socket"}) remove(name);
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

    // Memory that the job got for each CPU or GPU.
    struct UnitMemory {
        std::string_view option;
        std::string_view value;
        double density = 1;  // Of those CPUs or GPUs.
    };

    [[nodiscard]] std::optional<UnitMemory> unit_memory() const {
        for (const char* name : {"--mem-per-cpu", "DefMemPerCPU"}) {
            if (has(name)) return UnitMemory{"--mem-per-cpu", *job_.option(name), density(cpus_, job_.cpus)};
        }
        if (!has("--mem-per-gpu")) return std::nullopt;
        return UnitMemory{"--mem-per-gpu", *job_.option("--mem-per-gpu"), density(gpus_, job_.gpus)};
    }

    // What each node would get with no word on memory, as a multiple of what it had.
    [[nodiscard]] double memory_left(const std::optional<UnitMemory>& unit) const {
        const double by_gpus = std::min(density(gpus_, job_.gpus), 1.0);
        if (!options_are_known()) return std::min(density(cpus_, job_.cpus), by_gpus);
        // All of a node's memory would still keep other jobs off it.
        if (leaves_whole_nodes() && (job_.option("--mem") == "0M" || job_.option("DefMemPerNode") == "0M")) return 0;
        const double left = unit ? unit->density : 1;
        if (!has_default_memory()) return left;
        // A default may be by the GPU, and each partition has its own.
        return change_.partition.empty() ? std::min(left, by_gpus) : 0;
    }

    bool set_memory() {
        const std::optional<UnitMemory> unit = unit_memory();
        if (unit && unit->density != 1) about_ |= about::memory;
        const double had_bytes = as_real(job_.node_bytes.value_or(0));
        const double node_share =
            job_.needed_bytes && had_bytes > 0 ? 1.2 * as_real(*job_.needed_bytes) / had_bytes : 1;
        const double step_share = std::min(job_.memory_share ? 1.2 * *job_.memory_share : node_share, 1.0);
        Count bytes = change_.node_bytes;
        if (!bytes) {
            if (memory_left(unit) >= step_share) return true;
            // What it had is the surest size, unless that was far too much.
            bytes = job_.node_bytes;
            if (node_share < 0.4) lower_to(bytes, Count{bytes_to_ask(*job_.needed_bytes)});
        }
        if (!bytes) {
            add_sentence(afterword_, "If it asks for memory by the CPU or GPU, keep the same total.");
            return true;
        }
        if (!unit || unit->density == 0 || had_bytes == 0) return set_node_memory(*bytes);
        return set_unit_memory(
            *unit, std::max(as_real(*bytes) / had_bytes / unit->density, step_share / std::min(unit->density, 1.0)));
    }

    bool set_node_memory(std::int64_t bytes) {
        // With --mem, each step takes all of a node's memory unless its srun asks for a part. Steps that ran side by
        // side would have to take turns, or be refused.
        if (job_.steps_may_overlap && !(has("--mem") && bytes > job_.node_bytes)) return false;
        set("--mem", memory_value(bytes), about::memory);
        remove("--mem-per-cpu");
        if (job_.gpus > 0) remove("--mem-per-gpu");
        return true;
    }

    bool set_unit_memory(const UnitMemory& unit, double factor) {
        const auto had_mib = parse_integer<std::int64_t>(unit.value.substr(0, unit.value.size() - 1));
        if (!had_mib) return false;
        const std::int64_t bytes = round_up_unit_bytes(factor * as_real(*had_mib) * bytes_per_mib);
        const bool is_only_for_less = set_.empty() && change_.node_bytes < job_.node_bytes;
        if (is_only_for_less && bytes >= *had_mib * bytes_per_mib) return false;
        set(unit.option, memory_value(bytes), about::memory);
        return true;
    }

    bool set_time() {
        if (!fits_time_limit(job_, change_)) return false;
        if (change_.slowdown > 1.1 && !job_.limit_seconds && !options_are_known())
            add_sentence(afterword_, fmt::format("Allow it {} times its run time.", amount(1.1 * change_.slowdown)));
        Count seconds = change_.seconds;
        // Each partition has its own default.
        if (!seconds && !change_.partition.empty()) seconds = job_.limit_seconds;
        if (!seconds) return true;
        set("--time", time_value(*seconds), about::time);
        // The queue does not show --signal, which ends a job that does not catch it.
        if (seconds < job_.limit_seconds && as_real(*seconds) - job_.seconds < seconds_per_hour)
            add_sentence(afterword_, "If it uses --signal, add that option's time too.");
        if (parse_integer<std::int64_t>(job_.option("--time-min").value_or("")) > *seconds / 60) remove("--time-min");
        return true;
    }

    [[nodiscard]] std::string removal(std::string_view place) const {
        Names names = removed_;
        for (const std::string& name : removed_if_there_) add_once(names, name);
        if (names.empty()) return "";
        if (change_.gpus == 0 && !options_are_known()) {
            std::erase_if(names, [](const std::string& name) { return name.find("gpu") != std::string::npos; });
            return fmt::format("Remove every option about GPUs from {}, such as --gres=gpu or --gpus{}.", place,
                               names.empty() ? "" : ", and any " + listed(names, "or"));
        }
        if (removed_if_there_.empty()) return fmt::format("Remove {} from {}.", listed(names, "and"), place);
        return fmt::format("Remove any {} from {}.", listed(names, "or"), place);
    }

    [[nodiscard]] std::string replacement(std::string_view place) const {
        const char* line = job_.is_batch ? "the line below" : "the options below";
        if (set_.size() > 1) return fmt::format("Put {} in {}, to replace any options of the same names.", line, place);
        const std::string name = set_.front().substr(0, set_.front().find('='));
        const bool queue_shows_it = name.starts_with("--mem") || name == "--cpus-per-task";
        if (queue_shows_it && options_are_known() && !has(name)) return fmt::format("Add {} to {}.", line, place);
        return fmt::format("In {}, replace {}{} with {}.", place, queue_shows_it && !has(name) ? "any " : "", name,
                           line);
    }

    [[nodiscard]] std::string instruction() const {
        const char* place = job_.is_batch ? "the script" : "the salloc or srun command";
        std::string text = removal(place);
        text.reserve(usual_instruction_bytes);
        if (!set_.empty()) add_sentence(text, replacement(place));
        add_sentence(text, afterword_);
        // A step that asks for more than its job has is refused.
        const bool sizes_steps = (about_ & (about::nodes | about::cpus | about::gpus | about::memory)) != 0;
        if (job_.is_batch && job_.steps > 0 && sizes_steps)
            add_sentence(text, "Do the same on any srun line that has such an option.");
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
