#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/job_id.hpp"
#include "core/model/result.hpp"

namespace sjoule {

// What the plugin says about the report that it wants at a job's end.
struct EndReportOptions {
    std::string job;
    std::vector<std::string> formats;
    std::optional<int> awaited_fd;  // The plugin waits until this is closed.
    std::string job_folder = ".";
    std::optional<RawJobId> array;
    bool by_salloc = false;        // In that case, the end of a step is not the end of the job.
    bool by_site_default = false;  // The job did not ask for a report.
};

// The files of the report at a job's end. A file that the job did not ask for takes a name that is free, in the
// working folder or else in the user's home, and only its owner can read it.
class ReportFiles {
public:
    explicit ReportFiles(const EndReportOptions& options);

    // The same name and extension again replace what this wrote before.
    Result<> write(const std::string& name, const std::string& extension, std::string_view content);

    // The tasks of an array and the attempts of a job share one text file.
    [[nodiscard]] Result<> add_text(std::string_view text) const;
    [[nodiscard]] std::string text_name() const { return "sjoule-" + submission_; }

private:
    std::string folder_;
    std::string submission_;
    bool by_site_default_;
    std::map<std::string, std::string> paths_;
};

}  // namespace sjoule
