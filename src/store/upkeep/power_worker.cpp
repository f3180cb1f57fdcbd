#include "store/upkeep/power_worker.hpp"

#include <algorithm>

#include "core/system/file.hpp"
#include "slurm/conf/conf_text.hpp"
#include "slurm/conf/node_conf.hpp"

namespace sjoule {
namespace {

constexpr unsigned rounds_between_sign_checks = 20;
// A busy cluster can go for a long time with no node off.
constexpr std::chrono::days sign_lasts_for{30};
constexpr const char* last_off_fact = "node_last_off";

}  // namespace

PowerWorker::PowerWorker(const SlurmSettings& settings, WriteQueue& writer, Slurm& slurm, const Clock& clock,
                         Signs signs)
    : refresh_{settings.refresh}, writer_{writer}, slurm_{slurm}, clock_{clock}, signs_{std::move(signs)} {}

bool PowerWorker::saves_power(unsigned round) {
    if (round % rounds_between_sign_checks == 0) {
        std::optional<WallTime> last_off;
        // The writer logs its own failures.
        std::ignore = writer_.submit_and_wait([&](StoreWriter& store) { last_off = store.time_fact(last_off_fact); });
        has_lasting_sign_ =
            (last_off && clock_.wall() - *last_off < sign_lasts_for) || powers_down_idle_nodes(signs_.slurm_conf());
    }
    has_lasting_sign_ = has_lasting_sign_ || std::ranges::any_of(signs_.partitions(), [](const auto& partition) {
                            return partition.second.has_nodes_off;
                        });
    return has_lasting_sign_;
}

Duration PowerWorker::serve(unsigned round) {
    if (!saves_power(round)) return refresh_;
    const MonoTime asked = clock_.mono();
    const auto nodes = slurm_.node_powers();
    const Duration pause = pause_after_look(refresh_, 0, clock_.mono() - asked);
    if (!nodes) {
        if (!slurm_.abandoned())
            fault_.fault(nodes.error().message + ". Nodes that are powered down count as silent meanwhile.");
        return pause;
    }
    fault_.recovered("it is known again which nodes are powered down");
    const WallTime now = clock_.wall();
    const bool any_off = std::ranges::any_of(*nodes, [](const auto& node) { return node.second == NodePower::off; });
    std::ignore = writer_.submit_and_wait([&](StoreWriter& store) {
        // That allows for one look that fails, or for a quick restart of the hub.
        store.record_power(*nodes, now, 2 * pause + 5s);
        if (any_off) store.set_fact(last_off_fact, now);
    });
    return pause;
}

std::string local_slurm_conf() {
    const std::string path = environment("SLURM_CONF").value_or(find_conf("slurm.conf", ""));
    return path.empty() ? "" : read_conf(path).value_or("");
}

}  // namespace sjoule
