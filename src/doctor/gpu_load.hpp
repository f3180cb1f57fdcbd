#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/model/result.hpp"

namespace sjoule {

// Keeps each GPU that CUDA shows us busy with arithmetic. It needs only the driver's own library, and no toolkit.
class CudaLoad {
public:
    static Result<std::unique_ptr<CudaLoad>> start();
    CudaLoad(const CudaLoad&) = delete;
    CudaLoad& operator=(const CudaLoad&) = delete;
    ~CudaLoad();

    // As NVML writes them.
    [[nodiscard]] const std::vector<std::string>& uuids() const { return uuids_; }
    // The share of time in which a kernel runs. At first it is 0.
    void set_duty(double share) { duty_ = share; }
    // Why the load has stopped on a GPU, if it has.
    [[nodiscard]] Result<> health() const;

private:
    struct Cuda;
    CudaLoad();
    Result<> keep_busy(int device) const;

    std::unique_ptr<Cuda> cuda_;
    std::vector<std::string> uuids_;
    std::atomic<double> duty_ = 0;
    std::atomic<bool> stopping_ = false;
    mutable std::mutex mutex_;
    Result<> health_;
    std::vector<std::thread> threads_;
};

}  // namespace sjoule
