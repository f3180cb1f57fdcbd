#include "core/model/mark.hpp"
#include "core/system/file.hpp"
#include "core/system/guarded_main.hpp"
#include "measure/counters/channel.hpp"
#include "measure/counters/helper.hpp"
#include "programs/cli/commands.hpp"

namespace sjoule {
namespace {

// jobload and jobgraph are links to this program.
int dispatch_by_name(int argc, char** argv) {
    if (argc > 1 && std::string_view{argv[1]} == counter_helper_flag)
        return run_counter_helper({argv + 2, argv + argc});
    const std::string_view name = program_invocation_short_name;
    std::vector<char*> arguments{argv, argv + argc};
    std::string command{name.starts_with("job") ? name.substr(3) : ""};
    const bool asks_version = argc == 2 && std::string_view{argv[1]} == "--version";
    if ((command == "load" || command == "graph") && argc > 0 && !asks_version)
        arguments.insert(arguments.begin() + 1, command.data());
    return run_command_line(commands, std::move(arguments));
}

// Even a wrong call, such as `--done $unset`, must not end a script that runs under `set -e`.
bool is_mark_in_job(int argc, char** argv) {
    return argc > 1 && std::string_view{argv[1]} == "mark" &&
           (environment(marks_variable) || environment("SLURM_JOB_ID"));
}

}  // namespace
}  // namespace sjoule

int main(int argc, char** argv) {
    const int status = sjoule::guarded_main([&] { return sjoule::dispatch_by_name(argc, argv); });
    return sjoule::is_mark_in_job(argc, argv) ? 0 : status;
}
