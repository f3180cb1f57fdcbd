#pragma once

#include <algorithm>

#include "core/model/text.hpp"
#include "jobs/advice/job_advice.hpp"
#include "support/examples.hpp"

namespace sjoule::test {

using Ids = std::vector<std::string>;

// A healthy, measured job of two hours with 8 CPUs and 32 GiB on each node, for a test to spoil.
struct Case {
    Job job;
    AdviceFacts facts;
    Partitions partitions;
    AdviceSettings settings;

    explicit Case(std::int64_t nodes = 1) {
        job.id = JobId{7};
        job.user = "alice";
        job.account = "chem";
        job.partition = "main";
        job.state = JobState::completed;
        job.gpu_count = 0;
        job.numbered_steps = 1;
        job.elapsed_seconds = 7200;
        job.time.limit_seconds = 3 * 3600;
        job.used.energy.joules = 3'600'000;
        job.used.energy.held_joules = 1'440'000;
        job.used.energy.quality = Quality::measured;
        job.used.energy.coverage = 1;
        for (std::int64_t node = 1; node <= nodes; ++node) {
            job.hosts.push_back("n" + std::to_string(node));
            job.nodes.push_back({job.hosts.back(), {}});
        }
        job.node_count = nodes;
        cpus(8, 0.95).memory(32, 24).asked(nodes == 1 ? "--mem=1M --ntasks=1 --cpus-per-task" : "");
    }

    Case& asked(std::string_view options) {
        facts.demand.options = options;
        return *this;
    }

    Case& cpus(std::int64_t per_node, double efficiency) {
        const double seconds = static_cast<double>(per_node) * efficiency * *job.elapsed_seconds;
        for (NodeFigures& node : job.nodes) node.used.cpu = {seconds, efficiency};
        facts.demand.rms_cpus = static_cast<double>(per_node * *job.node_count) * efficiency;
        job.cpus = per_node * *job.node_count;
        job.used.cpu = {seconds * static_cast<double>(*job.node_count), efficiency};
        return *this;
    }

    Case& memory(std::int64_t node_gib, std::int64_t node_peak_gib) {
        const auto set = [&](MemoryFigures& figures, std::int64_t nodes) {
            figures.allocated_bytes = nodes * node_gib * gib;
            figures.peak_bytes = nodes * node_peak_gib * gib;
        };
        for (NodeFigures& node : job.nodes) set(node.used.memory, 1);
        set(job.used.memory, *job.node_count);
        facts.demand.node_bytes = node_peak_gib * gib;
        return *this;
    }

    // The same GPUs on each node, drawing from 50 W when idle to 350 W.
    Case& gpus(const std::vector<double>& utilizations) {
        for (const std::string& node : job.hosts) {
            std::int64_t index = 0;
            for (const double utilization : utilizations) {
                const double watts = 50 + 300 * utilization;
                job.gpus.push_back({node, "uuid", index++, "NVIDIA A100-SXM4-80GB",
                                    std::llround(watts * *job.elapsed_seconds), watts, 50, 400, utilization,
                                    utilization > 0 ? 40 * gib : 0, std::nullopt, 1});
                raise_to(facts.demand.gpu_bytes, job.gpus.back().memory_peak_bytes);
            }
        }
        job.gpu_count = std::ssize(job.gpus);
        return *this;
    }

    struct Phase {
        std::string name;
        double share = 0;  // Of the run.
        double gpu_utilization = 0;
    };

    Case& phases(const std::vector<Phase>& all) {
        double start = 0;
        for (const auto& [name, share, utilization] : all) {
            const double seconds = share * *job.elapsed_seconds;
            job.phases.push_back({name, seconds, {}, utilization, 0, {{start, start + seconds}}});
            job.phases.back().energy.gpu_joules = (50 + 300 * utilization) * seconds;
            start += seconds;
        }
        return *this;
    }

    Case& state(const std::string& name) {
        job.state = JobState::parse(name);
        return *this;
    }

    Case& limit(std::int64_t seconds) {
        job.time.limit_seconds = seconds;
        return *this;
    }

    Case& partition(const std::string& name, std::int64_t cpus, std::int64_t gpus, std::int64_t memory_gib) {
        partitions[name] = {cpus, gpus, memory_gib * gib, std::nullopt};
        return *this;
    }

    // As Slurm's accounting would have it.
    Case& accounted() {
        facts.from_accounting = true;
        facts.demand = {};
        facts.demand.node_bytes = job.nodes.front().used.memory.peak_bytes;
        facts.demand.is_sampled = true;
        job.nodes.clear();
        job.gpus.clear();
        job.used.energy = {};
        return *this;
    }

    // Every case also checks that CSV, which leaves out the texts, names the same advice.
    [[nodiscard]] std::vector<Advice> advice() const {
        AdviceFacts for_csv = facts;
        for_csv.ids_only = true;
        std::vector<Advice> all = advise_on_job(job, facts, partitions, settings);
        EXPECT_TRUE(
            std::ranges::equal(advise_on_job(job, for_csv, partitions, settings), all, {}, &Advice::id, &Advice::id));
        return all;
    }

    [[nodiscard]] Ids ids() const {
        Ids all;
        for (const Advice& each : advice()) all.push_back(each.id);
        return all;
    }

    // What its advice says to change: "Remove --gpus. | --mem=2G".
    [[nodiscard]] std::string changes() const {
        std::string all;
        for (const Advice& each : advice()) {
            const std::string& text = each.text;
            std::string change;
            if (const auto at = text.find("Remove "); at != std::string::npos)
                change = text.substr(at, text.find(" from the ", at) - at) + ".";
            if (const auto at = text.find("#SBATCH "); at != std::string::npos)
                add_sentence(change, text.substr(at + 8));
            if (!change.empty()) (all += all.empty() ? "" : " | ") += change;
        }
        return all;
    }

    // The text of its only advice, after the id.
    [[nodiscard]] std::string said() const {
        const auto all = advice();
        return all.size() == 1 ? all.front().id + ": " + all.front().text : testing::PrintToString(ids());
    }
};

}  // namespace sjoule::test
