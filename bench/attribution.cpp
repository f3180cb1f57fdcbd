// How far four ways of dividing a shared node are from what each job truly cost. docs/ledger.md has the method.
#include <fmt/core.h>

#include "core/system/guarded_main.hpp"
#include "simulated_node.hpp"

namespace sjoule::bench {
namespace {

std::vector<Load> loads() {
    const JobKind busy;
    const JobKind half_busy{.busy = 0.5};
    const JobKind asleep{.busy = 0.02};
    const JobKind training{.busy = 0.2, .gpu_share = 1, .gpu_work_watts = 300};
    const JobKind idle_gpu{.busy = 0.2, .gpu_share = 1};
    const JobKind vectorised{.package_watts_per_busy_core = 6.5};
    const JobKind spinning{.package_watts_per_busy_core = 1.5, .dram_watts_per_busy_core = 0};
    const JobKind streaming{.package_watts_per_busy_core = 3, .dram_watts_per_busy_core = 2.5};
    const JobKind busy_slice{.busy = 0.2, .gpu_share = 0.25, .gpu_work_watts = 85, .sm_activity = 0.9};
    const JobKind frugal_slice{.busy = 0.2, .gpu_share = 0.25, .gpu_work_watts = 30, .sm_activity = 0.9};
    const JobKind idle_slice{.busy = 0.2, .gpu_share = 0.25};
    const std::vector mixed{busy, half_busy, asleep};
    return {{.name = "Like jobs, all busy", .kinds = {busy}},
            {.name = "Busy, half-busy and sleeping jobs", .kinds = mixed},
            {.name = "The same on a half-empty node", .kinds = mixed, .most_cores = 32},
            {.name = "The same with only a node meter", .kinds = mixed, .has_rapl = false},
            {.name = "CPU jobs, and busy and idle GPU jobs", .kinds = {busy, training, idle_gpu}},
            {.name = "Busy and idle slices of one GPU", .kinds = {busy_slice, idle_slice}},
            {.name = "Unsuited: vector code beside spin-waiting", .kinds = {vectorised, spinning}},
            {.name = "Unsuited: memory-bound beside compute-bound", .kinds = {streaming, busy}},
            {.name = "Unsuited: busy and idle slices, their activity unknown",
             .kinds = {busy_slice, idle_slice},
             .has_gpu_activity = false},
            {.name = "Unsuited: equally busy slices of 85 W and 30 W", .kinds = {busy_slice, frugal_slice}},
            {.name = "Unsuited: one-minute jobs, node meter 20 s late",
             .kinds = {asleep, training},
             .mean_seconds = 60,
             .node_meter_lag_seconds = 20},
            {.name = "Unsuited: baselines never learned", .kinds = mixed, .baselines_learned = false}};
}

int compare() {
    fmt::print("| Load | Jobs | sjoule | Its worst job | Whole node | By cores | By CPU time |\n");
    fmt::print("|---|---|---|---|---|---|---|\n");
    for (const Load& load : loads()) {
        const auto bills = SimulatedNode{load, 1}.run(24h);
        const auto percent_off = [&](double Bill::* method) {
            double off = 0;
            double truth = 0;
            for (const Bill& bill : bills) {
                off += std::abs(bill.*method - bill.truth);
                truth += bill.truth;
            }
            return 100 * off / truth;
        };
        double worst = 0;
        for (const Bill& bill : bills) worst = std::max(worst, 100 * std::abs(bill.ledger / bill.truth - 1));
        fmt::print("| {} | {} | {:.1f}% | {:.0f}% | {:.0f}% | {:.1f}% | {:.1f}% |\n", load.name, bills.size(),
                   percent_off(&Bill::ledger), worst, percent_off(&Bill::whole_node), percent_off(&Bill::by_cores),
                   percent_off(&Bill::by_cpu_time));
    }
    return 0;
}

}  // namespace
}  // namespace sjoule::bench

int main() { return sjoule::guarded_main(sjoule::bench::compare); }
