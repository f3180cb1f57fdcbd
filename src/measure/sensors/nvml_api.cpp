#include "measure/sensors/nvml_api.hpp"

namespace sjoule::nvml {

Result<std::unique_ptr<Session>> Session::open(const std::string& library) {
    void* shared = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (shared == nullptr) return nullptr;
    auto session = std::make_unique<Session>(shared);
    const Function<> init{shared, "nvmlInit_v2"};
    if (const Status status = init(); status != success) return fail(describe(status));
    session->shut_down_ = {shared, "nvmlShutdown"};
    session->api_ = Api{shared};
    return session;
}

Session::~Session() {
    for (GpmSample sample : samples_) api_.gpm_free(sample);
    shut_down_();
    // After an upgrade of the driver, only the new library works.
    dlclose(library_);
}

GpmSample Session::allocate_sample() {
    GpmSample sample = nullptr;
    if (api_.gpm_allocate(&sample) != success) return nullptr;
    const std::scoped_lock lock{mutex_};
    return samples_.emplace_back(sample);
}

std::string describe(Status status) {
    switch (status) {
        case not_supported:
            return "not supported";
        case 4:
            return "no permission";
        case 6:
            return "the driver no longer lists it";
        case 9:
            return "the driver is not loaded";
        case 15:
            return "the GPU has fallen off the bus";
        case 16:
            return "the GPU needs a reset";
        case 18:
            return "the library does not match the driver";
        default:
            return "NVML error " + std::to_string(status);
    }
}

}  // namespace sjoule::nvml
