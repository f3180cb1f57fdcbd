#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "site/plan/planned_dump.hpp"

namespace sjoule::test {

// A job that runs at the same hours of each day. By the model, a CPU draws 1.8 W idle and 6 W busy.
struct DailyJob {
    std::string hosts = "n1";
    int from_hour = 0;
    int hours = 24;
    int cpus = 10;
    double cpu_use = 1;
    std::string state = "COMPLETED";
    std::string name = "a";
    int gpus = 0;
    double gpu_use = 0;
    int nodes = 1;
    int watts = 0;       // By Slurm's meters.
    std::string user{};  // Each name has its own by default.
    std::string cluster = "one";
    std::string partition = "main";
    int first_day = -2;
    int last_day = 22;
    bool is_written = false;  // Its watts were written into accounting afterwards, so its step has none.
};

// Its period is the first 20 days of the year.
class SmallDump : public PlannedDump {
public:
    static constexpr double days = 20;

    explicit SmallDump(const std::vector<DailyJob>& jobs, const IntensitySlots& grid = {}, Settings settings = {},
                       int id_step = 1)
        : PlannedDump{text_of_jobs(jobs, id_step), grid, std::move(settings)} {
        inputs.period.to = day(20);
    }

    static WallTime day(int number) { return made_up_new_year + std::chrono::days{number}; }
    [[nodiscard]] double idle_watts() const { return kwh_in(idle()) * 1000 / (24 * days); }
    [[nodiscard]] Lever lever(std::string_view id) const { return lever_in(plan(), id); }

private:
    static std::string text_of_jobs(const std::vector<DailyJob>& jobs, int id_step) {
        std::string text =
            "JobID|Cluster|JobName|User|Partition|State|Start|End|NodeList|AllocTRES|TotalCPU|ConsumedEnergyRaw|NTasks|"
            "TRESUsageInTot\n";
        int id = 0;
        for (const DailyJob& job : jobs) {
            for (int number = job.first_day; number < job.last_day; ++number) {
                const std::int64_t start = to_unix_seconds(day(number) + std::chrono::hours{job.from_hour});
                const std::int64_t seconds = std::int64_t{3600} * job.hours;
                const std::string rest = fmt::format(
                    "{}|{}|{}|{}|cpu={},{}mem=8G,node={}|{}:00:00", job.state, start, start + seconds, job.hosts,
                    job.cpus, job.gpus > 0 ? fmt::format("gres/gpu:a100={0},gres/gpu={0},", job.gpus) : "", job.nodes,
                    std::llround(job.hours * job.cpus * job.cpu_use));
                const std::string gpus =
                    fmt::format("gres/gpumem=1G,gres/gpuutil={:.0f},", 100 * job.gpu_use * job.gpus);
                text += fmt::format("{0}|{1}|{2}|{3}|{4}|{5}|{7}||\n{0}.batch|{1}|batch|||{5}|{8}|1|{6}mem=1G\n",
                                    id += id_step, job.cluster, job.name, job.user.empty() ? "u" + job.name : job.user,
                                    job.partition, rest, job.gpus > 0 && job.gpu_use >= 0 ? gpus : "",
                                    job.watts * seconds, job.is_written ? 0 : job.watts * seconds);
            }
        }
        return text;
    }
};

inline testing::AssertionResult mentions(const std::string& text, std::string_view part) {
    return testing::AssertionResult{text.find(part) != std::string::npos} << text;
}

}  // namespace sjoule::test
