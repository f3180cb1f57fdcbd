#include <fmt/core.h>

#include <algorithm>

#include "core/model/quantities.hpp"
#include "jobs/advice/burdens.hpp"
#include "jobs/advice/job_rules.hpp"
#include "jobs/advice/phrases.hpp"

namespace sjoule::rules {

MaybeFault judge_burden(Burden burden, const JobView& view, const SiteRule& rule) {
    if (view.job.files.empty() && !view.job.used.io.slurm_queries) return std::nullopt;
    const Burdens all = burdens_of(view.job);
    const std::int64_t amount = all.at(index_of(burden));
    if (as_real(amount) < std::min(rule["attention"], rule["harmful"]) ||
        !is_pressing(burden, amount, view.seconds, std::ssize(view.job.hosts), rule["per_minute"]))
        return std::nullopt;
    const BurdenRule& words = rule_for(burden);
    const bool harmful = as_real(amount) >= rule["harmful"];
    const bool has_rate = rule["per_minute"] > 0 && view.seconds > 0;
    Fault fault{
        {fmt::format("{} {}{}.", view.subject(), fmt::format(fmt::runtime(words.evidence), format_count(amount)),
                     has_rate ? " in " + format_duration(view.seconds) : ""),
         std::string{words.cost} + (harmful ? " So many harm other users' jobs." : ""), std::string{words.remedy},
         std::string{words.line}},
        harmful ? 0.6 : 0.2};
    // Its many files are the environment's.
    const std::int64_t files = all.at(index_of(Burden::files));
    if (burden == Burden::python_opens && files < std::min<std::int64_t>(2 * amount, 100'000))
        fault.also_about = about::files;
    return fault;
}

MaybeFault crowded_folder(const JobView& view, const SiteRule& rule) {
    for (const FileSystemFigures& system : view.job.files) {
        const std::int64_t bytes = system.largest_folder_bytes.value_or(0);
        if (system.kind != FileSystemKind::shared || bytes == 0 ||
            as_real(bytes) < rule["above_mib"] * as_real(bytes_per_mib))
            continue;
        return Fault{{fmt::format("{} opened files in a folder on {} whose list of names takes {}.", view.subject(),
                                  system.mount.value_or(system.type), format_bytes(bytes)),
                      "A folder that has held so many files is slow to list and to add to, and is locked as one.",
                      "Spread them over new folders of a few thousand each, or keep them in an archive.", ""},
                     0.15};
    }
    return std::nullopt;
}

}  // namespace sjoule::rules
