#include <zlib.h>

#include <map>
#include <random>

#include "core/system/file.hpp"
#include "store/database/filled_store.hpp"
#include "support/paths.hpp"

namespace sjoule::test {
namespace {

class Backups : public FilledStore {
protected:
    Backups() : FilledStore{20} {}

    std::string back_up() {
        const auto made = back_up_store(path, folder / "copy.db");
        EXPECT_TRUE(made) << made.error().message;
        return read_file(folder / "copy.db").value();
    }

    static std::string pages_of(const std::string& backup) { return backup.substr(0, backup.size() / 512 * 512); }

    struct Flips {
        int refused = 0;
        int changed_a_figure = 0;
    };

    Flips restore_with_flips(const std::string& backup) {
        const std::string truth = figures();
        Flips flips;
        for (unsigned seed = 1; seed <= 100; ++seed) {
            std::mt19937_64 random{seed};
            std::string flipped = backup;
            // Much of a small store is free space, where a flip would prove nothing.
            std::size_t place = random() % flipped.size();
            while (flipped[place] == 0) place = random() % flipped.size();
            char& byte = flipped[place];
            byte = static_cast<char>(byte ^ (1 << (random() % 8)));
            folder.put("flipped.db", flipped);
            if (const auto restored = restore("flipped.db"); !restored) {
                ++flips.refused;
                EXPECT_TRUE(contains(restored.error().message, "nothing was restored")) << seed;
            } else if (figures() != truth) {
                ++flips.changed_a_figure;
            }
        }
        RecordProperty("refused", flips.refused);
        RecordProperty("changed_a_figure", flips.changed_a_figure);
        return flips;
    }

    // The last release's backup was a copy of its store's pages, with no log.
    void put_released_backup(const std::string& statements = "") {
        const std::unique_ptr<gzFile_s, int (*)(gzFile)> packed{
            gzopen(source_path("tests/fixtures/2/sjoule.db.gz").c_str(), "r"), gzclose};
        std::string bytes(bytes_per_mib, '\0');
        bytes.resize(static_cast<std::size_t>(gzread(packed.get(), bytes.data(), bytes_per_mib)));
        folder.put("old.db", bytes);
        sql::Database(folder / "old.db", true).run_script("PRAGMA journal_mode = DELETE; " + statements);
    }
};

TEST_F(Backups, OneIsAnSqliteFileThatGivesEveryFigureBackAndHasItsSummariesMadeAgain) {
    const std::string truth = figures();
    tamper("DELETE FROM job_summaries WHERE job_key = 2");
    back_up();
    EXPECT_EQ(
        sql::Database(folder / "copy.db", false).integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check"),
        1);
    EXPECT_TRUE(restore("copy.db").value().had_checksum);
    EXPECT_EQ(number("SELECT count(*) FROM unsummarised"), 21);
    EXPECT_EQ(figures(), truth);
    settle();
    EXPECT_EQ(figures(), truth);
}

TEST_F(Backups, EachOfAHundredFlippedBitsIsRefused) {
    const Flips flips = restore_with_flips(back_up());
    EXPECT_EQ(flips.refused, 100);
    EXPECT_EQ(flips.changed_a_figure, 0);
}

// This shows that the test above can fail: some plain numbers in the store have no other check.
TEST_F(Backups, WithoutTheChecksumSomeFlippedBitsChangeAFigure) {
    const Flips flips = restore_with_flips(pages_of(back_up()));
    EXPECT_GT(flips.changed_a_figure, 0);
    EXPECT_GT(flips.refused, 0);
}

TEST_F(Backups, NoChangeToTheHeaderOrTheChecksumMakesOnePassForAnOldOne) {
    const std::string backup = back_up();
    const std::size_t pages = pages_of(backup).size();
    for (std::size_t place = pages; place < backup.size() + 100; ++place) {
        std::string flipped = backup;
        flipped[place % backup.size()] ^= 1;
        folder.put("flipped.db", flipped);
        EXPECT_TRUE(contains(restore("flipped.db").error().message, "does not match its checksum")) << place;
    }
    for (const std::size_t size : {backup.size() - 1, pages + 1, pages - 4096, std::size_t{50}}) {
        folder.put("short.db", backup.substr(0, size));
        EXPECT_TRUE(contains(restore("short.db").error().message, "or an earlier backup")) << size;
    }
}

TEST_F(Backups, TheLastReleasesIsRestoredWholeAndItsSummariesAreNotTrusted) {
    put_released_backup();
    EXPECT_FALSE(restore("old.db").value().had_checksum);
    ASSERT_GT(report(1).used.energy.joules, 0);
    const std::string truth = figures();
    put_released_backup("UPDATE job_summaries SET record = x'ff'; DELETE FROM job_summaries WHERE job_key = 1");
    ASSERT_TRUE(restore("old.db"));
    EXPECT_EQ(figures(), truth);
}

TEST_F(Backups, TheLastReleasesIsRefusedForAnyDamageThatShows) {
    for (const auto& [statements, cause] : {
             std::pair{"UPDATE node_usage SET record = x'ff' WHERE raw_id = 1", "job 1 (totals from n1)"},
             {"UPDATE node_usage SET first_seen = first_seen + 1 WHERE raw_id = 2", "job 2 (totals from"},
             {"UPDATE step_usage SET step = step || 'x'", "job 1 (step "},
             {"UPDATE journal SET batch = x'ff'; UPDATE series_blocks SET series = x'ff'", "readings from"},
             {"UPDATE job_quarters SET usage_id = usage_id + 64", "job_quarters belongs to no job"},
             {"UPDATE node_ledger SET idle = idle + 2000000", "the books of n1"},
             {"ALTER TABLE node_ledger RENAME COLUMN idle TO idme", "lacks table node_ledger"},
             {"ALTER TABLE journal RENAME TO joumal", "cannot be migrated: no such table: journal"},
         }) {
        put_released_backup(statements);
        EXPECT_TRUE(contains(restore("old.db").error().message, cause));
    }
}

TEST_F(Backups, TheLastReleasesWithAFlippedBitIsRefusedOrCanStillBeRead) {
    put_released_backup();
    ASSERT_TRUE(restore("old.db"));
    EXPECT_GT(restore_with_flips(read_file(folder / "old.db").value()).refused, 0);
}

// Altering a table leaves other white space and quotes in its definition than creating it does.
std::map<std::string, std::string> definitions_in(const std::string& path) {
    sql::Database database{path, false};
    std::map<std::string, std::string> definitions;
    for (auto rows = database.query("SELECT name, sql FROM sqlite_master"); rows.next();) {
        std::string& text = definitions[rows.text(0)] = rows.text(1);
        std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n' || letter == '"'; });
    }
    return definitions;
}

TEST_F(Backups, TheLastReleasesStoreIsMigratedToTheSchemaOfANewOne) {
    put_released_backup();
    ASSERT_NE(definitions_in(folder / "old.db"), definitions_in(path));
    ASSERT_TRUE(Store::open_to_write(folder / "old.db", ""));
    EXPECT_EQ(definitions_in(folder / "old.db"), definitions_in(path));
}

TEST_F(Backups, OneOfTheLastReleasesStoreKeepsItsVersion) {
    put_released_backup();
    ASSERT_TRUE(back_up_store(folder / "old.db", folder / "copy.db"));
    EXPECT_EQ(sql::Database(folder / "copy.db", false).integer("PRAGMA user_version"), 2);
    EXPECT_TRUE(restore("copy.db").value().had_checksum);
}

TEST_F(Backups, AStoreWithANewlyDamagedRecordIsSavedBesideTheGoodCopy) {
    const std::string good = back_up();
    tamper("UPDATE node_usage SET record = x'ff' WHERE raw_id = 2 AND node = 'n1'");
    for (int night = 0; night < 2; ++night) {
        const std::string refusal = back_up_store(path, folder / "copy.db").error().message;
        EXPECT_TRUE(contains(refusal, "job 2 (totals from n1)"));
        EXPECT_TRUE(contains(refusal, "saved as " + folder / "copy.db.damaged"));
        EXPECT_TRUE(read_file(folder / "copy.db").value() == good);
    }
    EXPECT_EQ(list_damage(restore("copy.db.damaged").value().damage), "job 2 (totals from n1)");
    EXPECT_EQ(report(3).used.energy.joules, 30'000);

    // Once the good copy has another name, backups go on until something more is damaged.
    ASSERT_EQ(std::rename((folder / "copy.db").c_str(), (folder / "good.db").c_str()), 0);
    for (int night = 0; night < 2; ++night) EXPECT_EQ(back_up_store(path, folder / "copy.db").value().size(), 1U);
    tamper("UPDATE node_usage SET record = x'ff' WHERE raw_id = 3 AND node = 'n1'");
    EXPECT_TRUE(contains(back_up_store(path, folder / "copy.db").error().message, "bad records of job 3"));
}

TEST_F(Backups, AStoreWithADamagedPageIsSavedBesideTheGoodCopy) {
    const std::string good = back_up();
    const auto page = number("SELECT rootpage FROM sqlite_master WHERE name = 'node_ledger'").value();
    store.reset();
    folder.put("hub.db", read_file(path)->replace(static_cast<std::size_t>(page - 1) * 4096, 8, "garbage!"));
    EXPECT_TRUE(contains(back_up_store(path, folder / "copy.db").error().message, "the store is damaged"));
    EXPECT_TRUE(read_file(folder / "copy.db").value() == good);
    EXPECT_EQ(sql::Database(folder / "copy.db.damaged", false).integer("SELECT count(*) FROM node_usage"), 40);
    EXPECT_TRUE(contains(restore("copy.db.damaged").error().message, "this backup is damaged"));
    EXPECT_TRUE(restore("copy.db"));
}

}  // namespace
}  // namespace sjoule::test
