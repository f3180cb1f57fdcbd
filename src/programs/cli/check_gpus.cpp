#include <fmt/core.h>

#include "doctor/gpu_comparison.hpp"
#include "output/terminal/progress.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/options.hpp"

namespace sjoule {
namespace {

struct GpuCheckCall {
    OutputChoice output;
    int seconds = 40;
};

int run_gpu_check(const GpuCheckCall& call, const Settings& settings) {
    const auto output = Output::open(call.output);
    if (!output) return report_failure(output.error());
    return show_findings(*output, with_progress(fmt::format("loading the GPUs for {} s", 3 * call.seconds),
                                                [&] { return compare_with_nvidia_smi(settings, call.seconds * 1s); }));
}

}  // namespace

Action check_gpus_command(CommandLine line) {
    const auto call = std::make_shared<GpuCheckCall>();
    add_output_options(line, call->output);
    line.option("--seconds", "SECONDS", &call->seconds, "How long each of the three loads lasts; 40 by default")
        .range(3, 90);
    line.footer(
        "It loads every GPU that CUDA shows it, so run it on GPUs that are yours. It needs no root and changes no "
        "setting.\n"
        "It exits 1 if a figure differs.\nExample: srun --gpus=1 sjoule check-gpus");
    return action_of(line, call, run_gpu_check);
}

}  // namespace sjoule
