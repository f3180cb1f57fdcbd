#include "store/database/summary_codec.hpp"

#include <algorithm>

#include "core/model/summary_fields.hpp"
#include "sjoule.pb.h"

namespace sjoule {
namespace {

// One bit for each field.
using Mask = std::array<std::uint64_t, 2>;

void set_bit(Mask& mask, unsigned place) { mask.at(place / 64) |= std::uint64_t{1} << place % 64; }
bool has_bit(const Mask& mask, unsigned place) { return (mask.at(place / 64) >> place % 64 & 1U) != 0; }

class FieldWriter {
public:
    template <class T>
    void operator()(const std::optional<T>& value) {
        if (value) {
            (*this)(*value);
        } else {
            set_bit(absent_, place_++);
        }
    }

    // Only a measured job has these, and in whole joules.
    void whole(const Real& joules) { (*this)(joules ? Count{std::llround(*joules)} : std::nullopt); }

    void operator()(const JobState& state) { (*this)(to_string(state)); }

    void operator()(const std::vector<NodePortion>& portions) {
        (*this)(std::ssize(portions));
        for (const auto [cpus, gpus, energy] : portions) {
            for (const float share : {cpus, gpus, energy}) out_.add_reals(share);
        }
    }

    template <class T>
    void operator()(const T& value) {
        const unsigned place = place_++;
        if (value == T{}) {
            set_bit(zero_, place);
        } else if constexpr (std::is_same_v<T, JobId>) {
            for (const std::int64_t part : {value.number, static_cast<std::uint32_t>(value.kind), value.index})
                out_.add_integers(part);
        } else if constexpr (std::is_same_v<T, std::string>) {
            out_.add_integers(std::ssize(value));
            out_.mutable_texts()->append(value);
        } else if constexpr (std::is_same_v<T, double>) {
            out_.add_reals(value);
        } else if constexpr (std::is_same_v<T, WallTime>) {
            out_.add_integers(value.time_since_epoch().count());
        } else {
            out_.add_integers(static_cast<std::int64_t>(value));
        }
    }

    std::string finish() && {
        out_.set_absent(absent_[0]);
        out_.set_zero(zero_[0]);
        if (absent_[1] != 0) out_.set_more_absent(absent_[1]);
        if (zero_[1] != 0) out_.set_more_zero(zero_[1]);
        return out_.SerializeAsString();
    }

private:
    pb::Summary out_;
    Mask absent_{};
    Mask zero_{};
    unsigned place_ = 0;
};

class FieldReader {
public:
    explicit FieldReader(const pb::Summary& in)
        : in_{in}, absent_{in.absent(), in.more_absent()}, zero_{in.zero(), in.more_zero()}, texts_{in.texts()} {}

    template <class T>
    void operator()(std::optional<T>& value) {
        if (!has_bit(absent_, place_)) {
            (*this)(value ? *value : value.emplace());
        } else {
            ++place_;
            value.reset();
        }
    }

    void whole(Real& joules) {
        Count count;
        (*this)(count);
        joules = real(count);
    }

    void operator()(std::vector<NodePortion>& portions) {
        std::int64_t count = 0;
        (*this)(count);
        portions.resize(static_cast<std::size_t>(std::clamp<std::int64_t>(count, 0, in_.reals_size())));
        for (auto& [cpus, gpus, energy] : portions) {
            for (float* share : {&cpus, &gpus, &energy}) *share = static_cast<float>(next(in_.reals(), reals_));
        }
    }

    template <class T>
    void operator()(T& value) {
        if (has_bit(zero_, place_++)) {
            value = T{};
        } else if constexpr (std::is_same_v<T, JobId>) {
            value = {next_integer<std::uint32_t>(), next_integer<JobId::Kind>(), next_integer<std::uint32_t>()};
        } else if constexpr (std::is_same_v<T, JobState>) {
            if (const std::string_view name = next_text(); name != value.name())
                value = JobState::parse(name).value_or(T{});
        } else if constexpr (std::is_same_v<T, std::string>) {
            value = next_text();
        } else if constexpr (std::is_same_v<T, double>) {
            value = next(in_.reals(), reals_);
        } else if constexpr (std::is_same_v<T, WallTime>) {
            value = WallTime{WallTime::duration{next_integer<std::int64_t>()}};
        } else {
            value = next_integer<T>();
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

    template <class T>
    T next_integer() {
        return static_cast<T>(next(in_.integers(), integers_));
    }

    std::string_view next_text() {
        const std::string_view text = texts_.substr(0, next_integer<std::size_t>());
        texts_.remove_prefix(text.size());
        return text;
    }

    const pb::Summary& in_;
    Mask absent_;
    Mask zero_;
    std::string_view texts_;
    unsigned place_ = 0;
    int integers_ = 0;
    int reals_ = 0;
};

}  // namespace

std::string encode(const JobSummary& job) {
    FieldWriter writer;
    visit_summary_fields(job, writer);
    return std::move(writer).finish();
}

// It runs for every job of a total. When it is inlined, the place of each field is a constant.
[[gnu::flatten]] bool decode_summary(std::string_view bytes, JobSummary& job) {
    thread_local pb::Summary message;
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return false;
    FieldReader reader{message};
    visit_summary_fields(job, reader);
    return reader.took_just_all() && job.id;
}

}  // namespace sjoule
