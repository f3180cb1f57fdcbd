#include "saving/tuner/tuner.hpp"

#include <algorithm>
#include <cmath>
#include <list>

#include "saving/tuner/level_choice.hpp"
#include "saving/tuner/progress_meter.hpp"
#include "saving/tuner/steady_period.hpp"

namespace sjoule {
namespace {

// The bound is tested at every step, so this is more than a single test would need.
constexpr double margin_in_deviations = 2.2;
constexpr std::size_t most_remembered_phases = 16;
// A curve can change too slowly to be noticed, so what was learned is not kept for ever.
constexpr int most_samples_of_a_period = 1500;
constexpr int least_samples_for_a_best_level = 10;

// A job that seems to have run faster than at full speed does not get that time to spend.
double doubtful_credit(const TunedEstimate& account) {
    return std::max(0.0, -account.added_seconds - std::sqrt(account.added_seconds_variance));
}

}  // namespace

class Tuner::Search {
public:
    explicit Search(TunerSetup setup) : setup_{std::move(setup)}, chooser_{setup_} {}

    std::size_t step(TunerReading reading) {
        if (setup_.levels.size() < 2 || !(setup_.allowed_slowdown > 0)) return 0;
        if (reading.at <= meter_.now()) return choice_;
        reading.level = std::min(reading.level, setup_.levels.size() - 1);
        if (phases_.empty()) enter_phase(reading.phase);
        const ProgressMeter::Outcome outcome = meter_.add(reading);
        for (const LevelUse& use : outcome.unjudged) charge_unjudged(use);
        if (outcome.in_two_phases) charge_two_phases(*outcome.in_two_phases, reading.phase);
        enter_phase(reading.phase);
        if (outcome.sample) learn(*outcome.sample);
        return choice_ = choose();
    }

    [[nodiscard]] TunedEstimate estimate() const {
        TunedEstimate total = judged();
        total += guess_for(meter_.pending());
        total += guessed_;
        total.tuned = meter_.now();
        return total;
    }

    [[nodiscard]] std::optional<double> best_level() const {
        Longest longest = longest_ended_;
        for (const Phase& phase : phases_) keep_longer(longest, phase.period);
        return longest.best_level;
    }

private:
    struct Phase {
        std::size_t number = 0;
        std::optional<double> hint;
        SteadyPeriod period{};
    };
    struct Longest {
        int samples = least_samples_for_a_best_level - 1;
        std::optional<double> best_level;
    };

    void keep_longer(Longest& longest, const SteadyPeriod& period) const {
        if (period.samples() > longest.samples && period.deepest_level() > 0)
            longest = {period.samples(), setup_.levels[chooser_.best(period)]};
    }

    void enter_phase(std::size_t number) {
        const auto found = std::ranges::find(phases_, number, &Phase::number);
        if (found != phases_.end()) {
            phases_.splice(phases_.begin(), phases_, found);
            return;
        }
        phases_.push_front({number, setup_.learned_level});
        if (phases_.size() <= most_remembered_phases) return;
        end_period(phases_.back());
        phases_.pop_back();
    }

    void end_period(Phase& phase) {
        ended_ += phase.period.account();
        most_unjudged_seconds_ += doubtful_credit(phase.period.account());
        keep_longer(longest_ended_, phase.period);
        const std::size_t best = chooser_.best(phase.period);
        phase = {phase.number, best > 0 ? setup_.levels[best] : phase.hint};
    }

    void learn(const SpeedSample& sample) {
        Phase& phase = phases_.front();
        const SteadyPeriod::Verdict verdict = phase.period.add(sample);
        if (verdict != SteadyPeriod::Verdict::judged) charge_unjudged(sample.use);
        if (verdict == SteadyPeriod::Verdict::changed) {
            charge_misjudged(phase.period);
            end_period(phase);
            if (sample.use.level == 0) phase.period.add(sample);
        } else if (phase.period.samples() >= most_samples_of_a_period && phase.period.has_just_confirmed_full_speed()) {
            end_period(phase);
        }
    }

    // The job changed at some moment during these samples, or after them. The balance assumes the worst moment.
    void charge_misjudged(const SteadyPeriod& period) {
        const SteadyPeriod::Misjudged& misjudged = period.misjudged();
        const auto charge = [&](const std::vector<LevelUse>& uses, double rise_of_power, double likely_share) {
            double seconds = 0;
            double joules = 0;
            for (const LevelUse& use : uses) {
                const double room = worst_added_share(setup_, use.level) - period.measured(use.level).slowdown;
                const double rise = std::min(misjudged.rise_of_speed, std::max(0.0, room));
                seconds += use.seconds * rise;
                joules += use.joules * (rise_of_power - rise);
            }
            most_unjudged_seconds_ += std::max(0.0, seconds);
            guessed_ += {.added_seconds = seconds * likely_share,
                         .added_seconds_variance = seconds * seconds / 8,
                         .saved_joules = joules * likely_share,
                         .saved_joules_variance = joules * joules / 8};
        };
        charge(misjudged.new_levels, misjudged.rise_of_power, 0.5);
        // Most changes show at every level, so one that did not has probably only just happened.
        charge(misjudged.old_levels, 0, 0.1);
    }

    void charge_unjudged(const LevelUse& use) {
        most_unjudged_seconds_ += use.seconds * worst_added_share(setup_, use.level);
        guessed_ += guess_for(use);
    }

    // If both phases know the level, it cannot have cost more than in the worse of them.
    void charge_two_phases(const LevelUse& use, std::size_t next_number) {
        const auto next = std::ranges::find(phases_, next_number, &Phase::number);
        const SteadyPeriod& before = phases_.front().period;
        if (use.level == 0 || next == phases_.end() || before.samples_at(use.level) == 0 ||
            next->period.samples_at(use.level) == 0) {
            charge_unjudged(use);
            return;
        }
        const CurvePoint a = before.measured(use.level);
        const CurvePoint b = next->period.measured(use.level);
        const double deviation = std::sqrt(std::max(a.slowdown_variance, b.slowdown_variance));
        const double most = std::max(a.slowdown, b.slowdown) + margin_in_deviations * deviation;
        most_unjudged_seconds_ += use.seconds * std::clamp(most, 0.0, worst_added_share(setup_, use.level));
        const double slowdown = (a.slowdown + b.slowdown) / 2;
        const double gain = (a.power_drop + b.power_drop) / 2 - slowdown;
        const double variance = (most - slowdown) * (most - slowdown);
        guessed_ += {.added_seconds = use.seconds * slowdown,
                     .added_seconds_variance = use.seconds * use.seconds * variance,
                     .saved_joules = use.joules * gain,
                     .saved_joules_variance = use.joules * use.joules * variance};
    }

    // The level may have had its usual effect, or none, as in a stall. In a new phase it may have had more.
    [[nodiscard]] TunedEstimate guess_for(const LevelUse& use) const {
        if (use.level == 0) return {};
        const CurvePoint usual = phases_.front().period.measured(use.level);
        const double worst = worst_added_share(setup_, use.level);
        const double variance = worst * worst / 16;
        // At a level that has never been measured, power may have fallen by as much as the cube of a clock.
        const bool is_new = phases_.front().period.samples_at(use.level) == 0;
        const double most_drop = is_new ? 1 - std::pow(setup_.levels[use.level], setup_.is_clock ? 3 : 1) : 0;
        return {.added_seconds = use.seconds * std::clamp(usual.slowdown, 0.0, worst) / 2,
                .added_seconds_variance = use.seconds * use.seconds * variance,
                .saved_joules = use.joules * (usual.power_drop - usual.slowdown) / 2,
                .saved_joules_variance = use.joules * use.joules * std::max(variance, most_drop * most_drop / 9)};
    }

    [[nodiscard]] TunedEstimate judged() const {
        TunedEstimate total = ended_;
        for (const Phase& phase : phases_) total += phase.period.account();
        return total;
    }

    [[nodiscard]] Balance balance(double next_seconds) const {
        const TunedEstimate known = judged();
        const LevelUse& pending = meter_.pending();
        const double elapsed = to_seconds(meter_.now());
        // The allowance is a share of the time at full speed, which is the elapsed time less the added time.
        const double earned = elapsed * setup_.allowed_slowdown / (1 + setup_.allowed_slowdown);
        const double margin = margin_in_deviations * std::sqrt(known.added_seconds_variance);
        double credit = 0;
        for (const Phase& phase : phases_) credit += doubtful_credit(phase.period.account());
        const double spent = known.added_seconds + credit + most_unjudged_seconds_ +
                             pending.seconds * worst_added_share(setup_, pending.level);
        return {earned - spent - margin, margin, elapsed, next_seconds};
    }

    [[nodiscard]] std::size_t choose() const {
        if (!meter_.is_flowing()) return 0;
        const LevelUse& pending = meter_.pending();
        // A change of level would waste the sample that has begun.
        if (pending.seconds > 0)
            return chooser_.can_afford(pending.level, balance(meter_.interval_seconds())) ? pending.level : 0;
        return chooser_.next(phases_.front().period, balance(meter_.seconds_for_a_sample()), phases_.front().hint);
    }

    TunerSetup setup_;
    LevelChooser chooser_;
    ProgressMeter meter_;
    std::list<Phase> phases_;           // The current one is first, and the one that was left longest ago is last.
    TunedEstimate ended_;               // The judged time of the periods that have ended.
    TunedEstimate guessed_;             // The time that could not be judged.
    double most_unjudged_seconds_ = 0;  // The most that this time can have added.
    Longest longest_ended_;
    std::size_t choice_ = 0;
};

Tuner::Tuner(TunerSetup setup) : search_{std::make_unique<Search>(std::move(setup))} {}
Tuner::Tuner(Tuner&&) noexcept = default;
Tuner& Tuner::operator=(Tuner&&) noexcept = default;
Tuner::~Tuner() = default;

std::size_t Tuner::step(const TunerReading& reading) { return search_->step(reading); }
TunedEstimate Tuner::estimate() const { return search_->estimate(); }

TunedEstimate Tuner::estimate_with(const TunerReading& unfinished) const {
    Search copy{*search_};
    copy.step(unfinished);
    return copy.estimate();
}

std::optional<double> Tuner::best_level() const { return search_->best_level(); }

}  // namespace sjoule
