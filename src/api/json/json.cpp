#include "api/json/json.hpp"

#include "api/json/json_tree.hpp"

namespace sjoule {
namespace {

using json::dump;
using json::from_tree;
using json::Json;
using json::parse;
using json::to_tree;

Result<Job> job_in(const Json& tree) {
    if (tree.at("schema") != job_schema) return fail(json::from_later_release);
    Job job;
    from_tree(tree, job);
    return job;
}

Json object_of(const std::vector<std::string>& names, const std::vector<Cell>& row) {
    Json object = Json::object();
    for (std::size_t i = 0; i < row.size(); ++i) {
        object[names[i]] = std::visit([](const auto& value) { return to_tree(value); }, row[i]);
    }
    return object;
}

}  // namespace

std::string render_json(const Job& job) { return dump(to_tree(job), 2) + "\n"; }

std::string render_json_line(const Job& job) { return dump(to_tree(job), -1); }

std::string render_json(const PageOfJobs& page) {
    std::string text = R"({"jobs":[)";
    const char* separator = "\n";
    for (const Job& job : page.jobs) (text += std::exchange(separator, ",\n")) += render_json_line(job);
    return text + "\n],\"next\":" + dump(page.next.empty() ? Json{} : Json(page.next), -1) + "}\n";
}

std::string render_json(const Table& table) {
    std::string text = "[";
    const char* separator = "\n";
    for (const auto& row : table.rows) {
        (text += std::exchange(separator, ",\n")) += dump(object_of(table.columns, row), -1);
    }
    return text + "\n]\n";
}

std::string render_json_object(const Table& table) {
    return dump(object_of(table.columns, table.rows.at(0)), 2) + "\n";
}

std::string render_json(const Error& error) { return dump(Json{{"error", error.message}}, -1) + "\n"; }

Result<Job> parse_job_json(std::string_view text) { return parse<Job>(text, job_in); }

Result<PageOfJobs> parse_page_of_jobs_json(std::string_view text) {
    return parse<PageOfJobs>(text, [](const Json& tree) -> Result<PageOfJobs> {
        PageOfJobs page;
        for (const Json& each : tree.at("jobs")) {
            auto job = job_in(each);
            if (!job) return fail(job.error());
            page.jobs.push_back(std::move(*job));
        }
        from_tree(tree.at("next"), page.next);
        return page;
    });
}

Result<Table> parse_table_json(std::string_view text) {
    return parse<Table>(text, [](const Json& tree) {
        Table table;
        for (const Json& object : tree.get_ref<const Json::array_t&>()) {
            if (table.rows.empty()) {
                for (const auto& item : object.items()) table.columns.push_back(item.key());
            }
            auto& row = table.rows.emplace_back();
            for (const auto& column : table.columns) row.push_back(json::to_cell(object.at(column)));
        }
        return table;
    });
}

}  // namespace sjoule
