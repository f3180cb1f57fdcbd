#pragma once

#include <concepts>
#include <type_traits>

// SJOULE_FOR_EACH(macro, record, a, b) is `macro(record, a); macro(record, b);`, for up to 27 names. C++20 has no other
// way to use a member's name as text, or as a part of another name.
// clang-format off
#define SJOULE_FOR_EACH(macro, record, ...) SJOULE_SCAN(SJOULE_NEXT(macro, record, __VA_ARGS__))
#define SJOULE_NEXT(macro, record, name, ...) macro(record, name) __VA_OPT__(; SJOULE_AGAIN SJOULE_CALL(macro, record, __VA_ARGS__))
#define SJOULE_AGAIN() SJOULE_NEXT
#define SJOULE_CALL ()
#define SJOULE_SCAN(...) SJOULE_SCAN_9(SJOULE_SCAN_9(SJOULE_SCAN_9(__VA_ARGS__)))
#define SJOULE_SCAN_9(...) SJOULE_SCAN_3(SJOULE_SCAN_3(SJOULE_SCAN_3(__VA_ARGS__)))
#define SJOULE_SCAN_3(...) SJOULE_SCAN_1(SJOULE_SCAN_1(SJOULE_SCAN_1(__VA_ARGS__)))
#define SJOULE_SCAN_1(...) __VA_ARGS__
// clang-format on

// Calls `field` for each of these members, with the member's own name as its key.
#define SJOULE_FIELDS(record, ...) SJOULE_FOR_EACH(SJOULE_FIELD, record, __VA_ARGS__)
#define SJOULE_FIELD(record, name) field(#name, (record).name)

namespace sjoule {

// One function can then describe both directions of a codec.
template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

}  // namespace sjoule
