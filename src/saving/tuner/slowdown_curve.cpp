#include "saving/tuner/slowdown_curve.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sjoule {
namespace {

// The first watts are cheap, because the voltage falls with the clock. Each further one costs more time.
double usual_slowdown(double power_drop) {
    const double drop = std::max(0.0, power_drop);
    return 0.3 * drop + drop * drop;
}

// A job differs from the usual curve in its first slope, and in how that slope changes.
double curve_covariance(double power_drop_a, double power_drop_b) {
    const double low = std::max(0.0, std::min(power_drop_a, power_drop_b));
    const double high = std::max({0.0, power_drop_a, power_drop_b});
    return 0.1 * low * high + 3.0 * low * low * (3 * high - low) / 6 + 0.001 * low;
}

// Solves `lower * x = values` in place, for as many rows as there are values.
void solve_lower(const Matrix& lower, std::vector<double>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) values[i] -= lower[i][j] * values[j];
        values[i] /= lower[i][i];
    }
}

double dot_product(const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

struct Regression {
    std::vector<CurvePoint> points;
    double log_likelihood = 0;
};

// Roughness is how far a single level lies off the smooth curve. Full speed may lie off it too, which moves them all.
Regression regress(const std::vector<CurvePoint>& points, const Matrix& errors, double roughness) {
    const auto prior = [&](std::size_t a, std::size_t b) {
        return curve_covariance(points[a].power_drop, points[b].power_drop) + roughness * roughness * (a == b ? 2 : 1);
    };
    const std::size_t measured = errors.size();
    Regression result{points};
    Matrix cholesky(measured);
    std::vector<double> residuals(measured);
    for (std::size_t i = 0; i < measured; ++i) {
        std::vector<double> row;
        row.reserve(i + 1);
        for (std::size_t j = 0; j < i; ++j) row.push_back(prior(i, j) + errors[i][j]);
        solve_lower(cholesky, row);
        row.push_back(std::sqrt(std::max(1e-12, prior(i, i) + errors[i][i] - dot_product(row, row))));
        result.log_likelihood -= std::log(row.back());
        cholesky[i] = std::move(row);
        residuals[i] = points[i].slowdown - usual_slowdown(points[i].power_drop);
    }
    solve_lower(cholesky, residuals);
    result.log_likelihood -= dot_product(residuals, residuals) / 2;

    std::vector<double> shared(measured);
    for (std::size_t i = 0; i < points.size(); ++i) {
        for (std::size_t j = 0; j < measured; ++j) shared[j] = prior(i, j);
        solve_lower(cholesky, shared);
        result.points[i].slowdown = usual_slowdown(points[i].power_drop) + dot_product(shared, residuals);
        result.points[i].slowdown_variance = std::max(0.0, prior(i, i) - dot_product(shared, shared));
    }
    return result;
}

}  // namespace

std::vector<CurvePoint> smooth_slowdowns(const std::vector<CurvePoint>& points, const Matrix& errors) {
    // Some jobs have smooth curves and some do not. Each kind is weighed by how well it explains the measurements.
    Regression smooth = regress(points, errors, 0.003);
    const Regression rough = regress(points, errors, 0.025);
    const double share = 1 / (1 + std::exp(smooth.log_likelihood - rough.log_likelihood));
    for (std::size_t i = 0; i < points.size(); ++i) {
        CurvePoint& point = smooth.points[i];
        const double apart = rough.points[i].slowdown - point.slowdown;
        point.slowdown += share * apart;
        point.slowdown_variance = std::lerp(point.slowdown_variance, rough.points[i].slowdown_variance, share) +
                                  share * (1 - share) * apart * apart;
    }
    return std::move(smooth.points);
}

}  // namespace sjoule
