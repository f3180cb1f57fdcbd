#include "slurm/conf/node_conf.hpp"

#include <gtest/gtest.h>

namespace sjoule::test {
namespace {

TEST(NodeConf, AValueIsTheLastThatIsSetInAnyCase) {
    EXPECT_EQ(conf_value("constraindevices=no\n#ConstrainDevices=no\n ConstrainDevices = YES\r\n", "constraindevices"),
              "yes");
    EXPECT_EQ(conf_value("EpilogSlurmctld=/x\nTaskEpilog=/y\n", "epilog"), "");
}

TEST(NodeConf, ANodeIsFoundByItsHost) {
    const std::string conf =
        "NodeName=gpu[1-2] NodeHostname=r1c[07-08].site\nNodeName=cpu1\nNodeName=a,b NodeHostname=one,one\n";
    EXPECT_EQ(node_name_of_host(conf, "r1c08"), "gpu2");
    EXPECT_EQ(node_name_of_host(conf, "cpu1"), "cpu1");
    EXPECT_EQ(node_name_of_host(conf, "one"), std::nullopt);
    EXPECT_EQ(node_name_of_host(conf, "login"), std::nullopt);
}

TEST(NodeConf, ReservedCoresFollowDefaultsAndCountWholeCores) {
    const std::string conf = "NodeName=a\nNodeName=DEFAULT CoreSpecCount=4\nNodeName=b\nNodeName=c CpuSpecList=0,1,4\n";
    EXPECT_EQ(reserved_cores(conf, "a", 2), 0);
    EXPECT_EQ(reserved_cores(conf, "b", 2), 4);
    EXPECT_EQ(reserved_cores(conf, "c", 2), 2);
}

}  // namespace
}  // namespace sjoule::test
