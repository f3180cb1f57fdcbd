#include "store/database/sqlite.hpp"
#include "support/simulated_hub.hpp"

namespace sjoule::test {
namespace {

class PolicyAndDamage : public SimulatedHub {
protected:
    PolicyAndDamage() : SimulatedHub{{Role::queue, Role::policy}} {
        PolicyRule& rule = policy.rules.emplace_back();
        rule.name = "idle-gpu";
        rule.mode = PolicyMode::enforce;
        rule.threshold = 100;
        slurm.submit(7, alice, 48h);
        slurm.submit(8, bob, 48h);
    }

    // Both jobs are idle, and have been warned.
    void expect_only_job_8_to_be_cancelled_after(const char* statement) {
        run_until(80min);
        ASSERT_EQ(mails.size(), 2U);
        sql::Database(settings.hub.store, true).run_script(statement);
        in_store([](StoreWriter& store) {
            for (const RecordKind kind : record_kinds) EXPECT_FALSE(store.check_records(kind, 0, 1000));
        });
        run_until(3h);
        EXPECT_EQ(slurm.job(7).state, JobState::running);
        EXPECT_EQ(slurm.job(8).state, JobState::cancelled);
    }
};

TEST_F(PolicyAndDamage, AJobWithDamagedReadingsIsNotCancelled) {
    expect_only_job_8_to_be_cancelled_after(
        "UPDATE series_blocks SET series = x'ff' WHERE usage_id IN (SELECT id FROM node_usage WHERE raw_id = 7)");
}

TEST_F(PolicyAndDamage, AJobWithADamagedStepIsNotCancelled) {
    expect_only_job_8_to_be_cancelled_after(
        "INSERT INTO step_usage SELECT id, '0', x'ff', 0 FROM node_usage WHERE raw_id = 7");
}

}  // namespace
}  // namespace sjoule::test
