#include "site/plan/job_savings.hpp"

#include <algorithm>

namespace sjoule {
namespace {

// At the low end, half of the waste that was found has a good reason, or is not cured.
constexpr double least_cured = 0.5;
// The worst and the best device in docs/saving-results.md, beside the mean of all.
constexpr double least_of_slowing = 1.73 / 4.61;
constexpr double most_of_slowing = 8.49 / 4.61;

struct JobPlace {
    std::optional<PoolOutlook> outlook;
    bool shares_nodes = true;
};

class SavingsAdder {
public:
    SavingsAdder(const SiteRecords& records, const SiteSettings& site) : records_{records}, site_{site} {}

    void add(const RecordedJob& job, const JobWaste& waste, const JobPlace& place) {
        const double share = covered_share(records_.covered, job.run);
        if (share <= 0 || waste.joules <= 0) return;
        const double joules = share * waste.joules;
        all_.joules += joules;
        all_.joules_while_full += joules * place.outlook.value_or(PoolOutlook{}).full_share;
        all_.modelled_joules += share * waste.modelled_joules;
        all_.has_measured_gpus = all_.has_measured_gpus || (waste.is_measured && job.held.gpus > 0);
        const auto count = [&](JobLever& lever, bool is_judged) {
            (is_judged ? lever.judged_joules : lever.unjudged_joules) += joules;
        };
        count(all_.failures, waste.shows_state);
        count(all_.slowing, true);
        if (waste.kind != WasteKind::failure)
            count(job.held.gpus > 0 ? all_.idle_gpus : all_.idle_cpus, waste.shows_use);

        price_ = price_during(site_, job.run);
        intensity_ = waste.intensity >= 0 ? Real{waste.intensity} : std::nullopt;
        if (waste.kind == WasteKind::failure) add_waste(all_.failures, waste, share, place);
        if (waste.kind == WasteKind::idle_gpus) add_waste(all_.idle_gpus, waste, share, place);
        if (waste.kind == WasteKind::idle_cpus) add_waste(all_.idle_cpus, waste, share, place);
        if (waste.slowing_saves > 0) add_slowing(waste, share);
    }

    JobSavings finish() && {
        // The jobs that cannot be judged may waste as much as the others.
        for (JobLever* lever : {&all_.failures, &all_.idle_gpus, &all_.idle_cpus}) {
            if (lever->judged_joules > 0)
                lever->saving.high_joules *= 1 + lever->unjudged_joules / lever->judged_joules;
        }
        return all_;
    }

private:
    void add_waste(JobLever& lever, const JobWaste& waste, double share, const JobPlace& place) const {
        LeverSaving& saving = lever.saving;
        lever.found_joules += share * waste.most_joules;
        saving.high_joules += share * waste.most_joules * waste.error;
        if (waste.freed_core_hours + waste.freed_gpu_hours <= 0 || (!waste.frees_nodes && !place.shares_nodes)) return;
        ++lever.jobs;
        saving.core_hours += share * waste.freed_core_hours;
        saving.gpu_hours += share * waste.freed_gpu_hours;
        const PoolOutlook outlook = place.outlook.value_or(PoolOutlook{});
        const double kept = share * (1 - outlook.full_share);
        const double joules = kept * (waste.removed_work_joules + outlook.off_share * waste.freed_joules);
        saving.likely.add(joules, price_, intensity_);
        saving.joules_with_nodes_up += kept * waste.removed_work_joules;
        // A cluster of unknown size may be full.
        if (place.outlook) saving.low_joules += joules * least_cured / waste.error;
    }

    void add_slowing(const JobWaste& waste, double share) {
        const double slowable = share * std::max(waste.joules - waste.most_joules, 0.0F);
        if (slowable <= 0) return;
        const double joules = opting_in * slowable * waste.slowing_saves;
        LeverSaving& saving = all_.slowing.saving;
        ++all_.slowing.jobs;
        all_.slowing.found_joules += slowable;
        saving.likely.add(joules, price_, intensity_);
        saving.joules_with_nodes_up += joules;
        saving.low_joules += joules * least_of_slowing / waste.error;
        saving.high_joules += joules * most_of_slowing * waste.error;
    }

    const SiteRecords& records_;
    const SiteSettings& site_;
    JobSavings all_;
    Real price_;  // These two are those of the job that is being added.
    Real intensity_;
};

}  // namespace

JobSavings add_up_job_savings(const SiteRecords& records, const std::vector<JobWaste>& wastes,
                              const Inventory* inventory, const std::vector<PoolOutlook>& pools,
                              const SiteSettings& site) {
    SavingsAdder adder{records, site};
    if (inventory == nullptr) {
        for (std::size_t i = 0; i < wastes.size(); ++i) adder.add(records.jobs[i], wastes[i], {});
        return std::move(adder).finish();
    }
    for (std::size_t i = 0; i < pools.size(); ++i) {
        const InventoryPool& pool = inventory->pools[i];
        for (const std::uint32_t job : pool.jobs)
            adder.add(records.jobs[job], wastes[job], {pools[i], pool.shares_nodes});
    }
    return std::move(adder).finish();
}

}  // namespace sjoule
