#include "store/database/summary_codec.hpp"

#include "sjoule.pb.h"

namespace sjoule {
namespace {

void visit_fields(auto& job, auto&& field) {
    const auto each = [&](auto&... values) { (field(values), ...); };
    each(job.id.number, job.id.kind, job.id.index, job.uid, job.user, job.name, job.account, job.partition, job.state,
         job.task_list, job.tasks, job.ran);
    each(job.submit, job.start, job.end, job.elapsed_seconds, job.limit_seconds);
    each(job.nodes, job.cpus, job.gpus, job.numbered_steps, job.cpu_efficiency, job.allocated_bytes, job.peak_bytes,
         job.node_peak_bytes, job.memory_efficiency);
    each(job.joules, job.scope, job.maybe_shared, job.partly_read, job.wasted_joules, job.waste_cause);
    for (auto& joules : job.joules_by_quality) field(joules);
    each(job.metered_gpus, job.gpus_under_threshold, job.gpu_mean_watts, job.gpu_utilization);
    each(job.intensity, job.intensity_at_submit, job.by_forecast);
    for (auto& amount : job.burdens) field(amount);
    auto& demand = job.demand;
    each(demand.options, demand.is_batch, demand.step_tasks, demand.steps_overlap, demand.threads_per_core,
         demand.rms_cpus, demand.node_bytes, demand.memory_share, demand.is_sampled, demand.ran_out_of_memory,
         demand.gpu_bytes);
}

class FieldWriter {
public:
    template <class T>
    void operator()(const std::optional<T>& value) {
        if (value) {
            (*this)(*value);
        } else {
            out.set_absent(out.absent() | next_bit());
        }
    }

    template <class T>
    void operator()(const T& value) {
        const std::uint64_t bit = next_bit();
        if (value == T{}) {
            out.set_zero(out.zero() | bit);
        } else if constexpr (std::is_same_v<T, std::string_view>) {
            out.add_integers(std::ssize(value));
            out.mutable_texts()->append(value);
        } else if constexpr (std::is_same_v<T, double>) {
            out.add_reals(value);
        } else if constexpr (std::is_same_v<T, WallTime>) {
            out.add_integers(value.time_since_epoch().count());
        } else {
            out.add_integers(static_cast<std::int64_t>(value));
        }
    }

    pb::Summary out;

private:
    std::uint64_t next_bit() { return std::uint64_t{1} << place_++; }

    unsigned place_ = 0;
};

class FieldReader {
public:
    explicit FieldReader(const pb::Summary& in) : in_{in}, texts_{in.texts()} {}

    template <class T>
    void operator()(std::optional<T>& value) {
        if ((in_.absent() >> place_ & 1U) == 0) {
            (*this)(value.emplace());
        } else {
            ++place_;
            value.reset();
        }
    }

    template <class T>
    void operator()(T& value) {
        if ((in_.zero() >> place_++ & 1U) != 0) {
            value = T{};
        } else if constexpr (std::is_same_v<T, std::string_view>) {
            value = texts_.substr(0, static_cast<std::size_t>(next(in_.integers(), integers_)));
            texts_.remove_prefix(value.size());
        } else if constexpr (std::is_same_v<T, double>) {
            value = next(in_.reals(), reals_);
        } else if constexpr (std::is_same_v<T, WallTime>) {
            value = WallTime{WallTime::duration{next(in_.integers(), integers_)}};
        } else {
            value = static_cast<T>(next(in_.integers(), integers_));
        }
    }

    [[nodiscard]] bool took_just_all() const {
        return integers_ == in_.integers_size() && reals_ == in_.reals_size() && texts_.empty();
    }

private:
    template <class T>
    static T next(const google::protobuf::RepeatedField<T>& list, int& taken) {
        return taken++ < list.size() ? list.Get(taken - 1) : T{};
    }

    const pb::Summary& in_;
    std::string_view texts_;
    unsigned place_ = 0;
    int integers_ = 0;
    int reals_ = 0;
};

}  // namespace

std::string encode(const JobSummary& job) {
    FieldWriter writer;
    visit_fields(job, writer);
    return writer.out.SerializeAsString();
}

bool decode_summary(std::string_view bytes, JobSummary& job) {
    thread_local pb::Summary message;
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return false;
    FieldReader reader{message};
    visit_fields(job, reader);
    return reader.took_just_all();
}

}  // namespace sjoule
