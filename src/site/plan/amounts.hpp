#pragma once

#include "jobs/totals/prices.hpp"
#include "site/plan/savings_plan.hpp"

namespace sjoule {

// The site's model of power is taken to be wrong by at most this factor, in either direction.
constexpr double error_of_the_model = 1.5;
// The share of jobs that is taken to opt in to a slowdown or a delay.
constexpr double opting_in = 0.3;

inline Real price_during(const SiteSettings& site, const TimeSpan& span) {
    return mean_price(site, span.from, span.to);
}

// Energy, with its cost and its carbon before the PUE. Those two are of the joules for which they are known.
struct ValuedEnergy {
    double joules = 0;
    double cost = 0;
    double priced_joules = 0;
    double grams = 0;
    double rated_joules = 0;

    void add(double amount, Real price, Real intensity) {
        joules += amount;
        if (price) {
            cost += amount / joules_per_kwh * *price;
            priced_joules += amount;
        }
        if (intensity) {
            grams += amount / joules_per_kwh * *intensity;
            rated_joules += amount;
        }
    }
    void scale(double factor) {
        for (double* amount : {&joules, &cost, &priced_joules, &grams, &rated_joules}) *amount *= factor;
    }
};

// What a lever saves in the covered time.
struct LeverSaving {
    ValuedEnergy likely;
    double low_joules = 0;
    double high_joules = 0;
    double joules_with_nodes_up = 0;
    double core_hours = 0;
    double gpu_hours = 0;
};

}  // namespace sjoule
