#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/model/ranges.hpp"

namespace sjoule {

// A remark on a job's figures. notes.hpp makes each one. Code tests only its code, and never its text.
struct Note {
    std::optional<std::string> code;  // It is unknown in a note that was stored before notes had codes.
    std::string text;

    bool operator==(const Note&) const = default;
};

// The same note from many nodes is kept once.
inline void add_note(std::vector<Note>& notes, Note note) {
    if (std::ranges::find(notes, note.text, &Note::text) == notes.end()) notes.push_back(std::move(note));
}

// JSON and the agents' messages carry the texts and the codes as two lists in the same order.
template <auto member>
auto each_of(const std::vector<Note>& notes) {
    return to_vector(notes, member);
}

}  // namespace sjoule
