#pragma once

#include <google/protobuf/message_lite.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/model/for_each.hpp"
#include "core/model/result.hpp"
#include "core/model/units.hpp"

// A function `transfer(record, message)` lists a record's members once, for both directions. It reads the message if
// that is const, and otherwise writes it. Inside it, these two macros copy members to or from the message's fields.
#define SJOULE_TRANSFER(record, ...) SJOULE_FOR_EACH(SJOULE_TRANSFER_ONE, record, __VA_ARGS__)
#define SJOULE_TRANSFER_AS(member, name)                                                                             \
    transfer_field(                                                                                                  \
        member, message, [](auto& m) -> decltype(auto) { return m.name(); }, [](auto& m) { return m.has_##name(); }, \
        [](auto& m, const auto& value) { m.set_##name(value); }, [](auto& m) { return m.mutable_##name(); })
#define SJOULE_TRANSFER_ONE(record, name) SJOULE_TRANSFER_AS((record).name, name)

// These functions are in the messages' namespace, so that they find each other in any order.
namespace sjoule::pb {

template <class Message>
constexpr bool is_read = std::is_const_v<std::remove_reference_t<Message>>;

template <class T>
concept Nested = std::derived_from<std::remove_cvref_t<T>, google::protobuf::MessageLite>;

template <class T>
decltype(auto) to_wire(const T& value) {
    if constexpr (requires { value.time_since_epoch(); }) {
        return value.time_since_epoch().count();
    } else if constexpr (requires { value.count(); }) {
        return value.count();
    } else if constexpr (std::is_same_v<T, Microjoules>) {
        return std::int64_t{value.value};
    } else if constexpr (std::is_enum_v<T>) {
        return static_cast<std::uint32_t>(value);
    } else if constexpr (requires { value.has_value(); }) {
        // In a list, -1 stands for unknown.
        return value ? std::int64_t{to_wire(*value)} : -1;
    } else {
        return value;
    }
}

template <class T, class Wire>
void from_wire(const Wire& wire, T& value) {
    if constexpr (requires { value.time_since_epoch(); }) {
        value = T{typename T::duration{wire}};
    } else if constexpr (std::is_enum_v<T>) {
        // A number from a later release must stay out of range, so that the caller can see it.
        value = static_cast<T>(std::min<Wire>(wire, 255));
    } else if constexpr (requires { value.has_value(); }) {
        if (wire >= 0) from_wire(wire, value.emplace());
    } else {
        value = T{wire};
    }
}

template <class List>
void read_list(const auto& wires, List& list) {
    if constexpr (requires { list.resize(0); }) list.resize(static_cast<std::size_t>(wires.size()));
    for (int i = 0; i < wires.size() && i < std::ssize(list); ++i) {
        if constexpr (Nested<decltype(wires.Get(i))>) {
            transfer(list[static_cast<std::size_t>(i)], wires.Get(i));
        } else {
            from_wire(wires.Get(i), list[static_cast<std::size_t>(i)]);
        }
    }
}

void write_list(const auto& list, auto& wires) {
    for (const auto& each : list) {
        if constexpr (Nested<decltype(wires.Get(0))>) {
            transfer(each, *wires.Add());
        } else {
            *wires.Add() = to_wire(each);
        }
    }
}

template <class Member, class Message>
void transfer_field(Member& member, Message& message, auto get, auto has, auto set, auto change) {
    constexpr bool is_list = requires { get(message).Get(0); };
    constexpr bool is_optional = requires { member.has_value(); };
    if constexpr (is_read<Message>) {
        if constexpr (is_list) {
            read_list(get(message), member);
        } else if constexpr (Nested<decltype(get(message))> && is_optional) {
            if (has(message)) transfer(member.emplace(), get(message));
        } else if constexpr (Nested<decltype(get(message))>) {
            transfer(member, get(message));
        } else if constexpr (is_optional) {
            if (has(message)) from_wire(get(message), member.emplace());
        } else {
            from_wire(get(message), member);
        }
    } else if constexpr (is_list) {
        write_list(member, *change(message));
    } else if constexpr (Nested<decltype(get(message))> && is_optional) {
        if (member) transfer(*member, *change(message));
    } else if constexpr (Nested<decltype(get(message))>) {
        transfer(member, *change(message));
    } else if constexpr (is_optional) {
        if (member) set(message, to_wire(*member));
    } else if (to_wire(member) != get(message)) {
        set(message, to_wire(member));
    }
}

template <class Message>
std::string encode_as(const auto& record) {
    Message message;
    transfer(record, message);
    return message.SerializeAsString();
}

template <class Record>
Record read(const auto& message) {
    Record record;
    transfer(record, message);
    return record;
}

template <class Message>
Result<Message> parse(std::string_view bytes) {
    Message message;
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
        return fail("a " + message.GetTypeName() + " is damaged");
    }
    return message;
}

template <class Record, class Message>
Result<Record> decode_as(std::string_view bytes) {
    return parse<Message>(bytes).map([](const Message& message) { return read<Record>(message); });
}

}  // namespace sjoule::pb
