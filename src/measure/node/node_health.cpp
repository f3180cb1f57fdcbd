#include "measure/node/node_health.hpp"

#include <fmt/core.h>

#include "core/model/ranges.hpp"
#include "core/system/file.hpp"

namespace sjoule {

NodeHealth::NodeHealth(Sampler& sampler, const SlurmNode& node, const Settings& settings)
    : sampler_{sampler},
      node_{node},
      name_{settings.agent.node},
      timing_{HealthTiming::of(settings.health.window, settings.sampling.interval, settings.sampling.batch)},
      unmetered_{environment("SJOULE_SYSROOT").value_or(""), name_},
      peers_{environment("SJOULE_SYSROOT").value_or("")},
      attended_until_{sampler.ledger().settled_until()} {}

// It is all told each time, since new hardware brings a new ledger.
void NodeHealth::tell_ledger(MonoTime now) {
    Ledger& ledger = sampler_.ledger();
    ledger.idle_watch().set_window(timing_.window);
    ledger.idle_watch().set_unmetered_use(unmetered_.look(sampler_, node_, timing_.period, now));
    for (const auto& [kind, like] : like_) ledger.compare_with(like);
}

void NodeHealth::attend(MonoTime now) {
    const Duration length = sampler_.ledger().settled_until() - attended_until_;
    if (length < 500ms) return;
    attended_until_ += length;
    tell_ledger(now);
    // A stall of the agent is no evidence.
    judge_meters(std::min(length, longest_trusted_span));
    peers_.sample(sampler_, node_.running_jobs(), timing_);
}

void NodeHealth::judge_meters(Duration length) {
    const auto& meters = sampler_.hardware().found.meters;
    std::map<std::string, MeterFault> suspected;
    for (std::size_t meter = 0; meter < meters.size(); ++meter) {
        if (!sampler_.ledger().meters().proven(meter)) continue;
        const std::string& name = meters[meter]->info().name;
        MeterFault fault = std::move(meter_faults_[name]);
        if (meters[meter]->needs_nvml() && sampler_.meters().gpu_use() != GpuUse::reading) {
            fault.persistence.pass(length, timing_.window);
        } else {
            const std::string text = sampler_.meters().fault(meter);
            fault.persistence.note(!text.empty(), length, timing_.window);
            if (!text.empty()) fault.text = fmt::format("A meter has failed: {}.", text);
        }
        if (fault.persistence.is_suspected()) suspected[name] = std::move(fault);
    }
    meter_faults_ = std::move(suspected);
}

NodeFindings NodeHealth::own_findings() const {
    const WallTime now = sampler_.settled_date();
    NodeFindings findings = sampler_.ledger().idle_watch().findings(sampler_.ledger().meters(), now);
    std::vector<std::string> sentences;
    WallTime since = now;
    for (const auto& [name, fault] : meter_faults_) {
        if (!fault.persistence.is_present()) continue;
        sentences.push_back(fault.text);
        since = std::min(since, fault.persistence.since(now));
    }
    if (!sentences.empty())
        findings.push_back({"", NodeFault::failed_meter, first_sentences(sentences), since, {}, {}});
    return findings;
}

std::optional<HealthReport> NodeHealth::take_report() {
    NodeFindings findings = own_findings();
    const std::pair state{timing_.period_of(sampler_.settled_date()), to_vector(findings, &NodeFinding::id)};
    std::vector<PeerSample> samples = peers_.take_samples();
    if (std::exchange(reported_, state) == state && samples.empty()) return std::nullopt;
    const Ledger& ledger = sampler_.ledger();
    return HealthReport{std::move(findings), ledger.idle_watch().idle_readings(ledger.meters()), std::move(samples)};
}

void NodeHealth::take_verdict(const HealthVerdict& verdict) {
    if (verdict.timing.window >= 1s && verdict.timing.period >= 1s) timing_ = verdict.timing;
    hubs_findings_ = verdict.findings;
    for (const LikeIdle& like : verdict.like) {
        like_[like.kind] = like;
        sampler_.ledger().compare_with(like);
    }
}

Findings NodeHealth::for_doctor(bool is_root) const {
    NodeFindings findings = own_findings();
    findings.insert(findings.end(), hubs_findings_.begin(), hubs_findings_.end());
    return to_vector(findings, [&](NodeFinding finding) {
        finding.node = name_;
        if (is_root) return doctors_finding(finding);
        const std::string text = fmt::format("This node has {}. Root can see the figures.", summary_of(finding.id));
        return doctors_finding({name_, finding.id, text, finding.since, {}, {}});
    });
}

}  // namespace sjoule
