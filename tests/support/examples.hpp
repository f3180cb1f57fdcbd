#pragma once

#include <gtest/gtest.h>

#include "core/model/notes.hpp"
#include "core/model/usage.hpp"

namespace sjoule::test {

constexpr WallTime noon = from_unix_seconds(1'800'014'400);
constexpr std::uint32_t alice = 1001;
constexpr std::uint32_t bob = 1002;
constexpr std::int64_t gib = 1024 * bytes_per_mib;

inline JobIdentity identity(RawJobId raw_id, int restart_count = 0) {
    return {raw_id, restart_count, std::nullopt, alice, "alice", "chem", "main", "md-run", "n[1-2]", 8};
}

// Four cores for 100 s at 150 W, half of them busy.
inline NodeUsage part(const std::string& node, RawJobId raw_id = 7, WallTime start = noon) {
    NodeUsage usage;
    usage.node = node;
    usage.identity = identity(raw_id);
    usage.first_seen = start;
    usage.until = start + 100s;
    usage.ended = usage.saw_prolog = true;
    usage.cores = 4;
    usage.allocated_memory_bytes = 8 * gib;
    usage.consumption = {200s, 2 * gib, gib, 0, 4096, 1024};
    usage.energy.charge(Part::cpu, Quality::apportioned, joules(5000), joules(10000));
    usage.energy.meter = joules(30000);
    usage.energy.covered = 100s;
    usage.steps = {{"0", start, usage.until, true, 4, 0, usage.consumption, usage.energy}};
    usage.sources = {"RAPL"};
    return usage;
}

inline SlurmJob slurm_job(RawJobId raw_id = 7, const std::string& state = "COMPLETED", WallTime start = noon) {
    return {identity(raw_id), start - 5s, start, start + 100s, JobState::parse(state), 1000s, 0, 16 * gib, {}, false};
}

// A minute in which a CPU meter read 30 J, a third of them for jobs.
inline LedgerSpan minute_of_books(WallTime from, std::int64_t times = 1) {
    const auto of = [&](std::int64_t amount) { return joules(amount * times); };
    return {from, from + 1min, {of(30), of(10), of(15), of(5), {}, 1min, of(4), {of(30), {}, {}, {}}, 2s}};
}

inline testing::AssertionResult contains(std::string_view text, std::string_view piece) {
    if (text.find(piece) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "\"" << piece << "\" is not in:\n" << text;
}

inline testing::AssertionResult contains(const std::optional<Note>& note, std::string_view piece) {
    return contains(note ? note->text : "", piece);
}

}  // namespace sjoule::test
