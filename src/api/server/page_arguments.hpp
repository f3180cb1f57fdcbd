#pragma once

#include "api/server/http_error.hpp"
#include "jobs/totals/history_query.hpp"
#include "output/html/portal_page.hpp"

// What the address of a page asks for.
namespace sjoule {

// The query has the page's period, and those of its arguments that are named.
HttpResult<HistoryQuery> query_in(const Visit& visit, std::initializer_list<const char*> filters);
HttpResult<std::size_t> page_number(const Visit& visit);

}  // namespace sjoule
