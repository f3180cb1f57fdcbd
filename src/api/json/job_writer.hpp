#pragma once

#include "core/model/job.hpp"
#include "core/model/text_buffer.hpp"

namespace sjoule {

// Appends what render_json_line() gives.
void write_json_line(TextBuffer& out, const Job& job);

// Each appends what nlohmann/json writes. They are in json.cpp, so that the writer compiles without that library.
void write_json_fraction(TextBuffer& out, double number);
void write_escaped_json_string(TextBuffer& out, std::string_view text);

}  // namespace sjoule
