#include "output/text/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "output/text/advice_text.hpp"
#include "output/text/carbon_text.hpp"
#include "output/text/figures.hpp"
#include "output/text/gpu_text.hpp"
#include "output/text/headline.hpp"
#include "output/text/phase_text.hpp"
#include "output/text/saving_text.hpp"

namespace sjoule {
namespace {

constexpr std::size_t most_listed = 6;

double as_double(std::int64_t count) { return static_cast<double>(count); }

std::string short_words(const Job& job) { return is_short(job) ? "at least " : ""; }

void write_energy(TextPage& page, const Job& job) {
    const EnergyFigures& energy = job.used.energy;
    if (!energy.joules) {
        const char* no_start =
            is_final(job.state) ? "none: the job never started" : "none yet: the job has not started";
        const bool unstarted = !job.start && job.elapsed_seconds.value_or(0) == 0 && job.notes.empty();
        const char* unknown = energy.coverage ? "unknown: there are no readings" : "unknown";
        page.row("Energy",
                 unstarted || is_one_of(job.state, JobState::pending, JobState::configuring) ? no_start : unknown);
        return;
    }
    const Unit unit = energy_unit(*energy.joules);
    const std::string total = *energy.joules > 0 ? unit(*energy.joules) : "under 1 J";
    page.row("Energy", fmt::format("{}{}   {}", short_words(job), total, how_known(job)));
    if (*energy.joules == 0 || !energy.held_joules) return;
    std::vector<std::string> parts;
    std::string_view last_part;
    for (const auto& [name, amount] :
         {std::pair{"GPU", energy.gpu_joules}, std::pair{"CPU", energy.cpu_joules},
          std::pair{"memory", energy.dram_joules}, std::pair{"rest of the nodes", energy.rest_joules}}) {
        if (!amount) continue;
        parts.push_back(fmt::format("{} {}", name, format_energy(amount, unit)));
        last_part = name;
    }
    if (holds_gpus(job) && !energy.gpu_joules && !energy.rest_joules) parts.insert(parts.begin(), "GPU unknown");
    const std::string purpose =
        fmt::format("{} to hold the hardware, {} for the work", format_energy(energy.held_joules, unit),
                    format_energy(energy.used_joules.value_or(0), unit));
    if (parts.size() == 1) {
        page.row("", fmt::format("{} only: {}", last_part, purpose));
    } else {
        page.row("", fmt::format("{}", fmt::join(parts, "   ")));
        page.row("", purpose);
    }
}

void write_power(TextPage& page, const Job& job) {
    const PowerFigures& power = job.power;
    if (power.mean_watts.value_or(0) == 0) return;
    const Unit unit = power_unit(*power.mean_watts);
    std::string text = short_words(job) + unit(*power.mean_watts) + " mean";
    if (power.profile_watts.size() > 2) {
        if (power.peak_watts) text += ", " + unit(*power.peak_watts) + " peak";
        text += "   " + page.sparkline(power.profile_watts);
    }
    page.row("Power", text);
}

void write_carbon(TextPage& page, const Job& job, const TimeZone& zone) {
    const std::string how = how_carbon_is_known(job);
    if (const Real grams = job.carbon.grams) {
        page.row("Carbon",
                 fmt::format("{}{}{} CO2e   {}", short_words(job),
                             job.used.energy.quality == Quality::estimated ? "~" : "", format_grams(*grams), how));
    } else if (!how.empty()) {
        page.row("Carbon", how);
    }
    if (job.carbon.embodied_grams) page.row("Embodied", describe_embodied(job));
    if (const std::string delay = describe_delay(job, zone); !delay.empty()) page.row("Delay", delay);
}

void write_gpus(TextPage& page, const Job& job) {
    if (!holds_gpus(job) || !job.ran) return;
    const std::vector<GpuFigures>& gpus = job.gpus;
    const std::string held = describe_held_gpus(job);
    if (const std::string watts = mean_gpu_watts(gpus); !watts.empty()) {
        std::string text = fmt::format("{} mean on {}", watts, held);
        if (const Real limit = mean_of(gpus, &GpuFigures::limit_watts)) {
            text +=
                fmt::format(" (idle {:.0f}, limit {:.0f})", mean_of(gpus, &GpuFigures::idle_watts).value_or(0), *limit);
        }
        page.gauge("GPU", mean_of(gpus, &GpuFigures::utilization), text);
    } else if (job.gpu.utilization) {
        page.gauge("GPU", job.gpu.utilization, "of " + held);
    } else if (job.gpu.peak_utilization) {
        page.gauge("GPU", job.gpu.peak_utilization, "at its peak, of " + held);
    } else {
        page.row("GPU", held + "; use unknown");
    }
    if (const Real sm_activity = mean_of(gpus, &GpuFigures::sm_activity))
        page.gauge("", sm_activity, "of their multiprocessors were busy");
    if (const Count bytes = job.gpu.memory_peak_bytes)
        page.row("", memory_bound_words(job) + format_bytes(*bytes) + " of GPU memory at its peak");
}

// Efficiencies are those of the nodes that reported, so the whole allocation is named only where it agrees.
bool agrees(Real efficiency, double used, double allocated) {
    return efficiency && std::abs(*efficiency * allocated - used) <= 0.05 * used + 0.001 * allocated;
}

void write_memory(TextPage& page, const Job& job) {
    const MemoryFigures& memory = job.used.memory;
    if (!memory.peak_bytes) return;
    std::string text = memory_bound_words(job) + format_bytes(*memory.peak_bytes);
    if (job.missing.empty() && memory.allocated_bytes &&
        agrees(memory.efficiency, as_double(*memory.peak_bytes), as_double(*memory.allocated_bytes))) {
        text += " of " + format_bytes(*memory.allocated_bytes);
    }
    const bool is_from_accounting = job.nodes.empty();
    page.gauge("Memory", memory.efficiency, text + (is_from_accounting ? " in Slurm's samples" : " at its peak"));
    // Someone who sized the next request by the peak alone would starve the job.
    constexpr std::int64_t least_told_bytes = 1024 * bytes_per_mib;
    if (memory.upper_bound_bytes > *memory.peak_bytes + std::max(*memory.peak_bytes / 5, least_told_bytes)) {
        page.row("", fmt::format("It may need up to {}, if the data that it reads must stay in memory.",
                                 format_bytes(*memory.upper_bound_bytes)));
    }
    if (memory.oom_kills.value_or(0) > 0) {
        page.row("",
                 fmt::format("It ran out of memory, and the kernel killed {} of its processes.", *memory.oom_kills));
    }
}

void write_cpus(TextPage& page, const Job& job) {
    const auto seconds = job.used.cpu.seconds;
    if (seconds) {
        const double allocated = job.held_cpus().value_or(0) * job.elapsed_seconds.value_or(0);
        const bool whole = job.missing.empty() && job.cpus && agrees(job.used.cpu.efficiency, *seconds, allocated);
        const std::string of = whole ? "of " + describe_held_cpus(job) + ", " : "";
        page.gauge("CPU", job.used.cpu.efficiency,
                   of + cpu_bound_words(job) + format_duration(*seconds) + " of CPU time");
    }
    if (const std::string resizing = describe_resizing(job); !resizing.empty())
        page.row(seconds ? "" : "CPU", resizing);
}

void write_use(TextPage& page, const Job& job) {
    write_gpus(page, job);
    write_cpus(page, job);
    write_memory(page, job);
    if (job.time.efficiency && job.time.limit_seconds) {
        page.gauge("Time", job.time.efficiency, "of " + format_duration(as_double(*job.time.limit_seconds)));
    }
    if (const IoFigures& io = job.used.io; io.read_bytes && io.write_bytes) {
        page.row("I/O", fmt::format("{0}{1} read, {0}{2} written ({3})", io_bound_words(job),
                                    format_bytes(*io.read_bytes), format_bytes(*io.write_bytes),
                                    job.nodes.empty() ? "in Slurm's samples" : "files, pipes and sockets"));
    }
}

void write_remarks(TextPage& page, const std::vector<Remark>& remarks) {
    std::string_view last;
    for (const auto& [label, text] : remarks) page.row(std::exchange(last, label) == label ? "" : label, text);
}

// One numbered step would only repeat the job's own figures, unless the user gave it a name.
void write_steps(TextPage& page, const Job& job) {
    std::vector<const StepFigures*> steps;
    for (const StepFigures& step : job.steps) {
        if (step.id != "extern" && step.id != "interactive") steps.push_back(&step);
    }
    // Accounting has a name for every step.
    const auto is_named = [&](const auto* step) { return step->name && step->name != job.name && !job.nodes.empty(); };
    const auto numbered = std::ranges::count_if(steps, [](const auto* step) { return step->id != "batch"; });
    if (numbered < 2 && std::ranges::none_of(steps, is_named)) return;
    const std::size_t all = steps.size();
    if (all > most_listed) {
        const auto interest = [](const StepFigures* step) {
            return std::pair{step->outcome.value_or(success) != success, step->used.energy.joules};
        };
        std::stable_sort(steps.begin(), steps.end(), [&](auto* a, auto* b) { return interest(a) > interest(b); });
        steps.resize(most_listed - 1);
    }
    const Unit unit = energy_unit(job.used.energy.joules.value_or(0));
    const auto title_of_step = [](const StepFigures* step) {
        return clipped(step->name ? step->id + " " + *step->name : step->id, 18);
    };
    std::size_t width = 6;
    for (const StepFigures* step : steps) width = std::max(width, columns_of(title_of_step(step)));
    std::string_view label = "Steps";
    for (const StepFigures* step : steps) {
        const Resources& used = step->used;
        page.row(std::exchange(label, ""),
                 fmt::format("{} {:>7} {:>9}   CPU {:>4} {:>10}   {}", left_aligned(title_of_step(step), width),
                             step->elapsed_seconds ? format_duration(*step->elapsed_seconds) : "-",
                             used.energy.joules ? format_energy(used.energy.joules, unit) : "-",
                             used.cpu.efficiency ? fmt::format("{:.0f}%", *used.cpu.efficiency * 100) : "-",
                             used.memory.peak_bytes ? format_bytes(*used.memory.peak_bytes) : "-",
                             text_of(step->outcome).value_or("")));
    }
    const auto unlisted = job.numbered_steps.value_or(0) > std::ssize(job.steps);
    if (unlisted) {
        page.row("", fmt::format("and others, of {} in all", *job.numbered_steps));
    } else if (all > steps.size()) {
        page.row("", fmt::format("and {} more, which --format json lists", all - steps.size()));
    }
}

}  // namespace

std::string render_report(const Job& job, TextStyle style, const TimeZone& zone) {
    TextPage page{style};
    page.heading({title_of(job), owner_of(job), ending_of(job), cluster_of(job), tag_of(job)});
    page.new_section();
    for (const PolicyNotice& notice : job.policy) page.row("Policy", notice.text);
    page.new_section();
    write_energy(page, job);
    write_work(page, job);
    write_power(page, job);
    if (job.cost.amount)
        page.row("Cost", lower_bound_if(is_short(job), format_cost(job)) + "   for its energy, without cooling");
    write_carbon(page, job, zone);
    write_saving(page, job);
    page.new_section();
    write_use(page, job);
    write_remarks(page, remarks_on_files(job));
    page.new_section();
    write_remarks(page, remarks_on_counters(job));
    page.new_section();
    write_phases(page, job);
    page.new_section();
    write_steps(page, job);
    write_advice(page, job.advice);
    page.new_section();
    page.rows("Missing", describe_missing(job));
    page.rows("Note", notes_apart_from_saving(job));
    return page.text();
}

}  // namespace sjoule
