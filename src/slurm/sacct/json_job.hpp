#pragma once

#include <memory>

#include "slurm/sacct/assembly.hpp"

namespace sjoule::sacct {

// Reads the parts of a JSON dump, in any of the schemas from v0.0.37 on.
class JsonJobs {
public:
    JsonJobs(Assembly& assembly, Diagnostics& diagnostics);
    JsonJobs(const JsonJobs&) = delete;
    JsonJobs& operator=(const JsonJobs&) = delete;
    ~JsonJobs();

    // One member of "jobs", with its steps.
    void add_job(std::string_view text, std::int64_t line);

    // Of "errors".
    std::vector<std::string> messages_in(std::string_view list);

private:
    struct Parser;

    Assembly& assembly_;
    Diagnostics& diagnostics_;
    std::unique_ptr<Parser> parser_;
};

}  // namespace sjoule::sacct
