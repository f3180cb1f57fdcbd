#include "store/database/write_queue.hpp"

#include <algorithm>
#include <future>

#include "core/system/file.hpp"
#include "store/database/sqlite.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

class GroupCommit : public testing::Test {
protected:
    GroupCommit() { EXPECT_TRUE(Store::open_to_write(path, "test")); }

    // 512 changes wait together, and each records a job. Every hundredth then calls `fail_it`.
    void expect_only_those_to_fail(const std::function<void(StoreWriter&)>& fail_it) {
        std::vector<RawJobId> answered;
        std::vector<RawJobId> failed;
        {
            std::promise<void> is_busy;
            std::promise<void> all_wait;
            WriteQueue writer{Store::open_to_write(path, "test").value()};
            writer.submit({[](StoreWriter&) {},
                           [&](const Result<>&) {
                               is_busy.set_value();
                               all_wait.get_future().wait();
                           }});
            is_busy.get_future().wait();
            for (RawJobId id = 1; id <= 512; ++id) {
                writer.submit({[&, id](StoreWriter& store) {
                                   store.record(slurm_job(id));
                                   if (id % 100 == 1) fail_it(store);
                               },
                               [&, id](const Result<>& result) {
                                   answered.push_back(id);
                                   if (!result) failed.push_back(id);
                               }});
            }
            all_wait.set_value();
        }
        EXPECT_EQ(failed, (std::vector<RawJobId>{1, 101, 201, 301, 401, 501}));
        EXPECT_EQ(answered.size(), 512U);
        EXPECT_TRUE(std::ranges::is_sorted(answered));
        sql::Database database{path, false};
        EXPECT_EQ(database.integer("SELECT count(*) FROM slurm_jobs"), 506);
        EXPECT_EQ(database.integer("SELECT count(*) FROM slurm_jobs WHERE raw_id % 100 = 1"), 0);
    }

    Scratch folder{Scratch::in_memory()};
    std::string path = folder / "hub.db";
};

TEST_F(GroupCommit, AChangeThatThrowsFailsAlone) {
    expect_only_those_to_fail([](StoreWriter&) { throw std::out_of_range{"a bug"}; });
}

TEST_F(GroupCommit, AChangeThatMeetsACorruptPageFailsAlone) {
    const auto page =
        sql::Database(path, false).integer("SELECT rootpage FROM sqlite_master WHERE name = 'policy_contacts'");
    folder.put("hub.db", read_file(path)->replace(static_cast<std::size_t>(page.value() - 1) * 4096, 8, "garbage!"));
    expect_only_those_to_fail([](StoreWriter& store) { store.keep_contact(alice, Contact::mailed, noon); });
}

}  // namespace
}  // namespace sjoule::test
