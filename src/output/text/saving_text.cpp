#include "output/text/saving_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/full_speed.hpp"
#include "core/model/text.hpp"
#include "output/text/figures.hpp"

namespace sjoule {
namespace {

constexpr std::array<std::string_view, control_kind_names.size()> controls_in_words{
    "the GPU clock", "the GPU power limit", "the CPU clock", "the CPU power limit"};

bool is_obstacle(const Note& note) { return note.code && note.code->starts_with("save-"); }

std::string_view lowered_control(const SavingFigures& saving) {
    return saving.control ? controls_in_words.at(index_of(*saving.control)) : "a clock or a power limit";
}

std::string allowance_of(const SavingFigures& saving) {
    return fmt::format("{:g}%", rounded(saving.allowed_slowdown.value_or(0) * 100, 2));
}

std::string signed_energy_number(double joules, const Unit& unit) {
    return (joules < 0 ? "-" : "") + energy_number(std::abs(joules), unit);
}

std::string how_much_slower(const Job& job) {
    const SavingFigures& saving = job.saving;
    const std::string allowed = allowance_of(saving);
    if (!was_slowed(job)) return fmt::format("none{}, of the {} allowed.", job.end ? "" : " so far", allowed);
    if (saving.slowdown) {
        const double error = saving.slowdown_error.value_or(0);
        return fmt::format(
            "{} ({} to {}), of the {} allowed. The tuner lowered {}, and compared the job's progress with its progress "
            "at full speed.",
            format_signed_percent(*saving.slowdown), format_signed_percent(*saving.slowdown - error),
            format_signed_percent(*saving.slowdown + error), allowed, lowered_control(saving));
    }
    if (!saving.slowdown_bound) {
        return fmt::format("unknown, of the {} allowed. We lowered {}, but the record of its effect is incomplete.",
                           allowed, lowered_control(saving));
    }
    return fmt::format("at most {}, of the {} allowed. {}", format_signed_percent(*saving.slowdown_bound), allowed,
                       saving.method == SavingMethod::ceiling
                           ? fmt::format("A ceiling on {} cannot add more than that.", lowered_control(saving))
                           : fmt::format("The job had a ceiling on {} for a time, and the tuner for another.",
                                         lowered_control(saving)));
}

std::string describe_slowdown(const Job& job) {
    std::string text = how_much_slower(job);
    const bool has_obstacle = std::ranges::any_of(job.notes, is_obstacle);
    if (was_slowed(job) && has_obstacle) add_sentence(text, "It ran at full speed for a part of the time.");
    if (!was_slowed(job) && !has_obstacle) add_sentence(text, "No setting was lowered.");
    for (const Note& note : job.notes) {
        if (is_obstacle(note)) add_sentence(text, note.text);
    }
    if (const Real added = real(job.saving.limit_extension_seconds); added > 0)
        add_sentence(text, fmt::format("The time limit was extended by {}.", format_duration(*added)));
    return text;
}

std::string how_saving_is_known(const Job& job) {
    if (job.saving.quality == SavingQuality::measured) return "It is measured on the job's whole share of the node.";
    std::string text = "It is an estimate.";
    if (job.node_count > 1) add_sentence(text, "The figure of the tuner's node is scaled to all of the job's nodes.");
    if (job.saving.slowdown_bound) add_sentence(text, "It leaves out the time under the ceiling, which is unknown.");
    if (job.used.energy.scope == Scope::components) {
        add_sentence(text,
                     fmt::format("No meter reads the whole node, so its other parts are assumed to add {:.0f}% to "
                                 "the power. Their energy in the added time is subtracted.",
                                 unmetered_rest_share * 100));
    } else if (job.used.energy.quality == Quality::estimated) {
        add_sentence(text, "A model gave a part of the job's energy.");
    }
    return text;
}

std::string describe_saving(const Job& job) {
    const SavingFigures& saving = job.saving;
    if (!was_slowed(job)) return "none, because the job ran at full speed.";
    if (saving.method == SavingMethod::ceiling) {
        return "unknown. Without reports of progress, the job cannot be compared with itself at full speed. Report "
               "progress with sjoule mark --done.";
    }
    if (!saving.joules) {
        const bool knows_time = saving.slowdown || saving.slowdown_bound;
        return knows_time && job.node_count > 1
                   ? "unknown, because not all of the job's nodes are known to have followed the tuner."
                   : "unknown, because the readings that would show it are incomplete.";
    }
    const double error = saving.joules_error.value_or(0);
    std::string text = describe_saved_energy(*saving.joules, error);
    if (const Real used = job.used.energy.joules; *saving.joules > error && used > 0 && !is_short(job)) {
        add_sentence(text, fmt::format("That is {} of the energy at full speed.",
                                       format_signed_percent(*saving.joules / (*used + *saving.joules))));
    }
    add_sentence(text, how_saving_is_known(job));
    add_sentence(text, "Ranges are 95% confidence intervals.");
    return text;
}

Tile slowdown_tile(const SavingFigures& saving) {
    Tile tile{"Slowdown", "", "of " + allowance_of(saving) + " allowed"};
    if (saving.slowdown) tile.figure = format_signed_percent(*saving.slowdown);
    if (saving.slowdown_bound) tile.figure = "<=" + format_signed_percent(*saving.slowdown_bound);
    return tile;
}

Tile saved_energy_tile(const Job& job) {
    const SavingFigures& saving = job.saving;
    if (!was_slowed(job)) return {"Saving", "none", "at full speed"};
    if (!saving.joules) return {"Saving", "", ""};
    const double error = saving.joules_error.value_or(0);
    if (std::abs(*saving.joules) <= error) return {"Saving", "none", "that can be shown"};
    const Unit unit = energy_unit(std::abs(*saving.joules));
    return {*saving.joules > 0 ? "Saving" : "Loss",
            (saving.quality == SavingQuality::measured ? "" : "~") + format_energy(std::abs(*saving.joules), unit),
            "+/- " + format_energy(error, unit)};
}

}  // namespace

std::string format_signed_percent(double share) {
    const double percent = rounded(share * 100, std::abs(share) < 0.01 ? 2 : 1);
    return percent == 0 ? "0%" : fmt::format("{:g}%", percent);
}

std::string describe_saved_energy(double joules, double error_joules) {
    const Unit unit = common_energy_unit(std::max(std::abs(joules), error_joules));
    const auto with_range = [&](double middle) {
        return fmt::format("{1} {0} ({2} to {3} {0})", unit.name, signed_energy_number(middle, unit),
                           signed_energy_number(middle - error_joules, unit),
                           signed_energy_number(middle + error_joules, unit));
    };
    if (joules > error_joules) return with_range(joules) + ".";
    if (joules < -error_joules) return fmt::format("none. Slowing cost {} more.", with_range(-joules));
    return fmt::format("none that can be shown. The figure is {}, and its range includes 0.", with_range(joules));
}

void write_saving(TextPage& page, const Job& job) {
    if (!job.saving.method) return;
    page.new_section();
    page.row("Slowdown", describe_slowdown(job));
    page.row("Saving", describe_saving(job));
}

std::vector<std::string> notes_apart_from_saving(const Job& job) {
    std::vector<std::string> texts;
    for (const Note& note : job.notes) {
        if (!job.saving.method || !is_obstacle(note)) texts.push_back(note.text);
    }
    return texts;
}

std::vector<Tile> saving_tiles(const Job& job) {
    if (!job.saving.method) return {};
    return {slowdown_tile(job.saving), saved_energy_tile(job)};
}

std::vector<std::string> saving_caveats(const Job& job) {
    if (!job.saving.method) return {};
    return {"Slowdown: " + describe_slowdown(job), "Saving: " + describe_saving(job)};
}

}  // namespace sjoule
