#include "api/http/summary_page.hpp"

#include <gtest/gtest.h>

#include "store/database/summary_codec.hpp"
#include "support/members.hpp"

namespace sjoule::test {
namespace {

TEST(SummaryPage, KeepsEveryStoredFieldAndRefusesAPageThatIsCutShort) {
    for (const auto optionals : {Filler::Optionals::known, Filler::Optionals::unknown, Filler::Optionals::zero}) {
        auto sent = Filler{optionals}.make<JobSummary>();
        sent.id = JobId{7};
        sent.name = "3:a\n-";
        std::string page = summary_page_head("next", "alpha");
        append_summary(page, sent);
        std::vector<JobSummary> received;
        EXPECT_EQ(read_summary_page(page, [&](const JobSummary& job) { received.push_back(job); }).value(), "next");
        EXPECT_EQ(encode(received.at(0)), encode(sent));
        EXPECT_EQ(received.at(0).price_per_kwh, sent.price_per_kwh);
        EXPECT_EQ(received.at(0).cluster, "alpha");
        for (std::size_t length = page.find('\n') + 2; length < page.size(); ++length)
            EXPECT_FALSE(read_summary_page(page.substr(0, length), [](const JobSummary&) {})) << length;
    }
}

}  // namespace
}  // namespace sjoule::test
