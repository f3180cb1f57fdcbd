#pragma once

#include "settings/settings.hpp"

namespace sjoule {

// What jobs are judged by.
struct Site {
    const Settings& settings;
    Partitions partitions;
    bool partitions_inferred = false;  // Then their sizes are only the most that some job held.
    bool advice_ids_only = false;      // CSV names each piece of advice, and has no use for its sentences.
};

// `found` is what sinfo or a dump shows of the partitions. The settings win over it.
inline Site site_of(const Settings& settings, Partitions found = {}, bool inferred = false) {
    for (const auto& [name, set] : settings.partitions) {
        for (const auto fact :
             {&PartitionShape::cpus_per_node, &PartitionShape::gpus_per_node, &PartitionShape::memory_bytes_per_node}) {
            if (set.*fact) found[name].*fact = set.*fact;
        }
    }
    return {settings, std::move(found), inferred};
}

}  // namespace sjoule
