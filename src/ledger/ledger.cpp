#include "ledger/ledger.hpp"

#include <algorithm>

#include "model/usage.hpp"

namespace sjoule {
namespace {

// A job that holds its node during one interval, with the steps that run in it.
struct Tenant {
    JobAccount* account = nullptr;
    std::vector<StepAccount*> steps;
    std::vector<double> step_cpu_time;
    std::vector<double> step_cores;
    Duration cpu_time{};
};

// The batch step holds the allocation only while no numbered step does, and extern only while nothing else does.
int precedence(const std::string& step_id) {
    if (is_numbered_step(step_id)) return 2;
    return step_id == "extern" ? 0 : 1;
}

Tenant gather_tenant(JobAccount& account, MonoTime from, MonoTime to) {
    Tenant tenant;
    tenant.account = &account;
    int highest = 0;
    for (const auto& [id, step] : account.steps) {
        if (step.tenure.spans(from, to)) highest = std::max(highest, precedence(id));
    }
    for (auto& [id, step] : account.steps) {
        if (!step.tenure.spans(from, to)) continue;
        const Duration cpu_time{step.cpu_microseconds.between(from, to).value};
        step.cpu_microseconds.forget_before(to);
        tenant.cpu_time += cpu_time;
        tenant.steps.push_back(&step);
        tenant.step_cpu_time.push_back(to_seconds(cpu_time));
        tenant.step_cores.push_back(precedence(id) == highest ? std::max(step.cores, 1) : 0);
    }
    return tenant;
}

void charge_tenant(const Tenant& tenant, Part part, const Charge& charge) {
    tenant.account->energy.charge(part, charge.quality, charge.held, charge.used);
    const bool by_cpu_time = part != Part::gpu && tenant.cpu_time > Duration{};
    const auto held = apportion(charge.held, tenant.step_cores);
    const auto used = apportion(charge.used, by_cpu_time ? tenant.step_cpu_time : tenant.step_cores);
    for (std::size_t i = 0; i < tenant.steps.size(); ++i) {
        const bool whole = held[i] == charge.held && used[i] == charge.used;
        const Quality quality = whole ? charge.quality : std::max(charge.quality, Quality::apportioned);
        tenant.steps[i]->energy.charge(part, quality, held[i], used[i]);
    }
}

// A part without readings of its own is still in the figures if a meter around it has them.
Duration covered_time(const std::vector<MeterInfo>& meters, const Interval& interval, std::size_t meter) {
    Duration covered = interval.parts[meter].known;
    for (auto outer = meters[meter].parent; outer; outer = meters[*outer].parent) {
        covered = std::max(covered, interval.parts[*outer].known);
    }
    return covered;
}

Microjoules post_charges(const Tenant& tenant, const std::vector<Charge>& charges, const std::vector<MeterInfo>& meters,
                         const Interval& interval, std::optional<Microjoules> metered) {
    Microjoules total;
    std::optional<Duration> covered;
    for (std::size_t meter = 0; meter < meters.size(); ++meter) {
        const Charge& charge = charges[meter];
        if (!charge.involved) continue;
        lower_to(covered, std::optional{covered_time(meters, interval, meter)});
        MeterAccount& line = tenant.account->by_meter[meter];
        line.involved += interval.length;
        if (interval.parts[meter].known == Duration{}) continue;
        line.known += interval.parts[meter].known;
        line.energy += charge.held + charge.used;
        total += charge.held + charge.used;
        charge_tenant(tenant, meters[meter].part, charge);
    }
    EnergyShare context;
    context.meter = metered;
    if (covered && !tenant.account->holding.cores_unknown()) context.covered = *covered;
    tenant.account->energy += context;
    for (StepAccount* step : tenant.steps) step->energy += context;
    return total;
}

}  // namespace

Ledger::Ledger(std::vector<MeterInfo> meters, Topology topology, MonoTime start)
    : meters_{std::move(meters)}, topology_{std::move(topology)}, settled_{start} {}

JobAccount& Ledger::open(AccountId id, MonoTime start) {
    JobAccount& account = accounts_[id];
    account.tenure.start = start;
    account.by_meter.resize(meters_.meters().size());
    return account;
}

MonoTime Ledger::next_edge(MonoTime until) const {
    const auto consider = [&](const Tenure& tenure) {
        if (tenure.start > settled_) until = std::min(until, tenure.start);
        if (tenure.end && *tenure.end > settled_) until = std::min(until, *tenure.end);
    };
    for (const auto& [id, account] : accounts_) {
        consider(account.tenure);
        for (const auto& [step_id, step] : account.steps) consider(step.tenure);
    }
    return until;
}

NodeBalance Ledger::settle(MonoTime until) {
    NodeBalance balance;
    while (settled_ < until) {
        const MonoTime edge = next_edge(until);
        balance += settle_interval(settled_, edge);
        settled_ = edge;
    }
    return balance;
}

NodeBalance Ledger::settle_interval(MonoTime from, MonoTime to) {
    const auto& meters = meters_.meters();
    Interval interval{to - from, Duration{node_cpu_.between(from, to).value}, meters_.take_parts(from, to), {}};
    node_cpu_.forget_before(to);
    std::vector<Tenant> tenants;
    for (auto& [id, account] : accounts_) {
        if (!account.tenure.spans(from, to)) continue;
        tenants.push_back(gather_tenant(account, from, to));
        interval.claims.push_back({&account.holding, tenants.back().cpu_time});
    }

    NodeBalance balance;
    balance.covered = interval.length;
    std::optional<Microjoules> metered;
    for (std::size_t meter = 0; meter < meters.size(); ++meter) {
        const PartEnergy& part = interval.parts[meter];
        balance.meter += part.energy;
        balance.covered = std::min(balance.covered, covered_time(meters, interval, meter));
        if (meters[meter].modelled) {
            balance.estimated += part.energy;
        } else if (part.known > Duration{}) {
            add_known(metered, std::optional{part.energy});
        }
    }

    const Split split = split_interval(meters, topology_, interval);
    balance.idle = split.idle;
    balance.system = split.system;
    for (std::size_t i = 0; i < tenants.size(); ++i) {
        balance.jobs += post_charges(tenants[i], split.charges[i], meters, interval, metered);
    }
    return balance;
}

}  // namespace sjoule
