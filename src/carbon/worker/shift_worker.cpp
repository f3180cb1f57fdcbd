#include "carbon/worker/shift_worker.hpp"

#include <algorithm>

#include "core/model/full_speed.hpp"
#include "core/model/gpu_types.hpp"

namespace sjoule {
namespace {

constexpr unsigned rounds_between_updates = 20;
// Each is one call to slurmctld. The rest wait for the next round.
constexpr std::size_t most_moves_in_a_round = 2000;
constexpr std::size_t most_moves_in_a_command = 100;
// Slurm has no move that fails if the job has changed meanwhile, so none is made on an older look at the queue.
constexpr Duration freshness = 5s;

ShiftSettings terms_of(const Settings& settings, Duration margin) {
    const PowerSettings& power = settings.power;
    const PowerRange gpu = power_range_from(power.gpu_idle_watts, power.gpu_peak_watts, typical_gpu_power("", {}));
    return {{settings.carbon.min_saving, settings.carbon.fill},
            margin,
            settings.accounting.busy_watts_per_cpu,
            (gpu.idle_watts + gpu.peak_watts) / 2};
}

void add_work(PastWork& work, const JobSummary& job, WallTime start, double seconds) {
    work.cpu_seconds += job.held_cpus().value_or(0) * seconds;
    work.gpu_seconds += static_cast<double>(job.gpu_count.value_or(0)) * seconds;
    work.node_seconds += static_cast<double>(job.node_count.value_or(0)) * seconds;
    work.first_start = std::min(work.first_start, start);
}

// Those that are to be eligible at once come first.
std::optional<WallTime> target_of(const Shift& shift) {
    return is_open(shift.plan.state) ? std::optional{shift.plan.start} : std::nullopt;
}

}  // namespace

ShiftWorker::ShiftWorker(const Settings& settings, GridWorker& grid, WriteQueue& writer, const Clock& clock)
    : settings_{settings},
      grid_{grid},
      writer_{writer},
      clock_{clock},
      margin_{std::clamp<Duration>(settings.slurm.refresh, 3s, 30s)},
      shifter_{terms_of(settings, margin_)} {}

Findings ShiftWorker::health() const {
    const std::scoped_lock lock{mutex_};
    if (fault_.current().empty()) return {};
    return {
        Finding::problem("carbon", fault_.current(), "hub.user must be an Operator in Slurm to move a job's start.")};
}

void ShiftWorker::serve(const Queue& queue, Slurm& slurm) {
    const MonoTime give_up = clock_.mono() + freshness;
    const unsigned round = round_++;
    // The writer logs its own failures.
    if (!load_plans(queue)) return;
    const bool any_waits = std::ranges::any_of(queue, [&](const SlurmJob* job) {
        const auto plan = plans_.find(plan_key_of(*job));
        return job->state == JobState::pending && delay_mark_of(*job) &&
               (plan == plans_.end() || is_open(plan->second.state));
    });
    if (any_waits || (!settings_.carbon.provider.empty() && round % rounds_between_updates == 0)) {
        if (const auto sizes = slurm.partition_sizes()) {
            shifter_.learn(*sizes, queue);
            sizes_fault_.recovered("the partitions' sizes are known again");
        } else if (!slurm.abandoned()) {
            sizes_fault_.fault(sizes.error().message + ". Flexible jobs are planned by the sizes last seen.");
        }
    }
    if (any_waits && (!history_round_ || round - *history_round_ >= rounds_between_updates) && learn_from_history())
        history_round_ = round;

    const IntensitySeries forecast = any_waits ? grid_.forecast() : IntensitySeries{};
    std::vector<Shift> shifts = shifter_.decide(queue, plans_, forecast, clock_.wall());
    const bool moves = std::ranges::any_of(shifts, [](const Shift& shift) { return shift.if_unmoved.has_value(); });
    const Result<> outcome = apply_shifts(std::move(shifts), slurm, give_up);
    const std::scoped_lock lock{mutex_};
    if (!outcome && !slurm.abandoned()) {
        fault_.fault(outcome.error().message + ". Flexible jobs start at the times that they have meanwhile.");
    } else if (outcome && moves) {
        fault_.recovered("flexible jobs are moved again");
    }
}

Result<> ShiftWorker::load_plans(const Queue& queue) {
    std::set<PlanKey> queued;
    for (const SlurmJob* job : queue) {
        if (delay_mark_of(*job)) queued.insert(plan_key_of(*job));
    }
    std::erase_if(plans_,
                  [&](const auto& each) { return !is_open(each.second.state) && !queued.contains(each.first); });
    std::erase_if(queued, [&](const PlanKey& key) { return plans_.contains(key); });
    if (has_loaded_ && queued.empty()) return {};
    auto read = writer_.submit_and_wait([&](StoreWriter& store) {
        if (!has_loaded_) plans_ = store.open_carbon_plans();
        for (const PlanKey& key : queued) {
            if (const auto plan = store.carbon_plan(key)) plans_[key] = *plan;
        }
    });
    has_loaded_ = has_loaded_ || read;
    return read;
}

Result<> ShiftWorker::learn_from_history() {
    Expectations expectations;
    PastWorks past;
    const auto learn = [&](const JobSummary& job) {
        if (!job.ran || !job.elapsed_seconds) return;
        expectations.learn({view_of(job.user), view_of(job.name), asked_limit_seconds(job), job.cpus.value_or(1),
                            job.gpu_count.value_or(0)},
                           *job.elapsed_seconds, job.partly_read ? std::nullopt : job.used.energy.joules);
        if (job.partition && job.start) add_work(past[*job.partition], job, *job.start, *job.elapsed_seconds);
    };
    return Store::open_to_read(settings_.hub.store)
        .and_then([&](Store store) {
            return store.read([&](const StoreReader& reader) {
                reader.scan_summaries({clock_.wall() - history_reach, {}, {}, {}, {}}, learn);
            });
        })
        .map([&] { shifter_.learn(std::move(expectations), std::move(past)); });
}

Result<> ShiftWorker::keep(const CarbonPlans& changed) {
    if (changed.empty()) return {};
    const auto write = [&](StoreWriter& store) {
        for (const auto& [key, plan] : changed) store.keep(key, plan);
    };
    return writer_.submit_and_wait(write).map([&] {
        for (const auto& [key, plan] : changed) plans_[key] = plan;
    });
}

// A move is stored before it is made, so that after a crash either time is known to be the hub's own.
Result<> ShiftWorker::apply_shifts(std::vector<Shift> shifts, Slurm& slurm, MonoTime give_up) {
    CarbonPlans changed;
    for (const Shift& shift : shifts) {
        if (!shift.if_unmoved) changed[shift.key] = shift.plan;
    }
    std::erase_if(shifts, [](const Shift& shift) { return !shift.if_unmoved; });
    const auto urgency = [](const Shift& shift) { return std::min(shift.plan.start, shift.if_unmoved->start); };
    std::stable_sort(shifts.begin(), shifts.end(), [&](auto& a, auto& b) { return urgency(a) < urgency(b); });
    shifts.resize(std::min(shifts.size(), most_moves_in_a_round));
    std::stable_sort(shifts.begin(), shifts.end(), [](auto& a, auto& b) { return target_of(a) < target_of(b); });
    for (const Shift& shift : shifts) changed[shift.key] = *shift.if_unmoved;
    if (auto kept = keep(changed); !kept) return kept;

    changed.clear();
    Result<> outcome;
    for (auto next = shifts.begin(); next != shifts.end() && clock_.mono() < give_up && !slurm.abandoned();) {
        const auto target = target_of(*next);
        std::vector<std::uint32_t> numbers;
        CarbonPlans moved;
        for (; next != shifts.end() && target_of(*next) == target && numbers.size() < most_moves_in_a_command; ++next) {
            // The command is ended before the job could have become eligible.
            if (next->if_unmoved->start <= clock_.wall() + margin_) continue;
            numbers.push_back(next->key.first);
            moved[next->key] = next->plan;
        }
        if (numbers.empty()) continue;
        if (auto set = slurm.set_start(numbers, target, margin_)) {
            changed.merge(moved);
        } else {
            outcome = set;
        }
    }
    return keep(changed).and_then([&] { return outcome; });
}

}  // namespace sjoule
