#include "jobs/requests/script_diff.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"

namespace sjoule {
namespace {

std::string diff_line(char mark, std::string_view line) {
    return fmt::format("{}{}{}", mark, line, line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

// The lines that change, by their place in the script.
std::map<std::size_t, std::string> edited_lines(const BatchScript& script, const std::vector<OptionChange>& changes) {
    std::vector<std::pair<const Directive*, std::string>> edits;
    for (const OptionChange& change : changes) {
        if (const auto found = script.options.find(change.option); found != script.options.end())
            edits.emplace_back(&found->second, change.to);
    }
    // From right to left, an edit does not move the words that are still to be edited.
    std::ranges::sort(edits, std::greater{}, [](const auto& edit) { return edit.first->begin; });
    std::map<std::size_t, std::string> lines;
    for (const auto& [word, value] : edits) {
        std::string& line = lines.try_emplace(word->line, script.lines[word->line]).first->second;
        line.replace(word->begin, word->end - word->begin, word->prefix + value);
    }
    return lines;
}

}  // namespace

std::string script_diff(const BatchScript& script, const std::vector<OptionChange>& changes, std::string_view path) {
    if (changes.empty()) return {};
    constexpr std::size_t context = 3;
    std::map<std::size_t, std::string> edited = edited_lines(script, changes);
    std::string additions;
    std::size_t added = 0;
    for (const OptionChange& change : changes) {
        if (script.options.contains(change.option)) continue;
        additions += fmt::format("+#SBATCH {}={}\n", change.option, change.to);
        ++added;
    }
    if (added > 0) {
        const std::size_t last = script.last_directive_line;
        std::string& line = edited.try_emplace(last, script.lines[last]).first->second;
        if (!line.ends_with('\n')) line += '\n';
    }
    const std::size_t first = edited.begin()->first - std::min(edited.begin()->first, context);
    const std::size_t end = std::min(edited.rbegin()->first + context + 1, script.lines.size());
    // Without a tab after it, patch would end a name at its first space.
    std::string diff = fmt::format("--- {0}\t\n+++ {0}\t\n@@ -{1},{2} +{1},{3} @@\n", printable(path), first + 1,
                                   end - first, end - first + added);
    for (std::size_t at = first; at < end; ++at) {
        const auto found = edited.find(at);
        const bool stays = found == edited.end() || found->second == script.lines[at];
        diff += diff_line(stays ? ' ' : '-', script.lines[at]);
        if (!stays) diff += diff_line('+', found->second);
        if (at == script.last_directive_line) diff += additions;
    }
    return diff;
}

}  // namespace sjoule
