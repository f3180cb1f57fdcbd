#pragma once

#include <variant>

#include "core/model/job_request.hpp"
#include "core/model/result.hpp"
#include "core/model/slowing_messages.hpp"
#include "core/model/usage.hpp"
#include "health/health_messages.hpp"

// The messages of sjoule.proto as plain records, so that nothing else includes Protocol Buffers.
namespace sjoule {

constexpr unsigned protocol_version = 1;
// An agent sends no more batches than this ahead of their acks.
constexpr std::size_t batch_window = 8;

struct Hello {
    std::string node;
    unsigned protocol = protocol_version;
};

// The jobs that an agent can answer for, so that the hub knows whom to ask.
struct Holdings {
    std::vector<JobIdentity> jobs;
};

struct EncodedBatch {
    std::string bytes;
};

struct Answer {
    std::uint64_t question = 0;
    std::vector<UsageUpdate> jobs;
};

struct HelloAck {
    unsigned protocol = protocol_version;
};

// The batch is committed.
struct Ack {
    std::int64_t epoch = 0;
    std::int64_t sequence = 0;
    std::vector<JobNews> news;
    std::vector<Baseline> baselines;  // Better ones than the batch had.
    bool is_busy = false;             // Until an ack says otherwise, batches are sent one at a time.
};

struct Question {
    std::uint64_t number = 0;
    JobRequest request;
    bool without_series = false;
};

// monostate is a kind of message from a later release, which is passed over.
using FromAgent =
    std::variant<std::monostate, Hello, Holdings, EncodedBatch, Answer, SlowingOffers, LevelOrder, HealthReport>;
using FromHub = std::variant<std::monostate, HelloAck, Ack, Question, SlowingPermits, LevelOrder, HealthVerdict>;

struct SignedFrame {
    std::string credential;
    std::string content;
    std::string sealed_key{};  // In an agent's first frame.
    std::string mac{};         // Under that key.
};

std::string encode(const FromAgent& message);
std::string encode(const FromHub& message);
std::string encode(const SignedFrame& signed_frame);
std::string encode(const Batch& batch);
std::string encode(const NodeUsage& usage);
std::string encode(const StepUsage& step);
// As if it had been the last of the batch's jobs, so that a node's jobs need not all be copied at once.
void add_to_batch(std::string& encoded_batch, const UsageUpdate& job);

Result<FromAgent> decode_from_agent(std::string_view bytes);
Result<FromHub> decode_from_hub(std::string_view bytes);
Result<SignedFrame> decode_signed_frame(std::string_view bytes);
Result<Batch> decode_batch(std::string_view bytes);
Result<NodeUsage> decode_usage(std::string_view bytes);
Result<StepUsage> decode_step(std::string_view bytes);

}  // namespace sjoule
