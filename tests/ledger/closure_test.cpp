#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "ledger/steady_node.hpp"

namespace sjoule::test {
namespace {

int pick(int from, int to) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(from, to + 1)); }

// Each meter is read at times of its own and sometimes fails. Returns what they truly counted between good readings.
Microjoules read_meters(Ledger& ledger, Duration length) {
    Microjoules truth;
    for (std::size_t index = 0; index < ledger.meters().meters().size(); ++index) {
        Microjoules counter;
        bool last_was_good = false;
        for (Duration now{}, span{}; true; span = std::min<Duration>(pick(1, 9000) * 1ms, length - now), now += span) {
            const Microjoules drawn = energy_at(pick(0, 400), span);
            counter += drawn;
            const bool good = pick(0, 9) > 0;
            if (good) {
                ledger.meters().record(index, {at(now), Microjoules{counter.value % joules(5000).value}, {}, {}});
            } else {
                ledger.meters().record_failure(index, at(now));
            }
            if (good && last_was_good) truth += drawn;
            last_was_good = good;
            if (now == length) break;
        }
    }
    return truth;
}

JobAccount& add_job(Ledger& ledger, Ledger::AccountId id, Duration length) {
    JobAccount& job = ledger.open(id, at(pick(0, 50'000) * 1ms));
    job.tenure.end = job.tenure.start + pick(1, 50'000) * 1ms;
    job.holding = {{1.0 * pick(0, 4), 1.0 * pick(0, 4)}, {{3, pick(0, 2) / 2.0}}, pick(0, 5) > 0};
    for (const char* name : {"batch", "0"}) {
        StepAccount& step = job.steps[name];
        step.tenure = {job.tenure.start + pick(0, 9000) * 1ms, job.tenure.end};
        step.cores = pick(0, 4);
        for (Duration now{}; now <= length; now += 10s)
            step.cpu_microseconds.add(at(now), pick(0, 2) * pick(0, 9'000'000));
    }
    return job;
}

void books_close() {
    constexpr Duration length = 60s;
    std::vector meters{meter(Part::cpu, pick(0, 200), 0), meter(Part::cpu, pick(0, 200), 1),
                       meter(Part::dram, pick(0, 50), 1), meter(Part::gpu, pick(0, 90))};
    for (MeterInfo& each : meters) each.wraps_at = joules(5000);
    Ledger ledger{meters, {{4, 4}, 1}, at(0s)};
    const Microjoules truth = read_meters(ledger, length);
    for (Duration now{}; now <= length; now += 5s)
        ledger.node_cpu_microseconds().add(at(now), pick(0, 1) * pick(0, 30'000'000));
    std::vector<JobAccount*> jobs(static_cast<std::size_t>(pick(0, 5)));
    for (std::size_t id = 0; id < jobs.size(); ++id) jobs[id] = &add_job(ledger, id, length);

    NodeBalance all;
    for (Duration now{}; now < length;) {
        now = std::min<Duration>(length, now + pick(1, 20'000) * 1ms);
        const NodeBalance period = ledger.settle(at(now));
        RC_ASSERT((period.jobs + period.idle + period.system).value == period.meter.value);
        RC_ASSERT(std::min({period.jobs, period.idle, period.system}).value >= 0);
        all += period;
    }
    RC_ASSERT(all.meter.value == truth.value);
    Microjoules charged;
    for (const JobAccount* job : jobs) {
        const Microjoules total = job->energy.total().value_or(Microjoules{});
        Microjoules in_steps;
        for (const auto& [name, step] : job->steps) in_steps += step.energy.total().value_or(Microjoules{});
        RC_ASSERT(job->energy.held.value >= 0 && job->energy.held <= total && in_steps <= total);
        charged += total;
    }
    RC_ASSERT(charged.value == all.jobs.value);
}

TEST(Ledger, ClosesForAnyJobsMetersAndFaults) {
    rc::detail::TestParams parameters;
    parameters.seed = 1;
    parameters.maxSuccess = 200;
    rc::detail::TestListenerAdapter quiet;
    const auto result = rc::detail::checkTestable(books_close, rc::detail::TestMetadata{}, parameters, quiet);
    std::ostringstream explanation;
    rc::detail::printResultMessage(result, explanation);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << explanation.str();
}

}  // namespace
}  // namespace sjoule::test
