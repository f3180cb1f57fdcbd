#pragma once

#include <atomic>
#include <shared_mutex>

#include "measure/sensors/meter.hpp"
#include "measure/sensors/nvml_api.hpp"

namespace sjoule {

struct NvmlBoard {
    unsigned index = 0;
    GpuDevice whole;
    std::vector<GpuDevice> devices;  // Its MIG slices, or else the board itself.
    bool has_counter = false;
    bool has_power = false;
};

// What NVML lists. It holds no handle, so it stays good while NVML is closed.
struct NvmlInventory {
    bool installed = true;
    unsigned count = 0;  // With those that cannot be opened.
    std::vector<NvmlBoard> boards;
    std::string fault;

    // Whether it has a GPU or slice that `other` lacks, or has under another device file.
    [[nodiscard]] bool adds_to(const NvmlInventory& other) const;
};

NvmlInventory list_nvml_boards(const nvml::Api& api);

// NVML for all of a node's meters. While any process has it open, no GPU can be reset, its MIG mode cannot change,
// and the driver cannot be unloaded. It has no call that closes a single GPU.
class NvmlDriver : public std::enable_shared_from_this<NvmlDriver> {
public:
    // NVML stays open for as long as this is held.
    struct Access {
        std::shared_lock<std::shared_mutex> lock;
        nvml::Session* session = nullptr;
        int opening = 0;  // Handles are good only within one.
    };

    // Opens it, and lists the GPUs.
    explicit NvmlDriver(std::string library);

    [[nodiscard]] const NvmlInventory& inventory() const { return inventory_; }
    // It may wait for the driver.
    Result<Access> access();

    // Returns at once. A thread opens or closes it, since either can take seconds or never end.
    void allow(bool allowed);
    [[nodiscard]] bool is_closed() const { return !allowed_ && !following_ && !held_; }
    [[nodiscard]] bool is_changing() const { return following_; }
    // A later opening found a GPU that the inventory lacks.
    [[nodiscard]] bool is_outdated() const { return outdated_; }

private:
    NvmlInventory open();
    void open_or_close();

    std::string library_;
    std::mutex changing_;
    std::shared_mutex mutex_;
    std::unique_ptr<nvml::Session> session_;
    std::string failure_;
    int opening_ = 0;
    std::atomic<bool> allowed_ = true;
    std::atomic<bool> following_ = false;
    std::atomic<bool> held_ = false;
    std::atomic<bool> outdated_ = false;
    NvmlInventory inventory_;
};

}  // namespace sjoule
