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
    const std::string last = carbon.url.substr(carbon.url.rfind('/') + 1);
    const bool names_version = last.starts_with('v') && parse_integer<int>(last.substr(1));
    // Without the last argument, it answers for the caller's own place when it does not know the zone.
    std::string target = fmt::format("{}/carbon-intensity/{}?zone={}&emissionFactorType={}&disableCallerLookup=true",
                                     names_version ? "" : "/v3", routes.at(static_cast<std::size_t>(question.kind)),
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

std::string no_target(const CarbonSettings&, const GridQuestion&) { return ""; }

constexpr std::string_view token_mark = "{token}";

// The address of the provider "url" may have {from}, {to} and {token}.
std::string filled_in(std::string url, const GridQuestion& question, const std::string& token) {
    WallTime from = question.from;
    WallTime to = question.to;
    if (question.kind != Kind::past) {
        from -= question.kind == Kind::forecast ? 2h : 24h;
        to = question.from + (question.kind == Kind::forecast ? 48h : 0h);
    }
    for (const auto& [mark, time] : {std::pair{std::string_view{"{from}"}, from}, {"{to}", to}}) {
        for (auto at = url.find(mark); at != std::string::npos; at = url.find(mark))
            url.replace(at, mark.size(), format_timestamp(time).substr(0, 16));
    }
    if (const auto at = url.find(token_mark); at != std::string::npos) url.replace(at, token_mark.size(), token);
    return url;
}

constexpr std::array services{
    GridService{"neso", "https://api.carbonintensity.org.uk", neso_target, "", days{13}, 1s, 2018y / 5 / 11},
    GridService{"electricity-maps", "https://api.electricitymaps.com", electricity_maps_target, "auth-token", days{10},
                1s, 2017y / 1 / 1},
    GridService{"energy-charts", "https://api.energy-charts.info", energy_charts_target, "", days{28}, 35s,
                2015y / 1 / 1},
    GridService{"url", "", no_target, "", days{7}, 1s, 2015y / 1 / 1},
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
    if (reply.status / 100 == 4 && service.url.empty()) remedy = " Check carbon.url.";
    if (reply.status / 100 == 3) remedy = " sjoule follows no redirection. Set carbon.url to the new address.";
    if ((reply.status == 401 || reply.status == 403) && !service.token_header.empty())
        remedy = " Check the token, and that its plan covers this zone, forecasts and the past.";
    const auto said = grid::readings_in_json(reply.body, {});
    constexpr std::string_view lead = "it is an error";
    const bool explains = !said && said.error().message.starts_with(lead);
    return {fmt::format("{} answered with status {}{}.{}", name, reply.status,
                        explains ? said.error().message.substr(lead.size()) : "", remedy),
            std::nullopt, reply.status};
}

Result<IntensityFile> slots_in_reply(std::string_view body, const CarbonSettings& carbon) {
    if (body.empty() || body == "null" || body == R"({"data":null})") return IntensityFile{};
    if (carbon.provider == "url") return parse_intensities(body, {carbon.region, carbon.emissions});
    auto readings = grid::readings_in_json(body, {carbon.region});
    if (!readings) return fail(readings.error());
    const auto& zones = readings->region_names;
    if (carbon.provider == "electricity-maps" && !zones.empty() &&
        lower_case(zones.front()) != lower_case(carbon.region))
        return fail("it is for the zone " + printable(zones.front()) + ". Check the region.");
    readings->is_from_service = true;
    return grid::slots_of(*readings);
}

Result<HttpReply> request(const GridService& service, const std::string& url, const CarbonSettings& carbon,
                          const std::string& token, const GridQuestion& question, const std::atomic<bool>& abandon) {
    if (carbon.provider == "url") return download(filled_in(url, question, token), {}, carbon.timeout, abandon);
    std::vector<std::string> headers{"Accept: application/json"};
    if (!service.token_header.empty()) headers.push_back(fmt::format("{}: {}", service.token_header, token));
    const std::string whole = url + service.target(carbon, question);
    if (carbon.provider == "electricity-maps" && question.kind == Kind::forecast) {
        // It gives one day unless it is asked for more, and refuses more than the plan has.
        auto far = download(whole + "&horizonHours=72", headers, carbon.timeout, abandon);
        if (!far || far->status / 100 != 4 || far->status == 429) return far;
    }
    return download(whole, headers, carbon.timeout, abandon);
}

}  // namespace

const GridService* service_of(const CarbonSettings& carbon) {
    const auto* found = std::ranges::find(services, carbon.provider, &GridService::provider);
    return found == services.end() ? nullptr : found;
}

Result<std::string> read_carbon_token(const CarbonSettings& carbon) {
    const GridService* service = service_of(carbon);
    const bool is_in_address = carbon.provider == "url" && carbon.url.find(token_mark) != std::string::npos;
    if (service == nullptr || (service->token_header.empty() && !is_in_address)) return "";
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
    const std::string url = carbon.url.empty() ? std::string{service.url} : carbon.url;
    if (carbon.provider == "url" && question.kind == Kind::past && url.find("{from}") == std::string::npos)
        return IntensitySlots{};
    auto reply = request(service, url, carbon, token, question, abandon);
    if (!reply) {
        return failure(fmt::format("{} did not answer at {} ({}). Behind a proxy, set $https_proxy.", name,
                                   url.substr(0, url.find('?')), reply.error().message));
    }
    // A service may quote the token, and its words go to the log and to every user's doctor.
    const auto without_token = [&](std::string text) {
        for (std::size_t at = 0; !token.empty() && (at = text.find(token, at)) != std::string::npos; at += 3)
            text.replace(at, token.size(), "...");
        return text;
    };
    if (reply->status / 100 != 2) reply->body = without_token(reply->body);
    if (reply->status / 100 != 2) return tl::unexpected{refusal_in(*reply, name, service)};

    const auto read = slots_in_reply(carbon.provider == "url" ? reply->body : trim(reply->body), carbon);
    if (!read) {
        // The reader quotes only a part of a long line, so the token must be gone before it reads.
        const auto again = slots_in_reply(trim(without_token(reply->body)), carbon);
        const std::string cause = again ? "it quotes the token" : again.error().message;
        return failure(
            fmt::format("{} gave a reply that cannot be read: {}{}", name, cause, cause.ends_with('.') ? "" : "."));
    }
    if (read->slots.empty() && question.kind != Kind::past)
        return failure(name + " gave no intensities. Check " +
                       (carbon.provider == "url" ? "carbon.url." : "the region."));
    return read->slots;
}

std::chrono::seconds back_off(int failures, const GridFailure& last, std::chrono::seconds longest) {
    const std::chrono::seconds doubled = 30s * (std::int64_t{1} << static_cast<unsigned>(std::clamp(failures, 1, 20)));
    return std::max(std::min(doubled, longest), last.asked_pause.value_or(0s));
}

}  // namespace sjoule
