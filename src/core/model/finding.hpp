#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sjoule {

enum class Verdict : std::uint8_t { ok, note, problem };

constexpr std::array<std::string_view, 3> verdict_names{"ok", "note", "problem"};

// One line of `sjoule doctor`. A problem always has a remedy.
struct Finding {
    std::string check;
    Verdict verdict = Verdict::ok;
    std::string detail;
    std::string remedy;

    static Finding ok(std::string check, std::string detail) {
        return {std::move(check), Verdict::ok, std::move(detail), ""};
    }
    static Finding note(std::string check, std::string detail) {
        return {std::move(check), Verdict::note, std::move(detail), ""};
    }
    static Finding problem(std::string check, std::string detail, std::string remedy) {
        return {std::move(check), Verdict::problem, std::move(detail), std::move(remedy)};
    }
};

using Findings = std::vector<Finding>;

}  // namespace sjoule
