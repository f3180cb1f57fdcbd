#include "link/protocol/messages.hpp"

#include <google/protobuf/io/coded_stream.h>

#include "link/hooks/hook_codec.hpp"
#include "link/protocol/records.hpp"

namespace sjoule::pb {

// NOLINTBEGIN(misc-use-internal-linkage): templates find these by argument-dependent lookup.
void transfer(auto& hello, Is<Hello> auto& message) { SJOULE_TRANSFER(hello, node, protocol); }
void transfer(auto& holdings, Is<Holdings> auto& message) { SJOULE_TRANSFER(holdings, jobs); }
void transfer(auto& answer, Is<Answer> auto& message) { SJOULE_TRANSFER(answer, question, jobs); }
void transfer(auto& news, Is<News> auto& message) {
    SJOULE_TRANSFER(news, raw_id, first_seen, ended, time_limit_at, shards);
}
void transfer(auto& ack, Is<Ack> auto& message) { SJOULE_TRANSFER(ack, epoch, sequence, news, baselines, is_busy); }
void transfer(auto& offer, Is<SlowingOffer> auto& message) {
    SJOULE_TRANSFER(offer, raw_id, first_seen, asked_slowdown, obstacle, control, lowest_level, ceiling_saves,
                    has_progress);
}
void transfer(auto& offers, Is<SlowingOffers> auto& message) { SJOULE_TRANSFER(offers, jobs); }
void transfer(auto& permit, Is<SlowingPermit> auto& message) {
    SJOULE_TRANSFER(permit, raw_id, first_seen, allowed_slowdown, obstacle, role, lowest_level, learned_level, trial,
                    limit_extension, valid_for, is_dry_run, has_followers);
}
void transfer(auto& permits, Is<SlowingPermits> auto& message) { SJOULE_TRANSFER(permits, jobs); }
void transfer(auto& order, Is<LevelOrder> auto& message) { SJOULE_TRANSFER(order, raw_id, level, valid_for); }
void transfer(auto& finding, Is<NodeFinding> auto& message) {
    SJOULE_TRANSFER(finding, node, id, text, since, watts, joules);
}
// A fault that only a later release knows is passed over.
void transfer_findings(auto& record, auto& message) {
    SJOULE_TRANSFER(record, findings);
    if constexpr (is_read<decltype(message)>)
        std::erase_if(record.findings, [](const auto& each) { return index_of(each.id) >= node_fault_names.size(); });
}
void transfer(auto& reading, Is<IdleReading> auto& message) { SJOULE_TRANSFER(reading, kind, watts); }
void transfer(auto& sample, Is<PeerSample> auto& message) {
    SJOULE_TRANSFER(sample, job, period, gpu, kind, busy, watts, celsius, megahertz);
}
void transfer(auto& report, Is<HealthReport> auto& message) {
    SJOULE_TRANSFER(report, idle, samples);
    transfer_findings(report, message);
}
void transfer(auto& like, Is<LikeIdle> auto& message) { SJOULE_TRANSFER(like, kind, watts, is_agreed); }
void transfer(auto& verdict, Is<HealthVerdict> auto& message) {
    SJOULE_TRANSFER(verdict.timing, window, period, delivery);
    SJOULE_TRANSFER(verdict, like);
    transfer_findings(verdict, message);
}
void transfer(auto& frame, Is<SignedFrame> auto& message) {
    SJOULE_TRANSFER(frame, credential, content, sealed_key, mac);
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace sjoule::pb

namespace sjoule {
namespace {

// A large job's report decodes thousands of these in a row. A message that is used again keeps its memory, and
// allocating that took longer than the decoding.
template <class Record, class Message>
Result<Record> decode_with_kept_message(std::string_view bytes) {
    thread_local Message message;
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        return fail("a " + message.GetTypeName() + " is damaged");
    return pb::read<Record>(message);
}

bool begins_with_answer(std::string_view bytes) {
    constexpr int length_delimited = 2;
    return bytes.starts_with(char{pb::FromAgent::kAnswerFieldNumber * 8 + length_delimited});
}

// The same for an answer. Parsing would free the member of a oneof, so this clears and merges. Empty if it is no
// answer.
std::optional<Answer> decode_with_kept_answer(std::string_view bytes) {
    thread_local pb::FromAgent message;
    message.mutable_answer()->Clear();
    message.mutable_unknown_fields()->clear();
    google::protobuf::io::CodedInputStream input{reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                 static_cast<int>(bytes.size())};
    if (!message.MergeFromCodedStream(&input) || !input.ConsumedEntireMessage() || !message.has_answer())
        return std::nullopt;
    return pb::read<Answer>(message.answer());
}

}  // namespace

std::string encode(const FromAgent& message) {
    pb::FromAgent out;
    if (const auto* hello = std::get_if<Hello>(&message)) transfer(*hello, *out.mutable_hello());
    if (const auto* holdings = std::get_if<Holdings>(&message)) transfer(*holdings, *out.mutable_holdings());
    if (const auto* batch = std::get_if<EncodedBatch>(&message)) out.set_batch(batch->bytes);
    if (const auto* answer = std::get_if<Answer>(&message)) transfer(*answer, *out.mutable_answer());
    if (const auto* offers = std::get_if<SlowingOffers>(&message)) transfer(*offers, *out.mutable_offers());
    if (const auto* order = std::get_if<LevelOrder>(&message)) transfer(*order, *out.mutable_level());
    if (const auto* report = std::get_if<HealthReport>(&message)) transfer(*report, *out.mutable_health());
    return out.SerializeAsString();
}

Result<FromAgent> decode_from_agent(std::string_view bytes) {
    if (auto answer = begins_with_answer(bytes) ? decode_with_kept_answer(bytes) : std::nullopt)
        return std::move(*answer);
    return pb::parse<pb::FromAgent>(bytes).map([](const pb::FromAgent& in) -> FromAgent {
        if (in.has_hello()) return pb::read<Hello>(in.hello());
        if (in.has_batch()) return EncodedBatch{in.batch()};
        if (in.has_holdings()) return pb::read<Holdings>(in.holdings());
        if (in.has_answer()) return pb::read<Answer>(in.answer());
        if (in.has_offers()) return pb::read<SlowingOffers>(in.offers());
        if (in.has_level()) return pb::read<LevelOrder>(in.level());
        if (in.has_health()) return pb::read<HealthReport>(in.health());
        return {};
    });
}

std::string encode(const FromHub& message) {
    pb::FromHub out;
    if (const auto* ack = std::get_if<HelloAck>(&message)) out.mutable_hello_ack()->set_protocol(ack->protocol);
    if (const auto* ack = std::get_if<Ack>(&message)) transfer(*ack, *out.mutable_ack());
    if (const auto* permits = std::get_if<SlowingPermits>(&message)) transfer(*permits, *out.mutable_permits());
    if (const auto* order = std::get_if<LevelOrder>(&message)) transfer(*order, *out.mutable_level());
    if (const auto* verdict = std::get_if<HealthVerdict>(&message)) transfer(*verdict, *out.mutable_health());
    if (const auto* question = std::get_if<Question>(&message)) {
        out.mutable_question()->set_number(question->number);
        out.mutable_question()->set_request(encode_job_request(question->request));
        if (question->without_series) out.mutable_question()->set_without_series(true);
    }
    return out.SerializeAsString();
}

Result<FromHub> decode_from_hub(std::string_view bytes) {
    return pb::parse<pb::FromHub>(bytes).and_then([](const pb::FromHub& in) -> Result<FromHub> {
        if (in.has_hello_ack()) return HelloAck{in.hello_ack().protocol()};
        if (in.has_ack()) return pb::read<Ack>(in.ack());
        if (in.has_permits()) return pb::read<SlowingPermits>(in.permits());
        if (in.has_level()) return pb::read<LevelOrder>(in.level());
        if (in.has_health()) return pb::read<HealthVerdict>(in.health());
        if (!in.has_question()) return FromHub{};
        auto request = decode_job_request(in.question().request());
        if (!request) return fail(request.error());
        return Question{in.question().number(), std::move(*request), in.question().without_series()};
    });
}

std::string encode(const SignedFrame& frame) { return pb::encode_as<pb::SignedFrame>(frame); }
std::string encode(const Batch& batch) { return pb::encode_as<pb::Batch>(batch); }
std::string encode(const NodeUsage& usage) { return pb::encode_as<pb::Usage>(usage); }
std::string encode(const StepUsage& step) { return pb::encode_as<pb::Step>(step); }

void add_to_batch(std::string& encoded_batch, const UsageUpdate& job) {
    pb::Batch more;
    transfer(job, *more.add_jobs());
    more.AppendToString(&encoded_batch);
}

Result<SignedFrame> decode_signed_frame(std::string_view bytes) {
    return pb::decode_as<SignedFrame, pb::SignedFrame>(bytes);
}
Result<Batch> decode_batch(std::string_view bytes) { return pb::decode_as<Batch, pb::Batch>(bytes); }
Result<NodeUsage> decode_usage(std::string_view bytes) { return decode_with_kept_message<NodeUsage, pb::Usage>(bytes); }
Result<StepUsage> decode_step(std::string_view bytes) { return decode_with_kept_message<StepUsage, pb::Step>(bytes); }

}  // namespace sjoule
