#include <simdjson.h>

#include "api/json/json.hpp"
#include "api/json/refusals.hpp"
#include "core/model/job_fields.hpp"
#include "core/model/text.hpp"
#include "core/model/timestamp.hpp"

// Reads what job_writer.cpp writes. It is a library of its own, because the agent must not link simdjson.
namespace sjoule {
namespace {

using simdjson::dom::element;

// A later release may have more values of an enumeration.
struct UnknownValue : std::exception {};

template <class T>
T known(std::optional<T> value) {
    if (!value) throw UnknownValue{};
    return std::move(*value);
}

// Fields are nearly always in the order in which they are asked for, so the search begins after the last one found.
class FieldFinder {
public:
    explicit FieldFinder(element tree) : object_{tree}, next_{object_.begin()}, end_{object_.end()} {}

    // It is empty for a null too.
    [[gnu::noinline]] std::optional<element> find(std::string_view name) {
        auto field = next_;
        if (field == end_ || !field.key_equals(name)) {
            for (field = object_.begin(); field != end_ && !field.key_equals(name);) ++field;
            if (field == end_) return std::nullopt;
        }
        const element found = field.value();
        next_ = ++field;
        return found.is_null() ? std::nullopt : std::optional{found};
    }

private:
    simdjson::dom::object object_;
    simdjson::dom::object::iterator next_;
    simdjson::dom::object::iterator end_;
};

void read_value(element tree, std::string& into) { into = std::string_view{tree}; }
void read_value(element tree, bool& into) { into = tree.get_bool(); }
void read_value(element tree, double& into) { into = tree.get_double(); }
void read_value(element tree, std::optional<WallTime>& into) { into = parse_timestamp(std::string_view{tree}); }
void read_value(element tree, WallTime& into) { into = parse_timestamp(std::string_view{tree}).value_or(WallTime{}); }

void read_value(element tree, std::int64_t& into) {
    const bool is_fraction = tree.type() == simdjson::dom::element_type::DOUBLE && std::abs(double{tree}) < 1e18;
    into = is_fraction ? static_cast<std::int64_t>(double{tree}) : std::int64_t{tree};
}

void read_value(element tree, std::map<std::string, std::int64_t>& into) {
    for (const auto [name, count] : simdjson::dom::object{tree}) read_value(count, into[std::string{name}]);
}

// A field that this release's hub does not send stays unknown.
template <class T>
void read_value(element tree, T& into) {
    if constexpr (std::is_enum_v<T>) {
        into = known(named<T>(names_of(into), std::string_view{tree}));
    } else if constexpr (is_converted<T>) {
        decltype(into.publish(into.kept)) published;
        read_value(tree, published);
        into.restore(into.kept, published);
    } else if constexpr (Parsed<T>) {
        into = known(T::parse(std::string_view{tree}));
    } else if constexpr (is_optional<T>) {
        read_value(tree, into.emplace());
    } else if constexpr (is_list<T>) {
        const simdjson::dom::array list{tree};
        into.reserve(list.size());
        for (const element each : list) {
            auto& added = into.emplace_back();
            if (!each.is_null()) read_value(each, added);
        }
    } else {
        FieldFinder fields{tree};
        visit_fields(into, [&](std::string_view name, auto&& field) {
            if (const auto found = fields.find(name)) read_value(*found, field);
        });
    }
}

void read_job(element tree, Job& job) {
    const element schema = tree["schema"];
    if (!schema.is_int64() || std::int64_t{schema} != job_schema) throw UnknownValue{};
    read_value(tree, job);
}

template <class T>
Result<T> parse_reply(std::string_view text, void (*read)(element, T&)) {
    // A new parser for each page of an export would spend most of its time on faults of fresh memory.
    thread_local simdjson::dom::parser parser;
    try {
        const element tree = parser.parse(text.empty() ? "" : text.data(), text.size());
        if (const auto error = tree["error"]; error.error() == simdjson::SUCCESS)
            return fail(std::string{error.get_string().value()});
        Result<T> parsed;
        read(tree, *parsed);
        return parsed;
    } catch (const simdjson::simdjson_error&) {
        return fail(json::not_from_hub);
    } catch (const UnknownValue&) {
        return fail(json::from_later_release);
    }
}

}  // namespace

Result<Job> parse_job_json(std::string_view text) { return parse_reply<Job>(text, read_job); }

Result<PageOfJobs> parse_page_of_jobs_json(std::string_view text) {
    return parse_reply<PageOfJobs>(text, [](element tree, PageOfJobs& page) {
        const simdjson::dom::array jobs = tree["jobs"];
        page.jobs.reserve(jobs.size());
        for (const element each : jobs) read_job(each, page.jobs.emplace_back());
        if (const element next = tree["next"]; !next.is_null()) read_value(next, page.next);
    });
}

// No string of JSON has a raw line break, so this is the page's own end.
std::string next_of_page_of_jobs(std::string_view text) {
    const std::size_t end_of_jobs = text.rfind("\n],");
    if (end_of_jobs == std::string_view::npos) return {};
    const auto empty_page = parse_page_of_jobs_json(std::string{R"({"jobs":[)"}.append(text.substr(end_of_jobs)));
    return empty_page ? empty_page->next : "";
}

}  // namespace sjoule
