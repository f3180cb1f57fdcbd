#include "site/plan/levers.hpp"

#include <fmt/core.h>

#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"

namespace sjoule {
namespace {

constexpr double seconds_of_a_year = 365 * 86400.0;

class LeverWriter {
public:
    LeverWriter(const PlanFindings& findings, const PlanInputs& inputs)
        : found_{findings},
          inputs_{inputs},
          to_year_{findings.covered_seconds > 0 ? seconds_of_a_year / findings.covered_seconds : 0},
          error_{error_of_a_sample(findings.covered_seconds)} {}

    [[nodiscard]] Lever idle_gpus() const {
        const JobLever& gpus = found_.jobs.idle_gpus;
        const bool can_replay = found_.jobs.has_measured_gpus && inputs_.has_policy_rules;
        Lever lever = named("idle-gpus", "Take back idle GPUs",
                            can_replay ? "sjoule policy replay" : command("jobs", "-a --below gpu=5% --sort waste"));
        if (!lever.text.empty()) return lever;
        if (gpus.judged_joules == 0 && gpus.unjudged_joules > 0) {
            return unknown(
                lever,
                "The records do not show how much the GPUs were used. A dump needs the jobs' steps and the "
                "column TRESUsageInTot, and Slurm must account for gres/gpuutil. sjoule's agent measures it.");
        }
        if (gpus.judged_joules == 0 && found_.may_lack_gpus) {
            return unknown(lever, "The records do not list the jobs' GPUs. Add gres/gpu to AccountingStorageTRES.");
        }
        set_job_amounts(lever, gpus);
        if (gpus.judged_joules == 0) {
            lever.text = "The records show no job with GPUs, apart from any that failed.";
            return lever;
        }
        if (gpus.found_joules > 0)
            lever.text =
                fmt::format("Up to {} a year go to GPU jobs while their GPUs wait.", yearly(gpus.found_joules));
        add_freed(lever, gpus, "held GPUs that did nothing",
                  "Warn their owners with a policy rule, and then enforce it.");
        if (found_.jobs.has_measured_gpus && !can_replay)
            add_sentence(lever.text, "sjoule policy replay --rules FILE shows what a rule would have done.");
        lever.assumptions.push_back(
            fmt::format("An idle GPU is given back after {}. A job whose CPUs work goes on without its GPUs.",
                        format_span(time_until_cancelled)));
        lever.assumptions.emplace_back(
            "The high end has all time in which GPUs waited. Slurm records only a GPU's peak use, so it also has the "
            "jobs from accounting that reached their time limit, which may have hung.");
        add_job_assumptions(lever, gpus, "the use of their GPUs");
        return lever;
    }

    [[nodiscard]] Lever over_sized_requests() const {
        const JobLever& cpus = found_.jobs.idle_cpus;
        Lever lever =
            named("over-sized-requests", "Ask for fewer CPUs", command("jobs", "-a --below cpu=60% --sort waste"));
        if (!lever.text.empty()) return lever;
        if (cpus.judged_joules == 0 && cpus.unjudged_joules > 0) {
            return unknown(lever,
                           "The records do not show how much the CPUs were used. Make the dump without -X, and with "
                           "the column TotalCPU.");
        }
        set_job_amounts(lever, cpus);
        if (cpus.found_joules > 0)
            lever.text =
                fmt::format("Up to {} a year go to CPUs that jobs hold and do not use.", yearly(cpus.found_joules));
        add_freed(lever, cpus, "could have asked for fewer, as an earlier run had shown",
                  "The report of each such job gives its owner a smaller request.");
        lever.assumptions.emplace_back(
            "A job takes the request that the advice offers, if the last completed job of its user and name also asked "
            "for too much. The work itself takes the same energy.");
        lever.assumptions.emplace_back(
            "Where jobs never share a node, only whole nodes are freed. Too much memory or time is not counted.");
        add_job_assumptions(lever, cpus, "the use of their CPUs");
        return lever;
    }

    [[nodiscard]] Lever failed_jobs() const {
        const JobLever& failures = found_.jobs.failures;
        Lever lever = named("failed-jobs", "Stop jobs from failing again",
                            command("jobs", "-a --state FAILED,OUT_OF_MEMORY,NODE_FAIL --sort energy"));
        if (!lever.text.empty()) return lever;
        if (failures.judged_joules == 0)
            return unknown(lever, "The records do not show how the jobs ended. Add the column State to the dump.");
        set_job_amounts(lever, failures);
        lever.text = fmt::format("Failed jobs use {} a year.", yearly(failures.found_joules));
        add_freed(lever, failures, "failed after a job of the same user and name had failed",
                  "Help the owners of the largest to test with short runs.");
        lever.assumptions.emplace_back(
            "A repeated failure can be avoided, and a first one cannot. The high end has every failed job. A job that "
            "reached its time limit does not count, since many save their work first.");
        add_job_assumptions(lever, failures, "how they ended");
        return lever;
    }

    [[nodiscard]] Lever power_down() const {
        Lever lever = named("power-down", "Power down idle nodes",
                            simulation(inputs_.period_options, "--power-down 15m --strategy power-down,suspend-times"));
        if (!lever.text.empty()) return lever;
        if (!found_.power_down) return unknown(lever, found_.why_no_nodes);
        if (found_.has_nodes_off && inputs_.off_node_seconds == 0)
            return unknown(lever, "Slurm powers nodes down already, and the records do not show for how long.");
        const PowerDownFindings& down = *found_.power_down;
        set_amounts(lever, down.saving);
        lever.text = fmt::format("Hardware that no job holds uses {} a year.", yearly(down.idle_joules));
        if (down.is_done_already) {
            add_sentence(lever.text, "Slurm powers nodes down already, and only what is left is counted.");
        } else if (down.saving.likely.joules > 0) {
            add_sentence(lever.text, fmt::format("Empty nodes could be off for about {} node-hours a year. Set "
                                                 "SuspendTime and Slurm's other settings for power saving.",
                                                 format_count(std::llround(down.node_hours * to_year_))));
        } else {
            add_sentence(lever.text, "Nodes are never empty for long enough to make up for a boot.");
        }
        lever.assumptions = {
            "A node shuts down after 15 minutes without a job, and then draws 5% of its idle power. A boot takes 4 "
            "minutes at the jobs' mean power.",
            "The jobs are replayed on the nodes that they had, and also packed onto nodes that are up. The lower "
            "saving is given.",
            "Hardware that the other actions free is counted under those actions."};
        if (inputs_.cluster.metered_since.empty()) {
            lever.assumptions.emplace_back(
                "No node is powered down today. Accounting does not show that, so ignore this action if yours are.");
        }
        return lever;
    }

    [[nodiscard]] Lever energy_save() const {
        const JobLever& slowing = found_.jobs.slowing;
        Lever lever =
            named("energy-save", "Slow jobs a little with --energy-save", command("jobs", "-a --sort energy"));
        if (!lever.text.empty()) return lever;
        set_amounts(lever, slowing.saving);
        if (slowing.jobs == 0) {
            lever.text = "No job that runs at full speed holds whole GPUs or a CPU socket for 20 minutes.";
            return lever;
        }
        lever.text = fmt::format(
            "Jobs that could be slowed use {} a year. If all of them allowed 5% and reported their progress, they "
            "would "
            "save {}. Turn on [save] in the settings, and ask the owners of the largest jobs to try it.",
            yearly(slowing.found_joules), yearly(slowing.saving.likely.joules / opting_in));
        lever.assumptions = {
            fmt::format("Jobs with {:.0f}% of that energy use --energy-save=5% and report their progress with sjoule "
                        "mark. They take up to 5% longer.",
                        100 * opting_in),
            "A job saves from 1.5% of its energy in 20 minutes to 5.2% in a day. The range reaches from the worst "
            "device "
            "to the best. These figures are from replays of public measurements, and not from real controls.",
            "Jobs that chose a slowdown already are left out, and so is the waste that the other actions count."};
        return lever;
    }

    [[nodiscard]] Lever carbon_delay() const {
        Lever lever = named("carbon-delay", "Delay jobs for cleaner electricity", delay_command());
        if (!lever.text.empty()) return lever;
        if (!found_.power_down && found_.has_intensities) return unknown(lever, found_.why_no_nodes);
        if (!found_.delays) {
            return unknown(lever,
                           "There are no carbon intensities for the time of these jobs. Give a file of them with "
                           "--intensity, or set carbon.provider.");
        }
        const DelaySavings& delays = *found_.delays;
        const double scale = to_year_ * inputs_.site.pue;
        lever.kwh = lever.low_kwh = lever.high_kwh = lever.kwh_with_nodes_up = 0;
        if (delays.cost) lever.cost = *delays.cost * to_year_;
        lever.carbon_grams = delays.grams * scale;
        lever.low_carbon_grams = delays.low_grams * scale / error_;
        lever.high_carbon_grams = delays.high_grams * scale * error_;
        lever.text = "A delay saves carbon, and no energy. ";
        if (delays.grams > 0) {
            const Unit unit = mass_unit(delays.grams * scale);
            lever.text +=
                fmt::format("It would save {} to {} of CO2e a year. Offer it to the users whose jobs can wait.",
                            unit.number(delays.low_grams * scale / error_), unit(delays.high_grams * scale * error_));
        } else {
            lever.text += delays.high_grams > 0 ? "The replay finds no gain here. Jobs need spare room to move into."
                                                : "These intensities offer no cleaner time to wait for.";
        }
        lever.assumptions = {
            fmt::format("{:.0f}% of the jobs may wait for {}, and the forecast is 15% wrong a day ahead.",
                        100 * opting_in, format_span(allowed_delay)),
            fmt::format("The hub's planner was replayed on {} of the period. The high end knows the future, and never "
                        "lacks room.",
                        counted(delays.weeks, "week")),
            "Only a job's power above idle moves with it. Jobs that were delayed already are left out."};
        return lever;
    }

private:
    // It has its text already if no lever can be judged.
    [[nodiscard]] Lever named(std::string id, std::string title, std::string next) const {
        Lever lever;
        lever.id = std::move(id);
        lever.title = std::move(title);
        lever.text = found_.why_no_year;
        lever.command = std::move(next);
        return lever;
    }

    static Lever unknown(Lever lever, std::string why) {
        lever.text = std::move(why);
        return lever;
    }

    [[nodiscard]] std::string line_of(std::string_view name, std::initializer_list<std::string_view> options) const {
        std::string line = fmt::format("sjoule {}", name);
        add_sentence(line, inputs_.source_options);
        for (const std::string_view each : options) add_sentence(line, each);
        return line;
    }

    [[nodiscard]] std::string command(std::string_view name, std::string_view options) const {
        return line_of(name, {inputs_.period_options, inputs_.grid_options, options});
    }

    [[nodiscard]] std::string simulation(std::string_view period, std::string_view options) const {
        return found_.cluster_options.empty() ? "" : line_of("simulate", {period, found_.cluster_options, options});
    }

    [[nodiscard]] std::string delay_command() const {
        if (!found_.delays || !found_.delays->example) return {};
        const auto [since, until] = *found_.delays->example;
        std::string options = inputs_.grid_options;
        add_sentence(options, fmt::format("--flexible {:.0f}% --strategy planner,bound", 100 * opting_in));
        return simulation(fmt::format("--since {} --until {}", format_timestamp(since), format_timestamp(until)),
                          options);
    }

    [[nodiscard]] std::string yearly(double joules) const { return energy_unit(joules * to_year_)(joules * to_year_); }

    // As for a job, a mean stands for the rest if nine tenths are known.
    static Real whole_of(double amount, double known_joules, double joules, bool has_rates) {
        if (joules <= 0) return has_rates ? Real{0} : std::nullopt;
        return known_joules >= 0.9 * joules ? Real{amount * joules / known_joules} : std::nullopt;
    }

    void set_amounts(Lever& lever, const LeverSaving& saving) const {
        const ValuedEnergy& likely = saving.likely;
        const double to_kwh = to_year_ / joules_per_kwh;
        const double low = std::min(saving.low_joules / error_, likely.joules);
        const double high = std::max(saving.high_joules * error_, likely.joules);
        lever.kwh = likely.joules * to_kwh;
        lever.low_kwh = low * to_kwh;
        lever.high_kwh = high * to_kwh;
        lever.kwh_with_nodes_up = saving.joules_with_nodes_up * to_kwh;
        const bool has_price = has_prices(inputs_.site);
        lever.cost = whole_of(likely.cost * to_year_, likely.priced_joules, likely.joules, has_price);
        lever.carbon_grams = whole_of(likely.grams * to_year_ * inputs_.site.pue, likely.rated_joules, likely.joules,
                                      found_.has_intensities);
        if (!lever.carbon_grams || likely.joules <= 0) return;
        lever.low_carbon_grams = *lever.carbon_grams * low / likely.joules;
        lever.high_carbon_grams = *lever.carbon_grams * high / likely.joules;
    }

    void set_job_amounts(Lever& lever, const JobLever& jobs) const {
        set_amounts(lever, jobs.saving);
        lever.freed_core_hours = jobs.saving.core_hours * to_year_;
        lever.freed_gpu_hours = jobs.saving.gpu_hours * to_year_;
    }

    void add_freed(Lever& lever, const JobLever& jobs, std::string_view what, std::string_view remedy) const {
        if (jobs.jobs == 0) {
            add_sentence(lever.text, fmt::format("No job {}.", what));
            return;
        }
        add_sentence(lever.text, fmt::format("In the period, {} {}. {}", counted(jobs.jobs, "job"), what, remedy));
        const double joules = jobs.saving.joules_with_nodes_up;
        if (found_.has_nodes_off || joules >= jobs.saving.likely.joules) return;
        add_sentence(
            lever.text,
            joules > 0
                ? fmt::format(
                      "The saving assumes that idle nodes are powered down. If they stay on, it is only {} a year.",
                      yearly(joules))
                : "The saving assumes that idle nodes are powered down. If they stay on, this frees capacity and saves "
                  "no energy.");
    }

    void add_job_assumptions(Lever& lever, const JobLever& jobs, std::string_view unknown_figure) const {
        lever.assumptions.emplace_back(
            found_.power_down
                ? "Freed hardware saves its idle power only as far as power-down can switch it off. While the cluster "
                  "is full, other jobs take it and nothing is saved. At the low end, half of this waste stays."
                : "The cluster's nodes are unknown. So freed hardware is taken to stay up, and at the low end other "
                  "jobs take all of it.");
        if (const double share = jobs.unjudged_joules / (jobs.judged_joules + jobs.unjudged_joules); share >= 0.005) {
            lever.assumptions.push_back(
                fmt::format("Jobs with {} of the energy do not show {}. They count only at the high end.",
                            format_coverage(share), unknown_figure));
        }
    }

    const PlanFindings& found_;
    const PlanInputs& inputs_;
    double to_year_;
    double error_;
};

}  // namespace

// Chance falls with the square root of the time. This is 1.8 for a week, 1.3 for a month, and 1 for a year.
double error_of_a_sample(double covered_seconds) {
    if (covered_seconds <= 0) return 1;
    return 1 + std::max(std::sqrt(seconds_of_a_year / covered_seconds) - 1, 0.0) / 8;
}

std::vector<Lever> levers_of(const PlanFindings& findings, const PlanInputs& inputs) {
    const LeverWriter writer{findings, inputs};
    return {writer.idle_gpus(),  writer.over_sized_requests(), writer.failed_jobs(),
            writer.power_down(), writer.energy_save(),         writer.carbon_delay()};
}

}  // namespace sjoule
