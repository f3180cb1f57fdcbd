#include "output/html/page.hpp"
#include "output/html/portal_page.hpp"
#include "output/html/site_html.hpp"
#include "output/text/site_wording.hpp"

namespace sjoule {

std::string site_page(const Visit& visit, const SiteReport& report) {
    Arguments to_print = visit.arguments;
    to_print["print"] = "1";
    return portal_page(visit, "Site",
                       page_heading("Energy of the site", format_site_period(report.period, visit.zone)) +
                           filter_form(visit, period_field(visit)) +
                           element("div", "report", site_sections(report, visit.zone)) +
                           element("p", "links", visit.link("The report, to print", visit.path, to_print)));
}

}  // namespace sjoule
