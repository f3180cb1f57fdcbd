#include "measure/sensors/bmc.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>

#include "core/model/text.hpp"
#include "core/system/clock.hpp"
#include "core/system/password_file.hpp"

namespace sjoule {
namespace {

constexpr Duration longest_wait = 5min;
constexpr auto password_file_remedy = "Put the password alone in a file that belongs to root and has mode 600";

}  // namespace

tl::unexpected<BmcFault> passing_fault(std::string message) {
    return tl::unexpected{BmcFault{BmcFault::Kind::passing, std::move(message)}};
}

tl::unexpected<BmcFault> no_reading(std::string message) {
    return tl::unexpected{BmcFault{BmcFault::Kind::no_reading, std::move(message)}};
}

tl::unexpected<BmcFault> login_refused(std::string message) {
    return tl::unexpected{BmcFault{BmcFault::Kind::login_refused, std::move(message)}};
}

void Backoff::note_fault(BmcFault::Kind kind, MonoTime now) {
    if (kind == BmcFault::Kind::login_refused) {
        // BMCs lock an account after a few refusals in a row.
        until_ = now + longest_wait;
    } else if (kind == BmcFault::Kind::no_reading) {
        // The wait is as long as the fault has lasted, so that one bad value costs only one reading.
        if (!without_reading_since_) without_reading_since_ = now;
        until_ = now + std::min(now - *without_reading_since_, longest_wait);
    }
}

BmcMeter::BmcMeter(MeterInfo info, std::string password_file)
    : Meter{std::move(info)}, password_file_{std::move(password_file)} {}

Result<Reading> BmcMeter::read() {
    if (!password_file_.empty()) {
        const auto password = read_password_file(password_file_);
        if (!password) return fail(password.error().message + ". " + password_file_remedy);
        if (std::exchange(password_, *password) != *password) backoff_ = {};
    }
    if (backoff_.holds(mono_now())) return fail(last_fault_);
    const auto watts = ask_watts(password_);
    if (!watts) {
        backoff_.note_fault(watts.error().kind, mono_now());
        last_fault_ = watts.error().message;
        return fail(last_fault_);
    }
    backoff_ = {};
    return Reading{.at = mono_now(), .counter = {}, .watts = *watts, .gpus = {}};
}

MeterInfo describe_bmc_meter(std::string name, std::string source, Duration interval) {
    MeterInfo info = describe_meter(std::move(name), std::move(source), Part::rest);
    info.can_block = true;
    info.poll_every = interval;
    return info;
}

std::string for_node(std::string pattern, const std::string& node) {
    constexpr std::string_view mark = "{node}";
    for (auto at = pattern.find(mark); at != std::string::npos; at = pattern.find(mark, at + node.size())) {
        pattern.replace(at, mark.size(), node);
    }
    return pattern;
}

std::optional<Absence> login_problem(const std::string& source, const std::string& section, const std::string& user,
                                     const std::string& password_file) {
    if (user.empty() || password_file.empty()) {
        return Absence{source, "the settings give no login for the BMC",
                       fmt::format("Set {0}.user and {0}.password_file", section)};
    }
    const auto password = read_password_file(password_file);
    if (password) return std::nullopt;
    const bool forbidden = access(password_file.c_str(), R_OK) != 0 && errno == EACCES;
    return Absence{source, password.error().message, forbidden ? "Run as root" : password_file_remedy};
}

bool names_whole_node(std::string_view sensor) {
    constexpr std::array known_names{"nodepower",      "powermeter",  "powertotalpower", "pwconsumption",
                                     "pwrconsumption", "pwrsystem",   "syspower",        "systemboardpwrconsumption",
                                     "systemlevel",    "systempower", "totalpower"};
    std::string letters = lower_case(sensor);
    std::erase_if(letters, [](unsigned char byte) { return std::isalnum(byte) == 0; });
    return std::ranges::find(known_names, letters) != known_names.end();
}

std::string quoted_list(std::vector<std::string> names) {
    std::sort(names.begin(), names.end());
    std::string list;
    for (const auto& name : names) list += fmt::format(R"({}"{}")", list.empty() ? "" : ", ", printable(name));
    return list;
}

}  // namespace sjoule
