#include "link/protocol/messages.hpp"

#include "link/hooks/hook_codec.hpp"
#include "link/protocol/records.hpp"

namespace sjoule {
namespace {

using records::parse;

template <class Message, class Record>
std::string encode_record(const Record& record) {
    Message message;
    records::write(record, &message);
    return message.SerializeAsString();
}

constexpr auto read_record = [](const auto& message) { return records::read(message); };

}  // namespace

std::string encode(const FromAgent& message) {
    pb::FromAgent out;
    if (const auto* hello = std::get_if<Hello>(&message)) {
        out.mutable_hello()->set_node(hello->node);
        out.mutable_hello()->set_protocol(hello->protocol);
    } else if (const auto* holdings = std::get_if<Holdings>(&message)) {
        pb::Holdings* list = out.mutable_holdings();
        for (const auto& job : holdings->jobs) records::write(job, list->add_jobs());
    } else if (const auto* batch = std::get_if<EncodedBatch>(&message)) {
        out.set_batch(batch->bytes);
    } else if (const auto* answer = std::get_if<Answer>(&message)) {
        out.mutable_answer()->set_question(answer->question);
        for (const auto& job : answer->jobs) records::write(job, out.mutable_answer()->add_jobs());
    }
    return out.SerializeAsString();
}

Result<FromAgent> decode_from_agent(std::string_view bytes) {
    return parse<pb::FromAgent>(bytes).map([](const pb::FromAgent& in) -> FromAgent {
        if (in.has_hello()) return Hello{in.hello().node(), in.hello().protocol()};
        if (in.has_batch()) return EncodedBatch{in.batch()};
        if (in.has_holdings()) {
            Holdings holdings;
            for (const auto& job : in.holdings().jobs()) holdings.jobs.push_back(records::read(job));
            return holdings;
        }
        if (!in.has_answer()) return {};
        Answer answer{in.answer().question(), {}};
        for (const auto& job : in.answer().jobs()) answer.jobs.push_back(records::read(job));
        return answer;
    });
}

std::string encode(const FromHub& message) {
    pb::FromHub out;
    if (const auto* hello_ack = std::get_if<HelloAck>(&message)) {
        out.mutable_hello_ack()->set_protocol(hello_ack->protocol);
    } else if (const auto* question = std::get_if<Question>(&message)) {
        out.mutable_question()->set_number(question->number);
        out.mutable_question()->set_request(encode_job_request(question->request));
    } else if (const auto* ack = std::get_if<Ack>(&message)) {
        out.mutable_ack()->set_epoch(ack->epoch);
        out.mutable_ack()->set_sequence(ack->sequence);
        if (ack->is_busy) out.mutable_ack()->set_is_busy(true);
        for (const JobNews& news : ack->news) {
            pb::News* item = out.mutable_ack()->add_news();
            item->set_raw_id(news.raw_id);
            item->set_first_seen(records::to_wire(news.first_seen));
            item->set_ended(news.ended);
            if (news.time_limit_at) item->set_time_limit_at(records::to_wire(*news.time_limit_at));
            item->set_shards(news.shards);
        }
        for (const auto& baseline : ack->baselines) records::write(baseline, out.mutable_ack()->add_baselines());
    }
    return out.SerializeAsString();
}

Result<FromHub> decode_from_hub(std::string_view bytes) {
    return parse<pb::FromHub>(bytes).and_then([](const pb::FromHub& in) -> Result<FromHub> {
        if (in.has_hello_ack()) return HelloAck{in.hello_ack().protocol()};
        if (in.has_question()) {
            auto request = decode_job_request(in.question().request());
            if (!request) return fail(request.error());
            return Question{in.question().number(), std::move(*request)};
        }
        if (!in.has_ack()) return FromHub{};
        Ack ack{in.ack().epoch(), in.ack().sequence(), {}, {}, in.ack().is_busy()};
        for (const auto& item : in.ack().news()) {
            ack.news.push_back(
                {item.raw_id(), records::time_of(item.first_seen()), item.ended(), std::nullopt, item.shards()});
            if (item.has_time_limit_at()) ack.news.back().time_limit_at = records::time_of(item.time_limit_at());
        }
        for (const auto& baseline : in.ack().baselines()) ack.baselines.push_back(records::read(baseline));
        return ack;
    });
}

std::string encode(const SignedFrame& signed_frame) {
    pb::SignedFrame out;
    out.set_credential(signed_frame.credential);
    out.set_content(signed_frame.content);
    return out.SerializeAsString();
}

Result<SignedFrame> decode_signed_frame(std::string_view bytes) {
    return parse<pb::SignedFrame>(bytes).map(
        [](const pb::SignedFrame& in) { return SignedFrame{in.credential(), in.content()}; });
}

std::string encode(const Batch& batch) { return encode_record<pb::Batch>(batch); }
std::string encode(const NodeUsage& usage) { return encode_record<pb::Usage>(usage); }
std::string encode(const StepUsage& step) { return encode_record<pb::Step>(step); }

void add_to_batch(std::string& encoded_batch, const UsageUpdate& job) {
    pb::Batch more;
    records::write(job, more.add_jobs());
    more.AppendToString(&encoded_batch);
}

Result<Batch> decode_batch(std::string_view bytes) { return parse<pb::Batch>(bytes).map(read_record); }
Result<NodeUsage> decode_usage(std::string_view bytes) { return parse<pb::Usage>(bytes).map(read_record); }
Result<StepUsage> decode_step(std::string_view bytes) { return parse<pb::Step>(bytes).map(read_record); }

}  // namespace sjoule
