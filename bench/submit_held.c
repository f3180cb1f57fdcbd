// submit-held COUNT: queues that many held jobs, each with a record of its own, far faster than sbatch could.
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
    char* environment[] = {"PATH=/bin"};
    slurm_init(NULL);
    for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; --left) {
        job_desc_msg_t job;
        slurm_init_job_desc_msg(&job);
        job.name = "held";
        job.script = "#!/bin/sh\n";
        job.work_dir = "/";
        job.environment = environment;
        job.env_size = 1;
        job.user_id = getuid();
        job.group_id = getgid();
        job.priority = 0;
        submit_response_msg_t* response = NULL;
        if (slurm_submit_batch_job(&job, &response) != 0) {
            slurm_perror("submit-held");
            return 1;
        }
        slurm_free_submit_response_response_msg(response);
    }
    return 0;
}
