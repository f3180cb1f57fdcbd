#include "measure/sensors/discover.hpp"
#include "measure/sensors/nvml_activity.hpp"
#include "measure/sensors/nvml_driver.hpp"
#include "measure/sensors/power_model.hpp"

namespace sjoule {
namespace {

enum class Method : std::uint8_t { counter, power, model };

// A meter of one board. Its handle is another in each session, and may be another after the GPU has been reset.
class NvmlMeter : public Meter {
public:
    NvmlMeter(MeterInfo info, std::string uuid, const DiscoveryContext& context)
        : Meter{std::move(info)}, uuid_{std::move(uuid)}, driver_{context.nvml}, clock_{context.gpu_clock} {}

    [[nodiscard]] bool needs_nvml() const final { return true; }

    Result<Reading> read() final {
        const auto access = open();
        if (!access) return fail("cannot read " + info().name + ": " + access.error().message);
        Reading reading;
        const nvml::Status status = fill(access->session->api(), board_, reading);
        failed_ = !reading.counter && !reading.watts;
        if (failed_) return fail("cannot read " + info().name + ": " + nvml::describe(status));
        reading.at = now();
        return reading;
    }

protected:
    Result<NvmlDriver::Access> open() {
        auto access = driver_->access();
        if (!access || (access->opening == opening_ && !failed_)) return access;
        nvml::Device board = nullptr;
        const nvml::Status status = access->session->api().handle_by_uuid(uuid_.c_str(), &board);
        if (status != nvml::success) return fail(nvml::describe(status));
        board_ = board;
        take_handle(*access->session, board, std::exchange(opening_, access->opening) != access->opening);
        return access;
    }

    [[nodiscard]] MonoTime now() const { return clock_(); }

    static nvml::Status read_counter(const nvml::Api& api, nvml::Device board, Reading& reading) {
        std::uint64_t millijoules = 0;
        const nvml::Status status = api.energy_millijoules(board, &millijoules);
        if (status == nvml::success) reading.counter = Microjoules{static_cast<std::int64_t>(millijoules * 1000)};
        return status;
    }

private:
    virtual nvml::Status fill(const nvml::Api& api, nvml::Device board, Reading& reading) = 0;
    virtual void take_handle(nvml::Session& /*session*/, nvml::Device /*board*/, bool /*new_session*/) {}

    std::string uuid_;
    std::shared_ptr<NvmlDriver> driver_;
    std::function<MonoTime()> clock_;
    nvml::Device board_ = nullptr;
    int opening_ = 0;
    bool failed_ = false;
};

class NvmlGpu final : public NvmlMeter {
public:
    NvmlGpu(MeterInfo info, const NvmlBoard& board, Method method, PowerRange range, const DiscoveryContext& context)
        : NvmlMeter{std::move(info), board.whole.uuid, context}, method_{method}, range_{range} {
        for (const GpuDevice& gpu : board.devices) activities_.try_emplace(gpu.uuid, context);
    }

    [[nodiscard]] bool needs_activity_polls() const override {
        return std::ranges::any_of(activities_, [](const auto& entry) { return entry.second.needs_polls(); });
    }

    void poll_activity() override {
        const auto access = open();
        if (!access) return;
        for (auto& [uuid, activity] : activities_) activity.poll(now());
    }

private:
    void take_handle(nvml::Session& session, nvml::Device board, bool new_session) override {
        for (auto& [uuid, activity] : activities_) {
            if (new_session) activity.begin_session(session);
            nvml::Device device = nullptr;
            if (session.api().handle_by_uuid(uuid.c_str(), &device) == nvml::success)
                activity.set_handles(session, board, uuid == info().name ? board : device);
        }
    }

    nvml::Status fill(const nvml::Api& api, nvml::Device board, Reading& reading) override {
        for (auto& [uuid, activity] : activities_) reading.gpus[uuid] = activity.read(now());
        unsigned milliwatts = 0;
        const nvml::Status status = api.power_milliwatts(board, &milliwatts);
        if (status == nvml::success) reading.watts = milliwatts / 1000.0;
        if (method_ == Method::counter) read_counter(api, board, reading);
        if (method_ == Method::model) {
            const GpuActivity& activity = reading.gpus.begin()->second;
            const auto busy = activity.utilization ? activity.utilization : activity.momentary_utilization;
            if (busy) reading.watts = range_.idle_watts + (range_.peak_watts - range_.idle_watts) * *busy;
        }
        return status;
    }

    Method method_;
    PowerRange range_;
    std::map<std::string, NvmlActivity> activities_;
};

class NvmlModule final : public NvmlMeter {
public:
    using NvmlMeter::NvmlMeter;

private:
    nvml::Status fill(const nvml::Api& api, nvml::Device board, Reading& reading) override {
        return read_counter(api, board, reading);
    }
};

// A GH200's counter covers its whole module, CPU and memory too. Its power reading does not.
bool counts_module(const GpuDevice& gpu) { return gpu.model.find("GH200") != std::string::npos; }

void add_board(const NvmlBoard& board, std::optional<std::size_t> socket, const DiscoveryContext& context,
               Discovery& found) {
    const GpuDevice& whole = board.whole;
    found.gpus.insert(found.gpus.end(), board.devices.begin(), board.devices.end());
    Method method = board.has_power ? Method::power : Method::model;
    if (board.has_counter && !counts_module(whole)) method = Method::counter;

    const PowerRange range = gpu_power_range(whole, context.power);
    MeterInfo info = describe_gpu_meter(whole, method == Method::model ? "GPU model" : "NVML", range, context.power);
    info.modelled = method == Method::model;
    if (method == Method::power) info.poll_every = 1s;
    if (counts_module(whole)) info.socket = socket;
    found.meters.push_back(std::make_shared<NvmlGpu>(info, board, method, range, context));
    if (info.socket && board.has_counter && board.has_power) {
        found.meters.push_back(
            std::make_shared<NvmlModule>(describe_module_meter("NVML", *info.socket, context), whole.uuid, context));
    }
}

}  // namespace

void discover_nvml(const DiscoveryContext& context, Discovery& found) {
    DiscoveryContext with_driver = context;
    if (!with_driver.nvml) with_driver.nvml = std::make_shared<NvmlDriver>(context.nvml_library);
    found.nvml = with_driver.nvml;
    // The device files may have appeared since NVML last failed to start. This opens it only if a job needs a GPU.
    if (context.nvml && context.nvml->inventory().boards.empty()) std::ignore = context.nvml->access();
    const NvmlInventory& inventory = found.nvml->inventory();
    // NVML lists by PCI address, and each Grace socket has the next PCI domain. A job may see only some.
    const bool one_for_each_socket = inventory.count == context.topology.cores_by_socket.size();
    for (const NvmlBoard& board : inventory.boards) {
        add_board(board, one_for_each_socket ? std::optional<std::size_t>{board.index} : std::nullopt, with_driver,
                  found);
    }
    if (!inventory.fault.empty()) {
        found.gpu_fault = inventory.fault;
        found.absent.push_back({"NVML", inventory.fault, "If this node has NVIDIA GPUs, see what nvidia-smi says."});
    } else if (inventory.count == 0) {
        found.absent.push_back(
            {"NVML", inventory.installed ? "it lists no GPU" : "libnvidia-ml.so.1 is not installed", ""});
    }
}

}  // namespace sjoule
