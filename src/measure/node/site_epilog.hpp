#pragma once

#include <string>

namespace sjoule {

// Whether slurm.conf has an Epilog. One that cannot be read may have.
bool site_has_epilog(const std::string& slurm_conf);

// Whether slurmd is running any job's Epilog now.
bool site_epilog_is_running();

}  // namespace sjoule
