#include "model/duration.hpp"
#include "model/text.hpp"
#include "slurm/gres.hpp"
#include "slurm/replies.hpp"

namespace sjoule {

Partitions parse_partitions(std::string_view text) {
    Partitions partitions;
    for (const auto line : split(text, '\n')) {
        const auto cells = split(line, '|');
        if (cells.size() != 5) continue;
        PartitionShape& shape = partitions[std::string{cells[0]}];
        const Count mib = parse_integer<std::uint32_t>(cells[2]);
        lower_to(shape.cpus_per_node, Count{parse_integer<std::uint32_t>(cells[1])});
        // A node's memory is 1 MiB unless slurm.conf says otherwise.
        if (mib > 1) lower_to(shape.memory_bytes_per_node, Count{*mib * bytes_per_mib});
        if (const auto limit = parse_duration(cells[3])) shape.time_limit_seconds = limit->count();
        // A job that holds shards has no GPU of its own, and is not out of place for that.
        lower_to(shape.gpus_per_node, Count{count_shards(cells[4]) > 0 ? 0 : count_gres(cells[4], "gpu")});
    }
    return partitions;
}

}  // namespace sjoule
