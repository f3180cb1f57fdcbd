#pragma once

#include "core/model/hostlist.hpp"
#include "core/model/job_fields.hpp"
#include "core/model/ranges.hpp"

// The columns of a job's row in CSV.
namespace sjoule {

// Most visitors have no use for the whole name, so it is joined only on request.
struct ColumnName {
    const ColumnName* group;
    std::string_view name;

    [[nodiscard]] std::string joined() const {
        return (group != nullptr ? group->joined() + '.' : "") + std::string{name};
    }
};

namespace job_columns {

// Lists do not fit in one row, and visit_columns() adds the few that matter.
template <class Visit>
struct Flattener {
    const ColumnName* group;
    Visit& visit;

    template <class Field>
    [[gnu::always_inline]] void operator()(std::string_view name, const Field& value) const {
        const ColumnName column{group, name};
        if constexpr (Record<Field>) {
            visit_fields(value, Flattener{&column, visit});
        } else if constexpr (is_converted<Field>) {
            if constexpr (!is_list<decltype(value.publish(value.kept))>) visit(column, value.publish(value.kept));
        } else if constexpr (!is_list<Field>) {
            visit(column, value);
        }
    }
};

std::string with_spaces_between(const auto& list, auto text_of_each) {
    std::string text;
    for (const auto& each : list) {
        if (&each != list.data()) text += ' ';
        text += std::invoke(text_of_each, each);
    }
    return text;
}

}  // namespace job_columns

// In the order of the fields. job_table() then moves those of later releases to the end.
template <class Visit>
void visit_columns(const Job& job, Visit&& visit) {
    using job_columns::with_spaces_between;
    const job_columns::Flattener<Visit> column{nullptr, visit};
    visit_fields(job, column);
    column("job.nodes", job.hosts.size() == 1 ? job.hosts.front() : compress_hostlist(job.hosts));
    column("missing", compress_hostlist(to_vector(job.missing, &MissingNode::node)));
    column("advice", with_spaces_between(job.advice, &Advice::id));
    column("notes", with_spaces_between(job.notes, &Note::text));
    column("policy",
           with_spaces_between(job.policy, [](const PolicyNotice& each) { return each.rule + ":" + each.action; }));
}

}  // namespace sjoule
