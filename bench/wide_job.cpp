// wide-job RUNS NODES...: inside tools/cluster, times the commands about one job on that many simulated nodes.
// It exits 1 if a report's joules are not those that the nodes had, or if the report hides that a node is late.
#include <algorithm>
#include <filesystem>

#include "api/json/json.hpp"
#include "core/model/hostlist.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/system/command.hpp"
#include "core/system/descriptor.hpp"
#include "core/system/guarded_main.hpp"
#include "store/database/store.hpp"
#include "wide_cluster.hpp"

namespace sjoule::bench {
namespace {

void require(bool holds, const std::string& otherwise) {
    if (!holds) throw std::runtime_error{otherwise};
}

struct Timed {
    std::string said;
    double milliseconds = 0;
};

Command sjoule_command(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "sjoule");
    std::vector<std::string> variables;
    for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
    return {std::move(arguments), std::move(variables), 10min};
}

Timed run_sjoule(std::vector<std::string> arguments) {
    const std::atomic<bool> never = false;
    const MonoTime start = mono_now();
    auto said = run_command(sjoule_command(std::move(arguments)), never);
    if (!said) throw std::runtime_error{said.error().message};
    return {std::move(*said), 1000 * to_seconds(mono_now() - start)};
}

// Its output is a file, as in a batch job. Empty if the report did not come in time. The command would then try for a
// minute more.
std::optional<Timed> run_at_job_end(const WideJob& job) {
    Command command = sjoule_command({"report", std::to_string(job.raw_id), "--at-job-end=text"});
    command.timeout = 3s;
    const MonoTime start = mono_now();
    const auto end = await_command(std::move(command));
    if (!end || end->said.find("no energy report yet") != std::string::npos) return std::nullopt;
    require(end->succeeded, end->said);
    return Timed{end->said, 1000 * to_seconds(mono_now() - start)};
}

double joules_of(const WideJob& job, std::int64_t late_nodes) {
    const auto seconds = (job.nodes - late_nodes) * WideAgent::whole_length + late_nodes * WideAgent::stored_length;
    return static_cast<double>(wide_node_watts * seconds.count());
}

// The text has a list of hosts or a count of them, which may be wrapped.
std::int64_t late_nodes_in(std::string text) {
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n' || letter == '\r'; });
    constexpr std::string_view label = "Missing";
    const std::size_t start = text.find(label);
    if (start == std::string::npos) return 0;
    std::string hosts = text.substr(start + label.size(), text.find("didnotanswer") - start - label.size());
    if (!hosts.ends_with("nodes")) return std::ssize(expand_hostlist(hosts).value_or(std::vector<std::string>{}));
    std::erase(hosts, ',');
    return std::stol(hosts);
}

struct EndReports {
    std::vector<double> milliseconds;
    std::vector<double> late_nodes;
    int put_off = 0;

    void add(const WideJob& job) {
        const auto in_time = run_at_job_end(job);
        if (!in_time) {
            ++put_off;
            return;
        }
        const Timed& report = *in_time;
        milliseconds.push_back(report.milliseconds);
        const std::int64_t late = late_nodes_in(report.said);
        late_nodes.push_back(static_cast<double>(late));
        const double joules = joules_of(job, late);
        require(report.said.find(energy_unit(joules)(joules) + "   measured") != std::string::npos,
                fmt::format("this report should have {} J:{}", joules, report.said));
    }
};

std::string median_and_most(std::vector<double> values, std::string_view unit) {
    if (values.empty()) return "";
    std::ranges::sort(values);
    return fmt::format("{}{} ({})", format_count(std::llround(values[values.size() / 2])), unit,
                       format_count(std::llround(values.back())));
}

// It repeats `work` for as long as `meanwhile` runs.
void beside(const std::function<void()>& meanwhile, const std::function<void()>& work) {
    auto other = std::async(std::launch::async, meanwhile);
    do {
        work();
    } while (other.wait_for(100ms) != std::future_status::ready);
    other.get();
}

double time_whole_report(const WideJob& job, bool may_be_late) {
    const Timed report = run_sjoule({"report", std::to_string(job.raw_id), "--format=json"});
    const Job got = parse_job_json(report.said).value();
    require(got.used.energy.joules == joules_of(job, std::ssize(got.missing)) && (may_be_late || got.missing.empty()) &&
                std::ssize(got.gpus) == std::int64_t{wide_gpus} * job.nodes,
            fmt::format("the report of {} nodes is wrong", job.nodes));
    return report.milliseconds;
}

bool is_summarised(const Settings& settings, const WideJob& job) {
    bool waits = true;
    const auto look = [&](const StoreReader& store) { waits = store.unsummarised_jobs().contains(job.raw_id); };
    return Store::open_to_read(settings.hub.store).value().read(look) && !waits;
}

// The longest that another node's batch waits, from when the job's last batch is stored until its summary is.
double longest_wait_for_writer(WideCluster& cluster, const Settings& settings, const WideJob& job,
                               const WideJob& small) {
    Duration longest{};
    const MonoTime deadline = mono_now() + 5min;
    do {
        const MonoTime start = mono_now();
        require(start < deadline, "the job got no summary");
        cluster.on_nodes_of(small, [](WideAgent& agent) { agent.send({}); });
        longest = std::max<Duration>(longest, mono_now() - start);
    } while (!is_summarised(settings, job));
    return 1000 * to_seconds(longest);
}

double time_file(std::vector<std::string> arguments, const std::string& file) {
    arguments.push_back("--output=" + file);
    const double milliseconds = run_sjoule(std::move(arguments)).milliseconds;
    require(std::filesystem::file_size(file) > 1000, file + " is empty");
    std::filesystem::remove(file);
    return milliseconds;
}

using Column = std::vector<std::pair<std::string, std::string>>;

Column measure(WideCluster& cluster, const Settings& settings, const WideJob& job, const WideJob& small, int runs) {
    const std::string id = std::to_string(job.raw_id);
    const auto in_ms = [](double milliseconds) { return format_count(std::llround(milliseconds)) + " ms"; };
    cluster.grow_to(job.first_node + job.nodes);
    cluster.on_nodes_of(job, [&](WideAgent& agent) { agent.begin(job); });
    EndReports wide;
    EndReports others;
    for (int run = 0; run < runs; ++run) wide.add(job);
    for (int run = 0; run < runs; ++run) beside([&] { EndReports{}.add(job); }, [&] { others.add(small); });
    const auto all_others = std::ssize(others.milliseconds) + others.put_off;
    const auto incomplete = all_others - std::ranges::count(others.late_nodes, 0);
    Column column{{"End-of-job report", median_and_most(wide.milliseconds, " ms")},
                  {"Its nodes that were late", median_and_most(wide.late_nodes, "")},
                  {"Reports that came after the job", fmt::format("{} of {}", wide.put_off, runs)},
                  {"A one-node job's report meanwhile", median_and_most(others.milliseconds, " ms")},
                  {"Of those, late or incomplete", fmt::format("{} of {}", incomplete, all_others)},
                  {"`report --format json`, while it runs", in_ms(time_whole_report(job, true))}};
    cluster.on_nodes_of(job, &WideAgent::end);
    column.emplace_back("Longest wait of a batch, while the job is summarised",
                        in_ms(longest_wait_for_writer(cluster, settings, job, small)));
    column.emplace_back("`report --format json`, afterwards", in_ms(time_whole_report(job, false)));
    column.emplace_back("`jobgraph --format html`", in_ms(time_file({"graph", "--job=" + id}, "wide.html")));
    column.emplace_back("`report --format hdf5`", in_ms(time_file({"report", id, "--format=hdf5"}, "wide.h5")));
    return column;
}

}  // namespace
}  // namespace sjoule::bench

int main(int argc, char** argv) {
    using namespace sjoule;
    using namespace sjoule::bench;
    return guarded_main([&] {
        if (argc < 3) return report_failure({"usage: wide-job RUNS NODES..."}, exit_wrong_call);
        const auto settings = load_site_settings();
        if (!settings) return report_failure(settings.error());
        raise_open_file_limit();
        WideCluster cluster{*settings};
        const WideJob small{20'000'000, 1, wall_now() - WideAgent::whole_length};
        cluster.grow_to(1);
        cluster.on_nodes_of(small, [&](WideAgent& agent) { agent.begin(small); });
        std::vector<std::string> rows{"| Nodes |", "|---|"};
        for (int i = 2; i < argc; ++i) {
            const WideJob job{small.raw_id + static_cast<RawJobId>(i), std::stoi(argv[i]), small.start, 4, 1};
            const Column column = measure(cluster, *settings, job, small, std::stoi(argv[1]));
            rows[0] += " " + format_count(job.nodes) + " |";
            rows[1] += "--:|";
            for (std::size_t row = 0; row < column.size(); ++row) {
                if (i == 2) rows.push_back("| " + column[row].first + " |");
                rows.at(row + 2) += " " + column[row].second + " |";
            }
        }
        for (const std::string& row : rows) fmt::print("{}\n", row);
        return 0;
    });
}
