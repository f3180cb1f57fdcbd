#pragma once

#include <string>

#include "core/model/job_id.hpp"

// The plugin needs these too, and links none of the controls.
namespace sjoule {

inline std::string journal_folder(const std::string& run_dir) { return run_dir + "/saving"; }

inline std::string journal_path(const std::string& run_dir, RawJobId job) {
    return journal_folder(run_dir) + "/" + std::to_string(job);
}

}  // namespace sjoule
