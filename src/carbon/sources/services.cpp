#include "carbon/sources/services.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/http/http_client.hpp"
#include "carbon/sources/readings.hpp"
#include "core/model/quantities.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"
#include "core/system/file.hpp"
#include "core/system/password_file.hpp"
#include "settings/carbon_keys.hpp"
#include "settings/grid_providers.hpp"

namespace sjoule {
namespace {

using Kind = GridQuestion::Kind;
using std::chrono::days;

std::string minute_of(WallTime time) { return format_timestamp(time).substr(0, 16) + "Z"; }

std::string upper_case(std::string_view text) {
    std::string upper{text};
    for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    return upper;
}

// NESO knows only a postcode's first part, and the second is always a digit and two letters.
std::string outward_code(std::string postcode) {
    std::erase(postcode, ' ');
    if (postcode.size() > 4) postcode.resize(postcode.size() - 3);
    return upper_case(postcode);
}

std::string neso_target(const CarbonSettings& carbon, const GridQuestion& question) {
    std::string end = question.kind == Kind::forecast ? "fw48h" : "pt24h";
    if (question.kind == Kind::past) end = minute_of(question.to - 1min);
    std::string path = fmt::format("/intensity/{}/{}", minute_of(question.from), end);
    if (carbon.region.empty() || lower_case(carbon.region) == "national" || lower_case(carbon.region) == "gb")
        return path;
    if (parse_integer<int>(carbon.region)) return fmt::format("/regional{}/regionid/{}", path, carbon.region);
    return fmt::format("/regional{}/postcode/{}", path, outward_code(carbon.region));
}

std::string electricity_maps_target(const CarbonSettings& carbon, const GridQuestion& question) {
    constexpr std::array routes{"forecast", "history", "past-range"};
    std::string target = fmt::format("/v3/carbon-intensity/{}?zone={}&emissionFactorType={}",
                                     routes.at(static_cast<std::size_t>(question.kind)),
                                     percent_encoded(upper_case(carbon.region), kept_in_urls), carbon.emissions);
    if (question.kind == Kind::past)
        target += fmt::format("&start={}&end={}", minute_of(question.from), minute_of(question.to));
    return target;
}

// Its days are the country's own, so one more is asked for on each side.
std::string energy_charts_target(const CarbonSettings& carbon, const GridQuestion& question) {
    const WallTime from = question.kind == Kind::last_day ? question.from - 24h : question.from;
    WallTime to = question.kind == Kind::forecast ? question.from + 48h : question.from;
    if (question.kind == Kind::past) to = question.to;
    return fmt::format("/co2eq?country={}&start={}&end={}", percent_encoded(lower_case(carbon.region), kept_in_urls),
                       format_timestamp(from - 24h).substr(0, 10), format_timestamp(to + 24h).substr(0, 10));
}

constexpr std::array services{
    GridService{"neso", "https://api.carbonintensity.org.uk", neso_target, "", days{13}, 1s, 2018y / 5 / 11},
    GridService{"electricity-maps", "https://api.electricitymaps.com", electricity_maps_target, "auth-token", days{10},
                1s, 2017y / 1 / 1},
    GridService{"energy-charts", "https://api.energy-charts.info", energy_charts_target, "", days{28}, 35s,
                2015y / 1 / 1},
};
static_assert(std::ranges::equal(services, grid_providers, {}, &GridService::provider, &GridProvider::name),
              "Each of grid_providers needs a row here, in the same order.");

GridFailure refusal_in(const HttpReply& reply, const std::string& name, const GridService& service) {
    if (reply.status == 429) {
        const auto seconds = parse_integer<std::uint32_t>(reply.headers.at("retry-after")).value_or(60);
        const auto pause = std::clamp<std::chrono::seconds>(std::chrono::seconds{seconds}, 1s, 24h);
        return {fmt::format("{} has had too many requests, and asks for a pause of {}.", name, format_span(pause)),
                pause};
    }
    std::string_view remedy = reply.status / 100 == 4 ? " Check the region." : "";
    if (reply.status / 100 == 3) remedy = " sjoule follows no redirection. Set carbon.url to the new address.";
    if ((reply.status == 401 || reply.status == 403) && !service.token_header.empty())
        remedy = " Check the token, and that its plan covers this zone, forecasts and the past.";
    const auto said = grid::readings_in_json(reply.body, {});
    constexpr std::string_view lead = "it is an error";
    const bool explains = !said && said.error().message.starts_with(lead);
    return {fmt::format("{} answered with status {}{}.{}", name, reply.status,
                        explains ? said.error().message.substr(lead.size()) : "", remedy)};
}

Result<IntensityFile> slots_in_reply(grid::Readings readings) {
    readings.is_from_service = true;
    return grid::slots_of(readings);
}

}  // namespace

const GridService* service_of(const CarbonSettings& carbon) {
    const auto* found = std::ranges::find(services, carbon.provider, &GridService::provider);
    return found == services.end() ? nullptr : found;
}

Result<std::string> read_carbon_token(const CarbonSettings& carbon) {
    const GridService* service = service_of(carbon);
    if (service == nullptr || service->token_header.empty()) return "";
    std::string token{trim(environment("SJOULE_CARBON_TOKEN").value_or(""))};
    if (token.find_first_of("\r\n") != std::string::npos) return fail("$SJOULE_CARBON_TOKEN is not one line.");
    if (!token.empty()) return token;
    if (!carbon.token_file.empty()) return read_password_file(carbon.token_file);
    return fail(source_name(carbon) +
                " needs a token. Put it in a file named by carbon.token_file, or in $SJOULE_CARBON_TOKEN.");
}

GridAnswer ask_service(const CarbonSettings& carbon, const std::string& token, const GridQuestion& question,
                       const std::atomic<bool>& abandon) {
    const GridService& service = *service_of(carbon);
    const std::string name = source_name(carbon);
    const auto failure = [](std::string message) { return tl::unexpected{GridFailure{std::move(message)}}; };
    std::vector<std::string> headers{"Accept: application/json"};
    if (!service.token_header.empty()) headers.push_back(fmt::format("{}: {}", service.token_header, token));
    const std::string url = carbon.url.empty() ? std::string{service.url} : carbon.url;
    auto reply = download(url + service.target(carbon, question), headers, carbon.timeout, abandon);
    if (!reply) {
        return failure(fmt::format("{} did not answer at {} ({}). Behind a proxy, set $https_proxy.", name, url,
                                   reply.error().message));
    }
    // A service may quote the token, and its words go to the log and to every user's doctor.
    for (std::size_t at = 0;
         !token.empty() && reply->status / 100 != 2 && (at = reply->body.find(token, at)) != std::string::npos; at += 3)
        reply->body.replace(at, token.size(), "...");
    if (reply->status / 100 != 2) return tl::unexpected{refusal_in(*reply, name, service)};

    const std::string_view body = trim(reply->body);
    const bool is_empty = body.empty() || body == "null" || body == R"({"data":null})";
    const auto read =
        is_empty ? IntensityFile{} : grid::readings_in_json(body, {carbon.region}).and_then(slots_in_reply);
    if (!read) return failure(fmt::format("{} gave a reply that cannot be read: {}", name, read.error().message));
    if (read->slots.empty() && question.kind != Kind::past)
        return failure(name + " gave no intensities. Check the region.");
    return read->slots;
}

std::chrono::seconds back_off(int failures, const GridFailure& last, std::chrono::seconds longest) {
    const std::chrono::seconds doubled = 30s * (std::int64_t{1} << static_cast<unsigned>(std::clamp(failures, 1, 20)));
    return std::max(std::min(doubled, longest), last.asked_pause.value_or(0s));
}

}  // namespace sjoule
