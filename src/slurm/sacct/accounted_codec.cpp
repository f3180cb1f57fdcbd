#include "slurm/sacct/accounted_codec.hpp"

#include <nlohmann/json.hpp>

#include "core/model/accounted_fields.hpp"
#include "core/model/text.hpp"

namespace sjoule {
namespace {

using nlohmann::json;

json tree_of(Word word) { return word.view(); }

template <class Number>
json tree_of(Packed<Number> number) {
    return *number;
}

template <class Number>
json tree_of(std::optional<Number> number) {
    return *number;
}

template <class Plain>
json tree_of(Plain value) {
    return value;
}

// What a field has by default is left out.
template <class Record>
auto write_into(json& object, const Record& record) {
    return [&](const char* name, auto member) {
        if (record.*member != Record{}.*member) object[name] = tree_of(record.*member);
    };
}

void read_value(const json& tree, Word& into, WordPool& words) { into = words.add(tree.get_ref<const std::string&>()); }

template <class Number>
void read_value(const json& tree, Packed<Number>& into, WordPool&) {
    const auto most = static_cast<double>(std::numeric_limits<Number>::max());
    if (tree.get<double>() >= 0 && tree.get<double>() < most) into = tree.get<Number>();
}

template <class Number>
void read_value(const json& tree, std::optional<Number>& into, WordPool&) {
    if (tree.get<double>() >= 0 && tree.get<double>() <= std::numeric_limits<Number>::max()) into = tree.get<Number>();
}

void read_value(const json& tree, std::optional<Engine>& into, WordPool&) {
    if (tree.get<std::size_t>() < engine_names.size()) into = tree.get<Engine>();
}

template <class Plain>
void read_value(const json& tree, Plain& into, WordPool&) {
    into = tree.get<Plain>();
}

template <class Record>
auto read_from(const json& object, Record& record, WordPool& words) {
    return [&](const char* name, auto member) {
        if (const auto found = object.find(name); found != object.end()) read_value(*found, record.*member, words);
    };
}

Result<> decode_one(std::string_view line, AccountedHistory& history) {
    const json object = json::parse(line);
    AccountedJob job;
    const auto id = parse_job_id(object.at("id").get<std::string>());
    if (!id) return fail("an accounted job has no valid id");
    job.id = *id;
    for_each_job_field(read_from(object, job, history.words));
    if (const auto listed = object.find("steps"); listed != object.end()) {
        job.step_list = static_cast<std::uint32_t>(history.step_lists.size());
        auto& steps = history.step_lists.emplace_back();
        for (const json& step : *listed) for_each_step_field(read_from(step, steps.emplace_back(), history.words));
    }
    history.jobs.push_back(job);
    return {};
}

}  // namespace

std::string encode_accounted(const AccountedJob& job, const std::vector<AccountedStep>* steps) {
    json object{{"id", to_string(job.id)}};
    for_each_job_field(write_into(object, job));
    if (steps != nullptr) {
        for (const AccountedStep& step : *steps) {
            json entry = json::object();
            for_each_step_field(write_into(entry, step));
            object["steps"].push_back(std::move(entry));
        }
    }
    return object.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

Result<> decode_accounted(std::string_view lines, AccountedHistory& history) {
    try {
        for (const auto line : split(trim(lines), '\n')) {
            if (auto decoded = decode_one(line, history); !decoded) return decoded;
        }
        return {};
    } catch (const json::exception&) {
        return fail("an accounted job is not in the form that sjoule import sends");
    }
}

}  // namespace sjoule
