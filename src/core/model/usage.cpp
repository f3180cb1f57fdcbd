#include "core/model/usage.hpp"

namespace sjoule {
namespace {

void add_counters(Consumption& total, const Consumption& other) {
    add_known(total.cpu_time, other.cpu_time);
    add_known(total.oom_kills, other.oom_kills);
    add_known(total.read_bytes, other.read_bytes);
    add_known(total.write_bytes, other.write_bytes);
}

}  // namespace

void Consumption::add_alongside(const Consumption& other) {
    add_counters(*this, other);
    add_known(peak_memory_bytes, other.peak_memory_bytes);
    add_known(peak_cache_bytes, other.peak_cache_bytes);
    add_known(memory_bound_bytes, other.memory_bound_bytes);
}

void Consumption::add_in_turn(const Consumption& other) {
    add_counters(*this, other);
    raise_to(peak_memory_bytes, other.peak_memory_bytes);
    raise_to(peak_cache_bytes, other.peak_cache_bytes);
    raise_to(memory_bound_bytes, other.memory_bound_bytes);
}

PhaseMark totals_of(const NodeUsage& part) {
    PhaseMark totals{{}, {}, part.until, part.energy, part.suspended};
    for (const GpuUsage& gpu : part.gpus) {
        totals.gpu_busy += gpu.busy;
        totals.gpu_watched += gpu.watched;
    }
    return totals;
}

bool is_numbered_step(std::string_view id) { return !id.empty() && id.front() >= '0' && id.front() <= '9'; }

}  // namespace sjoule
