#include "output/html/now_parts.hpp"

#include "support/examples.hpp"

namespace sjoule::test {
namespace {

Visit visit_at(WallTime now) {
    Visit visit;
    visit.now = now;
    visit.zone = {3600, {}};
    return visit;
}

TEST(ClusterReading, HasTilesThatAddUpToTheMetersAndNamesTheirSpan) {
    NodeLedger node{"n1", {}, 100s};
    node.balance.covered = 100s;
    node.balance.jobs = Microjoules{30'000'000'000};
    node.balance.idle = Microjoules{15'000'000'000};
    node.balance.system = Microjoules{5'000'000'000};
    node.balance.meter = Microjoules{50'000'000'000};
    const std::string html = cluster_reading(visit_at(noon), {{node}, 135s, {}, {}, {}}).str();
    for (const char* text : {"Power now<b>500 W", "Jobs<b>300 W", "Idle<b>150 W", "System<b>50 W", "the last 135s."})
        EXPECT_TRUE(contains(html, text)) << text << " in " << html;
}

TEST(JobReading, HasTheTimeOfItsOldestFigureAndAsksLessOftenForMoreNodes) {
    JobLoad load;
    load.nodes.resize(2);
    load.nodes[0].time = noon + 9s;
    load.nodes[1].time = noon + 5s;
    const std::string small = job_reading(visit_at(noon + 12s), load).str();
    EXPECT_TRUE(contains(small, " 13:00:05 UTC+01:00</time>")) << small;
    EXPECT_TRUE(contains(small, R"(data-refresh-seconds="10")"));
    load.nodes.resize(3000);
    EXPECT_TRUE(contains(job_reading(visit_at(noon), load).str(), R"(data-refresh-seconds="300")"));
}

}  // namespace
}  // namespace sjoule::test
