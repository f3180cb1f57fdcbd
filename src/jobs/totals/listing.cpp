#include "jobs/totals/listing.hpp"

#include "jobs/totals/tariff.hpp"

namespace sjoule {
namespace {

void take_energy(JobRow& row, const Tally& tally) {
    row.joules = tally.joules.value();
    row.quality = tally.weakest_quality();
    row.maybe_shared = tally.joules_maybe_shared > 0;
    row.maybe_without_gpus = tally.joules_maybe_without_gpus > 0;
    row.partly_read = tally.joules.value() && tally.is_short();
    if (tally.intensity.jobs > 0) row.carbon_grams = tally.intensity.weighted_sum;
    row.lacks_some_carbon = row.carbon_grams && (row.partly_read || mean_intensity(tally).basis < full_coverage);
    if (tally.price.weight > 0 || (tally.price.jobs > 0 && row.joules == 0)) row.cost = tally.price.weighted_sum;
    row.lacks_some_cost = row.cost && tally.price.jobs < tally.joules.jobs;
    row.wasted_joules = tally.wasted_joules.value();
    row.partly_judged = row.wasted_joules && (row.partly_read || wasted_share(tally).basis < Ratio::full_basis);
}

JobRow row_of(const JobSummary& job) {
    JobRow row;
    row.id = id_text(job).value_or("");
    row.cluster = job.cluster;
    row.name = job.name;
    row.user = job.user;
    row.state = job.state;
    row.attempt = job.attempt;
    if (!job.ran) return row;
    row.start = job.start;
    row.elapsed_seconds = if_finite(job.elapsed_seconds);
    row.cpu_efficiency = if_finite(job.used.cpu.efficiency);
    row.memory_efficiency = if_finite(job.used.memory.efficiency);
    row.gpu_utilization = if_finite(job.gpu.utilization);
    row.gpu_peak_utilization = if_finite(job.gpu.peak_utilization);
    Tally tally;
    tally.add(job);
    take_energy(row, tally);
    return row;
}

JobRow row_of(std::string id, const ArraySummary& array) {
    JobRow row;
    row.id = std::move(id);
    row.cluster = array.cluster;
    row.name = array.name;
    row.user = array.user;
    row.state = array.states.size() == 1 ? array.states.front().state : JobState::parse("mixed");
    row.task_states = array.states;
    row.start = array.start;
    row.elapsed_seconds = array.elapsed_seconds;
    row.cpu_efficiency = array.tally.cpu_efficiency.value();
    row.memory_efficiency = array.tally.memory_efficiency.value();
    row.cpu_basis = cpu_use(array.tally).basis;
    row.memory_basis = memory_use(array.tally).basis;
    const Ratio gpu = gpu_use(array.tally);
    (gpu.at_most ? row.gpu_peak_utilization : row.gpu_utilization) = gpu.value;
    row.gpu_basis = gpu.basis;
    take_energy(row, array.tally);
    return row;
}

}  // namespace

SiteSettings JobList::site() const {
    return {.name = "",
            .price_per_kwh = price_per_kwh,
            .currency = currency,
            .pue = pue,
            .tariff = prices_vary ? std::make_shared<const Tariff>() : nullptr};
}

void JobList::set_site(const SiteSettings& settings) {
    price_per_kwh = settings.price_per_kwh;
    currency = settings.currency;
    pue = settings.pue;
    prices_vary = settings.tariff != nullptr;
}

JobListing::JobListing(JobOrder order, std::size_t most_rows, bool fold_arrays)
    : order_{order},
      fold_arrays_{fold_arrays},
      rows_{order == JobOrder::time ? TopN<Candidate>::Keep::last : TopN<Candidate>::Keep::first, most_rows} {}

ArrayTasks& JobListing::array_of(const JobSummary& job) {
    std::string owner = !job.user && job.uid ? std::to_string(*job.uid) : job.user.value_or("");
    return arrays_[{job.id->number, std::move(owner), job.cluster}];
}

void JobListing::add(const JobSummary& job) {
    total_.add(job);
    if (!first_cluster_) first_cluster_ = job.cluster;
    if (job.cluster && job.cluster != first_cluster_) several_clusters_ = true;
    ArrayTasks* array = nullptr;
    if (job.is_in_array()) {
        array = &array_of(job);
        array->add(job);
        if (fold_arrays_) return;
    }
    rows_.offer(sort_key(order_, job), [&] { return Candidate{row_of(job), array}; });
}

JobList JobListing::finish() && {
    if (fold_arrays_) {
        for (auto& entry : arrays_) {
            ArrayTasks& array = entry.second;
            const Tally& tally = array.sums().tally;
            const std::int64_t rank = rank_in(order_, array.time(), tally.joules.value(), tally.wasted_joules.value());
            rows_.offer({rank, array.sums().number, 0, array.first_handle()}, [&] { return Candidate{{}, &array}; });
        }
    }
    JobList list{order_, fold_arrays_, {}, rows_.left_out(), {}, several_clusters_};
    list.total = total_;
    std::map<const ArrayTasks*, std::int64_t> places;
    auto entries = rows_.take_in_order();
    list.rows.reserve(entries.size());
    for (auto& entry : entries) {
        auto& [row, array] = entry.value;
        if (array != nullptr) {
            const auto [place, is_new] = places.emplace(array, std::ssize(list.arrays));
            if (is_new) list.arrays.push_back(array->summarise());
            if (fold_arrays_) {
                row = row_of(array->id(), list.arrays.back());
                row.attempt = array->attempt();
            }
            row.array = place->second;
        }
        list.rows.push_back(std::move(row));
    }
    return list;
}

}  // namespace sjoule
