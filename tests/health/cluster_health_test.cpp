#include "health/cluster_health.hpp"

#include <gtest/gtest.h>

#include "core/model/energy.hpp"

namespace sjoule::test {
namespace {

class HubsHealth : public testing::Test {
protected:
    struct Gpu {
        double busy = 1;
        double watts = 400;
        double celsius = 60;
        double megahertz = 1400;
    };

    // The job has one GPU on each of n0, n1 and n2. Only that of n0 may differ.
    void run_job(RawJobId job, Duration length, const Gpu& odd) {
        for (Duration done{}; done < length; done += 5min) {
            now += 5min;
            for (const std::string node : {"n0", "n1", "n2"}) {
                const Gpu gpu = node == "n0" ? odd : Gpu{};
                const PeerSample sample{job,      now - 5min, "GPU-" + node, "A100",
                                        gpu.busy, gpu.watts,  gpu.celsius,   gpu.megahertz};
                hub.take(node, {{}, {}, {sample}}, now);
            }
        }
    }

    std::string found(const std::map<std::string, WallTime>& signs = {}) {
        std::string text;
        for (const NodeFinding& finding : hub.findings(signs, now + 2min))
            text += finding.node + " " + std::string{name_of(finding.id)} + ";";
        return text;
    }

    LikeIdle like_of(const std::vector<double>& watts) {
        for (std::size_t i = 0; i < watts.size(); ++i) hub.take(std::to_string(i), {{}, {{"Xeon", watts[i]}}, {}}, now);
        now += 10min;
        return hub.take("0", {{}, {{"Xeon", watts[0]}}, {}}, now).like.at(0);
    }

    WallTime now = from_unix_seconds(1'800'000'000);
    ClusterHealth hub{{}, now};
};

TEST_F(HubsHealth, AHotGpuIsFoundAfterAWindowAndIsClearedOnceItIsCool) {
    run_job(1, 25min, {.celsius = 95});
    EXPECT_EQ(found(), "");
    run_job(1, 5min, {.celsius = 95});
    EXPECT_EQ(found(), "n0 hot-gpu;");
    EXPECT_EQ(hub.take("n0", {}, now).findings.at(0).text,
              "GPU-n0 ran at 95 C and 400 W, and the peers in the same job at 60 C and 400 W.");
    run_job(1, 10min, {});
    EXPECT_EQ(found(), "");
}

TEST_F(HubsHealth, ASmallGapNeedsASecondJob) {
    run_job(1, 5h, {.watts = 330, .megahertz = 1200});
    EXPECT_EQ(found(), "");
    run_job(2, 5min, {.watts = 330, .megahertz = 1200});
    EXPECT_EQ(found(), "n0 slow-gpu;");
    now += 25h;
    EXPECT_EQ(found(), "") << "No job has shown it for a day.";
}

TEST_F(HubsHealth, UnevenWorkIsNoFaultHoweverOftenItRecurs) {
    for (RawJobId job = 1; job < 10; job += 3) {
        run_job(job, 1h, {.busy = 0.3, .watts = 120, .celsius = 35, .megahertz = 600});
        EXPECT_EQ(found(), "");
        run_job(job + 1, 1h, {.watts = 700, .celsius = 92, .megahertz = 1000});
        EXPECT_EQ(found(), "");
        run_job(job + 2, 1h, {.megahertz = 1000});
        EXPECT_EQ(found(), "");
    }
}

TEST_F(HubsHealth, ANodeIsSilentOnlyAfterAWindowInWhichTheHubWasUp) {
    const std::map<std::string, WallTime> signs{{"n1", now - 5h}, {"n2", now - 5h}};
    now += 20min;
    EXPECT_EQ(found(signs), "");
    hub.note_contact("n2", now);
    now += 10min;
    EXPECT_EQ(found(signs), "n1 silent;");
}

TEST_F(HubsHealth, SickNodesDoNotMoveTheIdlePowerOfLikeNodes) {
    EXPECT_EQ(like_of({440, 140, 150, 160, 145, 155, 500}), (LikeIdle{"Xeon", 150, true}));
}

TEST_F(HubsHealth, TwoNodesCanOnlyShowWhichIsTooHigh) {
    EXPECT_EQ(like_of({440, 150}), (LikeIdle{"Xeon", 150, false}));
}

TEST_F(HubsHealth, NothingIsAgreedWhileMostLikeNodesHaveNotBeenSeenIdle) {
    for (const char* node : {"a", "b", "c", "d"}) hub.take(node, {{}, {{"Xeon", std::nullopt}}, {}}, now);
    EXPECT_EQ(like_of({150, 150, 220}), (LikeIdle{"Xeon", 150, false}));
    EXPECT_EQ(like_of({150, 150, 220, 150}), (LikeIdle{"Xeon", 150, true}));
}

TEST_F(HubsHealth, ASingleNodeIsToldNothingOfLikeNodes) {
    for (int round = 0; round < 3; ++round, now += 10min)
        EXPECT_EQ(hub.take("n1", {{}, {{"Xeon", 440}}, {}}, now).like.size(), 0);
}

TEST_F(HubsHealth, NodesThatAreHalfWayThroughAChangeGiveNoFigure) {
    EXPECT_EQ(like_of({150, 150, 150, 300, 300, 300}), (LikeIdle{"Xeon", std::nullopt, false}));
    EXPECT_EQ(like_of({150, 150, 300, 300, 300, 300}), (LikeIdle{"Xeon", 300, true}));
}

TEST(NodeFindingsInDoctor, AUserLearnsOnlyHowManyNodesAreSick) {
    const NodeFindings findings{{"n7", NodeFault::unheld_load, "GPU-7 is busy at 250 W.", {}, 200, 7.2e6}};
    const Finding users = doctors_findings(findings, false).at(0);
    EXPECT_EQ(users.detail, "1 node has load on hardware that no job holds. An admin can see which.");
    const Finding admins = doctors_findings(findings, true).at(0);
    EXPECT_EQ(admins.verdict, Verdict::problem);
    EXPECT_EQ(admins.detail, "n7: GPU-7 is busy at 250 W. It costs 200 W, and 2 kWh so far.");
}

}  // namespace
}  // namespace sjoule::test
