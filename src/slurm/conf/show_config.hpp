#pragma once

#include <map>
#include <string>
#include <string_view>

namespace sjoule {

// What `scontrol show config` or `sacctmgr show config` prints.
class SlurmConfig {
public:
    explicit SlurmConfig(std::string_view text);

    // Empty if it is not set.
    [[nodiscard]] std::string operator[](const std::string& key) const;
    // Whether that list has the word, in any case.
    [[nodiscard]] bool lists(const std::string& key, std::string_view word) const;

private:
    std::map<std::string, std::string> values_;
};

}  // namespace sjoule
