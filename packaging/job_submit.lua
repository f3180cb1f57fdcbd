-- For a site that has no job_submit.lua yet: copy this beside slurm.conf, and set JobSubmitPlugins=lua there.
-- slurmctld does not start if this file fails to load, hence the pcall.
local loaded, carbon = pcall(dofile, "@SJOULE_CARBON_HOOK@")
if not loaded then slurm.log_error("sjoule: %s; no job is delayed", tostring(carbon)) end

local site = {
    partition_hours = {}, -- Such as { low = 12 }.
    qos_hours = {},
    longest_hours = 168,
    hold_seconds = 180,
}

function slurm_job_submit(job, partitions)
    if loaded then carbon.submit(job, partitions, site) end
    return slurm.SUCCESS
end

function slurm_job_modify()
    return slurm.SUCCESS
end
