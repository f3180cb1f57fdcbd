#pragma once

#include "core/model/job.hpp"
#include "core/model/text_buffer.hpp"

namespace sjoule {

// A cell of text, as render_csv() in table.cpp writes it.
std::string csv_text(std::string_view text);

// Appends the row that render_csv() makes of job_table(), but builds no table.
void write_csv_row(TextBuffer& out, const Job& job);

}  // namespace sjoule
