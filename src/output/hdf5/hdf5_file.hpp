#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/model/result.hpp"

namespace sjoule {

// An HDF5 file that is built in memory, so that no file system's locks come into it. Paths are absolute.
class Hdf5File {
public:
    using Attributes = std::vector<std::pair<std::string, std::variant<std::string, double, std::int64_t>>>;

    static Result<std::unique_ptr<Hdf5File>> create();

    Hdf5File() = default;
    Hdf5File(const Hdf5File&) = delete;
    Hdf5File& operator=(const Hdf5File&) = delete;
    virtual ~Hdf5File() = default;

    // Each makes the groups above it. A failure shows in image().
    virtual void add_group(const std::string& path, const Attributes& attributes) = 0;
    virtual void add_numbers(const std::string& path, const std::vector<double>& values,
                             const Attributes& attributes) = 0;
    virtual void add_text(const std::string& path, const std::string& text) = 0;

    virtual Result<std::string> image() = 0;
};

}  // namespace sjoule
