#include "slurm/sacct/reader.hpp"

#include <fmt/core.h>

#include <utility>

#include "slurm/sacct/json_reader.hpp"
#include "slurm/sacct/table_reader.hpp"

namespace sjoule {
namespace sacct {
namespace {

constexpr std::size_t most_lines_before_header = 100;
// Without it, reading would never end on an endless stream that is no dump. It is more than the line breaks that one
// job's texts can have, so that no user can hide the jobs that follow.
constexpr std::int64_t most_useless_in_a_row = 6'000'000;
constexpr std::string_view how_to_dump = "Make the dump with sacct -P or sacct --json.";

bool is_blank(std::string_view line) { return line.find_first_not_of(" \t,;|\"") == std::string_view::npos; }

bool is_message(std::string_view line) { return line.starts_with("sacct: ") || line.starts_with("error: "); }

// Tells the parts of a dump apart: headers, rows, JSON documents and sacct's own messages.
class DumpReader {
public:
    DumpReader(const ReadBytes& read, const DumpOptions& options, const WarningHandler& warn)
        : options_{options}, input_{read}, diagnostics_{warn}, assembly_{options, diagnostics_} {}

    Result<AccountedHistory> read() {
        const auto outcome = read_parts();
        if (input_.failure()) return fail(*input_.failure());
        if (!outcome && !assembly_.has_jobs()) return fail(outcome.error());
        if (!outcome) diagnostics_.skip_rest(input_.line_number(), outcome.error().message);
        return assembly_.finish();
    }

private:
    Result<> read_parts() {
        if (!options_.columns.empty() && !begins_json(input_.window())) {
            auto layout = layout_from_names(options_.columns, options_.delimiter, input_.window());
            if (!layout) return fail(layout.error());
            table_.emplace(std::move(*layout), options_, input_, assembly_, diagnostics_, date_order_);
        }
        while (true) {
            const std::int64_t first_line = input_.line_number();
            if (table_) table_->read_plain_rows();
            if (input_.line_number() != first_line) note_useful_line();
            if (auto checked = check_useless_lines(); !checked) return checked;
            while (input_.window().size() < json_opening_bytes && input_.extend()) continue;
            if (input_.window().empty()) break;
            // With a delimiter of the caller's own, nothing that a job's text could hold may end the table.
            const bool is_json = (!table_ || options_.delimiter.empty()) && begins_json(input_.window());
            if (auto part = is_json ? read_document() : read_line(); !part) return part;
        }
        if (json_failure_ && !assembly_.has_jobs()) return fail(*json_failure_);
        if (!assembly_.has_jobs() && !first_error_.empty() && !has_header_) {
            return fail(fmt::format("the dump holds only sacct's message {}. Put that right, and make it again.",
                                    shown(first_error_, 200)));
        }
        if (table_ || has_json_) return {};
        return preamble_.empty() ? fail(fmt::format("the dump is empty. {}", how_to_dump)) : no_header();
    }

    void note_useful_line() {
        blank_in_a_row_ = 0;
        skipped_before_ = diagnostics_.skipped_rows();
    }

    [[nodiscard]] Result<> check_useless_lines() const {
        if (blank_in_a_row_ + diagnostics_.skipped_rows() - skipped_before_ < most_useless_in_a_row) return {};
        return fail(fmt::format("the dump is not read beyond the limit of 6,000,000 empty or bad lines in a row. {}",
                                how_to_dump));
    }

    Result<> read_document() {
        has_json_ = true;
        table_.reset();
        header_.clear();
        auto reported = read_json(input_, assembly_, diagnostics_);
        if (!reported) return fail(reported.error());
        note_useful_line();
        if (*reported) json_failure_ = **reported;
        return {};
    }

    [[nodiscard]] tl::unexpected<Error> no_header() const {
        return fail(fmt::format(
            "the dump has no header with a JobID column; it begins with {}. Make it with sacct -P and without -n, or "
            "name its columns.",
            shown(preamble_.front().second)));
    }

    Result<> read_line() {
        const std::int64_t number = input_.line_number();
        const auto line = input_.line_at(0);
        const bool has_begun = table_ || has_json_;
        if ((!has_begun || number == 1) && line->text.find('\0') != std::string_view::npos) {
            return fail(
                "the dump is not text. Unpack it if it is compressed, save it as CSV if it is a workbook, or save it "
                "as "
                "UTF-8 if it is UTF-16 without a byte-order mark.");
        }
        if (line->too_long) {
            const auto cause = fmt::format("line {} is longer than the limit of {} MiB. {}", number,
                                           longest_line_bytes >> 20U, how_to_dump);
            if (!has_begun) return fail(cause);
            diagnostics_.skip(number, cause);
            if (input_.discard_line()) return {};
            return fail(
                fmt::format("line {} does not end within the limit of {} MiB, and the dump is not read beyond it. {}",
                            number, longest_skipped_bytes >> 20U, how_to_dump));
        }
        if (is_blank(line->text) || line->text == header_ || take_message(line->text)) {
            ++blank_in_a_row_;
            input_.consume(line->next, 1);
            return {};
        }
        if (mentions_job_id(line->text) && take_header()) return {};
        if (table_) {
            const std::int64_t skipped = diagnostics_.skipped_rows();
            table_->read_awkward_row();
            if (diagnostics_.skipped_rows() == skipped) note_useful_line();
            return {};
        }
        return take_stray_line();
    }

    bool take_message(std::string_view line) {
        if (!is_message(line) || (table_ && table_->is_whole_row(line))) return false;
        const bool is_error = line.find("error: ") != std::string_view::npos || line.starts_with("sacct: fatal");
        if (is_error && first_error_.empty()) first_error_ = line;
        diagnostics_.tell(
            input_.line_number(),
            fmt::format("sacct said {}{}", shown(line, 200),
                        is_error ? ", so jobs may be missing. Put that right, and make the dump again." : "."));
        return true;
    }

    bool take_header() {
        const std::size_t next = input_.line_at(0)->next;
        const auto second = input_.line_at(next);
        const auto header = input_.line_at(0)->text;
        if (table_ && table_->is_whole_row(header)) return false;
        auto layout = layout_from_header(header, second ? second->text : "", options_.delimiter);
        if (!layout || (table_ && !layout->is_mostly_recognised())) return false;
        if (has_header_ && !options_.delimiter.empty() && layout->delimiter.empty()) return false;
        const bool has_dashes = !layout->extents.empty();
        header_ = has_dashes ? "" : header;
        has_header_ = true;
        table_.emplace(std::move(*layout), options_, input_, assembly_, diagnostics_, date_order_);
        for (const auto& [number, text] : std::exchange(preamble_, {})) {
            if (table_->is_whole_row(text))
                diagnostics_.skip(number, "this row comes before the header. Move it below.");
        }
        input_.consume(has_dashes ? second->next : next, has_dashes ? 2 : 1);
        return true;
    }

    Result<> take_stray_line() {
        const auto line = input_.line_at(0);
        if (has_json_) {
            diagnostics_.skip(input_.line_number(),
                              fmt::format("{} is neither JSON nor under a header. Remove it.", shown(line->text)));
        } else {
            preamble_.emplace_back(input_.line_number(), line->text.substr(0, 16384));
        }
        input_.consume(line->next, 1);
        if (preamble_.size() > most_lines_before_header) return no_header();
        return {};
    }

    const DumpOptions& options_;
    Input input_;
    Diagnostics diagnostics_;
    Assembly assembly_;
    DateOrder date_order_;
    std::optional<TableReader> table_;
    std::string header_;
    std::vector<std::pair<std::int64_t, std::string>> preamble_;
    std::string first_error_;
    std::optional<Error> json_failure_;
    std::int64_t blank_in_a_row_ = 0;
    std::int64_t skipped_before_ = 0;  // The count at the last line that was used.
    bool has_header_ = false;
    bool has_json_ = false;
};

}  // namespace
}  // namespace sacct

Result<AccountedHistory> read_sacct(const ReadBytes& read, const DumpOptions& options, const WarningHandler& warn) {
    return sacct::DumpReader{read, options, warn}.read();
}

Result<AccountedHistory> read_sacct(std::string_view text, const DumpOptions& options, const WarningHandler& warn) {
    return read_sacct(reader_of(text), options, warn);
}

}  // namespace sjoule
