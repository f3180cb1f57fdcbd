#include "jobs/totals/grouping.hpp"

#include "core/model/energy.hpp"
#include "core/model/text.hpp"

namespace sjoule {

Result<Groupings> parse_groupings(std::string_view text) {
    std::vector<Grouping> keys;
    for (const std::string_view name : split(text, ',')) {
        const auto key = named<Grouping>(grouping_names, trim(name));
        if (!key) {
            std::string all;
            for (const std::string_view each : grouping_names) (all += all.empty() ? "" : ", ") += each;
            return fail("'" + printable(name) + "' is not a key to group by. The keys are " + all + ".");
        }
        keys.push_back(*key);
    }
    if (keys.size() == 1) return Groupings{keys[0]};
    if (keys.size() == 2 && keys[0] != keys[1]) return Groupings{keys[0], keys[1]};
    return fail("give one key to group by, or two different ones, such as account,month.");
}

std::string to_string(const Groupings& by) {
    std::string text{name_of(by.first)};
    if (by.second) (text += ',') += name_of(*by.second);
    return text;
}

}  // namespace sjoule
