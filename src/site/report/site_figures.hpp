#pragma once

#include "core/model/job_record.hpp"

namespace sjoule {

// The energy of jobs, of idle hardware or of the system, by how it is known.
struct KnownKwh {
    double measured_kwh = 0;
    double accounting_kwh = 0;
    double estimated_kwh = 0;
    bool is_known = false;

    [[nodiscard]] Real kwh() const {
        return is_known ? Real{measured_kwh + accounting_kwh + estimated_kwh} : std::nullopt;
    }
    [[nodiscard]] Real measured_share() const;
    KnownKwh& operator+=(const KnownKwh& other);
};

// What a site used in some time. The figures of months, and those of clusters, add up.
struct SiteFigures {
    KnownKwh jobs;
    KnownKwh idle;
    KnownKwh system;
    // These three include cooling, by the PUE.
    Real facility_kwh;
    Real cost;
    Real carbon_grams;
    Real cost_without_cooling;
    double priced_kwh = 0;       // The part of `facility_kwh` whose price is known.
    double kwh_with_carbon = 0;  // Likewise, whose intensity is known.
    double components_kwh = 0;   // The part of the computers' energy that lacks the rest of its nodes, such as fans.
    double read_node_hours = 0;
    double expected_node_hours = 0;  // For which nodes had an agent, and were not powered down.
    double off_node_hours = 0;
    bool lacks_energy = false;  // Of some jobs, GPUs or idle hardware, for another reason than its coverage.
    bool lacks_time = false;    // The records do not reach over all of its time.

    [[nodiscard]] KnownKwh computers() const;
    [[nodiscard]] Real coverage() const;
    [[nodiscard]] Real cost_coverage() const;
    [[nodiscard]] Real carbon_coverage() const;
    [[nodiscard]] bool is_lower_bound() const;
    SiteFigures& operator+=(const SiteFigures& other);
};

}  // namespace sjoule
