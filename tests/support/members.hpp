#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/compact.hpp"
#include "core/model/for_each.hpp"
#include "core/model/job.hpp"
#include "core/model/job_summary.hpp"
#include "jobs/totals/tariff.hpp"

// Fills and prints every member of a struct without naming any. A round-trip test that uses these fails when a member
// is added to the struct and not to its codec.
namespace sjoule::test {
namespace members {

struct Anything {
    template <class T>
    operator T() const;
};

// An aggregate has as many members as the longest list of initialisers that it takes.
template <class T, class... Values>
constexpr std::size_t count() {
    if constexpr (requires { T{Values{}..., Anything{}}; }) {
        return count<T, Values..., Anything>();
    } else {
        return sizeof...(Values);
    }
}

// C++20 has no structured binding of variable length, so each length is written out.
// clang-format off
#define SJOULE_BIND(n, ...) if constexpr (size == (n)) { auto& [__VA_ARGS__] = record; all(__VA_ARGS__); }
#define SJOULE_SIX(p) p##1, p##2, p##3, p##4, p##5, p##6,
#define SJOULE_BIND_SIX(n, ...) \
    SJOULE_BIND((n) + 1, __VA_ARGS__ z1) \
    SJOULE_BIND((n) + 2, __VA_ARGS__ z1, z2) \
    SJOULE_BIND((n) + 3, __VA_ARGS__ z1, z2, z3) \
    SJOULE_BIND((n) + 4, __VA_ARGS__ z1, z2, z3, z4) \
    SJOULE_BIND((n) + 5, __VA_ARGS__ z1, z2, z3, z4, z5) \
    SJOULE_BIND((n) + 6, __VA_ARGS__ z1, z2, z3, z4, z5, z6)

template <class T, class Visit>
void for_each(T& record, Visit visit) {  // NOLINT(readability-function-cognitive-complexity): one branch is compiled.
    constexpr std::size_t size = count<std::remove_const_t<T>>();
    static_assert(size >= 1 && size <= 66, "Add a line below for a struct with more members.");
    const auto all = [&](auto&... member) { (visit(member), ...); };
    SJOULE_BIND_SIX(0, )
    SJOULE_BIND_SIX(6, SJOULE_SIX(a))
    SJOULE_BIND_SIX(12, SJOULE_SIX(a) SJOULE_SIX(b))
    SJOULE_BIND_SIX(18, SJOULE_SIX(a) SJOULE_SIX(b) SJOULE_SIX(c))
    SJOULE_BIND_SIX(24, SJOULE_SIX(a) SJOULE_SIX(b) SJOULE_SIX(c) SJOULE_SIX(d))
    SJOULE_BIND_SIX(30, SJOULE_SIX(a) SJOULE_SIX(b) SJOULE_SIX(c) SJOULE_SIX(d) SJOULE_SIX(e))
    SJOULE_BIND_SIX(36, SJOULE_SIX(a) SJOULE_SIX(b) SJOULE_SIX(c) SJOULE_SIX(d) SJOULE_SIX(e) SJOULE_SIX(f))
    SJOULE_BIND_SIX(42, SJOULE_SIX(a) SJOULE_SIX(b) SJOULE_SIX(c) SJOULE_SIX(d) SJOULE_SIX(e) SJOULE_SIX(f)
                        SJOULE_SIX(g))
    SJOULE_BIND_SIX(48, SJOULE_SIX(a) SJOULE_SIX(b) SJOULE_SIX(c) SJOULE_SIX(d) SJOULE_SIX(e) SJOULE_SIX(f)
                        SJOULE_SIX(g) SJOULE_SIX(h))
    SJOULE_BIND_SIX(54, SJOULE_SIX(a) SJOULE_SIX(b) SJOULE_SIX(c) SJOULE_SIX(d) SJOULE_SIX(e) SJOULE_SIX(f)
                        SJOULE_SIX(g) SJOULE_SIX(h) SJOULE_SIX(i))
    SJOULE_BIND_SIX(60, SJOULE_SIX(a) SJOULE_SIX(b) SJOULE_SIX(c) SJOULE_SIX(d) SJOULE_SIX(e) SJOULE_SIX(f)
                        SJOULE_SIX(g) SJOULE_SIX(h) SJOULE_SIX(i) SJOULE_SIX(j))
}

// A structured binding cannot name the members of two bases.
template <class T, class Visit>
    requires Is<T, Job> || Is<T, JobSummary>
void for_each(T& job, Visit visit) {
    const auto visit_base = [&]<class Base>() {
        if constexpr (std::derived_from<T, Base>) visit(static_cast<std::conditional_t<std::is_const_v<T>, const Base, Base>&>(job));
    };
    visit_base.template operator()<JobRecord>();
    visit_base.template operator()<JobDetails>();
    visit_base.template operator()<SummaryFigures>();
}

#undef SJOULE_BIND_SIX
#undef SJOULE_SIX
#undef SJOULE_BIND
// clang-format on

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept Amount = std::is_arithmetic_v<T> || std::is_same_v<T, Microjoules> || is_a<T, std::chrono::duration>;
template <class T>
concept Textual = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

}  // namespace members

// Gives each member a value that differs from its default. Numbers and texts also differ from each other, so that a
// codec cannot swap two of them unnoticed. Words and string views last as long as the filler.
class Filler {
public:
    // What the optional members hold. A codec must keep an unknown apart from a known 0.
    enum class Optionals : std::uint8_t { known, unknown, zero };

    explicit Filler(Optionals optionals) : optionals_{optionals} {}

    template <class T>
    T make() {
        T value{};
        fill(value);
        return value;
    }

private:
    template <class T>
    void fill(std::optional<T>& value) {
        if (optionals_ == Optionals::unknown) return;
        value = optionals_ == Optionals::zero && members::Amount<T> ? T{} : make<T>();
    }

    template <class T>
    void fill(Packed<T>& value) {
        value = make<std::optional<T>>();
    }

    template <class T>
    void fill(std::vector<T>& list) {
        for (int i = 0; i < 2; ++i) list.push_back(make<T>());
    }

    template <class T, std::size_t size>
    void fill(std::array<T, size>& list) {
        for (T& each : list) fill(each);
    }

    template <class Key, class Value>
    void fill(std::map<Key, Value>& map) {
        for (int i = 0; i < 2; ++i) fill(map[make<Key>()]);
    }

    template <class First, class Second>
    void fill(std::pair<First, Second>& pair) {
        fill(pair.first);
        fill(pair.second);
    }

    void fill(Word& word) { word = words_.add("text" + std::to_string(++last_)); }
    void fill(JobState& state) { state = JobState::parse(make<std::string>()).value(); }
    // Only whether there is one travels.
    void fill(std::shared_ptr<const Tariff>& tariff) {
        if (optionals_ != Optionals::unknown) tariff = std::make_shared<const Tariff>();
    }
    void fill(Outcome& outcome) { outcome = {Outcome::signalled, ++last_}; }
    // One of the three fillings changes only every second flag, which tells neighbouring flags apart.
    void fill(bool& flag) {
        if (optionals_ != Optionals::unknown || ++flags_ % 2 == 0) flag = !flag;
    }

    template <class T>
    void fill(T& value) {
        if constexpr (std::is_enum_v<T>) {
            value = static_cast<T>(value == T{1} ? 2 : 1);
        } else if constexpr (std::is_floating_point_v<T>) {
            value = static_cast<T>(++last_ + 0.5);
        } else if constexpr (std::is_integral_v<T>) {
            value = static_cast<T>(sizeof(T) == 1 ? ++last_ % 100 + 2 : ++last_);
        } else if constexpr (members::Textual<T>) {
            value = make<Word>().view();
        } else if constexpr (members::is_a<T, std::chrono::duration>) {
            value = std::chrono::seconds{++last_};
        } else if constexpr (members::is_a<T, std::chrono::time_point>) {
            value = T{1'800'000'000s + std::chrono::seconds{++last_}};
        } else {
            members::for_each(value, [this](auto& member) { this->fill(member); });
        }
    }

    Optionals optionals_;
    int last_ = 100;
    int flags_ = 0;
    WordPool words_;
};

// The type's name as the compiler writes it, without namespaces.
template <class T>
std::string type_name() {
    const std::string_view function = __PRETTY_FUNCTION__;
    const std::string_view rest = function.substr(function.find("T = ") + 4);
    const std::string_view name = rest.substr(0, rest.find_first_of(";]"));
    return std::string{name.substr(name.find_last_of(": ") + 1)};
}

// One line for each value. A member has no name here, so "NodeUsage#3" stands for the third member of a NodeUsage.
template <class T>
std::string dump_members(const T& value, const std::string& path = "value") {
    using members::is_a;
    std::string lines;
    int index = 0;
    if constexpr (std::is_arithmetic_v<T>) {
        lines = path + " = " + std::to_string(value) + "\n";
    } else if constexpr (members::Textual<T>) {
        lines = path + " = '" + std::string{value} + "'\n";
    } else if constexpr (std::is_enum_v<T>) {
        lines = dump_members(static_cast<int>(value), path);
    } else if constexpr (std::is_same_v<T, Word>) {
        lines = dump_members(value.view(), path);
    } else if constexpr (std::is_same_v<T, JobState>) {
        lines = dump_members(value.name(), path);
    } else if constexpr (is_a<T, std::chrono::duration>) {
        lines = dump_members(value.count(), path);
    } else if constexpr (is_a<T, std::chrono::time_point>) {
        lines = dump_members(value.time_since_epoch(), path);
    } else if constexpr (is_a<T, std::optional> || is_a<T, Packed>) {
        lines = value ? dump_members(*value, path) : path + " is unknown\n";
    } else if constexpr (is_a<T, std::shared_ptr>) {
        lines = dump_members(value != nullptr, path);
    } else if constexpr (is_a<T, std::pair>) {
        lines = dump_members(value.first, path + ".first") + dump_members(value.second, path + ".second");
    } else if constexpr (requires { value.begin(); }) {
        for (const auto& each : value) lines += dump_members(each, path + "[" + std::to_string(index++) + "]");
    } else {
        members::for_each(value, [&](const auto& member) {
            lines += dump_members(member, path + " " + type_name<T>() + "#" + std::to_string(++index));
        });
    }
    return lines;
}

}  // namespace sjoule::test
