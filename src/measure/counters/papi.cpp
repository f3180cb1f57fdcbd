#include <fmt/format.h>

#include "measure/counters/event_plan.hpp"

#ifdef SJOULE_WITH_PAPI

#include <papi.h>
#include <perfmon/pfmlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "core/model/ranges.hpp"
#include "core/system/file.hpp"
#include "core/system/shared_library.hpp"

namespace sjoule {
namespace {

// libpfm's own header for this brings a second definition of perf_event_attr.
struct PerfEncoding {
    perf_event_attr* attr = nullptr;
    char** full_name = nullptr;
    std::size_t size = sizeof(PerfEncoding);
    int index = 0;
    int cpu = -1;
    int flags = 0;
    int padding = 0;
};

struct Papi {
    SharedLibrary library;
    SJOULE_IMPORT(PAPI_library_init);
    SJOULE_IMPORT(PAPI_event_name_to_code);
    SJOULE_IMPORT(PAPI_get_event_info);
    // PAPI has loaded libpfm, or has a copy inside it.
    SJOULE_IMPORT(pfm_initialize);
    SJOULE_IMPORT(pfm_get_os_event_encoding);
};

// PAPI's soname has its minor version, and a site's modules have several. These are newest first.
constexpr auto papi_releases =
    std::to_array<std::pair<unsigned, unsigned>>({{7, 3}, {7, 2}, {7, 1}, {7, 0}, {6, 0}, {5, 7}, {5, 6}});

std::optional<Papi> start_papi(const std::string& library_path) {
    const Papi papi{SharedLibrary::first_of(
        to_vector(papi_releases,
                  [](auto release) { return fmt::format("libpapi.so.{}.{}", release.first, release.second); }),
        library_path)};
    if (!papi.library.complete()) return std::nullopt;
    // It starts only when it is given its own version.
    for (const auto& [major, minor] : papi_releases) {
        const auto version = static_cast<int>(major << 24U | minor << 16U);
        if (papi.PAPI_library_init(version) == version) return papi;
    }
    return std::nullopt;
}

// Later releases add members at the end of the struct, and write to them.
struct EventInfo {
    PAPI_event_info_t known{};
    std::array<char, 65536> later_members{};
};

// PAPI has no presets for a processor that is newer than itself. The kernel has these two for every processor.
std::string kernel_event_for(const std::string& preset) {
    if (preset == "PAPI_TOT_INS") return "perf::INSTRUCTIONS";
    return preset == "PAPI_TOT_CYC" ? "perf::CYCLES" : "";
}

// Of each row, the first that this processor has.
const std::vector<std::vector<std::string>>& usual_events() {
    static const std::vector<std::vector<std::string>> rows{{"PAPI_TOT_INS"},
                                                            {"PAPI_TOT_CYC"},
                                                            {"PAPI_FP_OPS", "PAPI_DP_OPS"},
                                                            {"PAPI_FP_OPS", "PAPI_SP_OPS"},
                                                            {"PAPI_L3_TCM", "PAPI_L2_TCM", "PAPI_L2_DCM"},
                                                            {"perf::TASK-CLOCK"},
                                                            {"perf::PAGE-FAULTS"}};
    return rows;
}

Result<std::string> formula_of(const PAPI_event_info_t& info) {
    const std::string_view kind{static_cast<const char*>(info.derived)};
    if (kind == "NOT_DERIVED" || kind == "DERIVED_CMPD") return "N0";
    const std::string_view postfix{static_cast<const char*>(info.postfix)};
    if (kind == "DERIVED_POSTFIX" && postfix.find('#') == std::string_view::npos) return std::string{postfix};
    if (kind != "DERIVED_ADD" && kind != "DERIVED_SUB") return fail("PAPI defines it as a rate, which has no total");
    std::string formula = "N0";
    for (unsigned i = 1; i < info.count; ++i) formula += fmt::format("|N{}|{}", i, kind == "DERIVED_ADD" ? '+' : '-');
    return formula;
}

// In user mode alone these would read 0.
bool happens_in_kernel(const perf_event_attr& event) {
    return event.type == PERF_TYPE_TRACEPOINT ||
           (event.type == PERF_TYPE_SOFTWARE &&
            (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES || event.config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

std::string why_refused(int code) {
    if (code == EACCES || code == EPERM)
        return "the kernel does not allow it (kernel.perf_event_paranoid is " +
               read_line("/proc/sys/kernel/perf_event_paranoid") + ")";
    if (code == ENOENT || code == ENODEV || code == EOPNOTSUPP)
        return "the kernel has no such counter here, as is usual on a virtual machine";
    return system_error("the kernel cannot count it for a task", code).message;
}

class Planner {
public:
    explicit Planner(const Papi& papi) : papi_{papi} {}

    Result<> add(const std::string& name) {
        if (std::ranges::find(plan.events, name, &PlannedEvent::name) != plan.events.end()) return {};
        const std::size_t natives_before = plan.natives.size();
        auto event = resolve(name);
        if (event) plan.events.push_back(std::move(*event));
        if (!event) plan.natives.resize(natives_before);
        return event.map([](const PlannedEvent&) {});
    }

    EventPlan plan;

private:
    Result<PlannedEvent> resolve(const std::string& name) {
        const auto as_native = [&](const std::string& event) {
            return native(event).map([&](std::size_t index) { return PlannedEvent{name, "N0", {index}}; });
        };
        // PAPI's names of the CPU's native events are libpfm's.
        if (!name.starts_with("PAPI_")) return as_native(name);
        int code = 0;
        EventInfo described;
        const PAPI_event_info_t& info = described.known;
        const bool is_known = papi_.PAPI_event_name_to_code(name.c_str(), &code) == PAPI_OK;
        if (!is_known || papi_.PAPI_get_event_info(code, &described.known) != PAPI_OK || info.count == 0) {
            if (const std::string event = kernel_event_for(name); !event.empty()) return as_native(event);
            return fail(is_known ? "PAPI does not define it for this processor"
                                 : "PAPI has no such event here (papi_avail lists them)");
        }
        const auto formula = formula_of(info);
        if (!formula) return fail(formula.error());
        PlannedEvent event{name, *formula, {}};
        for (unsigned i = 0; i < std::min<unsigned>(info.count, PAPI_MAX_INFO_TERMS); ++i) {
            const auto index = native(static_cast<const char*>(info.name[i]));
            if (!index) return fail(index.error());
            event.operands.push_back(*index);
        }
        return event;
    }

    Result<std::size_t> native(const std::string& name) {
        perf_event_attr event{};
        event.size = sizeof event;
        PerfEncoding encoding{&event};
        if (papi_.pfm_get_os_event_encoding(name.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &encoding) != PFM_SUCCESS)
            return fail("PAPI has no such event of the CPU here (papi_native_avail lists them)");
        if (happens_in_kernel(event)) event.exclude_kernel = 0;
        event.size = sizeof event;
        event.sample_period = 0;
        event.freq = 0;
        event.disabled = event.inherit = event.enable_on_exec = 1;
        event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        for (std::size_t i = 0; i < plan.natives.size(); ++i) {
            // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both were zeroed whole.
            if (std::memcmp(&plan.natives[i], &event, sizeof event) == 0) return i;
        }
        if (!open_event(event)) return fail(why_refused(errno));
        if (plan.natives.size() == most_native_events) return fail("64 native events are the most at once");
        plan.natives.push_back(event);
        return plan.natives.size() - 1;
    }

    const Papi& papi_;
};

}  // namespace

EventPlan plan_with_papi(const std::vector<std::string>& names, const std::string& library_path) {
    // Where the kernel allows no counters, PAPI only says that it knows no event.
    perf_event_attr clock{};
    clock.size = sizeof clock;
    clock.type = PERF_TYPE_SOFTWARE;
    clock.exclude_kernel = 1;
    if (!open_event(clock)) return {{}, {}, "Nothing was counted, since " + why_refused(errno) + "."};

    const auto papi = start_papi(library_path);
    if (!papi)
        return {{},
                {},
                "Nothing was counted: no libpapi.so from 5.6 to 7.3 is on the node, or it did not start. Load PAPI's "
                "module."};

    papi->pfm_initialize();
    Planner planner{*papi};
    std::map<std::string, std::vector<std::string>> names_by_reason;
    for (const std::string& name : names) {
        if (const auto added = planner.add(name); !added) names_by_reason[added.error().message].push_back(name);
    }
    for (const auto& choices : names.empty() ? usual_events() : std::vector<std::vector<std::string>>{}) {
        Result<> added;
        for (const std::string& name : choices) {
            added = planner.add(name);
            if (added) break;
        }
        // Nobody asked for the others by name, and many processors lack one.
        if (!added && choices.front() == "PAPI_TOT_INS")
            names_by_reason[added.error().message].emplace_back("the processor's events");
    }
    for (const auto& [reason, some] : names_by_reason)
        add_sentence(planner.plan.note, fmt::format("Not counted: {}, since {}.", fmt::join(some, ", "), reason));
    return planner.plan;
}

}  // namespace sjoule

#else

sjoule::EventPlan sjoule::plan_with_papi(const std::vector<std::string>&, const std::string&) {
    return {{}, {}, "Nothing was counted: this sjoule was built without PAPI."};
}

#endif
