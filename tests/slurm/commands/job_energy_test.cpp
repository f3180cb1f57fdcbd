#include "slurm/commands/job_energy.hpp"

#include "slurm/sacct/reader.hpp"
#include "support/examples.hpp"

namespace sjoule::test {
namespace {

TEST(JobEnergy, NeedsSlurm2511) {
    for (const char* version : {"slurm-wlm 22.05.8\n", "slurm 24.11.5\n", "slurm 25.05.8\n", "", "nonsense"})
        EXPECT_FALSE(energy_support_of_release(version).can_set_tres) << version;
    for (const char* version : {"slurm 25.11.0-0rc1\n", "slurm-wlm 25.11.7\n", "slurm 26.05.3\n"})
        EXPECT_TRUE(energy_support_of_release(version).can_set_tres) << version;
    EXPECT_EQ(energy_support_of_release("slurm-wlm 22.05.8\n").release, "22.05.8");
}

// The time of submission of the record that sacctmgr would change, or 0.
std::uint32_t submit_selected_by(const char* id, const std::string& rows) {
    const auto records = read_sacct("JobID|JobIDRaw|State|Submit|Start|End\n" + rows, {}, [](auto, const auto&) {});
    const AccountedJob* selected = record_selected_by(parse_job_id(id).value(), records.value());
    return selected != nullptr ? selected->submit.value_or(0) - 1'800'000'000 : 0;
}

TEST(JobEnergy, AnIdMustSelectExactlyOneRecord) {
    const std::string first = "7|7|REQUEUED|1800000001|1800000010|1800000020\n";
    const std::string second = "7|7|COMPLETED|1800000020|1800000200|1800000300\n";
    EXPECT_EQ(submit_selected_by("7", first + second), 20U);
    EXPECT_EQ(submit_selected_by("7", second + first), 20U);
    EXPECT_EQ(submit_selected_by("7", first + "7|7|PENDING|1800000020|Unknown|Unknown\n"), 20U);
    EXPECT_EQ(submit_selected_by("7", "7|7|RESIZING|1800000001|1800000010|1800000020\n" + second), 0U);
    EXPECT_EQ(submit_selected_by("8", second), 0U);

    // Slurm's ids have wrapped, and an earlier array had the same number.
    const std::string task = "7_1|8|COMPLETED|1800000002|1800000003|1800000004\n";
    EXPECT_EQ(submit_selected_by("7", task + second), 0U);
    EXPECT_EQ(submit_selected_by("7_1", task + second), 2U);
    EXPECT_EQ(submit_selected_by("7_1", task + "7_1|9|COMPLETED|1800000500|1800000600|1800000700\n"), 0U);
}

}  // namespace
}  // namespace sjoule::test
