#pragma once

// Words in a job's record that other code recognises, since the record has no field for what they say.
namespace sjoule {

// A missing node's reason.
constexpr const char* ran_no_step_reason = "ran no step, so its cores are not counted";

constexpr const char* readings_dropped_note =
    "The hub no longer keeps readings as old as this job's first. Its totals are whole.";
constexpr const char* too_large_to_draw_note =
    "It is too large to draw: over 50,000 node-hours. The API gives its series by pages.";

}  // namespace sjoule
