#include "link/protocol/batch_outline.hpp"

#include "link/protocol/records.hpp"

namespace sjoule {
namespace {

// A message that is parsed into again keeps its memory, which saves most of the time.
bool parse_into(google::protobuf::MessageLite& message, std::string_view bytes) {
    return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace

std::optional<std::vector<Series>> JobInBatch::series() const {
    thread_local pb::UpdateOutline update;
    thread_local pb::Series message;
    if (!parse_into(update, encoded_update)) return std::nullopt;
    std::vector<Series> all;
    all.reserve(static_cast<std::size_t>(update.series_size()));
    for (const std::string& bytes : update.series()) {
        if (!parse_into(message, bytes)) return std::nullopt;
        Series series;
        series.points.reserve(static_cast<std::size_t>(message.span_changes_size()));
        pb::transfer(series, std::as_const(message));
        if (!pb::is_unknown(series)) all.push_back(std::move(series));
    }
    return all;
}

std::vector<JobInBatch> jobs_in_batch(std::string_view encoded_batch, std::string_view node) {
    thread_local pb::UpdateOutline update;
    pb::BatchOutline batch;
    if (!parse_into(batch, encoded_batch) || batch.node() != node) return {};
    std::vector<JobInBatch> jobs;
    jobs.reserve(static_cast<std::size_t>(batch.jobs_size()));
    for (std::string& bytes : *batch.mutable_jobs()) {
        if (!parse_into(update, bytes)) return {};
        JobInBatch& job = jobs.emplace_back();
        job.raw_id = update.usage().identity().raw_id();
        pb::from_wire(update.usage().first_seen(), job.first_seen);
        pb::from_wire(update.usage().until(), job.until);
        job.encoded_update = std::move(bytes);
    }
    return jobs;
}

}  // namespace sjoule
