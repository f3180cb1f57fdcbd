#pragma once

#include "hub/writer.hpp"
#include "service/job_source.hpp"
#include "wire/http.hpp"

// The routes about many jobs.
namespace sjoule {

bool is_history_route(std::string_view path);
HttpReply answer_history(const HttpRequest& http, const JobSource& source, const Viewer& viewer);

HttpReply accept_import(const HttpRequest& http, Writer& writer, const Settings& settings, const Viewer& viewer);

}  // namespace sjoule
