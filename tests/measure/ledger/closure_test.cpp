#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "measure/ledger/steady_node.hpp"

namespace sjoule::test {
namespace {

constexpr Duration length = 150s;

int pick(int from, int to) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(from, to + 1)); }

// Any of: a node meter, a stand-in for it, a module, packages or a model, DRAM and GPUs.
std::vector<MeterInfo> pick_meters(bool has_node_meter) {
    std::vector<MeterInfo> meters;
    const auto add = [&](Part part, std::optional<std::size_t> socket, std::optional<std::size_t> parent) {
        meters.push_back(meter(part, pick(0, 200), socket, parent));
        meters.back().idle_origin = static_cast<BaselineOrigin>(pick(0, 3));
        meters.back().wraps_at = joules(50'000);
        return meters.size() - 1;
    };
    const auto node = has_node_meter ? std::optional{add(Part::rest, {}, {})} : std::nullopt;
    if (node && pick(0, 1) == 1) meters[add(Part::rest, {}, {})].stands_in_for = node;
    const auto module = node && pick(0, 1) == 1 ? std::optional{add(Part::cpu, 0, node)} : node;
    if (module == node && pick(0, 2) == 0) {
        meters[add(Part::cpu, {}, node)].modelled = true;
    } else {
        add(Part::cpu, 0, module);
        add(Part::cpu, 1, node);
    }
    if (pick(0, 1) == 1) add(Part::dram, 1, node);
    for (int gpus = pick(0, 2); gpus > 0; --gpus) add(Part::gpu, {}, gpus == 1 ? module : node);
    return meters;
}

enum class Fault : std::uint8_t { none, fails, resets, absurd, stands_still, hangs };

// At times of its own. Returns what it truly counted between good readings.
Microjoules read_meter(Ledger& ledger, std::size_t index, std::pair<int, int> watts, Fault worst) {
    const bool gives_watts = worst > Fault::fails && pick(0, 2) == 0;
    Microjoules truth;
    Microjoules counter;
    bool last_was_good = false;
    for (Duration now{}, span{}; true; span = std::min<Duration>(pick(1, 9000) * 1ms, length - now), now += span) {
        const auto fault = static_cast<Fault>(pick(0, 7) == 0 ? pick(0, static_cast<int>(worst)) : 0);
        const double drawing = fault == Fault::stands_still ? 0 : pick(watts.first, watts.second);
        counter = fault == Fault::resets ? Microjoules{} : counter + energy_at(drawing, span);
        Reading reading =
            gives_watts ? watts_at(now, drawing) : counter_at(now, {counter.value % joules(50'000).value});
        if (fault == Fault::absurd)
            reading = gives_watts ? watts_at(now, 4e6) : counter_at(now, joules(pick(0, 90'000)));
        if (fault == Fault::fails) {
            ledger.meters().record_failure(index, at(now));
        } else if (fault != Fault::hangs) {
            ledger.meters().record(index, reading);
        }
        if (fault == Fault::none && last_was_good) truth += energy_at(drawing, span);
        last_was_good = fault == Fault::none;
        if (now == length) return truth;
    }
}

JobAccount& add_job(Ledger& ledger, Ledger::AccountId id) {
    JobAccount& job = ledger.open(id, at(pick(0, 140'000) * 1ms));
    job.lifetime.end = job.lifetime.start + pick(1, 90'000) * 1ms;
    job.holding = {{1.0 * pick(0, 4), 1.0 * pick(0, 4)}, {}, pick(0, 5) > 0};
    const std::size_t last = ledger.meters().meters().size() - 1;
    if (ledger.meters().meters()[last].part == Part::gpu) job.holding.gpus[last] = pick(0, 7) / 7.0;
    const MonoTime stopped = job.lifetime.start + pick(0, 60'000) * 1ms;
    if (pick(0, 2) == 0) job.suspensions = {{stopped, stopped + pick(1, 30'000) * 1ms}};
    for (const char* name : {"batch", "0", "1"}) {
        StepAccount& step = job.steps[name];
        step.lifetime = {job.lifetime.start + pick(0, 9000) * 1ms, job.lifetime.end};
        step.cores = pick(0, 4);
        if (pick(0, 2) == 0) step.gpu_meters = {last};
        for (Duration now{}; now <= length; now += 15s)
            step.cpu_microseconds.add(at(now), pick(0, 2) * pick(0, 9'000'000));
    }
    return job;
}

void check_shares(const EnergyShare& share) {
    for (const auto& part : share.by_part) RC_ASSERT(part.value_or(Microjoules{}).value >= 0);
    RC_ASSERT(share.held.value >= 0 && share.held <= share.total().value_or(Microjoules{}));
}

// Runs random jobs over the readings, checks every period and share, and returns the total.
NodeBalance settle_jobs(Ledger& ledger) {
    for (Duration now{}; now <= length; now += 15s)
        ledger.node_cpu_microseconds().add(at(now), pick(0, 1) * pick(0, 90'000'000));
    std::vector<JobAccount*> jobs(static_cast<std::size_t>(pick(0, 5)));
    for (std::size_t id = 0; id < jobs.size(); ++id) jobs[id] = &add_job(ledger, id);

    NodeBalance all;
    for (Duration now{}; now < length;) {
        now = std::min<Duration>(length, now + pick(1, 20'000) * 1ms);
        const NodeBalance period = ledger.settle(at(now));
        RC_ASSERT((period.jobs + period.idle + period.system).value == period.meter.value);
        RC_ASSERT(std::min({period.jobs, period.idle, period.system}).value >= 0);
        all += period;
    }
    Microjoules charged;
    for (const JobAccount* job : jobs) {
        Microjoules in_steps;
        for (const auto& [name, step] : job->steps) {
            check_shares(step.energy);
            in_steps += step.energy.total().value_or(Microjoules{});
        }
        check_shares(job->energy);
        RC_ASSERT(in_steps <= job->energy.total().value_or(Microjoules{}));
        charged += job->energy.total().value_or(Microjoules{});
    }
    RC_ASSERT(charged.value == all.jobs.value);
    return all;
}

void expect_to_hold(void (*property)()) {
    rc::detail::TestParams parameters;
    parameters.seed = 1;
    parameters.maxSuccess = 150;
    parameters.disableShrinking = true;
    rc::detail::TestListenerAdapter quiet;
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, quiet);
    std::ostringstream explanation;
    rc::detail::printResultMessage(result, explanation);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>())
        << explanation.str().substr(0, 200) << "..."
        << explanation.str().substr(explanation.str().size() - std::min<std::size_t>(400, explanation.str().size()));
}

TEST(Closure, HoldsForAnyJobsMetersAndFaults) {
    expect_to_hold([] {
        Ledger ledger{pick_meters(pick(0, 2) > 0), {{4, 4}, 1}, at(0s), 10s};
        for (std::size_t index = 0; index < ledger.meters().meters().size(); ++index) {
            read_meter(ledger, index, {0, index == 0 ? 2000 : 400}, Fault::hangs);
        }
        settle_jobs(ledger);
    });
}

TEST(Closure, WithoutANodeMeterTheBooksAreAllThatThePartsCounted) {
    expect_to_hold([] {
        Ledger ledger{pick_meters(false), {{4, 4}, 1}, at(0s)};
        Microjoules truth;
        for (std::size_t index = 0; index < ledger.meters().meters().size(); ++index) {
            truth += read_meter(ledger, index, {1, 400}, Fault::fails);
        }
        RC_ASSERT(settle_jobs(ledger).meter.value == truth.value);
    });
}

TEST(Closure, WithASoundNodeMeterTheBooksAreItsCountWhateverFailsInside) {
    expect_to_hold([] {
        Ledger ledger{pick_meters(true), {{4, 4}, 1}, at(0s)};
        const Microjoules truth = read_meter(ledger, 0, {950, 1000}, Fault::none);
        for (std::size_t index = 1; index < ledger.meters().meters().size(); ++index) {
            read_meter(ledger, index, {1, 150}, Fault::fails);
        }
        RC_ASSERT(settle_jobs(ledger).meter.value == truth.value);
    });
}

}  // namespace
}  // namespace sjoule::test
