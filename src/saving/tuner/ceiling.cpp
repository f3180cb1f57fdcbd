#include "saving/tuner/ceiling.hpp"

#include <algorithm>
#include <array>

namespace sjoule {

double ceiling_level(double allowed_slowdown) { return 1 / (1 + allowed_slowdown); }

bool ceiling_is_known_to_save(std::string_view gpu_or_cpu_model) {
    // A ceiling costs energy on the A40, and there are no curves of clocks for any other GPU or for a CPU.
    constexpr std::array<std::string_view, 2> known{"A100", "Simulated"};
    // Whole words are compared, because the RTX A1000 is another chip.
    for (std::string_view rest = gpu_or_cpu_model; !rest.empty();) {
        const std::string_view word = rest.substr(0, rest.find_first_of(" -_"));
        if (std::ranges::find(known, word) != known.end()) return true;
        rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    }
    return false;
}

}  // namespace sjoule
