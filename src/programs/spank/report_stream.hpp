#pragma once

#include "core/system/descriptor.hpp"

namespace sjoule::spank {

// Whether our standard error goes nowhere, as with `--output=/dev/null`.
bool standard_error_is_discarded();

// The output of the report's process. Our standard error is the job's, or that of whoever called srun or salloc.
class ReportStream {
public:
    explicit ReportStream(bool report_was_asked_for);

    // Negative if no stream could be opened.
    [[nodiscard]] int for_report() const { return for_report_.get(); }

    // Copies what the report has written so far, if it writes through us. It gives up at the deadline, and the
    // report then sees that its text was left unread.
    void relay(MonoTime deadline) const;

private:
    Descriptor for_report_;
    Descriptor from_report_;
};

}  // namespace sjoule::spank
