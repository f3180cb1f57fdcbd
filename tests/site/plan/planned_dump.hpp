#pragma once

#include <algorithm>
#include <stdexcept>

#include "jobs/merge/dump_source.hpp"
#include "site/plan/made_up_year.hpp"
#include "site/plan/savings_plan.hpp"
#include "slurm/sacct/reader.hpp"

namespace sjoule::test {

// A dump as `sjoule site` sees it. It throws if a row cannot be read.
class PlannedDump {
public:
    explicit PlannedDump(std::string_view text, const IntensitySlots& grid = {}, Settings settings = {})
        : settings_{std::move(settings)},
          source_{read(text), settings_, {}, {grid.empty() ? "" : "made up", IntensitySeries{grid}}} {
        inputs.period = {made_up_new_year, made_up_new_year + std::chrono::days{365}};
        inputs.site = settings_.site;
        inputs.source_options = "--sacct year.txt";
    }

    [[nodiscard]] const JobSource& source() const { return source_; }
    [[nodiscard]] IdleEstimate idle() const { return estimate_idle(source_, inputs.period, inputs.cluster); }
    [[nodiscard]] SavingsPlan plan() const { return plan_savings(source_, inputs); }

    PlanInputs inputs;

private:
    static AccountedHistory read(std::string_view text) {
        const auto refuse = [](std::int64_t, const std::string& cause) { throw std::runtime_error{cause}; };
        auto history = read_sacct(text, {}, refuse);
        if (!history) refuse(0, history.error().message);
        return std::move(*history);
    }

    Settings settings_;
    DumpSource source_;
};

inline std::string dump_of(const MadeUpYear& year, int first_day = 0, int days = 365) {
    std::string text;
    year.write_dump([&](std::string_view rows) { text += rows; }, first_day, days);
    return text;
}

inline double kwh_in(const IdleEstimate& idle) {
    double joules = 0;
    for (const IdleHour& hour : idle.hours) joules += hour.joules;
    return joules / joules_per_kwh;
}

inline Lever lever_in(const SavingsPlan& plan, std::string_view id) {
    const auto found = std::ranges::find(plan.levers, id, &Lever::id);
    if (found == plan.levers.end()) throw std::runtime_error{"the plan lacks a lever"};
    return *found;
}

// A lever's figures beside the truth. They are grams for the delay, and kWh for the others.
struct JudgedLever {
    std::string id;
    double low = 0;
    double likely = 0;
    double high = 0;
    double truth = 0;

    [[nodiscard]] bool holds() const { return low <= truth && truth <= high; }
};

inline JudgedLever judged(const Lever& lever, const MadeUpTruth& truth) {
    if (lever.id == "carbon-delay") {
        return {lever.id, lever.low_carbon_grams.value_or(-1), lever.carbon_grams.value_or(-1),
                lever.high_carbon_grams.value_or(-1), truth.delay_grams};
    }
    return {lever.id, lever.low_kwh.value_or(-1), lever.kwh.value_or(-1), lever.high_kwh.value_or(-1),
            truth.kwh.at(lever.id)};
}

}  // namespace sjoule::test
