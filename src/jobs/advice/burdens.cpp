#include "jobs/advice/burdens.hpp"

#include <algorithm>

namespace sjoule::rules {
namespace {

RuleSpec spec(std::string_view id, double attention, double harmful, double per_minute) {
    constexpr double most = 1e15;
    return {id, {{"attention", attention, most}, {"harmful", harmful, most}, {"per_minute", per_minute, most}}};
}

}  // namespace

Burdens burdens_of(const Job& job) {
    FileCounts counts;
    std::int64_t files = 0;
    for (const FileSystemFigures& system : job.files) {
        if (system.kind != FileSystemKind::shared) continue;
        counts += system.counts;
        files += system.distinct_files;
    }
    const std::int64_t modules = counts[FileCount::python_opens];
    const std::int64_t small = counts[FileCount::small_transfers];
    const bool mostly_small = 2 * small > counts[FileCount::reads] + counts[FileCount::writes];
    // The count of files is an estimate, whose error must not pass for repeats.
    const std::int64_t repeats = counts[FileCount::opens] - files - files / 10 - modules;
    return {files,   std::max<std::int64_t>(repeats, 0),   mostly_small ? small : 0, counts[FileCount::locks],
            modules, job.used.io.slurm_queries.value_or(0)};
}

const BurdenRule& rule_for(Burden burden) {
    static const std::array<BurdenRule, 6> table{
        BurdenRule{spec("many-files", 2000, 100'000, 0), "opened about {} different files on shared file systems",
                   "Each costs a call to the metadata servers that everyone shares.",
                   "Keep them in one archive or SquashFS image, work on the node's own disk, and remove what is "
                   "intermediate.",
                   R"(tar -xf inputs.tar -C "$TMPDIR")"},
        BurdenRule{spec("rapid-opens", 100'000, 10'000'000, 600),
                   "opened files on shared file systems again at least {} times",
                   "Each open waits for the metadata servers that everyone shares.",
                   "Keep files open, or copy them to the node's own disk first.", ""},
        BurdenRule{spec("tiny-io", 100'000, 100'000'000, 6000),
                   "made {} reads and writes of under 512 bytes on shared file systems",
                   "They are built for large transfers, and small ones are slow for everyone.",
                   "Buffer output, flush it less often, or write to the node's own disk and copy the result back.", ""},
        BurdenRule{
            spec("file-locks", 2000, 100'000, 60), "took {} file locks on shared file systems",
            "Each is a round trip to a server, and stalls whoever else has the file open.",
            "Keep SQLite databases and lock files on the node's own disk. For HDF5 files that nobody is writing, "
            "set HDF5_USE_FILE_LOCKING=FALSE.",
            ""},
        BurdenRule{spec("python-environment", 1000, 100'000, 0),
                   "loaded {} Python modules from an environment on a shared file system",
                   "Every start of every process looks for each of them anew.",
                   "Put the environment in a container or a SquashFS image. Run a workflow engine such as Nextflow or "
                   "Snakemake outside the container, and let it start each task in one: containers do not nest, and "
                   "sbatch and srun start their work outside.",
                   "apptainer exec env.sif python3 script.py"},
        BurdenRule{spec("slurm-polling", 30, 2000, 2), "ran squeue, sinfo, sacct or scontrol {} times",
                   "Each is a question to the controller or database that serves everyone.",
                   "Use job dependencies or sbatch --wait, or have the workflow tool ask once a minute at most.",
                   "sbatch --dependency=afterok:JOB next.sh"},
    };
    return table.at(index_of(burden));
}

bool is_pressing(Burden burden, std::int64_t amount, double seconds, std::int64_t nodes, double least_per_minute) {
    const double sharers = burden == Burden::slurm_queries ? 1 : static_cast<double>(std::max<std::int64_t>(nodes, 1));
    return amount > 0 && static_cast<double>(amount) * 60 >= least_per_minute * seconds * sharers;
}

}  // namespace sjoule::rules
