#include "api/json/json.hpp"
#include "core/model/text.hpp"
#include "jobs/timeline/recorded_job.hpp"
#include "output/html/job_page.hpp"
#include "output/picture/picture.hpp"
#include "output/text/prometheus.hpp"

namespace sjoule::test {
namespace {

constexpr const char* hostile = "</script><i>\"\\\n\x1b[2J\xff";

JobGraph graph_of(int seconds, const std::string& name) {
    RecordedJob recorded{seconds};
    Job& job = recorded.job;
    job.name = job.account = name;
    job.advice = {{"idle-gpus", name}};
    job.notes = {notes::counters_problem(name)};
    job.steps = {{name, noon, seconds, Outcome{Outcome::exited, 1}, {}, {}}};
    for (const std::string& node : {name, name + "2"}) {
        recorded.add_node(node);
        recorded.add_gpu(0, 300, 90);
        recorded.add(Metric::cpu_milliseconds, [](int second) { return second % 100 < 80 ? Count{3000} : Count{}; });
    }
    return {job, recorded.timeline()};
}

TEST(Pictures, AUsersTextStaysTextInEveryForm) {
    const JobGraph graph = graph_of(200, hostile);
    for (const std::string& markup : {render_svg(draw_graph(graph, {})), job_page_body(graph, {}).str()}) {
        EXPECT_TRUE(contains(markup, "&#60;/script&#62;&#60;i&#62;"));
        for (const char* piece : {"<i>", "\x1b", "\xff"}) EXPECT_FALSE(contains(markup, piece));
    }
    EXPECT_FALSE(contains(render_terminal_chart(graph, {}, 80), "\x1b"));
    EXPECT_TRUE(render_png(draw_graph(graph, {})).value().starts_with("\x89PNG"));
}

TEST(Pictures, AUsersTextCannotAddAMetricOrALabel) {
    Exposition metrics;
    metrics.add("job_info", "A job.", {{"name", "a\",user=\"root\"} 1\nup\\"}}, 1);
    metrics.add("job_info", "A job.", {{"name", "unknown"}}, std::nullopt);
    const std::string text = metrics.text();
    const auto lines = split(text, '\n');
    ASSERT_EQ(lines.size(), 4U);
    EXPECT_TRUE(lines[2].starts_with(R"(sjoule_job_info{name="a\",user=\"root\"} 1)"));
    EXPECT_TRUE(lines[2].ends_with(R"(up\\"} 1)"));
}

bool is_inside(const Picture& picture, const std::vector<Outline>& outlines) {
    return std::all_of(outlines.begin(), outlines.end(), [&](const Outline& outline) {
        return std::all_of(outline.begin(), outline.end(), [&](Vertex vertex) {
            return vertex.x >= 0 && vertex.x <= picture.width && vertex.y >= 0 && vertex.y <= picture.height;
        });
    });
}

TEST(Pictures, EveryShapeLiesOnThePictureHoweverLongTheJob) {
    for (const int seconds : {1, 2, 59, 20'000}) {
        const Picture picture = draw_graph(graph_of(seconds, "n"), {});
        ASSERT_GT(picture.shapes.size(), 50U);
        for (const auto& shape : picture.shapes) {
            const auto* area = std::get_if<Area>(&shape);
            const auto* stroke = std::get_if<Stroke>(&shape);
            EXPECT_TRUE(area == nullptr || is_inside(picture, area->outlines)) << seconds;
            EXPECT_TRUE(stroke == nullptr || is_inside(picture, stroke->lines)) << seconds;
        }
    }
}

TEST(Pictures, TheTerminalsChartFitsItsWidthAndMarksGaps) {
    for (const std::size_t columns : {80U, 132U}) {
        const std::string chart = render_terminal_chart(graph_of(200, "n"), {}, columns);
        std::size_t widest = 0;
        for (const std::string_view line : split(chart, '\n')) widest = std::max(widest, line.size());
        EXPECT_EQ(widest, columns);
        EXPECT_TRUE(contains(chart, "???"));
    }
}

TEST(Pictures, AGraphSurvivesJsonAndOneWhoseListsDoNotFitIsRefused) {
    JobGraph graph = graph_of(200, "n");
    EXPECT_EQ(render_json(parse_graph_json(render_json(graph)).value()), render_json(graph));
    graph.timeline.panels.at(0).traces.at(0).values.pop_back();
    EXPECT_FALSE(parse_graph_json(render_json(graph)));
}

}  // namespace
}  // namespace sjoule::test
