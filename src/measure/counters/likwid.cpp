#include "measure/counters/likwid.hpp"

#ifdef SJOULE_WITH_LIKWID

#include <likwid.h>

#include "core/system/shared_library.hpp"

namespace sjoule {
namespace {

struct Likwid {
    SharedLibrary library;
    SJOULE_IMPORT(topology_init);
    SJOULE_IMPORT(get_cpuInfo);
    SJOULE_IMPORT(get_configuration);
    SJOULE_IMPORT(perfgroup_readGroup);
    SJOULE_IMPORT(perfmon_init);
    SJOULE_IMPORT(perfmon_addEventSet);
    SJOULE_IMPORT(perfmon_setupCounters);
    SJOULE_IMPORT(perfmon_startCounters);
    SJOULE_IMPORT(perfmon_readCounters);
    SJOULE_IMPORT(perfmon_stopCounters);
    SJOULE_IMPORT(perfmon_getResult);
    SJOULE_IMPORT(perfmon_getTimeOfGroup);
    SJOULE_IMPORT(perfmon_finalize);
    SJOULE_IMPORT(timer_getCycleClock);
};

GroupReading reading_of(const Likwid& likwid, int id, const GroupInfo& group, int cpus) {
    GroupReading reading;
    for (int metric = 0; metric < group.nmetrics; ++metric)
        reading.formulas.emplace_back(group.metricnames[metric], group.metricformulas[metric]);
    for (int event = 0; event < group.nevents; ++event) {
        auto& by_cpu = reading.counts[group.counters[event]];
        for (int cpu = 0; cpu < cpus; ++cpu) by_cpu.push_back(likwid.perfmon_getResult(id, event, cpu));
    }
    reading.seconds = likwid.perfmon_getTimeOfGroup(id);
    reading.clock_hertz = static_cast<double>(likwid.timer_getCycleClock());
    return reading;
}

}  // namespace

Result<GroupReading> measure_with_likwid(const std::string& group, const std::vector<int>& cpus,
                                         const std::string& library_path, const std::function<bool()>& wait) {
    const Likwid likwid{SharedLibrary{"liblikwid.so.5", library_path}};
    if (!likwid.library.complete()) return fail("liblikwid.so.5 is not on the node. Load LIKWID's module");
    if (likwid.topology_init() != 0 || likwid.get_cpuInfo()->short_name == nullptr)
        return fail("it does not know this processor");
    GroupInfo info{};
    if (likwid.perfgroup_readGroup(likwid.get_configuration()->groupPath, likwid.get_cpuInfo()->short_name,
                                   group.c_str(), &info) != 0)
        return fail("it has no group " + group + " for this processor. likwid-perfctr -a lists them");
    const auto count = static_cast<int>(cpus.size());
    if (likwid.perfmon_init(count, cpus.data()) != 0) return fail("");

    const int id = likwid.perfmon_addEventSet(group.c_str());
    bool is_sound = id >= 0 && likwid.perfmon_setupCounters(id) == 0 && likwid.perfmon_startCounters() == 0;
    while (is_sound && wait()) is_sound = likwid.perfmon_readCounters() == 0;
    is_sound = is_sound && likwid.perfmon_stopCounters() == 0;
    Result<GroupReading> reading = fail("");
    if (is_sound) reading = reading_of(likwid, id, info, count);
    likwid.perfmon_finalize();
    return reading;
}

}  // namespace sjoule

#else

sjoule::Result<sjoule::GroupReading> sjoule::measure_with_likwid(const std::string&, const std::vector<int>&,
                                                                 const std::string&, const std::function<bool()>&) {
    return fail("this sjoule was built without it");
}

#endif
