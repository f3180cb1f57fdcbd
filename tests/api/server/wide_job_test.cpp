#include <fmt/core.h>

#include <filesystem>
#include <future>

#include "api/http/http_server.hpp"
#include "api/json/json.hpp"
#include "api/server/hub_fixture.hpp"
#include "core/system/clock.hpp"
#include "core/system/command.hpp"
#include "core/system/file.hpp"
#include "jobs/merge/describe.hpp"
#include "link/protocol/uplink.hpp"
#include "support/paths.hpp"

namespace sjoule::test {
namespace {

struct EmptyOutbox final : Outbox {
    std::optional<Item> after(BatchId) override { return std::nullopt; }
    void remove_through(BatchId) override {}
};

NodeUsage wide_part(int node, int nodes, int attempt = 0) {
    NodeUsage usage = part("n" + std::to_string(node), 7, noon + attempt * 1h);
    usage.identity.hostlist = fmt::format("n[1-{}]", nodes);
    usage.identity.restart_count = attempt;
    usage.identity.uid = getuid();
    return usage;
}

class WideHub : public Hub {
protected:
    // The agents must outlast the loop's thread.
    ~WideHub() override {
        std::promise<void> stopped;
        loop.post([&] {
            loop.stop();
            stopped.set_value();
        });
        stopped.get_future().wait();
    }

    // Each has one point, of as many joules as the node's number.
    void store_parts(int first, int last, int attempt = 0, bool have_ended = true) {
        ASSERT_TRUE(writer.submit_and_wait([&](StoreWriter& store) {
            for (int node = first; node <= last; ++node) {
                NodeUsage usage = wide_part(node, last, attempt);
                usage.ended = have_ended;
                const Series series{Metric::cpu_joules, "p", usage.first_seen, {{usage.until, node}}};
                const Batch batch{usage.node, 1, 1 + attempt, {{usage, {series}, {}}}, {}, {}};
                store.add_batch(batch, encode(batch));
            }
        }));
    }

    // Node n holds the job `job_of(n)`, and answers with twice the energy of a stored part.
    void connect_agents(int nodes, const std::function<RawJobId(int)>& job_of = [](int) { return 7; }) {
        for (int node = 1; node <= nodes; ++node) {
            NodeUsage usage = wide_part(node, nodes);
            usage.identity.raw_id = job_of(node);
            usage.ended = false;
            usage.energy += EnergyShare{usage.energy};
            const auto connected = std::make_shared<std::promise<void>>();
            loop.post([this, usage, connected] { add_agent(usage, connected); });
            connected->get_future().wait();
        }
    }

    std::map<std::string, Question> questions;

private:
    void add_agent(const NodeUsage& usage, const std::shared_ptr<std::promise<void>>& connected) {
        const std::size_t index = uplinks_.size();
        const auto on_connected = [=, this] {
            uplinks_[index].send_now(Holdings{{usage.identity}});
            uplinks_[index].send_now(HealthReport{});
        };
        // This shows that the hub has taken the holdings.
        const auto on_health = [connected](const HealthVerdict&) { connected->set_value(); };
        const auto on_question = [=, this](const Question& question) {
            questions[usage.node] = question;
            uplinks_[index].send_now(Answer{question.number, {{usage, {}, {}}}});
        };
        uplinks_.emplace_back(loop, Uplink::Route{usage.node, "127.0.0.1", port, munged.socket(), getuid(), 1s},
                              outbox_,
                              Uplink::Handlers{on_connected, [](const Error&) {}, [](const Ack&) {}, on_question,
                                               [](const FromHub&) {}, on_health});
    }

    EmptyOutbox outbox_;
    std::deque<Uplink> uplinks_;
};

TEST_F(WideHub, AsksAllOfAJobsNodesWithNoCallToMunge) {
    connect_agents(260);
    std::filesystem::rename(munged.socket(), munged.socket() + ".away");
    const LiveParts live = agents.ask_nodes({{7}, {}, {}, true}, Viewer::root(), 1min, {.needs_series = false});
    std::filesystem::rename(munged.socket() + ".away", munged.socket());
    EXPECT_EQ(live.answered.size(), 260U);
    EXPECT_EQ(live.updates.size(), 260U);
    EXPECT_TRUE(questions.at("n260").without_series);
}

TEST_F(WideHub, AQuestionAboutManyJobsNamesToEachNodeOnlyItsOwn) {
    connect_agents(3, [](int node) { return static_cast<RawJobId>(100 + node); });
    EXPECT_EQ(agents.ask_about({101, 103, 104}, Viewer::root(), 1min).answered, (std::set<std::string>{"n1", "n3"}));
    EXPECT_EQ(questions.at("n3").request.components, std::vector<RawJobId>{103});
    EXPECT_FALSE(questions.at("n3").without_series);
}

TEST_F(WideHub, ANodeThatIsLateHasTheFiguresOfItsLastBatchAndIsNamed) {
    store_parts(1, 300, 0, false);
    Job job;
    LiveParts live{{"n1"}, {{wide_part(1, 300), {}, {}}}};
    live.updates[0].usage.energy += wide_part(1, 300).energy;
    ASSERT_TRUE(queries.read([&](const StoreReader& store) {
        job = JobQuery{store, {{7}, {}, {}, true}, Viewer::root(), live}.job(site_of(settings), noon + 100s);
    }));
    EXPECT_EQ(job.used.energy.joules, 301 * 15'000);
    EXPECT_EQ(job.missing.size(), 299U);
    EXPECT_EQ(job.notes.back().code, "too-large-to-ask");
}

TEST_F(WideHub, PagesOfSeriesHaveEachNodeOfTheLatestAttemptOnce) {
    // The first pages have only nodes of the earlier attempt.
    store_parts(1, 400);
    store_parts(201, 600, 1);
    for (const auto& [attempt, first] : {std::pair<std::optional<int>, int>{{}, 201}, {0, 1}}) {
        int expected = first;
        NodePage page{"", 64};
        do {
            const PageOfSeries found = queries.series({{7}, attempt, {}}, Viewer::root(), page).value();
            for (const auto& [node, series] : found.series) {
                ASSERT_EQ(node, "n" + std::to_string(expected));
                EXPECT_EQ(series.start, noon + attempt.value_or(1) * 1h);
                EXPECT_EQ(series.points.at(0).value, expected++);
            }
            page.after = found.next;
        } while (!page.after.empty());
        EXPECT_EQ(expected, first + 400);
    }
}

TEST_F(WideHub, APageOfSeriesReadsAndAsksOnlyItsOwnNodes) {
    store_parts(1, 600);
    connect_agents(12);
    const PageOfSeries page = queries.series({{7}, {}, {}}, Viewer::root(), {"n8", 2}).value();
    EXPECT_EQ(page.next, "n10");
    EXPECT_EQ(agents.nodes(1min).value_or(std::vector<std::string>{}).size(), 12U);
    EXPECT_EQ(to_vector(questions, [](const auto& each) { return each.first; }),
              (std::vector<std::string>{"n10", "n9"}));
    // One more stands for the attempt.
    EXPECT_TRUE(queries.read([](const StoreReader& store) {
        EXPECT_EQ(parts_on(store, 7, nodes_for_page(store, {7}, {"n8", 2})).size(), 3U);
    }));
}

TEST_F(WideHub, ASlowHubsWholeReportIsAwaitedInPlaceOfOneNodesFigures) {
    store_parts(1, 100);
    std::promise<void> asked_again;
    HttpServer server{[&, waits = asked_again.get_future().share()](const HttpRequest& request) {
        if (request.argument("ending")) {
            waits.wait_for(30s);
        } else {
            asked_again.set_value();
        }
        return api.handle(request);
    }};
    settings.agent.node = "n1";
    const std::string own = render_json(
        describe_own_node({{7}, {}, {}, true}, Viewer::root(), {{wide_part(1, 100), {}, {}}}, settings, noon).value());
    std::promise<void> listens;
    loop.post([&] {
        EXPECT_TRUE(loop.listen_local(folder / "query.socket", 0600, [own](const auto& stream) {
            stream->receive(4096, [stream, own](const auto&) { stream->send(own); });
        }));
        listens.set_value();
    });
    listens.get_future().wait();
    folder.put("sjoule.toml",
               fmt::format("hub.host = '127.0.0.1'\nhub.http_port = {}\nhub.user = '{}'\n"
                           "munge.socket = '{}'\nagent.run_dir = '{}'\n",
                           server.listen("127.0.0.1", 0).value(), getuid(), munged.socket(), folder.path()));

    const CommandEnd end = await_command({{build_path("bin/sjoule"), "report", "7", "--at-job-end=text,json",
                                           "--job-folder=" + folder.path()},
                                          {"SJOULE_CONFIG=" + folder / "sjoule.toml"},
                                          100s})
                               .value();
    EXPECT_TRUE(contains(end.said, "no energy report yet: the hub did not answer in time for this large job"));
    EXPECT_FALSE(contains(end.said, "agent alone"));
    EXPECT_EQ(parse_job_json(read_file(folder / "sjoule-7.json").value()).value().used.energy.joules, 100 * 15'000);
}

TEST_F(Hub, ASealedKeyOpensOnlyForItsReaderItsSenderAndItsPurpose) {
    const auto opened = [&](std::uint32_t reader, std::string_view purpose, std::uint32_t sender) {
        return signer.unseal(signer.seal("this link", "key", reader).value(), purpose, sender).value_or("refused");
    };
    EXPECT_EQ(opened(getuid(), "this link", getuid()), "key");
    EXPECT_EQ(opened(getuid() + 1, "this link", getuid()), "refused");
    EXPECT_EQ(opened(getuid(), "another link", getuid()), "refused");
    EXPECT_EQ(opened(getuid(), "this link", getuid() + 1), "refused");
}

TEST(Hmac, IsThatOfRfc4231) {
    std::string digits;
    for (const char byte : hmac_sha256("Jefe", "what do ya want for nothing?"))
        digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    EXPECT_EQ(digits, "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

TEST(Parts, ALongListOfHostsIsSentOnlyByTheFirstNode) {
    NodeUsage usage = part("n1");
    EXPECT_EQ(decode_usage(encode(usage)).value().identity.hostlist, "n[1-2]");
    for (int node = 4; node < 2000; node += 2) usage.identity.hostlist += ",n" + std::to_string(node);
    EXPECT_EQ(decode_usage(encode(usage)).value().identity.hostlist, usage.identity.hostlist);
    usage.node = "n2";
    usage.job_node_count = 1000;
    const NodeUsage other = decode_usage(encode(usage)).value();
    EXPECT_EQ(other.identity.hostlist, "");
    EXPECT_EQ(merge_job(bind_attempts({}, {other}), {}).node_count, 1000);
}

}  // namespace
}  // namespace sjoule::test
