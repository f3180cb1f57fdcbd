#include "slurm/sacct/columns.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/model/text.hpp"
#include "slurm/sacct/values.hpp"

namespace sjoule::sacct {
namespace {

constexpr auto used_columns = std::to_array<Column>({
    {"JobID", Shape::id, Field::job_id},
    {"JobIDRaw", Shape::id, Field::raw_id},
    {"Cluster", Shape::word, Field::cluster},
    {"JobName", Shape::free_text, Field::name},
    {"User", Shape::word, Field::user},
    {"UID", Shape::figure, Field::uid},
    {"Account", Shape::word, Field::account},
    {"Partition", Shape::list, Field::partition},
    {"State", Shape::state, Field::state},
    {"ExitCode", Shape::exit_code, Field::exit_code},
    {"Submit", Shape::stamp, Field::submit},
    {"Start", Shape::stamp, Field::start},
    {"End", Shape::stamp, Field::end},
    {"Elapsed", Shape::duration, Field::elapsed},
    {"ElapsedRaw", Shape::figure, Field::elapsed_seconds},
    {"Suspended", Shape::duration, Field::suspended},
    {"Timelimit", Shape::duration, Field::limit},
    {"TimelimitRaw", Shape::figure, Field::limit_minutes},
    {"AllocCPUS", Shape::figure, Field::cpus},
    {"NCPUS", Shape::figure, Field::cpus},
    {"NNodes", Shape::figure, Field::nodes},
    {"AllocNodes", Shape::figure, Field::nodes},
    {"NTasks", Shape::figure, Field::tasks},
    {"NodeList", Shape::list, Field::hostlist},
    {"AllocTRES", Shape::tres, Field::allocation},
    {"ReqTRES", Shape::tres, Field::request},
    {"ReqMem", Shape::figure, Field::requested_memory},
    {"TotalCPU", Shape::duration, Field::cpu_time},
    {"UserCPU", Shape::duration, Field::user_time},
    {"SystemCPU", Shape::duration, Field::system_time},
    {"CPUTime", Shape::duration, Field::allocated_cpu_time},
    {"CPUTimeRAW", Shape::figure, Field::allocated_cpu_seconds},
    {"ConsumedEnergy", Shape::figure, Field::energy},
    {"ConsumedEnergyRaw", Shape::figure, Field::energy_joules},
    {"MaxRSS", Shape::figure, Field::task_peak},
    {"TRESUsageInTot", Shape::tres, Field::usage_in_total},
    {"TRESUsageInMax", Shape::tres, Field::usage_in_most},
    {"TRESUsageInAve", Shape::tres, Field::usage_in_mean},
    {"TRESUsageOutTot", Shape::tres, Field::usage_out_total},
    {"AveCPU", Shape::duration, Field::mean_cpu_time},
    {"AveRSS", Shape::figure, Field::mean_peak},
    {"AveDiskRead", Shape::figure, Field::mean_read},
    {"AveDiskWrite", Shape::figure, Field::mean_write},
    {"MaxDiskRead", Shape::figure, Field::most_read},
    {"MaxDiskWrite", Shape::figure, Field::most_write},
    {"Restarts", Shape::figure, Field::restarts},
    {"Exclusive", Shape::word, Field::exclusive},
    {"SubmitLine", Shape::free_text, Field::submit_line},
    {"Comment", Shape::free_text, Field::comment},
    {"WCKey", Shape::free_text, Field::wckey},
    {"WorkDir", Shape::free_text, Field::folder},
    {"StdOut", Shape::free_text, Field::output_file},
});

constexpr auto other_columns = std::to_array<std::pair<Shape, std::string_view>>({
    {Shape::free_text, "AdminComment Constraints Container Extra Licenses StdErr StdIn SystemComment"},
    {Shape::stamp, "Eligible"},
    {Shape::exit_code, "DerivedExitCode"},
    {Shape::duration, "MinCPU Planned PlannedCPU Reserved ResvCPU"},
    {Shape::figure,
     "AssocID AveCPUFreq AvePages AveVMSize DBIndex GID MaxDiskReadTask MaxDiskWriteTask MaxPages "
     "MaxPagesTask MaxRSSTask MaxVMSize MaxVMSizeTask MinCPUTask PlannedCPURAW Priority QOSRAW ReqCPUS "
     "ReqNodes ReservationId ResvCPURAW SegmentSize WCKeyID"},
    {Shape::word,
     "BlockID FailedNode Group Layout MaxDiskReadNode MaxDiskWriteNode MaxPagesNode MaxRSSNode "
     "MaxVMSizeNode McsLabel MinCPUNode OriginalSLUID OverSubscribe QOS Reason ReqCPUFreq ReqCPUFreqGov "
     "ReqCPUFreqMax ReqCPUFreqMin Reservation SLUID"},
    {Shape::list, "AllocGRES Flags QOSREQ ReqGRES ReqReservation"},
    {Shape::tres,
     "TRESUsageInMaxNode TRESUsageInMaxTask TRESUsageInMin TRESUsageInMinNode TRESUsageInMinTask "
     "TRESUsageOutAve TRESUsageOutMax TRESUsageOutMaxNode TRESUsageOutMaxTask TRESUsageOutMin "
     "TRESUsageOutMinNode TRESUsageOutMinTask"},
});

const std::vector<Column>& all_columns() {
    static const auto all = [] {
        std::vector<Column> columns{used_columns.begin(), used_columns.end()};
        for (const auto& [shape, names] : other_columns) {
            for (const auto name : words(names)) columns.push_back({name, shape});
        }
        return columns;
    }();
    return all;
}

}  // namespace

const Column* find_column(std::string_view name, bool cut) {
    const Column* begun = nullptr;
    int begun_count = 0;
    for (const Column& column : all_columns()) {
        if (equal_ignoring_case(name, column.name)) return &column;
        if (!cut || !equal_ignoring_case(name, column.name.substr(0, name.size()))) continue;
        // ConsumedEnergy, which comes first, reads its raw twin's cells just as well.
        if (begun != nullptr && column.field == Field::energy_joules) continue;
        begun = &column;
        ++begun_count;
    }
    return begun_count == 1 ? begun : nullptr;
}

}  // namespace sjoule::sacct
