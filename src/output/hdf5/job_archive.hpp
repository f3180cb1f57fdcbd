#pragma once

#include <functional>

#include "core/model/job.hpp"
#include "core/model/result.hpp"

namespace sjoule {

// The series of the nodes after that one. A node is never split between pages.
using ReadSeriesPage = std::function<Result<PageOfSeries>(const std::string& after)>;

// The bytes of an HDF5 file, laid out as in docs/hdf5.md.
Result<std::string> render_hdf5(const Job& job, const ReadSeriesPage& read);

// Whether render_hdf5() can work here at all.
Result<> check_hdf5();

}  // namespace sjoule
