#pragma once

#include "programs/cli/commands.hpp"

namespace CLI {
class App;
}

// Each command's options and help.
namespace sjoule {

struct Calls {
    RunCall run;
    ReportCall report;
    LoadCall load;
    GraphCall graph;
    WebCall web;
    JobsCall jobs;
    UsageCall usage;
    AdviseCall advise;
    ImportCall import;
    NodesCall nodes;
    PolicyCall policy;
    WhenCall when;
    SimulateCall simulate;
    DoctorCall doctor;
    std::string cluster;
};

void add_commands(CLI::App& app, Calls& calls);

}  // namespace sjoule
