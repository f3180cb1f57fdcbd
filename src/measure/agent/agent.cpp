#include "measure/agent/agent.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "api/json/json.hpp"
#include "core/system/clock.hpp"
#include "core/system/identity.hpp"
#include "core/system/resident_code.hpp"
#include "jobs/merge/describe.hpp"
#include "link/hooks/hook_codec.hpp"
#include "link/hooks/hook_notes.hpp"
#include "measure/agent/source_findings.hpp"
#include "measure/node/gpu_release.hpp"
#include "measure/node/slurm_files.hpp"
#include "measure/sensors/nvml_driver.hpp"
#include "measure/sensors/processes.hpp"

namespace sjoule {
namespace {

constexpr Duration longest_wait_for_meters = 200ms;
constexpr Duration longest_wait_for_delivery = 1s;
// After a stall, the events that queued up are taken in before the ledger moves on.
constexpr Duration stall = 500ms;
constexpr Duration catch_up_time = 100ms;
constexpr Duration between_checkpoints = 10s;
// By then the mark has had its reading.
constexpr Duration checkpoint_after_mark = 1200ms;
// By then the agent has reached its hub and its BMC.
constexpr Duration first_code_release = 5s;
constexpr Duration between_code_releases = 5min;
constexpr int batches_between_searches = 5;
// The first batch has them, so that the hub's ack brings back what it knows.
constexpr int batches_between_baselines = 5;
constexpr std::size_t largest_query = 4096;

// The kernel's word comes first, since slurmstepd's own idea of its pid is wrong inside a job's PID namespace.
int stepd_pid_of(const HookEvent& event, int sender_pid) {
    if (!event.contained_stepd_pid) return sender_pid;
    const auto sender = read_process(sender_pid);
    return sender ? sender->parent : *event.contained_stepd_pid;
}

}  // namespace

Agent::Agent(EventLoop& loop, Settings settings, Hardware hardware)
    : loop_{loop},
      settings_{std::move(settings)},
      files_{start_file_watch(settings_.files)},
      handover_{settings_.agent},
      sampler_{std::move(hardware),
               settings_.sampling.interval,
               mono_now(),
               wall_now(),
               [this] { announce_slow_reading(); },
               handover_.resumable() != nullptr ? &handover_.resumable()->ledger : nullptr},
      node_{sampler_, settings_.agent.node, settings_.slurm.gres_conf, local_step_access(freezers_),
            files_ ? files_->get() : nullptr},
      health_{sampler_, node_, settings_},
      slowing_{settings_, slowing_links()},
      control_threads_{local_control_paths(settings_),
                       [this](const std::function<void(MonoTime)>& done) {
                           loop_.post([this, done] {
                               done(mono_now());
                               proceed();
                           });
                       }},
      marks_{node_, settings_.agent.run_dir, std::bind_front(&NodeSlowing::take_mark, &slowing_)},
      release_{sampler_, node_, site_epilog_is_running, [this] { return health_.is_glancing(); }},
      search_{[copy = settings_, nvml = sampler_.hardware().found.nvml] { return find_node_hardware(copy, nvml); },
              batches_between_searches * settings_.sampling.batch, mono_now()},
      timer_{loop.make_timer()},
      marks_timer_{loop.make_timer()},
      epoch_{std::chrono::system_clock::now().time_since_epoch() / 1us},
      next_batch_{mono_now()},
      next_code_release_{mono_now() + first_code_release} {}

NodeSlowing::Links Agent::slowing_links() {
    const auto send = [this](const FromAgent& message) {
        if (uplink_) uplink_->send_now(message);
    };
    return {[this](NodeSlowing::ControlWork work) { control_threads_.run(std::move(work)); }, send, send};
}

Result<> Agent::start() {
    log_line(files_finding(files_).detail);
    const std::string& folder = settings_.agent.run_dir;
    auto started = settings_.hub.address.host.empty() ? Result<>{} : connect_to_hub();
    // Users have a socket of their own, so that they cannot fill the queue of the hooks'.
    if (started) started = loop_.listen_local(folder + hook_socket_name, 0600, [this](auto& peer) { take_hook(peer); });
    if (started)
        started = loop_.listen_local(folder + query_socket_name, 0666, [this](auto& peer) { take_query(peer); });
    if (!started) return started;
    if (freezers_.queue()) loop_.whenever_readable(freezers_.queue().get(), [this] { take_freezer_news(); });
    if (const Descriptor& marks = marks_.inbox().queue())
        loop_.whenever_readable(marks.get(), [this] { take_marks(); });
    take_over();
    proceed();
    log_line("listening in " + folder);
    return {};
}

void Agent::take_over() {
    if (auto batch = handover_.last_batch(); batch && spool_) spool_->push(std::move(*batch));
    const Checkpoint* checkpoint = handover_.resumable();
    if (checkpoint == nullptr) return;
    const MonoTime now = mono_now();
    node_.resume(*checkpoint, handover_.missed_events(), now);
    log_line(fmt::format("going on from {:.1f} s ago, with {} jobs", to_seconds(now - checkpoint->ledger.until),
                         node_.identities().size()));
}

Result<> Agent::connect_to_hub() {
    const HubSettings& hub = settings_.hub;
    const auto hub_uid = uid_of_user(hub.user);
    if (!hub_uid) return fail("there is no login " + hub.user + " here. Make it, or set hub.user to the hub's uid.");
    auto spool =
        Spool::open(settings_.agent.spool, static_cast<std::size_t>(settings_.agent.spool_mib * bytes_per_mib));
    if (!spool) return fail(spool.error());
    spool_.emplace(std::move(*spool));

    const std::string where = fmt::format("the hub at {}:{}", hub.address.host, hub.agent_port);
    const auto on_connected = [this, where] {
        hub_fault_ = {};
        connected_ = true;
        log_line("connected to " + where);
        announced_.reset();
        announce_holdings();
        health_.note_new_connection();
        report_health();
        slowing_.note_hub(true);
        attend_to_slowing(mono_now());
    };
    const auto on_lost = [this, where](const Error& reason) {
        connected_ = false;
        hub_fault_.fault(fmt::format("cannot use {}: {}. Batches wait in the spool.", where, reason.message));
        slowing_.note_hub(false);
        attend_to_slowing(mono_now());
    };
    uplink_.emplace(loop_,
                    Uplink::Route{settings_.agent.node, hub.address.host, hub.agent_port, settings_.munge_socket,
                                  *hub_uid, std::min<Duration>(settings_.sampling.batch, 15s)},
                    *spool_,
                    Uplink::Handlers{on_connected, on_lost, [this](const Ack& ack) { take_ack(ack); },
                                     [this](const Question& question) { take_question(question); },
                                     [this](const FromHub& message) { take_slowing(message); },
                                     [this](const HealthVerdict& verdict) { health_.take_verdict(verdict); }});
    return {};
}

void Agent::take_hook(const std::shared_ptr<Stream>& stream) {
    const Stream::Peer peer = stream->peer();
    if (peer.uid != 0) return;
    stream->close_after(10s);
    stream->receive(largest_hook_event, [this, stream, sender = peer.pid](const Result<std::string>& frame) {
        const auto event = frame.and_then(decode_hook_event);
        if (!event) {
            log_line("a hook's message was lost: " + event.error().message);
            return;
        }
        const MonoTime now = mono_now();
        sampler_.follow_wall_clock(now, wall_now());
        const int pid = stepd_pid_of(*event, sender);
        const bool is_renamed = adopt_node_name(*event);
        const bool precedes_gpu_epilog = node_.precedes_gpu_epilog(*event);
        add_hook_note(settings_.agent.run_dir, *event, pid);
        marks_.inbox().take_all_of(event->job.raw_id);
        attend_to_slowing(now);
        if (!node_.handle(*event, pid, now)) catch_up_at_ = now + catch_up_time;
        // Before the reply, which lets the step's tasks start.
        marks_.follow_jobs();
        attend_to_slowing(now);
        if (is_renamed) {
            start_again("Slurm calls this node " + event->node);
        } else if (precedes_gpu_epilog && site_has_epilog(event->slurm_conf)) {
            release_.expect_epilog(now);
            waiting_epilogs_.push_back(stream);
        } else if (event->kind == HookEvent::Kind::epilog && health_.is_glancing() &&
                   site_has_epilog(event->slurm_conf)) {
            waiting_epilogs_.push_back(stream);
        } else {
            stream->send(encode_hook_reply(node_.reply_about(event->job.raw_id)));
        }
        proceed();
    });
}

bool Agent::adopt_node_name(const HookEvent& event) {
    if (settings_.agent.is_node_set || event.node.empty() || event.node == settings_.agent.node ||
        node_.has_running_jobs())
        return false;
    AgentSettings renamed = settings_.agent;
    renamed.node = event.node;
    if (!remember_node_name(renamed)) return false;
    settings_.agent = renamed;
    node_.rename(event.node);
    return true;
}

void Agent::start_again(const std::string& reason) {
    if (std::exchange(outdated_, true)) return;
    log_line(reason);
    flush();
    loop_.stop();
}

void Agent::take_question(const Question& question) {
    when_current(question.request, [this, question](std::vector<UsageUpdate> snapshots) {
        for (UsageUpdate& snapshot : snapshots) {
            if (question.without_series) snapshot.series.clear();
        }
        uplink_->send_now(Answer{question.number, std::move(snapshots)});
    });
}

void Agent::when_current(const JobRequest& request, OnSnapshots answer) {
    const MonoTime now = mono_now();
    if (!is_behind(now)) node_.refresh(request, now);
    waiters_.push_back({now, request, std::move(answer)});
    proceed();
}

void Agent::take_ack(const Ack& ack) {
    if (ack.epoch == epoch_) acknowledged_ = ack.sequence;
    for (const JobNews& news : ack.news) node_.hear(news, mono_now());
    for (const Baseline& baseline : ack.baselines) sampler_.offer(baseline);
    proceed();
    if (on_delivered_ && acknowledged_ == sequence_) delivery_timer_->set(mono_now(), std::exchange(on_delivered_, {}));
}

void Agent::take_slowing(const FromHub& message) {
    if (const auto* permits = std::get_if<SlowingPermits>(&message)) slowing_.take_permits(*permits, mono_now());
    if (const auto* order = std::get_if<LevelOrder>(&message)) slowing_.take_order(*order, mono_now());
    proceed();
}

bool Agent::is_behind(MonoTime now) const { return catch_up_at_ || now - due_ >= stall; }

void Agent::note_marks(MonoTime now) {
    marks_.inbox().take(now);
    if (!marks_checkpoint_at_ && marks_.take_change()) marks_checkpoint_at_ = now + checkpoint_after_mark;
    if (const MonoTime due = marks_.inbox().next_due(); due != MonoTime::max())
        marks_timer_->set(due, [this] { take_marks(); });
}

// Most marks change nothing that is due, and must cost less than proceed() does.
void Agent::take_marks() {
    const MonoTime now = mono_now();
    note_marks(now);
    if (is_behind(now)) return;
    if (std::min(sampler_.next_due(), marks_checkpoint_at_.value_or(due_)) < due_) proceed();
}

void Agent::take_freezer_news() {
    const MonoTime now = mono_now();
    if (!freezers_.take_news() || is_behind(now)) return;
    node_.follow_freezers(now);
    proceed();
}

// On the meters' threads, which tend to answer together.
void Agent::announce_slow_reading() {
    if (is_slow_reading_announced_.exchange(true)) return;
    loop_.post([this] {
        is_slow_reading_announced_ = false;
        proceed();
    });
}

void Agent::on_timer() {
    const MonoTime now = mono_now();
    if (!catch_up_at_ && now - due_ > stall) catch_up_at_ = now + catch_up_time;
    if (catch_up_at_ && now >= *catch_up_at_) {
        catch_up_at_.reset();
        sampler_.sample(now);
    }
    if (!catch_up_at_) {
        sampler_.follow_wall_clock(now, wall_now());
        sampler_.tick(now);
        node_.sweep(now);
        // A new agent opens NVML for a moment, which must not happen during the site's Prolog or Epilog.
        if (search_.attend(sampler_, now) && node_.has_running_jobs() && sampler_.meters().gpu_use() != GpuUse::paused)
            start_again("the node's meters have changed");
    }
    proceed();
}

void Agent::attend_to_gpus(MonoTime now) {
    sampler_.collect();
    node_.observe_gpu_processes();
    release_.attend(now);
    if (!release_.is_closing() && !slowing_.is_calling_controls()) {
        for (const auto& stream : std::exchange(waiting_epilogs_, {})) stream->send(encode_hook_reply({}));
    }
    const auto& nvml = sampler_.hardware().found.nvml;
    if (!nvml || !nvml->is_outdated() || sampler_.meters().gpu_use() != GpuUse::reading) return;
    start_again("the node's GPUs have changed");
}

void Agent::attend_to_slowing(MonoTime now) {
    const bool concerns_a_job = settings_.save.enabled || node_.has_request_for_slowdown();
    slowing_.attend(concerns_a_job ? slowable_jobs(node_, sampler_) : std::vector<SlowableJob>{}, now);
    sampler_.pause_learning(slowing_.has_settings_to_restore());
}

void Agent::proceed() {
    const MonoTime now = mono_now();
    attend_to_gpus(now);
    if (outdated_) return;
    const bool has_marks_to_keep = marks_checkpoint_at_ && now >= *marks_checkpoint_at_;
    if (has_marks_to_keep) marks_checkpoint_at_.reset();
    // A mark must be known before the ledger passes its time.
    marks_.follow_jobs();
    note_marks(now);
    sampler_.settle(now, !waiters_.empty());
    attend_to_slowing(now);
    health_.attend(now);
    while (!waiters_.empty()) {
        const MonoTime asked_at = waiters_.front().asked_at;
        if (!sampler_.settled(asked_at) && now < asked_at + longest_wait_for_meters) break;
        waiters_.front().answer(node_.snapshots(waiters_.front().request, asked_at));
        waiters_.pop_front();
    }
    if (slowing_.take_news() || now >= next_batch_ || node_.has_final_update()) {
        send_batch();
        // The points that were sent, and the copies of their batch, would otherwise stay resident.
        malloc_trim(0);
    }
    if (now >= next_code_release_) {
        next_code_release_ = now + between_code_releases;
        release_unchanged_code();
    }
    if (has_marks_to_keep || settled_period() != kept_period_) {
        std::string unsent =
            encode(Batch{settings_.agent.node, epoch_, sequence_ + 1, {}, sampler_.unsent_ledger(), {}});
        node_.show_unsent_updates([&](const UsageUpdate& job) { add_to_batch(unsent, job); });
        keep_checkpoint(std::move(unsent));
    }
    node_.forget_delivered(acknowledged_, now);
    announce_holdings();

    due_ = catch_up_at_.value_or(std::min(sampler_.next_due(), next_batch_));
    due_ = std::min({due_, release_.next_due(), slowing_.next_due(), marks_checkpoint_at_.value_or(due_)});
    if (!waiters_.empty()) due_ = std::min(due_, waiters_.front().asked_at + longest_wait_for_meters);
    timer_->set(due_, [this] { on_timer(); });
}

// By the date, as the samples are, so that each of the default interval is followed by a checkpoint.
std::int64_t Agent::settled_period() const { return sampler_.settled_date().time_since_epoch() / between_checkpoints; }

void Agent::send_batch() {
    next_batch_ = mono_now() + settings_.sampling.batch;
    ++sequence_;
    Batch batch{settings_.agent.node, epoch_, sequence_, {}, sampler_.take_ledger(), {}};
    if (sequence_ % batches_between_baselines == 1) batch.baselines = sampler_.ledger().baselines();
    std::string encoded = encode(batch);
    node_.take_updates(sequence_, [&](const UsageUpdate& job) { add_to_batch(encoded, job); });
    // In this order, a death between the two loses nothing and counts nothing twice.
    keep_checkpoint(encoded);
    if (!uplink_) return;
    spool_->push(std::move(encoded));
    uplink_->send_batches();
    report_health();
}

void Agent::report_health() {
    if (!connected_ || !uplink_) return;
    if (const auto report = health_.take_report()) uplink_->send_now(*report);
}

void Agent::keep_checkpoint(std::string batch) {
    kept_period_ = settled_period();
    handover_.keep(std::move(batch), sampler_.save(), node_);
}

void Agent::announce_holdings() {
    auto holdings = node_.identities();
    if (!uplink_ || holdings == announced_) return;
    uplink_->send_now(Holdings{holdings});
    announced_ = std::move(holdings);
}

void Agent::flush() {
    marks_.inbox().take(mono_now());
    sampler_.sample(mono_now());
    sampler_.wait_for_slow_meters(mono_now() + longest_wait_for_meters);
    sampler_.settle_without_waiting();
    send_batch();
}

void Agent::deliver_last_batch(std::function<void()> then) {
    if (connected_) flush();
    on_delivered_ = then;
    delivery_timer_ = loop_.make_timer();
    delivery_timer_->set(mono_now() + (connected_ ? longest_wait_for_delivery : 0s), std::move(then));
}

void Agent::take_query(const std::shared_ptr<Stream>& stream) {
    const auto uid = stream->peer().uid;
    if (!uid || !query_limits_.admit(*uid, mono_now())) return;
    stream->close_after(2s);
    const auto finish = [this, stream, uid = *uid](const std::string& reply) {
        stream->send(reply);
        // The place is given back when the user hangs up, or the time runs out.
        stream->receive(0, [this, uid](const Result<std::string>&) { query_limits_.release(uid); });
    };
    stream->receive(largest_query, [this, finish, uid = *uid](const Result<std::string>& frame) {
        if (frame == health_query) {
            finish(render_json(findings_table(health(uid == 0))));
            return;
        }
        const auto request = frame.and_then(decode_job_request);
        if (!request) {
            finish(render_json(request.error()));
            return;
        }
        const OnSnapshots answer = [this, finish, request = *request, uid](std::vector<UsageUpdate> snapshots) {
            const auto job =
                describe_own_node(request, {uid, uid == 0, {}}, std::move(snapshots), settings_, wall_now());
            finish(job ? render_json(*job) : render_json(job.error()));
        };
        const auto jobs = node_.identities();
        const bool entitled = std::any_of(jobs.begin(), jobs.end(), [&](const JobIdentity& job) {
            return request->names(job) && Viewer{uid, uid == 0, {}}.may_see(job);
        });
        if (entitled) {
            when_current(*request, answer);
        } else {
            answer({});
        }
    });
}

Findings Agent::health(bool is_root) const {
    Findings findings = node_.disagreements();
    if (connected_) {
        findings.push_back(Finding::ok("agent", "sjouled is connected to the hub as " + settings_.agent.node));
    } else if (!uplink_) {
        findings.push_back(Finding::note("agent", "sjouled was started without hub.host, and keeps jobs for an hour"));
    } else {
        const std::string& why = hub_fault_.current();
        findings.push_back(Finding::problem("agent", why.empty() ? "the hub has not answered sjouled yet" : why,
                                            "Check that the hub runs, that this node can reach hub.agent_port, and "
                                            "that hub.user has the same uid on both."));
    }
    if (const std::string& fault = slowing_.restore_fault(); !fault.empty())
        findings.push_back(Finding::problem("saving", fault, "Check that device, and drain the node until it works."));
    findings.push_back(files_finding(files_));
    for (Finding& finding : meter_findings(sampler_)) findings.push_back(std::move(finding));
    for (Finding& finding : health_.for_doctor(is_root)) findings.push_back(std::move(finding));
    return findings;
}

}  // namespace sjoule
