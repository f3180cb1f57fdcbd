#include <fmt/core.h>

#include <list>
#include <thread>

#include "core/system/clock.hpp"
#include "doctor/capture.hpp"
#include "doctor/checks.hpp"
#include "measure/ledger/odometer.hpp"
#include "measure/node/meter_thread.hpp"

namespace sjoule {
namespace {

constexpr Duration first_reading_timeout = 15s;
constexpr Duration second_reading_timeout = 5s;

void read_once(std::list<MeterThread>& threads, Duration timeout) {
    const MonoTime deadline = mono_now() + timeout;
    for (MeterThread& thread : threads) thread.request();
    for (MeterThread& thread : threads) thread.wait_until_idle(deadline);
}

Result<double> watts_of(const MeterInfo& meter, const std::vector<MeterThread::Outcome>& outcomes) {
    if (outcomes.size() < 2) return fail("it does not answer");
    const auto& first = outcomes.front().reading ? outcomes.front().reading : outcomes.back().reading;
    const auto& last = outcomes.back().reading;
    if (!last) return fail(last.error());
    Odometer odometer;
    odometer.advance(*first, meter);
    const auto [energy, fault] = odometer.advance(*last, meter);
    if (!energy) return fail("its " + std::string{fault});
    if (!last->counter || first->at == last->at) return last->watts.value_or(0);
    if (energy->value == 0) return fail("its counter stands still");
    return static_cast<double>(energy->value) / static_cast<double>((last->at - first->at).count());
}

Result<double> against_its_parts(std::size_t meter, const std::vector<Result<double>>& watts, const Discovery& found) {
    const std::size_t outer = found.meters[meter]->info().stands_in_for.value_or(meter);
    double inner = 0;
    for (std::size_t other = 0; other < watts.size(); ++other) {
        const MeterInfo& info = found.meters[other]->info();
        if (info.parent == outer && !info.modelled) inner += watts[other].value_or(0);
    }
    // A second's reading is rough.
    if (!watts[meter] || *watts[meter] >= 0.8 * inner) return watts[meter];
    return fail(
        fmt::format("it reads {:.0f} W and the parts inside it {:.0f} W, which is wrong unless the load has just risen",
                    *watts[meter], inner));
}

std::string role_of(const MeterInfo& meter, const Discovery& found) {
    if (meter.stands_in_for) return ", a stand-in for " + found.meters[*meter.stands_in_for]->info().name;
    if (meter.is_module) return " for a CPU and its GPU";
    if (meter.part == Part::rest) return " for the whole node";
    const auto devices =
        std::ranges::count_if(found.gpus, [&](const GpuDevice& gpu) { return gpu.meter == meter.name; });
    if (devices > 1) return fmt::format(", {} in {} parts", meter.kind, devices);
    return devices == 1 ? ", " + meter.kind : "";
}

Finding judge(const MeterInfo& meter, const Result<double>& watts, bool has_read, const Discovery& found) {
    if (meter.modelled) {
        const char* what = meter.part == Part::cpu ? "the CPU" : meter.name.c_str();
        return Finding::note(meter.source, fmt::format("{} has no meter of its own, so it is estimated{}", what,
                                                       meter.parent ? " whenever the node's meter fails" : ""));
    }
    if (watts)
        return Finding::ok(meter.source, fmt::format("{}: {:.0f} W{}", meter.name, *watts, role_of(meter, found)));
    const std::string detail = fmt::format("{}: {}", meter.name, watts.error().message);
    if (meter.unproven && !has_read) return Finding::note(meter.source, detail + ". It is not used");
    return Finding::problem(meter.source, detail,
                            "Until that is put right, its energy comes from the next source or is a gap. Check it "
                            "with the maker's own tool.");
}

}  // namespace

Findings check_meters(const Discovery& found, bool as_root, Capture* capture) {
    std::list<MeterThread> threads;
    for (const auto& meter : found.meters) threads.emplace_back(meter, nullptr);
    read_once(threads, first_reading_timeout);
    if (capture != nullptr) capture->add_round(found);
    std::this_thread::sleep_for(1s);
    read_once(threads, second_reading_timeout);
    if (capture != nullptr) capture->add_round(found);

    Findings findings;
    std::vector<Result<double>> watts;
    watts.reserve(threads.size());
    for (MeterThread& thread : threads)
        watts.push_back(watts_of(found.meters[watts.size()]->info(), thread.take_outcomes()));
    if (capture != nullptr) capture->note_watts(found, watts);
    for (std::size_t meter = 0; meter < watts.size(); ++meter) {
        findings.push_back(judge(found.meters[meter]->info(), against_its_parts(meter, watts, found),
                                 watts[meter].has_value(), found));
    }
    for (const Absence& absence : found.absent) {
        const std::string detail = "none: " + absence.reason;
        const std::string remedy = absence.remedy + (absence.remedy.ends_with('.') ? "" : ".");
        if (absence.remedy.empty()) {
            findings.push_back(Finding::note(absence.source, detail));
        } else if (as_root) {
            findings.push_back(Finding::problem(absence.source, detail, remedy));
        } else {
            // The agent is root, and may well have it.
            findings.push_back(Finding::note(absence.source, fmt::format("{}. {}", detail, remedy)));
        }
    }
    return findings;
}

}  // namespace sjoule
