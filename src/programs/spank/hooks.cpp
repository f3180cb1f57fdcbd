#include <array>
#include <exception>

#include "core/model/mark.hpp"
#include "core/model/tag.hpp"
#include "programs/spank/client_hooks.hpp"
#include "programs/spank/inheritance.hpp"
#include "programs/spank/node_hooks.hpp"

namespace sjoule::spank {
namespace {

// Slurm gives hooks no place of their own for state.
struct Plugin {
    Options options;
    StepHooks step;
    ClientHooks client;
};

// Never destroyed: srun calls the exit hook from atexit, which may be after static destructors.
Plugin& plugin() {
    static auto* const instance = new Plugin;
    return *instance;
}

bool in_step() { return spank_context() == S_CTX_REMOTE; }
bool in_client() { return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR; }

// A hook that fails can drain the node, which is worse than losing one job's figures.
template <class Body>
int never_fail(const char* hook, Body body) noexcept {
    try {
        body();
    } catch (const std::exception& error) {
        slurm_error("sjoule: %s: %s; the job runs on", hook, error.what());
    } catch (...) {
        slurm_error("sjoule: %s failed; the job runs on", hook);
    }
    return ESPANK_SUCCESS;
}

enum OptionNumber : std::uint8_t {
    report_option,
    interval_option,
    delay_option,
    counters_option,
    tag_option,
    save_option
};

// A bad value stops a submission. On a node it can only have been forged, and is passed over.
int take_option(int number, const char* value, int) {
    bool refused = false;
    never_fail("option", [&] {
        Options& options = plugin().options;
        constexpr std::array takers{&Options::take_report,   &Options::take_interval, &Options::take_delay,
                                    &Options::take_counters, &Options::take_tag,      &Options::take_slowdown};
        const auto taken = (options.*takers.at(static_cast<std::size_t>(number)))(value);
        if (taken && number == report_option) options.report_was_chosen = true;
        refused = !taken && in_client();
        if (refused) slurm_error("%s", taken.error().message.c_str());
    });
    return refused ? -1 : 0;
}

constexpr int needs_value = 1;
constexpr int may_have_value = 2;

// Slurm copies the texts and never writes to them, though its struct does not say so.
spank_option make_option(const char* name, const char* value, const char* help, int has_value, OptionNumber number) {
    return {const_cast<char*>(name), const_cast<char*>(value), const_cast<char*>(help), has_value, number, take_option};
}

void take_site_arguments(int count, char** arguments) {
    for (int i = 0; i < count; ++i) {
        const auto taken = plugin().options.take_site_argument(arguments[i]);
        if (!taken && spank_context() == S_CTX_SLURMD) slurm_error("sjoule: %s", taken.error().message.c_str());
    }
}

void init(spank_t spank, int count, char** arguments) {
    take_site_arguments(count, arguments);
    if (in_client()) plugin().client.init();
    for (spank_option option :
         {make_option("energy-report", "text,json,csv,html,hdf5",
                      "Report the job's energy and efficiency when it ends: as text in its output (the default), or in "
                      "sjoule-JOBID.json, .csv, .html or .h5 in its working folder.",
                      may_have_value, report_option),
          make_option("energy-interval", "SECONDS", "Sample this job more finely, down to every second.", needs_value,
                      interval_option),
          make_option("energy-counters", "papi[:EVENT,...]|likwid:GROUP",
                      "Count the processor's events in every step, and report them. none turns it off for one srun.",
                      needs_value, counters_option),
          make_option("energy-tag", "TAG",
                      "Label the job, so that sjoule can add it up with others. The default is $SJOULE_TAG.",
                      needs_value, tag_option),
          make_option("energy-save", "PERCENT%",
                      "Accept this much slowdown to save energy. The default is 5%. 0 opts out of the site's default.",
                      may_have_value, save_option),
          make_option("carbon-delay", "DURATION",
                      "Let a batch job wait this long, such as 12h, for cleaner electricity. 0 opts out of the site's "
                      "default.",
                      needs_value, delay_option)}) {
        spank_option_register(spank, &option);
    }
}

// The request is taken out of the job's environment, from which any program could pass it on to another job.
void take_batch_option(spank_t spank, std::string_view name, OptionNumber number, bool was_given) {
    const std::string variable = client_variable(name);
    if (const auto value = find_job_variable(spank, variable); value && !was_given)
        take_option(number, value->c_str(), 1);
    spank_unsetenv(spank, variable.c_str());
}

void options_taken(spank_t spank) {
    const Options& options = plugin().options;
    if (in_client()) ClientHooks::options_taken(spank, options);
    if (!in_step()) return;
    if (const auto job = item<std::uint32_t>(spank, S_JOB_ID)) {
        const std::string socket = options.run_dir + marks_folder_name + "/" + std::to_string(*job);
        spank_setenv(spank, marks_variable, socket.c_str(), 1);
    }
    if (!is_batch_step(spank)) {
        const std::string counters = options.counters ? "" : job_variable(spank, counters_variable);
        if (!counters.empty()) take_option(counters_option, counters.c_str(), 1);
        if (!options.slowdown_basis_points)
            plugin().options.slowdown_basis_points =
                parse_integer<std::uint16_t>(job_variable(spank, slowdown_variable));
        return;
    }
    plugin().step.hide_inherited_restart_count(spank);
    take_batch_option(spank, report_name, report_option, options.report_was_chosen);
    take_batch_option(spank, counters_name, counters_option, options.counters.has_value());
    take_batch_option(spank, save_name, save_option, options.slowdown_basis_points.has_value());
    if (options.slowdown_basis_points) {
        spank_setenv(spank, slowdown_variable, std::to_string(*options.slowdown_basis_points).c_str(), 1);
    } else {
        spank_unsetenv(spank, slowdown_variable);
    }
    // A job that came through Slurm's API has met no plugin yet, and has only the variable.
    if (options.tag.empty()) {
        const auto tag = find_job_variable(spank, client_variable(tag_name));
        take_option(tag_option, (tag ? *tag : job_variable(spank, tag_variable)).c_str(), 1);
    }
    if (options.counters.value_or("").empty()) {
        spank_unsetenv(spank, counters_variable);
    } else {
        spank_setenv(spank, counters_variable, options.counters->c_str(), 1);
    }
}

// In a prolog or epilog, Slurm does not call the init hook.
void job_edge(spank_t spank, int count, char** arguments, HookEvent::Kind kind) {
    take_site_arguments(count, arguments);
    for (spank_option option : {make_option("energy-interval", "", "", needs_value, interval_option),
                                make_option("energy-save", "", "", may_have_value, save_option)}) {
        if (char* value = nullptr; spank_option_getopt(spank, &option, &value) == ESPANK_SUCCESS)
            take_option(option.val, value, 1);
    }
    announce_job_edge(spank, kind, plugin().options);
}

}  // namespace

extern "C" {

int slurm_spank_init(spank_t spank, int count, char** arguments) {
    return never_fail("init", [&] { init(spank, count, arguments); });
}

int slurm_spank_init_post_opt(spank_t spank, int, char**) {
    return never_fail("init_post_opt", [&] {
        options_taken(spank);
        if (in_step()) plugin().step.prepare(spank, plugin().options);
    });
}

int slurm_spank_local_user_init(spank_t spank, int, char**) {
    return never_fail("local_user_init", [&] { plugin().client.step_is_ready(spank); });
}

int slurm_spank_job_prolog(spank_t spank, int count, char** arguments) {
    return never_fail("job_prolog", [&] { job_edge(spank, count, arguments, HookEvent::Kind::prolog); });
}

int slurm_spank_job_epilog(spank_t spank, int count, char** arguments) {
    return never_fail("job_epilog", [&] { job_edge(spank, count, arguments, HookEvent::Kind::epilog); });
}

int slurm_spank_task_init(spank_t spank, int, char**) {
    return never_fail("task_init", [&] {
        plugin().step.note_working_folder();
        plugin().step.restore_inherited_restart_count(spank);
        plugin().step.count_task(spank, plugin().options);
    });
}

int slurm_spank_task_post_fork(spank_t spank, int, char**) {
    return never_fail("task_post_fork", [&] { plugin().step.task_forked(spank, plugin().options); });
}

int slurm_spank_task_exit(spank_t spank, int, char**) {
    return never_fail("task_exit", [&] { plugin().step.task_exited(spank, plugin().options); });
}

int slurm_spank_exit(spank_t spank, int, char**) {
    return never_fail("exit", [&] {
        if (in_step()) plugin().step.exit(spank, plugin().options);
        if (in_client()) plugin().client.exit(plugin().options);
    });
}

}  // extern "C"

}  // namespace sjoule::spank
