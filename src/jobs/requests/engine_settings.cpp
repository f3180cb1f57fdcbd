#include "jobs/requests/engine_settings.hpp"

namespace sjoule {

std::string snakemake_profile(const std::vector<RuleSuggestion>&, std::string_view) { return {}; }
std::string nextflow_config(const std::vector<RuleSuggestion>&, std::string_view) { return {}; }

}  // namespace sjoule
