#pragma once

#include <string>

#include "core/model/result.hpp"
#include "core/system/descriptor.hpp"

// Frames, on every socket of ours, are a four-byte big-endian length and that many bytes.
namespace sjoule {

constexpr std::size_t frame_header_bytes = 4;

std::string framed(std::string_view payload);
std::size_t frame_length(std::string_view header);

// Sends one frame to a Unix socket without ever blocking. A listener that is stopped finds it later.
Result<Descriptor> send_local(const std::string& path, std::string_view payload);

Result<std::string> receive_frame(const Descriptor& socket, MonoTime deadline);

}  // namespace sjoule
