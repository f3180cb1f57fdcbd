#pragma once

#include "output/text/text_page.hpp"

// What was seen inside a job: its file operations, its nodes' traffic and its counters.
namespace sjoule {

struct Remark {
    std::string label;
    std::string text;
};

// As the report's rows. Those of one label follow one another.
std::vector<Remark> remarks_on_files(const Job& job);
std::vector<Remark> remarks_on_counters(const Job& job);

}  // namespace sjoule
