/* In C, because the const objects that this macro defines would have internal linkage in C++. */
#include <slurm/spank.h>

SPANK_PLUGIN(sjoule, 1)
