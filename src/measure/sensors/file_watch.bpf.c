// Counts the file operations of the processes in jobs' cgroups. Of a file's name it looks at only the ending and the
// folders above, and keeps nothing.
#include "measure/sensors/file_tally.h"
// clang-format off
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
// clang-format on

// Only the members that are used. libbpf finds where the running kernel has them.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
    __u64 id;
};
struct cgroup;
struct cgroup_subsys_state {
    struct cgroup* cgroup;
    struct cgroup_subsys_state* parent;
};
struct cgroup {
    struct cgroup_subsys_state self;
    struct kernfs_node* kn;
};
struct css_set {
    struct cgroup_subsys_state* subsys[1];
    struct cgroup* dfl_cgrp;
};
struct task_struct {
    struct css_set* cgroups;
};
struct file_system_type {
    const char* name;
};
struct super_block {
    __u32 s_dev;
    struct file_system_type* s_type;
};
struct inode {
    unsigned short i_mode;
    struct super_block* i_sb;
    unsigned long i_ino;
    long long i_size;
    __u32 i_generation;
};
struct qstr {
    __u32 len;
    const unsigned char* name;
};
struct dentry {
    struct dentry* d_parent;
    struct qstr d_name;
    struct inode* d_inode;
    struct super_block* d_sb;
};
struct path {
    struct dentry* dentry;
};
struct file {
    struct path f_path;
    struct inode* f_inode;
    unsigned f_mode;
};
struct nameidata {
    struct inode* inode;
};
#pragma clang attribute pop
enum cgroup_subsys_id { freezer_cgrp_id };

enum {
    opens,
    creates,
    stats,
    failed_lookups,
    locks,
    reads,
    writes,
    small_transfers,
    read_bytes,
    write_bytes,
    python_opens
};
enum { enoent = 2, unlock = 2, mode_created = 0x100000, type_mask = 0170000, regular = 0100000, folder = 0040000 };
enum { most_file_systems = 64, deepest = 10, small_bytes = 512 };

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 4096);
    __type(key, __u64);
    __type(value, __u32);
} job_of_cgroup SEC(".maps");

// How many of those cgroups have an id with each remainder. Where none has, the hash map is not asked.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SJOULE_CGROUP_SLOTS);
    __type(key, __u32);
    __type(value, __u32);
} cgroups_in_slot SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 16384);
    __type(key, struct tally_key);
    __type(value, struct tally);
} tallies SEC(".maps");

// The cgroups that were found to be in no job, each in the slot of its id, as that id XOR the state at the time.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SJOULE_CGROUP_SLOTS);
    __type(key, __u32);
    __type(value, __u64);
} outsiders SEC(".maps");

// 0 while no cgroup is followed. Otherwise its lowest byte is the cgroups' version, and it changes after each new one.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} watch_state SEC(".maps");

struct tally blank;

static __always_inline struct cgroup* own_cgroup(__u8 version) {
    struct css_set* set = bpf_get_current_task_btf()->cgroups;
    if (version == 2) return set->dfl_cgrp;
    if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, freezer_cgrp_id)) return 0;
    const __u64 index = bpf_core_enum_value(enum cgroup_subsys_id, freezer_cgrp_id);
    struct cgroup_subsys_state** states = set->subsys;
    return states[index]->cgroup;
}

// A job may make cgroups below its own.
static __always_inline __u32 job_of(struct cgroup* group) {
    for (int depth = 0; depth < deepest; ++depth) {
        const __u64 id = group->kn->id;
        const __u32 slot = id % SJOULE_CGROUP_SLOTS;
        const __u32* followed = bpf_map_lookup_elem(&cgroups_in_slot, &slot);
        const __u32* job = followed && *followed > 0 ? bpf_map_lookup_elem(&job_of_cgroup, &id) : 0;
        if (job) return *job;
        struct cgroup_subsys_state* parent = group->self.parent;
        if (!parent) break;
        group = parent->cgroup;
    }
    return 0;
}

// 0 outside any job. Every process of the node runs this, so it calls a single helper for those. The kernel inlines a
// lookup in an array, and a pointer of a known type can be followed directly.
static __always_inline __u32 own_job(void) {
    const __u32 first = 0;
    const volatile __u64* current = bpf_map_lookup_elem(&watch_state, &first);
    const __u64 state = current ? *current : 0;
    if (state == 0) return 0;
    struct cgroup* group = own_cgroup(state);
    if (!group) return 0;
    const __u64 id = group->kn->id;
    const __u32 slot = id % SJOULE_CGROUP_SLOTS;
    __u64* outsider = bpf_map_lookup_elem(&outsiders, &slot);
    if (!outsider || *outsider == (id ^ state)) return 0;
    const __u32 job = job_of(group);
    if (!job) *outsider = id ^ state;
    return job;
}

static __always_inline struct tally* tally_of(__u32 job, struct super_block* system) {
    const struct tally_key key = {job, system->s_dev};
    struct tally* found = bpf_map_lookup_elem(&tallies, &key);
    if (found) return found;
    const struct tally_key own = {job, 0};
    struct tally* rest = bpf_map_lookup_elem(&tallies, &own);
    if (!rest || rest->file_systems >= most_file_systems) return rest;
    if (bpf_map_update_elem(&tallies, &key, &blank, BPF_NOEXIST) == 0) __sync_fetch_and_add(&rest->file_systems, 1);
    found = bpf_map_lookup_elem(&tallies, &key);
    if (!found) return rest;
    bpf_probe_read_kernel_str(found->type, sizeof found->type, system->s_type->name);
    return found;
}

static __always_inline __u64* counts_in(struct tally* tally) {
    return tally->counts[bpf_get_smp_processor_id() % SJOULE_STRIPES];
}

static __always_inline void count_one(struct super_block* system, int what) {
    const __u32 job = own_job();
    struct tally* tally = job ? tally_of(job, system) : 0;
    if (tally) __sync_fetch_and_add(&counts_in(tally)[what], 1);
}

// A shared file has one number on all nodes, and a number that is used again gets another generation.
static __always_inline void add_to_sketch(struct tally* tally, struct inode* inode) {
    __u64 hash = inode->i_ino + inode->i_generation * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9ULL;
    hash = (hash ^ (hash >> 27)) * 0x94d049bb133111ebULL;
    hash ^= hash >> 31;
    __u8* pair = &tally->sketch[(hash >> 1) % SJOULE_SKETCH_BYTES];
    const __u32 shift = (hash & 1) * 4;
    const __u32 known = (*pair >> shift) & 15;
    // Nearly always the rank is no higher.
    if (known == 15 || (known > 0 && hash >> (64 - known) != 0)) return;
    __u32 rank = 1;
    while (rank < 15 && hash >> (64 - rank) == 0) ++rank;
    *pair = (*pair & ~(15 << shift)) | rank << shift;
}

#define STARTS_WITH(name, text) starts_with(name, text, sizeof text - 1)
#define IS(name, text) starts_with(name, text, sizeof text)

static __always_inline int starts_with(const char* name, const char* text, const int size) {
    char difference = 0;
#pragma unroll
    for (int i = 0; i < size; ++i) difference |= name[i] ^ text[i];
    return difference == 0;
}

static __always_inline int is_installed_python(struct dentry* entry) {
    const __u32 length = entry->d_name.len;
    char end[4] = {};
    if (length < sizeof end) return 0;
    bpf_probe_read_kernel(end, sizeof end, (void*)((__u64)entry->d_name.name + length - sizeof end));
    if (!STARTS_WITH(end + 1, ".py") && !STARTS_WITH(end, ".pyc")) return 0;
    for (int depth = 0; depth < deepest; ++depth) {
        entry = entry->d_parent;
        char name[16] = {};
        bpf_probe_read_kernel_str(name, sizeof name, entry->d_name.name);
        if (IS(name, "site-packages") || STARTS_WITH(name, "python3.")) return 1;
    }
    return 0;
}

// Every way of opening by name comes here, io_uring too. Its retries end in other errors.
SEC("fexit/path_openat")
int on_open(__u64* arguments) {
    struct nameidata* walk = (void*)arguments[0];
    struct file* file = (void*)arguments[3];
    const __u32 job = own_job();
    if (!job) return 0;
    long result = 0;
    bpf_probe_read_kernel(&result, sizeof result, &arguments[3]);
    if (result == -enoent) count_one(walk->inode->i_sb, failed_lookups);
    if (result < 0 && result > -4096) return 0;
    struct inode* inode = file->f_inode;
    struct tally* tally = tally_of(job, inode->i_sb);
    if (!tally) return 0;
    __u64* counts = counts_in(tally);
    __sync_fetch_and_add(&counts[opens], 1);
    if (file->f_mode & mode_created) __sync_fetch_and_add(&counts[creates], 1);
    const __u32 type = inode->i_mode & type_mask;
    if (type != regular && type != folder) return 0;
    add_to_sketch(tally, inode);
    struct dentry* entry = file->f_path.dentry;
    const __u64 folder_bytes = entry->d_parent->d_inode->i_size;
    if (folder_bytes > tally->largest_folder_bytes) tally->largest_folder_bytes = folder_bytes;
    if (is_installed_python(entry)) __sync_fetch_and_add(&counts[python_opens], 1);
    return 0;
}

SEC("fexit/path_lookupat")
int on_lookup(__u64* arguments) {
    struct nameidata* walk = (void*)arguments[0];
    if ((int)arguments[3] == -enoent) count_one(walk->inode->i_sb, failed_lookups);
    return 0;
}

SEC("fentry/security_inode_getattr")
int on_stat(__u64* arguments) {
    count_one(((struct path*)arguments[0])->dentry->d_sb, stats);
    return 0;
}

SEC("fentry/security_file_lock")
int on_lock(__u64* arguments) {
    if ((__u32)arguments[1] != unlock) count_one(((struct file*)arguments[0])->f_inode->i_sb, locks);
    return 0;
}

static __always_inline int count_transfer(struct file* file, long bytes, int calls, int amount) {
    struct inode* inode = file->f_inode;
    if (bytes <= 0 || (inode->i_mode & type_mask) != regular) return 0;
    const __u32 job = own_job();
    struct tally* tally = job ? tally_of(job, inode->i_sb) : 0;
    if (!tally) return 0;
    __u64* counts = counts_in(tally);
    __sync_fetch_and_add(&counts[calls], 1);
    __sync_fetch_and_add(&counts[amount], bytes);
    if (bytes < small_bytes) __sync_fetch_and_add(&counts[small_transfers], 1);
    return 0;
}

SEC("fexit/vfs_read")
int on_read(__u64* arguments) { return count_transfer((void*)arguments[0], arguments[4], reads, read_bytes); }

SEC("fexit/vfs_write")
int on_write(__u64* arguments) { return count_transfer((void*)arguments[0], arguments[4], writes, write_bytes); }

SEC("fexit/vfs_readv")
int on_readv(__u64* arguments) { return count_transfer((void*)arguments[0], arguments[5], reads, read_bytes); }

SEC("fexit/vfs_writev")
int on_writev(__u64* arguments) { return count_transfer((void*)arguments[0], arguments[5], writes, write_bytes); }

SEC("tp_btf/sched_process_exec")
int on_exec(void* unused) {
    char name[16] = {};
    bpf_get_current_comm(name, sizeof name);
    if (!IS(name, "squeue") && !IS(name, "sinfo") && !IS(name, "sacct") && !IS(name, "scontrol")) return 0;
    const struct tally_key own = {own_job(), 0};
    struct tally* tally = bpf_map_lookup_elem(&tallies, &own);
    if (tally) __sync_fetch_and_add(&counts_in(tally)[SJOULE_SLURM_QUERIES], 1);
    return 0;
}

char licence[] SEC("license") = "GPL";
