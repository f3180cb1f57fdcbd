#include "carbon/worker/grid_worker.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "carbon/sources/intensity_file.hpp"
#include "core/model/timestamp.hpp"
#include "settings/carbon_keys.hpp"

namespace sjoule {
namespace {

// A file may hold years to come, and all that is planned lies within this.
constexpr std::chrono::days longest_forecast{16};

std::string version_of(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return "";
    return fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

IntensitySlots ahead_of(const IntensitySlots& slots, WallTime from, WallTime to) {
    IntensitySlots ahead;
    std::ranges::copy_if(slots, std::back_inserter(ahead),
                         [&](const IntensitySlot& slot) { return slot.to > from && slot.from < to; });
    return ahead;
}

}  // namespace

GridWorker::GridWorker(const Settings& settings, WriteQueue& writer, const Clock& clock, AskService ask)
    : carbon_{settings.carbon},
      source_{source_key(carbon_)},
      service_{service_of(carbon_)},
      pause_{std::min<Duration>(settings.slurm.refresh, 20s)},
      writer_{writer},
      clock_{clock},
      ask_{std::move(ask)} {
    if (carbon_.provider.empty()) return;
    const WallTime now = clock_.wall();
    FetchedPeriod fetched{now, now};
    std::ignore = writer_.submit_and_wait([&](StoreWriter& store) {
        forecast_ = store.intensities(source_, now, WallTime::max());
        fetched = {store.time_fact("fetched_since " + source_).value_or(now),
                   store.time_fact("fetched_until " + source_).value_or(now)};
    });
    if (service_ != nullptr) schedule_.emplace(*service_, carbon_.refresh, fetched);
}

Duration GridWorker::serve(unsigned) {
    service_ != nullptr ? send_next_request() : read_file();
    return pause_;
}

IntensitySeries GridWorker::forecast() {
    if (!carbon_.provider.empty() && service_ == nullptr) read_file();
    const WallTime now = clock_.wall();
    const std::scoped_lock lock{mutex_};
    return IntensitySeries{with_short_gaps_filled(ahead_of(forecast_, now - 6h, now + longest_forecast))};
}

Findings GridWorker::health() const {
    if (carbon_.provider.empty()) return {};
    const std::scoped_lock lock{mutex_};
    Findings findings;
    for (const FaultLog& log : faults_) {
        if (!log.current().empty())
            findings.push_back(Finding::problem("carbon", log.current(), "Check [carbon] in the hub's settings."));
    }
    const WallTime now = clock_.wall();
    const WallTime reach = IntensitySeries{with_short_gaps_filled(forecast_)}.known_until(now);
    const std::string name = source_name(carbon_);
    if (reach <= now) {
        findings.push_back(Finding::note("carbon", "there is no forecast from " + name + ", so no job is delayed"));
    } else {
        const bool is_endless = reach > now + longest_forecast;
        findings.push_back(Finding::ok(
            "carbon", "intensities from " + name + (is_endless ? "" : ", until " + format_timestamp(reach))));
    }
    return findings;
}

void GridWorker::note(std::size_t kind, const Result<>& outcome, const std::string& consequence) {
    const std::scoped_lock lock{mutex_};
    if (outcome) {
        faults_.at(kind).recovered("intensities come from " + source_name(carbon_) + " again");
    } else if (!stopping_) {
        const std::string& message = outcome.error().message;
        faults_.at(kind).fault(message + (message.ends_with('.') ? " " : ". ") + consequence);
    }
}

Result<> GridWorker::store(const IntensitySlots& slots, bool has_forecast) {
    const WallTime now = std::chrono::floor<std::chrono::seconds>(clock_.wall());
    auto written = writer_.submit_and_wait([&](StoreWriter& store) {
        store.add_intensities(source_, slots);
        if (has_forecast) store.add_forecast(source_, now, ahead_of(slots, now, now + longest_forecast));
        if (!schedule_) return;
        store.set_fact("fetched_since " + source_, schedule_->fetched().since);
        store.set_fact("fetched_until " + source_, schedule_->fetched().until);
    });
    if (!written) return written;
    const std::scoped_lock lock{mutex_};
    // The new one may begin only with the next slot, or end sooner.
    forecast_ = ahead_of(overlaid(forecast_, slots), now - 6h, WallTime::max());
    return {};
}

void GridWorker::read_file() {
    const std::scoped_lock turn{reading_};
    const std::string version = version_of(carbon_.file);
    if (version == file_version_) return;
    const auto file = local_intensities(carbon_);
    if (version != version_of(carbon_.file)) return;
    if (file && file->is_utc_assumed && !file_version_)
        log_line("the times in " + carbon_.file + " name no zone, and are taken to be UTC");
    const auto stored = file.and_then([&](const IntensityFile& read) { return store(read.slots, true); });
    if (stored || !file) file_version_ = version;
    note(0, stored, "What was read before stands meanwhile.");
}

void GridWorker::send_next_request() {
    std::optional<WallTime> earliest_job;
    if (!schedule_->next(clock_.wall(), WallTime{})) return;
    if (!writer_.submit_and_wait([&](StoreWriter& store) { earliest_job = store.earliest_job_time(); })) return;
    const auto question = schedule_->next(clock_.wall(), earliest_job);
    if (!question) return;

    const auto slots = ask_(*question, stopping_);
    const FetchedPeriod before = schedule_->fetched();
    Result<> outcome;
    if (slots) {
        schedule_->answered(*question, clock_.wall());
        outcome = store(*slots, question->kind == GridQuestion::Kind::forecast);
        // The same is asked again.
        if (!outcome) schedule_.emplace(*service_, carbon_.refresh, before);
    } else {
        outcome = fail(slots.error().message);
    }
    if (!outcome) schedule_->failed(*question, slots ? GridFailure{} : slots.error(), clock_.wall());
    constexpr std::array consequences{"Jobs are planned by the last forecast while that lasts.",
                                      "The latest jobs' carbon is by the forecast, or unknown, meanwhile.",
                                      "Older jobs' carbon is unknown meanwhile."};
    note(index_of(question->kind), outcome, consequences.at(index_of(question->kind)));
}

}  // namespace sjoule
