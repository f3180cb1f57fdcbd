#include "settings/carbon_keys.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/text.hpp"
#include "settings/grid_providers.hpp"

namespace sjoule {
namespace {

Key region_key(std::string& into) {
    return {"carbon.region", "a name in quotes, or a region's number", [&into](const SettingValue& value) {
                into = value.integer ? std::to_string(*value.integer) : value.text.value_or("");
                return value.integer || value.text;
            }};
}

Key url_key(std::string& into) {
    return {"carbon.url", "an address in quotes that starts with https:// or http:// and holds no login",
            [&into](const SettingValue& value) {
                into = value.text.value_or("");
                while (into.ends_with('/')) into.pop_back();
                return is_web_address(into) && into.find('@') == std::string::npos;
            }};
}

// Null for a file or a constant.
const GridProvider* provider_of(const CarbonSettings& carbon) {
    const auto* found = std::ranges::find(grid_providers, carbon.provider, &GridProvider::name);
    return found == grid_providers.end() ? nullptr : found;
}

}  // namespace

std::vector<Key> carbon_keys(Settings& settings) {
    CarbonSettings& carbon = settings.carbon;
    std::vector<std::string> providers = grid_provider_names();
    providers.insert(providers.end(), {"file", "constant"});
    return {
        choice_key("carbon.provider", carbon.provider, providers),
        region_key(carbon.region),
        path_key("carbon.file", carbon.file),
        number_key("carbon.intensity", carbon.intensity, 5000),
        choice_key("carbon.emissions", carbon.emissions, {"lifecycle", "direct"}),
        path_key("carbon.token_file", carbon.token_file),
        url_key(carbon.url),
        duration_key("carbon.refresh", carbon.refresh, "12h"),
        duration_key("carbon.timeout", carbon.timeout, "5m"),
        range_key("carbon.min_saving", carbon.min_saving, 0, 1),
        range_key("carbon.fill", carbon.fill, 0.1, 1),
        range_key("carbon.pue", settings.site.pue, 1, 5),
        number_key("carbon.embodied_grams_per_cpu_hour", settings.site.embodied_grams_per_cpu_hour, 1000),
        number_key("carbon.embodied_grams_per_gpu_hour", settings.site.embodied_grams_per_gpu_hour, 1000),
    };
}

Result<> check_carbon(const CarbonSettings& carbon) {
    const auto needs = [&](std::string_view what) {
        return fail(fmt::format("the provider \"{}\" needs {}.", carbon.provider, what));
    };
    if (carbon.provider.empty() && (!carbon.file.empty() || carbon.intensity || !carbon.region.empty()))
        return fail(R"(carbon.provider is not set. Add it under [carbon], such as provider = "file".)");
    if (carbon.provider == "file" && carbon.file.empty()) return needs("carbon.file, or --intensity FILE");
    if (carbon.provider == "url" && carbon.url.empty()) return needs("carbon.url");
    if (carbon.provider == "constant" && !carbon.intensity) return needs("carbon.intensity, in g/kWh");
    const GridProvider* provider = provider_of(carbon);
    if (provider != nullptr && !provider->needed_region.empty() && carbon.region.empty())
        return needs(fmt::format("{}, in carbon.region or --region", provider->needed_region));
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '-' || letter == ' ';
    };
    if (is_service(carbon) && !std::all_of(carbon.region.begin(), carbon.region.end(), is_plain))
        return needs("a region of letters, digits and hyphens");
    return {};
}

std::string source_key(const CarbonSettings& carbon) {
    if (carbon.provider == "constant") return fmt::format("constant/{}", carbon.intensity.value_or(0));
    const std::string provider = carbon.provider == "url" ? carbon.url : carbon.provider;
    return fmt::format("{}/{}/{}", provider, lower_case(carbon.region), carbon.emissions);
}

std::string source_name(const CarbonSettings& carbon) {
    if (carbon.provider == "constant") return "a constant";
    std::string name = carbon.file.substr(carbon.file.rfind('/') + 1);
    if (const GridProvider* provider = provider_of(carbon)) name = provider->title;
    if (const auto parts = split(carbon.url, '/'); carbon.provider == "url" && parts.size() > 2)
        name = parts[2].substr(0, parts[2].find('?'));
    if (carbon.region.empty()) return name;
    return name + (parse_integer<int>(carbon.region) ? ", region " : ", ") + carbon.region;
}

}  // namespace sjoule
