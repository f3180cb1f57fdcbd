#include "jobs/advice/job_advice.hpp"

#include <algorithm>

#include "core/model/ranges.hpp"
#include "core/model/text.hpp"
#include "jobs/advice/burdens.hpp"
#include "jobs/advice/job_rules.hpp"

namespace sjoule {
namespace rules {
namespace {

template <Burden burden>
JobRule burden_rule(unsigned about = 0) {
    const auto check = [](const JobView& view, const SiteRule& rule) { return judge_burden(burden, view, rule); };
    return {rule_for(burden).spec, check, about, Length::any};
}

// Each piece of advice must be safe to follow alone, and together with any of the others.
class Changes {
public:
    explicit Changes(JobView& view) : view_{view} {}

    // Writes the fault's change into its message, if that is safe.
    void write(Fault& fault, unsigned already_advised) {
        if (!fault.change) return;
        if (fault.basis == Basis::use && !view_.shows_what_it_needs()) {
            if (view_.job.is_in_array() && !std::exchange(told_of_array_, true))
                add_sentence(fault.message.remedy,
                             "Other tasks may need more, so use sjoule advise to size the array.");
            return;
        }
        if (!fits_time_limit(view_.held, *fault.change)) {
            add_sentence(fault.message.remedy, "With less hardware it may be slower, and need a longer time limit.");
            return;
        }
        // With no text to write, an edit matters only to one that slows the job, since later rules see that.
        if (view_.facts.ids_only && fault.change->slowdown == 1) {
            put_off_.emplace_back(std::move(*fault.change), already_advised);
            return;
        }
        for (const auto& [change, advised] : std::exchange(put_off_, {})) {
            Message unused;
            apply(change, advised, unused);
        }
        apply(*fault.change, already_advised, fault.message);
    }

private:
    void apply(const Change& change, unsigned already_advised, Message& message) {
        auto edit = edit_for(view_.held, change);
        if (!edit) return;
        if ((edit->about & (already_advised | edited_)) != 0) {
            message.instruction = after_other_advice;
            return;
        }
        message.instruction = std::move(edit->instruction);
        message.line = std::move(edit->line);
        view_.held.seconds *= change.slowdown;
        edited_ |= edit->about;
    }

    JobView& view_;
    std::vector<std::pair<Change, unsigned>> put_off_;
    unsigned edited_ = 0;
    bool told_of_array_ = false;
};

}  // namespace

RuleSpec many_steps_spec() {
    return {"many-steps",
            {{"attention", 100, any_amount},
             {"harmful", 2000, any_amount},
             {"short_minutes", 15, any_amount},
             {"least_per_job", 10, any_amount}}};
}

const std::vector<JobRule>& job_rules() {
    static const std::vector<JobRule> table{
        {{"out-of-memory", {}}, out_of_memory, about::memory, Length::any},
        {{"timeout", {}}, timeout, about::time},
        {{"gpu-idle", {{"below", 0.01}, {"watts_ratio", 1.1, 2}}}, all_gpus_idle, about::gpus},
        {{"idle-nodes", {{"below", 0.01}}}, idle_nodes, about::nodes | about::cpus},
        {{"some-gpus-idle", {}}, some_gpus_idle, about::gpus},
        {{"gpu-waits", {{"below", 0.05}, {"least_share", 0.2}}}, gpu_waits_in_phase, about::gpus},
        {{"gpu-too-large", {{"below", 0.2}, {"below_gib", 10, any_amount}}}, gpu_too_large, about::gpus},
        {{"gpu-low", {{"below", 0.25}}}, low_gpu_use, about::gpus},
        {{"serial-code", {{"least_cpus", 3, any_amount}}}, serial_code, about::cpus},
        {{"cpu-low", {{"below", 0.6}}}, low_cpu_use, about::cpus},
        {{"gpus-spread", {{"below", 0.8}}}, gpus_spread, about::nodes | about::gpus | about::cpus},
        {{"cpus-spread", {{"below", 0.8}}}, cpus_spread, about::nodes | about::cpus},
        {{"cpu-half", {{"least_cpus", 4, any_amount}}}, half_of_cpus, about::cpus},
        {{"cpus-per-gpu", {{"above", 18, any_amount}}}, many_cpus_per_gpu, about::cpus},
        {{"gpu-partition", {}}, no_gpu_on_gpu_partition, about::partition},
        {{"mem-zero", {{"below", 0.5}}}, all_memory_asked, about::memory},
        {{"memory-partition", {{"above_gib", 900, any_amount}, {"ratio", 2, 100}}},
         small_job_on_memory_partition,
         about::partition | about::memory},
        {{"memory-per-gpu", {{"above_gib", 128, any_amount}}}, much_memory_per_gpu, about::memory},
        {{"memory-unused", {{"below", 0.35}, {"least_gib", 2, any_amount}}}, unused_memory, about::memory},
        {{"time-unused", {{"below", 0.2}, {"least_minutes", 30, any_amount}}}, unused_time, about::time},
        {many_steps_spec(), many_steps, about::steps, Length::any},
        burden_rule<Burden::python_opens>(),
        burden_rule<Burden::files>(about::files),
        burden_rule<Burden::repeated_opens>(),
        burden_rule<Burden::small_transfers>(),
        burden_rule<Burden::locks>(),
        burden_rule<Burden::slurm_queries>(),
        {{"crowded-folder", {{"above_mib", 4, any_amount}}}, crowded_folder, 0, Length::any},
    };
    return table;
}

}  // namespace rules

std::vector<Advice> advise_on_job(const Job& job, const AdviceFacts& facts, const Partitions& partitions,
                                  const AdviceSettings& settings) {
    using namespace rules;
    if (!job.id) return {};
    JobView view{job, facts, partitions, settings};
    Changes changes{view};
    const bool long_enough = view.seconds > 0 && view.seconds >= to_seconds(settings.min_elapsed);

    std::vector<std::pair<double, Advice>> found;
    unsigned advised = 0;
    for (const JobRule& rule : job_rules()) {
        const SiteRule site{rule.spec, settings};
        if (!site.settings().enabled || (advised & rule.about) != 0) continue;
        if (!long_enough && rule.length != Length::any) continue;
        MaybeFault fault = rule.check(view, site);
        if (!fault) continue;
        changes.write(*fault, advised);
        advised |= rule.about | fault->also_about;
        std::string text;
        if (!facts.ids_only) text = compose(fault->message, site.settings(), view_of(job.user), view_of(job.account));
        found.emplace_back(fault->loss, Advice{std::string{rule.spec.id}, std::move(text)});
    }
    if (found.size() > 1)
        std::stable_sort(found.begin(), found.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
    return to_vector(found, [](auto& ranked) { return std::move(ranked.second); });
}

}  // namespace sjoule
