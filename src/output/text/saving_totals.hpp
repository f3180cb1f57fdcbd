#pragma once

#include "jobs/totals/saving_tally.hpp"
#include "output/text/row_writer.hpp"

// What slowing has saved in many jobs. The texts are empty if no job accepted a slowdown.
namespace sjoule {

std::string describe_savings(const SavingTally& saving);
// "12.4+-1.30", in kWh.
std::string saved_kwh_cell(const SavingTally& saving);
void write_savings(RowWriter& row, const SavingTally& saving);

}  // namespace sjoule
