#pragma once

#include "core/model/job.hpp"
#include "output/text/text_page.hpp"

// A job's phases and work as people read them. What is unknown comes out empty.
namespace sjoule {

// "50,000 units"
std::string format_units(const WorkFigures& work);
// "4.20 mJ", with "~" before an estimate and ">" before a lower bound.
std::string format_energy_per_unit(const Job& job);

Real share_of_energy(const PhaseFigures& phase, const Job& job);
std::string format_phase_power(const PhaseFigures& phase);
// "load 1.20 Wh, train 14.1 Wh", of the phases that a report lists.
std::string list_phase_energies(const Job& job);
// Sentences for phases whose ends fell between two readings.
std::string how_phases_are_known(const Job& job);

void write_work(TextPage& page, const Job& job);
void write_phases(TextPage& page, const Job& job);

}  // namespace sjoule
