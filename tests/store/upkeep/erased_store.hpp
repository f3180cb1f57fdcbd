#pragma once

#include "core/model/erased.hpp"
#include "core/system/file.hpp"
#include "store/database/filled_store.hpp"
#include "store/upkeep/eraser.hpp"

namespace sjoule::test {

// Beside alice's jobs, it has those of zelda, who has "secret" in every text that she could choose.
class StoreWithZelda : public FilledStore {
protected:
    static constexpr std::uint32_t zelda = 424242;
    static constexpr RawJobId measured = 11;
    static constexpr RawJobId known_by_uid = 12;
    static constexpr RawJobId known_by_name = 13;
    static constexpr RawJobId partly_seen = 14;

    StoreWithZelda() {
        write([&](StoreWriter& writer) { add_zeldas_jobs(writer); });
        settle();
    }

    static JobIdentity as_zelda(JobIdentity job) {
        job.uid = zelda;
        job.user = "zelda";
        job.account = "phys";
        job.name = "secret-name";
        job.tag = "secret-tag";
        return job;
    }

    static SlurmJob zeldas_job(RawJobId id, const std::string& state = "FAILED") {
        SlurmJob job = slurm_job(id, state, start_of(id));
        job.identity = as_zelda(job.identity);
        job.qos = "secret-qos";
        job.reservation = "zelda_1";
        job.options = "--mem=4G --gres=secret:1";
        job.workflow = {Engine::snakemake, "secret-rule", 77, 78};
        return job;
    }

    static NodeUsage zeldas_part(const std::string& node, RawJobId id) {
        NodeUsage usage = part(node, id, start_of(id));
        usage.identity = as_zelda(usage.identity);
        usage.steps.at(0).name = "secret-step";
        usage.steps.at(0).counters = "secret-counter";
        usage.marks = {{"secret-phase", "0", usage.first_seen + 10s}};
        usage.slurm_queries = 0;
        usage.files = {{"/home/zelda", "fuse.secret", FileSystemKind::local, {}, 3, 0, ""},
                       {"/secret", "fuse.secret", FileSystemKind::local, {}, 4, 0, ""}};
        return usage;
    }

    // With a job of alice's in the same batch.
    void send(StoreWriter& writer, const NodeUsage& usage) {
        const WallTime start = usage.first_seen;
        const UsageUpdate update{usage, {{Metric::cpu_joules, "p", start, {{start + 100s, 15'000}}}}, {}};
        const Batch batch{usage.node, 2, ++sequence_, {{part(usage.node, 1, start_of(1)), {}, {}}, update}, {}, {}};
        writer.add_batch(batch, encode(batch));
    }

    static ImportCounts import(StoreWriter& writer, RawJobId id, const std::string& login,
                               Packed<std::uint32_t> uid = {}, std::chrono::milliseconds shift = {}) {
        AccountedHistory history;
        const auto word = [&](std::string_view text) { return history.words.add(text); };
        AccountedJob& job = history.jobs.emplace_back();
        job.id = {id};
        job.user = word(login);
        job.uid = uid;
        job.account = word("phys");
        job.name = word(login == "bob" ? "own" : "secret-accounted");
        job.state = word("FAILED");
        job.start = static_cast<std::uint32_t>((start_of(id) + shift).time_since_epoch() / 1s);
        job.submit = *job.start - 5;
        job.end = *job.start + 100;
        job.elapsed_seconds = 100U;
        job.cpus = 8U;
        job.step_list = 0U;
        AccountedStep& step = history.step_lists.emplace_back().emplace_back();
        step.id = word("0");
        step.name = job.name;
        ImportCounts counts;
        import_job(writer, job, history, Origin::dump, counts);
        return counts;
    }

    void add_zeldas_jobs(StoreWriter& writer) {
        writer.record(zeldas_job(measured));
        for (const char* node : {"n1", "n2"}) send(writer, zeldas_part(node, measured));
        import(writer, measured, "zelda", zelda);

        // Slurm could not look up her login any more.
        SlurmJob nameless = zeldas_job(known_by_uid);
        nameless.identity.user = "nobody";
        nameless.reservation.clear();
        writer.record(nameless);

        import(writer, known_by_name, "zelda");

        // Only its options say how many GPUs the silent node had.
        SlurmJob with_gpus = zeldas_job(partly_seen);
        with_gpus.gpus.reset();
        with_gpus.options = "--mem=4G --gres=secret:1,gpu:2";
        writer.record(with_gpus);
        NodeUsage seen = zeldas_part("n1", partly_seen);
        seen.gpu_count = 2;
        send(writer, seen);

        PolicyRecord warning{start_of(measured) + 50s, PolicyAction::failed};
        warning.name_job(zeldas_job(measured));
        warning.rule = "idle";
        warning.evidence = "secret-evidence";
        warning.outcome = "scancel: secret";
        writer.add(warning);
    }

    // An admin's rows and the contacts, which no source brings again.
    void add_zelda_as_admin() {
        write([&](StoreWriter& writer) {
            writer.add({.time = noon, .action = PolicyAction::pause, .evidence = "secret-message", .by = "zelda"});
            writer.add({.time = noon, .action = PolicyAction::resume, .evidence = "As zelda asked.", .by = "root"});
            for (const std::uint32_t uid : {zelda, alice}) writer.keep_contact(uid, Contact::mailed, noon);
        });
    }

    // The store stays open, as in a hub that runs on.
    Result<ErasureReport> erase(const ErasureRequest& request, const std::function<void(Eraser&)>& on_look = {}) {
        WriteQueue writer{Store::open_to_write(path, "test").value()};
        const LoginLookup host{[&](const std::string&) { return uid_on_host; }, [](std::uint32_t) { return Text{}; }};
        std::optional<Eraser> eraser;
        eraser.emplace(
            path, writer,
            [&] {
                if (on_look) on_look(*eraser);
                return queue;
            },
            host);
        return eraser->erase(request);
    }

    ErasureReport erase(const std::string& login = "zelda") { return erase({login, now, {}, false}).value(); }

    // Those of her texts that any of the store's files has.
    [[nodiscard]] std::string traces(const std::vector<std::string>& texts = {"zelda", "secret", "424242"}) const {
        std::string found;
        for (const std::string& name : list_folder(folder.path())) {
            const std::string bytes = sqlite_file(folder / name);
            for (const std::string& text : texts) {
                if (bytes.find(text) != std::string::npos) found += fmt::format("{} in {}. ", text, name);
            }
        }
        return found;
    }

    std::string totals_by_account() {
        HistoryQuery query;
        query.by = {Grouping::account};
        std::string json;
        read([&](const StoreReader& reader) {
            json = render_json(total_usage(StoreSource{reader, site_of(settings), now}, query, Viewer::root()));
        });
        return json;
    }

    std::set<RawJobId> jobs_seen_by(const Viewer& viewer, const std::vector<std::string>& users = {}) {
        JobFilter filter;
        filter.users = users;
        std::set<RawJobId> ids;
        read([&](const StoreReader& reader) {
            scan_visible(StoreSource{reader, site_of(settings), now}, filter, viewer,
                         [&](const JobSummary& job) { ids.insert(job.id.value().number); });
        });
        return ids;
    }

    std::set<RawJobId> erased_jobs() { return jobs_seen_by(Viewer::root(), {std::string{erased_user}}); }

    const std::set<RawJobId> her_jobs{measured, known_by_uid, known_by_name, partly_seen};
    Result<std::vector<SlurmJob>> queue;
    std::optional<std::uint32_t> uid_on_host;

private:
    // Closing a file would drop SQLite's locks on it in this process, so each stays open until the test ends.
    [[nodiscard]] std::string sqlite_file(const std::string& file) const {
        const Descriptor& open = read_files_.emplace_back(open_to_read(file));
        std::string bytes(static_cast<std::size_t>(lseek(open.get(), 0, SEEK_END)), '\0');
        EXPECT_EQ(pread(open.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
        return bytes;
    }

    std::int64_t sequence_ = 0;
    mutable std::vector<Descriptor> read_files_;
};

}  // namespace sjoule::test
