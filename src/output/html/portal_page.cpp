#include "output/html/portal_page.hpp"

#include <algorithm>

#include "api/http/http.hpp"
#include "output/html/page.hpp"

namespace sjoule {
namespace {

Html navigation(const Visit& visit) {
    Html bar = element("b", "brand", "sjoule") + element("span", "place", visit.place);
    if (visit.login.empty()) return element("nav", "", bar);
    const auto add = [&](std::string_view label, const std::string& path) {
        bar += format_html(R"(<a href="{}"{}>{}</a>)", visit.address(path),
                           visit.path.starts_with(path) ? format_html(R"( aria-current="page")") : "", label);
    };
    add("My jobs", "/jobs");
    add("Workflows", "/workflows");
    add("Projects", "/projects");
    add("Site", "/site");
    if (visit.admin) add("Cluster", "/cluster");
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

Html choice_field(const Visit& visit, std::string_view label, const std::string& name, const Choices& choices,
                  std::string_view usual) {
    const std::string chosen = visit.argument(name, usual);
    Html options;
    const auto add = [&](std::string_view value, std::string_view text) {
        options += format_html(R"(<option value="{}"{}>{}</option>)", value, value == chosen ? " selected" : "", text);
    };
    for (const auto& [value, text] : choices) add(value, text);
    if (std::ranges::none_of(choices, [&](const auto& choice) { return choice.first == chosen; })) add(chosen, chosen);
    return format_html("<label>{}<select name=\"{}\">{}</select></label>\n", label, name, options);
}

Html text_field(const Visit& visit, std::string_view label, const std::string& name, std::string_view usual) {
    return format_html("<label>{}<input name=\"{}\" value=\"{}\" size=\"10\" placeholder=\"any\"></label>\n", label,
                       name, visit.argument(name, usual));
}

Html period_field(const Visit& visit) {
    return choice_field(visit, "Period", "period",
                        {{"24h", "24 hours"},
                         {"7d", "7 days"},
                         {"30d", "30 days"},
                         {"90d", "90 days"},
                         {"365d", "A year"},
                         {"all", "All time"}},
                        usual_period);
}

Html filter_form(const Visit& visit, const Html& fields) {
    return format_html("<form class=\"filters\" action=\"{}\">\n{}<button>Show</button></form>\n",
                       visit.address(visit.path), fields);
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
