#include "saving/tuner/tuner.hpp"

namespace sjoule {

// This has no search yet, so it stays at full speed.
class Tuner::Search {
public:
    Duration tuned{};
};

Tuner::Tuner(TunerSetup /*setup*/) : search_{std::make_unique<Search>()} {}
Tuner::Tuner(Tuner&&) noexcept = default;
Tuner& Tuner::operator=(Tuner&&) noexcept = default;
Tuner::~Tuner() = default;

std::size_t Tuner::step(const TunerReading& reading) {
    search_->tuned = reading.at;
    return 0;
}

TunedEstimate Tuner::estimate() const { return {.tuned = search_->tuned}; }
std::optional<double> Tuner::best_level() const { return std::nullopt; }

}  // namespace sjoule
