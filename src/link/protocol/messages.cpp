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
    if (const auto* welcome = std::get_if<Welcome>(&message)) {
        out.mutable_welcome()->set_protocol(welcome->protocol);
    } else if (const auto* question = std::get_if<Question>(&message)) {
        out.mutable_question()->set_number(question->number);
        out.mutable_question()->set_request(encode_job_request(question->request));
    } else if (const auto* receipt = std::get_if<Receipt>(&message)) {
        out.mutable_receipt()->set_epoch(receipt->epoch);
        out.mutable_receipt()->set_sequence(receipt->sequence);
        if (receipt->is_busy) out.mutable_receipt()->set_is_busy(true);
        for (const JobNews& news : receipt->news) {
            pb::News* item = out.mutable_receipt()->add_news();
            item->set_raw_id(news.raw_id);
            item->set_first_seen(records::to_wire(news.first_seen));
            item->set_ended(news.ended);
            if (news.time_limit_at) item->set_time_limit_at(records::to_wire(*news.time_limit_at));
            item->set_shards(news.shards);
        }
        for (const auto& baseline : receipt->baselines)
            records::write(baseline, out.mutable_receipt()->add_baselines());
    }
    return out.SerializeAsString();
}

Result<FromHub> decode_from_hub(std::string_view bytes) {
    return parse<pb::FromHub>(bytes).and_then([](const pb::FromHub& in) -> Result<FromHub> {
        if (in.has_welcome()) return Welcome{in.welcome().protocol()};
        if (in.has_question()) {
            auto request = decode_job_request(in.question().request());
            if (!request) return fail(request.error());
            return Question{in.question().number(), std::move(*request)};
        }
        if (!in.has_receipt()) return FromHub{};
        Receipt receipt{in.receipt().epoch(), in.receipt().sequence(), {}, {}, in.receipt().is_busy()};
        for (const auto& item : in.receipt().news()) {
            receipt.news.push_back(
                {item.raw_id(), records::time_of(item.first_seen()), item.ended(), std::nullopt, item.shards()});
            if (item.has_time_limit_at()) receipt.news.back().time_limit_at = records::time_of(item.time_limit_at());
        }
        for (const auto& baseline : in.receipt().baselines()) receipt.baselines.push_back(records::read(baseline));
        return receipt;
    });
}

std::string encode(const Envelope& envelope) {
    pb::Envelope out;
    out.set_credential(envelope.credential);
    out.set_content(envelope.content);
    return out.SerializeAsString();
}

Result<Envelope> decode_envelope(std::string_view bytes) {
    return parse<pb::Envelope>(bytes).map(
        [](const pb::Envelope& in) { return Envelope{in.credential(), in.content()}; });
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
