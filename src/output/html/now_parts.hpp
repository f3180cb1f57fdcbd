#pragma once

#include "output/html/portal_page.hpp"

// The parts of pages that tell of the present. Each holds one reading, which now.js replaces with a newer one.
namespace sjoule {

// Nodes send a batch each minute by default, so pages that read only the store gain nothing by asking more often.
constexpr std::chrono::seconds overview_refresh{30};

// Figures with the time at which they were read. The browser asks for the next reading after `refresh`.
Html reading_html(const Visit& visit, WallTime read_at, std::chrono::seconds refresh, const Html& figures);
// The place of a reading on a page. The address `source` gives the next one.
Html refreshed_part(const Visit& visit, const std::string& source, const Html& reading);

Html verdict_cell(const JobLoad& load);
Html job_reading(const Visit& visit, const JobLoad& load);
// The last reading of a job's page, when the attempt that the page shows no longer runs.
Html ended_job_reading(const JobRecord& job, bool was_requeued);
Html running_jobs_reading(const Visit& visit, const PageOfLoads& running);
Html cluster_reading(const Visit& visit, const ClusterNow& view);
Html policy_reading(const Visit& visit, const PolicyStatus& status);

Html job_now_section(const Visit& visit, const JobLoad& load);
// It is empty if no job is running.
Html running_now_section(const Visit& visit, const PageOfLoads& running);

}  // namespace sjoule
