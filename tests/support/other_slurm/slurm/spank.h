/* This Slurm's header, but for the release that a plugin claims: 20.11. */
#pragma GCC system_header
#include_next <slurm/spank.h>
#undef SLURM_VERSION_NUMBER
#define SLURM_VERSION_NUMBER 0x140b00
