#pragma once

#include <linux/types.h>

// What the eBPF program and the agent share.

// The counts are in the order of FileCount.
#define SJOULE_FILE_COUNTS 16
#define SJOULE_SLURM_QUERIES 15
// A job's CPUs are spread over these copies of its counts, so that they do not fight over one cache line.
#define SJOULE_STRIPES 16
#define SJOULE_SKETCH_BYTES 4096
#define SJOULE_CGROUP_SLOTS 16384

struct tally_key {
    __u32 job;
    __u32 device;  // 0 for the job's own entry, which also takes the file systems that are one too many.
};

// NOLINTBEGIN(modernize-avoid-c-arrays): it is C.
struct tally {
    __u64 counts[SJOULE_STRIPES][SJOULE_FILE_COUNTS];
    __u64 largest_folder_bytes;
    __u64 file_systems;
    char type[16];
    __u8 sketch[SJOULE_SKETCH_BYTES];  // As in core/model/sketch.hpp.
};
// NOLINTEND(modernize-avoid-c-arrays)
