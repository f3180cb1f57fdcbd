#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>

#include "api/json/json.hpp"
#include "api/server/hub_fixture.hpp"
#include "core/system/clock.hpp"
#include "core/system/local_socket.hpp"
#include "store/database/sqlite.hpp"
#include "support/examples.hpp"
#include "support/munged.hpp"

namespace sjoule::test {
namespace {

// An agent that speaks the protocol frame by frame, so that a test can get it wrong.
class HandAgent {
public:
    HandAgent(int port, const std::string& munge_socket)
        : socket_{socket(AF_INET, SOCK_STREAM, 0)}, signer_{munge_socket} {
        const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
        EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
        send_frame("sjoule" + nonces_);
        nonces_ += receive_frame(socket_, mono_now() + 30s).value().substr(6);
    }

    std::string seal(const FromAgent& message) {
        const std::string content = encode(message);
        return encode(
            SignedFrame{signer_.sign("agent frame " + nonces_ + std::to_string(sent_++), content).value(), content});
    }

    // A hello that offers this key.
    void offer_key(const std::string& key) {
        SignedFrame hello = decode_signed_frame(seal(Hello{"n1"})).value();
        hello.sealed_key = signer_.seal("agent frame " + nonces_ + "0", key, getuid()).value();
        send_frame(encode(hello));
        ASSERT_TRUE(std::holds_alternative<HelloAck>(receive().value()));
    }

    std::string seal_with_key(const std::string& key, const FromAgent& message) {
        const std::string content = encode(message);
        const std::string purpose = "agent frame " + nonces_ + std::to_string(sent_++);
        return encode(SignedFrame{"", content, "", hmac_sha256(key, sha256(content) + purpose)});
    }

    void send_bytes(const std::string& bytes) const { ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); }
    void send_frame(const std::string& frame) const { send_bytes(framed(frame)); }
    void send(const FromAgent& message) { send_frame(seal(message)); }

    [[nodiscard]] Result<FromHub> receive() const {
        return receive_frame(socket_, mono_now() + 20s)
            .and_then(decode_signed_frame)
            .and_then([](const SignedFrame& signed_frame) { return decode_from_hub(signed_frame.content); });
    }

    void greet() {
        send(Hello{"n1"});
        ASSERT_TRUE(std::holds_alternative<HelloAck>(receive().value()));
    }

    [[nodiscard]] testing::AssertionResult was_dropped() const {
        const auto reply = receive();
        return contains(reply ? "an answer" : reply.error().message, "closed");
    }

private:
    Descriptor socket_;
    Signer signer_;
    std::string nonces_ = std::string(16, 'a');
    int sent_ = 0;
};

EncodedBatch batch_of(NodeUsage usage) {
    usage.identity.uid = getuid();
    return {encode(Batch{usage.node, 1, 1, {{usage, {}, {}}}, {}, {}})};
}

TEST_F(Hub, AnAckMeansThatTheBatchCanBeRead) {
    HandAgent agent{port, munged.socket()};
    agent.greet();
    agent.send(batch_of(part("n1")));
    EXPECT_EQ(std::get<Ack>(agent.receive().value()).sequence, 1);
    EXPECT_EQ(parse_job_json(get(job_seven).body).value().used.energy.joules, 15'000);
}

TEST_F(Hub, RefusesAnAgentThatIsNotTheRightUser) {
    HandAgent agent{strict_port, munged.socket()};
    agent.send(Hello{"n1"});
    EXPECT_TRUE(agent.was_dropped());
}

TEST_F(Hub, RefusesAnotherClustersKey) {
    const Munged other;
    HandAgent agent{port, other.socket()};
    agent.send(Hello{"n1"});
    EXPECT_TRUE(agent.was_dropped());
}

TEST_F(Hub, RefusesAFrameThatWasChanged) {
    HandAgent agent{port, munged.socket()};
    agent.greet();
    SignedFrame signed_frame = decode_signed_frame(agent.seal(batch_of(part("n1", 8)))).value();
    signed_frame.content = encode(FromAgent{batch_of(part("n1"))});
    agent.send_frame(encode(signed_frame));
    EXPECT_TRUE(agent.was_dropped());
    EXPECT_EQ(get(job_seven).status, 404U);
}

TEST_F(Hub, RefusesAFrameFromAnotherConnectionOrOutOfTurn) {
    HandAgent first{port, munged.socket()};
    const HandAgent second{port, munged.socket()};
    second.send_frame(first.seal(Hello{"n1"}));
    EXPECT_TRUE(second.was_dropped());
    first.send(Hello{"n1"});
    EXPECT_TRUE(first.was_dropped());
}

TEST_F(Hub, TakesAFrameUnderTheConnectionsKeyOnce) {
    const std::string key(32, 'k');
    HandAgent agent{port, munged.socket()};
    agent.offer_key(key);
    const std::string frame = agent.seal_with_key(key, batch_of(part("n1")));
    agent.send_frame(frame);
    EXPECT_EQ(std::get<Ack>(agent.receive().value()).sequence, 1);
    agent.send_frame(frame);
    EXPECT_TRUE(agent.was_dropped());
}

TEST_F(Hub, RefusesAFrameUnderAnotherKeyOrUnderNone) {
    HandAgent wrong{port, munged.socket()};
    wrong.offer_key(std::string(32, 'k'));
    wrong.send_frame(wrong.seal_with_key(std::string(32, 'x'), batch_of(part("n1"))));
    EXPECT_TRUE(wrong.was_dropped());
    HandAgent keyless{port, munged.socket()};
    keyless.greet();
    keyless.send_frame(keyless.seal_with_key("", batch_of(part("n1"))));
    EXPECT_TRUE(keyless.was_dropped());
    HandAgent stranger{port, munged.socket()};
    stranger.send_frame(stranger.seal_with_key("", Hello{"n1"}));
    EXPECT_TRUE(stranger.was_dropped());
    EXPECT_EQ(get(job_seven).status, 404U);
}

TEST_F(Hub, AsksAnAgentThatOffersNoKeyThroughMunge) {
    HandAgent agent{port, munged.socket()};
    agent.greet();
    agent.send(Holdings{{identity(7)}});
    agent.send(batch_of(part("n1")));
    ASSERT_TRUE(std::holds_alternative<Ack>(agent.receive().value()));
    auto live = std::async(std::launch::async, [&] { return agents.ask_about({7}, Viewer::root(), 1min); });
    agent.send(Answer{std::get<Question>(agent.receive().value()).number, {}});
    EXPECT_EQ(live.get().answered, std::set<std::string>{"n1"});
}

TEST_F(Hub, RefusesALargeFrameFromAStrangerAtOnce) {
    const HandAgent agent{port, munged.socket()};
    agent.send_bytes(framed(std::string(5000, 'x')).substr(0, frame_header_bytes));
    EXPECT_TRUE(agent.was_dropped());
}

TEST_F(Hub, RefusesALaterProtocolAndABatchBeforeHello) {
    for (const FromAgent& first : {FromAgent{Hello{"n1", protocol_version + 1}}, FromAgent{batch_of(part("n1"))}}) {
        HandAgent agent{port, munged.socket()};
        agent.send(first);
        EXPECT_TRUE(agent.was_dropped());
    }
}

TEST_F(Hub, ARequestsCredentialServesOnceAndForThatRequestAlone) {
    EXPECT_EQ(send(job_seven, "").status, 401U);
    EXPECT_EQ(send(job_seven, credential_for({"/api/v1/jobs/8", {}})).status, 401U);
    const std::string credential = credential_for(job_seven);
    EXPECT_EQ(send(job_seven, credential).status, 404U);
    EXPECT_EQ(send(job_seven, credential).status, 401U);
}

TEST_F(Hub, ABatchThatIsSentTwiceCountsOnceInTheMetrics) {
    HandAgent agent{port, munged.socket()};
    agent.greet();
    const EncodedBatch batch{encode(Batch{"n1", 1, 1, {}, {minute_of_books(noon)}, {}})};
    for (int sent = 0; sent < 2; ++sent) {
        agent.send(batch);
        ASSERT_TRUE(agent.receive());
    }
    EXPECT_TRUE(contains(send({"/metrics", {}}, "Bearer the token").body,
                         "sjoule_node_energy_joules_total{node=\"n1\",use=\"idle\",quality=\"measured\"} 15\n"));
}

TEST_F(Hub, ANodeWithAnUnreadMeterHasNoPowerAndTheClustersDayEndsWhereAllHaveSent) {
    LedgerSpan patchy = minute_of_books(noon);
    patchy.balance.covered = 6s;
    ASSERT_TRUE(writer.submit_and_wait([&](StoreWriter& store) {
        store.add_batch({"n1", 1, 1, {}, {minute_of_books(noon), minute_of_books(noon + 1min)}, {}}, "");
        store.add_batch({"n2", 1, 1, {}, {patchy}, {}}, "");
        const LedgerSpan all = store.cluster_quarters(noon, noon + 1min).at(0);
        EXPECT_EQ(all.to, noon + 1min);
        EXPECT_EQ(all.balance.meter, joules(60));
    }));
    const auto nodes = queries.ledgers(noon, noon + 3min).value();
    EXPECT_EQ(nodes.at(0).watts(nodes.at(0).balance.meter), 0.5);
    EXPECT_EQ(nodes.at(1).watts(nodes.at(1).balance.meter), std::nullopt);
    EXPECT_EQ(nodes.at(1).heard, 1min);
}

TEST_F(Hub, TheMetricsSayHowMuchOfARunningJobsNodeTimeHadReadings) {
    settings.metrics.per_job = true;
    ASSERT_TRUE(writer.submit_and_wait([&](StoreWriter& store) {
        SlurmJob job = slurm_job(7, "RUNNING", wall_now() - 100s);
        job.end = wall_now() + 1h;
        store.record(job);
        NodeUsage usage = part("n1", 7, *job.start);
        usage.ended = false;
        const Batch batch{"n1", 1, 1, {{usage, {}, {}}}, {}, {}};
        store.add_batch(batch, encode(batch));
    }));
    const std::string text = send({"/metrics", {}}, "Bearer the token").body;
    EXPECT_TRUE(contains(text, "sjoule_account_energy_coverage_ratio{account=\"chem\"} 0.5\n")) << text;
    EXPECT_TRUE(contains(text, "sjoule_job_energy_coverage_ratio{job_id=\"7\"} 0.5\n"));
}

TEST_F(Hub, ADamagedRecordStopsNoMetricsAndOnlyAnAdminIsToldWhoseItIs) {
    ASSERT_TRUE(writer.submit_and_wait([&](StoreWriter& store) {
        for (const RawJobId id : {7U, 8U}) {
            SlurmJob job = slurm_job(id, "RUNNING", wall_now() - 1min);
            job.end = wall_now() + 1h;
            store.record(job);
            NodeUsage usage = part("n1", id, *job.start);
            usage.ended = false;
            const Batch batch{"n1", 1, id, {{usage, {}, {}}}, {}, {}};
            store.add_batch(batch, encode(batch));
        }
    }));
    const auto store_rows = [&](const Viewer& viewer) {
        std::string rows;
        for (const Finding& finding : queries.examine(viewer)) {
            if (finding.check == "hub's store" && finding.verdict == Verdict::problem) rows += finding.detail;
        }
        return rows;
    };
    EXPECT_EQ(store_rows(Viewer::root()), "");
    sql::Database(settings.hub.store, true).run_script("UPDATE node_usage SET record = x'ff' WHERE raw_id = 7");

    EXPECT_EQ(send({"/metrics", {}}, "Bearer the token").status, 200U);
    // What a reader finds is set aside after it has answered.
    ASSERT_TRUE(writer.submit_and_wait([](StoreWriter&) {}));
    EXPECT_TRUE(contains(send({"/metrics", {}}, "Bearer the token").body, "hub_check_ok{check=\"hub's store\"} 0"));
    EXPECT_TRUE(contains(store_rows(Viewer::root()), "job 7 (totals from n1)"));
    EXPECT_EQ(store_rows({bob, false, {}}),
              "damaged records were set aside: 1 in all, which an admin's sjoule doctor names");
}

TEST_F(Hub, AJobWithNothingButADamagedRecordIsNotCalledUnknownToAnAdmin) {
    const Batch batch{"n1", 1, 1, {{part("n1"), {}, {}}}, {}, {}};
    ASSERT_TRUE(writer.submit_and_wait([&](StoreWriter& store) { store.add_batch(batch, encode(batch)); }));
    sql::Database(settings.hub.store, true).run_script("UPDATE node_usage SET record = x'ff'");
    const auto ask = [&](const Viewer& viewer) { return queries.job({{7}, {}, {}}, viewer).error().message; };
    EXPECT_TRUE(contains(ask(Viewer::root()), "only damaged records of job 7"));
    EXPECT_TRUE(contains(ask({bob, false, {}}), "unknown, or not yours"));
}

TEST(StoreFindings, DamageIsAProblemForAWeekAndThenANote) {
    const Damages damage{{7, RecordKind::usage, 1, "", "n1", noon, noon}};
    const auto verdict_at = [&](WallTime now) {
        return judge_store(StoreCheck{now, {}}, damage, true, now).at(1).verdict;
    };
    EXPECT_EQ(verdict_at(noon + 6 * 24h), Verdict::problem);
    EXPECT_EQ(verdict_at(noon + 8 * 24h), Verdict::note);
}

TEST_F(Hub, TheMetricsTokenOpensNothingElse) {
    EXPECT_EQ(send(job_seven, "Bearer the token").status, 401U);
    EXPECT_EQ(send({"/metrics", {}}, "Bearer the toke").status, 401U);
    EXPECT_EQ(get({"/metrics", {}}).status, 401U);
}

TEST_F(Hub, AsksARunningJobsNodeAndNamesItIfItIsSilent) {
    NodeUsage usage = part("n1");
    usage.identity.hostlist = "n1";
    usage.identity.uid = getuid();
    usage.ended = false;
    HandAgent agent{port, munged.socket()};
    agent.greet();
    agent.send(Holdings{{usage.identity}});
    agent.send(batch_of(usage));
    ASSERT_TRUE(agent.receive());

    std::thread node{[&] {
        usage.consumption.cpu_time = 999s;
        agent.send(Answer{std::get<Question>(agent.receive().value()).number, {{usage, {}, {}}}});
    }};
    const Job current = parse_job_json(get(job_seven).body).value();
    node.join();
    EXPECT_EQ(current.used.cpu.seconds, 999);
    EXPECT_TRUE(current.missing.empty());

    const Job stale = parse_job_json(get({job_seven.path, {{"ending", "1"}}}).body).value();
    EXPECT_EQ(stale.used.cpu.seconds, 200);
    EXPECT_TRUE(contains(stale.missing.at(0).reason, "did not answer"));
}

}  // namespace
}  // namespace sjoule::test
