#include <gtest/gtest.h>

#include "slurm/commands/replies.hpp"

namespace sjoule::test {
namespace {

TEST(ParseAllowance, ReadsTheLimitAndEveryResource) {
    const JobAllowance job = parse_allowance("1-02:00:00|cpu=4,mem=1.50G,node=1,billing=2K,gres/gpu:a100=2\n").value();
    EXPECT_EQ(job.time_limit, 26h);
    EXPECT_EQ(job.allocated,
              (TresCounts{{"cpu", 4}, {"mem", 1536}, {"node", 1}, {"billing", 2048}, {"gres/gpu:a100", 2}}));
    EXPECT_EQ(parse_allowance("10:00|cpu=1").value().time_limit, 10min);
    EXPECT_EQ(parse_allowance("UNLIMITED|cpu=1").value().time_limit, std::nullopt);
    for (const char* text : {"", "10:00", "10:00|cpu", "10:00|cpu=many", "10:00|cpu=1\n10:00|cpu=1\n"})
        EXPECT_FALSE(parse_allowance(text)) << text;
}

TEST(ParseTresLists, GivesEachListOnce) {
    EXPECT_EQ(parse_tres_lists("\ncpu=600\n\nmem=500M,node=10\ncpu=600\n").value(),
              (std::vector<TresCounts>{{{"cpu", 600}}, {{"mem", 500}, {"node", 10}}}));
}

TEST(ParseReservations, GivesThoseThatHaveNodes) {
    EXPECT_TRUE(parse_reservations("No reservations in the system\n").value().empty());
    EXPECT_EQ(parse_reservations("ReservationName=repair StartTime=1000 EndTime=1600 Duration=00:10:00 Nodes=n[1-2] "
                                 "NodeCnt=2\nReservationName=licence StartTime=5 EndTime=9 Nodes=(null) NodeCnt=0\n")
                  .value(),
              (std::vector<Reservation>{{from_unix_seconds(1000), "n[1-2]"}}));
    EXPECT_FALSE(parse_reservations("ReservationName=repair StartTime=tomorrow Nodes=n1\n"));
}

}  // namespace
}  // namespace sjoule::test
