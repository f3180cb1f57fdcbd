#pragma once

#include <atomic>
#include <shared_mutex>

#include "measure/sensors/nvml_inventory.hpp"

namespace sjoule {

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
