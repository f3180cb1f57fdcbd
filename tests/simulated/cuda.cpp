// A stand-in for libcuda.so.1 with one GPU. It runs nothing. While kernels are launched, it adds a line for each to
// the file $SJOULE_SYSROOT/launches. With the file `refuses`, it cannot allocate memory.
#include <fcntl.h>

#include <cstdint>
#include <numeric>
#include <string_view>
#include <thread>

#include "core/system/file.hpp"

namespace {

using namespace sjoule;

// The numbers are those of NVIDIA's cuda.h.
constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;
constexpr int invalid_context = 201;
thread_local void* current_context = nullptr;
int context = 0;

std::string path_of(const char* name) { return environment("SJOULE_SYSROOT").value_or("") + "/" + name; }

}  // namespace

extern "C" {

int cuInit(unsigned flags) { return flags == 0 ? 0 : invalid_value; }

int cuGetErrorString(int status, const char** text) {
    *text = status == out_of_memory ? "out of memory" : nullptr;
    return 0;
}

int cuDeviceGetCount(int* count) {
    *count = 1;
    return 0;
}

int cuDeviceGet(int* device, int index) {
    *device = index;
    return 0;
}

int cuDeviceGetUuid(unsigned char* bytes, int) {
    std::iota(bytes, bytes + 16, 0xa0);
    return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
    *value = 108;
    return attribute == 16 ? 0 : invalid_value;
}

int cuDevicePrimaryCtxRetain(void** into, int) {
    *into = &context;
    return 0;
}

int cuCtxSetCurrent(void* chosen) {
    current_context = chosen;
    return 0;
}

int cuModuleLoadData(void** program, const char* text) {
    *program = const_cast<char*>(text);
    return current_context != nullptr ? 0 : invalid_context;
}

int cuModuleGetFunction(void** kernel, void* program, const char* name) {
    *kernel = program;
    const std::string_view text{static_cast<const char*>(program)};
    return text.find(std::string{".entry "} + name + "(") != std::string_view::npos ? 0 : invalid_value;
}

int cuMemAlloc_v2(std::uint64_t* address, std::size_t) {
    *address = 4096;
    return exists(path_of("refuses")) ? out_of_memory : 0;
}

int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**) {
    const Descriptor file{open(path_of("launches").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644)};
    return write_all(file.get(), "spin\n") ? 0 : invalid_value;
}

int cuCtxSynchronize() {
    std::this_thread::sleep_for(20ms);
    return 0;
}
}
