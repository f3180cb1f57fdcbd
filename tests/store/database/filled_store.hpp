#pragma once

#include <fmt/core.h>

#include "api/json/json.hpp"
#include "jobs/merge/answers.hpp"
#include "link/protocol/messages.hpp"
#include "store/database/backup.hpp"
#include "store/database/sqlite.hpp"
#include "store/queries/import.hpp"
#include "store/queries/job_query.hpp"
#include "store/queries/store_source.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {

// Measured jobs from 1 on, each on n1 and n2 and an hour after the last, and job 900, which only accounting knows. The
// readings of n1 are in blocks, and those of n2 in its journal.
class FilledStore : public testing::Test {
protected:
    static constexpr RawJobId accounted_job = 900;

    explicit FilledStore(RawJobId jobs = 3) : measured_jobs{jobs} {
        write([&](StoreWriter& writer) {
            for (RawJobId id = 1; id <= measured_jobs; ++id) {
                writer.record(slurm_job(id, "COMPLETED", start_of(id)));
                for (const char* node : {"n1", "n2"}) add_part(writer, node, id);
            }
            writer.pack_journal("n1");
            import_accounted(writer);
        });
        settle();
    }

    static WallTime start_of(RawJobId id) { return noon + id * 1h; }

    void add_part(StoreWriter& writer, const std::string& node, RawJobId id) {
        const WallTime start = start_of(id);
        UsageUpdate update{part(node, id, start), {{Metric::cpu_joules, "p", start, {}}}, {{start, joules(15'000)}}};
        for (int i = 1; i <= 10; ++i)
            update.series[0].points.push_back({start + i * 10s, 1500 + (i % 2 == 0 ? 70 : -70)});
        Batch batch{node, 1, ++batches_, {update}, {}, {}};
        for (int minute = 0; minute < 15; ++minute) batch.ledger.push_back(minute_of_books(start + minute * 4min, id));
        writer.add_batch(batch, encode(batch));
    }

    static void import_accounted(StoreWriter& writer) {
        AccountedHistory history;
        AccountedJob job;
        job.id = {accounted_job};
        job.raw_id = accounted_job;
        job.state = history.words.add("COMPLETED");
        job.submit = job.start = 1'800'000'000U;
        job.end = 1'800'000'100U;
        job.elapsed_seconds = 100U;
        job.cpus = 2U;
        ImportCounts counts;
        import_job(writer, job, history, Origin::dump, counts);
    }

    void write(const std::function<void(StoreWriter&)>& work) {
        const auto written = store->write(work);
        ASSERT_TRUE(written) << written.error().message;
    }

    void read(const std::function<void(const StoreReader&)>& work) {
        const auto done = store->read(work);
        ASSERT_TRUE(done) << done.error().message;
    }

    void settle() {
        write([&](StoreWriter& writer) { settle_summaries(writer, settings, now, 1000); });
    }

    void tamper(const std::string& statements) const { sql::Database(path, true).run_script(statements); }
    [[nodiscard]] std::optional<std::int64_t> number(const char* query) const {
        return sql::Database(path, false).integer(query);
    }

    Job report(RawJobId id) {
        Job job;
        read([&](const StoreReader& reader) {
            const JobQuery query{reader, {{id}, {}, {}}, Viewer::root(), {}};
            if (query.found()) job = query.job(site_of(settings), now);
        });
        return job;
    }

    UsageReport totals() {
        UsageReport usage;
        read([&](const StoreReader& reader) {
            usage = total_usage(StoreSource{reader, site_of(settings), now}, {}, Viewer::root());
        });
        return usage;
    }

    // Every report, the totals and the nodes' books, for comparing.
    std::string figures() {
        std::string text = render_json(totals()) + render_json(report(accounted_job));
        for (RawJobId id = 1; id <= measured_jobs; ++id) text += render_json(report(id));
        read([&](const StoreReader& reader) {
            // In five minutes, which cut the quarter hours and so need the finer spans too.
            for (WallTime from = start_of(1); from < start_of(measured_jobs + 1); from += 5min) {
                for (const NodeLedger& node : reader.node_ledgers(from, from + 5min))
                    text += encode(Batch{node.node, 0, 0, {}, {{from, from, node.balance}}, {}});
            }
        });
        return text;
    }

    // The store is open afterwards, whether or not it was replaced.
    Result<Restored> restore(const std::string& name) {
        store.reset();
        auto restored = open_backup(folder / name).and_then([&](const Descriptor& backup) {
            return restore_store(backup, path, "test", [](StoreWriter&) {});
        });
        store = Store::open_to_write(path, "test").value();
        return restored;
    }

    const RawJobId measured_jobs;
    const WallTime now = noon + 100h;
    Settings settings;
    Scratch folder{Scratch::in_memory()};
    std::string path = folder / "hub.db";
    std::optional<Store> store = Store::open_to_write(path, "test").value();

private:
    std::int64_t batches_ = 0;
};

}  // namespace sjoule::test
