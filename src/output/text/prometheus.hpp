#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/job.hpp"

namespace sjoule {

constexpr std::string_view prometheus_content_type = "text/plain; version=0.0.4; charset=utf-8";

// Prometheus's text format.
class Exposition {
public:
    using Labels = std::vector<std::pair<std::string_view, std::string_view>>;

    // The name gets the prefix "sjoule_". One that ends in "_total" is a counter. An unknown value is left out.
    void add(std::string_view name, std::string_view help, const Labels& labels, Real value);
    [[nodiscard]] std::string text() const;

private:
    std::map<std::string, std::string, std::less<>> families_;
};

}  // namespace sjoule
