#include "site/plan/made_up_cluster.hpp"

#include <algorithm>
#include <limits>
#include <list>
#include <numeric>
#include <queue>

namespace sjoule::test {
namespace {

// They differ on purpose from what the plan assumes.
constexpr std::int64_t suspend_seconds = 900;
constexpr std::int64_t boot_seconds = 300;
constexpr double boot_over_idle = 2.5;
constexpr double off_over_idle = 0.04;
constexpr int jobs_tried = 20;
constexpr std::int64_t long_ago = -made_up_year_seconds;

double seconds_in_year(std::int64_t from, std::int64_t to) {
    const auto cut = [](std::int64_t time) { return std::clamp<std::int64_t>(time, 0, made_up_year_seconds); };
    return static_cast<double>(cut(to) - cut(from));
}

double grams_of_a_watt(const std::vector<double>& grid, std::int64_t from, std::int64_t to) {
    double grams = 0;
    for (std::int64_t hour = std::max<std::int64_t>(from / 3600, 0); hour * 3600 < to && hour < std::ssize(grid);
         ++hour) {
        grams += grid[static_cast<std::size_t>(hour)] / 3.6e6 *
                 seconds_in_year(std::max(from, hour * 3600), std::min(to, hour * 3600 + 3600));
    }
    return grams;
}

// One partition. It starts whichever of the first waiting jobs fit, on the first nodes with room that are up.
class MadeUpPartition {
public:
    MadeUpPartition(const MadeUpSite& site, const std::vector<MadeUpJob>& jobs, bool has_gpus, bool powers_down,
                    std::vector<MadeUpRun>& runs)
        : jobs_{jobs},
          runs_{runs},
          empty_{has_gpus ? cores_of_a_gpu_node : cores_of_a_cpu_node, has_gpus ? gpus_of_a_gpu_node : 0},
          nodes_(static_cast<std::size_t>(has_gpus ? site.gpu_nodes : site.cpu_nodes), empty_),
          first_number_{has_gpus ? site.cpu_nodes : 0},
          node_watts_{idle_watts_of(site, empty_.cpus, empty_.gpus)},
          powers_down_{powers_down} {}

    void submit(std::size_t job) {
        run_until(jobs_[job].submit);
        queue_.push_back(job);
        if (queue_.size() <= jobs_tried && start(job, jobs_[job].submit)) queue_.pop_back();
    }

    // Gives the idle energy of its nodes, whether or not a job held them.
    double finish() {
        run_until(std::numeric_limits<std::int64_t>::max());
        for (const Node& node : nodes_) {
            if (is_off(node, made_up_year_seconds)) count_off(node, made_up_year_seconds);
        }
        return node_watts_ * (static_cast<double>(std::ssize(nodes_) * made_up_year_seconds) - saved_seconds_);
    }

private:
    struct Node {
        int cpus = 0;  // These two are free.
        int gpus = 0;
        std::int64_t idle_since = long_ago;
        std::int64_t up_at = long_ago;
    };
    using End = std::pair<std::int64_t, std::size_t>;

    [[nodiscard]] bool is_off(const Node& node, std::int64_t now) const {
        return powers_down_ && node.cpus == empty_.cpus && now > node.idle_since + suspend_seconds;
    }

    void count_off(const Node& node, std::int64_t until) {
        saved_seconds_ += (1 - off_over_idle) * seconds_in_year(node.idle_since + suspend_seconds, until);
    }

    bool start(std::size_t place, std::int64_t now) {
        const MadeUpJob& job = jobs_[place];
        std::vector<int> chosen;
        for (const bool off : {false, true}) {
            for (std::size_t i = 0; i < nodes_.size() && std::ssize(chosen) < job.nodes && (powers_down_ || !off);
                 ++i) {
                const Node& node = nodes_[i];
                if (node.cpus >= job.cpus && node.gpus >= job.gpus && is_off(node, now) == off)
                    chosen.push_back(first_number_ + static_cast<int>(i));
            }
        }
        if (std::ssize(chosen) < job.nodes) return false;
        std::int64_t ready = now;
        for (const int number : chosen) {
            Node& node = nodes_[static_cast<std::size_t>(number - first_number_)];
            if (is_off(node, now)) {
                count_off(node, now);
                node.up_at = now + boot_seconds;
                saved_seconds_ -= (boot_over_idle - 1) * seconds_in_year(now, node.up_at);
            }
            node.cpus -= job.cpus;
            node.gpus -= job.gpus;
            ready = std::max(ready, node.up_at);
        }
        runs_[place] = {ready, std::move(chosen)};
        ends_.emplace(ready + job.seconds, place);
        return true;
    }

    void run_until(std::int64_t time) {
        while (!ends_.empty() && ends_.top().first <= time) {
            const auto [now, place] = ends_.top();
            ends_.pop();
            for (const int number : runs_[place].nodes) {
                Node& node = nodes_[static_cast<std::size_t>(number - first_number_)];
                node.cpus += jobs_[place].cpus;
                node.gpus += jobs_[place].gpus;
                node.idle_since = now;
            }
            int failures = 0;
            for (auto job = queue_.begin(); job != queue_.end() && failures < jobs_tried;) {
                const bool started = start(*job, now);
                failures += started ? 0 : 1;
                job = started ? queue_.erase(job) : std::next(job);
            }
        }
    }

    const std::vector<MadeUpJob>& jobs_;
    std::vector<MadeUpRun>& runs_;
    Node empty_;
    std::vector<Node> nodes_;
    int first_number_;
    double node_watts_;
    bool powers_down_;
    double saved_seconds_ = 0;  // Of one idle node.
    std::list<std::size_t> queue_;
    std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
};

}  // namespace

double idle_watts_of(const MadeUpSite& site, double cpus, double gpus) {
    return site.idle_factor * (1.8 * cpus + 55 * gpus);
}

double work_watts_of(const MadeUpSite& site, const MadeUpJob& job) {
    const double watts = site.work_factor * job.nodes * (4.2 * job.busy_cpus + 345 * job.gpus * job.gpu_use);
    return job.is_slowed ? watts * (1 - job.power_cut) : watts;
}

MadeUpOutcome run_made_up_jobs(const MadeUpSite& site, const std::vector<MadeUpJob>& jobs,
                               const std::vector<double>& grid, bool powers_down) {
    MadeUpOutcome outcome{std::vector<MadeUpRun>(jobs.size())};
    MadeUpPartition cpus{site, jobs, false, powers_down, outcome.runs};
    MadeUpPartition gpus{site, jobs, true, powers_down, outcome.runs};
    std::vector<std::size_t> order(jobs.size());
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return jobs[a].submit < jobs[b].submit; });
    for (const std::size_t job : order) (jobs[job].gpus > 0 ? gpus : cpus).submit(job);
    outcome.kwh = (cpus.finish() + gpus.finish()) / 3.6e6;

    const double all_idle =
        idle_watts_of(site, site.cpu_nodes * cores_of_a_cpu_node + site.gpu_nodes * cores_of_a_gpu_node,
                      site.gpu_nodes * gpus_of_a_gpu_node);
    outcome.idle_kwh = all_idle * made_up_year_seconds / 3.6e6;
    outcome.grams = all_idle * grams_of_a_watt(grid, 0, made_up_year_seconds);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        const MadeUpJob& job = jobs[i];
        const std::int64_t start = outcome.runs[i].start;
        // Work that a longer queue pushes out of the year is not saved.
        outcome.kwh += work_watts_of(site, job) * seconds_in_year(job.submit, job.submit + job.working_seconds) / 3.6e6;
        outcome.grams += work_watts_of(site, job) * grams_of_a_watt(grid, start, start + job.working_seconds);
        outcome.idle_kwh -=
            job.nodes * idle_watts_of(site, job.cpus, job.gpus) * seconds_in_year(start, start + job.seconds) / 3.6e6;
    }
    return outcome;
}

}  // namespace sjoule::test
