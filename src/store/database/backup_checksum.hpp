#pragma once

#include "core/model/result.hpp"

// A backup ends with a line that has the SHA-256 of its pages. SQLite takes a database's size from its header, and so
// never reads that line. Pages are multiples of 512 bytes and the line is not: the file's size says whether it must
// have one, and no changed bit can alter that.
namespace sjoule {

Result<> append_checksum(const std::string& path);

// Whether it ends with such a line, right or wrong.
bool ends_with_checksum(const std::string& path);

enum class BackupChecksum : std::uint8_t { absent, right, wrong };

// Leaves only the pages, if it is right.
Result<BackupChecksum> check_and_remove_checksum(const std::string& path);

}  // namespace sjoule
