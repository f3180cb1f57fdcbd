#pragma once

#include "api/server/http_error.hpp"
#include "jobs/totals/history_query.hpp"
#include "output/html/portal_page.hpp"

// What the address of a page asks for.
namespace sjoule {

using ArgumentNames = std::initializer_list<const char*>;

// The query has the page's period, and the `filters` that the address gives, read as on the command line. `others` are
// the arguments that the page reads itself. Any further argument is an error.
HttpResult<HistoryQuery> query_in(const Visit& visit, ArgumentNames filters, ArgumentNames others = {},
                                  std::string_view usual = usual_period);
// The same check, for a page that has no period.
HttpResult<void> only_arguments(const Visit& visit, std::vector<std::string_view> names);
HttpResult<std::size_t> page_number(const Visit& visit);

// One who sees other people's jobs starts with her own. An empty `user` is everyone.
void default_to_own_jobs(const Visit& visit, HistoryQuery& query);

// The reply to a wrong argument: the page's form, and what is wrong.
HttpReply form_reply(const Visit& visit, std::string_view title, const Html& form, const HttpError& error);

}  // namespace sjoule
