#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

// The part of CLI11 that the commands use. Its header is slow to compile, so only command_line.cpp includes it.
namespace sjoule {

// Each function adds a condition to the option, and returns the option.
class Option {
public:
    explicit Option(CLI::Option* option) : option_{option} {}

    Option required();
    Option needs(Option other);
    Option excludes(Option other);
    Option not_empty(const std::string& error);
    Option range(int least, int most);
    Option range(double least, double most, const std::string& error = "");
    Option split_at_commas();
    Option one_word();
    Option list() { return split_at_commas().one_word(); }
    Option hide();
    Option when_given(const std::function<void()>& notify);

private:
    CLI::Option* option_;
};

// The arguments that do not belong to any one command.
struct SharedArguments {
    std::string cluster;
    std::optional<std::vector<std::string>> after_dashes;  // The words after "--", which only `run` takes.
};

// A handle on the options of one command. It is valid until run_command_line() returns.
class CommandLine {
public:
    using Value = std::variant<std::string*, int*, std::uint64_t*, std::optional<int>*, std::optional<std::uint32_t>*,
                               std::optional<std::int64_t>*, std::optional<std::size_t>*, std::optional<double>*,
                               std::vector<std::string>*, std::vector<std::uint32_t>*>;
    using Choices = std::vector<std::string>;

    CommandLine(CLI::App& app, SharedArguments& shared) : app_{&app}, shared_{&shared} {}

    Option option(const std::string& names, const std::string& value_name, Value into, const std::string& help);
    Option flag(const std::string& names, bool& into, const std::string& help);
    Option choice(const std::string& names, std::string& into, const Choices& choices, const std::string& help);
    Option hidden(const std::string& names, Value into, const Choices& choices = {});
    CommandLine subcommand(const std::string& name, const std::string& summary, std::function<void()> when_chosen = {});
    void footer(const std::string& text);
    void accept_trailing_words();

    [[nodiscard]] SharedArguments& shared() const { return *shared_; }
    [[nodiscard]] std::vector<std::string> trailing_words() const;
    // Prints the help as an error, and returns the exit status of a wrong call.
    [[nodiscard]] int show_help() const;

private:
    CLI::App* app_;
    SharedArguments* shared_;
};

// Adds -M, which chooses another cluster.
void add_cluster(CommandLine line);

// Runs a command after its options are parsed, and returns the exit status.
using Action = std::function<int()>;

// Declares the options of a command, and returns what runs it.
using DeclareCommand = Action(CommandLine);

struct CommandRow {
    const char* name;
    DeclareCommand& declare;
    const char* summary;
    bool takes_cluster = true;
};

int run_command_line(std::span<const CommandRow> commands, std::vector<char*> arguments);

}  // namespace sjoule
