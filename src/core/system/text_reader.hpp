#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/model/result.hpp"

// Every file that a person may have saved becomes text here.
namespace sjoule {

// Fills some of the buffer and returns the number of bytes, which is 0 at the end.
using ReadBytes = std::function<Result<std::size_t>(std::span<char>)>;

// The function must not outlive the bytes.
ReadBytes reader_of(std::string_view bytes);

// Gives a stream as UTF-8 with line feeds and without a byte-order mark. The encoding is never guessed: a stream is
// UTF-16 if its mark says so. Other bytes pass unchecked, because a job's name need not be valid in any encoding.
class TextReader {
public:
    explicit TextReader(const ReadBytes& source) : source_{source} {}

    Result<std::size_t> read(std::span<char> buffer);

private:
    Result<> read_ahead();
    void convert_utf16();

    const ReadBytes& source_;
    std::unique_ptr<void, int (*)(void*)> converter_{nullptr, nullptr};
    std::string bytes_;  // Read, but not yet converted.
    std::string text_;   // Converted, but not yet given.
    bool has_begun_ = false;
    bool has_ended_ = false;
    bool returns_end_lines_ = false;
};

// Converts a whole file. An error's message has no subject, so that the caller can put the file's name first.
Result<std::string> decode_text(std::string_view bytes);

Result<std::string> read_text_file(const std::string& path);

std::string_view without_byte_order_mark(std::string_view text);

}  // namespace sjoule
