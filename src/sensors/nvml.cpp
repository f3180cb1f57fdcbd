#include "sensors/nvml.hpp"

#include <fmt/core.h>

#include "sensors/nvml_activity.hpp"
#include "sensors/power_model.hpp"
#include "system/clock.hpp"

namespace sjoule {
namespace {

enum class Method : std::uint8_t { counter, power, model };

// A board's handle, which may be another after the GPU has been reset.
struct Board {
    nvml::Api api;
    std::string uuid;
    nvml::Device device = nullptr;

    bool reopen() { return api.handle_by_uuid(uuid.c_str(), &device) == nvml::success; }

    nvml::Status read_counter(Reading& reading) const {
        std::uint64_t millijoules = 0;
        const nvml::Status status = api.energy_millijoules(device, &millijoules);
        if (status == nvml::success) reading.counter = Microjoules{static_cast<std::int64_t>(millijoules * 1000)};
        return status;
    }

    nvml::Status read_power(Reading& reading) const {
        unsigned milliwatts = 0;
        const nvml::Status status = api.power_milliwatts(device, &milliwatts);
        if (status == nvml::success) reading.watts = milliwatts / 1000.0;
        return status;
    }
};

using Activities = std::map<std::string, NvmlActivity>;

class NvmlGpu final : public Meter {
public:
    NvmlGpu(MeterInfo info, Board board, Method method, PowerRange range, Activities activities,
            std::function<MonoTime()> clock)
        : Meter{std::move(info)},
          board_{std::move(board)},
          method_{method},
          range_{range},
          activities_{std::move(activities)},
          clock_{std::move(clock)} {}

    [[nodiscard]] bool needs_activity_polls() const override {
        return std::ranges::any_of(activities_, [](const auto& entry) { return entry.second.needs_polls(); });
    }

    void poll_activity() override {
        for (auto& [uuid, activity] : activities_) activity.poll(clock_());
    }

    Result<Reading> read() override {
        if (failed_) reopen();
        Reading reading;
        for (auto& [uuid, activity] : activities_) reading.gpus[uuid] = activity.read(clock_());
        const nvml::Status status = board_.read_power(reading);
        if (method_ == Method::counter) board_.read_counter(reading);
        if (method_ == Method::model && !reading.gpus.empty()) {
            const GpuActivity& activity = reading.gpus.begin()->second;
            const auto busy = activity.utilization ? activity.utilization : activity.momentary_utilization;
            if (busy) reading.watts = range_.idle_watts + (range_.peak_watts - range_.idle_watts) * *busy;
        }
        failed_ = !reading.counter && !reading.watts;
        if (failed_) return fail("cannot read " + info().name + ": " + nvml::describe(status));
        reading.at = clock_();
        return reading;
    }

private:
    void reopen() {
        if (!board_.reopen()) return;
        for (auto& [uuid, activity] : activities_) {
            nvml::Device device = nullptr;
            if (board_.api.handle_by_uuid(uuid.c_str(), &device) == nvml::success)
                activity.reopen(board_.device, device);
        }
    }

    Board board_;
    Method method_;
    PowerRange range_;
    Activities activities_;
    std::function<MonoTime()> clock_;
    bool failed_ = false;
};

class NvmlModule final : public Meter {
public:
    NvmlModule(MeterInfo info, Board board) : Meter{std::move(info)}, board_{std::move(board)} {}

    Result<Reading> read() override {
        Reading reading;
        nvml::Status status = board_.read_counter(reading);
        if (status != nvml::success && board_.reopen()) status = board_.read_counter(reading);
        if (status != nvml::success) return fail("cannot read " + info().name + ": " + nvml::describe(status));
        reading.at = mono_now();
        return reading;
    }

private:
    Board board_;
};

std::string text_of(const nvml::Function<nvml::Device, char*, unsigned>& function, nvml::Device device) {
    std::array<char, 97> buffer{};
    return function(device, buffer.data(), buffer.size() - 1) == nvml::success ? buffer.data() : "";
}

GpuDevice describe_board(const Board& board) {
    const nvml::Api& api = board.api;
    GpuDevice gpu;
    gpu.uuid = gpu.meter = board.uuid;
    gpu.model = text_of(api.name, board.device);
    unsigned minor = 0;
    gpu.files = {api.minor_number(board.device, &minor) == nvml::success ? fmt::format("nvidia{}", minor) : "nvidia"};
    if (nvml::PciInfo pci{}; api.pci_info(board.device, &pci) == nvml::success) {
        gpu.pci_address = fmt::format("{:08x}:{:02x}:{:02x}", pci.domain, pci.bus, pci.device);
    }
    if (unsigned limit = 0; api.limit_milliwatts(board.device, &limit) == nvml::success)
        gpu.limit_watts = limit / 1000.0;
    return gpu;
}

// Its MIG slices, or else the board itself.
std::vector<std::pair<GpuDevice, nvml::Device>> devices_of(const Board& board, const GpuDevice& whole) {
    const nvml::Api& api = board.api;
    std::vector<std::pair<GpuDevice, nvml::Device>> devices;
    unsigned sliced = 0;
    unsigned pending = 0;
    unsigned most = 0;
    if (api.mig_mode(board.device, &sliced, &pending) == nvml::success && sliced != 0)
        api.most_slices(board.device, &most);
    for (unsigned index = 0; index < most; ++index) {
        nvml::Device handle = nullptr;
        nvml::SliceAttributes size{};
        if (api.slice(board.device, index, &handle) != nvml::success) continue;
        if (api.slice_attributes(handle, &size) != nvml::success) continue;
        GpuDevice slice = whole;
        slice.uuid = text_of(api.uuid, handle);
        if (auto name = text_of(api.name, handle); !name.empty()) slice.model = std::move(name);
        slice.share = static_cast<double>(size.compute_instance_slices) / most;
        slice.files.clear();
        devices.emplace_back(std::move(slice), handle);
    }
    if (devices.empty()) devices.emplace_back(whole, board.device);
    return devices;
}

// A GH200's counter covers its whole module, CPU and memory too. Its power reading does not.
bool counts_module(const GpuDevice& gpu) { return gpu.model.find("GH200") != std::string::npos; }

void add_board(const Board& board, std::optional<std::size_t> socket, const Surroundings& surroundings,
               Discovery& found) {
    const GpuDevice whole = describe_board(board);
    Activities activities;
    for (auto& [gpu, handle] : devices_of(board, whole)) {
        activities.try_emplace(gpu.uuid, board.api, board.device, handle, surroundings);
        found.gpus.push_back(std::move(gpu));
    }
    Reading trial;
    board.read_counter(trial);
    board.read_power(trial);
    Method method = trial.watts ? Method::power : Method::model;
    if (trial.counter && !counts_module(whole)) method = Method::counter;

    const PowerRange range = gpu_power_range(whole, surroundings.power);
    MeterInfo info =
        describe_gpu_meter(whole, method == Method::model ? "GPU model" : "NVML", range, surroundings.power);
    info.modelled = method == Method::model;
    if (method == Method::power) info.poll_every = 1s;
    if (counts_module(whole)) info.socket = socket;
    found.meters.push_back(
        std::make_shared<NvmlGpu>(info, board, method, range, std::move(activities), surroundings.gpu_clock));
    if (info.socket && trial.counter && trial.watts) {
        found.meters.push_back(
            std::make_shared<NvmlModule>(describe_module_meter("NVML", *info.socket, surroundings), board));
    }
}

Discovery list_boards(const Surroundings& surroundings) {
    Discovery found;
    const auto loaded = nvml::load(surroundings.nvml_library);
    if (!loaded) found.gpu_fault = "NVML did not start: " + loaded.error().message;
    if (loaded && !*loaded) found.absent.push_back({"NVML", "libnvidia-ml.so.1 is not installed", ""});
    if (!loaded || !*loaded) return found;
    const nvml::Api& api = **loaded;
    unsigned count = 0;
    if (api.count(&count) != nvml::success) count = 0;
    if (count == 0) found.absent.push_back({"NVML", "it lists no GPU", ""});
    // NVML lists by PCI address, and each Grace socket has the next PCI domain. A job may see only some.
    const bool one_for_each_socket = count == surroundings.topology.cores_by_socket.size();
    for (unsigned index = 0; index < count; ++index) {
        Board board{api, "", nullptr};
        const nvml::Status status = api.handle(index, &board.device);
        if (status == nvml::success) board.uuid = text_of(api.uuid, board.device);
        if (board.uuid.empty()) {
            found.gpu_fault = fmt::format("NVML cannot open its GPU {}: {}", index, nvml::describe(status));
        } else {
            add_board(board, one_for_each_socket ? std::optional<std::size_t>{index} : std::nullopt, surroundings,
                      found);
        }
    }
    return found;
}

}  // namespace

void discover_nvml(const Surroundings& surroundings, Discovery& found) {
    const Discovery boards = list_boards(surroundings);
    found.meters.insert(found.meters.end(), boards.meters.begin(), boards.meters.end());
    found.gpus.insert(found.gpus.end(), boards.gpus.begin(), boards.gpus.end());
    found.absent.insert(found.absent.end(), boards.absent.begin(), boards.absent.end());
    if (boards.gpu_fault.empty()) return;
    found.gpu_fault = boards.gpu_fault;
    found.absent.push_back({"NVML", boards.gpu_fault, "If this node has NVIDIA GPUs, see what nvidia-smi says."});
}

}  // namespace sjoule
