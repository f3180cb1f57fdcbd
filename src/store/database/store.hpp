#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <set>

#include "core/model/accounted_job.hpp"
#include "core/model/carbon_plan.hpp"
#include "core/model/energy_write.hpp"
#include "core/model/intensity.hpp"
#include "core/model/job_request.hpp"
#include "core/model/job_summary.hpp"
#include "core/model/limit_extension.hpp"
#include "core/model/node_power.hpp"
#include "core/model/result.hpp"
#include "core/model/usage.hpp"
#include "policy/decision/alert_state.hpp"
#include "store/database/damage.hpp"

namespace sjoule {

namespace sql {
class Database;
class Rows;
}  // namespace sql

class NodeJournal;

// They are in person.hpp.
struct LoginLookup;
struct Person;
struct PersonRecords;
struct RecordOwner;

enum class ErasureState : std::uint8_t { none, unfinished, finished };

// A node that has been neither heard from nor off for longer is taken to have been retired.
constexpr std::chrono::days node_missed_for{7};

// The grain of the ledger's rows that are kept for good.
constexpr int ledger_by_quarter = 0;

struct DayHead;
struct LedgerTotal;
struct SeriesScope;
struct SiteLedger;
enum class TotalsKind : std::uint8_t;

struct AccountedRow {
    std::optional<std::int64_t> row_id;  // Empty for a new one.
    JobKey key = 0;
    std::string record;
};

// Lets an index narrow a scan, which may still give more.
struct SummaryScan {
    std::optional<WallTime> since{};
    std::optional<WallTime> until{};
    std::optional<std::uint32_t> number{};
    std::optional<std::uint32_t> uid{};  // A job with either this or that user is wanted.
    Text user{};
    std::optional<JobKey> key{};
    // In place of `since`: just the jobs that ended in one of these spans, which are without their ends.
    std::vector<std::pair<WallTime, WallTime>> ends{};
};

// The jobs that have no current summary in the store. One that runs has a number that changes whenever anything does
// that its summaries are made from. The others have changed too lately to have one.
using Revisions = std::map<JobKey, std::optional<std::int64_t>>;

// Series from before these times may have been thinned, or dropped.
struct SeriesHorizons {
    WallTime thinned_until;
    WallTime dropped_until;
};

// What can be read inside a transaction. Slurm's facts and our measurements are kept apart.
// A damaged record is left out and noted, so whoever shows or judges a job must ask for its damage_of() afterwards.
class StoreReader {
public:
    using AttemptKey = std::pair<RawJobId, WallTime>;  // With the time of submission.

    explicit StoreReader(sql::Database& database) : database_{database} {}

    // Of every attempt that the request may name, whoever's it is.
    [[nodiscard]] std::set<RawJobId> raw_ids(const JobRequest& request) const;
    // One of its tasks, if the number is an array's.
    [[nodiscard]] std::optional<JobId> any_task_of(std::uint32_t number) const;
    [[nodiscard]] std::vector<SlurmJob> slurm_jobs(RawJobId raw_id) const;
    // Of one node, if one is named.
    [[nodiscard]] std::vector<NodeUsage> usages(RawJobId raw_id, bool with_steps = true,
                                                std::string_view node = {}) const;
    // The node of each of those, and when it first saw the job. No record is read for this.
    [[nodiscard]] std::vector<std::pair<std::string, WallTime>> part_names(RawJobId raw_id) const;
    // Those that have started, as far as Slurm has said, and have no verdict.
    [[nodiscard]] std::set<RawJobId> unended_jobs() const;
    // The same, with those that have the same nodes together. Their series are read fastest in that order.
    [[nodiscard]] std::vector<RawJobId> unended_jobs_by_node() const;
    [[nodiscard]] std::vector<RawJobId> jobs_that_ran(WallTime since, WallTime until) const;
    [[nodiscard]] bool was_measured(JobKey key, WallTime start) const;
    // Those that Slurm last said were running: an array's or a job's of that number, or else that user's.
    [[nodiscard]] std::set<RawJobId> running_jobs(std::optional<std::uint32_t> number, std::uint32_t uid) const;
    // With at least the points from `since` on.
    [[nodiscard]] std::vector<Series> series(const NodeUsage& usage, WallTime since = {}) const;
    [[nodiscard]] std::vector<Series> series(const NodeUsage& usage, const SeriesScope& scope) const;
    [[nodiscard]] SeriesHorizons series_horizons() const;
    [[nodiscard]] std::map<WallTime, Microjoules> quarters(const NodeUsage& usage) const;
    // A span or quarter hour that the period cuts counts in proportion. No node is off after `now`.
    [[nodiscard]] std::vector<NodeLedger> node_ledgers(WallTime since, WallTime until,
                                                       WallTime now = WallTime::max()) const;
    // Only of the quarter hours that begin in the period. It reads their rows, and no day's totals.
    [[nodiscard]] std::vector<NodeLedger> whole_quarters_by_node(WallTime since, WallTime until) const;
    // The energy balance of all nodes together, for each quarter hour that has any. The last is cut at `until`.
    [[nodiscard]] std::vector<LedgerSpan> cluster_quarters(WallTime since, WallTime until) const;
    // The same for the site's report, which is cut at both ends.
    [[nodiscard]] std::vector<LedgerTotal> ledger_totals(WallTime since, WallTime until) const;
    // It lasts as long as this reader. Every node that is well has sent its ledger up to `settled`.
    [[nodiscard]] SiteLedger site_ledger(WallTime settled, WallTime now) const;
    // For how long in the period Slurm had each node powered down. A node that was off only in the week before has 0.
    [[nodiscard]] std::map<std::string, Duration> time_off(WallTime since, WallTime until) const;
    // For each node that is not retired, the last time at which it had readings or was powered down.
    [[nodiscard]] std::map<std::string, WallTime> last_signs_of_nodes(WallTime now) const;
    // The hub's last look at the nodes' power still holds at that time.
    [[nodiscard]] bool knows_power_at(WallTime time) const;
    // What that meter learned before, else the median of its kind on other nodes.
    [[nodiscard]] std::optional<Baseline> better_than(const std::string& node, const Baseline& baseline) const;

    [[nodiscard]] std::set<JobKey> accounted_keys(const JobId& id) const;
    void add_accounted(JobKey key, AccountedHistory& history) const;
    // Whether the store has anything under that key.
    [[nodiscard]] bool knows(JobKey key) const;
    // Those of its id that are not known to have been submitted at another time.
    [[nodiscard]] std::vector<AccountedRow> accounted_rows_like(const AccountedJob& job) const;

    // Those that run, or have changed since their summaries were stored. A scan leaves them out.
    [[nodiscard]] std::set<JobKey> unsummarised_jobs() const;
    [[nodiscard]] bool is_unsummarised(JobKey key) const;
    // The same, without the running jobs that the scan cannot want.
    [[nodiscard]] Revisions revisions(const SummaryScan& wanted) const;
    // Gives the summaries that it left out because they are damaged.
    std::set<JobHandle> scan_summaries(const SummaryScan& wanted, const VisitSummary& visit) const;

    // These four are for day_totals.hpp. The days are those that begin in the period, in order.
    [[nodiscard]] std::vector<DayHead> day_heads(TotalsKind kind, WallTime since, WallTime until) const;
    // It is empty if the record is damaged.
    [[nodiscard]] std::optional<std::string> day_record(const DayHead& head) const;
    // Those that have ended.
    [[nodiscard]] std::vector<WallTime> days_with_rows(TotalsKind kind, WallTime now) const;
    // Those with a stored summary that a scan leaves out.
    [[nodiscard]] std::set<WallTime> days_of_changed_jobs() const;

    // Oldest first, but for the scan, which starts before the row `before` and goes back until `visit` gives false.
    [[nodiscard]] std::vector<PolicyRecord> policy_records(AttemptKey attempt) const;
    [[nodiscard]] std::vector<PolicyRecord> policy_records(PolicyAction action) const;
    void scan_policy_log(std::int64_t before, const std::function<bool(std::int64_t, PolicyRecord)>& visit) const;
    // The row that paused the policy, with its number, unless it has been resumed since.
    [[nodiscard]] std::optional<std::pair<std::int64_t, PolicyRecord>> policy_pause() const;
    [[nodiscard]] std::multimap<AttemptKey, AlertState> policy_cases() const;
    [[nodiscard]] ThrottleState policy_throttle() const;

    // The best that is known of the slots that reach into the period. `source` keeps providers and regions apart.
    [[nodiscard]] IntensitySlots intensities(const std::string& source, WallTime since, WallTime until) const;
    // The last forecast issued by then, with the time of its issue.
    [[nodiscard]] std::pair<WallTime, IntensitySlots> forecast(const std::string& source, WallTime by) const;
    [[nodiscard]] std::optional<WallTime> earliest_job_time() const;
    // By the job's or its array's number.
    [[nodiscard]] std::optional<CarbonPlan> carbon_plan(AttemptKey job) const;
    [[nodiscard]] std::map<AttemptKey, CarbonPlan> open_carbon_plans() const;

    [[nodiscard]] std::map<RawJobId, LimitExtension> limit_extensions() const;

    // Fills in the uids that the person has had. This and the next read much of the store.
    void find_uids(Person& person, const LoginLookup& host) const;
    [[nodiscard]] PersonRecords records_of(const Person& person) const;
    [[nodiscard]] std::set<std::string> nodes_with_batches_of(const Person& person) const;
    [[nodiscard]] ErasureState erasure_of(const std::string& login) const;
    [[nodiscard]] bool has_erasures() const;
    [[nodiscard]] bool has_unfinished_erasure() const;
    // Whether a record, stored or not, is an erased person's.
    [[nodiscard]] bool is_erased(const RecordOwner& record) const;

    // Those in that state whose jobs ended by then, the latest first, until `visit` gives false.
    void scan_energy_writes(EnergyWrite::State state, WallTime ended_by,
                            const std::function<bool(const EnergyWrite&)>& visit) const;
    [[nodiscard]] std::map<EnergyWrite::State, std::int64_t> count_energy_writes() const;

    [[nodiscard]] Text fact(const std::string& name) const;
    [[nodiscard]] std::optional<WallTime> time_fact(const std::string& name) const;

    // What is set aside and not replaced, and what this transaction has found.
    [[nodiscard]] Damages damage_of(JobKey key) const;
    [[nodiscard]] Damages damage_set_aside() const;
    // What this transaction has found that is not set aside yet.
    [[nodiscard]] const Damages& new_damage() const { return new_damage_; }
    // Looks for damage in about `most` records, from that row on. Gives the row to go on from, if any is left.
    [[nodiscard]] std::optional<std::int64_t> check_records(RecordKind kind, std::int64_t from, int most) const;

protected:
    [[nodiscard]] sql::Database& database() const { return database_; }
    [[nodiscard]] std::optional<std::int64_t> usage_id(const NodeUsage& usage) const;
    // The row is one of those that damage.cpp selects.
    [[nodiscard]] bool is_whole(RecordKind kind, const sql::Rows& row) const;
    [[nodiscard]] bool is_set_aside(const Damage& damage) const;
    void note_damage(const Damage& damage) const;
    [[nodiscard]] std::vector<RecordOwner> owners_under(JobKey key) const;
    // By their numbers, whether or not their actions are damaged.
    [[nodiscard]] std::map<std::int64_t, PolicyRecord> policy_rows_of(JobKey key) const;
    // The rows that name the person as an admin or in a message, with `by` and `evidence` as they are to become.
    [[nodiscard]] std::map<std::int64_t, PolicyRecord> policy_mentions_of(const Person& person) const;

private:
    // The part's updates that are not packed yet, with only their series, back to the first that ends before `since`.
    void read_journal(const NodeUsage& usage, WallTime since, std::vector<UsageUpdate>& latest_first) const;
    void add_erased_tenures(Person& person, std::uint32_t uid) const;
    [[nodiscard]] std::optional<PolicyRecord> policy_record_in(const sql::Rows& row) const;

    sql::Database& database_;
    mutable Damages new_damage_;
    mutable std::shared_ptr<NodeJournal> journal_;  // Of the node that was read last.
};

class StoreWriter : public StoreReader {
public:
    using StoreReader::StoreReader;

    // A batch that has been stored before changes nothing, and gives false.
    bool add_batch(const Batch& batch, std::string_view encoded);
    void pack_journal(const std::string& node);
    // Each does a little of what ended before then, and gives false once there is none. Only thinned series are
    // dropped.
    bool pack_quiet_journals(WallTime before);
    bool thin_series(WallTime before, std::chrono::seconds interval);
    bool drop_series(WallTime before);

    void record(const SlurmJob& job);
    // A look at the nodes' power. The time since the last look is accounted for only if that look still holds.
    void record_power(const NodePowers& nodes, WallTime time, Duration holds_for);
    [[nodiscard]] std::optional<JobNews> news_of(const NodeUsage& usage) const;
    // The jobs that lack Slurm's verdict and have left its queue.
    std::vector<RawJobId> jobs_to_ask_about(const std::function<bool(const AttemptKey&)>& in_queue);
    // Accounting may never know of a job, so each is asked about only so often.
    void count_inquiry(RawJobId raw_id);

    void keep(const AccountedRow& row, const AccountedJob& job);
    // The same, but the caller must see to the job's summaries.
    void keep_unmarked(const AccountedRow& row, const AccountedJob& job);

    void mark_changed(JobKey key, bool running);
    // Each still serves until it has been made again.
    void outdate_summaries();
    // The same, and it trusts no earlier word on which jobs have summaries.
    void outdate_all_jobs();
    [[nodiscard]] std::vector<JobKey> jobs_to_summarise(int most) const;
    void forget_summaries(JobKey key, bool running);
    void keep(const JobSummary& job);

    void begin_day_totals(const DayHead& head);
    // It does nothing if the day has changed since its totals were begun.
    void finish_day_totals(const DayHead& head, std::string_view record);

    void add(const PolicyRecord& given);
    // A case that is clear needs no row.
    void keep(AttemptKey attempt, const AlertState& state);
    void keep_contact(std::uint32_t uid, Contact kind, WallTime time);
    void forget_contacts(Contact kind);

    // The summaries of the jobs that ran in slots which this changes are made again.
    void add_intensities(const std::string& source, const IntensitySlots& slots);
    // Unless it says nothing that the one before did not.
    void add_forecast(const std::string& source, WallTime issued, const IntensitySlots& slots);
    void keep(AttemptKey job, const CarbonPlan& plan);

    void keep(RawJobId raw_id, const LimitExtension& extension);
    void forget_limit_extension(RawJobId raw_id);

    // The steps of an erasure, in their order. After the first, every change above leaves out the person's texts.
    void begin_erasure(const Person& person);
    // Gives the number of records that it read.
    std::size_t erase_job(JobKey key, const Person& person);
    void erase_mentions(const Person& person);
    void finish_erasure(const std::string& login);
    // Whether a record that has just come must be stored without its owner.
    bool stays_erased(const RecordOwner& record);

    // Unless it is known already. One that was incomplete waits again.
    void queue_energy_write(AttemptKey attempt, WallTime end);
    void keep(const EnergyWrite& write);
    void forget_energy_writes(WallTime ended_before);

    void set_fact(const std::string& name, const std::string& value);
    // In whole seconds.
    void set_fact(const std::string& name, WallTime time);

    // Copies those that are still damaged to `damaged_records`, logs them, and has their jobs summed up again.
    void set_aside(const Damages& suspects);

private:
    void keep_damaged(const Damage& damage, std::string_view bytes);
    // Its row is not compared.
    void note_replaced(const Damage& damage);
    // Gives false if the run was known.
    bool note_erased_run(const RecordOwner& record);
    void anonymise_job(JobKey key);
    void forget_job_totals_at(WallTime time);
    void forget_job_totals_of(JobKey key);
    void forget_ledger_totals_at(WallTime time);
    void keep(const SlurmJob& job);
    void add_to_journal(const Batch& batch, std::string_view encoded);
    // `first_time` is the earliest in the record that has changed.
    void note_change_of(const JobIdentity& job, WallTime first_time, bool running);
    void label_running_job(JobKey key);
    // It gives false, and does nothing, unless the job has been labelled.
    bool revise_running_job(const JobIdentity& job, WallTime first_time);
    void add_update(const UsageUpdate& update);
    void add_to_ledger(const std::string& node, const LedgerSpan& span);
    void remove_time_off(const std::string& node, WallTime from, WallTime to);
    // From `since` on, a node was not off while its meters were read.
    void remove_measured_time_off(WallTime since);
    void keep(const std::string& node, const Baseline& baseline);
};

// One connection to the hub's SQLite file, for one thread at a time.
class Store {
public:
    static Result<Store> open_to_write(const std::string& path, const std::string& cluster);
    static Result<Store> open_to_read(const std::string& path);

    // All of `work` is committed, or none. Any damage that it finds is then set aside.
    Result<> write(const std::function<void(StoreWriter&)>& work);
    Result<> read(const std::function<void(const StoreReader&)>& work);
    // What the reads since the last call have found, for the writer to set aside.
    Damages take_damage() { return std::exchange(found_, {}); }
    // What is wrong with SQLite's own pages and indexes, if anything is. It reads the whole file.
    Result<Text> check_structure();
    // Writes every page anew from the rows, which leaves out all deleted bytes. It fails soon after the flag is set.
    Result<> rewrite_file(std::atomic<bool>& abandon);
    // Moves the log into the file, and cuts it to nothing. It gives false while a reader needs the old pages.
    Result<bool> empty_log();
    // Any work fails soon after the flag is set. The flag must outlive the store.
    void abandon_when(std::atomic<bool>& flag);

private:
    Store(std::shared_ptr<sql::Database> database, std::string path);
    Result<> transact(const char* begin, const std::function<void()>& work);

    std::shared_ptr<sql::Database> database_;
    std::string path_;
    Damages found_;
};

}  // namespace sjoule
