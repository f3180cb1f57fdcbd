#pragma once

#include "slurm/sacct/assembly.hpp"
#include "slurm/sacct/input.hpp"

namespace sjoule::sacct {

constexpr std::size_t json_opening_bytes = 256;

// Tells from that many bytes.
bool begins_json(std::string_view text);

// Reads one document, a job at a time. It fails where the rest of the dump cannot be followed; otherwise it gives
// the error that the document itself reports, if any.
Result<std::optional<Error>> read_json(Input& input, Assembly& assembly, Diagnostics& diagnostics);

}  // namespace sjoule::sacct
