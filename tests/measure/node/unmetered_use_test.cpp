#include "measure/node/unmetered_use.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

TEST(JobsWithSteps, AreFoundByTheSocketsOfThisNodeAlone) {
    const std::string start = "0000000000000000: 00000002 00000000 00010000 0001 01 31337 ";
    std::string sockets = "Num       RefCount Protocol Flags    Type St Inode Path\n" + start + "\n";
    for (const char* name : {"n1_7.4294967292", "n1_7.0", "n1_9.0.1", "n10_8.0", "n1_b_5.0", "n1_6.socket", "n1_"})
        sockets += start + "/var/spool/slurmd/" + name + "\n";
    sockets += start + "@/var/spool/slurmd/n1_3.0\n" + start + "relative/n1_4.0\n";
    EXPECT_EQ(step_sockets_in(sockets, "n1"), (StepSockets{{7, "/var/spool/slurmd/n1_7.4294967292"},
                                                           {7, "/var/spool/slurmd/n1_7.0"},
                                                           {9, "/var/spool/slurmd/n1_9.0.1"}}));
}

TEST(JobsWithSteps, CountOnlyIfTheSocketHasTheRightOwner) {
    const Scratch folder;
    ASSERT_EQ(mknod((folder / "n1_1.0").c_str(), S_IFSOCK | 0600, 0), 0);
    folder.put("n1_2.0", "");
    EXPECT_TRUE(has_socket_of(geteuid(), {{1, folder / "n1_1.0"}}));
    EXPECT_FALSE(has_socket_of(geteuid() + 1, {{1, folder / "n1_1.0"}}));
    EXPECT_FALSE(has_socket_of(geteuid(), {{2, folder / "n1_2.0"}, {3, folder / "n1_3.0"}}));
}

}  // namespace
}  // namespace sjoule::test
