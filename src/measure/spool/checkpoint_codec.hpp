#pragma once

#include "core/model/checkpoint.hpp"
#include "core/model/result.hpp"

namespace sjoule {

std::string encode(const Checkpoint& checkpoint);
// Encodings that follow one another are read as one, and a job at a time takes less memory.
void add_to_checkpoint(std::string& encoded, const SavedJob& job);
Result<Checkpoint> decode_checkpoint(std::string_view bytes);

}  // namespace sjoule
