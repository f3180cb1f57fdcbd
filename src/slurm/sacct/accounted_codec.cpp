#include "slurm/sacct/accounted_codec.hpp"

#include <simdjson.h>

#include <charconv>
#include <functional>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/model/accounted_fields.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

using Element = simdjson::dom::element;

// A record that is imported again must give the same bytes, so this writes just what nlohmann/json does. It leaves the
// rare and difficult values to that library.
void write_value(std::string& out, std::string_view text) {
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
    if (std::ranges::all_of(text, is_plain)) {
        ((out += '"') += text) += '"';
    } else {
        out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
}

template <class Value>
void write_value(std::string& out, const Value& value) {
    if constexpr (std::is_same_v<Value, Word>) {
        write_value(out, value.view());
    } else if constexpr (requires { *value; }) {
        write_value(out, *value);
    } else if constexpr (std::is_same_v<Value, bool>) {
        out += value ? "true" : "false";
    } else if constexpr (std::is_floating_point_v<Value>) {
        out += nlohmann::json(value).dump();
    } else {
        std::array<char, 24> digits{};
        out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<std::int64_t>(value)).ptr);
    }
}

template <class Number>
Number number_in(Element element) {
    if constexpr (std::is_floating_point_v<Number>) {
        return static_cast<Number>(static_cast<double>(element));
    } else {
        return static_cast<Number>(static_cast<std::int64_t>(element));
    }
}

void read_value(Element element, Word& into, WordPool& words) {
    into = words.add(static_cast<std::string_view>(element));
}
void read_value(Element element, bool& into, WordPool&) { into = static_cast<bool>(element); }

template <class Number>
void read_value(Element element, Packed<Number>& into, WordPool&) {
    const auto value = static_cast<double>(element);
    if (value >= 0 && value < static_cast<double>(std::numeric_limits<Number>::max()))
        into = number_in<Number>(element);
}

template <class Number>
void read_value(Element element, std::optional<Number>& into, WordPool&) {
    const auto value = static_cast<double>(element);
    if (value >= 0 && value <= std::numeric_limits<Number>::max()) into = number_in<Number>(element);
}

void read_value(Element element, std::optional<Engine>& into, WordPool&) {
    if (number_in<std::size_t>(element) < engine_names.size()) into = number_in<Engine>(element);
}

template <class Plain>
void read_value(Element element, Plain& into, WordPool&) {
    into = number_in<Plain>(element);
}

// What belongs to a record and is no field of it: a job's steps.
struct Extras {
    const std::vector<AccountedStep>* steps = nullptr;
};

// The fields of a record, found by name and written in the order of their names.
template <class Record>
class FieldTable {
public:
    using Write = std::function<void(std::string& out, const Record&, const Extras&)>;

    explicit FieldTable(const auto& for_each_field) {
        for_each_field([this](const char* name, auto member) {
            readers_[name] = [member](Element element, Record& record, WordPool& words) {
                read_value(element, record.*member, words);
            };
            // What a field has by default is left out.
            writers_[name] = [member, key = key_text(name), usual = Record{}.*member](
                                 std::string& out, const Record& record, const Extras&) {
                if (record.*member != usual) write_value(out += key, record.*member);
            };
        });
    }

    static std::string key_text(std::string_view name) { return ",\"" + std::string{name} + "\":"; }
    void add_writer(std::string_view name, Write write) { writers_[name] = std::move(write); }

    void write(std::string& out, const Record& record, const Extras& extras = {}) const {
        const std::size_t start = out.size();
        for (const auto& [name, writer] : writers_) writer(out, record, extras);
        if (out.size() == start) out += ',';
        out[start] = '{';
        out += '}';
    }

    void read(simdjson::dom::object object, Record& record, WordPool& words) const {
        for (const auto [name, element] : object) {
            if (const auto found = readers_.find(name); found != readers_.end()) found->second(element, record, words);
        }
    }

private:
    std::map<std::string_view, Write> writers_;
    std::unordered_map<std::string_view, std::function<void(Element, Record&, WordPool&)>> readers_;
};

const FieldTable<AccountedStep>& step_fields() {
    static const FieldTable<AccountedStep> table{[](auto&& field) { for_each_step_field(field); }};
    return table;
}

void write_steps(std::string& out, const AccountedJob&, const Extras& extras) {
    if (extras.steps == nullptr || extras.steps->empty()) return;
    out += ",\"steps\":[";
    for (const AccountedStep& step : *extras.steps) {
        step_fields().write(out, step);
        out += ',';
    }
    out.back() = ']';
}

const FieldTable<AccountedJob>& job_fields() {
    static const auto table = [] {
        FieldTable<AccountedJob> fields{[](auto&& field) { for_each_job_field(field); }};
        fields.add_writer("id", [](std::string& out, const AccountedJob& job, const Extras&) {
            write_value(out += ",\"id\":", std::string_view{to_string(job.id)});
        });
        fields.add_writer("steps", write_steps);
        return fields;
    }();
    return table;
}

Result<> decode_one(std::string_view line, AccountedHistory& history) {
    thread_local simdjson::dom::parser parser;
    const simdjson::dom::object object = parser.parse(line.data(), line.size());
    AccountedJob job;
    const auto id = parse_job_id(static_cast<std::string_view>(object["id"]));
    if (!id) return fail("an accounted job has no valid id");
    job.id = *id;
    job_fields().read(object, job, history.words);
    if (const auto listed = object["steps"]; listed.error() == simdjson::SUCCESS) {
        const simdjson::dom::array all = listed.value_unsafe();
        job.step_list = static_cast<std::uint32_t>(history.step_lists.size());
        auto& steps = history.step_lists.emplace_back();
        steps.reserve(all.size());
        for (const Element step : all) step_fields().read(step, steps.emplace_back(), history.words);
    }
    history.jobs.push_back(job);
    return {};
}

}  // namespace

std::string encode_accounted(const AccountedJob& job, const std::vector<AccountedStep>* steps) {
    std::string line;
    line.reserve(1024);
    job_fields().write(line, job, {steps});
    line += '\n';
    return line;
}

Result<> decode_accounted(std::string_view lines, AccountedHistory& history) {
    try {
        for (const auto line : split(trim(lines), '\n')) {
            if (auto decoded = decode_one(line, history); !decoded) return decoded;
        }
        return {};
    } catch (const simdjson::simdjson_error&) {
        return fail("an accounted job is not in the form that sjoule import sends");
    }
}

}  // namespace sjoule
