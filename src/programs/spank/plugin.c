/* In C, because the const objects that this macro defines would have internal linkage in C++. */
#include <slurm/spank.h>

SPANK_PLUGIN(sjoule, 1)

/* sjoule-plugin compiles only this file for a site's Slurm, and joins it to hooks that were compiled for another
 * release. These are the numbers that those hooks have in them. */
_Static_assert(S_JOB_UID == 0 && S_JOB_GID == 1 && S_JOB_ID == 2 && S_JOB_STEPID == 3 && S_JOB_NNODES == 4 &&
                   S_JOB_LOCAL_TASK_COUNT == 6 && S_TASK_ID == 11 && S_TASK_EXIT_STATUS == 13 && S_TASK_PID == 14 &&
                   S_JOB_SUPPLEMENTARY_GIDS == 19 && S_JOB_ALLOC_CORES == 25 && S_JOB_ALLOC_MEM == 26 &&
                   S_STEP_ALLOC_CORES == 27 && S_JOB_ARRAY_ID == 30 && S_JOB_ARRAY_TASK_ID == 31,
               "This Slurm numbers the items of a job in a new way.");
_Static_assert(S_CTX_LOCAL == 1 && S_CTX_REMOTE == 2 && S_CTX_ALLOCATOR == 3 && S_CTX_SLURMD == 4,
               "This Slurm numbers the contexts of a plugin in a new way.");
