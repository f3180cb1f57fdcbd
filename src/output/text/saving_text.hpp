#pragma once

#include "output/text/headline.hpp"

// What slowing did to one job. All of these give nothing for a job that did not accept a slowdown.
namespace sjoule {

void write_saving(TextPage& page, const Job& job);
// The notes that write_saving() does not show.
std::vector<std::string> notes_apart_from_saving(const Job& job);

// The same for pages and pictures.
std::vector<Tile> saving_tiles(const Job& job);
std::vector<std::string> saving_caveats(const Job& job);

// "3.9%", "5%", "-0.25%"
std::string format_signed_percent(double share);
// "0.42 kWh (0.37 to 0.47 kWh)", or that nothing was saved for sure, or that energy was lost. It is a sentence.
std::string describe_saved_energy(double joules, double error_joules);

}  // namespace sjoule
