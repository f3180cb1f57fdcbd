#include "api/json/json.hpp"
#include "api/json/json_tree.hpp"
#include "core/model/text.hpp"

namespace sjoule {

using json::Json;

std::string render_json(const PageOfSeries& page) {
    std::string text = R"({"series":[)";
    const char* separator = "\n";
    for (const auto& [node, series] : page.series) {
        Json spans = Json::array();
        Json values = Json::array();
        WallTime start = series.start;
        for (const Point& point : series.points) {
            spans.push_back((point.end - std::exchange(start, point.end)).count());
            values.push_back(json::to_tree(point.value));
        }
        const Json each{{"node", node},
                        {"metric", metric_names.at(index_of(series.metric))},
                        {"device", series.device},
                        {"start_unix_milliseconds", series.start.time_since_epoch().count()},
                        {"milliseconds", std::move(spans)},
                        {"values", std::move(values)}};
        (text += std::exchange(separator, ",\n")) += json::dump(each, -1);
    }
    return text + "\n],\"next\":" + json::dump(page.next.empty() ? Json{} : Json(page.next), -1) + "}\n";
}

Result<PageOfSeries> parse_series_json(std::string_view text) {
    return json::parse<PageOfSeries>(text, [](const Json& tree) {
        PageOfSeries page;
        for (const Json& each : tree.at("series")) {
            const auto metric = named<Metric>(metric_names, each.at("metric").get<std::string>());
            if (!metric) continue;
            WallTime time{std::chrono::milliseconds{each.at("start_unix_milliseconds").get<std::int64_t>()}};
            Series series{*metric, each.at("device").get<std::string>(), time, {}};
            const Json& values = each.at("values");
            for (const Json& span : each.at("milliseconds")) {
                Point point{time += std::chrono::milliseconds{span.get<std::int64_t>()}, {}};
                json::from_tree(values.at(series.points.size()), point.value);
                series.points.push_back(point);
            }
            page.series.push_back({each.at("node").get<std::string>(), std::move(series)});
        }
        json::from_tree(tree.at("next"), page.next);
        return page;
    });
}

}  // namespace sjoule
