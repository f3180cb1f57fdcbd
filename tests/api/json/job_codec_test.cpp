#include <gtest/gtest.h>

#include <bit>
#include <ctime>
#include <random>

#include "api/json/job_writer.hpp"
#include "api/json/json.hpp"
#include "api/json/json_tree.hpp"
#include "support/members.hpp"

// Jobs have a writer and a reader of their own, for speed. These tests hold them to the plain way, through a tree.
namespace sjoule::test {
namespace {

std::vector<Job> jobs_with_every_field() {
    std::vector<Job> jobs{Job{}};
    for (const auto filling : {Filler::Optionals::known, Filler::Optionals::unknown, Filler::Optionals::zero})
        jobs.push_back(Filler{filling}.make<Job>());
    return jobs;
}

void expect_written_as_a_tree_is(const Job& job) {
    EXPECT_EQ(render_json_line(job), json::dump(json::to_tree(job), -1));
    EXPECT_EQ(render_json(job), json::dump(json::to_tree(job), 2) + "\n");
}

TEST(JobJson, EveryFieldIsWrittenAsATreeIs) {
    for (const Job& job : jobs_with_every_field()) expect_written_as_a_tree_is(job);
}

TEST(JobJson, EveryKindOfNumberIsWrittenAsATreeIs) {
    Job job;
    job.power.profile_watts = {0.0, -0.0, -3.0, 1e15 - 1, 1e15, 1e16, 1e-4, 1e-5, 1e300, -1e300, NAN, INFINITY, {}};
    std::mt19937_64 random{1};
    for (int i = 0; i < 10'000; ++i) {
        const auto digits = static_cast<double>(random() >> (random() % 64));
        job.power.profile_watts.insert(job.power.profile_watts.end(),
                                       {digits, digits / 1e4, i / 1e4, std::bit_cast<double>(random())});
    }
    job.raw_id = std::numeric_limits<std::int64_t>::min();
    expect_written_as_a_tree_is(job);
}

TEST(JobJson, EveryByteIsEscapedAsATreeDoesItWhereverItStands) {
    Job job;
    job.sources = {"", "größe \U0001f600", "\xe2\x82"};
    for (int byte = 0; byte < 256; ++byte) {
        for (std::size_t place = 0; place < 19; ++place)
            job.sources.emplace_back(19, 'a')[place] = static_cast<char>(byte);
    }
    job.steps.emplace_back().counters = {{"a\",", 1}, {",", 2}};
    expect_written_as_a_tree_is(job);
}

TEST(JobJson, APageIsReadAsATreeIs) {
    const PageOfJobs sent{jobs_with_every_field(), "a\"cursor"};
    JobPageWriter writer;
    for (const Job& job : sent.jobs) writer.add(job);
    const std::string text = std::move(writer).finish(sent.next);
    EXPECT_EQ(next_of_page_of_jobs(text), sent.next);
    EXPECT_EQ(next_of_page_of_jobs(render_json(Error{"a\n],"})), "");
    const PageOfJobs received = parse_page_of_jobs_json(text).value();
    EXPECT_EQ(received.next, sent.next);
    ASSERT_EQ(received.jobs.size(), sent.jobs.size());
    for (std::size_t i = 0; i < sent.jobs.size(); ++i) {
        Job expected;
        json::from_tree(json::to_tree(sent.jobs[i]), expected);
        EXPECT_EQ(dump_members(received.jobs[i]), dump_members(expected));
    }
    EXPECT_EQ(JobPageWriter{}.finish(""), "{\"jobs\":[\n],\"next\":null}\n");
    EXPECT_EQ(parse_page_of_jobs_json(JobPageWriter{}.finish("")).value().next, "");
}

TEST(JobJson, AnotherReleaseMayAddOmitAndReorderFields) {
    const Job job = parse_job_json(R"({"cpu": {"efficiency": 1, "new": [2], "seconds": 2.5}, "new": {"cpu": 1},
                                       "job": {"cpus": 4.0, "id": "7_1"}, "schema": 1})")
                        .value();
    EXPECT_EQ(job.used.cpu.efficiency, 1);
    EXPECT_EQ(job.used.cpu.seconds, 2.5);
    EXPECT_EQ(job.cpus, 4);
    EXPECT_EQ(id_text(job), "7_1");
    EXPECT_FALSE(job.name);
}

TEST(JobJson, ARefusalNamesItsCause) {
    for (const char* text : {R"({"schema": 2})", R"({"schema": 1, "energy": {"quality": "new"}})"})
        EXPECT_EQ(parse_job_json(text).error().message, json::from_later_release) << text;
    for (const char* text : {"", "[]", "{}", R"({"jobs": []})", R"({"jobs": [{"schema": 1)", R"({"error": 1})"})
        EXPECT_EQ(parse_page_of_jobs_json(text).error().message, json::not_from_hub) << text;
    EXPECT_EQ(parse_page_of_jobs_json(render_json(Error{"busy"})).error().message, "busy");
}

TEST(JobJson, TimesAreThoseOfTheCLibrary) {
    std::mt19937_64 random{2};
    for (int i = 0; i < 20'000; ++i) {
        // From the year 1019 to 9999.
        const std::time_t seconds = static_cast<std::time_t>(random() % 283'402'300'800) - 30'000'000'000;
        std::tm fields{};
        std::array<char, 32> text{};
        std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &fields));
        ASSERT_EQ(format_timestamp(from_unix_seconds(seconds) + 999ms), text.data());
        ASSERT_EQ(parse_timestamp(text.data()), from_unix_seconds(seconds));
    }
    for (const char* text : {"2026-02-29T00:00:00Z", "2026-13-01T00:00:00Z", "2026-01-01T24:00:00Z"})
        EXPECT_FALSE(parse_timestamp(text)) << text;
}

}  // namespace
}  // namespace sjoule::test
