#pragma once

#include <vector>

#include "saving/tuner/level_filter.hpp"

namespace sjoule {

// Both quantities are logarithms of ratios to full speed, so the energy of the same work changes by their difference.
struct CurvePoint {
    double power_drop = 0;
    double slowdown = 0;
    double slowdown_variance = 0;
};

// Power is measured far better than speed, and slowdown is mostly a smooth function of the drop in power. So each
// level learns from its neighbours, by regression with a Gaussian process. This only guides the choice of a level:
// the account of the slowdown does not depend on it.
//
// The first points are the measured ones, and `errors` is the covariance of their slowdowns. For the others, only
// the drop in power is read.
std::vector<CurvePoint> smooth_slowdowns(const std::vector<CurvePoint>& points, const Matrix& errors);

}  // namespace sjoule
