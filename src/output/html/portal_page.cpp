#include "output/html/portal_page.hpp"

#include <set>

#include "api/http/http.hpp"
#include "output/html/page.hpp"

namespace sjoule {
namespace {

bool has_period(std::string_view path) {
    return std::set<std::string_view>{"/jobs", "/advice", "/workflows", "/projects", "/site"}.contains(path);
}

Html navigation(const Visit& visit) {
    Html bar = element("b", "brand", "sjoule") + element("span", "place", visit.place);
    if (visit.login.empty()) return element("nav", "", bar);
    const Arguments period = visit.kept();
    const auto add = [&](std::string_view label, const std::string& path) {
        bar += format_html(R"(<a href="{}"{}>{}</a>)", visit.address(path, has_period(path) ? period : Arguments{}),
                           visit.path.starts_with(path) ? format_html(R"( aria-current="page")") : "", label);
    };
    add("My jobs", "/jobs");
    add("Advice", "/advice");
    add("Workflows", "/workflows");
    add("Projects", "/projects");
    add("Site", "/site");
    if (visit.admin) add("Cluster", "/cluster");
    if (visit.admin) add("Nodes", "/nodes");
    if (visit.admin) add("Policy", "/policy");
    bar += element("span", "who", visit.login);
    if (visit.can_sign_out) {
        bar +=
            format_html(R"(<form method="post" action="{}"><button name="sign" value="out">Sign out</button></form>)",
                        visit.address("/sign-out"));
    }
    return format_html(R"(<a class="skip" href="#main">Skip to the content</a>)") + element("nav", "", bar);
}

}  // namespace

std::string Visit::address(const std::string& to, Arguments with) const {
    // An empty user is everyone, and none is the viewer.
    std::erase_if(with, [](const auto& entry) { return entry.second.empty() && entry.first != "user"; });
    return base + HttpRequest{to, std::move(with)}.target();
}

Html Visit::link(const Html& label, const std::string& to, Arguments with) const {
    return format_html(R"(<a href="{}">{}</a>)", address(to, std::move(with)), label);
}

std::string Visit::argument(const std::string& name, std::string_view otherwise) const {
    const auto found = arguments.find(name);
    return found != arguments.end() ? found->second : std::string{otherwise};
}

Arguments Visit::kept(std::initializer_list<const char*> names) const {
    Arguments with;
    const auto keep = [&](const char* name) {
        if (const auto found = arguments.find(name); found != arguments.end()) with.insert(*found);
    };
    for (const char* name : names) keep(name);
    if (!period_in(*this)) return with;
    keep("since");
    keep("until");
    if (argument("since").empty() && argument("until").empty()) keep("period");
    return with;
}

std::string portal_page(const Visit& visit, std::string_view title, const Html& body, bool has_charts) {
    Html head = format_html("<link rel=\"stylesheet\" href=\"{}\">\n", visit.address("/assets/style.css"));
    if (has_charts) {
        head += format_html("<script defer src=\"{}\"></script>\n<script type=\"module\" src=\"{}\"></script>\n",
                            visit.address("/assets/dygraph.js"), visit.address("/assets/charts.js"));
    }
    return html_document(PageLayout::screen, format_html("{} · sjoule", title), head,
                         format_html("{}<main id=\"main\">\n{}</main>\n", navigation(visit), body));
}

std::string message_page(const Visit& visit, std::string_view title, std::string_view message) {
    return portal_page(visit, title, page_heading(title, message));
}

Html past_the_end(const Visit& visit, std::size_t rows) {
    Arguments last = visit.arguments;
    last["page"] = std::to_string((rows + jobs_on_a_page - 1) / jobs_on_a_page);
    return element("p", "", "The list ends before this page. " + visit.link("Go to its last page", visit.path, last));
}

Html pager(const Visit& visit, std::size_t page, bool has_more) {
    const auto to = [&](std::size_t number, std::string_view label) {
        Arguments arguments = visit.arguments;
        arguments["page"] = std::to_string(number);
        return visit.link(label, visit.path, arguments);
    };
    if (page == 1 && !has_more) return "";
    return element("p", "pager",
                   format_html("{}<span>Page {}</span>{}", page > 1 ? to(page - 1, "Previous") : "", page,
                               has_more ? to(page + 1, "Next") : ""));
}

}  // namespace sjoule
