#pragma once

#include "core/model/job.hpp"
#include "core/model/time_zone.hpp"
#include "output/text/text_page.hpp"

// What is said of a job above all else, alike in its report, its graph and its page.
namespace sjoule {

// These three are printable.
std::string title_of(const JobRecord& job);
std::string owner_of(const JobRecord& job);
// "COMPLETED in 2h 14m on gpu[03-04]"
std::string ending_of(const JobRecord& job);

// "cluster alpha", for a job known from accounting, whose records can be of several clusters. It is printable too.
std::string cluster_of(const Job& job);

// "tag paper", or nothing. It is printable too.
std::string tag_of(const JobRecord& job);

// Whether its energy, and so its cost and carbon, lack a twentieth of the run or more, or may lack its GPUs.
bool is_short(const Job& job);
// Each is "at least " if the job's notes or missing nodes make the figure a lower bound.
std::string cpu_bound_words(const Job& job);
std::string io_bound_words(const Job& job);
std::string memory_bound_words(const Job& job);
// "8 CPUs", or "57.6 CPUs on average" for a job that changed size. Empty is unknown.
std::string describe_held_cpus(const JobRecord& job);
// "It changed size, and held 64 CPUs at most."
std::string describe_resizing(const JobRecord& job);
// "1.20 EUR", with "~" before an estimate.
std::string format_cost(const Job& job);

// "measured (whole nodes: IPMI, RAPL; 100% of the run)"
std::string how_known(const Job& job);
std::vector<std::string> describe_missing(const Job& job);
// How its energy is known, what is missing, and its notes.
std::vector<std::string> caveats_of(const Job& job);

// "185 W" for each of them, or "~185 W" if a model gave any. Empty is unknown.
std::string mean_gpu_watts(const std::vector<GpuFigures>& gpus);
Real mean_of(const std::vector<GpuFigures>& gpus, Real GpuFigures::* field);

// What the policy says of it, and then its advice.
std::vector<Advice> notices_and_advice(const Job& job, const TimeZone& zone);

struct Tile {
    std::string label;
    std::string figure;  // Empty is unknown.
    std::string remark;
};

std::vector<Tile> tiles_of(const Job& job);

// What was seen inside a job: its file operations, its nodes' traffic and its counters.

struct Remark {
    std::string label;
    std::string text;
};

// As the report's rows. Those of one label follow one another.
std::vector<Remark> remarks_on_files(const Job& job);
std::vector<Remark> remarks_on_counters(const Job& job);

}  // namespace sjoule
