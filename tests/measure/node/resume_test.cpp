#include <random>

#include "core/system/file.hpp"
#include "link/hooks/hook_notes.hpp"
#include "link/protocol/messages.hpp"
#include "measure/node/package.hpp"
#include "measure/node/slurm_node.hpp"
#include "measure/spool/checkpoint_codec.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

using Kind = HookEvent::Kind;

// A step's processes, which keep one core busy whether or not an agent looks.
struct Processes {
    MonoTime start;
    bool ended = false;
    bool frozen = false;
};

class Probe final : public StepProbe {
public:
    Probe(const MonoTime& now, const Processes* step) : now_{now}, step_{step} {}
    std::optional<Duration> cpu_time(const Reaped&) override {
        return is_there() ? std::optional{now_ - step_->start} : std::nullopt;
    }
    StepReading read(const Reaped&) override {
        return is_there() ? StepReading{MemoryLevel{gib, 0}, {}, 0, 0, 0} : StepReading{};
    }
    bool frozen() override { return is_there() && step_->frozen; }

private:
    [[nodiscard]] bool is_there() const { return step_ != nullptr && !step_->ended; }

    const MonoTime& now_;
    const Processes* step_;
};

// A node at a steady 150 W whose agent can be killed, and a hub that takes each batch once.
class World {
public:
    explicit World(std::optional<Microjoules> range = joules(262'000)) {
        package_->edit_info().wraps_at = package_->range = range;
        start_agent();
    }

    void pass(Duration length) {
        const MonoTime end = now + length;
        while (sampler_ && sampler_->next_due() <= end) {
            now = std::max(now, sampler_->next_due());
            sampler_->tick(now);
            node_->sweep(now);
            sampler_->settle(now);
            keep_checkpoint(now.time_since_epoch() % 60s < 10s);
        }
        now = end;
    }

    // A job has one core, and one step whose slurmstepd has the job's id as its pid.
    void start_job(RawJobId id) {
        steps_[id] = {now};
        tell(id, Kind::prolog);
        tell(id, Kind::step_start);
    }

    void end_job(RawJobId id) {
        tell(id, Kind::step_end);
        steps_.at(id).ended = true;
        tell(id, Kind::epilog);
        if (sampler_) keep_checkpoint(true);
    }

    void suspend(RawJobId id) { steps_.at(id).frozen = true; }
    void vanish(RawJobId id) { steps_.at(id).ended = true; }

    void kill_agent() {
        node_.reset();
        sampler_.reset();
    }

    void start_agent() {
        const auto left = decode_checkpoint(checkpoint_);
        const bool resumes = !checkpoint_.empty();
        sampler_.emplace(two_cores({package_}), 10s, now,
                         noon + std::chrono::floor<std::chrono::milliseconds>(now - began), std::function<void()>{},
                         resumes ? &left->ledger : nullptr);
        const auto is_there = [this](int pid) { return pid > 0 && !steps_.at(static_cast<RawJobId>(pid)).ended; };
        const auto open_probe = [this](const HookEvent&, int pid) {
            return std::make_unique<Probe>(now, pid == 0 ? nullptr : &steps_.at(static_cast<RawJobId>(pid)));
        };
        node_.emplace(*sampler_, "n1", "",
                      StepAccess{open_probe, is_there, [is_there](int pid, MonoTime) { return is_there(pid); }});
        ++epoch_;
        sequence_ = 0;
        if (resumes) {
            deliver(decode_batch(left->batch).value());
            node_->resume(*left, {notes_, true}, now);
        }
        sampler_->settle(now);
        keep_checkpoint(true);
    }

    [[nodiscard]] std::int64_t sum_of(RawJobId id, Metric metric) const {
        std::int64_t sum = 0;
        for (const Point& point : std::ranges::find(series.at(id), metric, &Series::metric)->points)
            sum += point.value.value_or(0);
        return sum;
    }

    const MonoTime began{1000s};
    MonoTime now = began;
    std::map<RawJobId, NodeUsage> jobs;
    std::map<RawJobId, std::vector<Series>> series;
    std::map<RawJobId, Microjoules> in_quarters;
    NodeBalance books;
    int wait_status = 0;

private:
    void tell(RawJobId id, Kind kind) {
        HookEvent event;
        event.kind = kind;
        event.at = now;
        event.job = identity(id);
        event.step = "batch";
        event.job_cores = event.step_cores = "0";
        if (kind == Kind::step_end) {
            event.wait_status = wait_status;
            event.reaped.cpu_time = now - steps_.at(id).start;
        }
        notes_.push_back({event, static_cast<int>(id), now});
        if (!sampler_) return;
        node_->handle(event, static_cast<int>(id), now);
        sampler_->settle(now);
    }

    void keep_checkpoint(bool and_send) {
        Batch batch{"n1", epoch_, sequence_ + 1, {}, sampler_->unsent_ledger(), {}};
        const auto add = [&](const UsageUpdate& job) { batch.jobs.push_back(job); };
        if (and_send) {
            node_->take_updates(++sequence_, add);
            batch.ledger = sampler_->take_ledger();
            deliver(batch);
        } else {
            node_->show_unsent_updates(add);
        }
        checkpoint_ = encode(Checkpoint{"", "n1", now, encode(batch), sampler_->save(), {}});
        node_->save([&](const SavedJob& job) { add_to_checkpoint(checkpoint_, job); });
        notes_.clear();
    }

    void deliver(const Batch& batch) {
        if (!delivered_.emplace(batch.epoch, batch.sequence).second) return;
        for (const LedgerSpan& span : batch.ledger) books += span.balance;
        for (const UsageUpdate& update : batch.jobs) {
            const RawJobId id = update.usage.identity.raw_id;
            EXPECT_EQ(jobs.try_emplace(id, update.usage).first->second.first_seen, update.usage.first_seen);
            jobs[id] = update.usage;
            for (const Series& each : update.series) append_series(series[id], each);
            for (const auto& quarter : update.quarters) in_quarters[id] += quarter.second;
        }
    }

    std::shared_ptr<Package> package_ = std::make_shared<Package>(now);
    std::map<RawJobId, Processes> steps_;
    std::optional<Sampler> sampler_;
    std::optional<SlurmNode> node_;
    std::string checkpoint_;
    std::vector<HookNote> notes_;
    std::set<std::pair<std::int64_t, std::int64_t>> delivered_;
    std::int64_t epoch_ = 0;
    std::int64_t sequence_ = 0;
};

TEST(Resume, KillsAtRandomMomentsLoseNoJouleAndCountNoneTwice) {
    for (unsigned seed = 1; seed <= 40; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random{seed};
        World world;
        std::map<RawJobId, Duration> lengths;
        std::map<RawJobId, MonoTime> running;
        RawJobId next_id = 1;
        const auto end_oldest = [&] {
            const auto oldest = running.extract(running.begin());
            lengths[oldest.key()] = world.now - oldest.mapped();
            world.end_job(oldest.key());
        };
        const auto live = [&](unsigned most_milliseconds) {
            world.pass((1 + random() % most_milliseconds) * 1ms);
            if (random() % 2 == 0) return;
            if (running.size() == 2) {
                end_oldest();
                return;
            }
            running[next_id] = world.now;
            world.start_job(next_id++);
        };
        for (int round = 0; round < 20; ++round) {
            for (int i = 0; i < 3; ++i) live(15'000);
            world.kill_agent();
            for (int i = 0; i < 3; ++i) live(6000);
            world.start_agent();
        }
        world.pass(3s);
        while (!running.empty()) end_oldest();

        Microjoules of_jobs;
        for (const auto& [id, length] : lengths) {
            const NodeUsage& job = world.jobs.at(id);
            const Microjoules energy = job.energy.total().value();
            of_jobs += energy;
            EXPECT_TRUE(job.ended && job.saw_prolog) << id;
            EXPECT_EQ(job.energy.covered, length) << id;
            EXPECT_EQ(job.consumption.cpu_time, length) << id;
            EXPECT_LT(std::abs((job.energy.held - energy_at(25, length)).value), 1000) << id;
            EXPECT_EQ(world.in_quarters.at(id), energy) << id;
            EXPECT_EQ(world.sum_of(id, Metric::cpu_joules), whole_joules(energy)) << id;
            EXPECT_EQ(world.sum_of(id, Metric::cpu_milliseconds), length / 1ms) << id;
        }
        EXPECT_EQ(world.books.meter, energy_at(150, world.now - world.began));
        EXPECT_EQ(world.books.jobs, of_jobs);
        EXPECT_EQ(world.books.jobs + world.books.idle + world.books.system, world.books.meter);
    }
}

// Job 1 runs for 20 s on each side of a time in which there is no agent.
NodeUsage across_gap(World& world, const std::function<void()>& meanwhile) {
    world.start_job(1);
    world.pass(20s);
    world.kill_agent();
    meanwhile();
    world.start_agent();
    world.pass(20s);
    world.end_job(1);
    return world.jobs.at(1);
}

TEST(Resume, ACounterFillsALongGapInWhichNothingChangedButLevelsDoNot) {
    World world;
    const NodeUsage job = across_gap(world, [&] { world.pass(200s); });
    EXPECT_EQ(job.energy.total(), joules(125L * 240));
    EXPECT_EQ(job.energy.covered, 240s);
    EXPECT_TRUE(contains(job.notes.at(0), "agent was down"));
    const auto& memory = std::ranges::find(world.series.at(1), Metric::memory_bytes, &Series::metric)->points;
    EXPECT_EQ(memory.at(2), (Point{noon + 220s, std::nullopt}));
    EXPECT_EQ(memory.at(3), (Point{noon + 230s, gib}));
}

TEST(Resume, ACounterThatMayHaveWrappedTwiceDoesNot) {
    World world;
    const NodeUsage job = across_gap(world, [&] { world.pass(300s); });
    EXPECT_EQ(job.energy.total(), joules(125L * 40));
    EXPECT_EQ(job.energy.covered, 40s);
    EXPECT_EQ(job.consumption.cpu_time, 340s);
}

TEST(Resume, ACounterThatNeverWrapsFillsAQuarterOfAnHourAtMost) {
    for (const auto& [gap, covered] : {std::pair{800s, 840s}, {1000s, 40s}}) {
        World world{std::nullopt};
        EXPECT_EQ(across_gap(world, [&, length = gap] { world.pass(length); }).energy.covered, covered);
    }
}

TEST(Resume, ALongGapInWhichAJobCameAndWentIsNotDividedByGuess) {
    World world;
    const NodeUsage job = across_gap(world, [&] {
        world.pass(30s);
        world.start_job(2);
        world.pass(10s);
        world.end_job(2);
        world.pass(30s);
    });
    EXPECT_EQ(job.energy.covered, 40s);
    EXPECT_EQ(world.jobs.at(2).consumption.cpu_time, 10s);
    EXPECT_FALSE(world.jobs.at(2).energy.total());
}

TEST(Resume, NorIsOneInWhichAJobWasSuspended) {
    World world{std::nullopt};
    const auto suspend_early = [&] {
        world.suspend(1);
        world.pass(600s);
    };
    // Filling the gap would charge ten minutes more.
    EXPECT_LE(across_gap(world, suspend_early).energy.total(), joules(125L * 40));
}

TEST(Resume, AStepThatWasKilledMeanwhileIsKnownToLackSomeUse) {
    for (const int status : {0, 3 << 8, 9}) {
        World world;
        world.start_job(1);
        world.pass(20s);
        world.kill_agent();
        world.wait_status = status;
        world.pass(5s);
        world.end_job(1);
        world.start_agent();
        EXPECT_EQ(!world.jobs.at(1).shortfall, status != 9);
    }
}

TEST(Resume, AJobThatEndedWithNoWordIsNotChargedForTheGap) {
    World world;
    world.start_job(1);
    world.pass(20s);
    world.kill_agent();
    world.vanish(1);
    world.pass(25s);
    world.start_agent();
    const NodeUsage& job = world.jobs.at(1);
    EXPECT_TRUE(job.ended);
    EXPECT_EQ(job.energy.total(), joules(125L * 20));
    EXPECT_TRUE(contains(job.shortfall, "missed the end"));
}

TEST(HookNotes, ComeBackOnceEachAndInOrderUpToATear) {
    const Scratch folder;
    const auto note = [&](RawJobId id) {
        HookEvent event;
        event.job.raw_id = id;
        event.at = MonoTime{id * 1s};
        add_hook_note(folder.path(), event, 99);
    };
    const auto file = [&] { return read_file(folder.path() + hook_notes_name).value(); };
    note(1);
    EXPECT_TRUE(list_folder(folder.path()).empty());
    folder.put(hook_notes_name, "");
    for (const RawJobId id : {3U, 2U, 3U, 4U}) note(id);
    const MissedEvents all = parse_hook_notes(file(), {});
    ASSERT_EQ(all.notes.size(), 3U);
    EXPECT_TRUE(all.are_all);
    EXPECT_EQ(all.notes[0].event.job.raw_id, 2U);
    EXPECT_EQ(all.notes[0].sender_pid, 99);
    EXPECT_TRUE(parse_hook_notes(file(), all.notes[2].noted).notes.empty());

    const MissedEvents torn = parse_hook_notes(file().substr(0, file().size() - 1), {});
    EXPECT_EQ(torn.notes.size(), 2U);
    EXPECT_FALSE(torn.are_all);

    folder.put(hook_notes_name, std::string(bytes_per_mib, 'x'));
    note(5);
    EXPECT_EQ(std::ssize(file()), bytes_per_mib);
}

}  // namespace
}  // namespace sjoule::test
