#include "store/upkeep/energy_write_worker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/ranges.hpp"
#include "core/system/identity.hpp"

namespace sjoule {
namespace {

using WriteState = EnergyWrite::State;

constexpr const char* energy_check_name = "write_energy";
constexpr int most_tries_of_a_write = 3;
constexpr std::chrono::hours between_checks_of_support{1};

std::optional<Finding> obstacle_in(const EnergySupport& support, const std::string& user) {
    if (!support.can_set_tres) {
        return Finding::problem(
            energy_check_name,
            fmt::format("Slurm {} cannot change a finished job's energy, so the hub writes none", support.release),
            "Upgrade Slurm to 25.11 or later, or set accounting.write_energy = false.");
    }
    // Its figures are of whole nodes, and ours of a job's share. Nobody could tell them apart in one column.
    if (!support.energy_plugin.empty()) {
        return Finding::problem(
            energy_check_name,
            fmt::format("Slurm records energy itself, with {}, so the hub writes none", support.energy_plugin),
            "Remove AcctGatherEnergyType from slurm.conf, or set accounting.write_energy = false.");
    }
    if (support.is_operator) return std::nullopt;
    return Finding::problem(
        energy_check_name,
        fmt::format("{} is not an operator in Slurm's accounting, so the hub writes no energy", user),
        fmt::format("Run: sacctmgr add user {} account=root adminlevel=operator. Then restart the hub.", user));
}

Finding describe_writes(std::map<WriteState, std::int64_t> counts) {
    std::string text = fmt::format("jobs of the last {} days: {} written, {} waiting", energy_is_written_within.count(),
                                   counts[WriteState::written], counts[WriteState::waiting] + counts[WriteState::sent]);
    for (const auto& [state, words] : {std::pair{WriteState::incomplete, "not wholly measured"},
                                       {WriteState::unselectable, "requeued or resized"},
                                       {WriteState::had_figure, "with a figure already"},
                                       {WriteState::failed, "that Slurm did not take"}}) {
        if (counts[state] > 0) text += fmt::format(", {} {}", counts[state], words);
    }
    return counts[WriteState::failed] > 0 ? Finding::note(energy_check_name, text)
                                          : Finding::ok(energy_check_name, text);
}

// The state that Slurm's records put a write in. `sent` means that it is to be sent now.
WriteState judge_write(const EnergyWrite& write, const FinalEnergy& energy, const AccountedHistory& records) {
    const auto is_the_attempt = [&](const AccountedJob& record) {
        return record.raw_id == write.raw_id && moment(record.submit) == write.submit;
    };
    const auto own = std::ranges::find_if(records.jobs, is_the_attempt);
    const bool has_ended = own != records.jobs.end() && own->end && is_final(state_of(*own));
    if (has_ended && (own->joules || own->energy_rejected))
        return write.joules && own->joules.unpacked() == write.joules ? WriteState::written : WriteState::had_figure;
    const AccountedJob* selected = record_selected_by(id_of(energy.job), records);
    if (energy.has_later_attempt || (has_ended && selected != &*own)) return WriteState::unselectable;
    if (write.tries >= most_tries_of_a_write) return WriteState::failed;
    // slurmdbd may have yet to hear of its end.
    return has_ended ? WriteState::sent : WriteState::waiting;
}

}  // namespace

EnergyWriteWorker::EnergyWriteWorker(const Settings& settings, WriteQueue& writer, Slurm& slurm, const Clock& clock,
                                     TimeZone zone)
    : settings_{settings}, writer_{writer}, slurm_{slurm}, clock_{clock}, zone_{std::move(zone)} {}

Findings EnergyWriteWorker::health() const {
    const std::scoped_lock lock{mutex_};
    return health_;
}

void EnergyWriteWorker::publish(Finding finding) {
    if (finding.verdict == Verdict::problem) {
        fault_.fault(finding.detail + ". " + finding.remedy);
    } else {
        fault_.recovered("the hub writes energy into Slurm's accounting again");
    }
    const std::scoped_lock lock{mutex_};
    health_ = {std::move(finding)};
}

Duration EnergyWriteWorker::serve(unsigned round) {
    const bool is_on = settings_.accounting.write_energy;
    const Duration usual_pause = std::min<Duration>(10 * settings_.slurm.refresh, 5min);
    if (!is_on) {
        // The writer logs its own failures.
        if (round == 0)
            std::ignore = writer_.submit_and_wait([](StoreWriter& store) {
                if (store.time_fact(energy_writes_since_fact)) store.set_fact(energy_writes_since_fact, "");
                store.forget_energy_writes(WallTime::max());
            });
        return between_checks_of_support;
    }
    Result<Round> due;
    Result<> done = check_support();
    if (done && obstacle_) {
        publish(*obstacle_);
        return between_checks_of_support;
    }
    if (done) {
        const RollupSchedule schedule{clock_.wall(), zone_, settings_.slurm.refresh};
        due = take_due(schedule);
        done = due ? write(due->candidates, schedule) : fail(due.error());
    }
    if (!done) {
        if (!slurm_.abandoned()) {
            publish(Finding::problem(energy_check_name, "the hub cannot write energy: " + done.error().message,
                                     "Check that slurmdbd runs, and that hub.user is an operator. The hub tries again "
                                     "within an hour."));
        }
        // The rights may have been taken away.
        support_checked_.reset();
        pause_after_failure_ = std::clamp<Duration>(2 * pause_after_failure_, usual_pause, between_checks_of_support);
        return pause_after_failure_;
    }
    pause_after_failure_ = {};
    std::map<WriteState, std::int64_t> counts;
    if (writer_.submit_and_wait([&](StoreWriter& store) { counts = store.count_energy_writes(); }))
        publish(describe_writes(counts));
    return due->leaves_more ? std::min<Duration>(settings_.slurm.refresh, usual_pause) : usual_pause;
}

Result<> EnergyWriteWorker::check_support() {
    if (support_checked_ && clock_.mono() - *support_checked_ < between_checks_of_support) return {};
    const WallTime now = clock_.wall();
    auto tidied = writer_.submit_and_wait([&](StoreWriter& store) {
        if (!store.time_fact(energy_writes_since_fact)) store.set_fact(energy_writes_since_fact, now);
        store.forget_energy_writes(now - energy_is_written_within);
    });
    if (!tidied) return tidied;
    const auto support = slurm_.energy_support();
    if (!support) return fail(support.error());
    support_checked_ = clock_.mono();
    obstacle_ = obstacle_in(*support, login_of_user(settings_.hub.user));
    return {};
}

// Those that were sent come first, to be confirmed.
Result<EnergyWriteWorker::Round> EnergyWriteWorker::take_due(const RollupSchedule& schedule) {
    Round round;
    const auto taken = writer_.submit_and_wait([&](StoreWriter& store) {
        round = {};
        std::vector<EnergyWrite> due;
        for (const WriteState state : {WriteState::sent, WriteState::waiting}) {
            const std::size_t most = due.size() + most_jobs_in_a_round;
            store.scan_energy_writes(state, schedule.ended_by(), [&](const EnergyWrite& write) {
                if (schedule.is_due(write)) due.push_back(write);
                return due.size() < most;
            });
            round.leaves_more = due.size() == most;
        }
        for (EnergyWrite& write : due) {
            if (auto energy = final_energy_of(store, write)) {
                round.candidates.push_back({write, std::move(*energy)});
            } else {
                write.state = WriteState::incomplete;
                store.keep(write);
            }
        }
    });
    if (!taken) return fail(taken.error());
    return round;
}

Result<> EnergyWriteWorker::write(std::vector<Candidate>& candidates, const RollupSchedule& schedule) {
    if (candidates.empty()) return {};
    const auto records =
        slurm_.records_of(to_vector(candidates, [](const Candidate& each) { return id_of(each.energy.job); }));
    if (!records) return fail(records.error());
    // A job can be requeued after its end, so an old answer must not decide a write.
    if (clock_.wall() - schedule.time() > 1min) return fail("sacct took more than a minute to answer");

    std::vector<EnergyEntry> entries;
    for (auto& [write, energy] : candidates) {
        write.state = judge_write(write, energy, *records);
        if (write.state == WriteState::sent && entries.size() == most_jobs_in_a_round) {
            write.state = WriteState::waiting;
        } else if (write.state == WriteState::sent) {
            ++write.tries;
            write.joules = energy.joules;
            entries.push_back({id_of(energy.job), energy.joules, schedule.reroll_since(write)});
        } else if (write.state == WriteState::waiting && schedule.time() - write.end > 24h) {
            write.state = WriteState::failed;
        }
    }
    // In this order, a death between the two only makes the next round look for a figure that is not there.
    auto kept = writer_.submit_and_wait([&](StoreWriter& store) {
        for (const Candidate& each : candidates) store.keep(each.write);
    });
    return kept && !entries.empty() ? slurm_.set_energy(entries) : kept;
}

}  // namespace sjoule
