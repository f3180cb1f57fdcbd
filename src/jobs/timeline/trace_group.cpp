#include "jobs/timeline/trace_group.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sjoule {
namespace {

constexpr std::size_t most_lines = colour_count;
constexpr std::size_t most_named = 4;
// A member strays if it is this far from the median, as a share of the median's highest, for this much of the run.
constexpr double far_share = 0.2;
constexpr double long_share = 0.03;

}  // namespace

Trace line_of(std::string label, int colour, const std::vector<Extent>& slices) {
    Trace trace{std::move(label), TraceKind::line, colour, {}};
    for (const Extent& extent : slices) {
        const auto known = [&](float value) { return extent.known() ? Real{value} : std::nullopt; };
        trace.values.push_back(known(extent.mean));
        trace.lows.push_back(known(extent.low));
        trace.highs.push_back(known(extent.high));
    }
    return trace;
}

void TraceGroup::add(std::string label, int colour, std::vector<Extent> slices) {
    if (std::ranges::none_of(slices, &Extent::known)) return;
    members_.push_back({std::move(label), colour % colour_count, std::move(slices)});
}

std::vector<Real> TraceGroup::medians() const {
    std::vector<Real> found(members_.front().slices.size());
    std::vector<float> means;
    for (std::size_t slice = 0; slice < found.size(); ++slice) {
        means.clear();
        for (const Member& member : members_) {
            if (member.slices[slice].known()) means.push_back(member.slices[slice].mean);
        }
        if (means.empty()) continue;
        const auto middle = means.begin() + std::ssize(means) / 2;
        std::nth_element(means.begin(), middle, means.end());
        found[slice] = *middle;
    }
    return found;
}

std::vector<const TraceGroup::Member*> TraceGroup::stragglers(const std::vector<Real>& medians) const {
    const double far = std::max(tolerance_, far_share * std::max_element(medians.begin(), medians.end())->value_or(0));
    struct Deviation {
        const Member* member = nullptr;
        double slices = 0;
        double distance = 0;
    };
    std::vector<Deviation> deviations;
    for (const Member& member : members_) {
        Deviation& deviation = deviations.emplace_back(Deviation{&member});
        for (std::size_t slice = 0; slice < medians.size(); ++slice) {
            if (!member.slices[slice].known()) continue;
            const double distance = std::abs(member.slices[slice].mean - *medians[slice]);
            if (distance <= far) continue;
            deviation.slices += 1;
            deviation.distance += distance;
        }
    }
    std::stable_sort(deviations.begin(), deviations.end(), [](auto& a, auto& b) { return a.distance > b.distance; });
    // Where all of them scatter, scattering singles out none.
    const double usual_distance = deviations[deviations.size() / 2].distance;
    std::vector<const Member*> found;
    for (const Deviation& deviation : deviations) {
        if (deviation.slices >= long_share * static_cast<double>(medians.size()) &&
            deviation.distance > 2 * usual_distance)
            found.push_back(deviation.member);
    }
    return found;
}

void TraceGroup::draw(Panel& panel) const {
    if (members_.size() <= most_lines) {
        for (const Member& member : members_)
            panel.traces.push_back(line_of(member.label, member.colour, member.slices));
        return;
    }
    Trace band{"", TraceKind::band, 0, medians()};
    std::vector<const Member*> named = stragglers(band.values);
    if (named.size() > most_named) {
        panel.note =
            fmt::format("{} {} stray from the rest; the furthest {} are named.", named.size(), noun_, most_named);
        named.resize(most_named);
    }
    band.label = fmt::format("{}{} {}: median and range", named.empty() ? "" : "the other ",
                             members_.size() - named.size(), noun_);
    band.lows = band.highs = band.values;
    for (const Member& member : members_) {
        if (std::find(named.begin(), named.end(), &member) != named.end()) continue;
        for (std::size_t slice = 0; slice < band.values.size(); ++slice) {
            if (!member.slices[slice].known()) continue;
            lower_to(band.lows[slice], Real{member.slices[slice].low});
            raise_to(band.highs[slice], Real{member.slices[slice].high});
        }
    }
    panel.traces.push_back(std::move(band));
    constexpr std::array<int, most_named> colours{5, 2, 3, 1};
    for (std::size_t i = 0; i < named.size(); ++i) {
        panel.traces.push_back(line_of(named[i]->label, colours.at(i), named[i]->slices));
    }
}

}  // namespace sjoule
