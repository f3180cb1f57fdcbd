#include "output/text/job_csv.hpp"

#include <gtest/gtest.h>

#include "output/text/table.hpp"
#include "support/members.hpp"

namespace sjoule::test {
namespace {

void expect_row_of_its_table(const Job& job) {
    TextBuffer text;
    text.put(render_csv({job_table({}).columns, {}}));
    write_csv_row(text, job);
    EXPECT_EQ(text.view(), render_csv(job_table(job)));
}

TEST(JobCsv, ARowHasEveryCellOfTheTableInItsPlace) {
    expect_row_of_its_table({});
    for (const auto filling : {Filler::Optionals::known, Filler::Optionals::unknown, Filler::Optionals::zero})
        expect_row_of_its_table(Filler{filling}.make<Job>());
}

TEST(JobCsv, EveryByteIsMadeSafeAsInTheTableWhereverItStands) {
    for (int byte = 0; byte < 256; ++byte) {
        const std::string letter(1, static_cast<char>(byte));
        Job job;
        job.name = letter;
        job.user = letter + "=1";
        job.account = "a" + letter + "+1";
        job.partition = "abc" + letter + "defghijkl";
        job.tag = "abcdefghijk" + letter;
        expect_row_of_its_table(job);
    }
}

}  // namespace
}  // namespace sjoule::test
