-- Holds a flexible job for a moment, so that sjoule-hub can choose its start. docs/carbon-delay.md has the set-up.
-- slurmctld runs this under its locks, so it does no I/O. It never rejects a job.
local carbon = {}

local NO_VALUE = 4294967294

local function plugin_variable(job, name)
    -- Slurm numbers them from 0, which ipairs would skip.
    for _, entry in pairs(job.spank_job_env or {}) do
        -- Slurm puts SPANK_ before a name, in some releases only after this hook.
        local value = entry:gsub("^SPANK_", ""):match("^" .. name .. "=(%d+)$")
        if value then return tonumber(value) end
    end
end

local function partitions_of(job, partitions)
    if job.partition then return job.partition end
    for name, partition in pairs(partitions or {}) do
        if partition.flag_default == 1 then return name end
    end
    return ""
end

-- A QOS's own default comes first. A job that names several partitions gets the least of theirs.
local function default_hours(job, partitions, site)
    local hours = site.qos_hours and site.qos_hours[job.qos or job.default_qos or ""]
    if hours or not site.partition_hours then return hours or 0 end
    for name in partitions_of(job, partitions):gmatch("[^,]+") do
        hours = math.min(hours or math.huge, site.partition_hours[name] or 0)
    end
    return hours or 0
end

-- Slurm shows a hook no deadline, and cancels a job that can no longer meet its own.
local function has_deadline(job)
    return plugin_variable(job, "SJOULE_DEADLINE") or job.script:find("\n#SBATCH[^\n]-%-%-dea")
end

local function why_not(job)
    if not job.script or job.script == "" then return "it is interactive" end
    if (job.het_job_offset or NO_VALUE) ~= NO_VALUE then return "it is heterogeneous" end
    if job.begin_time ~= 0 or job.cron_job then return "it has a --begin of its own" end
    if has_deadline(job) then return "it has a --deadline" end
    if job.reservation then return "it is in a reservation" end
end

local function hold(job, partitions, site)
    local asked = plugin_variable(job, "SJOULE_DELAY")
    local seconds = asked or default_hours(job, partitions, site) * 3600
    seconds = math.floor(math.min(seconds, (site.longest_hours or 168) * 3600))
    if seconds <= 0 then return end
    local reason = why_not(job)
    if reason then
        -- Slurm calls the hook for each component of a heterogeneous job.
        if asked and (job.het_job_offset or NO_VALUE) % NO_VALUE == 0 then
            slurm.log_user("sjoule: --carbon-delay does not apply to this job, since %s.", reason)
        end
        return
    end
    local now = os.time()
    local held_until = now + math.min(seconds, math.floor(site.hold_seconds or 180))
    -- Users cannot write AdminComment, and the hub can read it.
    local mark = string.format("sjoule-carbon=%d/%d", held_until, now + seconds)
    job.admin_comment = job.admin_comment and job.admin_comment .. " " .. mark or mark
    job.begin_time = held_until
    slurm.log_user("sjoule: this job may wait for cleaner electricity, until %s at the latest. %s",
        os.date("%Y-%m-%d %H:%M %Z", now + seconds),
        asked and "sjoule report JOB shows the plan." or "That is the site's default; --carbon-delay=0 opts out.")
end

-- Call it last in slurm_job_submit, once the job's partition and QOS are settled.
function carbon.submit(job, partitions, site)
    local held, problem = pcall(hold, job, partitions, site or {})
    if not held then slurm.log_error("sjoule: %s; the job is not delayed", tostring(problem)) end
end

return carbon
