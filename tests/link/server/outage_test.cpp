#include <algorithm>
#include <future>
#include <random>

#include "core/system/clock.hpp"
#include "core/system/file.hpp"
#include "link/protocol/uplink.hpp"
#include "link/server/agents.hpp"
#include "measure/spool/spool.hpp"
#include "support/examples.hpp"
#include "support/munged.hpp"

namespace sjoule::test {
namespace {

constexpr std::int64_t minutes_in_a_day = 1440;
constexpr RawJobId node_count = 3;

std::string node_name(RawJobId node) { return "n" + std::to_string(node); }

// Each node has run one job all day, whose id is the node's number, at 10 J a minute.
void spool_a_day(const std::string& folder, RawJobId node) {
    Spool spool = Spool::open(folder, 64 * bytes_per_mib).value();
    for (std::int64_t minute = 1; minute <= minutes_in_a_day; ++minute) {
        const WallTime from = noon + (minute - 1) * 1min;
        UsageUpdate update{part(node_name(node), node),
                           {{Metric::cpu_joules, "p", from, {{from + 1min, 10}}}},
                           {{quarter_of(from), joules(10)}}};
        update.usage.until = from + 1min;
        update.usage.ended = minute == minutes_in_a_day;
        update.usage.energy = {};
        update.usage.energy.charge(Part::cpu, Quality::measured, {}, joules(10 * minute));
        spool.push(encode(Batch{node_name(node), 1, minute, {update}, {minute_of_books(from)}, {}}));
    }
}

// Runs a hub and every node's uplink until that many acks have come, or all have. Then all of them vanish, with
// whatever was on its way. Gives the number of batches that still wait.
std::size_t drain(const Scratch& folder, const Munged& munged, std::size_t acks) {
    EventLoop loop{2};
    WriteQueue writer{Store::open_to_write(folder / "hub.db", "").value()};
    Agents agents{loop, Signer{munged.socket()}, writer, getuid()};
    const int port = loop.listen_tcp("127.0.0.1", 0, [&](const auto& stream) { agents.accept(stream); }).value();
    std::deque<Spool> spools;
    std::deque<Uplink> uplinks;
    const auto waiting = [&] {
        std::size_t count = 0;
        for (const Spool& spool : spools) count += spool.size();
        return count;
    };
    const auto on_ack = [&](const Ack&) {
        if (--acks == 0 || waiting() == 0) loop.stop();
    };
    for (RawJobId node = 1; node <= node_count; ++node) {
        spools.push_back(Spool::open(folder / node_name(node), 64 * bytes_per_mib).value());
        uplinks.emplace_back(loop, Uplink::Route{node_name(node), "127.0.0.1", port, munged.socket(), getuid(), 1s},
                             spools.back(),
                             Uplink::Handlers{[] {}, [](const Error&) {}, on_ack, [](const Question&) {}});
    }
    loop.run();
    return waiting();
}

TEST(Outage, ADaysBacklogFromEveryNodeIsStoredOnceThoughTheHubDiesMeanwhileAndFilesAreDamaged) {
    // The spools write 4,320 files and the store syncs each commit, which is slow on a disk.
    const Scratch folder{Scratch::in_memory()};
    const Munged munged;
    std::mt19937 random{9};  // NOLINT(bugprone-random-generator-seed)
    for (RawJobId node = 1; node <= node_count; ++node) spool_a_day(folder / node_name(node), node);
    // One of n1's files is torn, one has a changed bit, and one is empty.
    const auto files = list_folder(folder / "n1");
    for (std::size_t kind = 0; kind < 3; ++kind) {
        const std::string name = "n1/" + files.at(1 + 400 * kind + random() % 399);
        std::string bytes = read_file(folder / name).value();
        bytes.at(20 + random() % (bytes.size() - 20)) ^= 4;
        bytes.resize(std::array{bytes.size() / 2, bytes.size(), 0UL}.at(kind));
        folder.put(name, bytes);
    }
    int deaths = 0;
    while (drain(folder, munged, 1 + random() % 900) > 0) ++deaths;
    EXPECT_GE(deaths, 4);

    const auto read = Store::open_to_read(folder / "hub.db").value().read([](const StoreReader& store) {
        const auto ledgers = store.node_ledgers(noon, noon + 24h);
        for (RawJobId node = 1; node <= node_count; ++node) {
            const std::int64_t minutes = minutes_in_a_day - (node == 1 ? 3 : 0);
            const NodeBalance& books = ledgers.at(node - 1).balance;
            EXPECT_EQ(books.meter, joules(30 * minutes));
            EXPECT_EQ(books.jobs, joules(10 * minutes));
            EXPECT_EQ(books.covered, minutes * 1min);
            const auto parts = store.usages(node);
            ASSERT_EQ(parts.size(), 1U);
            EXPECT_EQ(parts[0].energy.total(), joules(10 * minutes_in_a_day));
            const auto points = store.series(parts[0]).at(0).points;
            EXPECT_EQ(std::ssize(points), minutes_in_a_day);
            EXPECT_EQ(std::ranges::count(points, 10, &Point::value), minutes);
        }
    });
    EXPECT_TRUE(read);
}

TEST(Outage, WhileTheStoreIsRewrittenTheBatchOfAClosedConnectionIsNotKept) {
    const Scratch folder{Scratch::in_memory()};
    const Munged munged;
    EventLoop loop{2};
    WriteQueue writer{Store::open_to_write(folder / "hub.db", "").value()};
    Agents agents{loop, Signer{munged.socket()}, writer, getuid()};
    const int port = loop.listen_tcp("127.0.0.1", 0, [&](const auto& stream) { agents.accept(stream); }).value();
    std::promise<void> begun;
    std::promise<void> may_end;
    const std::jthread eraser{[&] {
        EXPECT_TRUE(writer.run_alone([&](Store&) -> Result<> {
            begun.set_value();
            may_end.get_future().wait();
            return {};
        }));
    }};
    begun.get_future().wait();

    // Each connection sends another minute, to show which were kept. The hub closes the first when the second comes.
    std::vector<std::shared_ptr<Link>> links;
    std::function<void(std::int64_t)> connect = [&](std::int64_t minute) {
        loop.connect_tcp("127.0.0.1", port, [&, minute](const Result<std::shared_ptr<Stream>>& stream) {
            const auto link = links.emplace_back(
                std::make_shared<Link>(loop, stream.value(), Signer{munged.socket()}, Link::Side::agent, getuid()));
            link->send(encode(FromAgent{Hello{"n1"}}));
            link->send(encode(FromAgent{
                EncodedBatch{encode(Batch{"n1", 1, minute, {}, {minute_of_books(noon + minute * 1min)}, {}})}}));
            // The answer to this shows that the hub has taken the batch.
            link->send(encode(FromAgent{HealthReport{}}));
            const auto take = [&, minute](const std::string& bytes) {
                const FromHub message = decode_from_hub(bytes).value();
                if (std::holds_alternative<Ack>(message)) loop.stop();
                if (std::holds_alternative<HealthVerdict>(message)) minute == 1 ? connect(2) : may_end.set_value();
            };
            link->start({take, [](const Error&) {}});
        });
    };
    connect(1);
    loop.run();
    EXPECT_TRUE(writer.submit_and_wait(
        [](StoreWriter& store) { EXPECT_EQ(store.node_ledgers(noon, noon + 1h).at(0).balance.covered, 1min); }));
}

}  // namespace
}  // namespace sjoule::test
