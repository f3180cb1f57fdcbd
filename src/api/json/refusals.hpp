#pragma once

// Why a reply could not be read.
namespace sjoule::json {

constexpr const char* from_later_release = "the answer is from a later release. Upgrade sjoule.";
constexpr const char* inconsistent = "the hub's answer contradicts itself.";
constexpr const char* not_from_hub = "the answer is not sjoule's. Check hub.host and hub.http_port.";

}  // namespace sjoule::json
