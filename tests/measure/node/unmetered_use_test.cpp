#include "measure/node/unmetered_use.hpp"

#include <gtest/gtest.h>

namespace sjoule::test {
namespace {

TEST(JobsWithSteps, AreFoundByTheSocketsOfThisNodeAlone) {
    const std::string start = "0000000000000000: 00000002 00000000 00010000 0001 01 31337 ";
    std::string sockets = "Num       RefCount Protocol Flags    Type St Inode Path\n" + start + "\n";
    for (const char* name : {"n1_7.4294967292", "n1_7.0", "n1_9.0.1", "n10_8.0", "n1_b_5.0", "n1_6.socket", "n1_"})
        sockets += start + "/var/spool/slurmd/" + name + "\n";
    EXPECT_EQ(jobs_with_steps(sockets, "n1"), (std::set<RawJobId>{7, 9}));
}

}  // namespace
}  // namespace sjoule::test
