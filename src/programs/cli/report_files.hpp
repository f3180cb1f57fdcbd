#pragma once

#include <map>
#include <string>

#include "programs/cli/commands.hpp"

namespace sjoule {

// The files of the report at a job's end. A file that the job did not ask for takes a name that is free, in the
// working folder or else in the user's home, and only its owner can read it.
class ReportFiles {
public:
    explicit ReportFiles(const ReportCall& call);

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
