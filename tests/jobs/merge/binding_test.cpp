#include <random>

#include "jobs/merge/attempts.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

// The rule in its plain form, which compares every part with every attempt and all of its parts.
std::optional<Duration> plain_distance(const NodeUsage& part, const Attempt& attempt) {
    if (part.identity.raw_id != attempt.identity.raw_id ||
        !could_be_equal(part.identity.restart_count, attempt.identity.restart_count))
        return std::nullopt;
    const auto start = attempt.start();
    const SlurmJob slurm = attempt.slurm.value_or(slurm_job());
    if (!start) {
        const bool may_have_started = part.first_seen + 10min >= slurm.submit && !is_final(slurm.state);
        return may_have_started ? std::optional<Duration>{10min} : std::nullopt;
    }
    const Duration late = slurm.end ? part.first_seen - attempt.end().value_or(*start) : 0ms;
    return std::max<Duration>({*start - part.first_seen, late, 0ms});
}

std::vector<Attempt> bound_plainly(const std::vector<SlurmJob>& jobs, std::vector<NodeUsage> parts) {
    std::vector<Attempt> attempts = attempts_in(jobs);
    std::ranges::sort(parts, {}, &NodeUsage::first_seen);
    for (const NodeUsage& part : parts) {
        Attempt* nearest = nullptr;
        Duration least = 10min;
        for (Attempt& attempt : attempts) {
            if (const auto apart = plain_distance(part, attempt); apart && *apart <= least) {
                least = *apart;
                nearest = &attempt;
            }
        }
        if (nearest == nullptr) nearest = &attempts.emplace_back();
        nearest->identity.fill_unknowns_from(part.identity);
        nearest->parts.push_back(part);
    }
    return attempts;
}

// Each node has one part, so its name tells which.
std::map<std::string, std::pair<WallTime, std::string>> attempt_of_each_node(const std::vector<Attempt>& attempts) {
    std::map<std::string, std::pair<WallTime, std::string>> found;
    for (const Attempt& attempt : attempts) {
        for (const NodeUsage& part : attempt.parts)
            found[part.node] = {attempt.slurm ? attempt.slurm->submit : WallTime{}, attempt.parts.front().node};
    }
    return found;
}

TEST(Binding, GivesEachPartToTheAttemptThatComparingAllPairsWould) {
    std::mt19937 random{23};  // NOLINT(bugprone-random-generator-seed)
    const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
    const auto any_identity = [&] {
        JobIdentity made = identity(static_cast<RawJobId>(7 + below(2)), below(3));
        if (below(2) == 0) made.restart_count.reset();
        return made;
    };
    for (int round = 0; round < 300; ++round) {
        std::vector<SlurmJob> jobs;
        for (int i = below(6); i > 0; --i) {
            SlurmJob& job = jobs.emplace_back(
                slurm_job(7, below(2) == 0 ? "COMPLETED" : "RUNNING", noon + below(120) * 1min + i * 1ms));
            job.identity = any_identity();
            if (below(4) == 0) job.start.reset();
            if (below(4) == 0) job.end.reset();
        }
        std::vector<NodeUsage> parts;
        for (int i = 0; i < 20; ++i) {
            NodeUsage& made = parts.emplace_back(part("n" + std::to_string(i), 7, noon + below(120) * 1min + i * 1ms));
            made.identity = any_identity();
            made.until = made.first_seen + below(20) * 1min;
        }
        ASSERT_EQ(attempt_of_each_node(bind_attempts(jobs, parts)), attempt_of_each_node(bound_plainly(jobs, parts)))
            << "in round " << round;
    }
}

}  // namespace
}  // namespace sjoule::test
