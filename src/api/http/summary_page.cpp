#include "api/http/summary_page.hpp"

#include <fmt/format.h>

#include "core/model/summary_fields.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

class PageWriter {
public:
    explicit PageWriter(std::string& page) : page_{page} {}

    template <class T>
    void operator()(const std::optional<T>& value) {
        if (value) {
            (*this)(*value);
        } else {
            page_ += '-';
        }
    }

    void operator()(const std::vector<NodePortion>& portions) {
        (*this)(portions.size());
        for (const auto [cpus, gpus, energy] : portions) {
            for (const float weight : {cpus, gpus, energy}) (*this)(weight);
        }
    }

    template <class T>
    void operator()(const T& value) {
        if constexpr (std::is_same_v<T, std::string>) {
            put(value);
        } else if constexpr (std::is_same_v<T, JobId> || std::is_same_v<T, JobState>) {
            put(to_string(value));
        } else if constexpr (std::is_same_v<T, WallTime>) {
            (*this)(value.time_since_epoch().count());
        } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
            (*this)(static_cast<int>(value));
        } else {
            std::array<char, 32> digits{};
            put({digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
        }
    }

    void whole(const Real& joules) { (*this)(joules); }

private:
    void put(std::string_view text) { ((page_ += fmt::format_int{text.size()}.c_str()) += ':') += text; }

    std::string& page_;
};

// A field that a record lacks is unknown, and one that it has beyond ours is passed over.
class PageReader {
public:
    explicit PageReader(std::string_view page) : rest_{page} {}

    template <class T>
    void operator()(std::optional<T>& value) {
        if (const auto text = next()) {
            parse(*text, value ? *value : value.emplace());
        } else {
            value.reset();
        }
    }

    void operator()(std::vector<NodePortion>& portions) {
        std::size_t count = 0;
        (*this)(count);
        portions.resize(std::min(count, rest_.size()));
        for (auto& [cpus, gpus, energy] : portions) {
            for (float* weight : {&cpus, &gpus, &energy}) (*this)(*weight);
        }
    }

    template <class T>
    void operator()(T& value) {
        if (const auto text = next()) {
            parse(*text, value);
        } else {
            value = T{};
        }
    }

    void whole(Real& joules) { (*this)(joules); }

    // False if the record was not sound.
    bool end_record() {
        while (is_sound_ && !rest_.starts_with('\n')) next();
        if (is_sound_) rest_.remove_prefix(1);
        return is_sound_;
    }

    [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

private:
    std::optional<std::string_view> next() {
        if (!is_sound_ || rest_.starts_with('\n')) return std::nullopt;
        if (rest_.starts_with('-')) {
            rest_.remove_prefix(1);
            return std::nullopt;
        }
        const std::size_t colon = rest_.find(':');
        const auto length = parse_integer<std::size_t>(rest_.substr(0, colon));
        is_sound_ = length && colon != std::string_view::npos && *length < rest_.size() - colon;
        if (!is_sound_) return std::nullopt;
        const std::string_view text = rest_.substr(colon + 1, *length);
        rest_.remove_prefix(colon + 1 + *length);
        return text;
    }

    template <class T>
    T checked(const std::optional<T>& value) {
        is_sound_ = is_sound_ && value.has_value();
        return value.value_or(T{});
    }

    template <class T>
    void parse(std::string_view text, T& value) {
        if constexpr (std::is_same_v<T, std::string>) {
            value = text;
        } else if constexpr (std::is_same_v<T, JobId>) {
            value = checked(parse_job_id(text));
        } else if constexpr (std::is_same_v<T, JobState>) {
            value = checked(JobState::parse(text));
        } else if constexpr (std::is_same_v<T, WallTime>) {
            value = WallTime{checked(parse_integer<std::int64_t>(text)) * 1ms};
        } else if constexpr (std::is_same_v<T, bool>) {
            value = text == "1";
        } else if constexpr (std::is_enum_v<T>) {
            const auto number = parse_integer<std::size_t>(text);
            value = static_cast<T>(checked(number < names_of(value).size() ? number : std::nullopt));
        } else {
            value = checked(parse_integer<T>(text));
        }
    }

    std::string_view rest_;
    bool is_sound_ = true;
};

}  // namespace

std::string summary_page_head(const std::string& next, const std::string& cluster) {
    std::string page;
    PageWriter write{page};
    write(next);
    write(known_text(cluster));
    return page + '\n';
}

void append_summary(std::string& page, const JobSummary& job) {
    PageWriter write{page};
    visit_summary_fields(job, write);
    write(job.price_per_kwh);
    page += '\n';
}

Result<std::string> read_summary_page(std::string_view page, const VisitSummary& visit) {
    constexpr const char* not_understood = "the hub's list of jobs is not understood. Upgrade sjoule.";
    PageReader read{page};
    JobSummary job;
    std::string next;
    read(next);
    read(job.cluster);
    if (!read.end_record()) return fail(not_understood);
    while (!read.is_at_end()) {
        visit_summary_fields(job, read);
        read(job.price_per_kwh);
        if (!read.end_record() || !job.id) return fail(not_understood);
        visit(job);
    }
    return next;
}

}  // namespace sjoule
