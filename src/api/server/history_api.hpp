#pragma once

#include "api/http/http.hpp"
#include "jobs/merge/job_source.hpp"
#include "store/database/writer.hpp"

// The routes about many jobs.
namespace sjoule {

bool is_history_route(std::string_view path);
HttpReply answer_history(const HttpRequest& http, const JobSource& source, const Viewer& viewer);

HttpReply accept_import(const HttpRequest& http, Writer& writer, const Settings& settings, const Viewer& viewer);

}  // namespace sjoule
