#pragma once

#include "core/model/result.hpp"
#include "core/model/usage.hpp"
#include "sjoule.pb.h"

// Between the model's records and their protocol messages. Only the codecs in this folder include this.
namespace sjoule::records {

inline std::int64_t to_wire(WallTime time) { return time.time_since_epoch().count(); }
inline WallTime time_of(std::int64_t milliseconds) { return WallTime{std::chrono::milliseconds{milliseconds}}; }

template <class T>
std::optional<T> if_set(bool set, T value) {
    return set ? std::optional{value} : std::nullopt;
}

template <class Message>
Result<Message> parse(std::string_view bytes) {
    Message message;
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
        return fail("a " + message.GetTypeName() + " is damaged");
    }
    return message;
}

void write(const Consumption& used, pb::Consumption* out);
void write(const JobIdentity& identity, pb::Identity* out);
void write(const StepUsage& step, pb::Step* out);
void write(const NodeUsage& usage, pb::Usage* out);
void write(const Series& series, pb::Series* out);
void write(const UsageUpdate& update, pb::Update* out);
void write(const Batch& batch, pb::Batch* out);
void write(const Baseline& baseline, pb::Baseline* out);

Consumption read(const pb::Consumption& in);
JobIdentity read(const pb::Identity& in);
StepUsage read(const pb::Step& in);
NodeUsage read(const pb::Usage& in);
std::vector<Series> read(const google::protobuf::RepeatedPtrField<pb::Series>& in);
UsageUpdate read(const pb::Update& in);
Batch read(const pb::Batch& in);
Baseline read(const pb::Baseline& in);

}  // namespace sjoule::records
