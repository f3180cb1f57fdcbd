#include <sys/stat.h>

#include "core/system/file.hpp"
#include "slurm/commands/client.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// Each of Slurm's commands is a script that notes its arguments and its environment.
class SlurmCalls : public testing::Test {
protected:
    SlurmCalls() {
        for (const char* name : {"sacct", "sinfo", "squeue"}) {
            folder.put(name,
                       "#!/bin/sh\necho \"$* $SLURM_SACK_SOCKET $SLURM_JWT\" >\"$0.call\"\n[ \"$1\" != --version ] || "
                       "cat \"$0.version\"\n");
            chmod((folder / name).c_str(), 0755);
        }
    }

    [[nodiscard]] std::string call_of(const std::string& name) const { return read_line(folder / (name + ".call")); }

    Scratch folder;
    SlurmClient client{{"test", 30s, folder.path(), ""}};
};

TEST_F(SlurmCalls, AreForThisClusterAloneAndAllOfItsPartitions) {
    std::ignore = client.accounting(noon, noon + 1h);
    EXPECT_TRUE(contains(call_of("sacct"), "--local"));
    std::ignore = client.history({1});
    EXPECT_TRUE(contains(call_of("sacct"), "--local"));
    std::ignore = client.partitions();
    EXPECT_TRUE(contains(call_of("sinfo"), "--all --local --noconvert"));
    std::ignore = client.partition_sizes();
    EXPECT_TRUE(contains(call_of("sinfo"), "--all --local --noconvert"));
}

TEST_F(SlurmCalls, KeepWhatAuthSlurmNeeds) {
    const Variable socket{"SLURM_SACK_SOCKET", "/run/sack"};
    const Variable token{"SLURM_JWT", "token"};
    std::ignore = client.partitions();
    EXPECT_TRUE(call_of("sinfo").ends_with(" /run/sack token"));
}

TEST_F(SlurmCalls, AskSlurm2605ForTheFormThatTellsOfWholeNodes) {
    for (const auto& [version, option] :
         {std::pair{"slurm 26.05.3", "--json=v0.0.44 "}, {"slurm-wlm 22.05.8", "--json "}}) {
        folder.put("sinfo.version", version);
        std::ignore = client.queue(60s);
        EXPECT_TRUE(call_of("squeue").starts_with(option)) << version;
    }
}

}  // namespace
}  // namespace sjoule::test
