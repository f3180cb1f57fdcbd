#pragma once

#include "model/result.hpp"
#include "render/table.hpp"

// All of it is ASCII, so that no name can steer the terminal that shows it.
namespace sjoule {

std::string render_json(const Job& job);
// An array with one object for each row.
std::string render_json(const Table& table);
std::string render_json(const Error& error);

// Each fails with the message of an error that was sent instead.
Result<Job> parse_job_json(std::string_view text);
Result<Table> parse_table_json(std::string_view text);

}  // namespace sjoule
