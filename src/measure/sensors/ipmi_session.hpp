#pragma once

#include "measure/sensors/bmc.hpp"
#include "measure/sensors/ipmi_api.hpp"
#include "measure/sensors/ipmi_meter.hpp"

namespace sjoule::ipmi {

// A connection to one BMC, which can be closed and opened again.
class Session {
public:
    Session(const Api& api, IpmiTarget target);

    // Keeps an open session unless it has lain idle for too long.
    BmcResult<> ensure_open(const std::string& password);
    void close() { context_.reset(); }
    void note_answer();

    [[nodiscard]] const Api& api() const { return api_; }
    [[nodiscard]] ipmi_ctx_t context() const { return context_.get(); }
    [[nodiscard]] const IpmiSettings& settings() const { return target_.settings; }
    // "the BMC at node1-bmc"
    [[nodiscard]] std::string subject() const;

    // Of the last command: that the BMC answered, and does not do it.
    [[nodiscard]] bool was_declined() const;
    // Of the last command: that no answer came.
    [[nodiscard]] bool was_unanswered() const;
    // Explains why the last command failed.
    [[nodiscard]] tl::unexpected<BmcFault> fault() const;

private:
    [[nodiscard]] BmcResult<> open_device() const;
    BmcResult<> log_in(const std::string& password);
    [[nodiscard]] Duration longest_idle() const;

    Api api_;
    IpmiTarget target_;
    Owned<ipmi_ctx_t> context_;
    MonoTime answered_at_;
};

}  // namespace sjoule::ipmi
