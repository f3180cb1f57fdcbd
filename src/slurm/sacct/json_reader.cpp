#include "slurm/sacct/json_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slurm/sacct/json_job.hpp"

namespace sjoule::sacct {
namespace {

// Slurm's own documents are 9 deep.
constexpr int most_depth = 64;
// A step takes up to 10 kB, and Slurm allows a job 40,000 of them by default.
constexpr std::size_t longest_value_bytes = std::size_t{512} << 20U;

bool is_space(char letter) { return letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r'; }

// Finds where a value ends without parsing it, so that one job at a time can be handed to the parser.
class ValueEnd {
public:
    explicit ValueEnd(int depth) : outer_depth_{depth}, depth_{depth} {}

    // Goes on from where it stopped. False if the text holds only part of the value.
    bool find_in(std::string_view text) {
        for (; length < text.size() && !too_deep(); ++length) {
            const char letter = *(text.data() + length);
            lines += letter == '\n' ? 1 : 0;
            if (in_string_) {
                // No string has a raw line break, so damage to one does not spread beyond its line.
                in_string_ = letter != '\n' && (escaped_ || letter != '"');
                escaped_ = !escaped_ && letter == '\\';
                if (in_string_ || depth_ > outer_depth_) continue;
                ++length;
                return true;
            }
            if (letter == ' ' && depth_ > outer_depth_) continue;
            if (ends_at(letter)) return true;
        }
        return too_deep();
    }

    [[nodiscard]] bool too_deep() const { return depth_ > most_depth; }

    std::size_t length = 0;
    std::int64_t lines = 0;

private:
    bool ends_at(char letter) {
        in_string_ = letter == '"';
        if (letter == '{' || letter == '[') ++depth_;
        const bool closes = letter == '}' || letter == ']';
        if (depth_ == outer_depth_) return closes || letter == ',';
        if (!closes || --depth_ > outer_depth_) return false;
        ++length;
        return true;
    }

    int outer_depth_;
    int depth_;
    bool in_string_ = false;
    bool escaped_ = false;
};

class Document {
public:
    Document(Input& input, Assembly& assembly, Diagnostics& diagnostics)
        : input_{input}, diagnostics_{diagnostics}, parser_{assembly, diagnostics} {}

    Result<std::optional<Error>> read() {
        const auto outcome = peek() == '[' ? read_jobs() : read_members();
        if (!outcome) return fail(outcome.error());
        if (!has_jobs_ && !reported_) {
            return fail("the JSON has no list of \"jobs\". Make the dump with sacct --json.");
        }
        peek();
        return reported_;
    }

private:
    // The next character that is not white space, or 0 at the end.
    char peek() {
        do {
            const auto text = input_.window();
            const auto* found = std::find_if_not(text.begin(), text.end(), is_space);
            input_.consume(static_cast<std::size_t>(found - text.begin()), std::count(text.begin(), found, '\n'));
            if (found != text.end()) return *found;
        } while (input_.extend());
        return '\0';
    }

    bool accept(char wanted) {
        if (peek() != wanted) return false;
        input_.consume(1, 0);
        return true;
    }

    [[nodiscard]] tl::unexpected<Error> broken(std::string_view fault) const {
        return fail(fmt::format("the JSON {} at line {}, and is not read beyond that. Make the dump again.", fault,
                                input_.line_number()));
    }

    tl::unexpected<Error> unexpected() { return broken(peek() == '\0' ? "breaks off" : "is malformed"); }

    // The text lasts until more input is read.
    Result<std::string_view> take_value(int depth) {
        peek();
        ValueEnd end{depth};
        while (!end.find_in(input_.window())) {
            if (end.length > longest_value_bytes) {
                return broken(fmt::format("has a value longer than the limit of {} MiB", longest_value_bytes >> 20U));
            }
            if (!input_.extend()) return broken("breaks off");
        }
        if (end.too_deep()) return broken(fmt::format("is nested deeper than the limit of {}", most_depth));
        if (end.length == 0) return unexpected();
        const auto text = input_.window().substr(0, end.length);
        value_line_ = input_.line_number();
        input_.consume(end.length, end.lines);
        return text;
    }

    Result<> read_jobs() {
        has_jobs_ = true;
        if (!accept('[')) return unexpected();
        if (accept(']')) return {};
        do {
            const auto job = take_value(2);
            if (!job) return fail(job.error());
            parser_.add_job(*job, value_line_);
        } while (accept(','));
        if (!accept(']')) return unexpected();
        return {};
    }

    void tell_errors(std::string_view list) {
        for (const auto& message : parser_.messages_in(list)) {
            // Before 23.02 an empty answer was an error.
            if (message.starts_with("Nothing found")) {
                has_jobs_ = true;
                continue;
            }
            const auto cause =
                fmt::format("Slurm reported {}, so jobs may be missing. Put that right, and make the dump again.",
                            shown(message, 200));
            diagnostics_.tell(value_line_, cause);
            if (!reported_) reported_ = Error{cause};
        }
    }

    Result<> read_members() {
        if (!accept('{')) return unexpected();
        if (accept('}')) return {};
        do {
            if (peek() != '"') return unexpected();
            const auto key = take_value(1).map([](std::string_view text) { return std::string{text}; });
            if (!key) return fail(key.error());
            if (!accept(':')) return unexpected();
            if (*key == "\"jobs\"" && peek() == '[') {
                if (auto jobs = read_jobs(); !jobs) return jobs;
                continue;
            }
            const auto value = take_value(1);
            if (!value) return fail(value.error());
            if (*key == "\"errors\"") tell_errors(*value);
        } while (accept(','));
        if (!accept('}')) return unexpected();
        return {};
    }

    Input& input_;
    Diagnostics& diagnostics_;
    JsonJobs parser_;
    std::int64_t value_line_ = 0;
    bool has_jobs_ = false;
    std::optional<Error> reported_;
};

}  // namespace

bool begins_json(std::string_view text) {
    text = trim(text.substr(0, json_opening_bytes));
    const bool is_list = take(text, '[');
    if (!is_list && !take(text, '{')) return false;
    text = trim(text);
    return text.empty() || std::string_view{is_list ? "{[]" : "\"}"}.find(text.front()) != std::string_view::npos;
}

Result<std::optional<Error>> read_json(Input& input, Assembly& assembly, Diagnostics& diagnostics) {
    return Document{input, assembly, diagnostics}.read();
}

}  // namespace sjoule::sacct
