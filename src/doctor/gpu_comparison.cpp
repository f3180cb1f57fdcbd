#include "doctor/gpu_comparison.hpp"

#include <fmt/core.h>

#include <list>

#include "core/model/text.hpp"
#include "core/system/command.hpp"
#include "core/system/file.hpp"
#include "doctor/gpu_load.hpp"
#include "measure/ledger/odometer.hpp"
#include "measure/node/meter_thread.hpp"
#include "measure/sensors/discover.hpp"

namespace sjoule {
namespace {

struct ComparedFigure {
    const char* name;
    const char* query;  // nvidia-smi's name for it.
    const char* unit;
    double allowed;  // The two may differ by this much, or by `allowed_share` if that is more.
    double allowed_share;
};

constexpr std::array compared_figures{ComparedFigure{"power", "power.draw", " W", 5, 0.05},
                                      ComparedFigure{"utilisation", "utilization.gpu", "%", 10, 0},
                                      ComparedFigure{"memory", "memory.used", " MiB", 64, 0.02},
                                      ComparedFigure{"temperature", "temperature.gpu", " °C", 3, 0},
                                      ComparedFigure{"clock", "clocks.sm", " MHz", 100, 0.1}};
enum FigureNumber : std::uint8_t { power_figure, utilization_figure, memory_figure, celsius_figure, clock_figure };

struct LoadPhase {
    const char* name;
    double duty;
};
constexpr std::array load_phases{LoadPhase{"at rest", 0}, LoadPhase{"at half load", 0.5}, LoadPhase{"at full load", 1}};

class WeightedMean {
public:
    void add(std::optional<double> value, double weight = 1) {
        sum_ += value.value_or(0) * weight;
        weight_ += value ? weight : 0;
    }
    [[nodiscard]] std::optional<double> value() const {
        return weight_ > 0 ? std::optional{sum_ / weight_} : std::nullopt;
    }

private:
    double sum_ = 0;
    double weight_ = 0;
};

using FigureMeans = std::array<WeightedMean, compared_figures.size()>;

struct PhaseMeans {
    FigureMeans ours;
    FigureMeans theirs;
};

struct ComparedGpu {
    explicit ComparedGpu(const std::shared_ptr<Meter>& its_meter) : meter{its_meter}, thread{its_meter, nullptr} {}

    // As the agent takes them: energy from the counter if there is one, and utilisation as a mean.
    void take_readings(FigureMeans& means) {
        for (const auto& [at, reading] : thread.take_outcomes()) {
            if (!reading) continue;
            const auto energy = odometer.advance(*reading, meter->info()).energy;
            const double seconds = to_seconds(reading->at - std::exchange(read_at, reading->at));
            if (energy && seconds > 0 && !meter->info().modelled)
                means[power_figure].add(to_joules(*energy) / seconds, seconds);
            // A board in MIG mode has figures only for its slices.
            const auto own = reading->gpus.find(meter->info().name);
            if (own == reading->gpus.end()) continue;
            const GpuActivity& activity = own->second;
            if (activity.utilization) means[utilization_figure].add(100 * *activity.utilization, seconds);
            if (activity.memory_bytes)
                means[memory_figure].add(static_cast<double>(*activity.memory_bytes) / bytes_per_mib);
            means[celsius_figure].add(activity.gauges.at(index_of(Metric::gpu_celsius)));
            means[clock_figure].add(activity.gauges.at(index_of(Metric::gpu_megahertz)));
        }
    }

    std::shared_ptr<Meter> meter;
    MeterThread thread;
    Odometer odometer;
    MonoTime read_at;
    std::array<PhaseMeans, load_phases.size()> phases{};
};

Result<std::string> ask_nvidia_smi(const std::string& queries) {
    std::vector<std::string> variables;
    for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
        if (const auto value = environment(name)) variables.push_back(fmt::format("{}={}", name, *value));
    }
    return run_command({{"nvidia-smi", "--query-gpu=" + queries, "--format=csv,noheader,nounits"}, variables, 20s},
                       false);
}

// It prints "[N/A]" for what a GPU lacks.
void take_smi_rows(std::string_view text, const std::string& uuid, FigureMeans& means) {
    for (const auto line : split(text, '\n')) {
        const auto cells = split(line, ',');
        if (cells.size() != 1 + means.size() || trim(cells[0]) != uuid) continue;
        for (std::size_t figure = 0; figure < means.size(); ++figure)
            means.at(figure).add(parse_integer<double>(trim(cells[1 + figure])));
    }
}

Result<> watch_phase(std::list<ComparedGpu>& gpus, std::size_t phase, Duration length) {
    std::string queries = "uuid";
    for (const ComparedFigure& figure : compared_figures) (queries += ',') += figure.query;
    // The first sixth is left out, since nvidia-smi's power and utilisation lag behind a change of load.
    const MonoTime settled = mono_now() + length / 6;
    const MonoTime end = mono_now() + length;
    int counted = 0;
    for (MonoTime now = mono_now(); now < end || counted < 2; now = mono_now()) {
        const auto rows = ask_nvidia_smi(queries);
        if (!rows) return fail(rows.error());
        for (ComparedGpu& gpu : gpus) {
            PhaseMeans left_out;
            PhaseMeans& means = now < settled ? left_out : gpu.phases.at(phase);
            gpu.thread.request();
            gpu.thread.wait_until_idle(mono_now() + 5s);
            gpu.take_readings(means.ours);
            take_smi_rows(*rows, gpu.meter->info().name, means.theirs);
        }
        counted += now < settled ? 0 : 1;
        std::this_thread::sleep_until(now + 1s);
    }
    return {};
}

Finding judge_figure(const ComparedGpu& gpu, std::size_t number) {
    const ComparedFigure& figure = compared_figures.at(number);
    const auto shown = [&](std::optional<double> value) {
        return value ? fmt::format("{:.0f}{}", *value, figure.unit) : "none";
    };
    std::string detail = gpu.meter->info().name.substr(0, 12) + ", sjoule / nvidia-smi:";
    bool differs = false;
    bool was_compared = false;
    for (std::size_t phase = 0; phase < load_phases.size(); ++phase) {
        const auto ours = gpu.phases.at(phase).ours.at(number).value();
        const auto theirs = gpu.phases.at(phase).theirs.at(number).value();
        detail +=
            fmt::format("{} {} / {} {}", phase == 0 ? "" : ",", shown(ours), shown(theirs), load_phases.at(phase).name);
        if (!theirs) continue;
        was_compared = true;
        differs =
            differs || !ours || std::abs(*ours - *theirs) > std::max(figure.allowed, figure.allowed_share * *theirs);
    }
    if (!was_compared && number == power_figure) {
        return Finding::problem(
            figure.name, detail + ". It cannot be checked",
            "Compare a whole-node job with a meter of your own before you rely on this GPU's energy.");
    }
    if (!was_compared) return Finding::note(figure.name, detail + ". It cannot be checked");
    if (!differs) return Finding::ok(figure.name, detail);
    return Finding::problem(
        figure.name, detail,
        "Run this again with nothing else on the GPU. If they still differ, do not rely on sjoule's "
        "figure, and report this output with the file from: sjoule doctor --capture FILE");
}

// Figures that agree on an idle GPU prove little.
Finding judge_load(const ComparedGpu& gpu) {
    const MeterInfo& info = gpu.meter->info();
    const auto theirs = [&](const PhaseMeans& phase, std::size_t figure) {
        return phase.theirs.at(figure).value().value_or(0);
    };
    const PhaseMeans& rest = gpu.phases.front();
    const PhaseMeans& full = gpu.phases.back();
    const bool has_risen = theirs(full, utilization_figure) - theirs(rest, utilization_figure) >= 50 ||
                           theirs(full, power_figure) > 1.1 * theirs(rest, power_figure);
    if (has_risen) return Finding::ok("GPU", fmt::format("{} is {}, and the load ran on it", info.name, info.kind));
    return Finding::problem(
        "GPU",
        fmt::format("nvidia-smi shows no rise in power or utilisation under the load on {} ({})", info.name, info.kind),
        "Run this again with nothing else on the GPU. Under MIG, use the largest slice.");
}

}  // namespace

Findings compare_with_nvidia_smi(const Settings& settings, Duration length) {
    const auto cannot = [](const Error& error) {
        return Findings{Finding::problem(
            "GPUs", error.message, "Run this where nvidia-smi works and a GPU is yours, such as in: srun --gpus=1")};
    };
    const auto driver = ask_nvidia_smi("driver_version");
    if (!driver) return cannot(driver.error());
    Discovery found;
    discover_nvml(local_discovery_context(settings), found);
    const auto load = CudaLoad::start();
    if (!load) return cannot(load.error());
    std::list<ComparedGpu> gpus;
    for (const auto& meter : found.meters) {
        if (std::ranges::count((*load)->uuids(), meter->info().name) > 0) gpus.emplace_back(meter);
    }
    if (gpus.empty())
        return cannot(
            {found.absent.empty() ? "NVML lists none of CUDA's GPUs" : "NVML: " + found.absent.front().reason});
    for (std::size_t phase = 0; phase < load_phases.size(); ++phase) {
        (*load)->set_duty(load_phases.at(phase).duty);
        if (const auto ran = watch_phase(gpus, phase, length).and_then([&] { return (*load)->health(); }); !ran)
            return cannot(ran.error());
    }
    Findings findings{Finding::ok("driver", "version " + driver->substr(0, driver->find('\n')))};
    for (const ComparedGpu& gpu : gpus) {
        findings.push_back(judge_load(gpu));
        for (std::size_t figure = 0; figure < compared_figures.size(); ++figure)
            findings.push_back(judge_figure(gpu, figure));
    }
    return findings;
}

}  // namespace sjoule
