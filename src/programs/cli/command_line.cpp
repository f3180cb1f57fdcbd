#include "programs/cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "core/system/guarded_main.hpp"

namespace sjoule {
namespace {

// Everything after "--" belongs to the program that `run` measures, however much it looks like our options.
std::optional<std::vector<std::string>> take_after_dashes(std::vector<char*>& arguments) {
    const auto dashes = std::find(arguments.begin(), arguments.end(), std::string_view{"--"});
    if (dashes == arguments.end() || std::find(arguments.begin(), dashes, std::string_view{"run"}) == dashes) return {};
    std::vector<std::string> words{dashes + 1, arguments.end()};
    arguments.erase(dashes, arguments.end());
    return words;
}

Error unknown_command(const std::string& word, std::span<const CommandRow> commands) {
    const auto name_of = [](const CommandRow& row) { return row.name; };
    return {"there is no command or option " + word + ". The commands are " +
            CLI::detail::join(commands.first(commands.size() - 1), name_of, ", ") + " and " + commands.back().name +
            "."};
}

}  // namespace

Option Option::required() { return Option{option_->required()}; }
Option Option::needs(Option other) { return Option{option_->needs(other.option_)}; }
Option Option::excludes(Option other) { return Option{option_->excludes(other.option_)}; }
Option Option::range(int least, int most) { return Option{option_->check(CLI::Range(least, most).description(""))}; }
Option Option::split_at_commas() { return Option{option_->delimiter(',')}; }
Option Option::one_word() { return Option{option_->allow_extra_args(false)}; }
Option Option::hide() { return Option{option_->group("")}; }

Option Option::not_empty(const std::string& error) {
    return Option{option_->check([error](const std::string& text) { return text.empty() ? error : ""; })};
}

Option Option::range(double least, double most, const std::string& error) {
    return Option{option_->check([=](const std::string& text) {
        const std::string usual_error = CLI::Range(least, most)(text);
        return usual_error.empty() || error.empty() ? usual_error : error;
    })};
}

Option Option::when_given(const std::function<void()>& notify) {
    return Option{option_->each([notify](const std::string&) { notify(); })};
}

Option CommandLine::option(const std::string& names, const std::string& value_name, Value into,
                           const std::string& help) {
    const auto add = [&](auto* value) { return app_->add_option(names, *value, help); };
    return Option{std::visit(add, into)->type_name(value_name)};
}

Option CommandLine::flag(const std::string& names, bool& into, const std::string& help) {
    return Option{app_->add_flag(names, into, help)};
}

Option CommandLine::choice(const std::string& names, std::string& into, const Choices& choices,
                           const std::string& help) {
    // The shells' completions take the choices from --help.
    CLI::Option* added = app_->add_option(names, into, help)->type_name(CLI::detail::join(choices, "|"));
    return Option{added->check(CLI::IsMember(choices).description(""))};
}

Option CommandLine::hidden(const std::string& names, Value into, const Choices& choices) {
    CLI::Option* added = std::visit([&](auto* value) { return app_->add_option(names, *value); }, into);
    return Option{choices.empty() ? added : added->check(CLI::IsMember(choices))}.hide();
}

CommandLine CommandLine::subcommand(const std::string& name, const std::string& summary,
                                    std::function<void()> when_chosen) {
    CLI::App* added = app_->require_subcommand(0, 1)->add_subcommand(name, summary);
    return {*added->parse_complete_callback(std::move(when_chosen)), *shared_};
}

void CommandLine::footer(const std::string& text) { app_->footer(text); }
void CommandLine::accept_trailing_words() { app_->prefix_command(); }
std::vector<std::string> CommandLine::trailing_words() const { return app_->remaining(); }

int CommandLine::show_help() const {
    std::cerr << app_->help(app_->get_parent() != nullptr ? "sjoule" : "");
    return exit_wrong_call;
}

void add_cluster(CommandLine line) {
    line.option("-M,--cluster", "CLUSTER", &line.shared().cluster, "Ask about another cluster");
}

int run_command_line(std::span<const CommandRow> commands, std::vector<char*> arguments) {
    SharedArguments shared{{}, take_after_dashes(arguments)};
    CLI::App app{"What Slurm jobs cost in energy, and what they left unused.", "sjoule"};
    app.set_version_flag("--version", "sjoule " SJOULE_VERSION);
    app.footer("Each command has its own --help.\nExample: sbatch --energy-report job.sh, and later sjoule report JOB");
    std::map<const CLI::App*, Action> actions;
    for (const CommandRow& row : commands) {
        CLI::App* command = app.add_subcommand(row.name, row.summary);
        actions[command] = row.declare({*command, shared});
        if (row.takes_cluster) add_cluster({*command, shared});
    }
    const CommandLine program{*app.require_subcommand(0, 1), shared};
    add_cluster(program);
    try {
        app.parse(static_cast<int>(arguments.size()), arguments.data());
    } catch (const CLI::Success& success) {
        return app.exit(success);
    } catch (const CLI::ParseError& error) {
        if (const auto extra = app.remaining(); app.get_subcommands().empty() && !extra.empty())
            return report_failure(unknown_command(extra.front(), commands), exit_wrong_call);
        return report_failure({std::string{error.what()} + ". Try --help."}, exit_wrong_call);
    }
    return app.get_subcommands().empty() ? program.show_help() : actions.at(app.get_subcommands().front())();
}

}  // namespace sjoule
