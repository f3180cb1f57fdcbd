#include "support/simulated_hub.hpp"

#include <algorithm>

#include "carbon/worker/shift_worker.hpp"
#include "link/protocol/messages.hpp"
#include "policy/worker/policy_worker.hpp"
#include "store/upkeep/history_worker.hpp"
#include "store/upkeep/queue_worker.hpp"

namespace sjoule::test {

// All that a restart loses. It is put together as in programs/hub/main.cpp.
struct SimulatedHub::Daemon {
    struct Thread {
        std::optional<Role> role;
        std::function<Duration(unsigned)> serve;
        MonoTime due;
        unsigned round = 0;
    };

    explicit Daemon(SimulatedHub& hub)
        : reader{Store::open_to_read(hub.settings.hub.store).value()},
          grid{hub.settings, *hub.writer_, hub.clock,
               [&hub](const GridQuestion& question, const std::atomic<bool>&) { return hub.ask_grid(question); }},
          shifts{hub.settings, grid, *hub.writer_, hub.clock},
          watch{hub.settings.slurm, *hub.writer_, hub.slurm, hub.clock,
                [this](const Queue& queue, Slurm& client) { shifts.serve(queue, client); }},
          history{hub.settings, *hub.writer_, hub.slurm, hub.clock},
          rules{hub.policy, [&hub] { return hub.policy; }},
          policy_worker{hub.settings, rules, *hub.writer_, hub.slurm, hub.clock, services(hub)} {
        const auto start = [&](Role role, Worker& worker) {
            if (hub.roles_.contains(role))
                threads.push_back({role, [&worker](unsigned round) { return worker.serve(round); }, hub.clock.mono()});
        };
        if (hub.roles_.contains(Role::policy))
            threads.push_back({{}, [&hub](unsigned) { return hub.send_batches(); }, hub.clock.mono()});
        start(Role::grid, grid);
        start(Role::queue, watch);
        start(Role::history, history);
        start(Role::policy, policy_worker);
    }

    PolicyServices services(SimulatedHub& hub) {
        return {.partitions = [this] { return history.site().partitions; },
                .read_store = [this](const auto& work) { return reader.read(work); },
                .ask_nodes = [&hub](const auto& raw_ids, Duration) { return hub.ask_nodes(raw_ids); },
                .send_email = [&hub](const MailSettings&, const std::string& to, const Email& email,
                                     bool) { return hub.send_email(to, email); },
                .call_webhook =
                    [&hub](const MailSettings&, const std::string&, const auto& records) {
                        hub.webhook_records.insert(hub.webhook_records.end(), records.begin(), records.end());
                        return Result<>{};
                    }};
    }

    Store reader;
    GridWorker grid;
    ShiftWorker shifts;
    QueueWorker watch;
    HistoryWorker history;
    ActivePolicy rules;
    PolicyWorker policy_worker;
    std::vector<Thread> threads;
};

SimulatedHub::SimulatedHub(std::set<Role> roles) : roles_{std::move(roles)} {
    settings.slurm.cluster = "test";
    settings.hub.store = folder_ / "hub.db";
    writer_.emplace(Store::open_to_write(settings.hub.store, settings.slurm.cluster).value());
}

SimulatedHub::~SimulatedHub() = default;

void SimulatedHub::run_until(std::chrono::seconds elapsed) {
    if (!daemon_) daemon_ = std::make_unique<Daemon>(*this);
    while (true) {
        Daemon::Thread& next = *std::min_element(daemon_->threads.begin(), daemon_->threads.end(),
                                                 [](const auto& a, const auto& b) { return a.due < b.due; });
        const auto wait = std::chrono::ceil<std::chrono::seconds>(std::max(next.due - clock.mono(), Duration{}));
        if (clock.elapsed + wait >= elapsed) break;
        clock.elapsed += wait;
        serving = next.role;
        const std::size_t mails_before = mails.size();
        const Duration pause = next.serve(next.round++);
        ASSERT_GT(pause, 0s);
        // The policy does not wait for the write that follows its mail, which in real time is long over by the next
        // round.
        if (mails.size() > mails_before) in_store([](StoreWriter&) {});
        next.due = clock.mono() + pause;
    }
    serving.reset();
    clock.elapsed = std::max(clock.elapsed, elapsed);
}

void SimulatedHub::stop_until(std::chrono::seconds elapsed) {
    daemon_.reset();
    clock.elapsed = elapsed;
}

void SimulatedHub::in_store(const std::function<void(StoreWriter&)>& work) {
    const auto written = writer_->submit_and_wait(work);
    ASSERT_TRUE(written) << written.error().message;
}

std::string SimulatedHub::problems() const {
    std::string lines;
    for (const Findings& findings : {daemon_->rules.health(), daemon_->shifts.health(), daemon_->grid.health()}) {
        for (const Finding& finding : findings) {
            if (finding.verdict == Verdict::problem) lines += finding.detail + "\n";
        }
    }
    return lines;
}

void SimulatedHub::sample(NodeJob& job) const {
    const std::chrono::seconds interval = settings.sampling.interval;
    std::vector<Series>& series = job.unsent.series;
    job.unsent.usage.until = clock.true_time();
    for (; job.last_row + interval <= clock.true_time(); job.last_row += interval) {
        if (series.empty()) {
            series = {{Metric::gpu_joules, "GPU-0", job.last_row, {}},
                      {Metric::cpu_milliseconds, "", job.last_row, {}},
                      {Metric::outside_cpu_percent, "", job.last_row, {}},
                      {Metric::gpu_busy_percent, "GPU-0", job.last_row, {}}};
        }
        const WallTime end = job.last_row + interval;
        const LoadRow row = read_row(job.unsent.usage.identity.raw_id, job.last_row, end);
        series[0].points.push_back({end, row.gpu_joules});
        series[1].points.push_back({end, row.cpu_milliseconds});
        series[2].points.push_back({end, 0});
        series[3].points.push_back({end, row.busy_percent});
    }
}

// A node learns of a job's start and end only here, so for up to a minute it may answer for a run that is over.
Duration SimulatedHub::send_batches() {
    for (const auto& [record, run_time] : slurm.jobs()) {
        const StoreReader::AttemptKey key{record.identity.raw_id, record.submit};
        if (record.state == JobState::running && !node_jobs_.contains(key)) {
            NodeUsage usage = part(record.identity.hostlist, key.first, *record.start);
            usage.identity = record.identity;
            usage.steps.clear();
            usage.gpu_count = 1;
            GpuUsage& gpu = usage.gpus.emplace_back();
            gpu.uuid = gpu.meter = "GPU-0";
            gpu.idle_watts = 50;
            gpu.limit_watts = 400;
            node_jobs_[key] = {{usage, {}, {}}, *record.start};
        }
        const auto job = node_jobs_.find(key);
        if (job == node_jobs_.end()) continue;
        UsageUpdate& update = job->second.unsent;
        sample(job->second);
        update.usage.ended = is_final(record.state);
        const Batch batch{update.usage.node, 1, ++batches_, {update}, {}, {}};
        in_store([&](StoreWriter& store) { store.add_batch(batch, encode(batch)); });
        update.series.clear();
        if (update.usage.ended) node_jobs_.erase(job);
    }
    return settings.sampling.batch;
}

LiveParts SimulatedHub::ask_nodes(const std::vector<RawJobId>& raw_ids) {
    before_asking_nodes(raw_ids);
    LiveParts live;
    for (auto& [key, job] : node_jobs_) {
        if (!nodes_answer || std::count(raw_ids.begin(), raw_ids.end(), key.first) == 0) continue;
        sample(job);
        live.answered.insert(job.unsent.usage.node);
        live.updates.push_back(job.unsent);
    }
    return live;
}

Result<> SimulatedHub::send_email(const std::string& recipient, const Email& email) {
    clock.elapsed += sendmail_takes;
    if (sendmail_fails) return fail("cannot mail " + recipient + ": sendmail failed");
    mails.push_back({clock.true_time(), recipient, email});
    return {};
}

GridAnswer SimulatedHub::ask_grid(const GridQuestion& question) {
    grid_requests.push_back({clock.true_time(), question});
    if (const auto failure = grid_failure(question)) return tl::unexpected{*failure};
    const bool is_forecast = question.kind == GridQuestion::Kind::forecast;
    const WallTime from = question.kind == GridQuestion::Kind::last_day ? question.from - 24h : question.from;
    const WallTime to = question.kind == GridQuestion::Kind::past ? question.to : from + (is_forecast ? 48h : 24h);
    IntensitySlots slots;
    for (WallTime start = std::chrono::floor<std::chrono::hours>(from); start < to; start += 1h)
        slots.push_back({start, start + 1h, intensity(start), is_forecast});
    return slots;
}

}  // namespace sjoule::test
