// A stand-in for liblikwid with one group, MEM_DP. Each second, every CPU retires 2e9 instructions in 1e9 cycles and
// does 5e8 scalar operations, and the socket reads 1e7 cache lines.
#include <likwid.h>

#include <array>
#include <chrono>
#include <string>

namespace {

using Clock = std::chrono::steady_clock;

struct Simulation {
    std::array<std::string, 4> counters{"FIXC0", "FIXC1", "PMC1", "MBOX0C0"};
    std::array<double, 4> rates{2e9, 1e9, 5e8, 1e7};
    std::array<std::string, 4> names{"Runtime (RDTSC) [s]", "CPI", "DP [MFLOP/s]", "Memory bandwidth [MBytes/s]"};
    std::array<std::string, 4> formulas{"time", "FIXC1/FIXC0", "1.0E-06*PMC1/time", "1.0E-06*MBOX0C0*64.0/time"};
    std::array<std::array<char*, 4>, 3> pointers{};
    std::string architecture = "simulated";
    CpuInfo cpu{};
    Likwid_Configuration configuration{};
    Clock::time_point start;
    double seconds = 0;
};

Simulation& simulation() {
    static Simulation state;
    return state;
}

char** pointers_to(std::array<std::string, 4>& texts, std::size_t list) {
    auto& pointers = simulation().pointers.at(list);
    for (std::size_t i = 0; i < texts.size(); ++i) pointers.at(i) = texts.at(i).data();
    return pointers.data();
}

}  // namespace

int topology_init() {
    simulation().cpu.short_name = simulation().architecture.data();
    return 0;
}

CpuInfo_t get_cpuInfo() { return &simulation().cpu; }
Configuration_t get_configuration() { return &simulation().configuration; }

int perfgroup_readGroup(const char*, const char*, const char* groupname, GroupInfo* ginfo) {
    ginfo->nevents = ginfo->nmetrics = 4;
    ginfo->counters = pointers_to(simulation().counters, 0);
    ginfo->metricnames = pointers_to(simulation().names, 1);
    ginfo->metricformulas = pointers_to(simulation().formulas, 2);
    return std::string{groupname} == "MEM_DP" ? 0 : -EACCES;
}

int perfmon_init(int nrThreads, const int*) { return nrThreads > 0 ? 0 : -EINVAL; }
int perfmon_addEventSet(const char*) { return 0; }
int perfmon_setupCounters(int) { return 0; }
int perfmon_readCounters() { return 0; }
void perfmon_finalize() {}
uint64_t timer_getCycleClock() { return 2'000'000'000; }

int perfmon_startCounters() {
    simulation().start = Clock::now();
    return 0;
}

int perfmon_stopCounters() {
    simulation().seconds = std::chrono::duration<double>{Clock::now() - simulation().start}.count();
    return 0;
}

double perfmon_getTimeOfGroup(int) { return simulation().seconds; }

double perfmon_getResult(int, int eventId, int threadId) {
    const bool is_the_sockets = eventId == 3;
    return is_the_sockets && threadId > 0
               ? 0
               : simulation().rates.at(static_cast<std::size_t>(eventId)) * simulation().seconds;
}
