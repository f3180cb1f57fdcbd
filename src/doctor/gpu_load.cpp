#include "doctor/gpu_load.hpp"

#include <fmt/format.h>

#include <array>
#include <random>

#include "core/system/clock.hpp"
#include "core/system/shared_library.hpp"

namespace sjoule {
namespace {

// Four independent chains of multiply-adds. The driver compiles it for whichever GPU it has.
constexpr const char* spin_kernel = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry spin(.param .u64 result, .param .u32 rounds) {
    .reg .pred %more;
    .reg .b32 %left, %thread;
    .reg .b64 %address;
    .reg .f32 %f<6>;
    ld.param.u32 %left, [rounds];
    mov.u32 %thread, %tid.x;
    cvt.rn.f32.u32 %f0, %thread;
    mov.f32 %f4, 0fBF7FFFEF;
    add.f32 %f1, %f0, %f4;
    add.f32 %f2, %f1, %f4;
    add.f32 %f3, %f2, %f4;
    mul.f32 %f5, %f3, %f4;
again:
    fma.rn.f32 %f0, %f0, %f4, %f5;
    fma.rn.f32 %f1, %f1, %f4, %f5;
    fma.rn.f32 %f2, %f2, %f4, %f5;
    fma.rn.f32 %f3, %f3, %f4, %f5;
    sub.u32 %left, %left, 1;
    setp.ne.u32 %more, %left, 0;
    @%more bra again;
    fma.rn.f32 %f0, %f0, %f1, %f2;
    add.f32 %f0, %f0, %f3;
    ld.param.u64 %address, [result];
    cvta.to.global.u64 %address, %address;
    st.global.f32 [%address], %f0;
    ret;
}
)";

}  // namespace

// The few calls of CUDA's driver API that we use, so that the build needs no NVIDIA header.
struct CudaLoad::Cuda {
    template <class... Arguments>
    using Call = int (*)(Arguments...);

    SharedLibrary library{"libcuda.so.1"};
    Call<unsigned> init = library.find<decltype(init)>("cuInit");
    Call<int, const char**> describe = library.find<decltype(describe)>("cuGetErrorString");
    Call<int*> count = library.find<decltype(count)>("cuDeviceGetCount");
    Call<int*, int> device = library.find<decltype(device)>("cuDeviceGet");
    Call<unsigned char*, int> uuid = library.find<decltype(uuid)>("cuDeviceGetUuid");
    Call<int*, int, int> attribute = library.find<decltype(attribute)>("cuDeviceGetAttribute");
    Call<void**, int> retain_context = library.find<decltype(retain_context)>("cuDevicePrimaryCtxRetain");
    Call<void*> use_context = library.find<decltype(use_context)>("cuCtxSetCurrent");
    Call<void**, const void*> load_module = library.find<decltype(load_module)>("cuModuleLoadData");
    Call<void**, void*, const char*> function = library.find<decltype(function)>("cuModuleGetFunction");
    Call<std::uint64_t*, std::size_t> allocate = library.find<decltype(allocate)>("cuMemAlloc_v2");
    Call<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**> launch =
        library.find<decltype(launch)>("cuLaunchKernel");
    Call<> synchronize = library.find<decltype(synchronize)>("cuCtxSynchronize");

    [[nodiscard]] Result<> check(int status, const char* action) const {
        if (status == 0) return {};
        const char* text = nullptr;
        describe(status, &text);
        return fail(
            fmt::format("CUDA cannot {}: {}", action, text != nullptr ? text : "error " + std::to_string(status)));
    }
};

CudaLoad::CudaLoad() : cuda_{std::make_unique<Cuda>()} {}

CudaLoad::~CudaLoad() {
    stopping_ = true;
    for (std::thread& thread : threads_) thread.join();
}

Result<std::unique_ptr<CudaLoad>> CudaLoad::start() {
    std::unique_ptr<CudaLoad> load{new CudaLoad};
    const Cuda& cuda = *load->cuda_;
    if (!cuda.library.complete()) return fail("libcuda.so.1, which comes with NVIDIA's driver, is not installed");
    int count = 0;
    const auto started =
        cuda.check(cuda.init(0), "start").and_then([&] { return cuda.check(cuda.count(&count), "count the GPUs"); });
    if (!started) return fail(started.error());
    for (int index = 0; index < count; ++index) {
        int device = 0;
        std::array<unsigned char, 16> bytes{};
        if (cuda.device(&device, index) != 0 || cuda.uuid(bytes.data(), device) != 0) continue;
        std::string uuid = fmt::format("{:02x}", fmt::join(bytes, ""));
        for (const std::size_t dash : {20U, 16U, 12U, 8U}) uuid.insert(dash, "-");
        load->uuids_.push_back("GPU-" + uuid);
        load->threads_.emplace_back([self = load.get(), device] {
            const auto ended = self->keep_busy(device);
            const std::scoped_lock lock{self->mutex_};
            if (!ended) self->health_ = ended;
        });
    }
    if (load->uuids_.empty()) return fail("CUDA shows no GPU to this process");
    return load;
}

Result<> CudaLoad::health() const {
    const std::scoped_lock lock{mutex_};
    return health_;
}

Result<> CudaLoad::keep_busy(int device) const {
    constexpr int multiprocessor_count = 16;  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
    constexpr auto held_bytes = static_cast<std::size_t>(256 * bytes_per_mib);
    const Cuda& cuda = *cuda_;
    void* context = nullptr;
    void* program = nullptr;
    void* kernel = nullptr;
    std::uint64_t memory = 0;
    int multiprocessors = 0;
    auto working =
        cuda.check(cuda.retain_context(&context, device), "open a GPU")
            .and_then([&] { return cuda.check(cuda.use_context(context), "open a GPU"); })
            .and_then([&] {
                return cuda.check(cuda.attribute(&multiprocessors, multiprocessor_count, device), "describe a GPU");
            })
            .and_then([&] { return cuda.check(cuda.load_module(&program, spin_kernel), "compile the load"); })
            .and_then([&] { return cuda.check(cuda.function(&kernel, program, "spin"), "find the load"); })
            .and_then([&] { return cuda.check(cuda.allocate(&memory, held_bytes), "allocate 256 MiB"); });
    // A kernel then takes about 10 ms, which is far below the period of NVML's samples.
    unsigned rounds = 200'000;
    std::array<void*, 2> parameters{&memory, &rounds};
    std::minstd_rand random{std::random_device{}()};
    while (working && !stopping_) {
        const double duty = duty_;
        if (duty <= 0) {
            std::this_thread::sleep_for(20ms);
            continue;
        }
        const MonoTime began = mono_now();
        const auto blocks = static_cast<unsigned>(8 * multiprocessors);
        working = cuda.check(cuda.launch(kernel, blocks, 1, 1, 256, 1, 1, 0, nullptr, parameters.data(), nullptr),
                             "run the load")
                      .and_then([&] { return cuda.check(cuda.synchronize(), "run the load"); });
        // Some GPUs look at their power only for a part of each period, so the pauses must have no rhythm.
        std::this_thread::sleep_for((mono_now() - began) * (1 / duty - 1) *
                                    std::uniform_real_distribution{0.5, 1.5}(random));
    }
    return working;
}

}  // namespace sjoule
