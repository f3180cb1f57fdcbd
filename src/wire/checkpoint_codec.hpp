#pragma once

#include "model/checkpoint.hpp"
#include "model/result.hpp"

namespace sjoule {

std::string encode(const Checkpoint& checkpoint);
Result<Checkpoint> decode_checkpoint(std::string_view bytes);

}  // namespace sjoule
