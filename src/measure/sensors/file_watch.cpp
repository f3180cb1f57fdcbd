#include "measure/sensors/file_watch.hpp"

#ifdef SJOULE_WITH_LIBBPF

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <malloc.h>

#include <algorithm>
#include <cstring>

#include "core/model/sketch.hpp"
#include "core/system/file.hpp"
#include "core/system/shared_library.hpp"
#include "measure/sensors/file_tally.h"
#include "measure/sensors/mounts.hpp"

namespace sjoule {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): its size is that of the file.
alignas(8) const unsigned char program_image[]{
#include "file_watch.bpf.o.inc"
};

// RHEL 8 has libbpf 0.5. Each of these functions is the same there as in 1.x.
struct Libbpf {
    SharedLibrary library{SharedLibrary::first_of({"libbpf.so.1", "libbpf.so.0"}, "")};
    SJOULE_IMPORT(libbpf_set_print);
    SJOULE_IMPORT(libbpf_get_error);
    SJOULE_IMPORT(bpf_object__open_mem);
    SJOULE_IMPORT(bpf_object__load);
    SJOULE_IMPORT(bpf_object__close);
    SJOULE_IMPORT(bpf_object__find_program_by_name);
    SJOULE_IMPORT(bpf_object__find_map_fd_by_name);
    SJOULE_IMPORT(bpf_program__set_autoload);
    SJOULE_IMPORT(bpf_program__attach);
    SJOULE_IMPORT(bpf_link__destroy);
    SJOULE_IMPORT(bpf_map_update_elem);
    SJOULE_IMPORT(bpf_map_lookup_elem);
    SJOULE_IMPORT(bpf_map_delete_elem);
    SJOULE_IMPORT(bpf_map_get_next_key);
};

// A kernel's compiler may have inlined or renamed the functions behind these, and the rest is worth having without.
struct OptionalProbes {
    bool vectors = true;
    bool lookups = true;
};

FileSystemUse use_in(const tally& entry, const Mount& mount, const FilesSettings& settings) {
    FileSystemUse use;
    use.mount = mount.folder;
    use.type = mount.type;
    use.kind = kind_of(mount, settings);
    for (const auto& stripe : entry.counts) {
        for (std::size_t i = 0; i < use.counts.values.size(); ++i)
            use.counts.values.at(i) += static_cast<std::int64_t>(stripe[i]);
    }
    use.sketch.assign(std::begin(entry.sketch), std::end(entry.sketch));
    use.distinct_files = std::min(estimate_distinct(use.sketch), use.counts[FileCount::opens]);
    if (folder_size_follows_entries(mount.type))
        use.largest_folder_bytes = static_cast<std::int64_t>(entry.largest_folder_bytes);
    return use;
}

class KernelWatch final : public FileWatch {
public:
    KernelWatch(const Libbpf& bpf, FilesSettings settings) : bpf_{bpf}, settings_{std::move(settings)} {}
    KernelWatch(const KernelWatch&) = delete;
    KernelWatch& operator=(const KernelWatch&) = delete;
    ~KernelWatch() override {
        for (bpf_link* link : links_) bpf_.bpf_link__destroy(link);
        bpf_.bpf_object__close(object_);
    }

    // An errno.
    int load(OptionalProbes probes) {
        probes_ = probes;
        object_ = bpf_.bpf_object__open_mem(std::data(program_image), sizeof program_image, nullptr);
        if (const long error = bpf_.libbpf_get_error(object_); error != 0) return static_cast<int>(-error);
        std::vector<bpf_program*> programs;
        for (const auto& [name, wanted] : {std::pair{"on_open", true},
                                           {"on_stat", true},
                                           {"on_lock", true},
                                           {"on_read", true},
                                           {"on_write", true},
                                           {"on_exec", true},
                                           {"on_readv", probes.vectors},
                                           {"on_writev", probes.vectors},
                                           {"on_lookup", probes.lookups}}) {
            bpf_program* each = bpf_.bpf_object__find_program_by_name(object_, name);
            if (each == nullptr) return ENOENT;
            bpf_.bpf_program__set_autoload(each, wanted);
            if (wanted) programs.push_back(each);
        }
        if (const int error = bpf_.bpf_object__load(object_); error != 0) return -error;
        for (bpf_program* program : programs) {
            bpf_link* link = bpf_.bpf_program__attach(program);
            if (const long error = bpf_.libbpf_get_error(link); error != 0) return static_cast<int>(-error);
            links_.push_back(link);
        }
        return 0;
    }

    bool follow(std::uint32_t job, StepCgroup cgroup) override {
        static const tally blank{};
        const tally_key own{job, 0};
        if ((bpf_.bpf_map_update_elem(map("tallies"), &own, &blank, BPF_NOEXIST) != 0 && errno != EEXIST) ||
            bpf_.bpf_map_update_elem(map("job_of_cgroup"), &cgroup.id, &job, BPF_ANY) != 0)
            return false;
        followed_.insert(cgroup.id);
        return update_early_exits(cgroup);
    }

    void leave(StepCgroup cgroup) override {
        bpf_.bpf_map_delete_elem(map("job_of_cgroup"), &cgroup.id);
        followed_.erase(cgroup.id);
        update_early_exits(cgroup);
    }

    std::map<std::uint32_t, JobFiles> read(const std::set<std::uint32_t>& jobs) override {
        std::map<std::uint32_t, JobFiles> found;
        std::optional<Mounts> mounted;
        tally entry{};
        for (const tally_key key : keys()) {
            if (!jobs.contains(key.job) || bpf_.bpf_map_lookup_elem(map("tallies"), &key, &entry) != 0) continue;
            JobFiles& job = found[key.job];
            for (const auto& stripe : entry.counts)
                job.slurm_queries += static_cast<std::int64_t>(stripe[SJOULE_SLURM_QUERIES]);
            // It may be unmounted before the job ends.
            const auto [mount, is_new] = mounts_[key.job].try_emplace(key.device, Mount{"", "other"});
            if (is_new && key.device != 0) {
                if (!mounted) mounted = parse_mounts(read_file("/proc/self/mountinfo").value_or(""));
                const auto* type = static_cast<const char*>(entry.type);
                const Mount unseen{"", {type, strnlen(type, sizeof entry.type)}};
                mount->second = mounted->try_emplace(key.device, unseen).first->second;
            }
            if (FileSystemUse use = use_in(entry, mount->second, settings_); use.counts != FileCounts{})
                job.systems.push_back(std::move(use));
        }
        return found;
    }

    void forget(std::uint32_t job) override {
        // First, so that the program adds no other.
        const tally_key own{job, 0};
        bpf_.bpf_map_delete_elem(map("tallies"), &own);
        for (const tally_key key : keys()) {
            if (key.job == job) bpf_.bpf_map_delete_elem(map("tallies"), &key);
        }
        mounts_.erase(job);
    }

    [[nodiscard]] std::string limitation() const override {
        if (probes_.lookups) return probes_.vectors ? "" : "except readv and writev";
        return probes_.vectors ? "except failed calls of stat" : "except readv, writev and failed calls of stat";
    }

private:
    [[nodiscard]] int map(const char* name) const { return bpf_.bpf_object__find_map_fd_by_name(object_, name); }

    bool update_early_exits(StepCgroup changed) {
        const auto slot_of = [](std::uint64_t id) { return static_cast<std::uint32_t>(id % SJOULE_CGROUP_SLOTS); };
        const std::uint32_t slot = slot_of(changed.id);
        const auto in_slot = static_cast<std::uint32_t>(std::ranges::count(followed_, slot, slot_of));
        const std::uint32_t first = 0;
        // The count stands above the bits that cgroups' ids use.
        std::uint64_t state = ++changes_ << 40U | (changed.v2 ? 2U : 1U);
        if (followed_.empty()) state = 0;
        // In this order, what the program has concluded from the old maps lapses.
        return bpf_.bpf_map_update_elem(map("cgroups_in_slot"), &slot, &in_slot, BPF_ANY) == 0 &&
               bpf_.bpf_map_update_elem(map("watch_state"), &first, &state, BPF_ANY) == 0;
    }

    [[nodiscard]] std::vector<tally_key> keys() const {
        std::vector<tally_key> all;
        const int tallies = map("tallies");
        for (tally_key key{}; bpf_.bpf_map_get_next_key(tallies, all.empty() ? nullptr : &all.back(), &key) == 0;)
            all.push_back(key);
        return all;
    }

    const Libbpf& bpf_;
    FilesSettings settings_;
    bpf_object* object_ = nullptr;
    std::vector<bpf_link*> links_;
    OptionalProbes probes_;
    std::set<std::uint64_t> followed_;
    std::uint64_t changes_ = 0;
    std::map<std::uint32_t, Mounts> mounts_;  // By job.
};

}  // namespace

Result<std::unique_ptr<FileWatch>> start_file_watch(const FilesSettings& settings) {
    if (!settings.enabled) return fail("files.enabled is false");
    if (!exists("/sys/kernel/btf/vmlinux")) return fail("the kernel has no BTF (CONFIG_DEBUG_INFO_BTF)");
    static const Libbpf bpf;
    if (!bpf.library.complete()) return fail("libbpf is not installed, or is too old");
    if (!environment("SJOULE_BPF_LOG")) bpf.libbpf_set_print(nullptr);
    int error = 0;
    for (const OptionalProbes probes : {OptionalProbes{true, true}, {false, true}, {true, false}, {false, false}}) {
        auto watch = std::make_unique<KernelWatch>(bpf, settings);
        error = watch->load(probes);
        // libbpf has had the kernel's types in memory, several megabytes of them.
        malloc_trim(0);
        if (error == 0) return watch;
        if (error == EPERM) break;
    }
    return fail(system_error("the kernel refused the eBPF program", error).message +
                (error == EPERM ? "" : ". With SJOULE_BPF_LOG=1, sjouled logs the details"));
}

}  // namespace sjoule

#else

sjoule::Result<std::unique_ptr<sjoule::FileWatch>> sjoule::start_file_watch(const FilesSettings&) {
    return fail("this sjouled was built without libbpf and Clang");
}

#endif
