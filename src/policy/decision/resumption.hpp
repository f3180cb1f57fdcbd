#pragma once

namespace sjoule {

// Tells whether there is a moment since which a job's mean has been at its threshold or above. It is a cumulative sum
// (CUSUM) of how far each tick was over the threshold, which begins anew whenever it has run out.
class Resumption {
public:
    // Takes the next tick. `average` is the moving average with that tick in it.
    bool holds_after(double value, double average, double threshold);

private:
    bool holds_ = false;
    double surplus_ = 0;
    double shortfall_before_ = 0;  // How far the tick before was under the threshold.
};

}  // namespace sjoule
