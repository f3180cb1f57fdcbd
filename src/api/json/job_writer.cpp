#include "api/json/job_writer.hpp"

#include "api/json/json.hpp"
#include "core/model/ascii.hpp"
#include "core/model/job_fields.hpp"

// Jobs come by the million, and one may have 10,000 nodes. So they are written with no tree between. The text is the
// same as that of json_tree.hpp.
namespace sjoule {
namespace {

// Every value is followed by a comma, and closing a list or an object takes the last one back.
class JobWriter {
public:
    JobWriter(TextBuffer& out, bool indented) : out_{out}, indented_{indented} {}

    void write(const Job& job) {
        value(job);
        out_.drop(',');
    }

private:
    template <class T>
    void value(const T& item) {
        if constexpr (is_optional<T>) {
            item ? value(*item) : out_.put("null,");
        } else if constexpr (Parsed<T>) {
            string(to_string(item));
        } else if constexpr (is_list<T>) {
            open('[');
            for (const auto& element : item) {
                begin_line();
                value(element);
            }
            close(']');
        } else if constexpr (Record<T>) {
            open('{');
            if constexpr (std::is_same_v<T, Job>) member("schema", std::int64_t{job_schema});
            visit_fields(item, Members{*this});
            close('}');
        } else if constexpr (std::is_enum_v<T>) {
            string(name_of(item));
        } else {
            scalar(item);
        }
    }

    void value(const std::map<std::string, std::int64_t>& counts) {
        open('{');
        for (const auto& [name, count] : counts) {
            begin_line();
            string(name);
            out_.drop(',');
            out_.put(indented_ ? ": " : ":");
            scalar(count);
        }
        close('}');
    }

    // Most fields are unknown. Inlined, such a one is a copy of a few constant bytes.
    template <class T>
    [[gnu::always_inline]] void member(std::string_view name, const T& item) {
        if constexpr (is_converted<T>) {
            member(name, item.publish(item.kept));
        } else {
            begin_line();
            constexpr std::string_view unknown = "null,";
            char* end = out_.room(name.size() + 4 + unknown.size());
            end = copy(copy(copy(end, "\""), name), "\": ") - (indented_ ? 0 : 1);
            if constexpr (is_optional<T>) {
                out_.end_at(item ? end : copy(end, unknown));
                if (item) value(*item);
            } else {
                out_.end_at(end);
                value(item);
            }
        }
    }

    struct Members {
        JobWriter& writer;
        [[gnu::always_inline]] void operator()(std::string_view name, const auto& item) const {
            writer.member(name, item);
        }
    };

    [[gnu::always_inline]] static char* copy(char* into, std::string_view text) {
        std::memcpy(into, text.data(), text.size());
        return into + text.size();
    }

    void scalar(const std::string& text) { string(text); }
    void scalar(bool truth) { out_.put(truth ? "true," : "false,"); }

    [[gnu::noinline]] void scalar(std::int64_t number) {
        out_.put_integer(number);
        out_.put(',');
    }

    [[gnu::noinline]] void scalar(double number) {
        // From 1e15 on, a number has an exponent.
        if (!std::signbit(number) && number < 1e15 &&
            static_cast<double>(static_cast<std::int64_t>(number)) == number) {
            out_.put_integer(static_cast<std::int64_t>(number));
            out_.put(".0");
        } else {
            write_json_fraction(out_, number);
        }
        out_.put(',');
    }

    [[gnu::noinline]] void scalar(WallTime time) {
        out_.put('"');
        out_.put_timestamp(time);
        out_.put("\",");
    }

    [[gnu::noinline]] void string(std::string_view text) {
        if (!is_printable_ascii_without<'"', '\\'>(text)) {
            write_escaped_json_string(out_, text);
            out_.put(',');
        } else {
            out_.end_at(copy(copy(copy(out_.room(text.size() + 3), "\""), text), "\","));
        }
    }

    void open(char bracket) {
        out_.put(bracket);
        ++depth_;
    }

    void close(char bracket) {
        --depth_;
        if (out_.drop(',')) begin_line();
        out_.put(bracket);
        out_.put(',');
    }

    [[gnu::always_inline]] void begin_line() {
        if (indented_) indent();
    }

    [[gnu::noinline]] void indent() {
        out_.put('\n');
        out_.end_at(std::fill_n(out_.room(2 * depth_), 2 * depth_, ' '));
    }

    TextBuffer& out_;
    bool indented_;
    std::size_t depth_ = 0;
};

}  // namespace

void write_json_line(TextBuffer& out, const Job& job) { JobWriter{out, false}.write(job); }

std::string render_json(const Job& job) {
    TextBuffer out;
    JobWriter{out, true}.write(job);
    out.put('\n');
    return std::move(out).take();
}

std::string render_json_line(const Job& job) {
    TextBuffer out;
    write_json_line(out, job);
    return std::move(out).take();
}

void JobPageWriter::add(const Job& job) {
    out_.put(jobs_++ == 0 ? "\n" : ",\n");
    write_json_line(out_, job);
}

std::string JobPageWriter::finish(std::string_view next) && {
    out_.put("\n],\"next\":");
    next.empty() ? out_.put("null") : write_escaped_json_string(out_, next);
    out_.put("}\n");
    return std::move(out_).take();
}

}  // namespace sjoule
