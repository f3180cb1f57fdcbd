#include <fmt/core.h>

#include <array>

#include "core/model/notes.hpp"
#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/sensors/amdgpu_metrics.hpp"
#include "measure/sensors/discover.hpp"
#include "measure/sensors/polled_mean.hpp"
#include "measure/sensors/power_model.hpp"

namespace sjoule {
namespace {

struct Product {
    std::string_view pci_device;
    std::string_view name;
    bool two_dies = false;
    bool includes_cpu = false;
};

// Other cards have the accumulator too, in units that are not documented.
constexpr std::array instinct{
    Product{"0x7408", "AMD Instinct MI250X", true}, Product{"0x740c", "AMD Instinct MI250X", true},
    Product{"0x740f", "AMD Instinct MI210"},        Product{"0x74a0", "AMD Instinct MI300A", false, true},
    Product{"0x74a1", "AMD Instinct MI300X"},       Product{"0x74a9", "AMD Instinct MI300X"},
    Product{"0x74a2", "AMD Instinct MI308X"},       Product{"0x74a8", "AMD Instinct MI308X"},
    Product{"0x74a5", "AMD Instinct MI325X"},       Product{"0x75a0", "AMD Instinct MI350X"},
    Product{"0x75a3", "AMD Instinct MI355X"}};

// One PCI device, which is one GPU to Slurm.
struct Die {
    std::string folder;
    std::string hwmon;
    const Product* product = nullptr;
    GpuDevice gpu;
    PolledMean busy{};
    const char* temperature_file = "/temp1_input";

    // Reading a GPU that sleeps would wake it.
    [[nodiscard]] bool asleep() const { return read_line(folder + "/power/runtime_status") == "suspended"; }

    // MI200 has the average, and MI300 the momentary value.
    [[nodiscard]] std::optional<double> watts() const {
        const auto microwatts = read_integer(hwmon + "/power1_average").or_else([&](const Error&) {
            return read_integer(hwmon + "/power1_input");
        });
        return microwatts ? std::optional{static_cast<double>(*microwatts) / 1e6} : std::nullopt;
    }

    [[nodiscard]] std::optional<Microjoules> counter() const {
        if (product == nullptr) return std::nullopt;
        return energy_in_gpu_metrics(read_file(folder + "/gpu_metrics").value_or(""));
    }

    std::optional<double> poll_utilization(MonoTime now) {
        const auto percent = read_integer(folder + "/gpu_busy_percent").value_or(-1);
        std::optional<double> share;
        if (percent >= 0 && percent <= 100) share = static_cast<double>(percent) / 100;
        busy.add(now, share);
        return share;
    }

    // Firmware gives 0 for a sensor that it lacks, so 0 is unknown too.
    [[nodiscard]] std::optional<std::int64_t> sensor(const char* file, std::int64_t divisor) const {
        const std::int64_t value = read_integer(hwmon + file).value_or(0);
        return value > 0 ? std::optional{(value + divisor / 2) / divisor} : std::nullopt;
    }

    GpuActivity activity(MonoTime now) {
        GpuActivity activity;
        activity.momentary_utilization = poll_utilization(now);
        activity.utilization = busy.take();
        if (const auto bytes = read_integer(folder + "/mem_info_vram_used")) activity.memory_bytes = *bytes;
        activity.set_gauge<Metric::gpu_celsius>(sensor(temperature_file, 1000));
        activity.set_gauge<Metric::gpu_megahertz>(sensor("/freq1_input", 1'000'000));
        return activity;
    }
};

// Its first die has the meter for all.
class AmdCard final : public Meter {
public:
    AmdCard(MeterInfo info, std::vector<Die> dies, std::function<MonoTime()> clock)
        : Meter{std::move(info)}, dies_{std::move(dies)}, clock_{std::move(clock)} {}

    [[nodiscard]] bool needs_activity_polls() const override { return true; }

    void poll_activity() override {
        if (dies_.front().asleep()) return;
        for (Die& die : dies_) die.poll_utilization(clock_());
    }

    Result<Reading> read() override {
        const Die& first = dies_.front();
        if (first.asleep()) return fail(info().name + " is asleep, and is not woken to be read");
        Reading reading;
        for (Die& die : dies_) reading.gpus[die.gpu.uuid] = die.activity(clock_());
        reading.watts = first.watts();
        if (info().poll_every == Duration{}) reading.counter = first.counter();
        if (!reading.watts && !reading.counter) return fail("cannot read the power of " + info().name);
        reading.at = clock_();
        return reading;
    }

private:
    std::vector<Die> dies_;
    std::function<MonoTime()> clock_;
};

Die describe_die(const std::string& folder, const std::string& card) {
    Die die{folder, "", nullptr, {}};
    for (const auto& name : list_folder(folder + "/hwmon")) die.hwmon = fmt::format("{}/hwmon/{}", folder, name);
    // An MI300 has no sensor at the edge of the die, so the one at its hottest point serves.
    if (!exists(die.hwmon + die.temperature_file)) die.temperature_file = "/temp2_input";
    const std::string pci_device = read_line(folder + "/device");
    for (const Product& product : instinct) {
        if (product.pci_device == pci_device) die.product = &product;
    }
    GpuDevice& gpu = die.gpu;
    gpu.pci_address = card;
    const std::string uevent = read_file(folder + "/uevent").value_or("");
    for (const auto line : split(uevent, '\n')) {
        if (line.starts_with("PCI_SLOT_NAME=")) gpu.pci_address = trim(line.substr(line.find('=') + 1));
    }
    const std::string serial = read_line(folder + "/unique_id");
    gpu.uuid = "GPU-" + (serial.empty() ? gpu.pci_address : serial);
    gpu.model = die.product != nullptr ? std::string{die.product->name} : "AMD GPU " + pci_device;
    for (const auto& name : list_folder(folder + "/drm")) {
        if (name.starts_with("renderD")) gpu.files.push_back(name);
    }
    gpu.files.push_back(card);
    if (const auto microwatts = read_integer(die.hwmon + "/power1_cap").value_or(0); microwatts > 0) {
        gpu.limit_watts = static_cast<double>(microwatts) / 1e6;
    }
    return die;
}

std::vector<Die> list_dies(const std::string& drm, Discovery& found) {
    std::vector<Die> dies;
    for (const auto& card : list_folder(drm)) {
        const std::string folder = drm + card + "/device";
        const bool is_card = card.starts_with("card") && parse_integer<int>(card.substr(4));
        if (!is_card || read_line(folder + "/vendor") != "0x1002") continue;
        Die die = describe_die(folder, card);
        // Graphics built into a CPU, which alone have this rail, are within RAPL's package.
        if (die.hwmon.empty() || (die.product == nullptr && exists(die.hwmon + "/in1_input"))) continue;
        if (const auto mode = read_line(folder + "/current_compute_partition"); !mode.empty() && mode != "SPX") {
            found.gpu_fault = "the AMD GPUs are partitioned, and sjoule cannot tell their partitions apart";
        }
        const auto same_id = [&](const Die& other) { return other.gpu.uuid == die.gpu.uuid; };
        if (std::any_of(dies.begin(), dies.end(), same_id)) die.gpu.uuid += "-" + die.gpu.pci_address;
        dies.push_back(std::move(die));
    }
    std::ranges::sort(dies, {}, [](const Die& die) { return die.gpu.pci_address; });
    return dies;
}

// A card's second die follows its first on the bus, and shows no power or 0 W.
std::vector<std::vector<Die>> group_into_cards(std::vector<Die> dies) {
    std::vector<std::vector<Die>> cards;
    for (Die& die : dies) {
        const bool may_pair = die.product != nullptr && die.product->two_dies && !cards.empty() &&
                              cards.back().size() == 1 && cards.back().front().product == die.product;
        if (!may_pair || (!die.asleep() && die.watts().value_or(0) > 0)) cards.emplace_back();
        cards.back().push_back(std::move(die));
    }
    return cards;
}

}  // namespace

void discover_amdgpu(const DiscoveryContext& context, Discovery& found) {
    const auto cards = group_into_cards(list_dies(context.sysroot + "/sys/class/drm/", found));
    if (cards.empty()) found.absent.push_back({"amdgpu", "/sys/class/drm has no AMD GPU", ""});
    for (const std::vector<Die>& dies : cards) {
        const Die& first = dies.front();
        for (const Die& die : dies) {
            GpuDevice& gpu = found.gpus.emplace_back(die.gpu);
            gpu.meter = first.gpu.uuid;
            gpu.share = 1.0 / static_cast<double>(dies.size());
            gpu.limit_watts = first.gpu.limit_watts;
        }
        const GpuDevice& gpu = found.gpus.back();
        MeterInfo info = describe_gpu_meter(gpu, "amdgpu", gpu_power_range(gpu, context.power), context.power);
        info.unproven = first.asleep();
        if (info.unproven || !first.counter()) info.poll_every = 1s;
        found.meters.push_back(std::make_shared<AmdCard>(info, dies, context.gpu_clock));
        found.gpus_include_cpu = found.gpus_include_cpu || (first.product != nullptr && first.product->includes_cpu);
    }
    if (!found.gpus_include_cpu) return;
    std::erase_if(found.meters, [](const auto& meter) { return meter->info().part == Part::cpu; });
    found.notes.push_back(notes::one_meter_for_apu());
}

}  // namespace sjoule
