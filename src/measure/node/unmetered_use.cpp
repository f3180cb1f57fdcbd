#include "measure/node/unmetered_use.hpp"

#include <sys/stat.h>

#include "core/model/text.hpp"
#include "core/system/file.hpp"
#include "measure/node/gpu_release.hpp"
#include "measure/sensors/nvml_api.hpp"

namespace sjoule {
namespace {

// Each CUDA program keeps /dev/nvidia-uvm open, and NVML and nvidia-smi do not.
constexpr const char* cuda_users_file = "/sys/module/nvidia_uvm/refcnt";

std::map<std::string, GpuGlance> glance_at(const std::vector<std::string>& uuids) {
    // An Epilog may end the program and reset the GPU straight away.
    if (site_epilog_is_running()) return {};
    const auto session = nvml::Session::open(DiscoveryContext{}.nvml_library);
    if (!session || !*session) return {};
    const nvml::Api& api = (*session)->api();
    std::map<std::string, GpuGlance> glances;
    for (const std::string& uuid : uuids) {
        nvml::Device board = nullptr;
        if (api.handle_by_uuid(uuid.c_str(), &board) != nvml::success) continue;
        GpuGlance& glance = glances[uuid];
        if (unsigned milliwatts = 0; api.power_milliwatts(board, &milliwatts) == nvml::success)
            glance.watts = milliwatts / 1000.0;
        if (nvml::Utilization rates{}; api.utilization(board, &rates) == nvml::success && rates.gpu <= 100)
            glance.utilization = rates.gpu / 100.0;
    }
    return glances;
}

std::vector<std::string> nvidia_boards_in(const Discovery& found) {
    std::vector<std::string> uuids;
    for (const auto& meter : found.meters) {
        if (meter->needs_nvml() && meter->info().part == Part::gpu) uuids.push_back(meter->info().name);
    }
    return uuids;
}

}  // namespace

// Each is called NODE_JOB.STEP, in slurmd's spool folder.
StepSockets step_sockets_in(std::string_view unix_sockets, const std::string& node) {
    StepSockets sockets;
    const std::string prefix = node + "_";
    for (const std::string_view line : split(unix_sockets, '\n')) {
        const std::size_t before_path = line.find(" /");
        const std::size_t slash = line.rfind('/');
        if (before_path == std::string_view::npos || !line.substr(slash + 1).starts_with(prefix)) continue;
        const auto numbers = split(line.substr(slash + 1 + prefix.size()), '.');
        if (numbers.size() < 2 || !parse_integer<std::uint32_t>(numbers[1])) continue;
        if (const auto job = parse_integer<RawJobId>(numbers[0])) sockets.emplace(*job, line.substr(before_path + 1));
    }
    return sockets;
}

bool has_socket_of(std::uint32_t uid, const StepSockets& sockets) {
    return std::ranges::any_of(sockets, [&](const auto& entry) {
        struct stat status{};
        return lstat(entry.second.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) && status.st_uid == uid;
    });
}

void UnmeteredUseWatch::look_for_holders(const SlurmNode& node, Duration period, MonoTime now) {
    if (const auto is_real = owner_check_.take()) has_unknown_job_ = *is_real;
    if (!searched_at_ || now - *searched_at_ >= period / 5) {
        searched_at_ = now;
        StepSockets unknown = step_sockets_in(read_file("/proc/net/unix").value_or(""), node_);
        for (const JobIdentity& known : node.identities()) unknown.erase(known.raw_id);
        if (unknown.empty()) {
            has_unknown_job_ = false;
        } else {
            owner_check_.start([unknown = std::move(unknown)] { return has_socket_of(0, unknown); });
        }
    }
    // Only the prolog tells which GPUs a job has.
    const auto hides_its_gpus = [](const JobOnNode& job) {
        const NodeUsage& usage = job.recorder->usage();
        return !usage.saw_prolog || job.recorder->holding().has_unmatched_gpus;
    };
    use_.has_unknown_holder = has_unknown_job_ || std::ranges::any_of(node.running_jobs(), hides_its_gpus);
}

const UnmeteredUse& UnmeteredUseWatch::look(const Sampler& sampler, const SlurmNode& node, Duration period,
                                            MonoTime now) {
    look_for_holders(node, period, now);
    const std::vector<std::string> boards = nvidia_boards_in(sampler.hardware().found);
    use_.is_cuda_in_use = !boards.empty() && !use_.has_unknown_holder &&
                          sampler.meters().gpu_use() == GpuUse::resting &&
                          read_integer(sysroot_ + cuda_users_file).value_or(0) > 0;
    auto glances = glance_.take();
    if (!use_.is_cuda_in_use) {
        use_.glances.clear();
        is_glance_wanted_ = false;
        glanced_at_.reset();
        return use_;
    }
    if (glances && is_glance_wanted_) use_.glances = std::move(*glances);
    if (!glanced_at_) glanced_at_ = now;
    if (now - *glanced_at_ >= period * 9 / 10) {
        glanced_at_ = now;
        // While a glance hangs, the one before it is out of date.
        if (is_glancing()) use_.glances.clear();
        is_glance_wanted_ = true;
        glance_.start([boards] { return glance_at(boards); });
    }
    return use_;
}

}  // namespace sjoule
