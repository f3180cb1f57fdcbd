#include "measure/sensors/ipmi_session.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/select.h>

#include <algorithm>

#include "core/system/file.hpp"

namespace sjoule::ipmi {
namespace {

constexpr Duration resend_after = 500ms;

std::uint8_t privilege_level(const std::string& name) {
    if (name == "admin") return IPMI_PRIVILEGE_LEVEL_ADMIN;
    return name == "operator" ? IPMI_PRIVILEGE_LEVEL_OPERATOR : IPMI_PRIVILEGE_LEVEL_USER;
}

}  // namespace

Session::Session(const Api& api, IpmiTarget target)
    : api_{api}, target_{std::move(target)}, context_{nullptr, api.ipmi_ctx_destroy} {}

std::string Session::subject() const {
    return "the BMC at " + (target_.device.empty() ? settings().host : target_.device);
}

// FreeIPMI counts its time-out from the last answer, not from the question, so the pause between readings uses it up.
// A BMC also forgets an idle session, commonly after a minute.
Duration Session::longest_idle() const { return std::min<Duration>(settings().interval, 30s) + 1s; }

void Session::note_answer() { answered_at_ = target_.now(); }

BmcResult<> Session::ensure_open(const std::string& password) {
    const bool over_lan = target_.device.empty();
    if (context_ && (!over_lan || target_.now() - answered_at_ <= longest_idle())) return {};
    context_.reset(api_.ipmi_ctx_create());
    if (!context_) return passing_fault("FreeIPMI is out of memory");
    auto opened = over_lan ? log_in(password) : open_device();
    if (opened) {
        note_answer();
    } else {
        close();
    }
    return opened;
}

BmcResult<> Session::open_device() const {
    {
        const Descriptor trial{open(target_.device.c_str(), O_RDWR | O_CLOEXEC)};
        if (!trial) return passing_fault(system_error("cannot open " + target_.device).message);
        // FreeIPMI gives its descriptor to select() unchecked. The margin is for files that other threads open now.
        if (trial.get() >= FD_SETSIZE - 64) {
            return passing_fault("too many files are open for FreeIPMI to use " + target_.device);
        }
    }
    constexpr int without_probing = 1;
    if (api_.ipmi_ctx_open_inband(context(), IPMI_DEVICE_OPENIPMI, without_probing, 0, 0, target_.device.c_str(),
                                  IPMI_WORKAROUND_FLAGS_DEFAULT, IPMI_FLAGS_DEFAULT) < 0) {
        return fault();
    }
    return {};
}

BmcResult<> Session::log_in(const std::string& password) {
    if (settings().user.size() > IPMI_MAX_USER_NAME_LENGTH || password.size() > IPMI_2_0_MAX_PASSWORD_LENGTH) {
        return login_refused(
            "IPMI allows 16 bytes in a user's name and 20 in a password. Check ipmi.user and ipmi.password_file");
    }
    // This asks for our privilege outright. Several BMCs, and OpenIPMI's, mishandle FreeIPMI's "the highest you have".
    constexpr unsigned workarounds = IPMI_WORKAROUND_FLAGS_OUTOFBAND_2_0_OPEN_SESSION_PRIVILEGE;
    const int status = api_.ipmi_ctx_open_outofband_2_0(
        context(), settings().host.c_str(), settings().user.c_str(), password.c_str(), nullptr, 0,
        privilege_level(settings().privilege), static_cast<std::uint8_t>(settings().cipher_suite),
        static_cast<unsigned>((longest_idle() + target_.answer_timeout) / 1ms), resend_after / 1ms, workarounds,
        IPMI_FLAGS_DEFAULT);
    if (status == 0) return {};
    if (api_.ipmi_ctx_errnum(context()) != IPMI_ERR_IPMI_ERROR) return fault();
    return no_reading(subject() + " broke off the login. Check ipmi.cipher_suite, which is usually 3 or 17");
}

bool Session::was_declined() const {
    const int code = api_.ipmi_ctx_errnum(context());
    return code == IPMI_ERR_COMMAND_INVALID_OR_UNSUPPORTED || code == IPMI_ERR_BAD_COMPLETION_CODE;
}

bool Session::was_unanswered() const {
    const int code = api_.ipmi_ctx_errnum(context());
    return code == IPMI_ERR_CONNECTION_TIMEOUT || code == IPMI_ERR_SESSION_TIMEOUT || code == IPMI_ERR_DRIVER_TIMEOUT ||
           code == IPMI_ERR_MESSAGE_TIMEOUT;
}

tl::unexpected<BmcFault> Session::fault() const {
    if (was_unanswered()) {
        return passing_fault(subject() + " does not answer. " +
                             (target_.device.empty() ? "Check ipmi.host, and that IPMI over LAN is on"
                                                     : "If that lasts, restart the BMC"));
    }
    const int code = api_.ipmi_ctx_errnum(context());
    const std::string cause = api_.ipmi_ctx_strerror(code);
    switch (code) {
        case IPMI_ERR_USERNAME_INVALID:
        case IPMI_ERR_PASSWORD_INVALID:
        case IPMI_ERR_PASSWORD_VERIFICATION_TIMEOUT:
        case IPMI_ERR_K_G_INVALID:
            return login_refused(
                fmt::format("{} refused the login ({}). Check ipmi.user and ipmi.password_file", subject(), cause));
        case IPMI_ERR_PRIVILEGE_LEVEL_CANNOT_BE_OBTAINED:
            return login_refused(fmt::format("{} does not give {} the privilege \"{}\". Check ipmi.privilege",
                                             subject(), settings().user, settings().privilege));
        case IPMI_ERR_PRIVILEGE_LEVEL_INSUFFICIENT:
            return no_reading(subject() + " wants more privilege for a power reading. Raise ipmi.privilege");
        case IPMI_ERR_CIPHER_SUITE_ID_UNAVAILABLE:
        case IPMI_ERR_BAD_RMCPPLUS_STATUS_CODE:
            return login_refused(fmt::format(
                "{} refused a session ({}). Check ipmi.user and ipmi.cipher_suite, which is usually 3 or 17", subject(),
                cause));
        case IPMI_ERR_HOSTNAME_INVALID:
            return passing_fault("cannot find the address of " + subject() + ". Check ipmi.host");
        case IPMI_ERR_PARAMETERS:
            return no_reading("FreeIPMI does not accept the settings for " + subject() +
                              ". Check ipmi.host and ipmi.cipher_suite");
        default:
            return passing_fault(fmt::format("cannot read {}: {}", subject(), cause));
    }
}

}  // namespace sjoule::ipmi
