#pragma once

#include <map>

#include "jobs/totals/period.hpp"

// Which jobs belong to one run of a workflow.
namespace sjoule {

// What holds a run's jobs together. With the second and the third, another run at the same time cannot be told from it.
enum class RunBasis : std::uint8_t { run_id, folder_and_time, time, tag, trace, job_id };

constexpr std::array<std::string_view, 6> run_basis_names{"run-id", "folder-and-time", "time",
                                                          "tag",    "trace",           "job-id"};
constexpr const auto& names_of(RunBasis) { return run_basis_names; }

// An engine submits its next jobs within seconds, unless it has work of its own to do in between.
constexpr std::chrono::minutes longest_pause_in_a_run{10};

struct Run {
    std::string id;                // "snakemake-4711", after its first job; or the tag.
    std::optional<Engine> engine;  // Of a tag, only if its jobs have just one.
    RunBasis basis = RunBasis::run_id;
    Text tag;
    Text user;
    Text cluster;
    bool has_overlap = false;  // Its jobs show that it is more than one run.
};

// A job that was stored before its labels were kept still has its name.
WorkflowLabels labels_of(const JobSummary& job);

// An agent has seen the job, and the hub has yet to hear from Slurm how it ended, or of the job at all.
inline bool awaits_slurm(const JobSummary& job) { return job.used.energy.coverage && (!job.state || !job.submit); }

// Stands for one piece of work in a run, and is the same for its retries. Empty if the job's name does not tell.
std::optional<std::size_t> task_key_of(const JobSummary& job, const WorkflowLabels& labels);

class Runs {
public:
    void add(const JobSummary& job);
    // Call it once, after all jobs were added.
    void divide();

    [[nodiscard]] std::size_t size() const { return runs_.size(); }
    [[nodiscard]] const Run& operator[](std::size_t place) const { return runs_.at(place).run; }
    // The time at which it was submitted, and its number.
    [[nodiscard]] std::pair<WallTime, std::uint32_t> last_job(std::size_t place) const {
        return runs_.at(place).last_job;
    }
    [[nodiscard]] bool reaches_into(std::size_t place, const Period& period) const;

    // A job can be in one run of each kind.
    [[nodiscard]] std::optional<std::size_t> engine_run_of(const JobSummary& job) const;
    [[nodiscard]] std::optional<std::size_t> tag_run_of(const JobSummary& job) const;

    // Those that a user can mean by a tag, a run's id, Snakemake's UUID or the id of any of a run's jobs.
    [[nodiscard]] std::vector<std::size_t> tagged(std::string_view tag) const;
    [[nodiscard]] std::vector<std::size_t> named(std::string_view id) const;

private:
    // What the jobs of one run of an engine have in common.
    struct Family {
        Text user;
        Text cluster;
        Engine engine = Engine::snakemake;
        std::optional<std::uint32_t> run_hash;
        std::optional<std::uint32_t> folder_hash;
        Text tag;  // Only where there is no `run_hash`.

        auto operator<=>(const Family&) const = default;
    };

    struct Member {
        WallTime submit;
        std::uint32_t number = 0;
        WallTime end;  // The highest time, if it has not ended.
        JobHandle handle;
        std::optional<std::size_t> task_key;
        std::size_t rule_key = 0;
        const std::string* tag = nullptr;
        bool completed = false;
        bool ran = false;
        bool awaits_slurm = false;
    };

    struct Found {
        Run run;
        const Family* family = nullptr;  // Null for a tag.
        WallTime first_submit = WallTime::max();
        std::pair<WallTime, std::uint32_t> last_job{};
        WallTime end{};
        std::vector<std::uint32_t> numbers{};
        bool has_several_engines = false;

        void take(const Member& member);
    };

    void place(const Member& member, std::size_t run);
    std::size_t begin_run(const Family& family, const Member& first);
    void divide_by_time(const Family& family, const std::vector<Member>& members);
    [[nodiscard]] std::optional<std::size_t> only_run_around(const Family& family, const Member& member,
                                                             std::size_t sure_runs) const;

    std::map<Family, std::vector<Member>> families_;
    std::map<std::pair<Text, std::string>, std::size_t> tags_;  // By user and tag.
    std::vector<Found> runs_;
    std::vector<std::pair<JobHandle, std::size_t>> places_;
};

}  // namespace sjoule
