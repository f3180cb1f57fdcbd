#pragma once

#include "core/model/job.hpp"
#include "core/model/text_buffer.hpp"

namespace sjoule {

// Appends what render_json_line() gives.
void write_json_line(TextBuffer& out, const Job& job);

// A page of jobs, which need not all be in memory at once.
class JobPageWriter {
public:
    JobPageWriter() { out_.put(R"({"jobs":[)"); }

    void add(const Job& job);
    std::string finish(std::string_view next) &&;

private:
    TextBuffer out_;
    std::size_t jobs_ = 0;
};

// Each appends what nlohmann/json writes. They are in json.cpp, so that the writer compiles without that library.
void write_json_fraction(TextBuffer& out, double number);
void write_escaped_json_string(TextBuffer& out, std::string_view text);

}  // namespace sjoule
