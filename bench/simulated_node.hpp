#pragma once

#include <deque>
#include <list>
#include <random>

#include "measure/ledger/ledger.hpp"

// A two-socket node whose jobs each have a known cost, read through its meters by the real ledger.
namespace sjoule::bench {

struct JobKind {
    double busy = 1;  // The share of its cores that work.
    double package_watts_per_busy_core = 4;
    double dram_watts_per_busy_core = 0.4;
    double gpu_share = 0;  // Of one GPU.
    double gpu_work_watts = 0;
    double sm_activity = 0;  // Of its own part of the GPU.
};

struct Load {
    std::string name;
    std::vector<JobKind> kinds;
    int most_cores = 64;  // Jobs start while they fit in this many.
    int mean_seconds = 900;
    bool has_rapl = true;
    bool baselines_learned = true;
    int node_meter_lag_seconds = 1;
    bool has_gpu_activity = true;
};

// In joules: what a job truly cost, and what each method charged it.
struct Bill {
    double truth = 0;
    double ledger = 0;
    double whole_node = 0;
    double by_cores = 0;
    double by_cpu_time = 0;
};

class SimulatedNode {
public:
    SimulatedNode(Load load, unsigned seed);

    // The bills of the jobs that ended in that time.
    std::vector<Bill> run(Duration length);

private:
    struct Job {
        Ledger::AccountId id = 0;
        JobKind kind;
        std::vector<double> cores;
        std::size_t gpu = 0;
        JobAccount* account = nullptr;
        double cpu_seconds_unread = 0;
        Bill bill;

        [[nodiscard]] double all_cores() const { return cores[0] + cores[1]; }
    };

    [[nodiscard]] std::vector<MeterInfo> describe_meters() const;
    double uniform();
    bool start_a_job();
    void draw_for_a_second();
    void read_meters();

    Load load_;
    std::size_t gpus_;
    std::mt19937 random_;
    MonoTime now_;
    Ledger ledger_;
    std::list<Job> jobs_;
    Ledger::AccountId next_id_ = 0;
    std::vector<double> counters_;
    std::deque<double> recent_node_watts_;
    double cpu_seconds_unread_ = 0;
};

}  // namespace sjoule::bench
